#include "debugger/debugger.h"

#include "graph_engine/testing/onnx_file.h"
#include "runtime/testing/test.h"

namespace sluice::debugger {
namespace {

using testing::FieldsAre;
using testing::HasSubstr;
using testing::Optional;

ModelFile RootOfShifted(std::string_view shift) {
  return {WriteOnnxGraph(absl::StrCat("g (float[1] x) => (float[1] y) <float shift = {", shift,
                                      "}> { [sub] a = Sub(x, shift) [root] y = Sqrt(a) }"))};
}

Inputs X(float x) { return {{"x", Tensor::From<float>({1}, {x})}}; }

TEST(DebuggerTest, FindsTheNodeThatMakesANan) {
  const ModelFile model = RootOfShifted("2");
  EXPECT_EQ(*FindNotFinite(model, X(3)), std::nullopt);
  EXPECT_THAT(*FindNotFinite(model, X(1)), Optional(FieldsAre("root", "Sqrt", "y")));
  EXPECT_THAT(FindNotFinite(model, {}).status().message(), HasSubstr("the input \"x\""));
  EXPECT_THAT(FindNotFinite({model.path, {{"no.such", "1"}}}, X(1)).status().message(),
              HasSubstr("no.such"));
}

TEST(DebuggerTest, FindsTheNodeAtWhichTwoModelsPart) {
  const ModelFile a = RootOfShifted("2"), b = RootOfShifted("1");
  EXPECT_THAT(*FindDivergence(a, b, X(6)), Optional(FieldsAre("sub", "Sub", "a")));
  EXPECT_EQ(*FindDivergence(a, b, X(6), 0.5), std::nullopt);
}

}  // namespace

}  // namespace sluice::debugger

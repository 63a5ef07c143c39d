// Small models for the tests of this package.
#ifndef SLUICE_GRAPH_ENGINE_COMPILED_TESTING_H_
#define SLUICE_GRAPH_ENGINE_COMPILED_TESTING_H_

#include <string>
#include <string_view>
#include <vector>

#include "graph_engine/model.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/onnx_file.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"

namespace sluice::compiled {

inline std::string FloatBytes(const std::vector<float>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(float)};
}

// y = Relu(x w), with w = [[first, 2], [3, 4]]. For x = [1, 1] that is [first + 3, 6].
inline onnx::ModelProto Layer(int first = 1) {
  return ParseOnnxModel(absl::StrCat(
      R"(<ir_version: 8, opset_import: ["": 17], producer_name: "maker">
         g (float[n,2] x) => (float[n,2] y) <float[2,2] w = {)",
      first, ", 2, 3, 4}> { a = MatMul(x, w) y = Relu(a) }"));
}

// The same, with w at offset 8 of "w.data".
inline onnx::ModelProto ExternalLayer() {
  onnx::ModelProto model = Layer();
  onnx::TensorProto& w = *model.mutable_graph()->mutable_initializer(0);
  w.clear_float_data();
  w.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair{"location", "w.data"}, {"offset", "8"}}) {
    onnx::StringStringEntryProto& entry = *w.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return model;
}

inline std::string ExternalData(float first) { return FloatBytes({0, 0, first, 2, 3, 4}); }

// Its first output for x = [[1, 1]]. A failure fails the test.
inline std::vector<float> Answer(const absl::StatusOr<Model>& model) {
  const Tensor x = Tensor::From<float>({1, 2}, {1, 1});
  const absl::StatusOr<std::vector<Tensor>> y =
      model.ok() ? RunOnce(*model, {&x, 1}) : model.status();
  EXPECT_OK(y);
  if (!y.ok()) return {};
  return {y->front().values<float>().begin(), y->front().values<float>().end()};
}

inline void Write(const std::string& path, std::string_view bytes) {
  ASSERT_OK(WriteFileAtomically(path, bytes));
}

}  // namespace sluice::compiled

#endif  // SLUICE_GRAPH_ENGINE_COMPILED_TESTING_H_

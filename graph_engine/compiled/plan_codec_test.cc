#include "graph_engine/compiled/plan_codec.h"

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "graph_engine/compiled/graph_codec.h"
#include "graph_engine/compiled/testing.h"
#include "graph_engine/executor/executor.h"
#include "graph_engine/ir/printer.h"
#include "graph_engine/testing/networks.h"

namespace sluice::compiled {
namespace {

absl::StatusOr<SectionReader> Stored(const Plan& plan) {
  const std::string path = TestDirectory() + "/plan";
  SLUICE_ASSIGN_OR_RETURN(SectionWriter out, SectionWriter::Create(path));
  SLUICE_RETURN_IF_ERROR(WritePlan(plan, out));
  SLUICE_RETURN_IF_ERROR(out.Commit());
  SLUICE_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  return SectionReader::Open(std::move(file));
}

std::string Describe(const Plan& plan) {
  std::string text;
  for (const PlanValue& value : plan.values) {
    absl::StrAppend(&text, value.name, value.type.ToString(), value.is_constant, value.root, "\n");
  }
  for (const Step& step : plan.steps) {
    absl::StrAppend(&text, step.Describe(), PrintAttributes(step.attributes), step.is_view,
                    absl::StrJoin(step.origins, ","), absl::StrJoin(step.releases, ","), "\n");
    for (const Plan& subplan : step.subplans) text += Describe(subplan);
  }
  return text;
}

TEST(PlanCodecTest, APlanComesBackTheSameAndGivesTheSameBits) {
  for (const std::string_view text : {kConvolutionalNetwork, kTransformerLayer, kDynamicGraph}) {
    ASSERT_OK_AND_ASSIGN(const Model model, TestModel(text));
    ASSERT_OK_AND_ASSIGN(const SectionReader file, Stored(model.plan()));
    ASSERT_OK_AND_ASSIGN(const Plan plan, ReadPlan(file));
    EXPECT_EQ(Describe(plan), Describe(model.plan()));

    const std::vector<Tensor> inputs = RandomInputs(model);
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> expected, RunOnce(model, inputs));
    Executor executor(plan, ThreadPool::Serial());
    ASSERT_OK_AND_ASSIGN(const std::span<const Tensor> actual, executor.Run(inputs, {}));
    EXPECT_TRUE(std::ranges::equal(actual, expected, Identical)) << text;
  }
}

TEST(PlanCodecTest, TensorsOfEachKindAreUsedInPlaceAndSharedOnesStoredOnce) {
  const Tensor numbers = Tensor::From<float>({3}, {1, 2, 3});
  ASSERT_OK_AND_ASSIGN(const Tensor texts, Tensor::FromStrings({2}, {"", {"a\0b", 3}}));
  ASSERT_OK_AND_ASSIGN(const Tensor no_texts, Tensor::FromStrings({0, 2}, {}));
  ASSERT_OK_AND_ASSIGN(const Tensor sequence,
                       Tensor::FromItems(*DTypeFromName("sequence<float32>"), {numbers, numbers}));
  uint16_t half = 0x3c00;
  const std::vector<Tensor> tensors = {numbers,  texts,    Tensor(DType::kFloat16, {}, &half),
                                       no_texts, sequence, Tensor::From<bool>({0}, {})};
  GraphEncoder out;
  for (const Tensor& tensor : tensors) out.Write(tensor);
  const std::string data = absl::StrJoin(out.data(), "");
  EXPECT_EQ(data.size(), 2 * 64);

  GraphDecoder in({out.bytes()}, {data});
  std::vector<Tensor> read;
  for (const Tensor& tensor : tensors) {
    read.push_back(in.ReadTensor());
    EXPECT_TRUE(read.back().has_data() && Identical(read.back(), tensor)) << tensor.TypeString();
  }
  ASSERT_OK(in.Finish());
  EXPECT_EQ(static_cast<const void*>(read[0].bytes()), data.data());
  EXPECT_EQ(static_cast<const void*>(read[1].data<std::string_view>()[1].data()),
            &out.bytes()[out.bytes().find(std::string_view("a\0b", 3))]);
}

// Such a file has had its checksums made good, so only the reader's own checks can stop it.
TEST(PlanCodecTest, NoChangeToThePlanCrashesTheReader) {
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(kDynamicGraph));
  ASSERT_OK_AND_ASSIGN(const SectionReader file, Stored(model.plan()));
  ASSERT_OK_AND_ASSIGN(const SharedBytes description, file.Read("plan"));
  ASSERT_OK_AND_ASSIGN(const SharedBytes weights, file.Read("weights"));
  int refused = 0;
  for (size_t at = 0; at < description.view.size(); ++at) {
    std::string changed(description.view);
    changed[at] ^= 1 << at % 7;
    refused += !DecodePlan({changed}, weights).ok();
    ASSERT_THAT(DecodePlan({description.view.substr(0, at)}, weights), IsError("expected")) << at;
  }
  EXPECT_GT(refused, description.view.size() / 2);
}

}  // namespace
}  // namespace sluice::compiled

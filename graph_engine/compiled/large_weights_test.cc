#include "graph_engine/compiled/large_weights.h"

#include <numeric>
#include <string>
#include <vector>

#include "graph_engine/compiled/content_hash.h"
#include "graph_engine/compiled/testing.h"
#include "graph_engine/onnx/import.h"

namespace sluice::compiled {
namespace {

constexpr int kElements = 70'000;

// It returns the small external weight of ExternalLayer, and two large ones.
onnx::ModelProto LargeModel() {
  onnx::ModelProto model = ExternalLayer();
  for (const char* name : {"p", "q"}) {
    std::vector<float> numbers(kElements);
    std::iota(numbers.begin(), numbers.end(), static_cast<float>(*name));
    onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(onnx::TensorProto::FLOAT);
    tensor.add_dims(kElements);
    tensor.set_raw_data(FloatBytes(numbers));
    tensor.set_data_location(onnx::TensorProto::DEFAULT);
    model.mutable_graph()->add_output()->set_name(name);
  }
  return model;
}

std::string Outcome(const absl::StatusOr<Graph>& graph) {
  return graph.ok() ? ContentHash(*graph, {}) : graph.status().ToString();
}

class LargeWeightsTest : public testing::Test {
 protected:
  void SetUp() override { Write(folder + "/w.data", ExternalData(7)); }

  void ExpectSameAsThePlainImporter(const std::string& bytes) const {
    Write(path, bytes);
    ASSERT_OK_AND_ASSIGN(const InputFile file, InputFile::Open(path));
    EXPECT_EQ(Outcome(ImportQuickly(file, 2)), Outcome(ImportOnnx(path)));
    for (const ExternalReader& external : {FolderReader(path), ExternalReader()}) {
      EXPECT_EQ(Outcome(ImportQuickly(bytes, external)), Outcome(ImportOnnxBytes(bytes, external)));
    }
  }

  const std::string folder = TestDirectory();
  const std::string path = folder + "/model.onnx";
};

TEST_F(LargeWeightsTest, GivesTheSameGraphWithTheWeightsInBuffers) {
  const std::string bytes = LargeModel().SerializeAsString();
  ExpectSameAsThePlainImporter(bytes);
  ASSERT_OK_AND_ASSIGN(const Graph graph, ImportQuickly(bytes, FolderReader(path)));
  for (const char* name : {"p", "q"}) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(graph.Find(name)->constant().bytes()) % 64, 0);
  }
}

TEST_F(LargeWeightsTest, ACompiledModelHoldsThemOnlyInItsSource) {
  Write(path, LargeModel().SerializeAsString());
  const std::string compiled = folder + "/model.sluice";
  ASSERT_OK(Model::CompileToFile(path, compiled, {.outputs = {"y"}}));
  EXPECT_LT(ReadFile(compiled).value_or("").size(), 3 * kElements * sizeof(float));
  EXPECT_EQ(Answer(Model::Load(compiled, {.outputs = {"q"}})).at(5), 'q' + 5);
}

TEST_F(LargeWeightsTest, OddTensorsMeanWhatTheyDid) {
  onnx::ModelProto model = LargeModel();
  onnx::TensorProto& p = *model.mutable_graph()->mutable_initializer(1);
  p.set_dims(0, 4);
  ExpectSameAsThePlainImporter(model.SerializeAsString());
  p.set_data_location(onnx::TensorProto::EXTERNAL);
  *p.mutable_external_data() = model.graph().initializer(0).external_data();
  ExpectSameAsThePlainImporter(model.SerializeAsString());
}

TEST_F(LargeWeightsTest, SoDoesDamage) {
  const std::string bytes = LargeModel().SerializeAsString();
  const size_t first_weight = bytes.find(FloatBytes({'p'}));
  for (size_t at = 0; at < first_weight; at += 3) {
    std::string changed = bytes;
    changed[at] ^= 1 << at % 8;
    ASSERT_EQ(Outcome(ImportQuickly(changed, FolderReader(path))),
              Outcome(ImportOnnxBytes(changed, FolderReader(path))))
        << at;
  }
  for (const size_t size : {bytes.size() - 1, bytes.size() - 100, bytes.size() / 2 + 100}) {
    ExpectSameAsThePlainImporter(bytes.substr(0, size));
  }
}

}  // namespace
}  // namespace sluice::compiled

#include "graph_engine/compiled/model_file.h"

#include <filesystem>
#include <string>

#include "graph_engine/compiled/testing.h"
#include "runtime/kernels/instruction_set.h"

namespace sluice::compiled {
namespace {

using testing::ElementsAre;

class ModelFileTest : public testing::Test {
 protected:
  void Compile(const ModelOptions& options = {}) const {
    Write(source, Layer().SerializeAsString());
    ASSERT_OK(Model::CompileToFile(source, path, options));
  }

  std::string Obstacle(const ModelOptions& options = {}) const {
    const absl::StatusOr<ModelFile> file = ModelFile::Open(path, options);
    return std::string(file.ok() ? file->obstacle() : file.status().message());
  }

  const std::string folder = TestDirectory();
  const std::string source = folder + "/model.onnx";
  const std::string path = folder + "/model.sluice";
};

TEST_F(ModelFileTest, LoadsFromAFileOrBytesThatMayThenGo) {
  Compile();
  std::string bytes = ReadFile(path).value_or("");
  const absl::StatusOr<Model> loaded = Model::Load(path);
  const absl::StatusOr<Model> parsed = Model::Parse(bytes, "bytes");
  std::ranges::fill(bytes, 0);
  std::filesystem::remove_all(folder);
  for (const absl::StatusOr<Model>& model : {loaded, parsed}) {
    ASSERT_THAT(Answer(model), ElementsAre(4, 6));
    EXPECT_EQ(model->metadata().producer_name, "maker");
    EXPECT_EQ(model->outputs()[0].type.ToString(), "float32[n,2]");
  }
}

TEST_F(ModelFileTest, TheSourceIsReadOnlyWhenItIsNeeded) {
  Compile();
  std::string bytes = ReadFile(path).value_or("");
  bytes[bytes.find(Layer().SerializeAsString())] ^= 1;
  Write(path, bytes);
  EXPECT_THAT(Answer(Model::Load(path)), ElementsAre(4, 6));
  EXPECT_THAT(Model::Load(path, {.outputs = {"a"}}),
              IsError("model.sluice: damaged: expected section 'onnx' to have the checksum"));
}

TEST_F(ModelFileTest, StoredOptionsHoldUnlessOthersAreGiven) {
  const ModelOptions stored = {.outputs = {"a"}, .input_shapes = {{"x", {1, 2}}}};
  Compile(stored);
  EXPECT_EQ(Obstacle(), "");
  EXPECT_EQ(Obstacle(stored), "");
  EXPECT_EQ(Obstacle({.outputs = {"a"}, .reuse_memory = false}), "");
  EXPECT_EQ(Obstacle({.outputs = {"y"}}), "other options");

  ASSERT_OK_AND_ASSIGN(const Model same, Model::Load(path, {.reuse_memory = false}));
  EXPECT_EQ(same.options().Canonical(), stored.Canonical());
  EXPECT_FALSE(same.options().reuse_memory);
  ASSERT_OK_AND_ASSIGN(const Model other, Model::Load(path, {.outputs = {"y"}}));
  EXPECT_EQ(other.outputs()[0].name, "y");
  EXPECT_EQ(other.outputs()[0].type.ToString(), "float32[1,2]");

  ASSERT_OK(Model::Load(path, {.dump_directory = folder + "/dump"}));
  EXPECT_TRUE(std::filesystem::exists(folder + "/dump/00_input.txt"));
}

TEST_F(ModelFileTest, AnotherInstructionSetCompilesAgain) {
  const std::vector<std::string_view> sets = kernels::AvailableInstructionSets();
  if (sets.size() < 2) GTEST_SKIP() << "this CPU has one instruction set";
  kernels::UseInstructionSet(sets.back());
  Compile();
  EXPECT_EQ(Obstacle(), "");
  kernels::UseInstructionSet(sets.front());
  EXPECT_EQ(Obstacle(), "another instruction set");
  EXPECT_THAT(Answer(Model::Load(path)), ElementsAre(4, 6));

  ASSERT_OK(Model::CompileToFile(path, path));
  EXPECT_EQ(Obstacle(), "");
}

TEST_F(ModelFileTest, HoldsExternalData) {
  Write(source, ExternalLayer().SerializeAsString());
  Write(folder + "/w.data", ExternalData(7));
  ASSERT_OK(Model::CompileToFile(source, path));
  Write(folder + "/w.data", ExternalData(0));
  ASSERT_OK(Model::CompileToFile(path, path, {.outputs = {"a"}}));
  EXPECT_THAT(Answer(Model::Load(path)), ElementsAre(10, 6));
  EXPECT_THAT(Answer(Model::Load(path, {.outputs = {"y"}})), ElementsAre(10, 6));
}

TEST_F(ModelFileTest, EveryTruncationIsAnError) {
  Compile();
  const std::string bytes = ReadFile(path).value_or("");
  for (size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_THAT(Model::Parse(bytes.substr(0, size), "cut"),
                IsError(size < 8 ? "cut: expected an ONNX model" : "cut: truncated or damaged"))
        << size;
  }
  EXPECT_THAT(Model::Parse(bytes + "x", "long"), IsError("truncated or damaged"));
}

TEST_F(ModelFileTest, EveryDamagedByteIsFoundByWhoeverReadsIt) {
  Write(source, ExternalLayer().SerializeAsString());
  Write(folder + "/w.data", ExternalData(1));
  ASSERT_OK(Model::CompileToFile(source, path));
  std::string bytes = ReadFile(path).value_or("");
  for (size_t at = 0; at < bytes.size(); ++at) {
    bytes[at] ^= 1 << at % 8;
    const absl::StatusOr<Model> stored = Model::Parse(bytes, "m");
    if (stored.ok()) ASSERT_THAT(Answer(stored), ElementsAre(4, 6)) << at;
    ASSERT_THAT(stored.ok() ? Model::Parse(bytes, "m", {.outputs = {"a"}}) : stored,
                IsError(at < 8 ? "expected an ONNX model" : "damaged"))
        << at;
    bytes[at] ^= 1 << at % 8;
  }
}

TEST_F(ModelFileTest, AFailureLeavesTheOldFileAndNoOther) {
  Compile();
  EXPECT_THAT(Model::CompileToFile(source, path, {.outputs = {"z"}}), IsError("model.onnx: "));
  EXPECT_THAT(Model::CompileToFile(path, source), IsError("found another kind of file"));
  EXPECT_THAT(Answer(Model::Load(path)), ElementsAre(4, 6));
  EXPECT_THAT(Answer(Model::Load(source)), ElementsAre(4, 6));
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder)), 2);
}

}  // namespace
}  // namespace sluice::compiled

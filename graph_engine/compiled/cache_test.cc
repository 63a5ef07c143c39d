#include "graph_engine/compiled/cache.h"

#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "graph_engine/compiled/content_hash.h"
#include "graph_engine/compiled/testing.h"
#include "runtime/kernels/instruction_set.h"

namespace sluice::compiled {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::SizeIs;

class CacheTest : public testing::Test {
 protected:
  void SetUp() override { Write(source, Layer().SerializeAsString()); }

  std::vector<float> Load() const { return Answer(Model::Load(source, options)); }

  // With their inodes, which change when an entry is written again.
  std::map<std::string, ino_t> Entries() const {
    std::map<std::string, ino_t> entries;
    for (const auto& entry : std::filesystem::directory_iterator(options.cache_directory)) {
      struct stat info{};
      EXPECT_EQ(stat(entry.path().c_str(), &info), 0);
      entries[entry.path()] = info.st_ino;
    }
    return entries;
  }

  const std::string folder = TestDirectory();
  const std::string source = folder + "/model.onnx";
  ModelOptions options = {.cache_directory = folder + "/new/cache"};
};

TEST_F(CacheTest, TheSameContentFindsItsEntryHoweverItComes) {
  EXPECT_THAT(Load(), ElementsAre(4, 6));
  ASSERT_THAT(Entries(), SizeIs(1));
  const std::string compiled = folder + "/model.sluice";
  options.outputs = {"a"};
  ASSERT_OK(Model::CompileToFile(source, compiled, {.outputs = {"y"}}));
  EXPECT_THAT(Load(), ElementsAre(4, 6));
  const auto both = Entries();
  ASSERT_THAT(both, SizeIs(2));

  for (const absl::StatusOr<Model>& model :
       {Model::Load(source, options), Model::Load(compiled, options),
        Model::Parse(Layer().SerializeAsString(), "m", options)}) {
    EXPECT_THAT(Answer(model), ElementsAre(4, 6));
    EXPECT_EQ(Entries(), both);
  }
}

TEST_F(CacheTest, AFileHasTheHashOfItsBytesAndEachByteCounts) {
  std::string bytes(600'000, 'a');
  Write(source, bytes);
  ASSERT_OK_AND_ASSIGN(const InputFile file, InputFile::Open(source));
  ASSERT_OK_AND_ASSIGN(const std::string hash, ContentHash(file));
  EXPECT_EQ(ContentHash(bytes), hash);
  for (const size_t at : {0, 262'143, 262'144, 599'999}) {
    bytes[at] = 'b';
    EXPECT_NE(ContentHash(bytes), hash) << at;
    bytes[at] = 'a';
  }
}

TEST_F(CacheTest, AModelThatIsEditedUnderOneKeyNeverRunsStale) {
  options.cache_key = "../my key";
  EXPECT_THAT(Load(), ElementsAre(4, 6));
  EXPECT_THAT(Entries(), ElementsAre(Key(HasSubstr("/cache/___my_key-"))));
  const auto time = std::filesystem::last_write_time(source);
  Write(source, Layer(7).SerializeAsString());
  std::filesystem::last_write_time(source, time);
  EXPECT_THAT(Load(), ElementsAre(10, 6));
}

TEST_F(CacheTest, ExternalDataIsPartOfTheKey) {
  Write(source, ExternalLayer().SerializeAsString());
  for (const float first : {1, 7}) {
    Write(folder + "/w.data", ExternalData(first));
    EXPECT_THAT(Load(), ElementsAre(first + 3, 6));
  }
  const auto entries = Entries();
  for (const float first : {1, 7}) {
    Write(folder + "/w.data", ExternalData(first));
    EXPECT_THAT(Load(), ElementsAre(first + 3, 6));
    EXPECT_EQ(Entries(), entries);
  }
  EXPECT_THAT(Model::Parse(ExternalLayer().SerializeAsString(), "m", options), IsError("external"));
  std::filesystem::remove(folder + "/w.data");
  EXPECT_THAT(Model::Load(source, options), IsError("w.data: cannot open"));
}

TEST_F(CacheTest, SoIsTheInstructionSet) {
  const std::vector<std::string_view> sets = kernels::AvailableInstructionSets();
  for (const std::string_view set : sets) {
    kernels::UseInstructionSet(set);
    EXPECT_THAT(Load(), ElementsAre(4, 6));
  }
  kernels::UseInstructionSet(sets.front());
  EXPECT_THAT(Entries(), SizeIs(sets.size()));
}

TEST_F(CacheTest, AGraphIsKeyedByItsNodesAndWeights) {
  const auto run = [&](std::string_view weight, std::string_view op) {
    return Answer(TestModel(absl::StrCat("graph(x: float32[1,2]) { w = float32[] {", weight,
                                         "} y = ", op, "(x, w) return y }"),
                            options));
  };
  EXPECT_THAT(run("2", "Add"), ElementsAre(3, 3));
  EXPECT_THAT(run("5", "Add"), ElementsAre(6, 6));
  EXPECT_THAT(run("2", "Sub"), ElementsAre(-1, -1));
  const auto entries = Entries();
  EXPECT_THAT(entries, SizeIs(3));
  EXPECT_THAT(run("2", "Add"), ElementsAre(3, 3));
  EXPECT_EQ(Entries(), entries);
}

TEST_F(CacheTest, ADamagedEntryIsReplaced) {
  EXPECT_THAT(Load(), ElementsAre(4, 6));
  const std::string entry = Entries().begin()->first;
  ASSERT_OK_AND_ASSIGN(const std::string good, ReadFile(entry));
  std::string changed = good;
  changed[changed.find(FloatBytes({3, 4})) + 3] ^= 1;
  for (const std::string& bad : {changed, good.substr(0, good.size() / 2), std::string()}) {
    Write(entry, bad);
    EXPECT_THAT(Load(), ElementsAre(4, 6));
    EXPECT_EQ(ReadFile(entry).value_or(""), good);
  }
}

TEST_F(CacheTest, ManyMayWriteOneEntryAtOnce) {
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] { EXPECT_THAT(Load(), ElementsAre(4, 6)); });
    }
  }
  const auto entries = Entries();
  EXPECT_THAT(entries, SizeIs(1));
  EXPECT_THAT(Load(), ElementsAre(4, 6));
  EXPECT_EQ(Entries(), entries);
}

TEST_F(CacheTest, DumpingRunsThePassesEvenOnAHit) {
  EXPECT_THAT(Load(), ElementsAre(4, 6));
  options.dump_directory = folder + "/dump";
  EXPECT_THAT(Load(), ElementsAre(4, 6));
  EXPECT_TRUE(std::filesystem::exists(folder + "/dump/00_input.txt"));
}

TEST_F(CacheTest, AFolderThatCannotBeWrittenIsAnError) {
  options.cache_directory = source;
  EXPECT_THAT(Model::Load(source, options), IsError("model.onnx: the compile cache: "));
}

}  // namespace
}  // namespace sluice::compiled

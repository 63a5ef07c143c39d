// Files that are built from docs/compiled_models.md, and none of the code that writes them. Every
// later Sluice must load them, so add to these tests and change none.
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/crc/crc32c.h"
#include "graph_engine/compiled/testing.h"

namespace sluice::compiled {
namespace {

using testing::ElementsAre;
using Sections = std::vector<std::pair<std::string, std::string>>;

std::string Number(uint64_t number) {
  std::string bytes;
  for (int i = 0; i < 8; ++i) bytes += static_cast<char>(number >> 8 * i);
  return bytes;
}

std::string String(const std::string& text) { return Number(text.size()) + text; }

std::string Crc(const std::string& bytes) {
  return Number(static_cast<uint32_t>(absl::ComputeCrc32c(bytes)));
}

std::string Padded(const std::string& bytes) {
  return bytes + std::string(-bytes.size() % 64, '\0');
}

std::string File(const Sections& sections, uint64_t version = 1) {
  const std::string magic = "\x89SLUICE\n";
  std::string file = Padded(magic + Number(version));
  std::string table = Number(sections.size());
  for (const auto& [name, bytes] : sections) {
    table += String(name) + Number(file.size()) + Number(bytes.size()) + Crc(Padded(bytes));
    file += Padded(bytes);
  }
  return file + table + Number(file.size()) + Crc(table) + magic;
}

// `changes` come first, and the first section of a name is the one that counts.
std::string ForeignFile(Sections changes = {}, uint64_t version = 1) {
  const Sections sections = {
      {"identity", "another writer"},
      {"options", Number(1) + String("ge.inputShape") + String("x:1,2")},
      {"onnx", ExternalLayer().SerializeAsString()},
      {"pieces", Number(2) + String("other") + Number(0) + Number(3) + String("w.data") +
                     Number(0) + Number(24)},
      {"external", "abc" + ExternalData(7)},
      {"plan", "in a layout that no build knows"},
      {"a later section", "is passed over"},
  };
  changes.insert(changes.end(), sections.begin(), sections.end());
  return File(changes, version);
}

TEST(FormatTest, Version1FromAnotherBuildLoads) {
  const std::string path = TestDirectory() + "/model.sluice";
  Write(path, ForeignFile());
  for (const absl::StatusOr<Model>& model : {Model::Load(path), Model::Parse(ForeignFile(), "m")}) {
    ASSERT_THAT(Answer(model), ElementsAre(10, 6));
    EXPECT_EQ(model->inputs()[0].type.ToString(), "float32[1,2]");
  }
}

TEST(FormatTest, SaysWhatIsWrongWithAFileWhoseChecksumsHold) {
  const auto load = [](const Sections& changes) { return Model::Parse(ForeignFile(changes), "m"); };
  EXPECT_THAT(Model::Parse(ForeignFile({}, 2), "m"), IsError("of version 1, found version 2"));
  EXPECT_THAT(Model::Parse(File({}), "m"), IsError("expected a section 'options', found none"));
  EXPECT_THAT(load({{"options", Number(1) + String("later") + String("1")}}),
              IsError("a stored option: expected an option"));
  EXPECT_THAT(load({{"options", Number(UINT64_MAX)}}), IsError("'options': expected more"));
  EXPECT_THAT(load({{"pieces", Number(0)}}), IsError("to hold 16 bytes at offset 8 of 'w.data'"));
  EXPECT_THAT(load({{"pieces", Number(0) + "x"}}), IsError("found 1 more bytes"));
  EXPECT_THAT(load({{"external", "abc"}}), IsError("expected 24 more bytes, found 0"));
  EXPECT_THAT(load({{"onnx", ""}}), IsError("expected an ONNX model"));
}

}  // namespace
}  // namespace sluice::compiled

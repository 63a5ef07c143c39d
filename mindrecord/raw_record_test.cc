// Each form that MessagePack has, in a raw record.
#include "mindrecord/raw_record.h"

#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "mindrecord/record_decoder.h"
#include "runtime/testing/test.h"

namespace sluice::mindrecord {
namespace {

using testing::EndsWith;
using enum FieldType;

// The JSON of the field "a", or else the error's message.
std::string Decode(FieldType type, std::string_view hex) {
  std::string payload;
  EXPECT_TRUE(absl::HexStringToBytes(absl::StrReplaceAll(hex, {{" ", ""}}), &payload));
  const Header header = {.schema = {{{"a", type}}}};
  Row row;
  const absl::Status status = RecordDecoder(header, RecordKind::kRaw).Decode(payload, row);
  if (!status.ok()) return std::string(status.message());
  std::string json;
  AppendJson(header.schema.fields[0], row[0], json);
  return json;
}

TEST(RawRecordTest, ReadsEachFormOfNumber) {
  const std::pair<std::string, std::string> cases[] = {
      {"7f", "127"},
      {"e0", "-32"},
      {"cc ff", "255"},
      {"cd ff01", "65281"},
      {"ce ff000001", "4278190081"},
      {"cf 7f00000000000001", "9151314442816847873"},
      {"d0 80", "-128"},
      {"d1 8001", "-32767"},
      {"d2 80000001", "-2147483647"},
      {"d3 8000000000000001", "-9223372036854775807"},
      {"ca c0400000", "-3"},
      {"cb 4008000000000000", "3"},
  };
  for (const auto& [hex, json] : cases) EXPECT_EQ(Decode(kInt64, "81 a161" + hex), json);
}

TEST(RawRecordTest, ReadsEachFormOfMapAndString) {
  for (const char* hex :
       {"81 a161 a178", "de0001 d90161 da000178", "df00000001 a161 db0000000178"}) {
    EXPECT_EQ(Decode(kString, hex), R"("x")");
  }
}

TEST(RawRecordTest, SkipsOtherKeysWhateverTheyHoldAndWhereverTheyStand) {
  for (const std::string other :
       {"c0", "c2", "c3", "c4 01ff", "c5 0001ff", "c6 00000001ff", "c7 0105ff", "c8 000105ff",
        "c9 0000000105ff", "d4 05ff", "d5 05ffff", "d8 05ffffffffffffffffffffffffffffffff"}) {
    EXPECT_EQ(Decode(kInt32, absl::StrCat("83 a17a", other, "a161 07 a141", other)), "7") << other;
  }
}

TEST(RawRecordTest, SaysWhatItFoundInstead) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "one that is cut short"},
      {"dfffffffff a161 01", "one that is cut short"},
      {"81 a161 dbffffffff", "one that is cut short"},
      {"81 a161 cd01", "one that is cut short"},
      {"07", "a lone value"},
      {"81 01 01", "a key that is not text"},
      {"81 a161 80", "a map inside the map"},
      {"81 a161 dc0000", "a list"},
      {"81 a161 c1", "a byte that MessagePack does not use"},
      {"81 a161 c3", "a boolean"},
      {"81 a161 cf8000000000000000", "9223372036854775808"},
  };
  for (const auto& [hex, found] : cases) {
    EXPECT_THAT(Decode(kInt64, hex), EndsWith("found " + found)) << hex;
  }
}

}  // namespace
}  // namespace sluice::mindrecord

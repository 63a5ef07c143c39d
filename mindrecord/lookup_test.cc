#include "mindrecord/lookup.h"

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "mindrecord/testing/fixture.h"
#include "runtime/testing/test.h"

namespace sluice::mindrecord {
namespace {

using std::string_literals::operator""s;
using testing::ElementsAre;
using testing::IsEmpty;
using enum FieldType;

class LookupTest : public testing::Test {
 protected:
  enum Column : uint8_t { kData, kLabel, kName, kScore };

  Reader Open() const {
    WriteFixture(path,
                 {{{"data", kBytes}, {"label", kInt64}, {"name", kString}, {"score", kFloat32}}},
                 {{""s, 13, "b"s, NAN},
                  {""s, 2, ""s, 0.1},
                  {""s, 13, "007"s, -0.0},
                  {""s, INT64_MAX, "b"s, -NAN},
                  {""s, -1, "7"s, 0.0}},
                 {.shards = 2});
    for (const char* shard : {"0", "1"}) {
      EditHeader(path + shard, R"("index_fields":null)",
                 R"("index_fields":[{"index_field":"label"}])");
    }
    return Reader::Open(path + "0").value();
  }

  std::vector<int64_t> Find(int column, const Value& value) const {
    return FindRows(reader, column, value).value();
  }

  // "-1:4 2:1"
  std::string Classes(int column) const {
    return absl::StrJoin(GroupRows(reader, column).value(), " ",
                         [&](std::string* out, const RowClass& found) {
                           AppendJson(reader.schema().fields[column], found.value, *out);
                           *out += ":" + absl::StrJoin(found.rows, ",");
                         });
  }

  const std::string path = TestDirectory() + "/data";
  const Reader reader = Open();
};

TEST_F(LookupTest, FindsRowsByAnyFormOfTheValue) {
  EXPECT_THAT(Find(kLabel, 13), ElementsAre(0, 2));
  EXPECT_THAT(Find(kLabel, 2.0), ElementsAre(1));
  EXPECT_THAT(Find(kLabel, INT64_MAX), ElementsAre(3));
  EXPECT_THAT(Find(kScore, 0.1), ElementsAre(1));
  EXPECT_THAT(Find(kScore, 0), ElementsAre(2, 4));
  EXPECT_THAT(Find(kName, "7"s), ElementsAre(4));
  EXPECT_THAT(Find(kName, ""s), ElementsAre(1));
  for (const double absent : {2.5, 0x1p63, double{NAN}}) {
    EXPECT_THAT(Find(kLabel, absent), IsEmpty());
  }
}

TEST_F(LookupTest, GroupsRowsByAscendingValue) {
  EXPECT_EQ(Classes(kLabel), "-1:4 2:1 13:0,2 9223372036854775807:3");
  EXPECT_EQ(Classes(kName), R"("":1 "007":2 "7":4 "b":0,3)");
  EXPECT_THAT(Classes(kScore), testing::MatchesRegex("0.0:2,4 0.1:1 [^ ]*:0,3"));
}

TEST_F(LookupTest, RefusesWhatCannotBeLookedUp) {
  EXPECT_EQ(FindIndexField(reader, "label").value(), kLabel);
  EXPECT_THAT(FindIndexField(reader, "name"), IsError(R"(index fields (label), found "name")"));
  EXPECT_THAT(FindRows(reader, kLabel, "13"s), IsError("of int64 to look for, found a string"));
  EXPECT_THAT(FindRows(reader, kName, 7), IsError("found a number"));
  EXPECT_THAT(GroupRows(reader, kData), IsError("to find rows by, found bytes"));
}

}  // namespace
}  // namespace sluice::mindrecord

// `sluice record verify` and `sluice record repair`, on data sets from the real writer.
#include <filesystem>
#include <string>
#include <vector>

#include "mindrecord/header.h"
#include "mindrecord/reader.h"
#include "mindrecord/testing/fixture.h"
#include "mindrecord/writer/writer.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "tests/e2e/program.h"

namespace sluice::mindrecord {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class VerifyRepairTest : public testing::Test {
 protected:
  // Two shards, each with half of the rows.
  void Write(int count) const {
    ASSERT_OK_AND_ASSIGN(
        Writer writer,
        Writer::Create(folder + "/data", {{{"d", FieldType::kBytes}, {"i", FieldType::kInt32}}},
                       {.shards = 2, .header_size = 16 << 10, .page_size = 32 << 10}));
    std::vector<Row> rows(count);
    for (int i = 0; i < count; ++i) rows[i] = {std::string("x"), i};
    ASSERT_OK(writer.Write(rows));
    ASSERT_OK(writer.Commit());
  }

  // Of the second shard's row `row`. All are of one size.
  Range RecordOf(int row, RecordKind kind) const {
    const RowGroup group = Reader::Open(path)->shards()[1].groups[0];
    const Extent& extent = group.extent(kind);
    const Range bytes = EvenPart(extent.bytes.size(), group.rows.size(), row);
    return {extent.page_offset + bytes.begin, extent.page_offset + bytes.end};
  }

  void Flip(int64_t offset, int bit = 0) const {
    const char byte = ReadFile(path).value()[offset];
    DamageBytes(path, offset, std::string(1, static_cast<char>(byte ^ 1 << bit)));
  }

  Outcome Run(const char* command, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"record", command, path});
    return RunSluice(flags);
  }

  const std::string folder = TestDirectory();
  const std::string path = folder + "/data1";
};

TEST_F(VerifyRepairTest, ASoundDataSetPassesAndIsLeftAlone) {
  Write(4);
  const Outcome outcome = Run("verify");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.out,
            "Rows          4\nChecksums     all rows\nDamaged rows  0\nResult        ok\n");
  EXPECT_EQ(json::parse(Run("verify", {"--json"}).out), json::parse(R"({"ok": true, "rows": 4,
      "rows_with_checksums": 4, "damaged_rows": 0, "total_findings": 0, "findings": []})"));
  EXPECT_THAT(Run("info").out,
              AllOf(HasSubstr("Checksums    all rows"), HasSubstr("index present")));
  EXPECT_EQ(Run("repair").out, "Nothing to repair: 4 rows, all sound\n");
}

TEST_F(VerifyRepairTest, EveryFlippedBitIsReportedWithFileAndRow) {
  Write(4);
  for (const RecordKind kind : {RecordKind::kRaw, RecordKind::kBlob}) {
    const Range record = RecordOf(1, kind);
    for (int64_t bit = 8 * record.begin; bit < 8 * record.end; ++bit) {
      Flip(bit / 8, static_cast<int>(bit % 8));
      const Outcome verified = Run("verify");
      ASSERT_EQ(verified.exit_code, 1) << bit;
      ASSERT_THAT(verified.out,
                  AllOf(StartsWith(path + ": row 3: "), HasSubstr("Damaged rows  1")));
      if (bit % 9 == 0) ASSERT_THAT(Run("cat", {"--start=3"}), FailsWith(1, path + ": row 3: "));
      Flip(bit / 8, static_cast<int>(bit % 8));
    }
  }
  EXPECT_EQ(Run("verify").exit_code, 0);
}

TEST_F(VerifyRepairTest, TheReportIsBounded) {
  Write(200);
  for (int row = 0; row < 30; ++row) Flip(RecordOf(row, RecordKind::kBlob).end - 1);
  const Outcome outcome = Run("verify");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("row 119: "), Not(HasSubstr("row 120: ")),
                                 HasSubstr("... and 10 more"), HasSubstr("Damaged rows  30")));
  EXPECT_THAT(outcome.err, HasSubstr("30 findings; `sluice record repair " + path + "`"));

  const json report = json::parse(Run("verify", {"--json", "--max_findings=1"}).out);
  EXPECT_EQ(report["ok"], false);
  EXPECT_EQ(report["total_findings"], 30);
  ASSERT_EQ(report["findings"].size(), 1);
  EXPECT_EQ(report["findings"][0]["file"], path);
  EXPECT_EQ(report["findings"][0]["row"], 100);
  EXPECT_THAT(Run("verify", {"--max_findings=-1"}), FailsWith(2, "0 or more"));
}

TEST_F(VerifyRepairTest, RepairKeepsTheIntactRows) {
  Write(6);
  Flip(RecordOf(1, RecordKind::kBlob).end - 1);
  const Outcome outcome = Run("repair", {"--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const json report = json::parse(outcome.out);
  EXPECT_EQ(report["rows"], 5);
  EXPECT_EQ(report["lost_rows"], 1);
  EXPECT_EQ(report["losses"][0]["shard"], path);
  EXPECT_EQ(report["losses"][0]["first_row_in_shard"], 1);
  EXPECT_EQ(Run("verify").exit_code, 0);
  EXPECT_EQ(Run("cat", {"--columns=i", "--start=3"}).out, "{\"i\":3}\n{\"i\":5}\n");
}

TEST_F(VerifyRepairTest, RepairSaysWhichRowsATornTailCost) {
  Write(6);
  fs::resize_file(path, RecordOf(1, RecordKind::kBlob).end - 1);
  EXPECT_THAT(Run("verify").out, StartsWith(path + ": rows 3 to 5: truncated"));
  EXPECT_THAT(Run("repair").out, AllOf(HasSubstr(path + ": lost its rows 1 to 2: "),
                                       HasSubstr("Rows       4\nLost rows  2\n")));
}

TEST_F(VerifyRepairTest, ALostIndexIsFoundAndRebuilt) {
  Write(4);
  fs::remove(path + ".db");
  EXPECT_THAT(Run("info").out, AllOf(HasSubstr("2 of 4 rows"), HasSubstr("index missing")));
  const Outcome outcome = Run("verify");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, AllOf(StartsWith(path + ".db: cannot open"), HasSubstr("rows  0\n")));
  EXPECT_THAT(Run("repair").out, AllOf(HasSubstr(path + ".db"), HasSubstr("Lost rows  0\n")));
  EXPECT_EQ(Run("verify").exit_code, 0);
}

TEST_F(VerifyRepairTest, RenamedShardsAreAdopted) {
  Write(4);
  for (const char* end : {"0", "0.db", "1", "1.db"}) {
    fs::rename(folder + "/data" + end, folder + "/new" + end);
  }
  const std::string renamed = folder + "/new0";
  EXPECT_THAT(RunSluice({"record", "cat", renamed}), FailsWith(1, "sluice record repair"));
  EXPECT_EQ(RunSluice({"record", "repair", renamed}).exit_code, 0);
  EXPECT_THAT(RunSluice({"record", "verify", renamed}).out,
              AllOf(HasSubstr("Rows          4\n"), HasSubstr("Result        ok")));
}

TEST_F(VerifyRepairTest, ABadHeaderIsAFindingAndAMissingFileAnError) {
  EXPECT_THAT(Run("verify", {"--json"}), FailsWith(1, "cannot open"));
  EXPECT_THAT(Run("repair"), FailsWith(1, path));
  Write(4);
  Flip(9);
  const Outcome outcome = Run("verify", {"--json"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(json::parse(outcome.out)["findings"][0]["message"].get<std::string>(),
              StartsWith(path + ": header: "));
}

}  // namespace
}  // namespace sluice::mindrecord

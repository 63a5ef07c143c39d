#include "mindrecord/writer/repair.h"

#include <filesystem>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "mindrecord/reader.h"
#include "mindrecord/testing/fixture.h"
#include "mindrecord/writer/test_data.h"
#include "runtime/testing/random.h"

namespace sluice::mindrecord {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class RepairTest : public WritingTest {
 protected:
  // The report or the error as text, without the folder. A second repair must find nothing to do,
  // and one that fails must change nothing.
  std::string Mend(const std::string& name) {
    const Files before = ReadFolder(folder_);
    const absl::StatusOr<RepairReport> report = Repair(PathOf(name), file_system_);
    std::vector<std::string> lines;
    if (report.ok()) {
      lines = report->actions;
      for (const auto& [shard, rows, reason] : report->lost) {
        lines.push_back(
            absl::StrCat("lost ", shard, " [", rows.begin, ", ", rows.end, "): ", reason));
      }
      EXPECT_THAT(Repair(PathOf(name), file_system_).value().actions, ElementsAre());
      EXPECT_EQ(Reader::Open(report->shards[0], {.require_index = true}).value().num_rows(),
                report->num_rows);
    } else {
      lines = {absl::StrCat("error: ", report.status().message())};
    }
    if (!report.ok() || lines.empty()) EXPECT_TRUE(SameFiles(ReadFolder(folder_), before));
    return absl::StrReplaceAll(absl::StrJoin(lines, "\n"), {{folder_ + "/", ""}});
  }

  int64_t Find(const std::string& name, const std::string& text) const {
    return static_cast<int64_t>(ReadFolder(folder_).at(name).rfind(text));
  }
  void Damage(const std::string& name, const std::string& text, int64_t offset = 0) const {
    DamageBytes(PathOf(name), Find(name, text) + offset, "\xff");
  }
  void Rename(const std::string& from, const std::string& to) const {
    for (const char* suffix : {"", ".db"})
      std::filesystem::rename(PathOf(from + suffix), PathOf(to + suffix));
  }
  void Remove(const std::string& name) const { std::filesystem::remove(PathOf(name)); }
  void DropChecksums(const std::string& name) const {
    RunSql(PathOf(name + ".db"), "DROP TABLE SLUICE_CHECKSUMS");
  }

  std::vector<int64_t> IdsOf(const std::string& name) const {
    return ReadIds(PathOf(name)).value();
  }
  static std::vector<int64_t> Without(Range all, Range gap) {
    std::vector<int64_t> ids = Ids(all);
    std::erase_if(ids, [&](int64_t id) { return id >= gap.begin && id < gap.end; });
    return ids;
  }
};

TEST_F(RepairTest, LeavesSoundFilesAlone) {
  ASSERT_OK(WriteNumbered("d", {0, 30}, Options(2)));
  EXPECT_EQ(Mend("d"), "");
  WriteFixture(PathOf("e"), NumberedSchema(), NumberedRows({0, 30}),
               {.version = "2.0", .reverse_pages = true});
  EXPECT_EQ(Mend("e"), "");
}

TEST_F(RepairTest, SaysWhatIsNoDataSet) {
  EXPECT_THAT(Mend("d"), StartsWith("error: d: cannot open: No such file"));
  EXPECT_THAT(Mend(""), HasSubstr("found a folder"));
  WriteFolder(folder_,
              {{"d", "some text, and no records at all"}, {"e", "................ENCRYPT"}});
  EXPECT_THAT(Mend("d"), StartsWith("error: d: not a MindRecord file"));
  EXPECT_THAT(Mend("e"), HasSubstr("found an encrypted one"));
}

TEST_F(RepairTest, WaitsForAWriter) {
  ASSERT_OK(WriteNumbered("d", {0, 3}, Options(2)));
  ASSERT_OK_AND_ASSIGN(const Writer writer, Writer::Append(PathOf("d0"), file_system_));
  EXPECT_THAT(Mend("d1"), HasSubstr("another writer has it open"));
}

TEST_F(RepairTest, RebuildsALostIndex) {
  ASSERT_OK(WriteNumbered("d", {0, 50}, Options(2)));
  const Files sound = ReadFolder(folder_);
  Remove("d1.db");
  EXPECT_EQ(Mend("d0"),
            "d1.db: rebuilt, as it was missing\n"
            "d1.db: 25 rows had no checksums; their new ones cannot show earlier damage");
  EXPECT_TRUE(SameFiles(ReadFolder(folder_), sound));
}

TEST_F(RepairTest, RebuildsAWrongIndexAndKeepsTheOld) {
  ASSERT_OK(WriteNumbered("d", {0, 25}, Options()));
  const Files sound = ReadFolder(folder_);
  for (const char* sql :
       {"UPDATE INDEXES SET id_0 = 99 WHERE ROW_ID = 7", "DELETE FROM INDEXES WHERE ROW_ID = 7",
        "UPDATE INDEXES SET PAGE_OFFSET_RAW = 1 WHERE ROW_ID = 7", "DROP TABLE INDEXES",
        "INSERT INTO INDEXES VALUES(25, 0, 0, 0, 0, 0, 0, 0, 0, 0)", "DROP TABLE SHARD_NAME",
        "UPDATE SLUICE_CHECKSUMS SET ENTRY = zeroblob(40) WHERE FIRST_ROW = 10"}) {
    WriteFolder(folder_, sound);
    RunSql(PathOf("d.db"), sql);
    Files expected = sound;
    expected["d.damaged.db"] = ReadFolder(folder_).at("d.db");
    EXPECT_THAT(Mend("d"), StartsWith("d.db: rebuilt, as it was wrong (")) << sql;
    EXPECT_TRUE(SameFiles(ReadFolder(folder_), expected)) << sql;
  }
}

TEST_F(RepairTest, DropsOnlyTheRowsThatFailTheirChecksums) {
  ASSERT_OK(WriteNumbered("d", {0, 30}, Options()));
  Damage("d", "<data 12>", 100);
  Damage("d", "<text 13>", 1);
  const Files damaged = ReadFolder(folder_);
  EXPECT_EQ(Mend("d"),
            "d: rewritten with the 28 intact of its 30 rows; the old file is d.damaged\n"
            "d.db: rebuilt; the old one is d.damaged.db\n"
            "lost d [12, 14): it does not match its checksum");
  EXPECT_EQ(IdsOf("d"), Without({0, 30}, {12, 14}));

  Damage("d", "<data 14>");
  EXPECT_THAT(Mend("d"), HasSubstr("the old file is d.damaged-2"));
  EXPECT_TRUE(ReadFolder(folder_).at("d.damaged") == damaged.at("d"));
  EXPECT_TRUE(ReadFolder(folder_).at("d.damaged.db") == damaged.at("d.db"));
}

TEST_F(RepairTest, NeverBlessesDamage) {
  ASSERT_OK(WriteNumbered("d", {0, 8}, Options()));
  for (int id = 0; id < 7; ++id) Damage("d", absl::StrCat("<data ", id, ">"));
  const Files damaged = ReadFolder(folder_);
  RunSql(PathOf("d.db"), "DROP TABLE INDEXES");
  EXPECT_THAT(Mend("d"), HasSubstr("lost d [0, 7)"));

  // Nor when the index was left behind under the old name.
  WriteFolder(folder_, {{"e", damaged.at("d")}, {"d.db", damaged.at("d.db")}});
  EXPECT_THAT(Mend("e"), HasSubstr("lost e [0, 7)"));
  EXPECT_THAT(IdsOf("e"), ElementsAre(7));
}

TEST_F(RepairTest, DropsNoRowForAnotherFilesChecksums) {
  // These ids give records of the same lengths.
  ASSERT_OK(WriteNumbered("d", {14, 21}, Options()));
  const Files other = ReadFolder(folder_);
  WriteFolder(folder_, {});
  ASSERT_OK(WriteNumbered("d", {21, 28}, Options()));
  const std::string data = ReadFolder(folder_).at("d");
  WriteFolder(folder_, {{"d", data}, {"d.db", other.at("d.db")}});
  EXPECT_THAT(Mend("d"), HasSubstr("none of its 7 rows matches its checksum, so nothing was"));
  RunSql(PathOf("d.db"), "UPDATE SHARD_NAME SET NAME = 'other'");
  EXPECT_THAT(Mend("d"), StartsWith("d.db: rebuilt, as it was another file's"));
  EXPECT_EQ(IdsOf("d"), Ids({21, 28}));

  // And these the same lengths in another order.
  WriteFolder(folder_, {});
  ASSERT_OK(WriteNumbered("d", {22, 29}, Options()));
  WriteFolder(folder_, {{"d", ReadFolder(folder_).at("d")}, {"d.db", other.at("d.db")}});
  EXPECT_THAT(Mend("d"), HasSubstr("its checksums are of other records"));
  EXPECT_EQ(IdsOf("d"), Ids({22, 29}));
}

TEST_F(RepairTest, ADamagedLengthCostsWhatTheIndexCannotSave) {
  ASSERT_OK(WriteNumbered("d", {0, 30}, Options()));
  Damage("d", "<data 12>", -2);
  const Files damaged = ReadFolder(folder_);
  EXPECT_THAT(Mend("d"), HasSubstr("1 of those rows were restored"));
  EXPECT_EQ(IdsOf("d"), Ids({0, 30}));

  WriteFolder(folder_, damaged);
  DropChecksums("d");
  EXPECT_THAT(Mend("d"), HasSubstr("lost d [12, 13): expected a record length of 3005"));
  EXPECT_EQ(IdsOf("d"), Without({0, 30}, {12, 13}));

  WriteFolder(folder_, {{"d", damaged.at("d")}});
  EXPECT_THAT(Mend("d"), HasSubstr("lost d [10, 20): a length in its row group is damaged"));
  EXPECT_EQ(IdsOf("d"), Without({0, 30}, {10, 20}));
}

TEST_F(RepairTest, SalvagesATruncatedShard) {
  ASSERT_OK(WriteNumbered("d", {0, 30}, Options()));
  std::filesystem::resize_file(PathOf("d"), Find("d", "<text 24>"));
  const Files damaged = ReadFolder(folder_);
  EXPECT_THAT(Mend("d"), HasSubstr("lost d [24, 30): the file ends before it does"));
  EXPECT_EQ(IdsOf("d"), Ids({0, 24}));
  WriteFolder(folder_, {{"d", damaged.at("d")}});
  EXPECT_THAT(Mend("d"), HasSubstr("lost d [24, 30)"));
}

// Raw pages come after blob pages, so a cut takes the scalars of many rows whose blobs it spares.
TEST_F(RepairTest, TakesLostScalarsFromTheIndex) {
  WriterOptions options = Options();
  options.index_fields = {"text", "id"};
  for (const bool has_checksums : {true, false}) {
    WriteFolder(folder_, {});
    ASSERT_OK(WriteNumbered("d", {0, 30}, options));
    if (!has_checksums) DropChecksums("d");
    std::filesystem::resize_file(PathOf("d"), Find("d", "<data 27>"));
    if (has_checksums) RunSql(PathOf("d.db"), "UPDATE INDEXES SET id_0 = 5 WHERE ROW_ID = 26");
    EXPECT_THAT(Mend("d"), HasSubstr("rows were restored with the help of the index"));
    EXPECT_EQ(IdsOf("d"), Ids({0, has_checksums ? 26 : 27}));
  }
}

TEST_F(RepairTest, TakesADamagedHeaderFromTheIndexAndAnotherShard) {
  ASSERT_OK(WriteNumbered("d", {0, 50}, Options(2)));
  const Files sound = ReadFolder(folder_);
  DamageBytes(PathOf("d0"), 0, std::string(512, '\0'));
  EXPECT_THAT(Mend("d0"),
              StartsWith("d0: rewritten with the 25 intact of its 25 rows, as its header"));
  EXPECT_EQ(IdsOf("d0"), Ids({0, 50}));

  WriteFolder(folder_, sound);
  EditHeader(PathOf("d1"), R"("end_row_id":25)", R"("end_row_id":24)");
  EXPECT_THAT(Mend("d0"),
              StartsWith("d1: rewritten with the 25 intact of its 25 rows, as its header"));
  EXPECT_EQ(IdsOf("d0"), Ids({0, 50}));
}

TEST_F(RepairTest, LeavesALoneShardWhoseSchemaIsDamaged) {
  ASSERT_OK(WriteNumbered("d", {0, 5}, Options()));
  EditHeader(PathOf("d"), R"("text")", R"("texu")");
  EXPECT_THAT(Mend("d"), HasSubstr("the schema in the header is damaged, and nothing was changed"));
  DamageBytes(PathOf("d"), 20, "\xff");
  EXPECT_THAT(Mend("d"), HasSubstr("no other shard's header gives the schema"));
}

TEST_F(RepairTest, GoesOnWithoutAMissingShard) {
  ASSERT_OK(WriteNumbered("d", {0, 9}, Options(3)));
  Remove("d0");
  Remove("d2");
  Remove("d2.db");
  const std::string report = Mend("d0");
  EXPECT_THAT(report, HasSubstr("lost d0 [0, 3): it was missing\n"));
  EXPECT_THAT(report, HasSubstr("lost d2 [0, 0): it was missing, and no index tells how many"));
  EXPECT_EQ(IdsOf("d0"), Ids({3, 6}));
}

TEST_F(RepairTest, AdoptsRenamedShards) {
  ASSERT_OK(WriteNumbered("e", {0, 30}, Options(2)));
  const Files wanted = ReadFolder(folder_);
  for (const char* name : {"a_longer_name", "e1"}) {
    WriteFolder(folder_, {});
    ASSERT_OK(WriteNumbered(name, {0, 30}, Options(2)));
    Rename(absl::StrCat(name, 0), "e0");
    Rename(absl::StrCat(name, 1), "e1");
    EXPECT_THAT(Mend("e1"),
                StartsWith(absl::StrCat("e0: adopted under this name; it was written as ", name)));
    EXPECT_TRUE(SameFiles(ReadFolder(folder_), wanted));
  }
  Rename("e0", "zebra");
  EXPECT_THAT(Mend("e1"), HasSubstr("e1: now lists the other shards' new names"));
  Rename("e1", "aardvark");
  EXPECT_THAT(Mend("zebra"), HasSubstr("aardvark: adopted"));
  EXPECT_EQ(IdsOf("aardvark"), Ids({0, 30}));
}

TEST_F(RepairTest, AdoptsNoShardOfAnotherDataSet) {
  for (const auto& [name, first] : {std::pair("train", 0), std::pair("test", 10)}) {
    ASSERT_OK(WriteNumbered("d", {first, first + 4}, Options(2)));
    for (const char* number : {"0", "1"})
      Rename(absl::StrCat("d", number), absl::StrCat(name, number, ".mr"));
  }
  const Files both = ReadFolder(folder_);
  Remove("train1.mr");
  EXPECT_THAT(Mend("train0.mr"),
              HasSubstr("cannot tell which file is shard 1, as test0.mr and train0.mr"));
  WriteFolder(folder_, both);
  EXPECT_THAT(Mend("train0.mr"), HasSubstr("train1.mr: adopted"));
  EXPECT_EQ(IdsOf("train0.mr"), Ids({0, 4}));
  EXPECT_TRUE(ReadFolder(folder_).at("test1.mr") == both.at("test1.mr"));

  WriterOptions options = Options();
  options.overwrite = true;
  ASSERT_OK(WriteNumbered("train1.mr", {0, 1}, options));
  EXPECT_THAT(Mend("train0.mr"),
              HasSubstr("expected shard 1 of this data set, found a file of another"));
}

TEST_F(RepairTest, SurvivesACrashAtEveryStep) {
  ASSERT_OK(WriteNumbered("d", {0, 6}, Options(2)));
  Damage("d1", "<data 4>");
  Rename("d0", "e0");
  Rename("d1", "e1");
  const Files damaged = ReadFolder(folder_);
  EXPECT_THAT(Mend("e0"), HasSubstr("lost e1 [1, 2)"));
  const Files mended = ReadFolder(folder_);
  for (int step = 0; !HasFailure(); ++step) {
    WriteFolder(folder_, damaged);
    FaultFileSystem faults(folder_);
    faults.FailAt(step, Fault::kKill);
    if (Repair(PathOf("e0"), &faults).ok()) break;
    for (uint32_t seed = 0; seed <= 4; ++seed) {
      if (seed > 0) WriteFolder(folder_, faults.AfterPowerCut(seed - 1));
      ASSERT_OK(Repair(PathOf("e1"), file_system_));
      EXPECT_TRUE(SameFiles(ReadFolder(folder_), mended)) << "step " << step << ", cut " << seed;
    }
  }
}

TEST_F(RepairTest, RandomDamageNeverYieldsAWrongRow) {
  ASSERT_OK(WriteNumbered("d", {0, 24}, Options(2)));
  const Files sound = ReadFolder(folder_);
  Random random(4);
  int with_losses = 0;
  for (int round = 0; round < 300 && !HasFailure(); ++round) {
    Files files = sound;
    auto& [name, bytes] = *std::next(files.begin(), round % 4);
    const int64_t at = random.Integer(0, random.Integer(0, 2) == 0 ? 900 : std::ssize(bytes) - 1);
    SCOPED_TRACE(absl::StrCat("round ", round, ": ", name, " at ", at));
    const int64_t how = random.Integer(0, 3);
    if (how == 0) bytes.resize(at);
    if (how == 1) std::fill_n(&bytes[at], std::min<int64_t>(4096, std::ssize(bytes) - at), '\0');
    if (how >= 2) bytes[at] = static_cast<char>(bytes[at] ^ 1 << random.Integer(0, 7));
    WriteFolder(folder_, files);

    const absl::StatusOr<RepairReport> report = Repair(PathOf("d0"), file_system_);
    if (!report.ok()) {
      // Only a header that still parses, but differs from the other's, can make it give up.
      EXPECT_TRUE(!name.ends_with(".db") && at < kMinHeaderSize) << report.status();
      EXPECT_TRUE(SameFiles(ReadFolder(folder_), files));
      continue;
    }
    std::vector<int64_t> expected = Ids({0, 24});
    for (const LostRows& lost : report->lost) {
      for (const int64_t row : Ids(lost.rows))
        std::erase(expected, row + (lost.shard.back() == '1' ? 12 : 0));
    }
    if (name.ends_with(".db")) EXPECT_EQ(expected.size(), 24);
    if (how >= 2) EXPECT_GE(expected.size(), 23);
    EXPECT_EQ(ReadIds(PathOf("d0")), absl::StatusOr<std::vector<int64_t>>(expected));
    with_losses += !report->lost.empty();
  }
  EXPECT_GT(with_losses, 30);
}

}  // namespace
}  // namespace sluice::mindrecord

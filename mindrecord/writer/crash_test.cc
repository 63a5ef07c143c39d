// Every step of every kind of write is made to fail in every way. Output is deterministic, so the
// judge is exact: after a repair the folder holds, byte for byte, the old files or the new ones.
#include <array>
#include <filesystem>
#include <set>

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "mindrecord/reader.h"
#include "mindrecord/writer/journal.h"
#include "mindrecord/writer/repair.h"
#include "mindrecord/writer/test_data.h"

namespace sluice::mindrecord {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint32_t kPowerCuts = 5;

enum class Job : uint8_t { kCreate, kOverwrite, kAppend };

class CrashTest : public WritingTest, public testing::WithParamInterface<Job> {
 protected:
  struct Version {
    Files files;
    absl::StatusOr<std::vector<int64_t>> ids;
  };

  void SetUp() override {
    // The overwrite has a shard to remove. The append moves a group's raw records and adds pages.
    if (GetParam() == Job::kOverwrite) ASSERT_OK(WriteNumbered("d", {100, 106}, Options(3)));
    if (GetParam() == Job::kAppend) ASSERT_OK(WriteNumbered("d", {100, 142}, Options(2)));
    old_ = {ReadFolder(folder_), ReadIds(path_)};
    ASSERT_OK(Run(*file_system_));
    new_ = {ReadFolder(folder_), ReadIds(path_)};
    ASSERT_OK(new_.ids);
  }

  absl::Status Run(FileSystem& file_system) {
    WriterOptions options = Options(2);
    options.overwrite = true;
    options.file_system = &file_system;
    SLUICE_ASSIGN_OR_RETURN(Writer writer,
                            GetParam() == Job::kAppend
                                ? Writer::Append(PathOf("d1"), &file_system)
                                : Writer::Create(PathOf("d"), NumberedSchema(), options));
    SLUICE_RETURN_IF_ERROR(writer.Write(NumberedRows({0, 4})));
    SLUICE_RETURN_IF_ERROR(writer.Write(NumberedRows({4, 24})));
    return writer.Commit();
  }

  // What MindSpore would go by, which is nothing unless every data file and index is there.
  static std::vector<std::string> HeadersAndIndexes(const Files& files) {
    std::vector<std::string> parts;
    for (const std::string name : {"d0", "d1"}) {
      if (!files.contains(name) || !files.contains(name + ".db")) return {};
      const std::string header = files.at(name).substr(0, kMinHeaderSize);
      parts.insert(parts.end(), {header, files.at(name + ".db")});
    }
    return parts;
  }

  void ExpectNoMixture() const {
    for (const char* name : {"d0", "d1"}) {
      const auto ids = ReadIds(PathOf(name));
      if (ids.ok()) {
        EXPECT_TRUE(ids == old_.ids || ids == new_.ids) << testing::PrintToString(*ids);
      } else if (old_.ids.ok() || !absl::IsNotFound(ids.status())) {
        // A header that is torn cannot name the first shard, beside which the journal lies.
        EXPECT_THAT(ids, IsError(name[1] == '0' ? "sluice record repair" : ""));
        EXPECT_TRUE(Exists(path_ + ".sluice-commit") || !old_.ids.ok()) << ids.status();
      }
    }
    const auto seen = HeadersAndIndexes(ReadFolder(folder_));
    EXPECT_TRUE(seen.empty() || seen == HeadersAndIndexes(old_.files) ||
                seen == HeadersAndIndexes(new_.files));
  }

  // `must_be_new` if the writer said that it had committed.
  void ExpectRepairable(bool must_be_new) {
    ExpectNoMixture();
    must_be_new |= ReadIds(path_) == new_.ids;
    const bool is_empty = FileNames().empty();
    const absl::StatusOr<RepairReport> report = Repair(PathOf("d"), file_system_);
    if (!is_empty) {
      ASSERT_OK(report);
      EXPECT_TRUE(report->lost.empty());
    }
    const Files files = ReadFolder(folder_);
    const bool is_old = !must_be_new && files != new_.files;
    EXPECT_TRUE(SameFiles(files, is_old ? old_.files : new_.files));
    ++(is_old ? old_outcomes_ : new_outcomes_);
  }

  // As the folder is, and as each power cut would leave it. A state is tried only once.
  void ExpectAllRepairable(const FaultFileSystem& faults, bool must_be_new) {
    if (IsNew(ReadFolder(folder_), must_be_new)) ExpectRepairable(must_be_new);
    for (uint32_t seed = 0; seed < kPowerCuts; ++seed) {
      SCOPED_TRACE(absl::StrCat("power cut ", seed));
      const Files files = faults.AfterPowerCut(seed);
      if (!IsNew(files, must_be_new)) continue;
      WriteFolder(folder_, files);
      ExpectRepairable(must_be_new);
    }
  }

  bool IsNew(const Files& files, bool must_be_new) {
    return tried_.insert(absl::HashOf(files, must_be_new)).second;
  }

  const std::string path_ = PathOf("d0");
  Version old_;
  Version new_;
  std::set<size_t> tried_;
  int old_outcomes_ = 0;
  int new_outcomes_ = 0;
};

TEST_P(CrashTest, EveryFaultAtEveryStepLeavesTheOldOrTheNew) {
  for (const Fault fault : {Fault::kError, Fault::kDiskFull, Fault::kKill}) {
    for (int step = 0; !HasFailure(); ++step) {
      SCOPED_TRACE(absl::StrCat("fault ", fault, " at step ", step));
      WriteFolder(folder_, old_.files);
      FaultFileSystem faults(folder_);
      faults.FailAt(step, fault);
      const absl::Status status = Run(faults);
      if (fault != Fault::kDiskFull) EXPECT_EQ(status.ok(), !faults.has_failed());
      if (!status.ok()) EXPECT_THAT(status, IsError("injected"));
      // A writer that lives to see the error cleans up, or says what will.
      if (!status.ok() && fault != Fault::kKill && !absl::StrContains(status.message(), "repair")) {
        EXPECT_TRUE(SameFiles(ReadFolder(folder_), old_.files));
      }
      if (status.ok()) EXPECT_TRUE(SameFiles(faults.AfterPowerCut(0), new_.files));
      ExpectAllRepairable(faults, status.ok());
      if (!faults.has_failed()) break;
    }
  }
  EXPECT_GT(old_outcomes_, 20);
  EXPECT_GT(new_outcomes_, 5);
}

TEST_P(CrashTest, TheRepairMayCrashToo) {
  // The repair's steps depend only on which files exist, and on whether the data files have grown.
  std::set<std::vector<std::string>> shapes;
  for (int step = 0; !HasFailure(); ++step) {
    for (int repair_step = 0; !HasFailure(); ++repair_step) {
      SCOPED_TRACE(absl::StrCat("killed at step ", step, ", and the repair at step ", repair_step));
      WriteFolder(folder_, old_.files);
      FaultFileSystem faults(folder_);
      faults.FailAt(step, Fault::kKill);
      if (Run(faults).ok()) return;
      std::vector<std::string> shape = FileNames();
      std::error_code ignored;
      shape.push_back(absl::StrCat(std::filesystem::file_size(path_, ignored)));
      if (repair_step == 0 && !shapes.insert(shape).second) break;

      faults.FailAt(repair_step, Fault::kKill);
      const absl::StatusOr<RepairReport> report = Repair(PathOf("d"), &faults);
      ExpectAllRepairable(faults, report.ok() && ReadIds(path_) == new_.ids &&
                                      !report->actions.empty() &&
                                      absl::StrContains(report->actions.front(), "finished"));
      if (!faults.has_failed()) break;
    }
  }
}

TEST_P(CrashTest, TheNextWriterNeedsNoRepair) {
  for (int step = 0; !HasFailure(); step += 3) {
    SCOPED_TRACE(absl::StrCat("killed at step ", step));
    WriteFolder(folder_, old_.files);
    FaultFileSystem faults(folder_);
    faults.FailAt(step, Fault::kKill);
    if (Run(faults).ok()) break;
    const bool is_decided = Exists(path_ + ".sluice-commit") || ReadIds(path_) == new_.ids;
    ASSERT_OK(is_decided ? Writer::Append(PathOf("d1"), file_system_).status()
                         : Run(*file_system_));
    EXPECT_TRUE(SameFiles(ReadFolder(folder_), new_.files));
  }
}

TEST_P(CrashTest, ReadersAreSafeAtEveryStep) {
  WriteFolder(folder_, old_.files);
  const absl::StatusOr<Reader> early = Reader::Open(path_);
  const absl::StatusOr<Reader> idle = Reader::Open(path_);
  const auto expect_old_rows = [&](const absl::StatusOr<Reader>& reader) {
    if (!old_.ids.ok()) return;
    // Backwards, so that the files are mapped.
    for (int64_t i = std::ssize(*old_.ids) - 1; i >= 0; i -= 5) {
      ASSERT_OK_AND_ASSIGN(const Row row, reader->Read(i, {0, 1}));
      EXPECT_EQ(std::get<int64_t>(row[1]), (*old_.ids)[i]);
    }
  };
  FaultFileSystem faults(folder_);
  faults.BeforeEachStep([&] {
    ExpectNoMixture();
    expect_old_rows(early);
  });
  ASSERT_OK(Run(faults));
  expect_old_rows(early);
  expect_old_rows(idle);
}

std::string JobName(const testing::TestParamInfo<Job>& test) {
  return std::array{"Create", "Overwrite", "Append"}[test.index];
}

INSTANTIATE_TEST_SUITE_P(, CrashTest, testing::Values(Job::kCreate, Job::kOverwrite, Job::kAppend),
                         JobName);

class JournalTest : public WritingTest {
 protected:
  // Kills an append at the first step at which `file` exists and the rows are written.
  void KillAppendOnce(const std::string& file) {
    ASSERT_OK(WriteNumbered("d", {0, 3}, Options()));
    FaultFileSystem faults(folder_);
    faults.BeforeEachStep([&] {
      if (!faults.has_failed() && Exists(PathOf(file))) faults.FailAt(0, Fault::kKill);
    });
    ASSERT_OK_AND_ASSIGN(Writer writer, Writer::Append(PathOf("d"), &faults));
    ASSERT_OK(writer.Write(NumberedRows({3, 6})));
    ASSERT_THAT(writer.Commit(), IsError("injected"));
  }

  // As a program would that knows no journal.
  void ReplaceFromOutside(Range ids) {
    const Files left = ReadFolder(folder_);
    WriteFolder(folder_, {});
    ASSERT_OK(WriteNumbered("d", ids, Options()));
    Files files = ReadFolder(folder_);
    files.insert(left.begin(), left.end());
    WriteFolder(folder_, files);
  }
};

TEST_F(JournalTest, UndoingSparesAFileThatWasReplacedSince) {
  KillAppendOnce("d.sluice-header");
  ReplaceFromOutside({10, 40});
  ASSERT_OK_AND_ASSIGN(const RepairReport report, Repair(PathOf("d"), file_system_));
  EXPECT_THAT(report.actions, ElementsAre(HasSubstr("undid a write that was never committed")));
  EXPECT_EQ(ReadIds(PathOf("d")).value(), Ids({10, 40}));
}

TEST_F(JournalTest, FinishingSparesAFileThatWasReplacedSince) {
  KillAppendOnce("d.sluice-commit");
  ReplaceFromOutside({10, 40});
  EXPECT_THAT(Repair(PathOf("d"), file_system_), IsError("changed since a commit to it was"));
  std::filesystem::remove(PathOf("d.sluice-commit"));
  ASSERT_OK(AppendNumbered("d", {40, 41}));
  EXPECT_EQ(ReadIds(PathOf("d")).value(), Ids({10, 41}));
  EXPECT_THAT(FileNames(), ElementsAre("d", "d.db"));
}

TEST_F(JournalTest, OneOfALaterVersionIsLeftAlone) {
  KillAppendOnce("d.sluice-header");
  Files files = ReadFolder(folder_);
  files["d.sluice-pending"].replace(0, 16, "sluice-journal 2");
  WriteFolder(folder_, files);
  EXPECT_THAT(Repair(PathOf("d"), file_system_), IsError("version 1, found version 2"));
  EXPECT_TRUE(SameFiles(ReadFolder(folder_), files));
}

TEST_F(JournalTest, AnotherDataSetsIsLeftAlone) {
  KillAppendOnce("d.sluice-commit");
  ASSERT_OK(WriteNumbered("e", {0, 1}, Options()));
  EXPECT_TRUE(Exists(PathOf("d.sluice-commit")));
}

TEST_F(JournalTest, AnyCutOrFlipIsNoticed) {
  const Journal journal = {{"a\tb", false, "c", 7, 100, {{10, 20}}}, {"d", true}};
  const std::string text = EncodeJournal(journal);
  EXPECT_THAT(text, testing::StartsWith(
                        "sluice-journal 1\na\\tb\tstays\tc\t7\t100\t10\t20\nd\tgoes\t\t0\t0\n"));
  EXPECT_EQ(EncodeJournal(DecodeJournal(text).value()), text);
  for (size_t i = 0; i < text.size(); ++i) {
    EXPECT_FALSE(DecodeJournal(text.substr(0, i)).ok()) << i;
    std::string flipped = text;
    flipped[i] ^= 1;
    EXPECT_FALSE(DecodeJournal(flipped).ok()) << i;
  }
  EXPECT_THAT(DecodeJournal(EncodeJournal({{"../d"}})),
              IsError("line 2: expected a shard's entry"));
}

}  // namespace
}  // namespace sluice::mindrecord

// Writers in processes of their own, which are really killed and meet the system's real limits.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>

#include "absl/strings/match.h"
#include "mindrecord/reader.h"
#include "mindrecord/writer/repair.h"
#include "mindrecord/writer/test_data.h"
#include "tests/e2e/program.h"

namespace sluice::mindrecord {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kKilled = 128 + SIGKILL;

pid_t Spawn(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) _exit(work() ? 0 : 1);
  return child;
}

// The exit code, as in a shell.
int Await(pid_t child) {
  int status = 0;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void Limit(int resource, rlim_t most) {
  const rlimit limit = {most, most};
  if (setrlimit(resource, &limit) != 0) _exit(2);
}

class ProcessTest : public WritingTest {
 protected:
  // Appends in a child that is killed before the first step at which `is_due`.
  int AppendUntil(const std::function<bool()>& is_due) {
    return Await(Spawn([&] {
      FaultFileSystem steps(folder_);
      steps.BeforeEachStep([&] {
        if (is_due()) raise(SIGKILL);
      });
      file_system_ = &steps;
      return AppendNumbered("d0", {30, 70}).ok();
    }));
  }
};

TEST_F(ProcessTest, KilledAtEveryStep) {
  ASSERT_OK(WriteNumbered("d", {0, 30}, Options(2)));
  const Files before = ReadFolder(folder_);
  ASSERT_OK(AppendNumbered("d0", {30, 70}));
  const Files after = ReadFolder(folder_);
  bool was_committed = false;
  for (int step = 0; !HasFailure(); ++step) {
    WriteFolder(folder_, before);
    int steps = 0;
    const int code = AppendUntil([&] { return steps++ == step; });
    if (code == 0) break;
    ASSERT_EQ(code, kKilled);
    was_committed |= Exists(PathOf("d0.sluice-commit"));
    ASSERT_OK(Repair(PathOf("d1"), file_system_));
    EXPECT_TRUE(SameFiles(ReadFolder(folder_), was_committed ? after : before)) << step;
    EXPECT_THAT(FileNames(), ElementsAre("d0", "d0.db", "d1", "d1.db"));
  }
  EXPECT_TRUE(was_committed);
}

TEST_F(ProcessTest, TheProgramFinishesAKilledCommit) {
  ASSERT_OK(WriteNumbered("d", {0, 30}, Options(2)));
  // One shard has its new header, and the other its old one.
  ASSERT_EQ(
      AppendUntil([&] { return !Exists(PathOf("d0.db")) && !Exists(PathOf("d0.sluice-header")); }),
      kKilled);
  EXPECT_THAT(RunSluice({"record", "cat", PathOf("d1")}), FailsWith(1, "sluice record repair"));
  EXPECT_THAT(RunSluice({"record", "repair", PathOf("d1")}).out,
              HasSubstr("finished an interrupted commit"));
  EXPECT_EQ(RunSluice({"record", "verify", PathOf("d1")}).exit_code, 0);
  EXPECT_THAT(ReadIds(PathOf("d1")).value(), testing::UnorderedElementsAreArray(Ids({0, 70})));
}

TEST_F(ProcessTest, ALockLastsAsLongAsItsProcess) {
  const pid_t child = Spawn([&] {
    const auto writer = Writer::Create(PathOf("d"), NumberedSchema(), Options());
    return raise(SIGSTOP) == 0;
  });
  ASSERT_EQ(waitpid(child, nullptr, WUNTRACED), child);
  EXPECT_THAT(WriteNumbered("d", {0, 1}, Options()), IsError("another writer has it open"));
  kill(child, SIGKILL);
  EXPECT_EQ(Await(child), kKilled);
  EXPECT_OK(WriteNumbered("d", {0, 1}, Options()));
  EXPECT_THAT(FileNames(), ElementsAre("d", "d.db"));
}

TEST_F(ProcessTest, AForkedChildNeitherWritesNorUndoes) {
  absl::StatusOr<Writer> writer = Writer::Create(PathOf("d"), NumberedSchema(), Options());
  ASSERT_OK(writer->Write(NumberedRows({0, 200})));
  EXPECT_EQ(Await(Spawn([&] {
              const absl::Status status = writer->Write(NumberedRows({0, 1}));
              writer = status;
              return absl::StrContains(status.message(), "forked process");
            })),
            0);
  EXPECT_THAT(WriteNumbered("d", {0, 1}, Options()), IsError("another writer"));
  ASSERT_OK(writer->Commit());
  EXPECT_EQ(ReadIds(PathOf("d")).value(), Ids({0, 200}));
}

TEST_F(ProcessTest, AFileThatCannotGrowLosesNothing) {
  file_system_ = &PosixFileSystem();
  ASSERT_OK(WriteNumbered("d", {0, 30}, Options()));
  const Files before = ReadFolder(folder_);
  EXPECT_EQ(Await(Spawn([&] {
              signal(SIGXFSZ, SIG_IGN);
              Limit(RLIMIT_FSIZE, before.at("d").size() + 50000);
              return absl::StrContains(AppendNumbered("d", {30, 99}).message(), "File too large");
            })),
            0);
  EXPECT_TRUE(SameFiles(ReadFolder(folder_), before));
}

TEST_F(ProcessTest, AThousandShardsFitTheUsualLimitOfOpenFiles) {
  const WriterOptions options = Options(1000);
  EXPECT_EQ(Await(Spawn([&] {
              Limit(RLIMIT_NOFILE, 1024);
              return WriteNumbered("d", {0, 1000}, options).ok();
            })),
            0);
  ASSERT_OK_AND_ASSIGN(const Reader last, Reader::OpenList({PathOf("d999")}));
  EXPECT_EQ(std::get<int64_t>(last.Read(0, {1}).value()[0]), 999);
}

}  // namespace
}  // namespace sluice::mindrecord

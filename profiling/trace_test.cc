#include "profiling/trace.h"

#include <sys/wait.h>
#include <unistd.h>

#include <string>
#include <thread>
#include <vector>

#include "nlohmann/json.hpp"
#include "profiling/trace_file.h"
#include "runtime/base/file.h"
#include "runtime/spans/span.h"
#include "runtime/testing/test.h"

namespace sluice::profiling {
namespace {

using nlohmann::json;
using testing::ElementsAre;

// Of all but the metadata. `end` completes a file that is still being written.
std::vector<std::string> Names(const std::string& path, const std::string& end = "") {
  std::vector<std::string> names;
  for (const json& event : json::parse(ReadFile(path).value_or("") + end)) {
    if (event["ph"] != "M") names.push_back(event["name"]);
  }
  return names;
}

TEST(TraceTest, EventsAreExactToTheNanosecondAndNamesStayText) {
  const Trace trace = {.process_name = "p",
                       .thread_names = {{5, "t\"1"}},
                       .labels = {{"step", "\"},\n卷\xff", "Co\\nv"}, {"queue", "depth"}},
                       .slices = {{0, 5, 1007, 30, 4}, {1, 5, 1007, 2'000'000}},
                       .samples = {{1, 999, -3}}};
  EXPECT_EQ(json::parse(TraceToJson(trace)), json::parse(R"([
    {"name": "process_name", "ph": "M", "pid": 1, "args": {"name": "p"}},
    {"name": "thread_name", "ph": "M", "pid": 1, "tid": 5, "args": {"name": "t\"1"}},
    {"name": "depth", "cat": "queue", "ph": "X", "pid": 1, "tid": 5, "ts": 1.007, "dur": 2000, "args": {}},
    {"name": "\"},\n卷\ufffd", "cat": "step", "ph": "X", "pid": 1, "tid": 5, "ts": 1.007, "dur": 0.03,
     "args": {"value": 4, "detail": "Co\\nv"}},
    {"name": "depth", "cat": "queue", "ph": "C", "pid": 1, "ts": 0.999, "args": {"value": -3}}])"));
}

class TraceFileTest : public testing::Test {
 protected:
  const std::string path = TestDirectory() + "/trace.json";
};

TEST_F(TraceFileTest, SpansReachTheFileBeforeItIsFinished) {
  ASSERT_OK_AND_ASSIGN(const auto file, TraceFile::Start(path));
  SLUICE_COUNTER("test", "early", 1);
  while (!ReadFile(path).value_or("").ends_with("\"value\":1}}")) std::this_thread::yield();
  EXPECT_THAT(Names(path, "]"), ElementsAre("early"));
  {
    SLUICE_SPAN("test", "late");
  }
  EXPECT_EQ(file->Finish().value_or(-1), 0);
  EXPECT_EQ(file->Finish().value_or(-1), 0);
  EXPECT_THAT(Names(path), ElementsAre("early", "late"));
}

TEST_F(TraceFileTest, ThoseThatJoinShareAFileAndGoOnWithIt) {
  ASSERT_OK_AND_ASSIGN(auto first, TraceFile::Start(path, TraceFile::Mode::kJoin));
  ASSERT_OK_AND_ASSIGN(auto second, TraceFile::Start(path, TraceFile::Mode::kJoin));
  EXPECT_THAT(TraceFile::Start(path), IsError("another trace is being written there"));
  first.reset();
  SLUICE_COUNTER("test", "a", 1);
  second.reset();
  ASSERT_OK_AND_ASSIGN(first, TraceFile::Start(path, TraceFile::Mode::kJoin));
  SLUICE_COUNTER("test", "b", 1);
  first.reset();
  EXPECT_THAT(Names(path), ElementsAre("a", "b"));
  ASSERT_OK(TraceFile::Start(path));
  EXPECT_THAT(Names(path), ElementsAre());
}

TEST_F(TraceFileTest, AForkedChildLeavesTheFileAlone) {
  ASSERT_OK_AND_ASSIGN(auto file, TraceFile::Start(path));
  SLUICE_COUNTER("test", "parent", 1);
  const pid_t child = fork();
  if (child == 0) {
    SLUICE_COUNTER("test", "child", 1);
    file.reset();
    _exit(absl::IsAlreadyExists(TraceFile::Start(path).status()) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  file.reset();
  EXPECT_THAT(Names(path), ElementsAre("parent"));
}

TEST_F(TraceFileTest, ReplacesAnOlderTraceAndNothingElse) {
  const std::string path = TestDirectory() + "/replaced";
  ASSERT_OK(TraceFile::Start(path));
  EXPECT_OK(TraceFile::Start(path));
  ASSERT_OK(WriteFileAtomically(path, "a model"));
  EXPECT_THAT(TraceFile::Start(path), IsError("or an older trace"));
  EXPECT_EQ(*ReadFile(path), "a model");
}

TEST_F(TraceFileTest, AFileThatCannotBeWrittenIsAnError) {
  EXPECT_THAT(TraceFile::Start(path + "/inner"), IsError("trace.json/inner: cannot create"));
  EXPECT_THAT(TraceFile::Start("/dev/full"), IsError("/dev/full: cannot write"));
  EXPECT_FALSE(IsRecording());
}

}  // namespace
}  // namespace sluice::profiling

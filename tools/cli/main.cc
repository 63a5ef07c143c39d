// The `sluice` program. docs/cli.md describes it.
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include "tools/cli/commands.h"
#include "tools/cli/dispatch.h"
#include "tools/cli/output.h"

namespace sluice::cli {
namespace {

// `bazel run` starts a program in "<program>.runfiles/<workspace>", and says in a variable where
// the user was. The variable alone proves nothing: a script under `bazel run` passes it on to
// programs that it starts in folders of its own choosing.
bool ReturnToUsersFolder() {
  const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
  std::error_code error;
  const std::filesystem::path start = std::filesystem::current_path(error);
  if (folder == nullptr || start.parent_path().extension() != ".runfiles") return true;
  std::filesystem::current_path(folder, error);
  if (error) PrintNote(absl::StrCat(folder, ": cannot enter: ", error.message()));
  return !error;
}

// A data set keeps up to 1000 shards open, and the usual soft limit is 1024.
void RaiseOpenFileLimit() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

int Main(const std::vector<std::string>& arguments) {
  if (!ReturnToUsersFolder()) return 1;
  RaiseOpenFileLimit();
  // Passing the limit on a file's size is then a failed write like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  std::vector<Command> commands = {RunCommand(),     InspectCommand(), BenchCommand(),
                                   CompileCommand(), ServeCommand(),   ReplayCommand()};
  for (auto more : {CreateCommands(), RecordCommands(), ProfileCommands(), CaptureCommands(),
                    DebugCommands()}) {
    commands.insert(commands.end(), more.begin(), more.end());
  }
  return Dispatch(commands, arguments);
}

}  // namespace
}  // namespace sluice::cli

int main(int argc, char** argv) { return sluice::cli::Main({argv + 1, argv + argc}); }

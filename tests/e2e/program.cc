#include "tests/e2e/program.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "glog/logging.h"
#include "runtime/base/file.h"

namespace sluice {
namespace {

// Relative to the runfiles, where Bazel starts a test.
constexpr char kProgram[] = "tools/cli/sluice";

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

std::string Inherited(const char* name) {
  return absl::StrCat(name, "=", absl::NullSafeStringView(std::getenv(name)));
}

int OpenForOutput(const std::string& path) {
  const int descriptor =
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0600);
  PCHECK(descriptor >= 0) << path;
  return descriptor;
}

}  // namespace

SluiceProcess::SluiceProcess(std::vector<std::string> arguments, const ProgramOptions& options)
    : directory_(TestDirectory()) {
  arguments.insert(arguments.begin(), std::filesystem::absolute(kProgram));
  std::vector<std::string> environment = options.environment;
  environment.push_back(absl::StrCat(Inherited("ASAN_OPTIONS"), ":", options.asan_options));
  environment.push_back(Inherited("TSAN_OPTIONS"));
  const std::vector<char*> argv = NullTerminated(arguments);
  const std::vector<char*> envp = NullTerminated(environment);
  const int out =
      OpenForOutput(options.stdout_path.empty() ? directory_ + "/out" : options.stdout_path);
  const int err =
      OpenForOutput(options.stderr_path.empty() ? directory_ + "/err" : options.stderr_path);

  pid_ = fork();
  PCHECK(pid_ >= 0);
  if (pid_ == 0) {
    // Whatever started the test may have been ignoring some.
    for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM}) signal(number, SIG_DFL);
    if (options.max_file_bytes > 0) {
      const rlimit limit = {options.max_file_bytes, options.max_file_bytes};
      setrlimit(RLIMIT_FSIZE, &limit);
    }
    if (dup2(out, STDOUT_FILENO) >= 0 && dup2(err, STDERR_FILENO) >= 0 &&
        (options.directory.empty() || chdir(options.directory.c_str()) == 0)) {
      execve(argv[0], argv.data(), envp.data());
    }
    _exit(127);
  }
  close(out);
  close(err);
}

SluiceProcess::~SluiceProcess() {
  if (pid_ == 0) return;
  Signal(SIGKILL);
  Wait();
}

void SluiceProcess::Signal(int signal) const {
  CHECK_GT(pid_, 0) << "already awaited";
  PCHECK(kill(pid_, signal) == 0);
}

Outcome SluiceProcess::Wait() {
  CHECK_GT(pid_, 0) << "already awaited";
  int status = 0;
  rusage usage{};
  PCHECK(TEMP_FAILURE_RETRY(wait4(pid_, &status, 0, &usage)) == pid_);
  pid_ = 0;
  Outcome outcome = {
      .exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
      .out = ReadFile(directory_ + "/out").value_or(""),
      .err = ReadFile(directory_ + "/err").value_or(""),
      .peak_memory_bytes = usage.ru_maxrss * 1024,
  };
  // The exit code cannot tell: a test may expect a failure, or kill a server without looking.
  if (absl::StrContains(outcome.err, "Sanitizer: ")) ADD_FAILURE() << outcome.err;
  return outcome;
}

Outcome RunSluice(std::vector<std::string> arguments, const ProgramOptions& options) {
  return SluiceProcess(std::move(arguments), options).Wait();
}

void PrintTo(const Outcome& outcome, std::ostream* out) {
  *out << "exit code " << outcome.exit_code << "\nstandard output: " << outcome.out.substr(0, 2000)
       << "\nstandard error: " << outcome.err.substr(0, 2000);
}

}  // namespace sluice

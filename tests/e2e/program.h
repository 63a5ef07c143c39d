// Runs the real `sluice` program, as a user would.
//
//   const Outcome outcome = RunSluice({"record", "info", path, "--json"});
//   EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
#ifndef SLUICE_TESTS_E2E_PROGRAM_H_
#define SLUICE_TESTS_E2E_PROGRAM_H_

#include <sys/types.h>

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "runtime/testing/test.h"

namespace sluice {

struct ProgramOptions {
  std::vector<std::string> environment;  // "NAME=value". Only sanitizers' options are inherited.
  std::string asan_options;              // Added to those.
  std::string directory;                 // If set, where the program starts.
  std::string stdout_path;               // If set, written to in place of Outcome::out.
  std::string stderr_path;               // Likewise. It may be a pseudo-terminal.
  uint64_t max_file_bytes = 0;           // If set, writing past this fails, as on a full disk.
};

struct Outcome {
  int exit_code = 0;  // As in a shell: 128 plus the signal, if one ended the program.
  std::string out;
  std::string err;
  int64_t peak_memory_bytes =
      0;  // Never less than the test's own size when it started the program.
};

// A running program, for tests that interrupt it. The destructor kills it if it was not awaited.
class SluiceProcess {
 public:
  explicit SluiceProcess(std::vector<std::string> arguments, const ProgramOptions& options = {});
  SluiceProcess(const SluiceProcess&) = delete;
  SluiceProcess& operator=(const SluiceProcess&) = delete;
  ~SluiceProcess();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  Outcome Wait();

 private:
  std::string directory_;
  pid_t pid_ = 0;
};

Outcome RunSluice(std::vector<std::string> arguments, const ProgramOptions& options = {});

void PrintTo(const Outcome& outcome, std::ostream* out);

// Matches an Outcome with that exit code, `text` on standard error and nothing on standard output.
MATCHER_P2(FailsWith, exit_code, text,
           absl::StrCat("exits with ", exit_code, " and mentions \"", text, "\"")) {
  return arg.exit_code == exit_code && arg.out.empty() && arg.err.find(text) != std::string::npos;
}

}  // namespace sluice

#endif  // SLUICE_TESTS_E2E_PROGRAM_H_

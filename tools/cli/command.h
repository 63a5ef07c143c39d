// What a command of the `sluice` program is. To add one, write a file that defines its flags with
// gflags and a function that returns its Command, and list that function in commands.h and main.cc.
#ifndef SLUICE_TOOLS_CLI_COMMAND_H_
#define SLUICE_TOOLS_CLI_COMMAND_H_

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace sluice::cli {

// A gflags flag that a command accepts. Its type, default and help are those of its definition.
struct Flag {
  std::string_view name;
  std::string_view value;  // Stands for the value in help: "FILE". Empty for a boolean.
  bool repeatable = false;
};

// A command line that has been checked against its command. The FLAGS_ variables are set.
struct Invocation {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>, std::less<>> flags;

  bool Has(std::string_view flag) const { return flags.contains(flag); }
  // Each value given to a repeatable flag, in order.
  std::vector<std::string> All(std::string_view flag) const;
};

struct Command {
  std::string_view name;                   // One word or two: "bench", "record cat".
  std::vector<std::string_view> operands;  // Those in brackets may be left out: {"A", "[B]"}.
  std::string_view summary;                // One line, for the list of commands.
  std::string_view description;            // Wrapped paragraphs for --help.
  std::vector<std::string_view> examples;  // Whole command lines.
  std::vector<Flag> flags;
  absl::Status (*run)(const Invocation&) = nullptr;
};

// An error in the command line itself, for which the program exits with 2 and not 1. Return it as
// it is: Annotate would make it an ordinary error.
absl::Status AsUsageError(absl::Status status);

template <typename... Parts>
absl::Status UsageError(const Parts&... parts) {
  return AsUsageError(absl::InvalidArgumentError(absl::StrCat(parts...)));
}

bool IsUsageError(const absl::Status& status);

// For a command that has printed the fault that it was asked to look for. The program exits with 3.
inline absl::Status FoundFault() { return absl::AbortedError("found"); }

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_COMMAND_H_

// gflags holds the flags and parses their values. Its own command-line parser is not used: that
// accepts every flag linked into the program, keeps only the last of a repeated one, and exits
// with 1.
#include "tools/cli/dispatch.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "gflags/gflags.h"
#include "runtime/base/status.h"
#include "runtime/base/version.h"
#include "runtime/kernels/instruction_set.h"
#include "tools/cli/help.h"
#include "tools/cli/output.h"

namespace sluice::cli {
namespace {

using Arguments = std::span<const std::string>;

bool IsFlag(std::string_view argument) { return argument.size() > 1 && argument.front() == '-'; }

bool AsksForHelp(Arguments arguments) {
  return std::any_of(arguments.begin(), std::ranges::find(arguments, "--"),
                     [](const std::string& word) { return word == "--help" || word == "-h"; });
}

// Removes the longest name of a command from the front of `arguments`: "profile decode" before
// "profile". Returns null if none is there.
const Command* ConsumeName(std::span<const Command> commands, Arguments& arguments) {
  for (size_t words = std::min<size_t>(arguments.size(), 2); words > 0; --words) {
    const auto found =
        std::ranges::find(commands, absl::StrJoin(arguments.first(words), " "), &Command::name);
    if (found == commands.end()) continue;
    arguments = arguments.subspan(words);
    return &*found;
  }
  return nullptr;
}

// Those whose names have a second word after `first_word`.
std::vector<Command> GroupOf(std::span<const Command> commands, std::string_view first_word) {
  std::vector<Command> group;
  for (const Command& command : commands) {
    if (command.name.starts_with(absl::StrCat(first_word, " "))) group.push_back(command);
  }
  return group;
}

absl::Status SetFlag(const Flag& flag, const std::string& value, Invocation& invocation) {
  const std::string name(flag.name);
  if (value.empty()) {
    return UsageError("--", name, ": expected ", flag.value.empty() ? "true or false" : flag.value,
                      ", found nothing");
  }
  if (invocation.Has(name) && !flag.repeatable) return UsageError("--", name, " is given twice");
  if (gflags::SetCommandLineOption(name.c_str(), value.c_str()).empty()) {
    const std::string type = gflags::GetCommandLineFlagInfoOrDie(name.c_str()).type;
    const std::string expected = type == "bool"     ? "true or false"
                                 : type == "double" ? "a number"
                                                    : "a whole number (" + type + ")";
    return UsageError("--", name, ": expected ", expected, ", found \"", value, "\"");
  }
  invocation.flags[name].push_back(value);
  return absl::OkStatus();
}

// Takes "--name=value", "--name value" or a boolean's "--name" from the front of `arguments`.
absl::Status ConsumeFlag(const Command& command, Arguments& arguments, Invocation& invocation) {
  const std::string& argument = arguments.front();
  arguments = arguments.subspan(1);
  const size_t equals = argument.find('=');
  const std::string spelling = argument.substr(0, equals);
  const std::string name = absl::StrReplaceAll(absl::StripPrefix(spelling, "--"), {{"-", "_"}});
  const auto flag = std::ranges::find(command.flags, name, &Flag::name);
  if (flag == command.flags.end()) {
    return UsageError("\"", command.name, "\" has no flag ", spelling);
  }

  std::string value;
  if (equals != argument.npos) {
    value = argument.substr(equals + 1);
  } else if (flag->value.empty()) {
    value = "true";
  } else if (!arguments.empty() && !arguments.front().starts_with("--")) {
    value = arguments.front();
    arguments = arguments.subspan(1);
  }
  return SetFlag(*flag, value, invocation);
}

absl::Status ParseAndRun(const Command& command, Arguments arguments) {
  Invocation invocation;
  std::vector<std::string>& operands = invocation.operands;
  while (!arguments.empty() && arguments.front() != "--") {
    if (IsFlag(arguments.front())) {
      SLUICE_RETURN_IF_ERROR(ConsumeFlag(command, arguments, invocation));
    } else {
      operands.push_back(arguments.front());
      arguments = arguments.subspan(1);
    }
  }
  if (!arguments.empty()) operands.insert(operands.end(), arguments.begin() + 1, arguments.end());

  for (size_t i = 0; i < command.operands.size(); ++i) {
    if (i < operands.size() ? operands[i].empty() : !command.operands[i].starts_with('[')) {
      return UsageError("expected ", command.operands[i], ", found nothing");
    }
  }
  if (operands.size() > command.operands.size()) {
    if (command.operands.empty()) {
      return UsageError("expected only flags, found \"", operands.front(), "\"");
    }
    return UsageError("expected only ", absl::StrJoin(command.operands, " "), ", found also \"",
                      operands[command.operands.size()], "\"");
  }
  return command.run(invocation);
}

// For arguments that name no command. They may still name a group of them, such as "record".
absl::Status ListOrRefuse(std::span<const Command> commands, Arguments arguments, bool help) {
  std::vector<Command> choices = GroupOf(commands, arguments.empty() ? "" : arguments.front());
  const size_t known_words = choices.empty() ? 0 : 1;
  if (choices.empty()) choices.assign(commands.begin(), commands.end());
  const bool no_more_words = arguments.size() == known_words || IsFlag(arguments[known_words]);
  if (help && no_more_words) return Print(CommandListHelp(choices));

  const std::string names = absl::StrJoin(
      choices, ", ", [](std::string* out, const Command& c) { absl::StrAppend(out, c.name); });
  const std::string found =
      absl::StrJoin(arguments.first(std::min(arguments.size(), known_words + 1)), " ");
  return UsageError("expected a command (", names, "), found ",
                    arguments.empty() ? "nothing" : absl::StrCat("\"", found, "\""));
}

absl::Status PrintVersion() {
  const std::string_view name = kernels::InstructionSetName();
  return Print(absl::StrCat("sluice ", kVersion, ", with kernels for ", name,
                            name == "AVX3" ? " (AVX-512)\n" : "\n"));
}

int Report(const absl::Status& status, std::string_view help_command) {
  if (status.ok()) return 0;
  if (status == FoundFault()) return 3;
  if (!IsUsageError(status)) {
    PrintNote(status.message());
    return 1;
  }
  PrintNote(absl::StrCat(status.message(), "\nSee \"", help_command, " --help\"."));
  return 2;
}

}  // namespace

int Dispatch(std::span<const Command> commands, Arguments arguments) {
  if (arguments.size() == 1 && arguments.front() == "--version")
    return Report(PrintVersion(), "sluice");
  bool help = AsksForHelp(arguments);
  if (!arguments.empty() && arguments.front() == "help") {
    help = true;
    arguments = arguments.subspan(1);
  }
  const Command* command = ConsumeName(commands, arguments);
  if (!command) return Report(ListOrRefuse(commands, arguments, help), "sluice");
  return Report(help ? Print(CommandHelp(*command, GroupOf(commands, command->name)))
                     : ParseAndRun(*command, arguments),
                absl::StrCat("sluice ", command->name));
}

}  // namespace sluice::cli

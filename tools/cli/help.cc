#include "tools/cli/help.h"

#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "tools/cli/output.h"

namespace sluice::cli {
namespace {

// With the flags' names in front, lines stay within 100 columns.
constexpr size_t kDescriptionWidth = 68;

std::string Synopsis(const Command& command) {
  return absl::StrCat(command.name, command.operands.empty() ? "" : " ",
                      absl::StrJoin(command.operands, " "));
}

void AppendFlag(const Flag& flag, Table& table) {
  const gflags::CommandLineFlagInfo info =
      gflags::GetCommandLineFlagInfoOrDie(std::string(flag.name).c_str());
  std::string description = info.description;
  // These defaults stand for "not given", which the description explains.
  if (!info.default_value.empty() && info.default_value != "0" && info.default_value != "false") {
    absl::StrAppend(&description, " (default: ", info.default_value, ")");
  }
  if (flag.repeatable) description += " (repeatable)";

  table.push_back({absl::StrCat("--", flag.name, flag.value.empty() ? "" : "=", flag.value), ""});
  for (const std::string_view word : absl::StrSplit(description, ' ')) {
    if (table.back()[1].size() + word.size() >= kDescriptionWidth) table.push_back({"", ""});
    std::string& line = table.back()[1];
    absl::StrAppend(&line, line.empty() ? "" : " ", word);
  }
}

std::string List(std::span<const Command> commands) {
  Table table;
  for (const Command& command : commands) {
    table.push_back({Synopsis(command), std::string(command.summary)});
  }
  return FormatTable(table, "  ");
}

}  // namespace

std::string CommandListHelp(std::span<const Command> commands) {
  return absl::StrCat("Usage: sluice COMMAND [FLAGS]\n\nCommands:\n", List(commands),
                      "\n\"sluice COMMAND --help\" gives a command's flags and an example.\n",
                      "\"sluice --version\" gives the release and the instruction set in use.\n");
}

std::string CommandHelp(const Command& command, std::span<const Command> related) {
  Table flags;
  for (const Flag& flag : command.flags) AppendFlag(flag, flags);
  flags.push_back({"--help", "Print this text"});
  return absl::StrCat("Usage: sluice ", Synopsis(command), " [FLAGS]\n\n", command.description,
                      "\n\nFlags:\n", FormatTable(flags, "  "),
                      command.examples.size() == 1 ? "\nExample:\n  " : "\nExamples:\n  ",
                      absl::StrJoin(command.examples, "\n  "), "\n",
                      related.empty() ? "" : "\nSee also:\n", List(related));
}

}  // namespace sluice::cli

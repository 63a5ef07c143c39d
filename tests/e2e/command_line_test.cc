// What all commands share: help, flags, exit codes and the working folder.
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "mindrecord/testing/fixture.h"
#include "tests/e2e/program.h"

namespace sluice {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;

class CommandLineTest : public testing::Test {
 protected:
  // Writes the rows {"n":1} and {"n":2}.
  std::string WriteData(const std::string& name) const {
    const mindrecord::Schema schema{{{"n", mindrecord::FieldType::kInt32}}};
    return WriteFixture(folder + "/" + name, schema, {{1}, {2}}).shards[0];
  }

  const std::string folder = TestDirectory();
  const std::string data = WriteData("data");
};

// The names in the list that --help prints: the words before each line's operands.
std::vector<std::string> ListedCommands() {
  std::vector<std::string> names;
  for (const std::string_view line : absl::StrSplit(RunSluice({"--help"}).out, '\n')) {
    const size_t end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz ");
    if (line.starts_with("  ")) names.emplace_back(absl::StripAsciiWhitespace(line.substr(0, end)));
  }
  return names;
}

TEST_F(CommandLineTest, EveryCommandHasHelpWithAnExample) {
  const std::vector<std::string> names = ListedCommands();
  EXPECT_THAT(names, IsSupersetOf({"record info", "record cat"}));
  for (const std::string& name : names) {
    const Outcome outcome = RunSluice(absl::StrSplit(name + " --help", ' '));
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_THAT(outcome.out, AllOf(StartsWith("Usage: sluice " + name), HasSubstr("\nExample"),
                                   HasSubstr("\n  sluice " + name)));
  }
}

TEST_F(CommandLineTest, HelpIsForOneCommand) {
  const std::string help = RunSluice({"record", "cat", "--help"}).out;
  EXPECT_THAT(help, AllOf(HasSubstr("--columns=NAME,..."), Not(HasSubstr("--json"))));
  EXPECT_EQ(RunSluice({"help", "record", "cat"}).out, help);
  EXPECT_EQ(RunSluice({"record", "cat", data, "--nonsense", "-h"}).out, help);
  EXPECT_THAT(RunSluice({"record", "--help"}).out,
              AllOf(HasSubstr("record info"), Not(HasSubstr("MODEL"))));
}

TEST_F(CommandLineTest, AMissingOrUnknownCommandIsAUsageError) {
  EXPECT_THAT(RunSluice({}), FailsWith(2, "found nothing"));
  EXPECT_THAT(RunSluice({"dance", "--help"}), FailsWith(2, "found \"dance\""));
  EXPECT_THAT(RunSluice({"record", "dance", data}),
              AllOf(FailsWith(2, "record info, record cat"), FailsWith(2, "\"record dance\"")));
}

TEST_F(CommandLineTest, OperandsAreCounted) {
  EXPECT_THAT(RunSluice({"record", "cat"}), FailsWith(2, "expected DATASET, found nothing"));
  EXPECT_THAT(RunSluice({"record", "cat", ""}), FailsWith(2, "expected DATASET, found nothing"));
  EXPECT_THAT(RunSluice({"record", "cat", data, "more"}), FailsWith(2, "found also \"more\""));
}

TEST_F(CommandLineTest, FlagsOfOtherCommandsAndOfLibrariesAreRefused) {
  for (const std::string flag : {"--json", "--flagfile", "--logtostderr", "-limit", "-"}) {
    EXPECT_EQ(
        RunSluice({"record", "cat", data, flag + "=1"}).err,
        "sluice: \"record cat\" has no flag " + flag + "\n  See \"sluice record cat --help\".\n");
  }
}

TEST_F(CommandLineTest, ValuesAreChecked) {
  EXPECT_THAT(RunSluice({"record", "cat", data, "--limit=few"}),
              FailsWith(2, "--limit: expected a whole number (int64), found \"few\""));
  EXPECT_THAT(RunSluice({"record", "cat", data, "--limit=99999999999999999999"}),
              FailsWith(2, "expected a whole number"));
  EXPECT_THAT(RunSluice({"record", "info", data, "--json=maybe"}), FailsWith(2, "true or false"));
  EXPECT_THAT(RunSluice({"record", "cat", data, "--columns="}), FailsWith(2, "found nothing"));
  EXPECT_THAT(RunSluice({"record", "cat", data, "--limit", "--start=1"}),
              FailsWith(2, "--limit: expected N, found nothing"));
  EXPECT_THAT(RunSluice({"record", "cat", data, "--limit=1", "--limit=2"}), FailsWith(2, "twice"));
}

TEST_F(CommandLineTest, FlagsMayComeFirstAndApartFromTheirValues) {
  EXPECT_EQ(RunSluice({"record", "cat", "--start", "1", data}).out, "{\"n\":2}\n");
  EXPECT_THAT(RunSluice({"record", "info", "--json", data}).out, StartsWith("{"));
}

TEST_F(CommandLineTest, TwoDashesEndTheFlags) {
  WriteData("-h");
  EXPECT_EQ(RunSluice({"record", "cat", "--limit=1", "--", "-h"}, {.directory = folder}).out,
            "{\"n\":1}\n");
}

TEST_F(CommandLineTest, ANameCannotCommandTheTerminalOrPoseAsAMessage) {
  EXPECT_THAT(RunSluice({"record", "cat", "a\x1b[2J\nsluice: b"}),
              FailsWith(1, "sluice: a\\x1b[2J\n  sluice: b: cannot open"));
}

TEST_F(CommandLineTest, UnderBazelRunPathsAreRelativeToWhereTheUserWas) {
  const std::string runfiles = TestDirectory() + "/sluice.runfiles/main";
  std::filesystem::create_directories(runfiles);
  const ProgramOptions options = {.environment = {"BUILD_WORKING_DIRECTORY=" + folder},
                                  .directory = runfiles};
  EXPECT_EQ(RunSluice({"record", "cat", "data", "--limit=1"}, options).out, "{\"n\":1}\n");
}

TEST_F(CommandLineTest, AnInheritedBazelVariableDoesNotMoveTheProgram) {
  const ProgramOptions options = {.environment = {"BUILD_WORKING_DIRECTORY=" + TestDirectory()},
                                  .directory = folder};
  EXPECT_EQ(RunSluice({"record", "cat", "data", "--limit=1"}, options).out, "{\"n\":1}\n");
}

}  // namespace
}  // namespace sluice

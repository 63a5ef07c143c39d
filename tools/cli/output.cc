#include "tools/cli/output.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <utility>

#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/base/text.h"

DEFINE_bool(json, false, "Print the report as JSON");
DEFINE_string(output, "",
              "The file to write. For rows, which are JSON Lines, - is standard output");

namespace sluice::cli {
namespace {

// A list that only grows and is never freed, so that a signal handler can walk it at any time.
struct PartialFile {
  std::string path;
  const PartialFile* next;
};
std::atomic<const PartialFile*> partial_files = nullptr;

void RemovePartialFilesAndDie(int number) {
  const int interrupted_errno = errno;
  for (const PartialFile* file = partial_files; file != nullptr; file = file->next) {
    unlink(file->path.c_str());
  }
  signal(number, SIG_DFL);
  raise(number);
  errno = interrupted_errno;
}

}  // namespace

absl::Status Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    return absl::ErrnoToStatus(errno, "standard output: cannot write");
  }
  return absl::OkStatus();
}

absl::Status PrintJson(const nlohmann::ordered_json& report) {
  return Print(
      report.dump(2, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace) + '\n');
}

void PrintNote(std::string_view message) {
  std::string text;
  for (const std::string_view line : absl::StrSplit(message, '\n')) {
    absl::StrAppend(&text, text.empty() ? "sluice: " : "  ", Printable(line), "\n");
  }
  std::fputs(text.c_str(), stderr);
}

void RemovePartialFileOnSignal(std::string_view path) {
  RemoveFileOnSignal(AtomicFile::PartialPath(path));
}

void RemoveFileOnSignal(std::string path) {
  partial_files = new PartialFile{std::move(path), partial_files};
  for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM}) {
    // A signal that the caller ignores, as nohup does SIGHUP, stays ignored.
    struct sigaction current{};
    sigaction(number, nullptr, &current);
    if (current.sa_handler != SIG_IGN) signal(number, RemovePartialFilesAndDie);
  }
}

}  // namespace sluice::cli

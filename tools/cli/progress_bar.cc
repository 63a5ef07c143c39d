#include "tools/cli/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace sluice::cli {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval(100);

std::string FormatClock(int64_t seconds) {
  if (seconds < 3600) return absl::StrFormat("%d:%02d", seconds / 60, seconds % 60);
  return absl::StrFormat("%d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

// The last column is left free, as some terminals wrap once it is written.
size_t UsableWidth() {
  winsize size{};
  return (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80) - 1;
}

}  // namespace

std::string FormatProgress(int64_t done, int64_t total, double seconds, size_t width) {
  if (total == ProgressBar::kUnknownTotal) {
    return absl::StrCat(done, " rows checked").substr(0, width);
  }
  constexpr int64_t kCells = 20;
  const int64_t percent = total > 0 ? done * 100 / total : 100;
  std::string text = absl::StrFormat("%3d%%  %d/%d rows", percent, done, total);
  if (done > 0 && seconds > 0) {
    const double rate = static_cast<double>(done) / seconds;
    absl::StrAppendFormat(&text, "  %.1f rows/s  %s left", rate,
                          FormatClock(std::lround(static_cast<double>(total - done) / rate)));
  }
  const int64_t filled = percent * kCells / 100;
  const std::string bar =
      absl::StrCat("[", std::string(filled, '#'), std::string(kCells - filled, '.'), "] ");
  return bar.size() + text.size() <= width ? bar + text : text.substr(0, width);
}

ProgressBar::ProgressBar(int64_t total_rows)
    : total_rows_(total_rows), on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::Update(int64_t rows_done) {
  if (!on_terminal_) return;
  const Clock::time_point now = Clock::now();
  if (drawn_width_ > 0 && now - drawn_at_ < kRedrawInterval) return;
  const size_t width = UsableWidth();
  std::string line = FormatProgress(rows_done, total_rows_,
                                    std::chrono::duration<double>(now - start_).count(), width);
  // Spaces cover what is left of a longer line, with no need for escape sequences.
  line.resize(std::clamp(drawn_width_, line.size(), width), ' ');
  std::fputs(("\r" + line).c_str(), stderr);
  drawn_at_ = now;
  drawn_width_ = line.size();
}

void ProgressBar::Erase() {
  if (drawn_width_ == 0) return;
  std::fputs(absl::StrCat("\r", std::string(drawn_width_, ' '), "\r").c_str(), stderr);
  drawn_width_ = 0;
}

}  // namespace sluice::cli

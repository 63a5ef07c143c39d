// A line on the terminal that shows how far a job has got.
#ifndef SLUICE_TOOLS_CLI_PROGRESS_BAR_H_
#define SLUICE_TOOLS_CLI_PROGRESS_BAR_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

namespace sluice::cli {

// "[#####...............]  25%  500/2000 rows  50.0 rows/s  0:30 left", in at most `width` columns.
std::string FormatProgress(int64_t done, int64_t total, double seconds, size_t width);

// Draws on standard error if that is a terminal, and erases itself when destroyed. One thread uses
// it at a time.
class ProgressBar {
 public:
  // While the rows are still being counted.
  static constexpr int64_t kUnknownTotal = -1;

  explicit ProgressBar(int64_t total_rows);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Erase(); }

  // Cheap: it redraws only a few times a second.
  void Update(int64_t rows_done);
  // Makes way for a message. The next Update draws the bar again.
  void Erase();

 private:
  using Clock = std::chrono::steady_clock;

  int64_t total_rows_;
  bool on_terminal_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_at_;
  size_t drawn_width_ = 0;
};

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_PROGRESS_BAR_H_

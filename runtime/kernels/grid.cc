#include "runtime/kernels/grid.h"

#include <algorithm>
#include <limits>

namespace sluice::kernels {
namespace {

// What a task pays to fetch its operands, in the time of one tile. A column is a panel of weights,
// ten times the bytes of a row and often not in any cache.
constexpr double kColumnCost = 1.0;
constexpr double kRowCost = 0.1;

double Duration(const Grid& grid, int threads) {
  // With several tasks to a thread, the large and the small ones average out.
  const int64_t rounds = CeilDiv(grid.tasks(), threads);
  const auto size = [&](int64_t total, int64_t parts) {
    const double mean = static_cast<double>(total) / parts;
    return mean + (CeilDiv(total, parts) - mean) / rounds;
  };
  const double rows = size(grid.rows, grid.row_parts);
  const double columns = size(grid.columns, grid.column_parts);
  return rounds * (rows * columns + kColumnCost * columns + kRowCost * rows);
}

}  // namespace

Grid Grid::Split(int64_t rows, int64_t columns, int64_t max_tasks, int threads) {
  Grid best = {rows, columns};
  double shortest = std::numeric_limits<double>::infinity();
  for (int64_t column_parts = 1; column_parts <= std::min(columns, max_tasks); ++column_parts) {
    const Grid grid = {rows, columns, std::min(rows, max_tasks / column_parts), column_parts};
    if (const double duration = Duration(grid, threads); duration < shortest) {
      best = grid;
      shortest = duration;
    }
  }
  return best;
}

Grid Grid::SplitByRows(int64_t rows, int64_t columns, int64_t max_tasks, int threads) {
  // A thread's rows are cut further, to have tasks to give away if it falls behind. Under this many
  // tiles, a task would not make up for fetching its weights.
  constexpr int64_t kMinRows = 16;
  const int64_t share = max_tasks / threads;
  const int64_t parts = std::clamp<int64_t>(rows / threads / kMinRows, 1, share);
  return {rows, columns, parts * threads, std::min(columns, share / parts)};
}

}  // namespace sluice::kernels

// Dividing a matrix of equal tiles among threads.
#ifndef SLUICE_RUNTIME_KERNELS_GRID_H_
#define SLUICE_RUNTIME_KERNELS_GRID_H_

#include <cstdint>

#include "runtime/base/arithmetic.h"

namespace sluice::kernels {

// `rows` by `columns` tiles, cut into rectangular tasks. Tasks that follow one another share rows.
struct Grid {
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t row_parts = 1;
  int64_t column_parts = 1;

  // The cut into at most `max_tasks` that `threads` threads should finish soonest.
  static Grid Split(int64_t rows, int64_t columns, int64_t max_tasks, int threads);

  // A cut that gives each thread rows of its own. One step after another then finds its rows in
  // that thread's cache, at the price of each thread fetching all the weights.
  static Grid SplitByRows(int64_t rows, int64_t columns, int64_t max_tasks, int threads);

  int64_t tasks() const { return row_parts * column_parts; }
  Range Rows(int64_t task) const { return EvenPart(rows, row_parts, task / column_parts); }
  Range Columns(int64_t task) const { return EvenPart(columns, column_parts, task % column_parts); }
};

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_GRID_H_

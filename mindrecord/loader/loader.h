// Reading a data set epoch after epoch, in the order that samplers give, with threads that read
// ahead. docs/record_loading.md describes the orders.
//
//   const LoaderOptions options = {.samplers = {{RandomSampler()}}, .seed = 7, .batch_size = 32};
//   SLUICE_ASSIGN_OR_RETURN(Loader loader, Loader::Create(reader, options));
//   Chunk chunk;
//   do {  // One epoch.
//     SLUICE_RETURN_IF_ERROR(loader.Next(chunk));
//     for (int64_t i = 0; i < chunk.values.num_rows; ++i) Use(chunk.values.columns[0][i]);
//   } while (chunk.values.num_rows > 0);
#ifndef SLUICE_MINDRECORD_LOADER_LOADER_H_
#define SLUICE_MINDRECORD_LOADER_LOADER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/loader/chunk.h"
#include "mindrecord/loader/position.h"
#include "mindrecord/loader/sampler.h"
#include "mindrecord/reader.h"

namespace sluice::mindrecord {

struct LoaderOptions {
  // In the order wanted. If there are none, all are read.
  std::vector<std::string> columns;

  // A chain. With none, all rows come in order.
  std::vector<Sampler> samplers;
  // Unset, it is random; but a chain with a distributed or a shuffled subset sampler has 5489, so
  // that all ranks agree.
  std::optional<uint32_t> seed;

  // Copies of `padded_row` follow the last row, and are sampled like any other. It has a value for
  // each of `columns`, of the field's own type. An array may be flat.
  int64_t num_padded = 0;
  Row padded_row;

  int64_t batch_size = 1;
  bool drop_remainder = false;  // Leaves out an epoch's last batch if it is short.

  // Batches are dealt in turn to `num_parts` loaders with the same seed, such as those of
  // PyTorch's workers. This one gets those of `part`.
  int64_t part = 0;
  int64_t num_parts = 1;

  // Threads that read ahead, of which at most 64 start. With 0, Next does all the reading.
  int64_t workers = 1;
  // The most that is read ahead, going by the mean size of a row; but always two batches.
  int64_t prefetch_bytes = int64_t{64} << 20;
};

// One thread uses it at a time. It may be destroyed at any point, and after fork both processes
// may go on with it.
class Loader {
 public:
  // Starts no thread and shuffles nothing. Errors that a caller may want to tell apart: a column
  // that is not there is NotFound, and a class column that is no index field FailedPrecondition.
  static absl::StatusOr<Loader> Create(std::shared_ptr<const Reader> reader, LoaderOptions options);

  Loader(Loader&&) noexcept;
  Loader& operator=(Loader&&) noexcept;
  ~Loader();

  // Of the columns of a chunk.
  const std::vector<Field>& fields() const;
  uint32_t seed() const;
  // It counts all parts together, and a remainder that is dropped.
  int64_t rows_per_epoch() const;

  // Replaces what `chunk` holds, and reuses its memory. A chunk without rows ends the epoch, and
  // the call after it begins the next.
  //
  // A row that cannot be read is an error in the place of its batch, after which the next batches
  // follow. `placer` is offered values only when Next itself reads, and no row is padded.
  absl::Status Next(Chunk& chunk, const Placer& placer = nullptr);

  // The rows at `places` in the order of the epoch that Seek has just set, read on the calling
  // thread. Many threads may call this at once.
  absl::Status ReadAt(absl::Span<const int64_t> places, Batch& batch,
                      const Placer& placer = nullptr) const;

  // After all that Next has given. Each batch moves it on by one batch for every part.
  Position position() const;
  // The position of a caller that has used only the first `batches` from `start`.
  Position PositionAfter(Position start, int64_t batches) const;
  // Batches are cut and dealt afresh from there, so a position suits any columns, batch size,
  // parts and workers. This shuffles for the position's epoch.
  absl::Status Seek(Position position);

  std::string Save(Position position) const;
  // Seeks to what Save gave. Refuses that of another data set, other samplers or another seed. If
  // the options have no seed, the saved one is taken.
  absl::Status Restore(std::string_view text);

 private:
  struct State;

  explicit Loader(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_LOADER_LOADER_H_

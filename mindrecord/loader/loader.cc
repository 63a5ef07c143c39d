// From the last Seek, or the start of an epoch, the order is cut into batches. Those of this part
// are numbered from 0, and so many of them make a chunk.
#include "mindrecord/loader/loader.h"

#include <algorithm>
#include <random>
#include <utility>

#include "mindrecord/loader/order.h"
#include "mindrecord/loader/population.h"
#include "mindrecord/loader/prefetcher.h"
#include "mindrecord/loader/row_source.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

// Large enough that handing a chunk over costs next to nothing, and small enough to stay in cache.
constexpr int64_t kChunkBytes = 256 << 10;
constexpr int64_t kMaxThreads = 64;
constexpr int64_t kMaxBatchSize = int64_t{1} << 31;
constexpr int64_t kMaxParts = int64_t{1} << 20;
constexpr int64_t kMaxEpoch = int64_t{1} << 32;

uint32_t DefaultSeed(std::span<const Sampler> samplers) {
  const auto is_shared = [](const Sampler& sampler) {
    const auto* const subset = std::get_if<SubsetSampler>(&sampler.kind);
    return subset != nullptr ? subset->shuffle
                             : std::holds_alternative<DistributedSampler>(sampler.kind);
  };
  return std::ranges::any_of(samplers, is_shared) ? 5489 : std::random_device()();
}

absl::Status CheckCounts(const LoaderOptions& options) {
  SLUICE_RETURN_IF_ERROR(CheckCount("batch_size", options.batch_size, 1, kMaxBatchSize));
  SLUICE_RETURN_IF_ERROR(CheckCount("num_parts", options.num_parts, 1, kMaxParts));
  SLUICE_RETURN_IF_ERROR(CheckCount("part", options.part, 0, options.num_parts - 1));
  SLUICE_RETURN_IF_ERROR(CheckCount("workers", options.workers, 0, INT64_MAX));
  return CheckCount("prefetch_bytes", options.prefetch_bytes, 0, INT64_MAX);
}

absl::Status CheckPosition(Position position, int64_t rows) {
  SLUICE_RETURN_IF_ERROR(CheckCount("epoch", position.epoch, 0, kMaxEpoch));
  return CheckCount("row", position.row, 0, rows);
}

void KeepRows(int64_t count, Chunk& chunk) {
  chunk.rows.resize(count);
  chunk.values.num_rows = count;
  for (ColumnValues& column : chunk.values.columns) column.Truncate(count);
}

}  // namespace

struct Loader::State {
  int64_t BatchesIn(int64_t rows) const {
    return options.drop_remainder ? rows / options.batch_size : CeilDiv(rows, options.batch_size);
  }

  void Begin(Position position) {
    prefetcher.reset();
    origin = position;
    next_batch = 0;
    const int64_t dealt = BatchesIn(order.size() - origin.row);
    num_batches = CeilDiv(dealt - options.part, options.num_parts);
  }

  // From `batch` to the end of its chunk.
  absl::Status Read(int64_t batch, Chunk& chunk, const Placer& placer) const {
    const int64_t end = std::min(RoundUp(batch + 1, chunk_batches), num_batches);
    chunk.rows.clear();
    for (; batch < end; ++batch) {
      const int64_t first =
          origin.row + (batch * options.num_parts + options.part) * options.batch_size;
      const int64_t last = std::min(first + options.batch_size, order.size());
      for (int64_t place = first; place < last; ++place) chunk.rows.push_back(place);
    }
    order.Map(chunk.rows);
    return source.Read(chunk.rows, chunk.values, placer);
  }

  absl::Status Fetch(Chunk& chunk, const Placer& placer) {
    order.SetEpoch(origin.epoch);
    const int64_t chunks = CeilDiv(num_batches, chunk_batches);
    // An error leaves the rest of its chunk to be read again.
    if (options.workers == 0 || chunks == 1 || next_batch % chunk_batches != 0) {
      return Read(next_batch, chunk, placer);
    }
    if (prefetcher == nullptr) {
      const int64_t threads = std::min({options.workers, kMaxThreads, chunks, max_window});
      // Room for each thread, the caller included, to finish one chunk and begin another.
      const int64_t window = std::min(2 * (threads + 1), max_window);
      prefetcher = std::make_unique<Prefetcher>(
          next_batch / chunk_batches, chunks, window, threads,
          [this](int64_t index, Chunk& out) { return Read(index * chunk_batches, out, nullptr); });
    }
    return prefetcher->Take(chunk);
  }

  std::shared_ptr<const Reader> reader;
  LoaderOptions options;
  RowSource source;
  uint32_t seed = 0;
  Order order;
  int64_t chunk_batches = 1;
  int64_t max_window = 2;  // In chunks.

  Position origin;
  int64_t num_batches = 0;
  int64_t next_batch = 0;
  std::unique_ptr<Prefetcher> prefetcher;  // Last, since its threads use the rest.
};

Loader::Loader(std::unique_ptr<State> state) : state_(std::move(state)) {}
Loader::Loader(Loader&&) noexcept = default;
Loader& Loader::operator=(Loader&&) noexcept = default;
Loader::~Loader() = default;

absl::StatusOr<Loader> Loader::Create(std::shared_ptr<const Reader> reader, LoaderOptions options) {
  SLUICE_RETURN_IF_ERROR(CheckCounts(options));
  SLUICE_ASSIGN_OR_RETURN(
      RowSource source, RowSource::Create(*reader, options.columns,
                                          options.num_padded > 0 ? &options.padded_row : nullptr));
  const uint32_t seed = options.seed ? *options.seed : DefaultSeed(options.samplers);
  SLUICE_ASSIGN_OR_RETURN(Order order, Order::Create(PopulationOf(*reader, options.num_padded),
                                                     options.samplers, seed));

  const int64_t batch_bytes = source.MeanRowBytes() * options.batch_size;
  const int64_t chunk_batches =
      std::max<int64_t>(std::min(kChunkBytes, options.prefetch_bytes / 2) / batch_bytes, 1);
  const int64_t max_window =
      std::max<int64_t>(options.prefetch_bytes / (chunk_batches * batch_bytes), 2);
  auto state = std::make_unique<State>(std::move(reader), std::move(options), std::move(source),
                                       seed, std::move(order), chunk_batches, max_window);
  state->Begin({});
  return Loader(std::move(state));
}

const std::vector<Field>& Loader::fields() const { return state_->source.fields(); }
uint32_t Loader::seed() const { return state_->seed; }
int64_t Loader::rows_per_epoch() const { return state_->order.size(); }

absl::Status Loader::Next(Chunk& chunk, const Placer& placer) {
  State& state = *state_;
  const Position start = position();
  absl::Status status;
  if (state.next_batch == state.num_batches) {
    KeepRows(0, chunk);
    state.Begin({.epoch = start.epoch + 1});
  } else {
    const int64_t size = state.options.batch_size;
    status = state.Fetch(chunk, placer);
    if (!status.ok()) KeepRows(chunk.values.num_rows / size * size, chunk);
    // The batches before a bad row go first. The next call meets that row again.
    if (chunk.values.num_rows > 0) status = absl::OkStatus();
    state.next_batch += std::max<int64_t>(CeilDiv(chunk.values.num_rows, size), 1);
  }
  chunk.start = start;
  return status;
}

absl::Status Loader::ReadAt(absl::Span<const int64_t> places, Batch& batch,
                            const Placer& placer) const {
  if (state_->order.epoch() != state_->origin.epoch) {
    return absl::FailedPreconditionError("expected a Seek before ReadAt");
  }
  for (const int64_t place : places) {
    SLUICE_RETURN_IF_ERROR(CheckCount("place", place, 0, rows_per_epoch() - 1));
  }
  std::vector<int64_t> rows(places.begin(), places.end());
  state_->order.Map(rows);
  return state_->source.Read(rows, batch, placer);
}

Position Loader::position() const { return PositionAfter(state_->origin, state_->next_batch); }

Position Loader::PositionAfter(Position start, int64_t batches) const {
  const int64_t rows = batches * state_->options.num_parts * state_->options.batch_size;
  return {start.epoch, std::min(start.row + rows, rows_per_epoch())};
}

absl::Status Loader::Seek(Position position) {
  SLUICE_RETURN_IF_ERROR(CheckPosition(position, rows_per_epoch()));
  state_->Begin(position);
  state_->order.SetEpoch(position.epoch);
  return absl::OkStatus();
}

std::string Loader::Save(Position position) const {
  return FormatPosition(
      {position, seed(), DataSetFingerprint(*state_->reader),
       SamplingFingerprint(state_->options.samplers, state_->options.num_padded)});
}

absl::Status Loader::Restore(std::string_view text) {
  constexpr std::string_view kPlace = "saved position";
  State& state = *state_;
  const LoaderOptions& options = state.options;
  SLUICE_ASSIGN_OR_RETURN(const SavedPosition saved, Annotate(ParsePosition(text), kPlace));
  if (saved.data_set != DataSetFingerprint(*state.reader)) {
    return InvalidArgument(kPlace, ": expected one in ", state.reader->shards().front().path,
                           ", found one in a data set with other rows");
  }
  if (saved.sampling != SamplingFingerprint(options.samplers, options.num_padded)) {
    return InvalidArgument(kPlace, ": expected the same samplers, shuffle, num_shards, ",
                           "num_samples and num_padded, found others");
  }
  if (options.seed && saved.seed != state.seed) {
    return InvalidArgument(kPlace, ": expected the seed ", state.seed, ", found ", saved.seed);
  }
  SLUICE_RETURN_IF_ERROR(Annotate(CheckPosition(saved.position, rows_per_epoch()), kPlace));
  if (saved.seed != state.seed) {
    state.Begin(position());  // Stops the threads, which use the old order.
    SLUICE_ASSIGN_OR_RETURN(state.order,
                            Order::Create(PopulationOf(*state.reader, options.num_padded),
                                          options.samplers, saved.seed));
    state.seed = saved.seed;
  }
  return Seek(saved.position);
}

}  // namespace sluice::mindrecord

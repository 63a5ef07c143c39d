// The chosen columns of a data set's rows, and of the padded rows that follow them.
#ifndef SLUICE_MINDRECORD_LOADER_ROW_SOURCE_H_
#define SLUICE_MINDRECORD_LOADER_ROW_SOURCE_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/batch.h"
#include "mindrecord/reader.h"

namespace sluice::mindrecord {

// Thread-safe.
class RowSource {
 public:
  // No `names` means all. `padded_row` is null if there is no padding. `reader` must outlive this.
  static absl::StatusOr<RowSource> Create(const Reader& reader, std::span<const std::string> names,
                                          const Row* padded_row);

  const std::vector<Field>& fields() const { return fields_; }
  // About what a row takes in a Batch. It comes from the headers, so it may count unread columns.
  int64_t MeanRowBytes() const;

  // As Reader::ReadBatch.
  absl::Status Read(std::span<const int64_t> rows, Batch& batch, const Placer& placer) const;

 private:
  explicit RowSource(const Reader& reader) : reader_(&reader) {}

  const Reader* reader_;
  std::vector<int> columns_;
  std::vector<Field> fields_;
  std::vector<std::string> padding_;  // Each value as a Batch holds it.
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_LOADER_ROW_SOURCE_H_

// Reading the rows of a MindRecord data set, in any order. docs/records.md describes the format.
//
//   SLUICE_ASSIGN_OR_RETURN(const Reader reader, Reader::Open("imagenet.mindrecord0"));
//   SLUICE_ASSIGN_OR_RETURN(const int image, reader.schema().Find("image"));
//   Batch batch;
//   SLUICE_RETURN_IF_ERROR(reader.ReadBatch({7, 1200, 31}, {image}, batch));
//   for (int64_t i = 0; i < batch.num_rows; ++i) Decode(batch.columns[0][i]);
#ifndef SLUICE_MINDRECORD_READER_H_
#define SLUICE_MINDRECORD_READER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "mindrecord/batch.h"
#include "mindrecord/header.h"
#include "mindrecord/schema.h"

namespace sluice::mindrecord {

struct ReaderOptions {
  // Whether opening fails, as MindSpore's does, unless each shard has an index that names it and
  // has as many rows. The error is FailedPrecondition. Sound rows can be read without an index.
  bool require_index = false;
};

struct ShardInfo {
  std::string path;
  int64_t first_row = 0;
  int64_t num_rows = 0;
  int64_t file_size = 0;
  // What the header calls for. In a shorter file, the rows that are cut off fail when read.
  int64_t expected_size = 0;
  std::vector<RowGroup> groups;
};

// The "part-*.mindrecord" files of a folder, in order. There are none for any other path.
std::vector<std::string> PartsIn(const std::string& path);

// Thread-safe, and usable in both processes after fork. Keeps one file descriptor open for each
// shard. Whatever is read is checked against its checksum, if it has one.
class Reader {
 public:
  // `path` is any one shard, which names the rest, or a folder of "part-*.mindrecord" files with
  // the same columns, as a capture is. Only headers are read.
  static absl::StatusOr<Reader> Open(const std::string& path, const ReaderOptions& options = {});
  // Exactly these shards, in this order. They may be of different data sets with the same layout.
  static absl::StatusOr<Reader> OpenList(const std::vector<std::string>& paths,
                                         const ReaderOptions& options = {});

  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) noexcept;
  ~Reader();

  const Schema& schema() const;
  // Rows are numbered from 0, through the shards in their order.
  int64_t num_rows() const;
  const std::vector<ShardInfo>& shards() const;
  // The first shard's. All shards agree on the version, sizes, schema and index fields.
  const Header& header() const;

  // Replaces what `batch` holds with the values of `columns` in `rows`. Rows may repeat; columns
  // may not. Other columns are not decoded, and large ones are not even read.
  //
  // An error names the shard and the first row that fails. The batch then holds the rows before
  // that one, and other rows can still be read.
  //
  // Memory stays flat while each call asks for consecutive rows. Scattered rows make the reader
  // keep 16 bytes a row, and map the files. A few hundred rows a call are enough for full speed.
  absl::Status ReadBatch(absl::Span<const int64_t> rows, absl::Span<const int> columns,
                         Batch& batch, const Placer& placer = nullptr) const;

  // One row, whose values own their memory. For small rows this is many times slower.
  absl::StatusOr<Row> Read(int64_t row, absl::Span<const int> columns) const;

  // "data/train.mindrecord2: row 1207", as errors begin. `row` must exist.
  std::string DescribeRow(int64_t row) const;

 private:
  struct State;

  explicit Reader(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_READER_H_

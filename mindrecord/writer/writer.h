// Writing a MindRecord data set. docs/record_writing.md describes what a crash leaves behind.
//
//   const Schema schema{{{"image", FieldType::kBytes}, {"label", FieldType::kInt32}}};
//   SLUICE_ASSIGN_OR_RETURN(Writer writer, Writer::Create("train.mindrecord", schema));
//   SLUICE_RETURN_IF_ERROR(writer.Write({{png, 3}, {jpeg, 7}}));
//   return writer.Commit();
#ifndef SLUICE_MINDRECORD_WRITER_WRITER_H_
#define SLUICE_MINDRECORD_WRITER_WRITER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "mindrecord/schema.h"
#include "mindrecord/writer/checks.h"  // IWYU pragma: export

namespace sluice::mindrecord {

class FileSystem;

struct WriterOptions {
  // Scalar fields. If there are none, all scalar fields are indexed that can be.
  std::vector<std::string> index_fields;
  std::string description;

  // From 1 to 1000. With more than one, each file is named by the path and a number.
  int shards = 1;
  // Unset, each batch is cut into a slice for every shard, as MindSpore does it, so rows come back
  // in another order. Set, the shards are filled one after the other with even parts of this many
  // rows, which keeps the order. An estimate will do: a wrong one only makes the shards uneven.
  std::optional<int64_t> expected_rows;

  // The header takes about 170 bytes a page, and each record must fit in a page.
  int64_t header_size = int64_t{16} << 20;
  int64_t page_size = int64_t{32} << 20;

  // Whether to replace a data set that is there. It stays as it is until Commit.
  bool overwrite = false;

  FileSystem* file_system = nullptr;  // If not the real one. It must outlive the writer.
};

// Readers see none of the rows before Commit and all of them after it. A writer that is destroyed
// without Commit leaves the data set as it found it. While one exists, no other thread or process
// can open a writer for the same data set. Not thread-safe.
class Writer {
 public:
  // The fields may be in any order, and rows give their values in that same order.
  static absl::StatusOr<Writer> Create(const std::string& path, const Schema& schema,
                                       const WriterOptions& options = {});

  // `path` is any one shard. The schema, the index fields, the sizes and the version stay. Each
  // batch is cut into a slice for every shard.
  static absl::StatusOr<Writer> Append(const std::string& path, FileSystem* file_system = nullptr);

  Writer(Writer&&) noexcept;
  Writer& operator=(Writer&&) noexcept;
  ~Writer();

  // As given to Create. After Append the fields are in the order of their names.
  const Schema& schema() const;
  const std::vector<std::string>& shard_paths() const;
  // The rows that Write has accepted.
  int64_t rows_written() const;

  // Takes all of the rows or none, and keeps no reference to them. A value is:
  //   int32, int64      an int32_t or an int64_t that is in range
  //   float32, float64  a float or a double that is in range
  //   string            a std::string of UTF-8
  //   bytes             a std::string, or a uint8 Tensor of rank 1, which can borrow its memory
  //   an array          a Tensor of the field's element type, with its shape or flat
  // After InvalidArgument, which names the row (counted from this writer's first) and the field,
  // and after OutOfRange, which says that the header is full, the writer can go on or commit.
  // Any other error is the file system's, and every later call returns it too.
  absl::Status Write(absl::Span<const Row> rows);

  // Once this succeeds, the rows survive a power cut. Either way the writer is finished.
  absl::Status Commit();

 private:
  struct State;

  explicit Writer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_WRITER_H_

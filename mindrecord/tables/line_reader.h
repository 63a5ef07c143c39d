// The lines of a text file, in UTF-8.
#ifndef SLUICE_MINDRECORD_TABLES_LINE_READER_H_
#define SLUICE_MINDRECORD_TABLES_LINE_READER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "mindrecord/tables/byte_stream.h"
#include "mindrecord/tables/table_options.h"

namespace sluice::mindrecord {

// Takes gzip, a byte-order mark, and lines that end in LF, CRLF or CR.
class LineReader {
 public:
  // Uses the options `encoding` and `skip_lines`.
  static absl::StatusOr<LineReader> Open(const std::string& path, const TableOptions& options);

  // False at the end. An error names the file and the line.
  absl::StatusOr<bool> Next();

  // These last until the next call of Next.
  std::string_view line() const { return std::string_view(text_).substr(begin_, size_); }
  std::string_view line_end() const {
    return std::string_view(text_).substr(begin_ + size_, next_ - begin_ - size_);
  }
  // From 1.
  int64_t number() const { return number_; }
  // "people.csv: line 3"
  std::string Describe(int64_t number) const;

 private:
  LineReader(std::string path, ByteStream bytes)
      : path_(std::move(path)), bytes_(std::move(bytes)) {}

  absl::Status Fill();
  absl::Status Check() const;

  std::string path_;
  ByteStream bytes_;
  std::string encoding_;
  std::shared_ptr<void> decoder_;  // An iconv_t, unless the file is UTF-8.
  std::string undecoded_;
  bool undecodable_ = false;  // What follows `text_` is not in the encoding.
  bool at_end_ = false;
  std::string text_;
  size_t begin_ = 0;
  size_t size_ = 0;
  size_t next_ = 0;
  int64_t number_ = 0;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_LINE_READER_H_

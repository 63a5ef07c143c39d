#include "mindrecord/tables/line_reader.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>

#include "absl/strings/match.h"
#include "mindrecord/tables/cell.h"
#include "mindrecord/tables/table_limits.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {

absl::StatusOr<LineReader> LineReader::Open(const std::string& path, const TableOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const std::string start, ReadStart(path, 2));
  SLUICE_ASSIGN_OR_RETURN(ByteStream bytes, ByteStream::Open(path, start == "\x1f\x8b"));
  LineReader reader(path, std::move(bytes));
  if (!options.encoding.empty()) {
    iconv_t decoder = iconv_open("UTF-8", options.encoding.c_str());
    if (reinterpret_cast<intptr_t>(decoder) == -1) {
      return InvalidArgument("--encoding: expected a name that `iconv -l` lists, found ",
                             Quote(options.encoding));
    }
    reader.decoder_.reset(decoder, iconv_close);
    reader.encoding_ = options.encoding;
  }
  for (bool more = true; more && reader.number() < options.skip_lines.value_or(0);) {
    SLUICE_ASSIGN_OR_RETURN(more, reader.Next());
  }
  return reader;
}

absl::StatusOr<bool> LineReader::Next() {
  begin_ = next_;
  size_ = 0;
  while (true) {
    const std::string_view rest = std::string_view(text_).substr(begin_);
    while (size_ < rest.size() && rest[size_] != '\n' && rest[size_] != '\r') ++size_;
    if (size_ > kMaxRowBytes) {
      return InvalidArgument(Describe(number_ + 1), ": expected at most ", kMaxRowBytes,
                             " bytes, found more");
    }
    // A CR at the very end may be half of a CRLF.
    const std::string_view end = rest.substr(size_, 2);
    if (at_end_ || !(end.empty() || end == "\r")) {
      next_ = begin_ + size_ + (end == "\r\n" ? 2 : end.substr(0, 1).size());
      if (rest.empty()) return false;
      break;
    }
    SLUICE_RETURN_IF_ERROR(Fill());
  }
  ++number_;
  // On a later line too, where files were joined.
  if (constexpr std::string_view kMark = "\ufeff"; line().starts_with(kMark)) {
    begin_ += kMark.size();
    size_ -= kMark.size();
  }
  SLUICE_RETURN_IF_ERROR(Check());
  return true;
}

std::string LineReader::Describe(int64_t number) const {
  return absl::StrCat(path_, ": line ", number);
}

absl::Status LineReader::Fill() {
  constexpr size_t kChunkBytes = 64 << 10;
  if (undecodable_) {
    return InvalidArgument(Describe(number_ + 1), ": expected text in ", encoding_, ", found ",
                           Quote(undecoded_.substr(0, 4)), "; give another --encoding");
  }
  text_.erase(0, std::exchange(begin_, 0));
  SLUICE_ASSIGN_OR_RETURN(const size_t count,
                          bytes_.Read(kChunkBytes, decoder_ ? undecoded_ : text_));
  at_end_ = count == 0 && undecoded_.empty();
  if (undecoded_.empty()) return absl::OkStatus();

  char* in = undecoded_.data();
  size_t in_left = undecoded_.size();
  size_t out_left = 4 * in_left;
  text_.resize(text_.size() + out_left);
  char* out = text_.data() + text_.size() - out_left;
  const bool stopped = iconv(decoder_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX;
  // EINVAL is a character that the next chunk completes.
  undecodable_ = stopped && (errno == EILSEQ || (errno == EINVAL && count == 0));
  text_.resize(text_.size() - out_left);
  undecoded_.erase(0, undecoded_.size() - in_left);
  return absl::OkStatus();
}

absl::Status LineReader::Check() const {
  // UTF-16 of plain letters is valid UTF-8, with a zero beside each.
  if (IsUtf8(line()) && !(number_ == 1 && absl::StrContains(line(), '\0'))) return absl::OkStatus();
  return InvalidArgument(Describe(number_), ": expected UTF-8 text, found ", Quote(line()),
                         "; name the file's encoding, as in --encoding=windows-1252 or "
                         "--encoding=utf-16");
}

}  // namespace sluice::mindrecord

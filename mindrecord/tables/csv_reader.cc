#include "mindrecord/tables/csv_reader.h"

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "mindrecord/tables/cell.h"
#include "mindrecord/tables/table_limits.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

constexpr std::string_view kQuotesHint =
    "; double each quote within quotes, or give --quotes=false if quotes are plain characters";

}  // namespace

size_t CsvRecord::used() const {
  size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

absl::StatusOr<bool> CsvReader::Next(CsvRecord& record) {
  for (int64_t blank = 0;; ++blank) {
    SLUICE_ASSIGN_OR_RETURN(const bool more, lines_.Next());
    if (!more) return false;
    SLUICE_RETURN_IF_ERROR(Split(record));
    // A lone "" is how an empty value in the only column is written.
    const bool empty_value = record.cells.size() == 1 && lines_.line() == "\"\"";
    if (record.used() > 0 || !record.error.ok() || empty_value) {
      if (std::exchange(started_, true)) blank_rows_ += blank;
      return true;
    }
  }
}

bool CsvReader::IsPadding(char c) const { return c == ' ' || (c == '\t' && delimiter_ != '\t'); }

absl::Status CsvReader::Split(CsvRecord& record) {
  record.line = lines_.number();
  record.error = absl::OkStatus();
  record.cells.clear();
  record_bytes_ = 0;
  std::string_view rest = lines_.line();
  const auto skip_padding = [&] {
    while (!rest.empty() && IsPadding(rest.front())) rest.remove_prefix(1);
  };
  while (true) {
    std::string& cell = record.cells.emplace_back();
    if (const absl::Status status = CheckColumnCount(record.cells.size()); !status.ok()) {
      return Annotate(status, lines_.Describe(record.line));
    }
    skip_padding();
    if (quotes_ && absl::ConsumePrefix(&rest, "\"")) {
      SLUICE_RETURN_IF_ERROR(TakeQuoted(rest, record.line, cell));
      if (delimiter_ != ' ') skip_padding();
    } else {
      const std::string_view text = rest.substr(0, rest.find(delimiter_));
      cell = absl::StripTrailingAsciiWhitespace(text);
      rest.remove_prefix(text.size());
    }
    if (rest.empty()) return absl::OkStatus();
    if (rest.front() != delimiter_) break;
    rest.remove_prefix(1);
    if (delimiter_ == ' ' && absl::StripLeadingAsciiWhitespace(rest).empty())
      return absl::OkStatus();
  }
  record.error = InvalidArgument("cell ", record.cells.size(),
                                 ": expected a delimiter after the closing quote, found ",
                                 Quote(rest), kQuotesHint);
  // The quote may have swallowed any number of rows, so this is more than one bad row.
  if (lines_.number() > record.line) return Annotate(record.error, lines_.Describe(record.line));
  return absl::OkStatus();
}

absl::Status CsvReader::TakeQuoted(std::string_view& rest, int64_t first_line, std::string& cell) {
  while (true) {
    const size_t quote = rest.find('"');
    cell += rest.substr(0, quote);
    if (quote != rest.npos) {
      rest.remove_prefix(quote + 1);
      if (!absl::ConsumePrefix(&rest, "\"")) return absl::OkStatus();
      cell += '"';
      continue;
    }
    cell += lines_.line_end();
    record_bytes_ += lines_.line().size() + lines_.line_end().size();
    SLUICE_ASSIGN_OR_RETURN(const bool more, lines_.Next());
    if (!more || record_bytes_ > kMaxRowBytes) {
      return InvalidArgument(lines_.Describe(first_line), ": expected a closing quote, found none",
                             more ? absl::StrCat(" in ", kMaxRowBytes, " bytes") : "", kQuotesHint);
    }
    rest = lines_.line();
  }
}

}  // namespace sluice::mindrecord

// JSON Lines: an object on each line.
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "mindrecord/tables/json_cells.h"
#include "mindrecord/tables/keyed_columns.h"
#include "mindrecord/tables/line_reader.h"
#include "mindrecord/tables/source.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

class JsonLinesSource final : public Source {
 public:
  JsonLinesSource(std::string path, TableOptions options)
      : path_(std::move(path)), options_(std::move(options)) {}

  const std::vector<std::string>& names() const override { return columns_.names(); }

  absl::StatusOr<bool> Next(SourceRow& row) override {
    std::string_view text;
    while (text.empty()) {
      SLUICE_ASSIGN_OR_RETURN(const bool more, lines_->Next());
      if (!more) return false;
      text = absl::StripAsciiWhitespace(lines_->line());
    }
    row.place = lines_->number();
    const bool first = !std::exchange(started_, true);
    if (first && (text.starts_with('[') || text == "{")) {
      return InvalidArgument(lines_->Describe(row.place),
                             ": expected a whole JSON object on each line, found ", Quote(text),
                             "; convert the file with `jq -c ", text == "{" ? "." : "'.[]'", "`");
    }
    absl::StatusOr<NamedCells> cells = ParseJsonObject(text);
    row.error = cells.status();
    if (cells.ok()) {
      if (const absl::Status status = columns_.Place(*std::move(cells), row); !status.ok()) {
        return Annotate(status, lines_->Describe(row.place));
      }
    } else if (first && !text.starts_with('{')) {
      row.error = InvalidArgument(row.error.message(), "; --skip_lines=", row.place,
                                  " leaves this line out");
    }
    return true;
  }

  absl::Status Rewind() override {
    SLUICE_ASSIGN_OR_RETURN(lines_, LineReader::Open(path_, options_));
    started_ = false;
    return absl::OkStatus();
  }

 private:
  std::string path_;
  TableOptions options_;
  std::optional<LineReader> lines_;
  KeyedColumns columns_;
  bool started_ = false;
};

}  // namespace

SourceOrError OpenJsonLines(const std::string& path, const TableOptions& options) {
  auto source = std::make_unique<JsonLinesSource>(path, options);
  SLUICE_RETURN_IF_ERROR(source->Rewind());
  return source;
}

}  // namespace sluice::mindrecord

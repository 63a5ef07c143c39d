// JSON Lines and CSV.
#include <functional>
#include <utility>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "mindrecord/tables/format_writers.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/tensor/json.h"

namespace sluice::mindrecord {
namespace {

class TextWriter final : public TableWriter {
 public:
  using AppendRow = std::function<void(const Row&, std::string&)>;

  static WriterOrError Create(const std::string& path, std::string header, AppendRow append_row) {
    SLUICE_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
    return std::make_unique<TextWriter>(std::move(file), std::move(header), std::move(append_row));
  }

  TextWriter(AtomicFile file, std::string header, AppendRow append_row)
      : file_(std::move(file)), buffer_(std::move(header)), append_row_(std::move(append_row)) {}

  absl::Status Write(std::span<const Row> rows) override {
    constexpr size_t kBufferBytes = 256 << 10;
    for (const Row& row : rows) {
      append_row_(row, buffer_);
      if (buffer_.size() < kBufferBytes) continue;
      SLUICE_RETURN_IF_ERROR(file_.Append(buffer_));
      buffer_.clear();
    }
    return absl::OkStatus();
  }

  absl::Status Commit() override {
    SLUICE_RETURN_IF_ERROR(file_.Append(buffer_));
    return file_.Commit();
  }

 private:
  AtomicFile file_;
  std::string buffer_;
  AppendRow append_row_;
};

// Always in quotes, so that a spreadsheet that expects another delimiter does not cut it up. An
// apostrophe keeps it from being run as a formula.
void AppendCsvText(std::string_view text, std::string& out) {
  const bool is_formula = text.find_first_of("\t\r") == 0 ||
                          absl::StripLeadingAsciiWhitespace(text).find_first_of("=+-@") == 0;
  absl::StrAppend(&out, is_formula ? "\"'" : "\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}),
                  "\"");
}

void AppendCsvValue(const Field& field, const Value& value, std::string& out) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return AppendCsvText(field.type == FieldType::kBytes ? absl::Base64Escape(*text) : *text, out);
  }
  std::string json;
  AppendJson(field, value, json);
  if (field.is_array()) return AppendCsvText(json, out);
  std::erase(json, '"');  // Of NaN and the infinities.
  out += json;
}

}  // namespace

WriterOrError CreateJsonLines(const std::string& path, const std::vector<Field>& fields) {
  std::vector<std::string> keys(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    keys[i] = i == 0 ? "{" : ",";
    AppendJsonString(fields[i].name, keys[i]);
    keys[i] += ':';
  }
  return TextWriter::Create(path, "", [fields, keys](const Row& row, std::string& out) {
    for (size_t i = 0; i < fields.size(); ++i) {
      out += keys[i];
      AppendJson(fields[i], row[i], out);
    }
    out += "}\n";
  });
}

WriterOrError CreateCsv(const std::string& path, const std::vector<Field>& fields, char delimiter) {
  std::string header;
  for (const Field& field : fields) {
    AppendCsvText(field.name, header);
    header += delimiter;
  }
  header.back() = '\n';
  return TextWriter::Create(path, header, [fields, delimiter](const Row& row, std::string& out) {
    for (size_t i = 0; i < fields.size(); ++i) {
      AppendCsvValue(fields[i], row[i], out);
      out += delimiter;
    }
    out.back() = '\n';
  });
}

}  // namespace sluice::mindrecord

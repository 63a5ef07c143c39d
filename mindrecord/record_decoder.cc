#include "mindrecord/record_decoder.h"

#include "mindrecord/file_window.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {

RecordDecoder::RecordDecoder(const Header& header, RecordKind kind)
    : schema_(header.schema),
      kind_(kind),
      raw_(schema_, schema_.AllColumns()),
      blob_(header, schema_.AllColumns()),
      values_(schema_.fields.size()) {}

absl::Status RecordDecoder::Decode(std::string_view payload, Row& row) {
  for (ColumnValues& values : values_) values.Truncate(0);
  FileWindow window(payload);
  SLUICE_RETURN_IF_ERROR(kind_ == RecordKind::kRaw
                             ? raw_.Decode(payload, values_)
                             : blob_.Decode(window, {0, std::ssize(payload)}, values_, nullptr));
  row.resize(values_.size());
  for (size_t column = 0; column < row.size(); ++column) {
    if (values_[column].size() == 0) continue;
    SLUICE_ASSIGN_OR_RETURN(row[column], ToValue(schema_.fields[column], values_[column][0]));
  }
  return absl::OkStatus();
}

}  // namespace sluice::mindrecord

#include "tools/cli/run/spooled_rows.h"

#include <cstring>

#include "mindrecord/batch.h"
#include "runtime/base/crc32c.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice::cli {
namespace {

using Size = uint64_t;

void AppendSize(Size size, std::string& out) {
  out.append(reinterpret_cast<const char*>(&size), sizeof size);
}

// False if `bytes` is too short.
bool TakeSized(std::string_view& bytes, std::string_view& taken) {
  Size size = 0;
  if (bytes.size() < sizeof size) return false;
  std::memcpy(&size, bytes.data(), sizeof size);
  if (size > bytes.size() - sizeof size) return false;
  taken = bytes.substr(sizeof size, size);
  bytes.remove_prefix(sizeof size + size);
  return true;
}

}  // namespace

std::string EncodeRows(std::span<const mindrecord::Row> rows) {
  std::string body;
  for (const mindrecord::Row& row : rows) {
    for (const mindrecord::Value& value : row) {
      const std::string_view bytes = mindrecord::BytesOf(value);
      AppendSize(bytes.size(), body);
      body += bytes;
    }
  }
  std::string frame;
  AppendSize(body.size(), frame);
  AppendSize(Crc32c(body), frame);
  return frame + body;
}

absl::Status DecodeRows(const std::string& path, const std::vector<mindrecord::Field>& fields,
                        absl::FunctionRef<absl::Status(std::span<const mindrecord::Row>)> take) {
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  for (uint64_t offset = 0; offset < file.size();) {
    const auto damaged = [&] {
      return DataLoss(path, ": the rows at byte ", offset, " are damaged");
    };
    Size head[2] = {};
    SLUICE_RETURN_IF_ERROR(file.ReadAt(offset, std::as_writable_bytes(std::span(head))));
    if (head[0] > file.size() || fields.empty()) return damaged();
    std::string body(head[0], '\0');
    SLUICE_RETURN_IF_ERROR(
        file.ReadAt(offset + sizeof head, std::as_writable_bytes(std::span(body))));
    if (Crc32c(body) != head[1]) return damaged();
    std::vector<mindrecord::Row> rows;
    for (std::string_view rest = body, bytes; !rest.empty();) {
      mindrecord::Row& row = rows.emplace_back();
      for (const mindrecord::Field& field : fields) {
        if (!TakeSized(rest, bytes) || !mindrecord::CanHold(field, std::ssize(bytes)))
          return damaged();
        SLUICE_ASSIGN_OR_RETURN(row.emplace_back(), mindrecord::ToValue(field, bytes));
      }
    }
    SLUICE_RETURN_IF_ERROR(take(rows));
    offset += sizeof head + body.size();
  }
  return absl::OkStatus();
}

}  // namespace sluice::cli

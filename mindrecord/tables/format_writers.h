// The writers that CreateTable chooses among.
#ifndef SLUICE_MINDRECORD_TABLES_FORMAT_WRITERS_H_
#define SLUICE_MINDRECORD_TABLES_FORMAT_WRITERS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/tables/table_writer.h"

namespace sluice::mindrecord {

using WriterOrError = absl::StatusOr<std::unique_ptr<TableWriter>>;

// These three take it that each row suits the fields.
WriterOrError CreateJsonLines(const std::string& path, const std::vector<Field>& fields);
WriterOrError CreateCsv(const std::string& path, const std::vector<Field>& fields, char delimiter);
WriterOrError CreateParquet(const std::string& path, const std::vector<Field>& fields);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_FORMAT_WRITERS_H_

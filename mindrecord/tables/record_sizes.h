// The page and header sizes that suit a table.
#ifndef SLUICE_MINDRECORD_TABLES_RECORD_SIZES_H_
#define SLUICE_MINDRECORD_TABLES_RECORD_SIZES_H_

#include <cstdint>

#include "mindrecord/tables/table_reader.h"

namespace sluice::mindrecord {

// A shard is at least a header and a page long, so MindSpore's sizes make 48 MiB of ten rows.
// These are powers of two from 1 MiB, and leave room to append far more rows and larger ones.
int64_t SuitablePageSize(const TableInfo& table, int shards);
int64_t SuitableHeaderSize(const TableInfo& table, int shards, int64_t page_size);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_RECORD_SIZES_H_

// A table, which is a stream, as a data set.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_TABLE_DATASET_H_
#define SLUICE_GRAPH_ENGINE_SCORING_TABLE_DATASET_H_

#include <memory>
#include <string>

#include "graph_engine/scoring/dataset.h"
#include "mindrecord/tables/table_reader.h"

namespace sluice {

// `table` is the file at `path`, and has not been read from. Threads take turns to read it. Its
// notes are left to whoever opened it. Without `has_column_order`, its order of columns is chance.
std::unique_ptr<Dataset> TableDataset(std::string path,
                                      std::unique_ptr<mindrecord::TableReader> table,
                                      bool has_column_order);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_TABLE_DATASET_H_

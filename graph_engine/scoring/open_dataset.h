// The data sets whose rows many threads can read at once. table_dataset.h has the others.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_OPEN_DATASET_H_
#define SLUICE_GRAPH_ENGINE_SCORING_OPEN_DATASET_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "graph_engine/scoring/dataset.h"

namespace sluice {

// `path` is any shard of a MindRecord data set, or a folder of its parts or of images.
absl::StatusOr<std::unique_ptr<Dataset>> OpenDataset(const std::string& path);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_OPEN_DATASET_H_

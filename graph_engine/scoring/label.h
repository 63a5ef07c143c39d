// Comparing a model's scores, or the class that it predicts, with the true class.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_LABEL_H_
#define SLUICE_GRAPH_ENGINE_SCORING_LABEL_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "mindrecord/schema.h"

namespace sluice {

// These two refuse at the start what would fail on every row.
absl::Status CheckLabelColumn(const mindrecord::Field& field);
absl::Status CheckClassScores(const Port& output, bool has_batch_axis);

// Whether an output is one integer or string a row, as the first of scikit-learn's classifiers is.
bool IsPrediction(const Port& output, bool has_batch_axis);
absl::StatusOr<bool> IsPredicted(const mindrecord::Value& label, const Tensor& prediction);

// How many classes come before the true one. `label` is a class number: an integer, or a float, a
// string or an array of one element that stands for one. If `scores` is a map, it is one of the
// keys.
absl::StatusOr<int64_t> RankOfLabel(const mindrecord::Value& label, const Tensor& scores);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_LABEL_H_

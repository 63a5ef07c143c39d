// The line that is written for a scored row.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_ROW_JSON_H_
#define SLUICE_GRAPH_ENGINE_SCORING_ROW_JSON_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "mindrecord/schema.h"

namespace sluice {

// If `top_k` is positive, a floating-point output that is not a single number is written as
// {"indices":[1],"values":[2.0]}, and a map of scores keeps its best entries.
absl::Status AppendOutput(const Tensor& output, int64_t top_k, std::string& out);

// {"row":7,"columns":{"label":3},"outputs":{"logits":[0.5,2.0]}} and a newline. `values` begin with
// those of `fields`.
absl::StatusOr<std::string> RowToJson(int64_t row, std::span<const mindrecord::Field> fields,
                                      std::span<const mindrecord::Value> values,
                                      std::span<const Port> ports, std::span<const Tensor> outputs,
                                      int64_t top_k);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_ROW_JSON_H_

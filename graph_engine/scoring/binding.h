// Choosing the columns that feed each input of a model.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_BINDING_H_
#define SLUICE_GRAPH_ENGINE_SCORING_BINDING_H_

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "graph_engine/scoring/dataset.h"
#include "graph_engine/scoring/feed.h"
#include "runtime/image/preprocess.h"

namespace sluice {

// By the name of an input: its columns, as FindColumns takes them.
using Bindings = std::map<std::string, std::vector<std::string>>;

struct ColumnBinding {
  std::vector<Feed> feeds;         // One for each input, in their order.
  std::vector<std::string> notes;  // The choices that the user should check.
};

// An input takes the columns that `chosen` gives for it, or else the column of its own name. The
// other inputs choose among the columns that are neither `label` nor taken: the only one that fits,
// or else all the single values of a table, if they are as many as a row of the input has.
absl::StatusOr<ColumnBinding> BindColumns(const DatasetInfo& data, std::span<const Port> inputs,
                                          const Bindings& chosen,
                                          const std::optional<Preprocessing>& preprocessing,
                                          const std::string& label);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_BINDING_H_

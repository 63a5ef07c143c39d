// Finding the first node, and row, at which a model goes wrong.
#ifndef SLUICE_DEBUGGER_ANALYSIS_CHECK_H_
#define SLUICE_DEBUGGER_ANALYSIS_CHECK_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "debugger/core/conditions.h"
#include "graph_engine/model.h"
#include "graph_engine/scoring/batch_reader.h"

namespace sluice::debugger {

// There is none at the end.
using NextBatch = std::function<absl::StatusOr<std::optional<InputBatch>>()>;

struct TensorFacts {
  std::string name;
  std::string type;  // "float32[1,64,56,56]"
  Statistics statistics;
};

struct Finding {
  // The first row that shows it when run alone, or else the first of its batch, and how many.
  std::optional<InputBatch::Row> row;
  size_t rows = 0;
  // These are empty if it is in an input of the model.
  std::string node;
  std::string op;
  TensorFacts tensor;
  std::vector<TensorFacts> inputs;
  std::map<std::string, double> found;  // As in a Verdict.
};

struct CheckReport {
  int64_t runs = 0;
  int64_t rows = 0;
  std::optional<Finding> finding;
};

// With no condition, it looks for NaN and for infinities that are not meant, and while there are
// none costs little more than the runs. `model` was loaded from `path`.
absl::StatusOr<CheckReport> Check(const Model& model, const std::string& path,
                                  const NextBatch& next, const std::optional<Condition>& condition,
                                  int threads);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_ANALYSIS_CHECK_H_

// One request and its answer as a row of a capture. docs/capture.md describes the columns.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_CAPTURE_FORMAT_H_
#define SLUICE_GRAPH_ENGINE_SERVING_CAPTURE_FORMAT_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/serving/infer.h"
#include "mindrecord/schema.h"

namespace sluice::serving {

// All that decides an answer's bits, but for the model and the inputs.
struct Conditions {
  std::string sluice_version;
  std::string build;
  std::string instruction_set;
  std::map<std::string, std::string> options;

  // Those of this process.
  static Conditions Here(std::map<std::string, std::string> options);

  auto operator<=>(const Conditions&) const = default;
};

struct Exchanged {
  int64_t time_us = 0;  // Since 1970.
  Conditions conditions;
  std::vector<NamedTensor> inputs;  // The model's own, with any state.
  InferResponse response;
};

const mindrecord::Schema& CaptureSchema();

mindrecord::Row ToRow(const Exchanged& exchanged);
// `row` has all the columns of the schema.
absl::StatusOr<Exchanged> FromRow(const mindrecord::Row& row);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_CAPTURE_FORMAT_H_

// A compiled model's steps, for people and as JSON.
#ifndef SLUICE_TOOLS_CLI_PLAN_REPORT_H_
#define SLUICE_TOOLS_CLI_PLAN_REPORT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "graph_engine/plan/plan.h"
#include "nlohmann/json_fwd.hpp"

namespace sluice::cli {

class PlanReport {
 public:
  // If the inputs' shapes are all fixed, this also lays out the arena for `threads` threads.
  static absl::StatusOr<PlanReport> Create(Plan plan, int threads);

  std::string ToText() const;
  nlohmann::ordered_json ToJson() const;

 private:
  PlanReport(Plan plan, std::optional<int64_t> arena_bytes)
      : plan_(std::move(plan)), arena_bytes_(arena_bytes) {}

  Plan plan_;
  std::optional<int64_t> arena_bytes_;
};

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_PLAN_REPORT_H_

// What a watchpoint can watch for.
#ifndef SLUICE_DEBUGGER_CORE_CONDITIONS_H_
#define SLUICE_DEBUGGER_CORE_CONDITIONS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "debugger/core/tensor_data.h"

namespace sluice::debugger {

// A kind of node.
enum class Category { kTensor, kWeight, kActivation, kGradient, kParameter };

std::string_view NameOf(Category category);
std::optional<Category> CategoryNamed(std::string_view name);

// How a tensor is judged, by the numbers of gRPC.
enum class Test {
  kOperatorOverflow = 2,
  kOverflow = 13,
  kInitialization = 14,
  kTooLarge = 15,
  kTooSmall = 16,
  kAllZero = 17,
  kChangeTooLarge = 18,
  kChangeTooSmall = 19,
  kNotChanged = 20,
  kRange = 21,
};

struct ParameterKind {
  enum Role { kCheck, kBound, kHidden };

  // For a check, the statistic and then the comparison: "max_gt".
  std::string_view name;
  std::optional<double> fallback;
  Role role = kCheck;
};

struct ConditionKind {
  // Whether a program can be asked for it at this step.
  bool IsAvailable(std::string_view backend, int64_t step) const {
    return test == Test::kOperatorOverflow ? backend == "Ascend"
                                           : test != Test::kInitialization || step == 0;
  }

  std::string_view id;
  std::string_view abbreviation;
  Category target;
  Test test;
  std::vector<ParameterKind> parameters;  // In the order of gRPC.
};

// In the order of their ids.
std::span<const ConditionKind> ConditionKinds();

// In the user's order.
using Parameters = std::vector<std::pair<std::string, double>>;

struct Condition {
  // Checks the names, the combination and the ranges.
  static absl::StatusOr<Condition> Make(std::string_view id, Parameters parameters);

  // What was given, or else the default of a hidden one.
  std::optional<double> Find(std::string_view name) const;

  const ConditionKind* kind = nullptr;
  Parameters parameters;
};

struct Verdict {
  // Why it could not be judged.
  enum Obstacle { kNan = 1, kInfinity = 2, kNoPrevious = 4 };

  bool is_hit = false;
  int obstacles = 0;
  std::map<std::string, double> found;  // By parameter, its statistic.
};

// `tensor` has its statistics. `previous` is called only by the conditions on change.
absl::StatusOr<Verdict> Judge(const Condition& condition, const TensorData& tensor,
                              absl::FunctionRef<absl::StatusOr<TensorData>()> previous);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_CONDITIONS_H_

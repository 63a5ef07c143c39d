#include "debugger/core/conditions.h"

#include <algorithm>
#include <cmath>

#include "debugger/core/fault.h"
#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"

namespace sluice::debugger {
namespace {

constexpr std::string_view kCategoryNames[] = {"tensor", "weight", "activation", "gradient",
                                               "parameter"};
constexpr std::string_view kStart = "range_start_inclusive";
constexpr std::string_view kEnd = "range_end_inclusive";
constexpr double kEpsilon = 1e-9;

bool IsInRange(std::string_view name, double value) {
  if (!std::isfinite(value)) return false;
  if (name.find("percentage") != name.npos) return value >= 0 && value <= 100;
  if (name == "max_min_lt") return value > 0;
  return value >= 0 || !(name.starts_with("abs_") || name == "rtol" || name == "max_min_gt");
}

// Calls `visit` with each element, and that of `other` at the same place.
template <typename Visit>
absl::Status ForEachPair(const TensorData& tensor, const TensorData& other, Visit visit) {
  return tensor.ForEachPiece([&](Range elements, const Tensor& piece) -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(const Tensor second, other.Read(elements));
    SLUICE_ASSIGN_OR_RETURN(const Tensor a, ConvertTensor(piece, DType::kFloat64));
    SLUICE_ASSIGN_OR_RETURN(const Tensor b, ConvertTensor(second, DType::kFloat64));
    for (int64_t i = 0; i < elements.size(); ++i) visit(a.data<double>()[i], b.data<double>()[i]);
    return absl::OkStatus();
  });
}

absl::StatusOr<double> Measure(std::string_view statistic, const Condition& condition,
                               const TensorData& tensor, const TensorData& previous) {
  const Statistics& s = *tensor.statistics();
  const auto percentage = [&](int64_t count) { return s.count > 0 ? 100.0 * count / s.count : 0; };
  if (statistic == "max") return s.greatest();
  if (statistic == "min") return s.least();
  if (statistic == "max_min") return s.greatest() - s.least();
  if (statistic == "mean") return s.mean();
  if (statistic == "zero_percentage") return percentage(s.zeros());
  if (statistic == "abs_mean") {
    if (std::isnan(s.absolute_sum))
      return absl::FailedPreconditionError("abs_mean needs the values");
    return s.absolute_mean();
  }
  if (statistic == "range_percentage") {
    const double start = condition.Find(kStart).value_or(0), end = condition.Find(kEnd).value_or(0);
    int64_t inside = 0;
    SLUICE_RETURN_IF_ERROR(
        ForEachPair(tensor, tensor, [&](double x, double) { inside += x >= start && x <= end; }));
    return percentage(inside);
  }
  double change = 0, before = 0;
  SLUICE_RETURN_IF_ERROR(ForEachPair(tensor, previous, [&](double x, double p) {
    change += std::abs(x - p);
    before += std::abs(p);
  }));
  const auto count = static_cast<double>(std::max<int64_t>(s.count, 1));
  return change / count / (before / count + kEpsilon);
}

}  // namespace

std::string_view NameOf(Category category) { return kCategoryNames[static_cast<int>(category)]; }

std::optional<Category> CategoryNamed(std::string_view name) {
  const auto* found = std::ranges::find(kCategoryNames, name);
  if (found == std::end(kCategoryNames)) return std::nullopt;
  return static_cast<Category>(found - kCategoryNames);
}

std::span<const ConditionKind> ConditionKinds() {
  using enum Category;
  using enum ParameterKind::Role;
  static const auto& kinds = *[] {
    using List = std::vector<ParameterKind>;
    const List large = {{"abs_mean_gt"}, {"max_gt"}, {"min_gt"}, {"mean_gt"}};
    const List small = {{"abs_mean_lt"}, {"max_lt"}, {"min_lt"}, {"mean_lt"}};
    const List range = {{kStart, {}, kBound},    {kEnd, {}, kBound}, {"range_percentage_lt"},
                        {"range_percentage_gt"}, {"max_min_lt"},     {"max_min_gt"}};
    const ParameterKind zeros = {"zero_percentage_ge", 100},
                        epsilon = {"epsilon", kEpsilon, kHidden};
    return new std::vector<ConditionKind>{
        {"activation_range", "AR", kActivation, Test::kRange, range},
        {"gradient_exploding", "GE", kGradient, Test::kOverflow},
        {"gradient_too_large", "GL", kGradient, Test::kTooLarge, large},
        {"gradient_vanishing", "GV", kGradient, Test::kTooSmall, small},
        {"operator_overflow", "OO", kTensor, Test::kOperatorOverflow},
        {"tensor_all_zero", "TZ", kTensor, Test::kAllZero, {zeros}},
        {"tensor_overflow", "TO", kTensor, Test::kOverflow},
        {"tensor_range", "TR", kTensor, Test::kRange, range},
        {"tensor_too_large", "TL", kTensor, Test::kTooLarge, large},
        {"tensor_too_small", "TS", kTensor, Test::kTooSmall, small},
        {"weight_change_too_large",
         "WCL",
         kWeight,
         Test::kChangeTooLarge,
         {{"abs_mean_update_ratio_gt", 0.1}, epsilon}},
        {"weight_change_too_small",
         "WCS",
         kWeight,
         Test::kChangeTooSmall,
         {{"abs_mean_update_ratio_lt", 1e-4}, epsilon}},
        {"weight_initialization",
         "WI",
         kWeight,
         Test::kInitialization,
         {zeros, {"max_gt"}, {"min_lt"}}},
        {"weight_not_changed",
         "WNC",
         kWeight,
         Test::kNotChanged,
         {{"rtol", 1e-5}, {"atol", 1e-8, kHidden}, {"equal_nan", 0, kHidden}}},
        {"weight_overflow", "WO", kWeight, Test::kOverflow},
        {"weight_too_large", "WL", kWeight, Test::kTooLarge, large},
        {"weight_too_small", "WS", kWeight, Test::kTooSmall, small},
    };
  }();
  return kinds;
}

absl::StatusOr<Condition> Condition::Make(std::string_view id, Parameters parameters) {
  const auto kind = std::ranges::find(ConditionKinds(), id, &ConditionKind::id);
  if (kind == ConditionKinds().end())
    return Refuse(Fault::kValue, "Invalid watch condition value.");
  if (kind->parameters.empty() && !parameters.empty())
    return Refuse(Fault::kValue, "No param is expected.");
  int checks = 0, bounds = 0;
  bool needs_bounds = false;
  for (const auto& [name, value] : parameters) {
    const auto known = std::ranges::find(kind->parameters, name, &ParameterKind::name);
    if (known == kind->parameters.end()) return Refuse(Fault::kValue, "Invalid name of parameter.");
    if (!IsInRange(name, value)) return Refuse(Fault::kValue, "Parameter out of range.");
    checks += known->role == ParameterKind::kCheck;
    if (checks > 1) return Refuse(Fault::kValue, "Multiple check params.");
    bounds += known->role == ParameterKind::kBound;
    needs_bounds |= name.starts_with("range_percentage");
  }
  Condition condition = {&*kind, std::move(parameters)};
  if (bounds != 2 * needs_bounds ||
      (needs_bounds && !(condition.Find(kStart) && condition.Find(kEnd)))) {
    return Refuse(Fault::kValue, "Invalid support params.");
  }
  if (condition.Find(kStart) > condition.Find(kEnd))
    return Refuse(Fault::kValue, "Invalid support params.");
  return condition;
}

std::optional<double> Condition::Find(std::string_view name) const {
  const auto given = std::ranges::find(parameters, name, &Parameters::value_type::first);
  if (given != parameters.end()) return given->second;
  const auto known = std::ranges::find(kind->parameters, name, &ParameterKind::name);
  return known != kind->parameters.end() && known->role == ParameterKind::kHidden ? known->fallback
                                                                                  : std::nullopt;
}

absl::StatusOr<Verdict> Judge(const Condition& condition, const TensorData& tensor,
                              absl::FunctionRef<absl::StatusOr<TensorData>()> previous) {
  const Test test = condition.kind->test;
  const Statistics& statistics = *tensor.statistics();
  if (test == Test::kOperatorOverflow || test == Test::kOverflow) {
    return Verdict{.is_hit = statistics.finite() < statistics.count};
  }
  if (tensor.dtype() == DType::kBool) return Verdict();
  Verdict verdict = {.obstacles = (statistics.nans > 0 ? Verdict::kNan : 0) |
                                  (statistics.infinities() > 0 ? Verdict::kInfinity : 0)};
  const bool is_of_change = test >= Test::kChangeTooLarge && test <= Test::kNotChanged;
  const absl::StatusOr<TensorData> before = is_of_change ? previous() : tensor;
  if (!before.ok() || before->shape() != tensor.shape()) verdict.obstacles |= Verdict::kNoPrevious;
  verdict.is_hit = verdict.obstacles != 0;
  if (verdict.is_hit) return verdict;

  if (test == Test::kNotChanged) {
    const double rtol = condition.Find("rtol").value_or(1e-5), atol = *condition.Find("atol");
    verdict.is_hit = true;
    SLUICE_RETURN_IF_ERROR(ForEachPair(tensor, *before, [&](double x, double p) {
      verdict.is_hit &= std::abs(x - p) <= atol + rtol * std::abs(p);
    }));
    return verdict;
  }
  for (const ParameterKind& parameter : condition.kind->parameters) {
    const std::optional<double> limit = condition.Find(parameter.name);
    if (!limit || parameter.role != ParameterKind::kCheck) continue;
    const std::string_view name = parameter.name;
    SLUICE_ASSIGN_OR_RETURN(const double found,
                            Measure(name.substr(0, name.size() - 3), condition, tensor, *before));
    verdict.found[std::string(name)] = found;
    verdict.is_hit |= name.ends_with("gt")   ? found > *limit
                      : name.ends_with("lt") ? found < *limit
                                             : found >= *limit;
  }
  return verdict;
}

}  // namespace sluice::debugger

#include "debugger/core/conditions.h"

#include <cmath>

#include "runtime/testing/test.h"

namespace sluice::debugger {
namespace {

Verdict VerdictOn(std::string_view id, const Parameters& parameters, std::vector<float> now,
                  std::vector<float> before = {}) {
  const auto data = [](std::vector<float>& values) {
    const Tensor tensor(DType::kFloat32, {std::ssize(values)}, values.data());
    return TensorData(tensor, Statistics::Of(tensor));
  };
  const auto previous = [&]() -> absl::StatusOr<TensorData> {
    if (before.empty()) return absl::NotFoundError("");
    return data(before);
  };
  return Judge(Condition::Make(id, parameters).value(), data(now), previous).value();
}

TEST(ConditionsTest, EachStatisticHitsOnOneSideOfItsValue) {
  struct Case {
    std::string_view id;
    std::string parameter;
    double value;
  };
  // Of -4, 0, 2, 6, which was -4, 2, 2, 8.
  const Case cases[] = {
      {"tensor_too_large", "max_gt", 6},
      {"weight_too_large", "min_gt", -4},
      {"gradient_too_large", "mean_gt", 1},
      {"tensor_too_large", "abs_mean_gt", 3},
      {"tensor_too_small", "max_lt", 6},
      {"weight_too_small", "min_lt", -4},
      {"tensor_too_small", "mean_lt", 1},
      {"gradient_vanishing", "abs_mean_lt", 3},
      {"tensor_all_zero", "zero_percentage_ge", 25},
      {"weight_initialization", "max_gt", 6},
      {"tensor_range", "max_min_gt", 10},
      {"activation_range", "max_min_lt", 10},
      {"tensor_range", "range_percentage_gt", 50},
      {"activation_range", "range_percentage_lt", 50},
      {"weight_change_too_large", "abs_mean_update_ratio_gt", 0.25},
      {"weight_change_too_small", "abs_mean_update_ratio_lt", 0.25},
  };
  for (const Case& each : cases) {
    for (const double offset : {-0.01, 0.01}) {
      Parameters parameters = {{each.parameter, each.value + offset}};
      if (each.parameter.starts_with("range_"))
        parameters.insert(parameters.end(),
                          {{"range_start_inclusive", 0}, {"range_end_inclusive", 2}});
      const Verdict verdict = VerdictOn(each.id, parameters, {-4, 0, 2, 6}, {-4, 2, 2, 8});
      ASSERT_EQ(verdict.is_hit, each.parameter.ends_with("_lt") == (offset > 0)) << each.parameter;
      if (verdict.is_hit) EXPECT_NEAR(verdict.found.at(each.parameter), each.value, 1e-9);
    }
  }
}

TEST(ConditionsTest, OverflowIsAnyValueThatIsNotFinite) {
  for (const char* id :
       {"tensor_overflow", "weight_overflow", "gradient_exploding", "operator_overflow"}) {
    EXPECT_FALSE(VerdictOn(id, {}, {1, 3e38f}).is_hit);
    for (const float value : {NAN, INFINITY, -INFINITY})
      EXPECT_TRUE(VerdictOn(id, {}, {1, value}).is_hit);
  }
}

TEST(ConditionsTest, NotChangedIsRelativeToTheStepBefore) {
  EXPECT_TRUE(VerdictOn("weight_not_changed", {{"rtol", 0.1}}, {109, 1}, {100, 1}).is_hit);
  EXPECT_FALSE(VerdictOn("weight_not_changed", {{"rtol", 0.1}}, {111, 1}, {100, 1}).is_hit);
}

TEST(ConditionsTest, SaysWhatKeptItFromJudging) {
  EXPECT_EQ(VerdictOn("tensor_too_large", {{"max_gt", 0}}, {NAN}).obstacles, Verdict::kNan);
  EXPECT_EQ(VerdictOn("tensor_too_large", {{"max_gt", 0}}, {INFINITY}).obstacles,
            Verdict::kInfinity);
  EXPECT_EQ(VerdictOn("weight_not_changed", {{"rtol", 0.1}}, {1}).obstacles, Verdict::kNoPrevious);
}

}  // namespace

}  // namespace sluice::debugger

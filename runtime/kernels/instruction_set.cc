#include "runtime/kernels/instruction_set.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/instruction_set.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/base/stopwatch.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

int64_t Target() { return HWY_TARGET; }

// Returns the number of operations done. Twelve chains cover two units with a latency of six.
int64_t MultiplyAdd(int64_t rounds, float factor, float* result) {
  constexpr int kChains = 12;
  const hn::ScalableTag<float> d;
  const auto scale = hn::Set(d, factor);
  hn::Vec<decltype(d)> chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = hn::Set(d, factor + i);
  for (int64_t round = 0; round < rounds; ++round) {
    HWY_UNROLL(kChains)
    for (auto& chain : chains) chain = hn::MulAdd(chain, scale, scale);
  }
  for (const auto& chain : chains) *result += hn::GetLane(chain);
  return rounds * kChains * hn::Lanes(d) * 2;
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {
namespace {

HWY_EXPORT(Target);
HWY_EXPORT(MultiplyAdd);

// Asked once, because UseInstructionSet makes Highway report only the one chosen.
const std::vector<int64_t>& AvailableTargets() {
  static const auto& targets = *new auto(hwy::SupportedAndGeneratedTargets());
  return targets;
}

}  // namespace

std::string_view InstructionSetName() { return hwy::TargetName(HWY_DYNAMIC_DISPATCH(Target)()); }

std::vector<std::string_view> AvailableInstructionSets() {
  std::vector<std::string_view> names;
  for (int64_t target : AvailableTargets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

void UseInstructionSet(std::string_view name) {
  for (int64_t target : AvailableTargets()) {
    if (name != hwy::TargetName(target)) continue;
    // The best stands for all that the CPU has, as a kernel may be built for one still better.
    hwy::SetSupportedTargetsForTest(target == AvailableTargets().front() ? 0 : target);
  }
}

double MeasurePeakFlopsPerSecond() {
  double peak = 0;
  float result = 0;
  for (int attempt = 0; attempt < 50; ++attempt) {
    const Stopwatch watch;
    const int64_t operations = HWY_DYNAMIC_DISPATCH(MultiplyAdd)(1 << 20, 0.5F, &result);
    const double time = watch.seconds();
    peak = std::max(peak, operations / time);
  }
  return peak;
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE

#include "profiling/profile_json.h"

#include <cmath>

#include "nlohmann/json.hpp"
#include "profiling/analysis.h"
#include "profiling/comparison.h"

namespace sluice::profiling {
namespace {

using Json = nlohmann::ordered_json;

// To a thousandth of a nanosecond.
double Ms(double ns) { return std::round(ns * 1e3) / 1e9; }
double Ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

std::string Dump(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

template <typename Items, typename Convert>
Json List(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

Json TensorJson(const NamedTensor& tensor) {
  return {{"name", tensor.name}, {"type", tensor.type}, {"bytes", tensor.bytes}};
}

Json WithCost(Json row, const Cost& cost, const Profile& profile) {
  row["time_ms"] = Ms(cost.ns);
  row["share"] = Ratio(cost.ns, profile.latency_ns);
  if (!profile.machine) return row;
  row["gflops"] = cost.gflops();
  row["share_of_peak_gflops"] = Ratio(cost.compute_ns, cost.ns);
  row["gbps"] = cost.gbps();
  row["share_of_peak_gbps"] = Ratio(cost.memory_ns, cost.ns);
  row["bound"] = cost.limit().empty() ? Json() : Json(cost.limit());
  row["bound_ms"] = Ms(cost.bound_ns);
  return row;
}

Json StepJson(const StepProfile& step) {
  return {{"name", step.name},
          {"operator", step.op},
          {"origins", step.origins},
          {"kernel", step.kernel},
          {"inputs", step.inputs},
          {"outputs", step.outputs},
          {"depth", step.depth},
          {"calls", step.calls},
          {"operations", step.operations},
          {"arithmetic", kArithmeticNames[static_cast<size_t>(step.arithmetic)]},
          {"bytes", step.bytes},
          {"weight_bytes", step.weight_bytes},
          {"busy_threads", step.busy_threads}};
}

Json MachineJson(const Machine& machine) {
  Json json = {{"cpu", machine.cpu}, {"instruction_set", machine.instruction_set}};
  for (size_t i = 0; i < machine.gflops.size(); ++i) {
    json["gflops"][kArithmeticNames[i]] = machine.gflops[i];
  }
  json["levels"] = List(machine.levels, [](const MemoryLevel& level) -> Json {
    return {{"name", level.name}, {"bytes", level.bytes}, {"gbps", level.gbps}};
  });
  return json;
}

}  // namespace

std::string ProfileToJson(const Profile& profile) {
  const Analysis analysis = Analyze(profile);
  const auto timed = [](const auto& item) -> Json {
    return {{"name", item.name}, {"time_ms", Ms(item.ns)}};
  };
  Json json = {{"format", kProfileFormat},
               {"version", kProfileVersion},
               {"model", profile.model},
               {"inputs", List(profile.inputs, TensorJson)},
               {"threads", profile.threads},
               {"machine", profile.machine ? MachineJson(*profile.machine) : Json()},
               {"loading", List(profile.loading, timed)},
               {"runs", profile.runs},
               {"latency_ms", Ms(profile.latency_ns)},
               {"unrecorded_latency_ms", Ms(profile.unrecorded_latency_ns)},
               {"dropped_events", profile.dropped_events}};
  json["steps"] = List(profile.steps, [&](const StepProfile& step) {
    return WithCost(StepJson(step), analysis.steps[&step - profile.steps.data()], profile);
  });
  json["overheads"] = List(profile.overheads, timed);
  json["operators"] = List(analysis.operators, [&](const OperatorCost& sum) {
    return WithCost({{"operator", sum.op}, {"steps", sum.steps}}, sum.cost, profile);
  });
  json["losses"] = List(analysis.losses, [&](const Loss& loss) -> Json {
    return {{"step", loss.step},
            {"name", profile.steps[loss.step].name},
            {"lost_ms", Ms(analysis.steps[loss.step].lost_ns())},
            {"why", loss.advice}};
  });
  json["peak_memory"] = nullptr;
  if (const auto& memory = profile.memory) {
    json["peak_memory"] = {{"bytes", memory->bytes},
                           {"step", memory->step},
                           {"weight_bytes", memory->weight_bytes},
                           {"tensors", List(memory->tensors, TensorJson)}};
  }
  return Dump(json);
}

std::string ComparisonToJson(const Profile& before, const Profile& after) {
  const auto summary = [](const Profile& profile) -> Json {
    return {{"model", profile.model}, {"latency_ms", Ms(profile.latency_ns)}};
  };
  const auto row = [](const ComparedRow& compared) -> Json {
    const auto time = [](const ComparedRow::Side& side) {
      return side.steps > 0 ? Json(Ms(side.ns)) : Json();
    };
    return {{"name", compared.name},
            {"before_ms", time(compared.sides[0])},
            {"after_ms", time(compared.sides[1])}};
  };
  return Dump({{"before", summary(before)},
               {"after", summary(after)},
               {"steps", List(CompareSteps(before, after), row)},
               {"operators", List(CompareOperators(before, after), row)}});
}

}  // namespace sluice::profiling

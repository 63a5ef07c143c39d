#include "graph_engine/timeline/layers.h"

#include <optional>
#include <string>

#include "graph_engine/executor/step_labels.h"

namespace sluice::timeline {
namespace {

// By slot, the layer that makes each value. A constant has none.
using Producers = std::vector<std::optional<uint32_t>>;

std::vector<uint32_t> ProducersOf(const std::vector<Slot>& slots, const Producers& producers) {
  std::vector<uint32_t> layers;
  for (const Slot slot : slots) {
    if (slot != kNoSlot && producers[slot]) layers.push_back(*producers[slot]);
  }
  return layers;
}

void AddSteps(const Plan& plan, uint32_t depth, Producers& producers,
              std::vector<external::Layer>& layers, StepPlaces& places) {
  for (const Step& step : plan.steps) {
    const auto layer = static_cast<uint32_t>(layers.size());
    places[&step] = {layer, depth};
    layers.push_back({std::string(StepName(plan, step)), std::string(OperatorOf(step)),
                      ProducersOf(step.inputs, producers), step.origins});
    std::erase(layers.back().origins, "");
    for (const Slot slot : step.outputs) producers[slot] = layer;
    for (const Plan& subplan : step.subplans) {
      Producers inner(subplan.inputs.size(), layer);
      inner.resize(subplan.values.size());
      AddSteps(subplan, depth + 1, inner, layers, places);
    }
  }
}

}  // namespace

std::vector<external::Layer> LayersOf(const Plan& plan, StepPlaces& places) {
  std::vector<external::Layer> layers;
  Producers producers(plan.values.size());
  for (const Port& input : plan.inputs) {
    producers[layers.size()] = layers.size();
    layers.push_back({.name = input.name});
  }
  AddSteps(plan, 0, producers, layers, places);
  for (size_t i = 0; i < plan.outputs.size(); ++i) {
    layers.push_back(
        {.name = plan.outputs[i].name, .inputs = ProducersOf({plan.output_slots[i]}, producers)});
  }
  return layers;
}

}  // namespace sluice::timeline

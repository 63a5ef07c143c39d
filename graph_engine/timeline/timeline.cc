#include "graph_engine/timeline/timeline.h"

#include <string>
#include <utility>
#include <vector>

#include "graph_engine/timeline/layers.h"
#include "profiling/external/feed.h"
#include "profiling/external/socket_connection.h"
#include "profiling/external/target.h"
#include "runtime/base/status.h"

namespace sluice::timeline {
namespace {

using external::Count;
using external::Now;

// A loop may run any number of steps. Past this many, one run keeps only those of the main graph.
constexpr size_t kMaxNestedExecutions = external::FeedLimits().executions / 2;

struct LoadedNetwork final : Network {
  ~LoadedNetwork() override { feed->Unload(description); }
  std::unique_ptr<Inferences> NewInferences() const override;

  std::shared_ptr<external::Feed> feed;
  std::shared_ptr<const external::Network> description;
  StepPlaces places;
};

// Notes two times for each step, and hands the whole run to the feed when it ends.
class Recorder final : public Inferences, private StepObserver {
 public:
  explicit Recorder(const LoadedNetwork& network) : network_(network), feed_(*network.feed) {
    executions_.reserve(network.places.size());
    running_.reserve(1);
  }

  StepObserver* Begin() override {
    recording_ = feed_.WantsInference();
    if (!recording_) return nullptr;
    executions_.clear();
    start_ = Now();
    return this;
  }

  void End() override {
    feed_.Add(Count::kInferences);
    if (!recording_) return;
    EndSteps(0);
    feed_.AddInference(network_.description, start_, Now(), executions_);
  }

 private:
  void BeforeStep(const Step& step, Tensors /*inputs*/) override {
    const auto [layer, depth] = network_.places.at(&step);
    EndSteps(depth);
    if (depth > 0 && executions_.size() >= kMaxNestedExecutions) return feed_.Add(Count::kDropped);
    running_.push_back(executions_.size());
    executions_.push_back({.layer = layer, .start = Now()});
  }

  void AfterStep(const Step& step, Tensors /*inputs*/, Tensors /*outputs*/) override {
    EndSteps(network_.places.at(&step).depth);
  }

  // Ends those at `depth` and deeper. A step that failed has no AfterStep, and so ends later.
  void EndSteps(size_t depth) {
    for (; running_.size() > depth; running_.pop_back()) executions_[running_.back()].end = Now();
  }

  const LoadedNetwork& network_;
  external::Feed& feed_;
  bool recording_ = false;
  uint64_t start_ = 0;
  std::vector<external::Execution> executions_;
  std::vector<size_t> running_;  // By depth, an index into `executions_`.
};

std::unique_ptr<Inferences> LoadedNetwork::NewInferences() const {
  return std::make_unique<Recorder>(*this);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Network>> Network::Load(std::string_view name,
                                                             const Plan& plan,
                                                             const ModelOptions& options) {
  external::TargetOptions target = {.capture = options.external_profiling_capture};
  const std::string& socket = options.external_profiling_socket;
  if (options.external_profiling.value_or(!socket.empty())) {
    target.socket = socket.empty() ? external::kDefaultSocket : socket;
    SLUICE_RETURN_IF_ERROR(
        Annotate(external::CheckSocketName(target.socket), "sluice.external_profiling_socket"));
  }
  if (target.socket.empty() && target.capture.empty()) return nullptr;
  SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<external::Feed> feed,
                          Annotate(external::OpenFeed(std::move(target)), "external profiling"));
  auto network = std::make_shared<LoadedNetwork>();
  network->description = feed->Load({std::string(name), LayersOf(plan, network->places)});
  network->feed = std::move(feed);
  return network;
}

}  // namespace sluice::timeline

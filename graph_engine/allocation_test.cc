// A warm run allocates nothing. This test replaces operator new, and so has a program of its own.
#include <atomic>
#include <cstdlib>
#include <new>
#include <vector>

#include "graph_engine/model.h"
#include "graph_engine/runner.h"
#include "graph_engine/session/graph_builder.h"
#include "graph_engine/session/session.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/networks.h"
#include "runtime/base/arithmetic.h"
#include "runtime/testing/test.h"

namespace {

std::atomic<int64_t> allocations = 0;

void* Allocate(size_t size, size_t alignment) {
  ++allocations;
  return std::aligned_alloc(alignment, sluice::RoundUp(size + 1, alignment));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(size_t size) { return Allocate(size, alignof(std::max_align_t)); }
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return operator new(size);
}
void* operator new(size_t size, std::align_val_t alignment) {
  return Allocate(size, static_cast<size_t>(alignment));
}
void* operator new(size_t size, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return operator new(size, alignment);
}
void operator delete(void* data) noexcept { std::free(data); }
void operator delete(void* data, size_t /*size*/) noexcept { std::free(data); }
void operator delete(void* data, std::align_val_t /*alignment*/) noexcept { std::free(data); }
void operator delete(void* data, size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  std::free(data);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace sluice {
namespace {

int64_t AllocationsToRun(Runner& runner, const std::vector<std::vector<Tensor>>& requests) {
  const int64_t before = allocations;
  for (const std::vector<Tensor>& inputs : requests) EXPECT_TRUE(runner.Run(inputs).ok());
  return allocations - before;
}

TEST(AllocationTest, AWarmRunAllocatesNothingWhileShapesAlternate) {
  for (std::string_view text : {kConvolutionalNetwork, kTransformerLayer, kDynamicGraph}) {
    for (const ModelOptions& options : {ModelOptions(), ModelOptions{.disabled_passes = {"all"}}}) {
      ASSERT_OK_AND_ASSIGN(const Model model, TestModel(text, options));
      ThreadPool pool(2);
      Runner runner(model, pool);
      const std::vector requests = {RandomInputs(model, 2), RandomInputs(model, 9)};
      EXPECT_GT(AllocationsToRun(runner, requests), 0);
      EXPECT_EQ(AllocationsToRun(runner, requests), 0) << text;
    }
  }
}

TEST(AllocationTest, GearsAreBoundAheadAndOutlastOtherShapes) {
  ModelOptions options;
  ASSERT_OK(options.Set("ge.inputShape", "x:-1"));
  ASSERT_OK(options.Set("ge.dynamicBatchSize", "1,500"));
  ASSERT_OK_AND_ASSIGN(const Model model,
                       TestModel("graph(x: float32[n]) { y = Neg(x) return y }", options));
  Runner runner(model, ThreadPool::Serial());
  std::vector<std::vector<Tensor>> others;
  for (int64_t size = 2; size < 100; ++size) others.push_back(RandomInputs(model, size));
  const std::vector gears = {RandomInputs(model, 1), RandomInputs(model, 500)};
  EXPECT_GT(AllocationsToRun(runner, {others[0]}), 0);
  EXPECT_EQ(AllocationsToRun(runner, gears), 0);
  EXPECT_GT(AllocationsToRun(runner, others), 0);
  EXPECT_EQ(AllocationsToRun(runner, gears), 0);
  EXPECT_GT(AllocationsToRun(runner, {others[0]}), 0);
}

TEST(AllocationTest, AWarmCallOfASessionAllocatesNothing) {
  for (const bool assigns : {false, true}) {
    GraphBuilder b;
    const auto y = b.Op("Relu", {b.Input("x", DType::kFloat32, {1})});
    b.Output("y", y);
    if (assigns) b.Assign(b.Variable("last", DType::kFloat32, {1}), y);
    Engine engine;
    ASSERT_OK(engine.Initialize());
    Session session(engine);
    ASSERT_OK(session.AddGraph(1, b.Build().value()));
    const Tensor x = Tensor::From<float>({1}, {1});
    std::vector<Tensor> outputs;
    for (int run = 0; run < 6; ++run) {
      const int64_t before = allocations;
      EXPECT_TRUE(session.RunGraph(1, {x}, outputs).ok());
      EXPECT_EQ(allocations > before, run < 2) << run;
    }
  }
}

}  // namespace
}  // namespace sluice

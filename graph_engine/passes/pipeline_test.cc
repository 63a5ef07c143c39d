#include "graph_engine/passes/pipeline.h"

#include "graph_engine/passes/testing.h"
#include "graph_engine/testing/graphs.h"
#include "runtime/base/file.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kLayer = R"(graph(x: float32[n,4]) {
  w = float32[4,2] {...}
  b = float32[2] {...}
  product = MatMul(x, w)
  sum = Add(product, b)
  y = Relu(sum)
  return y })";

TEST(PipelineTest, AFusedNodeRemembersItsOrigins) {
  Graph graph = TestGraph(kLayer);
  ASSERT_OK(RunPasses(StandardPasses(), graph));
  ASSERT_EQ(graph.nodes().size(), 1);
  EXPECT_EQ(graph.nodes().front().name, "product");
  EXPECT_THAT(graph.nodes().front().origins, ElementsAre("product", "sum", "y"));
  EXPECT_EQ(graph.nodes().front().output()->name(), "y");
}

TEST(PipelineTest, PassesAreSwitchedOffByName) {
  Graph graph = TestGraph(kLayer);
  ASSERT_OK(RunPasses(StandardPasses(), graph, {.disabled_passes = {"fuse_epilogues"}}));
  EXPECT_EQ(graph.nodes().size(), 3);
  EXPECT_THAT(RunPasses(StandardPasses(), graph, {.disabled_passes = {"fuse"}}),
              IsError("use_winograd), found 'fuse'"));
}

TEST(PipelineTest, DumpsTheGraphAfterEachChange) {
  const std::string folder = TestDirectory() + "/dumps";
  Graph graph = TestGraph(kLayer);
  ASSERT_OK(RunPasses(StandardPasses(), graph, {.dump_directory = folder}));
  EXPECT_THAT(ReadFile(folder + "/00_input.txt").value_or(""), HasSubstr("MatMul(x, w)"));
  EXPECT_THAT(ReadFile(folder + "/02_fuse_epilogues.txt").value_or(""), HasSubstr("activation="));
}

TEST(PipelineTest, NamesAPassThatBreaksTheOrder) {
  const Pass pass = {"faulty", [](Graph& graph) -> absl::StatusOr<bool> {
                       graph.nodes().reverse();
                       return true;
                     }};
  Graph graph = TestGraph(kLayer);
  EXPECT_THAT(RunPasses({&pass, 1}, graph),
              IsError("pass faulty: node 'y' (Relu): 'sum' is used before it is defined"));
}

TEST(PipelineTest, NamesAPassThatChangesAnOutputsType) {
  const Pass pass = {"faulty", [](Graph& graph) -> absl::StatusOr<bool> {
                       graph.ReplaceUses(graph.Find("y"), graph.Find("x"));
                       return true;
                     }};
  Graph graph = TestGraph(kLayer);
  EXPECT_THAT(RunPasses({&pass, 1}, graph),
              IsError("pass faulty: output 'y' changed from float32[n,2] to float32[n,4]"));
}

TEST(PipelineTest, ReachesSubgraphs) {
  Graph graph = TestGraph(R"(graph(c: bool[], x: float32[2]) {
    y = If(c, x) {then_branch=graph(x: float32[2]) { a = Identity(x) return a },
                  else_branch=graph(x: float32[2]) { a = Identity(x) return a }}
    return y })");
  ASSERT_OK(RunPasses(StandardPasses(), graph));
  for (const Graph* branch : graph.nodes().front().subgraphs())
    EXPECT_TRUE(branch->nodes().empty());
}

// Removing dead nodes can be switched off, and a rewrite must then cope with unused results.
TEST(PipelineTest, RewritesNodesWhoseResultsAreUnused) {
  Graph graph = TestGraph(R"(graph(x: float32[1,2,3,3]) {
    w = float32[2,2,1,1] {...}
    a = Conv(x, w)
    b = Relu(a)
    c = Identity(b)
    d = Neg(x)
    e = Neg(x)
    y = Neg(x)
    return y })");
  ASSERT_OK(RunPasses(StandardPasses(), graph, {.disabled_passes = {"remove_dead_nodes"}}));
  EXPECT_EQ(graph.outputs()[0].value->producer()->op, "Neg");
}

}  // namespace
}  // namespace sluice

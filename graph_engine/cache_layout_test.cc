#include "graph_engine/testing/graphs.h"
#include "runtime/testing/random.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

constexpr char kDecoder[] = R"(graph(x: float32[n,1,2,8], past: float32[n,2,length,8]) {
  q = Transpose(x) {perm=[0,2,1,3]}
  present = Concat(past, q) {axis=-2}
  k = Transpose(present) {perm=[0,1,3,2]}
  scores = MatMul(q, k)
  weights = Softmax(scores) {axis=-1}
  y = MatMul(weights, present)
  length = Shape(past) {start=2, end=3}
  return y, present, length
})";

Tensor Empty(const Shape& shape) { return Tensor::Allocate(DType::kFloat32, shape).value(); }

class CacheLayoutTest : public testing::Test {
 protected:
  Tensor Token(int64_t batch = 1) {
    return Tensor::From({batch, 1, 2, 8}, random_.Floats(batch * 16));
  }

  static std::vector<Tensor> Step(Runner& runner, const Tensor& x, const Tensor& past) {
    const std::span<Tensor> outputs = runner.RunOwned(std::vector{x, past}).value();
    return {std::make_move_iterator(outputs.begin()), std::make_move_iterator(outputs.end())};
  }

  Random random_;
  Runner plain_{TestModel(kDecoder).value(), ThreadPool::Serial()};
  Runner growing_{TestModel(kDecoder, {.grow_cache = true}).value(), ThreadPool::Serial()};
};

TEST_F(CacheLayoutTest, GivesTheSameBitsAndSeldomMovesALoneRowsCache) {
  for (const int64_t batch : {1, 2}) {
    Tensor plain_past = Empty({batch, 2, 0, 8}), past = Empty({batch, 0, 2, 8});
    int moves = 0;
    for (int position = 0; position < 100; ++position) {
      const Tensor x = Token(batch);
      const std::vector<Tensor> expected = Step(plain_, x, plain_past),
                                found = Step(growing_, x, past);
      ASSERT_TRUE(Identical(found[0], expected[0]) && Identical(found[2], expected[2])) << position;
      moves += found[1].bytes() != past.bytes();
      plain_past = expected[1];
      past = found[1];
    }
    EXPECT_EQ(past.shape(), (Shape{batch, 100, 2, 8}));
    EXPECT_EQ(moves < 12, batch == 1) << moves;
  }
}

TEST_F(CacheLayoutTest, TwoContinuationsOfOnePastStayApart) {
  Tensor past = Empty({1, 0, 2, 8});
  for (int position = 0; position < 9; ++position) past = Step(growing_, Token(), past)[1];
  const Tensor first = Step(growing_, Token(), past)[1];
  ASSERT_EQ(first.bytes(), past.bytes());
  const Tensor copy = first.Clone().value();
  EXPECT_FALSE(Identical(Step(growing_, Token(), past)[1], copy));
  EXPECT_TRUE(Identical(first, copy));
}

TEST_F(CacheLayoutTest, AModelWithoutACacheIsRefused) {
  EXPECT_THAT(TestModel("graph(x: float32[2]) {\n y = Neg(x)\n return y\n}", {.grow_cache = true}),
              IsError("sluice.grow_cache: no output"));
}

}  // namespace

}  // namespace sluice

#include "runtime/kernels/gemm.h"

#include <algorithm>
#include <vector>

#include "runtime/kernels/grid.h"
#include "runtime/kernels/testing.h"
#include "runtime/threads/float_mode.h"

namespace sluice::kernels {
namespace {

SLUICE_KERNEL_TEST_SUITE(GemmTest);

struct Product {
  Product(Random& random, int64_t rows, int64_t depth, int64_t columns)
      : rows(rows),
        depth(depth),
        columns(columns),
        a(random.Floats(rows * depth)),
        b(random.Floats(depth * columns)),
        bias(random.Floats(columns)),
        residual(random.Floats(rows * columns)) {}

  std::vector<float> Run(ThreadPool& pool, Range part, const Epilogue& epilogue) const {
    std::vector<float> storage(PackedSize(depth, columns));
    std::vector<float> out(part.size() * columns, kNan);
    const StridedMatrix matrix = {b.data(), depth, columns, transposed ? 1 : columns,
                                  transposed ? depth : 1};
    Gemm({RowSource::Matrix(a.data() + part.begin * depth, part.size(), depth, depth),
          PackMatrix(matrix, storage.data()), out.data(), columns, epilogue},
         pool);
    return out;
  }

  ExactSum Plain(int64_t row, int64_t column) const {
    ExactSum sum;
    for (int64_t k = 0; k < depth; ++k) {
      sum.Add(double{a[row * depth + k]} *
              b[transposed ? column * depth + k : k * columns + column]);
    }
    return sum;
  }

  int64_t rows, depth, columns;
  std::vector<float> a, b, bias, residual;
  bool transposed = false;
};

TEST_P(GemmTest, RunsOnTheChosenInstructionSet) { EXPECT_EQ(InstructionSetName(), GetParam()); }

// The sizes reach every tile kernel, partial vectors, several panels and several blocks of depth.
TEST_P(GemmTest, MatchesThePlainLoop) {
  for (int64_t rows : {1, 2, 3, 4, 5, 6, 7, 13}) {
    for (int64_t columns : {1, 4, 7, 8, 16, 17, 32, 40, 48, 63, 64, 65, 130}) {
      for (int64_t depth : {0, 1, 19, 1030}) {
        Product p(random, rows, depth, columns);
        p.transposed = random.Integer(0, 1);
        const std::vector<float> out = p.Run(pool, {0, rows}, {});
        for (int64_t i = 0; i < rows * columns; ++i) {
          const ExactSum sum = p.Plain(i / columns, i % columns);
          ASSERT_NEAR(out[i], sum.value(), sum.bound()) << rows << "x" << depth << "x" << columns;
        }
      }
    }
  }
}

TEST_P(GemmTest, AppliesTheEpilogueOnceAfterTheLastBlock) {
  const Product p(random, 301, 600, 75);
  for (const Activation activation : {Activation{Activation::Kind::kClamp, -1, 6},
                                      Activation{Activation::Kind::kLeakyRelu, 0.25F}}) {
    const std::vector<float> out =
        p.Run(pool, {0, p.rows}, {p.bias.data(), p.residual.data(), activation});
    for (int64_t i = 0; i < std::ssize(out); ++i) {
      ExactSum sum = p.Plain(i / p.columns, i % p.columns);
      sum.Add(p.bias[i % p.columns]);
      sum.Add(p.residual[i]);
      const double x = sum.value();
      const bool clamp = activation.kind == Activation::Kind::kClamp;
      ASSERT_NEAR(out[i], clamp ? std::clamp(x, -1., 6.) : std::max(x, x / 4), sum.bound());
    }
  }
}

TEST_P(GemmTest, ARowHasTheSameBitsAmongAnyRowsOnAnyThreads) {
  const ScopedFloatMode as_in_a_run;
  const Product p(random, 100, 700, 200);
  const Epilogue epilogue = {.bias = p.bias.data(), .activation = {Activation::Kind::kGelu}};
  const std::vector<float> all = p.Run(ThreadPool::Serial(), {0, p.rows}, epilogue);
  for (int threads : {2, 7, 64}) {
    ThreadPool many(threads);
    for (const Range part : {Range{0, 100}, Range{41, 42}, Range{3, 52}}) {
      EXPECT_TRUE(std::ranges::equal(
          p.Run(many, part, epilogue),
          std::span(all).subspan(part.begin * p.columns, part.size() * p.columns)));
    }
  }
}

TEST_P(GemmTest, NanSurvivesAClampAndStaysInItsRow) {
  Product p(random, 2, 5, 3);
  p.a[0] = kNan;
  const std::vector<float> out = p.Run(pool, {0, 2}, {.activation = {Activation::Kind::kClamp, 0}});
  for (int i = 0; i < 6; ++i) EXPECT_EQ(std::isnan(out[i]), i < 3);
}

TEST(GridTest, TasksCoverEveryTileOnce) {
  Random random;
  for (int trial = 0; trial < 200; ++trial) {
    const int threads = random.Integer(1, 64);
    const Grid grid = (trial % 2 ? Grid::Split : Grid::SplitByRows)(
        random.Integer(1, 900), random.Integer(1, 50), 4 * threads, threads);
    std::vector<int> visits(grid.rows * grid.columns);
    for (int64_t task = 0; task < grid.tasks(); ++task) {
      for (int64_t r = grid.Rows(task).begin; r < grid.Rows(task).end; ++r) {
        for (int64_t c = grid.Columns(task).begin; c < grid.Columns(task).end; ++c) {
          ++visits[r * grid.columns + c];
        }
      }
    }
    ASSERT_THAT(visits, testing::Each(1));
  }
}

// The shapes are those of ResNet-50, ViT-B/16 and MiniLM at batch 1, in tiles of 6 rows by 16 or 64
// columns. Each task goes to the thread that is free first.
TEST(GridTest, RealLayersDivideEvenlyOver2And64Threads) {
  const std::pair<int64_t, int64_t> layers[] = {
      {12544, 64}, {3136, 64}, {3136, 256}, {784, 128},  {784, 512}, {196, 256}, {196, 1024},
      {49, 512},   {49, 2048}, {197, 768},  {197, 3072}, {128, 384}, {128, 1536}};
  for (const auto& [rows, columns] : layers) {
    for (int64_t width : {16, 64}) {
      for (int threads : {2, 64}) {
        const Grid grid =
            Grid::Split(CeilDiv(rows, 6), CeilDiv(columns, width), 4 * threads, threads);
        std::vector<int64_t> loads(threads);
        for (int64_t task = 0; task < grid.tasks(); ++task) {
          *std::ranges::min_element(loads) += grid.Rows(task).size() * grid.Columns(task).size();
        }
        const int64_t ideal = CeilDiv(grid.rows * grid.columns, threads);
        EXPECT_LE(std::ranges::max(loads), ideal + CeilDiv(ideal, 5))
            << rows << "x" << columns << " in panels of " << width << " on " << threads;
      }
    }
  }
}

}  // namespace
}  // namespace sluice::kernels

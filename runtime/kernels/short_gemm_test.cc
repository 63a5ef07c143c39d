#include "runtime/kernels/short_gemm.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime/kernels/testing.h"

namespace sluice::kernels {
namespace {

SLUICE_KERNEL_TEST_SUITE(ShortGemmTest);

using Floats = std::vector<float>;

struct Product {
  Product(Random& random, int64_t rows, int64_t depth, int64_t columns)
      : rows(rows),
        depth(depth),
        columns(columns),
        transposed(random.Integer(0, 1)),
        a(random.Floats(rows * depth)),
        b(random.Floats(depth * columns)) {}

  Floats Run(ThreadPool& pool, Range part, const Epilogue& epilogue = {}) const {
    const Tensor packed =
        PackShorts({b.data(), depth, columns, transposed ? 1 : columns, transposed ? depth : 1})
            .value();
    Floats scratch(ShortGemmScratchBytes(part.size(), depth, pool.threads()) / sizeof(float), kNan);
    Floats out(part.size() * columns, kNan);
    ShortGemm({RowSource::Matrix(a.data() + part.begin * depth, part.size(), depth, depth),
               {packed.data<float>(), depth, columns},
               out.data(),
               columns,
               epilogue},
              scratch.data(), pool);
    return out;
  }

  struct Exact {
    double value = 0;
    double bound = 0;
  };

  // Rounding moves a number by at most its row's length over 2 * 32767. So it moves the row by at
  // most the root of a block's depth times that, and the product by that times the other's length.
  Exact Plain(int64_t row, int64_t column) const {
    double sum = 0, a_squares = 0, b_squares = 0;
    for (int64_t k = 0; k < depth; ++k) {
      const double x = a[row * depth + k];
      const double y = b[transposed ? column * depth + k : k * columns + column];
      sum += x * y;
      a_squares += x * x;
      b_squares += y * y;
    }
    const double moved = std::sqrt(std::min<int64_t>(depth, 512)) / 32767 + 8 * kEpsilon;
    return {sum, moved * std::sqrt(a_squares) * std::sqrt(b_squares)};
  }

  void ExpectWithinBounds(const Floats& out) const {
    for (int64_t i = 0; i < rows * columns; ++i) {
      const Exact exact = Plain(i / columns, i % columns);
      ASSERT_NEAR(out[i], exact.value, exact.bound) << rows << "x" << depth << "x" << columns;
    }
  }

  int64_t rows, depth, columns;
  bool transposed;
  Floats a, b;
};

// The sizes reach every tile kernel, partial vectors, several panels and several blocks of depth.
TEST_P(ShortGemmTest, MatchesThePlainLoop) {
  for (int64_t rows : {1, 2, 3, 4, 5, 6, 13}) {
    for (int64_t columns : {1, 7, 16, 17, 40, 64, 130}) {
      for (int64_t depth : {1, 19, 32, 512, 1031}) {
        const Product p(random, rows, depth, columns);
        p.ExpectWithinBounds(p.Run(pool, {0, rows}));
      }
    }
  }
}

TEST_P(ShortGemmTest, HasTheStatedErrorAfterItsEpilogue) {
  const Product p(random, 9, 1500, 70);
  const Floats bias = random.Floats(p.columns);
  const Floats residual = random.Floats(p.rows * p.columns);
  for (const bool leaky : {false, true}) {
    const Activation activation = leaky ? Activation{Activation::Kind::kLeakyRelu, 0.5F}
                                        : Activation{Activation::Kind::kClamp, -1};
    const Floats out = p.Run(pool, {0, p.rows}, {bias.data(), residual.data(), activation});
    double error = 0, norm = 0;
    for (int64_t i = 0; i < std::ssize(out); ++i) {
      const double sum =
          p.Plain(i / p.columns, i % p.columns).value + bias[i % p.columns] + residual[i];
      const double expected = std::max(sum, leaky ? sum / 2 : -1);
      error += std::pow(out[i] - expected, 2);
      norm += std::pow(expected, 2);
    }
    EXPECT_LT(std::sqrt(error / norm), 2.5e-4);
  }
}

// Parallel vectors make the largest sums that there can be.
TEST_P(ShortGemmTest, NoSumOverflowsAtAnyMagnitude) {
  for (int64_t depth = 1; depth <= 512; depth += depth < 8 ? 1 : 7) {
    for (const float size : {0.F, -1e-30F, 1.F, 1e30F}) {
      Product p(random, 1, depth, 1);
      std::ranges::fill(p.a, size);
      std::ranges::fill(p.b, 3.F);
      p.ExpectWithinBounds(p.Run(pool, {0, 1}));
    }
  }
}

TEST_P(ShortGemmTest, ARowDependsOnNoOtherAndOnNoThread) {
  Product p(random, 600, 530, 150);
  p.a[1 * p.depth + 529] = kNan;
  p.a[2 * p.depth] = -kInf;
  p.a[3 * p.depth] = 1e20F;
  const Floats all = p.Run(pool, {0, p.rows});
  for (const int64_t row : {0, 1, 2, 3, 4, 599}) {
    const Floats alone = p.Run(ThreadPool::Serial(), {row, row + 1});
    for (int64_t i = 0; i < p.columns; ++i) {
      const float together = all[row * p.columns + i];
      ASSERT_TRUE(row == 1 || row == 2 ? std::isnan(together) : together == alone[i]) << row;
    }
  }
}

}  // namespace
}  // namespace sluice::kernels

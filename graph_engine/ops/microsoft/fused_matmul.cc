// Products of floats with the transposes, the scale or the activation around them.
#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "graph_engine/ops/math/matrix_product.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/arithmetic.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/gemm.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

using kernels::Arithmetic;

// How an operand's axes move before the product.
struct Reordering {
  bool batch;   // First, the first axis goes before the last.
  bool matrix;  // Then the last two change places.

  template <typename List>
  List operator()(List axes) const {
    if (axes.size() < 2) return axes;
    if (batch) std::rotate(axes.begin(), axes.begin() + 1, axes.end() - 1);
    if (matrix) std::swap(axes[axes.size() - 2], axes.back());
    return axes;
  }
};

// An operand's matrices, where they lie.
struct Matrices {
  // A vector is a row on the left, and a column on the right.
  Matrices(const Tensor& tensor, const Reordering& reorder, bool on_left)
      : batch(reorder(tensor.shape())),
        strides(reorder(kernels::BroadcastStrides(tensor.shape(), tensor.rank()))) {
    if (tensor.rank() == 1) {
      batch.insert(batch.begin() + !on_left, 1);
      strides.insert(strides.begin() + !on_left, 0);
    }
    const size_t rank = batch.size() - 2;
    // The stride of an axis of size one is free, and the kernels want one of the two to be 1.
    const auto stride = [&](size_t axis) { return batch[axis] > 1 ? strides[axis] : 1; };
    first = {tensor.data<float>(), batch[rank], batch[rank + 1], stride(rank), stride(rank + 1)};
    batch.resize(rank);
    strides.resize(rank);
  }

  Shape StridesFor(size_t rank) const {
    Shape result = strides;
    result.insert(result.begin(), rank - strides.size(), 0);
    return result;
  }

  Shape batch, strides;
  kernels::StridedMatrix first = {};
};

// alpha * A B
class FusedMatMul : public Operator {
 public:
  explicit FusedMatMul(AttributeReader& attributes)
      : alpha_(attributes.Float("alpha", 1)),
        a_({attributes.Flag("transBatchA"), attributes.Flag("transA")}),
        b_({attributes.Flag("transBatchB"), attributes.Flag("transB")}) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, MatMulDims(a_(*in[0].dims), b_(*in[1].dims)));
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    if (input != 1 || in[1].rank() != 2) return Tensor();
    return PackWeights(Matrices(in[1].value, b_, false).first);
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    const Matrices a(in[0], a_, true);
    const Matrices b(in[1], b_, false);
    const int64_t copies = a.batch.empty() && b.batch.empty() ? 1 : threads;
    return ByteSize(DType::kFloat32, {{copies, ThreadFloats(a.first, b.first)}});
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs packed) const override {
    return Computing(GemmKernel(IsPacked(packed, 1)), DType::kFloat32,
                     {2, out[0].size(), a_(in[0].shape()).back()});
  }

  absl::Status Run(const RunContext& c) const override {
    const Matrices a(c.in[0], a_, true);
    const Matrices b(c.in[1], b_, false);
    const size_t rank = std::max(a.batch.size(), b.batch.size());
    const auto batch = std::span(c.out[0].shape()).first(rank);
    const kernels::LoopNest<2> nest(batch, {a.StridesFor(rank), b.StridesFor(rank)});
    const int64_t depth = b.first.rows;
    const int64_t columns = b.first.columns;
    const int64_t size = a.first.rows * columns;
    ForEachProduct(NumElements(batch), c.pool, [&](int64_t i, int thread, ThreadPool& pool) {
      const auto [a_start, b_start] = nest.Locate(i);
      float* scratch =
          reinterpret_cast<float*>(c.scratch) + thread * ThreadFloats(a.first, b.first);
      kernels::PackedMatrix right = {c.Packed(1), depth, columns};
      if (!right.data) {
        kernels::StridedMatrix matrix = b.first;
        matrix.data += b_start;
        right = kernels::PackMatrix(matrix, scratch);
      }
      auto left = kernels::RowSource::Matrix(a.first.data + a_start, a.first.rows, depth,
                                             a.first.row_stride);
      if (a.first.column_stride != 1) {
        float* rows = scratch + kernels::PackedSize(depth, columns);
        kernels::Transpose(left.data, a.first.column_stride, rows, depth, depth, a.first.rows);
        left = kernels::RowSource::Matrix(rows, a.first.rows, depth, depth);
      }
      float* y = c.out[0].data<float>() + i * size;
      kernels::Gemm({left, right, y, columns}, pool);
      if (alpha_ != 1) kernels::Calculate(Arithmetic::kMultiply, y, 1, &alpha_, 0, y, size);
    });
    return absl::OkStatus();
  }

 private:
  // B packed, and A transposed if it has to be.
  static int64_t ThreadFloats(const kernels::StridedMatrix& a, const kernels::StridedMatrix& b) {
    return kernels::PackedSize(b.rows, b.columns) +
           (a.column_stride != 1 ? kernels::PackedSize(1, a.rows * a.columns) : 0);
  }

  float alpha_;
  Reordering a_, b_;
};

// The operator that "activation" names. Its own attributes have that word before them.
std::unique_ptr<Operator> ReadActivation(AttributeReader& attributes) {
  constexpr std::string_view kNames[] = {"Elu",  "HardSigmoid",    "LeakyRelu", "Relu",
                                         "Selu", "Sigmoid",        "Softplus",  "Softsign",
                                         "Tanh", "ThresholdedRelu"};
  Graph graph;
  Node node = {.op = attributes.String("activation", ""),
               .inputs = {graph.AddInput("x", {DType::kFloat32})}};
  if (std::ranges::count(kNames, node.op) == 0) {
    attributes.Fail(Unimplemented("an activation of '", node.op, "' is not supported"));
    return nullptr;
  }
  for (const std::string name : {"alpha", "beta", "gamma"}) {
    if (const auto value = attributes.Find<float>("activation_" + name))
      node.attributes[name] = *value;
  }
  absl::StatusOr<Instance> instance =
      Annotate(Instantiate(graph.AddNode(std::move(node), {"y"})), "activation");
  attributes.Fail(instance.status());
  return instance.ok() ? std::move(instance->op) : nullptr;
}

// activation(alpha * A B + beta * C)
class FusedGemm : public FusedMatMul {
 public:
  explicit FusedGemm(AttributeReader& attributes)
      : FusedMatMul(attributes),
        beta_(attributes.Float("beta", 1)),
        activation_(ReadActivation(attributes)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("A", in[0], 2, 2));
    SLUICE_RETURN_IF_ERROR(CheckRank("B", in[1], 2, 2));
    SLUICE_RETURN_IF_ERROR(FusedMatMul::Infer(in, out));
    return in.has(2) ? CheckBroadcastsTo("C", in[2], *out[0].dims) : absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    SLUICE_RETURN_IF_ERROR(FusedMatMul::Run(c));
    const float* addend = beta_ != 0 ? c.OptionalFloats(2) : nullptr;
    const Shape strides = addend ? kernels::BroadcastStrides(c.in[2].shape(), 2) : Shape();
    const int64_t columns = c.out[0].dim(1);
    c.pool.ForRanges(c.out[0].dim(0), columns, [&](Range rows, int /*thread*/) {
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        float* y = c.out[0].data<float>() + row * columns;
        for (int64_t i = 0; addend && i < columns; ++i) {
          y[i] += beta_ * addend[row * strides[0] + i * strides[1]];
        }
      }
    });
    return activation_->Run({c.out, c.out, nullptr, c.pool, nullptr, c.store});
  }

 private:
  float beta_;
  std::unique_ptr<Operator> activation_;  // Element-wise, so it can work in place.
};

const Registration kOperators[] = {
    Register<FusedMatMul>("com.microsoft::FusedMatMul", "float32, float32 -> float32"),
    Register<FusedGemm>("com.microsoft::FusedGemm", "float32, float32, float32? -> float32"),
};

}  // namespace
}  // namespace sluice

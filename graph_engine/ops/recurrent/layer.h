// A recurrent layer, but for its weights. The inputs of all steps are multiplied at once. Then each
// task takes some rows of the batch through the whole sequence in one direction.
#ifndef SLUICE_GRAPH_ENGINE_OPS_RECURRENT_LAYER_H_
#define SLUICE_GRAPH_ENGINE_OPS_RECURRENT_LAYER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "graph_engine/ops/attribute_reader.h"
#include "graph_engine/ops/operator.h"
#include "graph_engine/ops/recurrent/cell.h"
#include "graph_engine/ops/scratch.h"

namespace sluice {

class RecurrentLayer : public Operator {
 public:
  enum Input : size_t { kX, kW, kR, kB, kLengths, kInitialH, kInitialC, kP };

  absl::Status Infer(InputTypes in, OutputTypes out) const override;
  absl::Status Run(const RunContext& c) const override;

 protected:
  // All are by direction, and then by row.
  template <typename T>
  struct State {
    T* inputs;  // X W + Wb, with the rows of X.
    T* hidden;
    T* memory;
    T* work;
  };

  // out = state R + bias, for the columns of one direction from `first` on.
  template <typename T>
  struct StateProduct {
    int64_t direction;
    int64_t first;
    kernels::Rows<const T> state;
    const T* bias;  // Of those columns. May be null.
    kernels::Rows<T> out;
    int thread;  // It is 0 if `pool` has several.
    ThreadPool& pool;
  };

  // W and R are [direction, gates * hidden size, depth], or if `transposed` have the depth second.
  RecurrentLayer(AttributeReader& attributes, CellKind kind, bool transposed);

  const CellSettings& settings() const { return settings_; }
  int64_t directions() const { return directions_; }
  int64_t Steps(Tensors in) const { return in[kX].dim(batch_first_); }
  int64_t Batch(Tensors in) const { return in[kX].dim(!batch_first_); }
  int64_t HiddenSize(Tensors in) const { return in[kR].dim(transposed_ ? 1 : 2); }
  int64_t Width(Tensors in) const { return settings_.gates() * HiddenSize(in); }
  int64_t Length(Tensors in, int64_t row) const {
    return in.has(kLengths) ? in[kLengths].data<int32_t>()[row] : Steps(in);
  }
  // Where a step of a row of the batch is among the rows of X.
  int64_t RowOfX(Tensors in, int64_t row, int64_t time) const {
    return batch_first_ ? row * Steps(in) + time : time * Batch(in) + row;
  }

  // Wb, or null.
  template <typename T>
  const T* InputBias(Tensors in, int64_t direction) const {
    return in.has(kB) ? in[kB].data<T>() + 2 * direction * Width(in) : nullptr;
  }

  template <typename T>
  State<T> TakeState(Scratch& scratch, Tensors in) const {
    return {scratch.Take<T>({directions_, Steps(in), Batch(in), Width(in)}),
            scratch.Take<T>({directions_, Batch(in), HiddenSize(in)}),
            scratch.Take<T>({directions_, Batch(in), HiddenSize(in)}),
            scratch.Take<T>({directions_, Batch(in), Width(in)})};
  }

  // Makes the outputs from `state.inputs`. T is float or double.
  template <typename T>
  void Unroll(const RunContext& c, const State<T>& state,
              absl::FunctionRef<void(const StateProduct<T>&)> multiply) const;

 private:
  enum class Direction : uint8_t { kForward, kReverse, kBoth };

  // Run, once the lengths are checked.
  virtual void Compute(const RunContext& c) const = 0;

  template <typename T>
  void UnrollRows(const RunContext& c, const State<T>& arrays, const Cell<T>& cell, int64_t d,
                  Range rows) const;

  CellSettings settings_;
  Direction direction_;
  int64_t directions_;
  bool batch_first_;
  bool transposed_;
  std::optional<int64_t> hidden_size_;
  std::vector<GateFunction> functions_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_RECURRENT_LAYER_H_

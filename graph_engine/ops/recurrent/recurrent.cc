// RNN, GRU and LSTM.
#include "graph_engine/ops/real.h"
#include "graph_engine/ops/recurrent/layer.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

using kernels::PackedSize;

class Recurrent : public RecurrentLayer {
 public:
  Recurrent(AttributeReader& attributes, CellKind kind)
      : RecurrentLayer(attributes, kind, /*transposed=*/false) {}

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    const Tensor& w = in[input].value;
    if ((input != kW && input != kR) || w.rank() != 3 || w.size() == 0) return Tensor();
    SLUICE_ASSIGN_OR_RETURN(Tensor packed,
                            Tensor::Allocate(w.dtype(), {w.dim(0), Packing(w, input).size}));
    VisitReal(w.dtype(), [&]<typename T>() { PackWeights(w, input, packed.data<T>()); });
    return packed;
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int /*threads*/) const override {
    Scratch scratch;
    VisitReal(in[kX].dtype(), [&]<typename T>() { TakeArrays<T>(scratch, in); });
    return scratch.bytes();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs packed) const override {
    const DType dtype = in[kX].dtype();
    return Computing(KernelFor(dtype, GemmKernel(IsPacked(packed, kW) && IsPacked(packed, kR))),
                     dtype, {2, Steps(in), Batch(in), in[kW].size() + in[kR].size()});
  }

 private:
  // One direction of W or R is packed as its first `rows` rows, and then the rest.
  struct PackedLayout {
    int64_t rows;
    int64_t rest;
    int64_t size;
  };

  template <typename T>
  struct Arrays {
    T* w;  // Unused if W is constant.
    T* r;
    State<T> state;
  };

  PackedLayout Packing(const Tensor& w, size_t input) const {
    const int64_t rows =
        input == kW ? w.dim(1) : w.dim(1) / settings().gates() * settings().direct_gates();
    const int64_t rest = PackedSize(w.dim(2), rows);
    return {rows, rest, rest + PackedSize(w.dim(2), w.dim(1) - rows)};
  }

  template <typename T>
  void PackWeights(const Tensor& w, size_t input, T* to) const {
    const PackedLayout layout = Packing(w, input);
    const int64_t depth = w.dim(2);
    for (int64_t d = 0; d < w.dim(0); ++d, to += layout.size) {
      const T* from = w.data<T>() + d * w.dim(1) * depth;
      kernels::PackRows({from, layout.rows, depth, depth}, true, to);
      kernels::PackRows({from + layout.rows * depth, w.dim(1) - layout.rows, depth, depth}, true,
                        to + layout.rest);
    }
  }

  template <typename T>
  Arrays<T> TakeArrays(Scratch& scratch, Tensors in) const {
    return {scratch.Take<T>({directions(), Packing(in[kW], kW).size}),
            scratch.Take<T>({directions(), Packing(in[kR], kR).size}), TakeState<T>(scratch, in)};
  }

  void Compute(const RunContext& c) const override {
    VisitReal(c.in[kX].dtype(), [&]<typename T>() { ComputeAs<T>(c); });
  }

  template <typename T>
  void ComputeAs(const RunContext& c) const {
    Scratch scratch(c.scratch);
    const Arrays<T> arrays = TakeArrays<T>(scratch, c.in);
    const auto packed = [&](Input input, T* storage) -> const T* {
      if (c.Packed<T>(input)) return c.Packed<T>(input);
      PackWeights(c.in[input], input, storage);
      return storage;
    };
    const Tensor& x = c.in[kX];
    const int64_t rows = x.dim(0) * x.dim(1);
    const int64_t width = Width(c.in);
    const T* w = packed(kW, arrays.w);
    for (int64_t d = 0; d < directions(); ++d) {
      kernels::MultiplyRows({x.data<T>(), rows, x.dim(2), x.dim(2)},
                            w + d * Packing(c.in[kW], kW).size, InputBias<T>(c.in, d),
                            {arrays.state.inputs + d * rows * width, rows, width, width}, c.pool);
    }
    const T* r = packed(kR, arrays.r);
    const PackedLayout layout = Packing(c.in[kR], kR);
    Unroll<T>(c, arrays.state, [&](const StateProduct<T>& p) {
      kernels::MultiplyRows(p.state,
                            r + p.direction * layout.size + (p.first > 0 ? layout.rest : 0), p.bias,
                            p.out, p.pool);
    });
  }
};

constexpr std::string_view kOneState = "real, real, real, real?, int32?, real? -> real, real?";

const Registration kOperators[] = {
    Register<Recurrent>("RNN", kOneState, CellKind::kRnn),
    Register<Recurrent>("GRU", kOneState, CellKind::kGru),
    Register<Recurrent>(
        "LSTM", "real, real, real, real?, int32?, real?, real?, real? -> real, real?, real?",
        CellKind::kLstm),
};

}  // namespace
}  // namespace sluice

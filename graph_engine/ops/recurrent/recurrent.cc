// RNN, GRU and LSTM. The inputs of all steps are multiplied at once. Then each task takes some rows
// of the batch through the whole sequence in one direction.
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "graph_engine/ops/real.h"
#include "graph_engine/ops/recurrent/cell.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scratch.h"
#include "graph_engine/ops/shapes.h"

namespace sluice {
namespace {

using kernels::PackedSize;

enum Input : size_t { kX, kW, kR, kB, kLengths, kInitialH, kInitialC, kP };
enum Output : size_t { kY, kFinalH, kFinalC };
enum class Direction : uint8_t { kForward, kReverse, kBoth };

class Recurrent : public Operator {
 public:
  Recurrent(AttributeReader& attributes, CellKind kind)
      : settings_({kind, attributes.Find<float>("clip")}),
        direction_(
            attributes.Choice<Direction>("direction", {"forward", "reverse", "bidirectional"})),
        directions_(direction_ == Direction::kBoth ? 2 : 1),
        batch_first_(attributes.Flag("layout")),
        hidden_size_(attributes.Find<int64_t>("hidden_size")) {
    if (settings_.clip && !(*settings_.clip > 0)) {
      attributes.Fail(InvalidArgument("clip: expected a positive number, found ", *settings_.clip));
    }
    if (kind == CellKind::kRnn) {
      functions_ = GateFunction::Read(attributes, {"Tanh"}, directions_);
    } else if (kind == CellKind::kGru) {
      functions_ = GateFunction::Read(attributes, {"Sigmoid", "Tanh"}, directions_);
      settings_.linear_before_reset = attributes.Flag("linear_before_reset");
    } else {
      functions_ = GateFunction::Read(attributes, {"Sigmoid", "Tanh", "Tanh"}, directions_);
      settings_.input_forget = attributes.Flag("input_forget");
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("X", in[kX], 3, 3));
    SLUICE_RETURN_IF_ERROR(CheckRank("R", in[kR], 3, 3));
    const Dim& steps = in[kX].dim(batch_first_);
    const Dim& batch = in[kX].dim(!batch_first_);
    const Dim size = hidden_size_ ? *hidden_size_ : in[kR].dim(2);
    const Dim width = size * settings_.gates();
    const Dims state =
        batch_first_ ? Dims{batch, directions_, size} : Dims{directions_, batch, size};
    const std::pair<std::string_view, Dims> expected[] = {
        {"W", {directions_, width, in[kX].dim(2)}},
        {"R", {directions_, width, size}},
        {"B", {directions_, width * 2}},
        {"sequence_lens", {batch}},
        {"initial_h", state},
        {"initial_c", state},
        {"P", {directions_, size * 3}},
    };
    for (size_t i = kW; i < in.size(); ++i) {
      const auto& [name, dims] = expected[i - kW];
      if (in.has(i)) SLUICE_RETURN_IF_ERROR(CheckDims(name, in[i], dims));
    }
    for (size_t i = 0; i < out.size(); ++i) {
      out[i].dims = state;
      if (i == kY) out[i].dims->insert(out[i].dims->begin() + batch_first_, steps);
    }
    return absl::OkStatus();
  }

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

  absl::Status Run(const RunContext& c) const override {
    const int64_t steps = c.in[kX].dim(batch_first_);
    for (int64_t row = 0; row < c.in[kX].dim(!batch_first_); ++row) {
      if (const int64_t length = Length(c.in, row); length < 0 || length > steps) {
        return InvalidArgument("sequence_lens: expected 0 to ", steps, ", found ", length);
      }
    }
    VisitReal(c.in[kX].dtype(), [&]<typename T>() { Compute<T>(c); });
    return absl::OkStatus();
  }

 private:
  // One direction of W or R is packed as its first `rows` rows, and then the rest.
  struct PackedLayout {
    int64_t rows;
    int64_t rest;
    int64_t size;
  };

  // All are by direction, and the last three then by row.
  template <typename T>
  struct Arrays {
    T* w;  // Unused if W is constant.
    T* r;
    T* inputs;  // X W + Wb, with the rows of X.
    T* hidden;
    T* memory;
    T* work;
  };

  PackedLayout Packing(const Tensor& w, size_t input) const {
    const int64_t rows =
        input == kW ? w.dim(1) : w.dim(1) / settings_.gates() * settings_.direct_gates();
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
    const int64_t batch = in[kX].dim(!batch_first_);
    return {scratch.Take<T>({directions_, Packing(in[kW], kW).size}),
            scratch.Take<T>({directions_, Packing(in[kR], kR).size}),
            scratch.Take<T>({directions_, in[kX].dim(0), in[kX].dim(1), in[kR].dim(1)}),
            scratch.Take<T>({directions_, batch, in[kR].dim(2)}),
            scratch.Take<T>({directions_, batch, in[kR].dim(2)}),
            scratch.Take<T>({directions_, batch, in[kR].dim(1)})};
  }

  int64_t Length(Tensors in, int64_t row) const {
    return in.has(kLengths) ? in[kLengths].data<int32_t>()[row] : in[kX].dim(batch_first_);
  }

  template <typename T>
  void Compute(const RunContext& c) const {
    Scratch scratch(c.scratch);
    const Arrays<T> arrays = TakeArrays<T>(scratch, c.in);
    const auto packed = [&](Input input, T* storage) -> const T* {
      if (c.Packed<T>(input)) return c.Packed<T>(input);
      PackWeights(c.in[input], input, storage);
      return storage;
    };
    const auto part = [&](Input input, int64_t offset) -> const T* {
      return c.in.has(input) ? c.in[input].data<T>() + offset : nullptr;
    };
    const Tensor& x = c.in[kX];
    const int64_t rows = x.dim(0) * x.dim(1);
    const int64_t width = c.in[kR].dim(1);
    const int64_t size = c.in[kR].dim(2);
    const T* w = packed(kW, arrays.w);
    for (int64_t d = 0; d < directions_; ++d) {
      kernels::MultiplyRows({x.data<T>(), rows, x.dim(2), x.dim(2)},
                            w + d * Packing(c.in[kW], kW).size, part(kB, 2 * d * width),
                            {arrays.inputs + d * rows * width, rows, width, width}, c.pool);
    }

    // A task has at least the six rows of one of Gemm's tiles. A lone one shares out each product.
    const int64_t batch = x.dim(!batch_first_);
    const int64_t parts = std::clamp<int64_t>(batch / 6, 1, CeilDiv(c.pool.threads(), directions_));
    const T* r = packed(kR, arrays.r);
    const PackedLayout layout = Packing(c.in[kR], kR);
    c.pool.ForEach(directions_ * parts, [&](int64_t task, int /*thread*/) {
      const int64_t d = task / parts;
      const Cell<T> cell = {.settings = settings_,
                            .functions = &functions_[d * functions_.size() / directions_],
                            .size = size,
                            .weights = r + d * layout.size,
                            .late_weights = r + d * layout.size + layout.rest,
                            .bias = part(kB, (2 * d + 1) * width),
                            .peepholes = part(kP, 3 * d * size)};
      Unroll(c, arrays, cell, d, EvenPart(batch, parts, task % parts));
    });
  }

  template <typename T>
  void Unroll(const RunContext& c, const Arrays<T>& arrays, const Cell<T>& cell, int64_t d,
              Range rows) const {
    const int64_t steps = c.in[kX].dim(batch_first_);
    const int64_t batch = c.in[kX].dim(!batch_first_);
    const int64_t size = cell.size;
    const int64_t width = settings_.gates() * size;
    T* hidden = arrays.hidden + d * batch * size;
    T* memory = arrays.memory + d * batch * size;
    const auto in_state = [&](int64_t row) {
      return (batch_first_ ? row * directions_ + d : d * batch + row) * size;
    };
    const auto in_y = [&](int64_t row, int64_t time) {
      return c.out[kY].data<T>() + (batch_first_
                                        ? ((row * steps + time) * directions_ + d) * size
                                        : time * directions_ * batch * size + in_state(row));
    };
    // Each row is reversed within its own length. After that, time is negative.
    const auto time_of = [&](int64_t row, int64_t step) {
      const int64_t left = Length(c.in, row) - 1 - step;
      return left < 0 || d == 1 || direction_ == Direction::kReverse ? left : step;
    };
    const auto copy_or_clear = [&](const T* from, T* to) {
      from ? std::copy_n(from, size, to) : std::fill_n(to, size, 0);
    };

    int64_t longest = 0;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      // As in ONNX Runtime, a row with no steps ends with zeros.
      const int64_t length = Length(c.in, row);
      for (const auto& [input, state] : {std::pair(kInitialH, hidden), {kInitialC, memory}}) {
        copy_or_clear(c.in.has(input) && length > 0 ? c.in[input].template data<T>() + in_state(row)
                                                    : nullptr,
                      state + row * size);
      }
      for (int64_t time = length; time < steps; ++time) copy_or_clear(nullptr, in_y(row, time));
      longest = std::max(longest, length);
    }
    for (int64_t step = 0; step < longest; ++step) {
      const auto input = [&](int64_t i) -> const T* {
        const int64_t row = rows.begin + i;
        const int64_t time = time_of(row, step);
        if (time < 0) return nullptr;
        const int64_t x_row = batch_first_ ? row * steps + time : time * batch + row;
        return arrays.inputs + (d * steps * batch + x_row) * width;
      };
      cell.Step(rows.size(), input, hidden + rows.begin * size, memory + rows.begin * size,
                arrays.work + (d * batch + rows.begin) * width, c.pool);
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        const int64_t time = time_of(row, step);
        if (time >= 0) std::copy_n(hidden + row * size, size, in_y(row, time));
      }
    }
    for (const auto& [output, state] : {std::pair(kFinalH, hidden), {kFinalC, memory}}) {
      for (int64_t row = rows.begin; c.out.has(output) && row < rows.end; ++row) {
        std::copy_n(state + row * size, size, c.out[output].template data<T>() + in_state(row));
      }
    }
  }

  CellSettings settings_;
  Direction direction_;
  int64_t directions_;
  bool batch_first_;
  std::optional<int64_t> hidden_size_;
  std::vector<GateFunction> functions_;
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

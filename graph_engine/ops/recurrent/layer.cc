#include "graph_engine/ops/recurrent/layer.h"

#include <algorithm>
#include <utility>

#include "graph_engine/ops/shapes.h"

namespace sluice {
namespace {

enum Output : size_t { kY, kFinalH, kFinalC };

}  // namespace

RecurrentLayer::RecurrentLayer(AttributeReader& attributes, CellKind kind, bool transposed)
    : settings_({kind, attributes.Find<float>("clip")}),
      direction_(
          attributes.Choice<Direction>("direction", {"forward", "reverse", "bidirectional"})),
      directions_(direction_ == Direction::kBoth ? 2 : 1),
      batch_first_(attributes.Flag("layout")),
      transposed_(transposed),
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

absl::Status RecurrentLayer::Infer(InputTypes in, OutputTypes out) const {
  SLUICE_RETURN_IF_ERROR(CheckRank("X", in[kX], 3, 3));
  SLUICE_RETURN_IF_ERROR(CheckRank("R", in[kR], 3, 3));
  const Dim& steps = in[kX].dim(batch_first_);
  const Dim& batch = in[kX].dim(!batch_first_);
  const Dim size = hidden_size_ ? *hidden_size_ : in[kR].dim(transposed_ ? 1 : 2);
  const Dim width = size * settings_.gates();
  const Dims state = batch_first_ ? Dims{batch, directions_, size} : Dims{directions_, batch, size};
  const auto weights = [&](const Dim& depth) {
    return transposed_ ? Dims{directions_, depth, width} : Dims{directions_, width, depth};
  };
  const std::pair<std::string_view, Dims> expected[] = {
      {"W", weights(in[kX].dim(2))},  {"R", weights(size)}, {"B", {directions_, width * 2}},
      {"sequence_lens", {batch}},     {"initial_h", state}, {"initial_c", state},
      {"P", {directions_, size * 3}},
  };
  for (size_t i = kW; i <= kP; ++i) {
    const auto& [name, dims] = expected[i - kW];
    if (in.has(i)) SLUICE_RETURN_IF_ERROR(CheckDims(name, in[i], dims));
  }
  for (size_t i = 0; i < out.size(); ++i) {
    out[i].dims = state;
    if (i == kY) out[i].dims->insert(out[i].dims->begin() + batch_first_, steps);
  }
  return absl::OkStatus();
}

absl::Status RecurrentLayer::Run(const RunContext& c) const {
  const int64_t steps = Steps(c.in);
  for (int64_t row = 0; row < Batch(c.in); ++row) {
    if (const int64_t length = Length(c.in, row); length < 0 || length > steps) {
      return InvalidArgument("sequence_lens: expected 0 to ", steps, ", found ", length);
    }
  }
  Compute(c);
  return absl::OkStatus();
}

template <typename T>
void RecurrentLayer::Unroll(const RunContext& c, const State<T>& state,
                            absl::FunctionRef<void(const StateProduct<T>&)> multiply) const {
  // A task has at least the six rows of one of Gemm's tiles. A lone one shares out each product.
  const int64_t batch = Batch(c.in);
  const int64_t parts = std::clamp<int64_t>(batch / 6, 1, CeilDiv(c.pool.threads(), directions_));
  const int64_t tasks = directions_ * parts;
  const int64_t size = HiddenSize(c.in);
  const auto run_task = [&](int64_t task, int thread, ThreadPool& pool) {
    const int64_t d = task / parts;
    const auto product = [&](kernels::Rows<const T> rows, int64_t first, kernels::Rows<T> out) {
      const T* bias = InputBias<T>(c.in, d);  // Rb follows Wb.
      multiply({d, first, rows, bias ? bias + Width(c.in) + first : nullptr, out, thread, pool});
    };
    const Cell<T> cell = {.settings = settings_,
                          .functions = &functions_[d * functions_.size() / directions_],
                          .size = size,
                          .peepholes = c.in.has(kP) ? c.in[kP].data<T>() + 3 * d * size : nullptr,
                          .multiply = product};
    UnrollRows(c, state, cell, d, EvenPart(batch, parts, task % parts));
  };
  if (tasks == 1) return run_task(0, 0, c.pool);
  c.pool.ForEach(tasks,
                 [&](int64_t task, int thread) { run_task(task, thread, ThreadPool::Serial()); });
}

template <typename T>
void RecurrentLayer::UnrollRows(const RunContext& c, const State<T>& arrays, const Cell<T>& cell,
                                int64_t d, Range rows) const {
  const int64_t steps = Steps(c.in);
  const int64_t batch = Batch(c.in);
  const int64_t size = cell.size;
  const int64_t width = settings_.gates() * size;
  T* hidden = arrays.hidden + d * batch * size;
  T* memory = arrays.memory + d * batch * size;
  const auto in_state = [&](int64_t row) {
    return (batch_first_ ? row * directions_ + d : d * batch + row) * size;
  };
  const auto in_y = [&](int64_t row, int64_t time) {
    return c.out[kY].data<T>() + (batch_first_ ? ((row * steps + time) * directions_ + d) * size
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
      copy_or_clear(
          c.in.has(input) && length > 0 ? c.in[input].template data<T>() + in_state(row) : nullptr,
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
      return arrays.inputs + (d * steps * batch + RowOfX(c.in, row, time)) * width;
    };
    cell.Step(rows.size(), input, hidden + rows.begin * size, memory + rows.begin * size,
              arrays.work + (d * batch + rows.begin) * width);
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

template void RecurrentLayer::Unroll(const RunContext&, const State<float>&,
                                     absl::FunctionRef<void(const StateProduct<float>&)>) const;
template void RecurrentLayer::Unroll(const RunContext&, const State<double>&,
                                     absl::FunctionRef<void(const StateProduct<double>&)>) const;

}  // namespace sluice

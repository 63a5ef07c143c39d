// One step of a recurrent layer, for some rows of a batch in one direction.
#ifndef SLUICE_GRAPH_ENGINE_OPS_RECURRENT_CELL_H_
#define SLUICE_GRAPH_ENGINE_OPS_RECURRENT_CELL_H_

#include <algorithm>
#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "graph_engine/ops/recurrent/gate_function.h"
#include "runtime/kernels/real_gemm.h"

namespace sluice {

enum class CellKind : uint8_t { kRnn, kGru, kLstm };

struct CellSettings {
  CellKind kind;
  std::optional<float> clip;
  bool linear_before_reset = false;  // Of GRU.
  bool input_forget = false;         // Of LSTM.

  int64_t gates() const { return kind == CellKind::kRnn ? 1 : kind == CellKind::kGru ? 3 : 4; }
  // The gates that multiply the state itself. The last of a GRU waits for its reset gate.
  int64_t direct_gates() const {
    return kind == CellKind::kGru && !linear_before_reset ? 2 : gates();
  }
};

template <typename T>
struct Cell {
  const CellSettings& settings;
  const GateFunction* functions;  // f, g and h.
  int64_t size;                   // Of the hidden state.
  const T* peepholes;             // May be null.
  // out = state R + Rb, for the columns from `first` on: those of the direct gates, or the others.
  absl::FunctionRef<void(kernels::Rows<const T> state, int64_t first, kernels::Rows<T> out)>
      multiply;

  // Advances `rows` rows of `hidden`, and of `memory` for an LSTM. `input(row)` gives X W + Wb, or
  // null to leave that row as it is. `work` has room for the gates of each row.
  template <typename Input>
  void Step(int64_t rows, const Input& input, T* hidden, T* memory, T* work) const {
    const int64_t width = settings.gates() * size;
    const int64_t direct = settings.direct_gates() * size;
    const auto each = [&](auto body) {
      for (int64_t row = 0; row < rows; ++row) {
        if (const T* x = input(row)) body(x, work + row * width, row * size);
      }
    };
    multiply({hidden, rows, size, size}, 0, {work, rows, direct, width});
    if (settings.kind == CellKind::kRnn) {
      return each([&](const T* x, T* gate, int64_t at) {
        Open(functions[0], x, gate, size);
        std::copy_n(gate, size, hidden + at);
      });
    }
    if (settings.kind == CellKind::kLstm) {
      return each(
          [&](const T* x, T* gates, int64_t at) { Lstm(x, gates, hidden + at, memory + at); });
    }
    // The gates of a GRU are update, reset and candidate.
    each([&](const T* x, T* gates, int64_t at) {
      Open(functions[0], x, gates, 2 * size);
      T* reset = gates + size;
      settings.linear_before_reset ? Times(reset, gates + 2 * size) : Times(hidden + at, reset);
    });
    if (!settings.linear_before_reset) {
      multiply({work + size, rows, size, width}, direct, {work + direct, rows, size, width});
    }
    each([&](const T* x, T* update, int64_t at) {
      T* candidate = update + 2 * size;
      Open(functions[1], x + 2 * size, candidate, size);
      T* h = hidden + at;
      for (int64_t i = 0; i < size; ++i) h[i] = (1 - update[i]) * candidate[i] + update[i] * h[i];
    });
  }

 private:
  // gates = function(clip(gates + x))
  void Open(const GateFunction& function, const T* x, T* gates, int64_t count) const {
    for (int64_t i = 0; i < count; ++i) gates[i] += x[i];
    if (settings.clip) {
      const T limit = *settings.clip;
      for (int64_t i = 0; i < count; ++i) gates[i] = std::clamp(gates[i], -limit, limit);
    }
    function(gates, count);
  }

  void Times(const T* factors, T* values) const {
    for (int64_t i = 0; i < size; ++i) values[i] *= factors[i];
  }

  void Lstm(const T* x, T* gates, T* hidden, T* memory) const {
    enum Gate : uint8_t { kInput, kOutput, kForget, kCandidate };
    const auto open = [&](Gate which) {
      T* gate = gates + which * size;
      if (peepholes && which != kCandidate) {
        for (int64_t i = 0; i < size; ++i) gate[i] += peepholes[which * size + i] * memory[i];
      }
      Open(functions[which == kCandidate], x + which * size, gate, size);
      return gate;
    };
    const T* in = open(kInput);
    T* forget = open(kForget);
    const T* candidate = open(kCandidate);
    for (int64_t i = 0; settings.input_forget && i < size; ++i) forget[i] = 1 - in[i];
    for (int64_t i = 0; i < size; ++i) memory[i] = forget[i] * memory[i] + in[i] * candidate[i];
    // As in ONNX Runtime, `clip` bounds the gates and not the memory.
    std::copy_n(memory, size, hidden);
    functions[2](hidden, size);
    Times(open(kOutput), hidden);
  }
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_RECURRENT_CELL_H_

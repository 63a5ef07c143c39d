// The base of the element-wise operators on two or more broadcast tensors.
#ifndef SLUICE_GRAPH_ENGINE_OPS_MATH_BROADCAST_H_
#define SLUICE_GRAPH_ENGINE_OPS_MATH_BROADCAST_H_

#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>

#include "absl/functional/function_ref.h"
#include "graph_engine/ops/attribute_reader.h"
#include "graph_engine/ops/operator.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/arithmetic.h"

namespace sluice {

// A stretch of the output. Each step is 0 or 1.
struct Stretch {
  DType a_type, b_type;
  const void* a;
  int64_t a_step;
  const void* b;
  int64_t b_step;
  void* out;
  int64_t count;

  template <typename A, typename B, typename Function>
  void Apply(Function function) const {
    const Stretch s = *this;  // A copy cannot be changed by the stores, so the loop vectorises.
    const auto* left = static_cast<const A*>(s.a);
    const auto* right = static_cast<const B*>(s.b);
    auto* to = static_cast<decltype(function(*left, *right))*>(s.out);
    for (int64_t i = 0; i < s.count; ++i) to[i] = function(left[i * s.a_step], right[i * s.b_step]);
  }
};

// `kFunction` need only be defined for the plain types that the signature allows.
template <auto kFunction>
void AnyType(const Stretch& s) {
  VisitDType(s.a_type, [&]<typename T>() {
    if constexpr (std::is_invocable_v<decltype(kFunction), T, T>) s.Apply<T, T>(kFunction);
  });
}

absl::Status InferBroadcast(InputTypes in, TensorType& out);

// If the inputs' elements are tracked, sets each of the output's to `element` of the matching ones.
void TrackElements(InputTypes in, TensorType& out,
                   absl::FunctionRef<Dim(std::span<const Dim>)> element);

// More than two inputs are combined from left to right.
class Binary : public Operator {
 public:
  using Loop = void (*)(const Stretch&);
  // What the operator does to the elements of shapes, if it is one that models use on them.
  using ElementRule = Dim (*)(const Dim&, const Dim&);

  // `kernel`, if given, stands in for `loop` on float32.
  Binary(AttributeReader& /*attributes*/, Loop loop, ElementRule rule = nullptr,
         std::optional<kernels::Arithmetic> kernel = std::nullopt)
      : loop_(loop), rule_(rule), kernel_(kernel) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override;
  Work WorkOf(Tensors in, Tensors out, PackedInputs packed) const override;
  absl::Status Run(const RunContext& c) const override;

 private:
  bool IsVectorised(DType dtype) const { return kernel_ && dtype == DType::kFloat32; }
  void Combine(const Tensor& a, const Tensor& b, const Tensor& out, ThreadPool& pool) const;

  Loop loop_;
  ElementRule rule_;
  std::optional<kernels::Arithmetic> kernel_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_MATH_BROADCAST_H_

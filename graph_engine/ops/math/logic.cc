// Comparisons, operators on bits, and choosing by a condition.
#include <concepts>
#include <functional>
#include <utility>

#include "graph_engine/ops/math/broadcast.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/loop_nest.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

void EqualLoop(const Stretch& s) {
  if (s.a_type != DType::kString) return AnyType<std::equal_to{}>(s);
  s.Apply<std::string_view, std::string_view>(std::equal_to{});
}

Dim EqualElement(const Dim& a, const Dim& b) {
  if (a == b) return 1;
  const bool apart = (a - b - 1).IsProvablyNonNegative() || (b - a - 1).IsProvablyNonNegative();
  return apart ? 0 : Dim::Unknown();
}

constexpr auto kAnd = []<std::integral T>(T a, T b) -> T { return a & b; };
constexpr auto kOr = []<std::integral T>(T a, T b) -> T { return a | b; };
constexpr auto kXor = []<std::integral T>(T a, T b) -> T { return a ^ b; };

// Any other count shifts out every bit. A negative one is large as an unsigned number.
template <typename T>
bool IsWithinWidth(T count) {
  return Convert<uint64_t>(count) < 8 * sizeof(T);
}

constexpr auto kShiftLeft = []<typename T>(T a, T count) -> T
  requires kIsInteger<T>
{ return IsWithinWidth(count) ? Convert<uint64_t>(a) << count : 0; };

constexpr auto kShiftRight = []<typename T>(T a, T count) -> T
  requires kIsInteger<T>
{ return IsWithinWidth(count) ? a >> count : -T{std::cmp_less(a, 0)}; };

class BitShift : public Binary {
 public:
  explicit BitShift(AttributeReader& attributes)
      : Binary(attributes, attributes.Choice<int>("direction", {"LEFT", "RIGHT"}) == 0
                               ? AnyType<kShiftLeft>
                               : AnyType<kShiftRight>) {
    attributes.Require<std::string>("direction");
  }
};

class Where : public Operator {
 public:
  explicit Where(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(InferBroadcast(in, out[0]));
    TrackElements(in, out[0], [](std::span<const Dim> x) {
      if (x[0] == 1 || x[1] == x[2]) return x[1];
      return x[0] == 0 ? x[2] : Dim::Unknown();
    });
    return absl::OkStatus();
  }

  Work WorkOf(Tensors /*in*/, Tensors out, PackedInputs /*packed*/) const override {
    return Computing("plain", out[0].dtype(), {out[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& out = c.out[0];
    const auto strides = [&](const Tensor& t) {
      return kernels::BroadcastStrides(t.shape(), out.rank());
    };
    const kernels::LoopNest<4> nest(
        out.shape(), {strides(c.in[0]), strides(c.in[1]), strides(c.in[2]), strides(out)});
    const auto steps = nest.inner_steps();
    nest.ForEachRun(c.pool, [&](auto offsets, int64_t count) {
      VisitOpaque(out.dtype(), [&]<typename T>() {
        const bool* condition = c.in[0].data<bool>() + offsets[0];
        const T* yes = c.in[1].data<T>() + offsets[1];
        const T* no = c.in[2].data<T>() + offsets[2];
        T* to = out.data<T>() + offsets[3];
        for (int64_t i = 0; i < count; ++i) {
          to[i] = condition[i * steps[0]] ? yes[i * steps[1]] : no[i * steps[2]];
        }
      });
    });
    return absl::OkStatus();
  }
};

constexpr std::string_view kComparison = "number, number -> bool";
constexpr std::string_view kLogic = "bool, bool -> bool";
constexpr std::string_view kBits = "integer, integer -> integer";

const Registration kOperators[] = {
    Register<Binary>("Equal", "plain|string, plain|string -> bool", EqualLoop, EqualElement),
    Register<Binary>("Less", kComparison, AnyType<std::less{}>),
    Register<Binary>("LessOrEqual", kComparison, AnyType<std::less_equal{}>),
    Register<Binary>("Greater", kComparison, AnyType<std::greater{}>),
    Register<Binary>("GreaterOrEqual", kComparison, AnyType<std::greater_equal{}>),
    Register<Binary>("And", kLogic, AnyType<kAnd>),
    Register<Binary>("Or", kLogic, AnyType<kOr>),
    Register<Binary>("Xor", kLogic, AnyType<kXor>),
    Register<Binary>("BitwiseAnd", kBits, AnyType<kAnd>),
    Register<Binary>("BitwiseOr", kBits, AnyType<kOr>),
    Register<Binary>("BitwiseXor", kBits, AnyType<kXor>),
    Register<BitShift>("BitShift", kBits),
    Register<Where>("Where", "bool, any, any -> any"),
};

}  // namespace
}  // namespace sluice

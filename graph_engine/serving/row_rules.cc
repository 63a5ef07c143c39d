#include "graph_engine/serving/row_rules.h"

#include <algorithm>
#include <numeric>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_split.h"
#include "graph_engine/ops/shapes.h"

namespace sluice::serving {
namespace {

using Axis = std::optional<int64_t>;

struct Question {
  int64_t rank() const { return step.in(input).rank(); }
  int64_t AxisAttribute(int64_t fallback) const {
    return FromFront(step.Int("axis", fallback), step.in(0).rank());
  }
  // Those that a constant input lists, from the front.
  std::optional<Shape> Axes(size_t list) const {
    std::optional<Shape> axes = step.has(list) ? step.in(list).StaticIntegers() : std::nullopt;
    if (!axes) return axes;
    for (int64_t& each : *axes) each = FromFront(each, rank());
    return axes;
  }
  Axis SameIf(bool condition) const { return condition ? Axis(axis) : std::nullopt; }

  const TypedStep& step;
  size_t input;
  int64_t axis;
  size_t output;
};

Axis Broadcasting(const Question& q) { return q.axis + q.step.out(q.output).rank() - q.rank(); }

Axis FirstInputAsItIs(const Question& q) { return q.SameIf(q.input == 0); }

// Images, or rows of features.
Axis Items(const Question& q) {
  return q.SameIf(q.input == 0 && q.axis == 0 && q.rank() >= 2 && !q.step.Int("training_mode", 0));
}

Axis Attention(const Question& q) { return Broadcasting(q) == 0 ? Axis(0) : std::nullopt; }

// Its weights are constant, so any other input is an image or a residual.
Axis FusedConv(const Question& q) {
  return q.SameIf(q.axis == 0 && !q.step.plan.values[q.step.step.inputs[q.input]].is_constant);
}

Axis Linear(const Question& q) {
  return q.input != 1 && q.axis + 1 < q.rank() ? Broadcasting(q) : std::nullopt;
}

Axis Gemm(const Question& q) { return q.step.Int("transA", 0) ? std::nullopt : Linear(q); }

Axis MatMul(const Question& q) {
  if (q.input > 1 || q.step.in(0).rank() < 2 || q.step.in(1).rank() < 2) return std::nullopt;
  return q.axis + 1 + static_cast<int64_t>(q.input) < q.rank() ? Broadcasting(q) : std::nullopt;
}

template <int64_t kDefaultAxis>
Axis AlongAnotherAxis(const Question& q) {
  return q.SameIf(q.input == 0 && q.axis != q.AxisAttribute(kDefaultAxis));
}

Axis Concat(const Question& q) { return q.SameIf(q.axis != q.AxisAttribute(0)); }

Axis BeforeTheAxis(const Question& q) {
  return q.SameIf(q.input == 0 && q.axis < q.AxisAttribute(-1));
}

Axis Reduced(const Question& q, const std::optional<Shape>& axes) {
  if (q.input != 0 || !axes || axes->empty() || std::ranges::count(*axes, q.axis) > 0)
    return std::nullopt;
  if (q.step.out().rank() == q.rank()) return q.axis;
  return q.axis - std::ranges::count_if(*axes, [&](int64_t each) { return each < q.axis; });
}

Axis Reduce(const Question& q) { return Reduced(q, q.Axes(1)); }
Axis ArgExtreme(const Question& q) { return Reduced(q, Shape{q.AxisAttribute(0)}); }

Axis Transpose(const Question& q) {
  const Shape* order = FindAttribute<Shape>(q.step.step.attributes, "perm");
  return order ? std::ranges::find(*order, q.axis) - order->begin() : q.rank() - 1 - q.axis;
}

Axis Gather(const Question& q) {
  const int64_t gathered = q.AxisAttribute(0);
  if (q.input == 1) return gathered + q.axis;
  return q.axis > gathered ? Broadcasting(q) : q.SameIf(q.axis < gathered);
}

Axis Slice(const Question& q) {
  const std::optional<Shape> axes = q.Axes(3);
  return q.SameIf(q.input == 0 && axes && std::ranges::count(*axes, q.axis) == 0);
}

Axis Pad(const Question& q) {
  const std::optional<Shape> pads = q.step.in(1).StaticIntegers();
  return q.SameIf(q.input == 0 && !q.step.has(3) && pads && std::ssize(*pads) == 2 * q.rank() &&
                  (*pads)[q.axis] == 0 && (*pads)[q.rank() + q.axis] == 0);
}

// An axis that keeps its size is left alone, unless a region is cropped.
Axis Resize(const Question& q) {
  const auto* mode =
      FindAttribute<std::string>(q.step.step.attributes, "coordinate_transformation_mode");
  return q.SameIf(q.input == 0 && !(mode && mode->starts_with("tf_")) &&
                  q.step.out().dim(q.axis) == q.step.in(0).dim(q.axis));
}

Axis Recurrent(const Question& q) {
  constexpr size_t kLengths = 4, kInitialHidden = 5, kInitialCell = 6;
  const bool is_batch =
      q.input == kLengths ||
      (q.axis == 1 && (q.input == 0 || q.input == kInitialHidden || q.input == kInitialCell));
  return is_batch && !q.step.Int("layout", 0) ? Axis(q.output == 0 ? 2 : 1) : std::nullopt;
}

using Rule = Axis (*)(const Question&);

constexpr std::pair<Rule, std::string_view> kRules[] = {
    {Broadcasting,
     "Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr "
     "BitwiseXor Cast Ceil Celu Clip Cos Cosh Div Elu Equal Erf Exp Expand Floor Gelu Greater "
     "GreaterOrEqual HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Less LessOrEqual Log Max "
     "Mean Min Mish Mod Mul Neg Not Or PRelu Pow Reciprocal Relu Round Selu Shrink Sigmoid Sign "
     "Sin "
     "Sinh Softplus Softsign Sqrt Sub Sum Swish Tan Tanh ThresholdedRelu Where Xor sluice.Silu"},
    {FirstInputAsItIs,
     "DequantizeLinear Dropout QuantizeLinear ai.onnx.ml::Binarizer ai.onnx.ml::LabelEncoder"},
    {Items,
     "AveragePool BatchNormalization Conv ConvTranspose DepthToSpace GlobalAveragePool "
     "GlobalLpPool "
     "GlobalMaxPool GroupNormalization InstanceNormalization LRN LpPool MaxPool QLinearConv "
     "SpaceToDepth sluice.AveragePool sluice.GlobalAveragePool sluice.GlobalMaxPool sluice.MaxPool "
     "ai.onnx.ml::Imputer ai.onnx.ml::LinearClassifier ai.onnx.ml::LinearRegressor "
     "ai.onnx.ml::Normalizer "
     "ai.onnx.ml::SVMClassifier ai.onnx.ml::SVMRegressor ai.onnx.ml::Scaler "
     "ai.onnx.ml::TreeEnsemble "
     "ai.onnx.ml::TreeEnsembleClassifier ai.onnx.ml::TreeEnsembleRegressor"},
    {Attention, "sluice.Attention"},
    {FusedConv, "sluice.Conv sluice.ConvChain sluice.QuantizedConv"},
    {Linear, "sluice.Linear sluice.QuantizedLinear"},
    {Gemm, "Gemm"},
    {MatMul, "MatMul"},
    {AlongAnotherAxis<-1>, "Hardmax LogSoftmax LpNormalization Softmax TopK"},
    {AlongAnotherAxis<0>, "Split"},
    {Concat, "Concat"},
    {BeforeTheAxis, "LayerNormalization RMSNormalization"},
    {Reduce,
     "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSum ReduceSumSquare"},
    {ArgExtreme, "ArgMax ArgMin"},
    {Transpose, "Transpose"},
    {Gather, "Gather"},
    {Slice, "Slice"},
    {Pad, "Pad"},
    {Resize, "Resize"},
    {Recurrent, "GRU LSTM RNN"},
};

}  // namespace

std::optional<int64_t> FollowAxis(const TypedStep& step, size_t input, int64_t axis,
                                  size_t output) {
  static const auto& rules = *[] {
    auto* table = new absl::flat_hash_map<std::string_view, Rule>;
    for (const auto& [rule, names] : kRules) {
      for (const std::string_view name : absl::StrSplit(names, ' ')) table->emplace(name, rule);
    }
    return table;
  }();
  // The places of the maxima count from the start of the batch.
  if (step.step.op_name.ends_with("MaxPool") && output > 0) return std::nullopt;
  const auto found = rules.find(step.step.op_name);
  return found == rules.end() ? std::nullopt : found->second({step, input, axis, output});
}

}  // namespace sluice::serving

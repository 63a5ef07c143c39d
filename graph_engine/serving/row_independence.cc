// It goes through the plan once, and keeps for each value how it depends on the batch.
#include "graph_engine/serving/row_independence.h"

#include <algorithm>
#include <span>
#include <string>

#include "absl/strings/ascii.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/serving/row_rules.h"
#include "runtime/base/status.h"

namespace sluice::serving {
namespace {

struct Flow {
  enum Kind {
    kShared,  // It is the same whatever the rows are, and however many.
    kSizes,   // A list of sizes, one of which follows the number of rows.
    kRows,    // Its axis has an equal block for each row in turn, which depends on that row alone.
    // Like kRows, but it holds each row's number: throughout, or first along its last axis. This is
    // how PyTorch exports `mask[arange(batch), positions]`.
    kRowNumbers,
    kRowIndices,
    kMixed,
  };

  bool has_axis() const { return kind == kRows || kind == kRowNumbers || kind == kRowIndices; }

  Kind kind = kShared;
  int64_t axis = 0;
  const Step* culprit = nullptr;  // Of kMixed.
};

// Symbols of what is not a polynomial are named after their expressions, so this looks at the text.
bool HasWord(std::string_view text, std::string_view word) {
  const auto is_letter = [&](size_t at) {
    return at < text.size() && (absl::ascii_isalnum(text[at]) || text[at] == '_');
  };
  for (size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) return true;
  }
  return false;
}

class Proof {
 public:
  explicit Proof(const Plan& plan) : plan_(plan), flows_(plan.values.size()) {}

  absl::StatusOr<BatchAxes> Run() {
    BatchAxes axes;
    for (size_t i = 0; i < plan_.inputs.size(); ++i) {
      const TensorType& type = plan_.inputs[i].type;
      if (!type.has_rank() || IsContainer(type.dtype))
        return Obstacle("input", plan_.inputs[i], "has no shape");
      const bool has_rows = type.rank() > 0 && type.dim(0).symbol();
      if (has_rows) {
        batch_.push_back(type.dim(0));
        flows_[i] = {Flow::kRows};
      }
      axes.inputs.push_back(has_rows ? std::optional(0) : std::nullopt);
    }
    if (batch_.empty()) return InvalidArgument("no input has a free first size");
    for (const Port& input : plan_.inputs) {
      if (Following(*input.type.dims) > (input.type.rank() > 0 && Follows(input.type.dim(0)))) {
        return Obstacle("input", input, "has the number of rows as a later size");
      }
    }
    for (const Step& step : plan_.steps) {
      for (size_t i = 0; i < step.outputs.size(); ++i)
        flows_[step.outputs[i]] = FlowOf({plan_, step}, i);
    }
    for (size_t i = 0; i < plan_.outputs.size(); ++i) {
      const Flow& flow = flows_[plan_.output_slots[i]];
      if (flow.kind == Flow::kMixed)
        return InvalidArgument(flow.culprit->Describe(), " may mix rows");
      const bool has_rows =
          flow.kind == Flow::kRows && PerRow(plan_.outputs[i].type.dim(flow.axis)) == 1;
      if (!has_rows && flow.kind != Flow::kShared)
        return Obstacle("output", plan_.outputs[i], "is not one for each row");
      axes.outputs.push_back(has_rows ? std::optional<int>(flow.axis) : std::nullopt);
    }
    return axes;
  }

 private:
  static absl::Status Obstacle(std::string_view kind, const Port& port, std::string_view why) {
    return InvalidArgument(kind, " '", port.name, "' ", why);
  }

  bool Follows(const Dim& size) const {
    if (size.is_constant()) return false;
    const std::string text = size.ToString();
    return size.is_unknown() ||
           std::ranges::any_of(batch_, [&](const Dim& b) { return HasWord(text, *b.symbol()); });
  }

  int64_t Following(std::span<const Dim> sizes) const {
    return std::ranges::count_if(sizes, [&](const Dim& size) { return Follows(size); });
  }

  // The k for which `size` is k times the number of rows.
  std::optional<Dim> PerRow(const Dim& size) const {
    for (const Dim& rows : batch_) {
      if (const Dim k = FloorDiv(size, rows); k * rows == size && !Follows(k)) return k;
    }
    return std::nullopt;
  }

  // The only axis whose size follows the number of rows, if it is a multiple of that.
  std::optional<int64_t> BatchAxis(const TensorType& type) const {
    if (Following(*type.dims) != 1) return std::nullopt;
    const auto found =
        std::ranges::find_if(*type.dims, [&](const Dim& size) { return Follows(size); });
    return PerRow(*found) ? std::optional(found - type.dims->begin()) : std::nullopt;
  }

  const Flow& In(const TypedStep& s, size_t input) const { return flows_[s.step.inputs[input]]; }

  Flow FlowOf(const TypedStep& s, size_t output) {
    const Flow mixed = {.kind = Flow::kMixed, .culprit = &s.step};
    if (s.step.op->is_random() || !s.step.subplans.empty()) return mixed;
    bool is_shared = true, has_ranks = s.out(output).has_rank();
    for (size_t i = 0; i < s.step.inputs.size(); ++i) {
      if (!s.has(i)) continue;
      if (In(s, i).kind == Flow::kMixed && !IsShapeOfInputSizes(s)) return In(s, i);
      is_shared &= In(s, i).kind == Flow::kShared;
      has_ranks &= s.in(i).has_rank();
    }
    if (is_shared) return {};
    if (!has_ranks) return mixed;
    if (const std::optional<Dims>& sizes = s.out(output).elements) {
      if (std::ranges::any_of(*sizes, &Dim::is_unknown)) return mixed;
      return {Following(*sizes) > 0 ? Flow::kSizes : Flow::kShared};
    }
    NoteBroadcastRows(s, output);
    const std::optional<int64_t> axis = BatchAxis(s.out(output));
    const std::optional<Flow::Kind> kind = axis ? KindAlong(s, output, *axis) : std::nullopt;
    return kind ? Flow{*kind, *axis} : mixed;
  }

  // Such a shape is sound whatever its tensor holds.
  bool IsShapeOfInputSizes(const TypedStep& s) const {
    const auto is_given = [&](const Dim& size) {
      return size.is_constant() || std::ranges::any_of(plan_.inputs, [&](const Port& input) {
               return std::ranges::count(*input.type.dims, size) > 0;
             });
    };
    return s.step.op_name == "Shape" && s.out().elements &&
           std::ranges::all_of(*s.out().elements, is_given);
  }

  // Inputs may each have a name of their own for the number of rows.
  void NoteBroadcastRows(const TypedStep& s, size_t output) {
    for (const Dim& size : *s.out(output).dims) {
      const auto is_of_two = [&](const Dim& a) {
        return std::ranges::any_of(batch_, [&](const Dim& b) { return Broadcast(a, b) == size; });
      };
      if (size.symbol() && std::ranges::count(batch_, size) == 0 &&
          std::ranges::any_of(batch_, is_of_two)) {
        batch_.push_back(size);
      }
    }
  }

  // What an output is, given that `axis` is the only one whose size follows the batch.
  std::optional<Flow::Kind> KindAlong(const TypedStep& s, size_t output, int64_t axis) const {
    const std::string& op = s.step.op_name;
    const TensorType& out = s.out(output);
    const Flow& first = In(s, 0);
    if (op == "Range") {
      const bool counts_rows = s.in(0).StaticIntegers() == Shape{0} &&
                               s.in(2).StaticIntegers() == Shape{1} && PerRow(out.dim(0)) == 1;
      return counts_rows ? std::optional(Flow::kRowNumbers) : std::nullopt;
    }
    if (op == "ConstantOfShape")
      return first.kind == Flow::kSizes ? std::optional(Flow::kRows) : std::nullopt;
    if (s.step.op->is_view() && op != "Dropout") {
      // The blocks stay whole if as many elements' worth of axes come before them.
      const bool keeps_blocks = (first.kind == Flow::kRows || first.kind == Flow::kRowNumbers) &&
                                Product(std::span(*s.in(0).dims).first(first.axis)) ==
                                    Product(std::span(*out.dims).first(axis)) &&
                                (!s.has(1) || !In(s, 1).has_axis());
      return keeps_blocks ? std::optional(first.kind) : std::nullopt;
    }
    if (op == "GatherND") {
      const bool own_rows = first.kind == Flow::kRows && first.axis == 0 &&
                            PerRow(s.in(0).dim(0)) == 1 && In(s, 1).kind == Flow::kRowIndices &&
                            In(s, 1).axis == axis && !s.Int("batch_dims", 0);
      return own_rows ? std::optional(Flow::kRows) : std::nullopt;
    }
    Flow::Kind kind = Flow::kRows;
    if (first.kind == Flow::kRowNumbers && op == "Expand") kind = Flow::kRowNumbers;
    if (first.kind == Flow::kRowNumbers && op == "Concat" && s.in(0).dim(-1) == 1 &&
        FromFront(s.Int("axis", 0), out.rank()) == out.rank() - 1) {
      kind = Flow::kRowIndices;
    }
    for (size_t i = 0; i < s.step.inputs.size(); ++i) {
      if (s.has(i) &&
          !KeepsRows(s, i, output, axis, /*may_be_numbers=*/i == 0 && kind != Flow::kRows)) {
        return std::nullopt;
      }
    }
    return kind;
  }

  bool KeepsRows(const TypedStep& s, size_t input, size_t output, int64_t axis,
                 bool may_be_numbers) const {
    const Flow& flow = In(s, input);
    const TensorType& type = s.in(input);
    const bool is_target_shape =
        (s.step.op_name == "Expand" && input == 1) || (s.step.op_name == "Resize" && input == 3);
    if (is_target_shape) return !flow.has_axis();
    if (flow.kind == Flow::kShared) {
      // It must not have an element for each place in the batch.
      for (int64_t own = 0; own < type.rank(); ++own) {
        if (type.dim(own) != 1 && FollowAxis(s, input, own, output) == axis) return false;
      }
      return s.step.op_name != "Concat";
    }
    return (flow.kind == Flow::kRows || may_be_numbers) &&
           FollowAxis(s, input, flow.axis, output) == axis &&
           PerRow(type.dim(flow.axis)) == PerRow(s.out(output).dim(axis));
  }

  const Plan& plan_;
  std::vector<Flow> flows_;  // By slot.
  Dims batch_;               // Symbols that all equal the number of rows.
};

}  // namespace

absl::StatusOr<BatchAxes> ProveRowsIndependent(const Plan& plan) { return Proof(plan).Run(); }

}  // namespace sluice::serving

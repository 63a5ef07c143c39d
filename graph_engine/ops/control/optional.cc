// Operators on optionals. Those that read one also take a value that is sure to be there.
#include "graph_engine/ops/control/outputs.h"
#include "graph_engine/ops/registry.h"

namespace sluice {
namespace {

bool IsOptional(DType dtype) { return OuterContainer(dtype) == Container::kOptional; }

class Optional : public Operator {
 public:
  explicit Optional(AttributeReader& attributes)
      : type_(DTypeFromName(attributes.String("type", ""))) {}

  DType ChosenType(InputTypes in, size_t /*output*/) const override {
    return ContainerOf(Container::kOptional,
                       in.has(0) ? in[0].dtype : type_.value_or(DType::kFloat32));
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (!in.has(0) && (!type_ || IsOptional(*type_))) {
      return InvalidArgument("expected an input, or the type of a tensor or a sequence");
    }
    out[0].dims = {in.has(0) ? 1 : 0};
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor item, c.in[0].CloneSharingItems());
    c.out[0].items()[0] = c.store.Keep(std::move(item));
    return absl::OkStatus();
  }

 private:
  std::optional<DType> type_;
};

class OptionalHasElement : public Operator {
 public:
  explicit OptionalHasElement(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes /*in*/, OutputTypes out) const override {
    out[0].dims.emplace();
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    *c.out[0].data<bool>() = c.in.has(0) && (!IsOptional(c.in[0].dtype()) || c.in[0].size() > 0);
    return absl::OkStatus();
  }
};

class OptionalGetElement : public Operator {
 public:
  explicit OptionalGetElement(AttributeReader& /*attributes*/) {}

  bool sizes_own_outputs() const override { return true; }

  DType ChosenType(InputTypes in, size_t /*output*/) const override {
    return IsOptional(in[0].dtype) ? ItemType(in[0].dtype) : in[0].dtype;
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (!IsOptional(in[0].dtype)) out[0].dims = in[0].dims;
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    if (!IsOptional(c.in[0].dtype())) return SetOutput(c, 0, c.in[0]);
    if (c.in[0].size() == 0) return InvalidArgument("the optional has no element");
    return SetOutput(c, 0, *c.in[0].items()[0]);
  }
};

const Registration kOperators[] = {
    Register<Optional>("Optional", "any|sequence|map? -> chosen"),
    Register<OptionalHasElement>("OptionalHasElement", "value? -> bool"),
    Register<OptionalGetElement>("OptionalGetElement", "value -> chosen"),
};

}  // namespace
}  // namespace sluice

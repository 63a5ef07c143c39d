#include "graph_engine/custom/custom_operator.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "graph_engine/ops/registry.h"

namespace sluice {
namespace {

// Holds a user's operator to what it promised.
class Adapter : public Operator {
 public:
  Adapter(AttributeReader& reader, const OperatorFactory& factory) {
    NodeAttributes attributes(reader);
    absl::StatusOr<std::unique_ptr<CustomOperator>> made = factory(attributes);
    reader.Fail(made.status());
    if (made.ok()) custom_ = *std::move(made);
    if (!custom_) reader.Fail(InvalidArgument("its factory made no operator"));
  }

  bool sizes_own_outputs() const override { return true; }
  bool is_random() const override { return true; }

  DType ChosenType(InputTypes in, size_t output) const override {
    std::vector<DType> types(in.size());
    for (size_t i = 0; i < in.size(); ++i) types[i] = in[i].dtype;
    return custom_->OutputType(types, output);
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    for (size_t i = 0; i < out.size(); ++i) {
      const std::optional<size_t> like = custom_->ShapeLike(i);
      if (!like) continue;
      if (!in.has(*like)) return InvalidArgument("input ", *like, " is missing");
      out[i].dims = in[*like].dims;
    }
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    std::vector<Tensor> inputs(c.in.size());
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = c.in[i];
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> results, custom_->Run(inputs));
    if (results.size() < c.out.size()) {
      return InvalidArgument("expected ", c.out.size(), " results, found ", results.size());
    }
    for (size_t i = 0; i < c.out.size(); ++i) {
      const std::optional<size_t> like = custom_->ShapeLike(i);
      const Tensor promised(c.out[i].dtype(), (like ? inputs[*like] : results[i]).shape(), nullptr);
      SLUICE_RETURN_IF_ERROR(Annotate(Deliver(c, i, results[i], promised), "result ", i));
    }
    return absl::OkStatus();
  }

 private:
  static absl::Status Deliver(const RunContext& c, size_t output, Tensor result,
                              const Tensor& promised) {
    if (!SameType(result, promised)) {
      return InvalidArgument("expected ", promised.TypeString(), ", found ", result.TypeString());
    }
    SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(output, result.shape()));
    if (!result.has_data() && result.size() > 0) return InvalidArgument("it has no data");
    if (IsIndirect(result.dtype())) {
      SLUICE_ASSIGN_OR_RETURN(result, result.Clone());
      c.store.Keep(result);
    }
    std::copy_n(result.bytes(), result.byte_size(), c.out[output].bytes());
    return absl::OkStatus();
  }

  std::unique_ptr<const CustomOperator> custom_;
};

bool IsReserved(std::string_view domain) {
  constexpr std::string_view kReserved[] = {"ai.onnx.", "com.microsoft.", "sluice."};
  const std::string dotted = absl::StrCat(domain, ".");
  return domain.empty() || std::ranges::any_of(kReserved, [&](std::string_view name) {
           return dotted.starts_with(name);
         });
}

}  // namespace

std::optional<int64_t> NodeAttributes::Int(std::string_view name) {
  return reader_.Find<int64_t>(name);
}

std::optional<float> NodeAttributes::Float(std::string_view name) {
  return reader_.Find<float>(name);
}

std::optional<std::string> NodeAttributes::String(std::string_view name) {
  return reader_.Find<std::string>(name);
}

std::optional<std::vector<int64_t>> NodeAttributes::Ints(std::string_view name) {
  const std::optional<Shape> numbers = reader_.Find<Shape>(name);
  if (!numbers) return std::nullopt;
  return std::vector(numbers->begin(), numbers->end());
}

std::optional<std::vector<float>> NodeAttributes::Floats(std::string_view name) {
  return reader_.Find<std::vector<float>>(name);
}

std::optional<std::vector<std::string>> NodeAttributes::Strings(std::string_view name) {
  return reader_.Find<std::vector<std::string>>(name);
}

std::optional<Tensor> NodeAttributes::Constant(std::string_view name) {
  return reader_.Find<Tensor>(name);
}

absl::Status RegisterOperator(std::string_view domain, std::string_view name,
                              OperatorFactory factory) {
  if (IsReserved(domain)) {
    return InvalidArgument("expected a domain of your own, found '", domain, "'");
  }
  if (name.empty() || !factory) return InvalidArgument("an operator needs a name and a factory");
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const std::string op = absl::StrCat(domain, "::", name);
  if (IsRegistered(op)) return absl::AlreadyExistsError(absl::StrCat(op, " is registered already"));
  const Registration registration(op, "each?... -> chosen...",
                                  [factory = std::move(factory)](AttributeReader& reader) {
                                    return std::make_unique<Adapter>(reader, factory);
                                  });
  return absl::OkStatus();
}

}  // namespace sluice

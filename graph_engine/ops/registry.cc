#include "graph_engine/ops/registry.h"

#include <map>
#include <utility>

#include "glog/logging.h"
#include "graph_engine/ops/signature.h"

namespace sluice {
namespace {

struct Entry {
  Signature signature;
  Registration::Factory factory;
};

std::map<std::string, Entry, std::less<>>& Table() {
  static auto& table = *new std::map<std::string, Entry, std::less<>>;
  return table;
}

}  // namespace

Registration::Registration(std::string_view name, std::string_view signature,
                           Factory factory) noexcept {
  CHECK(Table().emplace(name, Entry{Signature(signature), std::move(factory)}).second) << name;
}

bool IsRegistered(std::string_view op) { return Table().contains(op); }

std::vector<std::string> RegisteredOperators() {
  std::vector<std::string> names;
  for (const auto& [name, entry] : Table()) names.push_back(name);
  return names;
}

absl::StatusOr<Instance> Instantiate(const Node& node) {
  const auto found = Table().find(node.op);
  if (found == Table().end()) return Unimplemented("the operator is not supported");

  std::vector<std::optional<DType>> inputs;
  std::vector<const TensorType*> types;
  for (const Value* input : node.inputs) {
    inputs.push_back(input ? std::optional(input->type.dtype) : std::nullopt);
    types.push_back(input ? &input->type : nullptr);
  }
  SLUICE_ASSIGN_OR_RETURN(Signature::Match match,
                          found->second.signature.Check(inputs, node.outputs.size()));

  AttributeReader attributes(node.attributes);
  Instance instance = {.op = found->second.factory(attributes),
                       .widened = std::move(match.widened)};
  SLUICE_RETURN_IF_ERROR(attributes.Finish());
  for (size_t i = 0; i < match.outputs.size(); ++i) {
    instance.output_types.push_back(match.outputs[i] ? *match.outputs[i]
                                                     : instance.op->ChosenType(types, i));
  }
  return instance;
}

}  // namespace sluice

#include "graph_engine/ops/registry.h"

#include <map>
#include <mutex>
#include <utility>

#include "glog/logging.h"
#include "graph_engine/ops/signature.h"

namespace sluice {
namespace {

struct Entry {
  Signature signature;
  Registration::Factory factory;
};

// Users may add to it while models load. An entry never moves or changes.
struct Table {
  static Table& Get() {
    static auto& table = *new Table;
    return table;
  }

  const Entry* Find(std::string_view op) {
    const std::lock_guard lock(mutex);
    const auto found = entries.find(op);
    return found == entries.end() ? nullptr : &found->second;
  }

  std::mutex mutex;
  std::map<std::string, Entry, std::less<>> entries;
};

}  // namespace

Registration::Registration(std::string_view name, std::string_view signature,
                           Factory factory) noexcept {
  Table& table = Table::Get();
  const std::lock_guard lock(table.mutex);
  CHECK(table.entries.emplace(name, Entry{Signature(signature), std::move(factory)}).second)
      << name;
}

bool IsRegistered(std::string_view op) { return Table::Get().Find(op) != nullptr; }

absl::StatusOr<Instance> Instantiate(const Node& node) {
  const Entry* entry = Table::Get().Find(node.op);
  if (!entry) return Unimplemented("the operator is not supported");

  std::vector<std::optional<DType>> inputs;
  std::vector<const TensorType*> types;
  for (const Value* input : node.inputs) {
    inputs.push_back(input ? std::optional(input->type.dtype) : std::nullopt);
    types.push_back(input ? &input->type : nullptr);
  }
  SLUICE_ASSIGN_OR_RETURN(Signature::Match match,
                          entry->signature.Check(inputs, node.outputs.size()));

  AttributeReader attributes(node.attributes);
  Instance instance = {.op = entry->factory(attributes), .widened = std::move(match.widened)};
  SLUICE_RETURN_IF_ERROR(attributes.Finish());
  for (size_t i = 0; i < match.outputs.size(); ++i) {
    instance.output_types.push_back(match.outputs[i] ? *match.outputs[i]
                                                     : instance.op->ChosenType(types, i));
  }
  return instance;
}

}  // namespace sluice

#include <variant>

#include "absl/functional/overload.h"
#include "graph_engine/compiled/graph_codec.h"
#include "runtime/base/arithmetic.h"
#include "runtime/tensor/buffer.h"

namespace sluice::compiled {
namespace {

template <typename T>
std::string_view BytesOf(const T* data, size_t count) {
  return {reinterpret_cast<const char*>(data), count * sizeof(T)};
}

}  // namespace

int64_t GraphEncoder::Place(std::string_view elements) {
  static constexpr char kZeros[kAlignment] = {};
  const auto [entry, is_new] = offsets_.try_emplace({elements.data(), elements.size()}, data_size_);
  if (is_new) {
    const int64_t padded = RoundUp(std::ssize(elements), kAlignment);
    data_.push_back(elements);
    if (padded > elements.size()) data_.emplace_back(kZeros, padded - elements.size());
    data_size_ += padded;
  }
  return entry->second;
}

void GraphEncoder::Write(const Tensor& tensor) {
  Number(tensor.has_data());
  if (!tensor.has_data()) return;
  String(DTypeName(tensor.dtype()));
  Numbers(tensor.shape());
  if (tensor.dtype() == DType::kString) {
    Strings(tensor.values<std::string_view>());
  } else if (IsContainer(tensor.dtype())) {
    List(tensor.items(), [&](const Tensor* item) { Write(*item); });
  } else {
    Number(Place(BytesOf(tensor.bytes(), tensor.byte_size())));
  }
}

// A size that is not a constant is written as its text, which is empty if it is Unknown.
void GraphEncoder::Write(const std::optional<Dims>& dims) {
  Number(dims.has_value());
  if (!dims) return;
  List(*dims, [&](const Dim& dim) {
    Number(dim.is_constant());
    if (dim.is_constant()) return Number(dim.value());
    String(dim.is_unknown() ? "" : dim.ToString());
  });
}

void GraphEncoder::Write(const TensorType& type) {
  String(DTypeName(type.dtype));
  Write(type.dims);
  Write(type.elements);
  Write(type.value);
}

void GraphEncoder::Write(const Attributes& attributes) {
  const absl::Overload write{
      [&](int64_t x) { Number(x); },
      [&](float x) { Number(std::bit_cast<uint32_t>(x)); },
      [&](const std::string& x) { String(x); },
      [&](const Shape& x) { Numbers(x); },
      [&](const std::vector<float>& x) { String(BytesOf(x.data(), x.size())); },
      [&](const std::vector<std::string>& x) { Strings(x); },
      [&](const Tensor& x) { Write(x); },
      [&](const std::shared_ptr<Graph>& x) { Write(*x); },
  };
  List(attributes, [&](const auto& entry) {
    String(entry.first);
    Number(entry.second.index());
    std::visit(write, entry.second);
  });
}

void GraphEncoder::Write(const ModelMetadata& metadata) {
  // A new field stops this from compiling.
  const auto& [producer, domain, description, name, graph_description, version, properties] =
      metadata;
  for (const std::string* text : {&producer, &domain, &description, &name, &graph_description}) {
    String(*text);
  }
  Number(version);
  StringMap(properties);
}

// Values are numbered from 1 as they appear, and 0 is one left out. A constant is described where
// it is first used.
void GraphEncoder::Write(const Graph& graph) {
  absl::flat_hash_map<const Value*, int64_t> numbers = {{nullptr, 0}};
  const auto define = [&](const Value* value) {
    numbers.emplace(value, std::ssize(numbers));
    String(value->name());
    Write(value->type);
  };
  const auto use = [&](const Value* value) {
    if (const auto found = numbers.find(value); found != numbers.end()) {
      return Number(found->second);
    }
    Number(std::ssize(numbers));
    define(value);
  };
  List(graph.inputs(), define);
  List(graph.nodes(), [&](const Node& node) {
    String(node.name);
    String(node.op);
    List(node.inputs, use);
    Write(node.attributes);
    Strings(node.origins);
    Number(node.is_glue);
    List(node.outputs, define);
  });
  List(graph.outputs(), [&](const Graph::Output& output) {
    String(output.name);
    use(output.value);
  });
  Write(graph.metadata);
}

}  // namespace sluice::compiled

#include <memory>
#include <variant>

#include "graph_engine/compiled/graph_codec.h"
#include "runtime/tensor/buffer.h"

namespace sluice::compiled {
namespace {

// Of plans, graphs and containers together: far more than a model may have, and little of the
// stack.
constexpr int kMaxDepth = 256;

// The elements of a tensor of strings, and what they point into.
struct StringViews {
  std::vector<std::string_view> elements;
  std::shared_ptr<const void> texts;
};

}  // namespace

GraphDecoder::Level::Level(GraphDecoder& in) : in_(in) {
  if (++in.depth_ > kMaxDepth) in.Fail(DataLoss("expected at most ", kMaxDepth, " levels"));
}

DType GraphDecoder::ReadDType() {
  const std::optional<DType> dtype = DTypeFromName(String());
  if (!dtype) Fail(DataLoss("expected an element type"));
  return dtype.value_or(DType::kFloat32);
}

absl::StatusOr<Tensor> GraphDecoder::ReadElements(DType dtype, Shape shape) {
  SLUICE_ASSIGN_OR_RETURN(const uint64_t bytes, ByteSize(dtype, shape));
  if (dtype == DType::kString) {
    const auto views =
        std::make_shared<StringViews>(Strings<std::vector<std::string_view>>(), description_.owner);
    if (std::ssize(views->elements) != NumElements(shape)) {
      return DataLoss("expected ", NumElements(shape), " strings, found ", views->elements.size());
    }
    views->elements.reserve(1);  // A tensor with no elements still has data.
    return Tensor(dtype, std::move(shape), views->elements.data(), views);
  }
  if (IsContainer(dtype)) {
    const Level level(*this);
    std::vector<Tensor> items;
    List([&] { items.push_back(ReadTensor()); });
    return Tensor::FromItems(dtype, std::move(items));
  }
  const uint64_t offset = Number();
  if (bytes == 0) return Tensor::Allocate(dtype, std::move(shape));
  const uint64_t size = data_.view.size();
  if (offset % kAlignment != 0 || offset > size || bytes > size - offset) {
    return DataLoss("expected a tensor within the ", size, " bytes of data, found ", bytes,
                    " bytes at ", offset);
  }
  // Nothing writes to a constant.
  return Tensor(dtype, std::move(shape), const_cast<char*>(&data_.view[offset]), data_.owner);
}

Tensor GraphDecoder::ReadTensor() {
  if (!Number()) return {};
  const DType dtype = ReadDType();
  absl::StatusOr<Tensor> tensor = ReadElements(dtype, Numbers<Shape>());
  Fail(tensor.status());
  return std::move(tensor).value_or(Tensor());
}

// A polynomial comes back as a symbol of the same text. After compiling, sizes are only compared
// and shown.
std::optional<Dims> GraphDecoder::ReadDims() {
  if (!Number()) return std::nullopt;
  Dims dims;
  List([&] {
    if (Number()) return dims.push_back(Number());
    const std::string_view text = String();
    dims.push_back(text.empty() ? Dim::Unknown() : Dim::Symbol(text));
  });
  return dims;
}

TensorType GraphDecoder::ReadType() { return {ReadDType(), ReadDims(), ReadDims(), ReadTensor()}; }

Attribute GraphDecoder::ReadAttribute() {
  static_assert(std::variant_size_v<Attribute> == 8);
  switch (Number()) {
    case 0:
      return Number();
    case 1:
      return std::bit_cast<float>(static_cast<uint32_t>(Number()));
    case 2:
      return std::string(String());
    case 3:
      return Numbers<Shape>();
    case 4: {
      const std::string_view bytes = String();
      std::vector<float> floats(bytes.size() / sizeof(float));
      bytes.copy(reinterpret_cast<char*>(floats.data()), floats.size() * sizeof(float));
      return floats;
    }
    case 5:
      return Strings<std::vector<std::string>>();
    case 6:
      return ReadTensor();
    case 7:
      return std::make_shared<Graph>(ReadGraph());
    default:
      Fail(DataLoss("expected the type of an attribute"));
      return {};
  }
}

Attributes GraphDecoder::ReadAttributes() {
  Attributes attributes;
  List([&] {
    const std::string_view name = String();
    attributes.emplace(name, ReadAttribute());
  });
  return attributes;
}

ModelMetadata GraphDecoder::ReadMetadata() {
  const auto text = [&] { return std::string(String()); };
  return {text(),
          text(),
          text(),
          text(),
          text(),
          Number(),
          StringMap<std::map<std::string, std::string>>()};
}

Graph GraphDecoder::ReadGraph() {
  const Level level(*this);
  Graph graph;
  std::vector<Value*> values = {nullptr};
  const auto use = [&]() -> Value* {
    const uint64_t number = Number();
    if (number == values.size()) {
      values.push_back(graph.AddConstant(String(), Tensor::From<float>({0}, {})));
      values.back()->type = ReadType();
    }
    if (number < values.size()) return values[number];
    Fail(DataLoss("expected one of ", values.size(), " values, found number ", number));
    return nullptr;
  };
  List([&] {
    const std::string_view name = String();
    values.push_back(graph.AddInput(name, ReadType()));
  });
  List([&] {
    Node node = {std::string(String()), std::string(String())};
    List([&] { node.inputs.push_back(use()); });
    node.attributes = ReadAttributes();
    node.origins = Strings<std::set<std::string>>();
    node.is_glue = Number();
    std::vector<std::string> names;
    std::vector<TensorType> types;
    List([&] {
      names.emplace_back(String());
      types.push_back(ReadType());
    });
    for (size_t i = 0; Value* output : graph.AddNode(std::move(node), names).outputs) {
      output->type = std::move(types[i++]);
      values.push_back(output);
    }
  });
  List([&] {
    std::string name(String());
    Value* value = use();
    if (!value) return Fail(DataLoss("expected a value for each output"));
    graph.AddOutput(std::move(name), value);
  });
  graph.metadata = ReadMetadata();
  return graph;
}

}  // namespace sluice::compiled

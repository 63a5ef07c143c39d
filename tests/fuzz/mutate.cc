#include "tests/fuzz/mutate.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "runtime/base/file.h"

namespace sluice {
namespace {

class Mutator {
 public:
  explicit Mutator(Random& random) : random_(random) {}

  void Change(onnx::ModelProto& model) {
    if (auto* set = OneIn(40) ? Any(*model.mutable_opset_import()) : nullptr) {
      set->set_version(random_.Integer(1, 27));
    } else {
      Change(*model.mutable_graph());
    }
  }

 private:
  bool OneIn(int count) { return random_.Integer(1, count) == 1; }

  // Null if there is none.
  template <typename List>
  auto Any(List& list) -> decltype(&list[0]) {
    return std::size(list) == 0 ? nullptr : &list[random_.Integer(0, std::size(list) - 1)];
  }

  int64_t Integer() {
    static constexpr int64_t kExtremes[] = {INT64_MIN,        INT64_MAX, INT64_MAX / 2,
                                            INT32_MIN,        INT32_MAX, int64_t{1} << 32,
                                            int64_t{1} << 40, -1000};
    return OneIn(3) ? *Any(kExtremes) : random_.Integer(-3, 6);
  }

  float Float() {
    static constexpr float kExtremes[] = {0,     NAN,    INFINITY, -INFINITY,
                                          1e30F, -1e30F, 1e-30F,   1e10F};
    return OneIn(2) ? *Any(kExtremes) : 3 * random_.Float();
  }

  template <typename List, typename Make>
  void ChangeList(List& list, Make make) {
    if (list.empty() || OneIn(6)) {
      list.Add(make());
    } else if (OneIn(5)) {
      list.RemoveLast();
    } else {
      *Any(list) = make();
    }
  }

  template <typename T>
  void Overwrite(std::string& bytes, T value) {
    if (bytes.size() < sizeof(T)) return;
    std::memcpy(&bytes[sizeof(T) * random_.Integer(0, bytes.size() / sizeof(T) - 1)], &value,
                sizeof(T));
  }

  void Change(onnx::TensorProto& tensor) {
    std::string& bytes = *tensor.mutable_raw_data();
    int64_t count = 1;
    for (const int64_t dim : tensor.dims())
      count *= std::clamp<int64_t>(dim, 0, 1 << 10) * (count < 1 << 20);
    if (count > 0 && !bytes.empty() && OneIn(2)) {
      const int64_t width = bytes.size() / count;
      ChangeList(*tensor.mutable_dims(), [&] { return random_.Integer(0, 4); });
      count = 1;
      for (const int64_t dim : tensor.dims()) count *= dim;
      bytes.resize(count * width);
    } else if (bytes.empty()) {
      tensor.clear_raw_data();
      if (int64_t* number = Any(*tensor.mutable_int64_data())) *number = Integer();
      if (float* number = Any(*tensor.mutable_float_data())) *number = Float();
    } else if (tensor.data_type() == onnx::TensorProto::FLOAT) {
      Overwrite(bytes, Float());
    } else if (tensor.data_type() == onnx::TensorProto::INT64) {
      Overwrite(bytes, Integer());
    } else {
      Overwrite(bytes, static_cast<int32_t>(Integer()));
    }
  }

  void Change(onnx::TypeProto::Tensor& type) {
    auto& dims = *type.mutable_shape()->mutable_dim();
    if (OneIn(8)) {
      type.set_elem_type(random_.Integer(1, 26));
    } else if (OneIn(10)) {
      type.clear_shape();
    } else if (dims.empty() || OneIn(8)) {
      dims.Add()->set_dim_value(random_.Integer(0, 2));
    } else if (OneIn(6)) {
      dims.RemoveLast();
    } else if (OneIn(3)) {
      Any(dims)->set_dim_param("n");
    } else {
      Any(dims)->set_dim_value(OneIn(2) ? 0 : Integer());
    }
  }

  void Change(onnx::AttributeProto& attribute) {
    if (attribute.has_i()) attribute.set_i(Integer());
    if (attribute.has_f()) attribute.set_f(Float());
    if (attribute.has_t()) Change(*attribute.mutable_t());
    if (attribute.has_g()) Change(*attribute.mutable_g());
    if (attribute.ints_size() > 0) ChangeList(*attribute.mutable_ints(), [&] { return Integer(); });
    if (attribute.floats_size() > 0)
      ChangeList(*attribute.mutable_floats(), [&] { return Float(); });
    if (attribute.strings_size() > 0) attribute.mutable_strings()->RemoveLast();
  }

  void Change(onnx::NodeProto& node) {
    auto& inputs = *node.mutable_input();
    if (onnx::AttributeProto* attribute = OneIn(4) ? nullptr : Any(*node.mutable_attribute())) {
      Change(*attribute);
    } else if (OneIn(6)) {
      node.add_output(absl::StrCat("extra", random_.Integer(0, 99)));
    } else if (node.attribute_size() > 0 && OneIn(3)) {
      node.mutable_attribute()->RemoveLast();
    } else if (!inputs.empty()) {
      ChangeList(inputs, [&] { return OneIn(3) ? std::string() : *Any(inputs); });
    }
  }

  void Change(onnx::GraphProto& graph) {
    if (onnx::TensorProto* tensor = OneIn(3) ? Any(*graph.mutable_initializer()) : nullptr) {
      Change(*tensor);
    } else if (onnx::ValueInfoProto* input = OneIn(2) ? Any(*graph.mutable_input()) : nullptr) {
      Change(*input->mutable_type()->mutable_tensor_type());
    } else if (onnx::NodeProto* node = Any(*graph.mutable_node())) {
      Change(*node);
    }
  }

  Random& random_;
};

}  // namespace

void Mutate(onnx::ModelProto& model, Random& random) { Mutator(random).Change(model); }

onnx::ModelProto SeedModel(const std::filesystem::path& folder) {
  onnx::ModelProto model;
  if (!model.ParseFromString(ReadFile(folder / "model.onnx").value())) return model;
  onnx::GraphProto& graph = *model.mutable_graph();
  for (int i = graph.input_size() - 1; i > 0; --i) {
    const onnx::TypeProto& type = graph.input(i).type();
    const int element = type.tensor_type().elem_type();
    const bool is_index =
        element == onnx::TensorProto::INT64 || element == onnx::TensorProto::INT32;
    const absl::StatusOr<std::string> bytes =
        ReadFile(folder / absl::StrCat("test_data_set_0/input_", i, ".pb"));
    onnx::TensorProto tensor;
    if (!type.has_tensor_type() || (!is_index && i % 2 == 0) || !bytes.ok() ||
        !tensor.ParseFromString(*bytes)) {
      continue;
    }
    tensor.set_name(graph.input(i).name());
    *graph.add_initializer() = std::move(tensor);
    graph.mutable_input()->DeleteSubrange(i, 1);
  }
  return model;
}

}  // namespace sluice

// Operators that take or give maps.
#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "graph_engine/ops/ml/key_index.h"
#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/ml/rows.h"
#include "graph_engine/ops/registry.h"
#include "runtime/base/text.h"
#include "runtime/tensor/convert.h"

namespace sluice::ml {
namespace {

Container MapWithKeys(DType keys) {
  return keys == DType::kString ? Container::kStringMap : Container::kIntMap;
}

// Gives each row as a map from the labels to its numbers.
class ZipMap : public Operator {
 public:
  explicit ZipMap(AttributeReader& attributes)
      : labels_(ReadIntsOrStrings(attributes, "classlabels_int64s", "classlabels_strings")),
        map_type_(ContainerOf(MapWithKeys(labels_.dtype()), DType::kFloat32)) {}

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override {
    return ContainerOf(Container::kSequence, map_type_);
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const Dim rows, CountRows(in[0], labels_.size()));
    out[0].dims = {rows};
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const std::span<float> x = c.in[0].values<float>();
    const std::span<const Tensor*> maps = c.out[0].items();
    const auto numbers = std::make_shared<std::vector<float>>(x.begin(), x.end());
    const auto shared = std::make_shared<Shared>(Shared{labels_});
    shared->rows.reserve(maps.size());
    for (size_t i = 0; i < maps.size(); ++i) {
      auto& [values, items] = shared->rows.emplace_back();
      values = {DType::kFloat32, labels_.shape(), &(*numbers)[i * labels_.size()], numbers};
      items = {&shared->labels, &values};
      maps[i] = c.store.Keep(Tensor(map_type_, {2}, static_cast<void*>(items.data()), shared));
    }
    return absl::OkStatus();
  }

 private:
  // What all the maps of a run point at, which spares three allocations a row.
  struct Shared {
    struct Row {
      Tensor values;
      std::array<const Tensor*, 2> items;
    };

    Tensor labels;
    std::vector<Row> rows;
  };

  Tensor labels_;
  DType map_type_;
};

// Gives a map's value for each word of a vocabulary, or 0 or "".
class DictVectorizer : public Operator {
 public:
  explicit DictVectorizer(AttributeReader& attributes)
      : vocabulary_(ReadIntsOrStrings(attributes, "int64_vocabulary", "string_vocabulary")) {}

  DType ChosenType(InputTypes in, size_t /*output*/) const override {
    return ItemType(in[0].dtype);
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (OuterContainer(in[0].dtype) != MapWithKeys(vocabulary_.dtype())) {
      return InvalidArgument("X: expected ", vocabulary_.dtype(),
                             " keys like the vocabulary, found ", in[0].dtype);
    }
    out[0].dims = {1, vocabulary_.size()};
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    // The vocabulary is looked up in the map, since it may repeat a word.
    const KeyIndex keys(*c.in[0].items()[0], KeyIndex::Repeats::kLast);
    const Tensor& values = *c.in[0].items()[1];
    VisitOpaque(values.dtype(), [&]<typename T>() {
      for (int64_t i = 0; T& out : c.out[0].values<T>()) {
        const int64_t place = keys.Find(vocabulary_, i++);
        out = place == KeyIndex::kAbsent ? T() : values.data<T>()[place];
      }
    });
    return absl::OkStatus();
  }

 private:
  Tensor vocabulary_;
};

// Gives a map's values in the order of their keys, or if it is sparse, at the places that they
// name.
class CastMap : public Operator {
 public:
  explicit CastMap(AttributeReader& attributes)
      : to_(kTypes[attributes.Choice<int>("cast_to", {"TO_FLOAT", "TO_INT64", "TO_STRING"})]),
        is_sparse_(attributes.Choice<int>("map_form", {"DENSE", "SPARSE"}) == 1),
        sparse_size_(attributes.Int("max_map", 1)) {}

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override { return to_; }
  bool sizes_own_outputs() const override { return !is_sparse_; }

  absl::Status Infer(InputTypes /*in*/, OutputTypes out) const override {
    out[0].dims = {1, is_sparse_ ? Dim(sparse_size_) : Dim::Unknown()};
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const std::span<int64_t> keys = c.in[0].items()[0]->values<int64_t>();
    const Tensor& values = *c.in[0].items()[1];
    if (is_sparse_) {
      std::fill_n(c.out[0].bytes(), c.out[0].byte_size(), std::byte{0});
      // ONNX Runtime's text for zero.
      if (to_ == DType::kString) std::ranges::fill(c.out[0].values<std::string_view>(), "0.f");
      for (size_t i = 0; i < keys.size(); ++i) {
        if (keys[i] < 0) return InvalidArgument("X: expected keys from 0, found ", keys[i]);
        if (keys[i] < sparse_size_) SLUICE_RETURN_IF_ERROR(Cast(values, i, c, keys[i]));
      }
      return absl::OkStatus();
    }
    SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(0, {1, values.size()}));
    std::vector<int64_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int64_t i) { return keys[i]; });
    for (size_t i = 0; i < order.size(); ++i) SLUICE_RETURN_IF_ERROR(Cast(values, order[i], c, i));
    return absl::OkStatus();
  }

 private:
  static constexpr DType kTypes[] = {DType::kFloat32, DType::kInt64, DType::kString};

  // Sets element `to` of the output from element `from` of `values`.
  absl::Status Cast(const Tensor& values, int64_t from, const RunContext& c, int64_t to) const {
    const Tensor& out = c.out[0];
    double number = 0;
    if (values.dtype() == DType::kString) {
      const std::string_view text = values.data<std::string_view>()[from];
      if (to_ == DType::kString) {
        out.data<std::string_view>()[to] = text;
        return absl::OkStatus();
      }
      // A double would round a large integer.
      if (to_ == DType::kInt64 && absl::SimpleAtoi(text, out.data<int64_t>() + to)) {
        return absl::OkStatus();
      }
      if (!absl::SimpleAtod(text, &number)) {
        return InvalidArgument("X: expected a number, found '", Printable(text), "'");
      }
    } else {
      number = values.data<float>()[from];
    }
    if (to_ == DType::kFloat32) {
      out.data<float>()[to] = static_cast<float>(number);
    } else if (to_ == DType::kInt64) {
      out.data<int64_t>()[to] = Convert<int64_t>(number);
    } else {
      out.data<std::string_view>()[to] = c.store.Keep(absl::StrFormat("%f", number));
    }
    return absl::OkStatus();
  }

  DType to_;
  bool is_sparse_;
  int64_t sparse_size_;
};

const Registration kOperators[] = {
    Register<CastMap>("ai.onnx.ml::CastMap", "map<int64,float32>|map<int64,string> -> chosen"),
    Register<DictVectorizer>("ai.onnx.ml::DictVectorizer", "map -> chosen"),
    Register<ZipMap>("ai.onnx.ml::ZipMap", "float32 -> chosen"),
};

}  // namespace
}  // namespace sluice::ml

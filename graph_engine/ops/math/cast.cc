// Operators that change the type of each element.
#include <algorithm>
#include <cmath>
#include <format>
#include <string>

#include "absl/strings/numbers.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/base/text.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

// Floats have eight digits, as ONNX Runtime gives them.
std::string PrintElement(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kUint64) return absl::StrCat(tensor.At<uint64_t>(index));
  if (!IsFloat(tensor.dtype())) return absl::StrCat(tensor.At<int64_t>(index));
  const auto value = tensor.At<double>(index);
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "INF" : "-INF";
  return std::format("{:.8g}", value);
}

// An integer is not read as a double, which would drop its low bits.
absl::Status ParseElement(std::string_view text, const Tensor& to, int64_t index,
                          Narrowing narrowing) {
  const auto store = [&]<typename T>(T number) {
    const Tensor element(to.dtype(), {}, to.bytes() + index * SizeOf(to.dtype()));
    ConvertElements(Tensor(DTypeOf<T>(), {}, &number), element, {0, 1}, narrowing);
    return absl::OkStatus();
  };
  if (!IsFloat(to.dtype())) {
    if (int64_t number = 0; absl::SimpleAtoi(text, &number)) return store(number);
    if (uint64_t number = 0; absl::SimpleAtoi(text, &number)) return store(number);
  }
  if (double number = 0; absl::SimpleAtod(text, &number)) return store(number);
  constexpr size_t kShownBytes = 80;
  return InvalidArgument("element ", index, ": expected a number, found '",
                         Printable(text.substr(0, kShownBytes)), "'");
}

class Cast : public Operator {
 public:
  // With `like`, the type is that of the second input.
  Cast(AttributeReader& attributes, bool like)
      : to_(like ? std::nullopt : attributes.ElementType("to")),
        narrowing_{
            attributes.Flag("saturate", true),
            attributes.Choice<Narrowing::Exponent>("round_mode", {"up", "down", "nearest"})} {
    if (!like && !to_) attributes.Fail(InvalidArgument("attribute 'to' is missing"));
  }

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override { return *to_; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (out[0].dtype == DType::kInt64) out[0].elements = in[0].elements;
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }

  // Of the second input of CastLike, only the type is read.
  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return {.bytes = in[0].byte_size() + out[0].byte_size()};
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& from = c.in[0];
    const Tensor& to = c.out[0];
    if (from.dtype() == to.dtype()) {
      std::copy_n(from.bytes(), from.byte_size(), to.bytes());
    } else if (to.dtype() == DType::kString) {
      for (int64_t i = 0; i < to.size(); ++i) {
        to.data<std::string_view>()[i] = c.store.Keep(PrintElement(from, i));
      }
    } else if (from.dtype() == DType::kString) {
      for (int64_t i = 0; i < to.size(); ++i) {
        SLUICE_RETURN_IF_ERROR(ParseElement(from.data<std::string_view>()[i], to, i, narrowing_));
      }
    } else {
      c.pool.ForRanges(to.size(), 1, [&](Range range, int /*thread*/) {
        ConvertElements(from, to, range, narrowing_);
      });
    }
    return absl::OkStatus();
  }

 private:
  std::optional<DType> to_;
  Narrowing narrowing_;
};

class BitCast : public Operator {
 public:
  explicit BitCast(AttributeReader& attributes) : to_(attributes.ElementType("to")) {
    if (!to_) attributes.Fail(InvalidArgument("attribute 'to' is missing"));
  }

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override { return *to_; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (*to_ == DType::kString || BitWidth(in[0].dtype) != BitWidth(*to_)) {
      return InvalidArgument("expected types of one width, found ", in[0].dtype, " and ", *to_);
    }
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& out = c.out[0];
    std::copy_n(c.in[0].bytes(), out.byte_size(), out.bytes());
    if (BitWidth(*to_) >= 8 && *to_ != DType::kBool) return absl::OkStatus();
    // These types fill the rest of their byte in ways of their own.
    for (int64_t i = 0; i < out.size(); ++i) {
      uint8_t& byte = out.data<uint8_t>()[i];
      if (*to_ == DType::kBool) {
        byte = byte != 0;
      } else {
        StoreNarrow(IsFloat(*to_) ? DType::kUint4 : *to_, &byte, 0, byte);
      }
    }
    return absl::OkStatus();
  }

 private:
  std::optional<DType> to_;
};

const Registration kOperators[] = {
    Register<Cast>("Cast", "any -> chosen", false),
    Register<Cast>("CastLike", "any, any' -> any'", true),
    Register<BitCast>("BitCast", "plain|narrow -> chosen"),
};

}  // namespace
}  // namespace sluice

#include "graph_engine/scoring/label.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "graph_engine/scoring/batch_layout.h"
#include "graph_engine/scoring/ranking.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

// One axis of classes, and no other that is longer than 1.
bool IsScoreList(std::span<const int64_t> shape) {
  return std::ranges::count_if(shape, [](int64_t dim) { return dim != 1; }) == 1;
}

constexpr size_t kShownBytes = 80;

absl::StatusOr<int64_t> ClassNumber(const mindrecord::Value& label, int64_t classes) {
  const auto refuse = [&](const auto&... found) {
    return InvalidArgument("expected a class number from 0 to ", classes - 1, ", found ", found...);
  };
  const std::optional<Tensor> tensor = mindrecord::ToTensor(label);
  if (!tensor) {
    const std::string& text = std::get<std::string>(label);
    int64_t number = 0;
    if (absl::SimpleAtoi(text, &number) && number >= 0 && number < classes) return number;
    return refuse("\"", text.substr(0, kShownBytes), "\"");
  }
  if (tensor->size() != 1) return refuse(tensor->TypeString());
  const auto number = tensor->At<double>(0);
  if (number >= 0 && number < static_cast<double>(classes) && number == std::floor(number)) {
    return static_cast<int64_t>(number);
  }
  return IsFloat(tensor->dtype()) ? refuse(number) : refuse(tensor->At<int64_t>(0));
}

// Classes and labels are compared as text, so 3, 3.0 and "3" are one class.
absl::StatusOr<std::string> LabelText(const mindrecord::Value& label) {
  const std::optional<Tensor> number = mindrecord::ToTensor(label);
  if (!number) return std::get<std::string>(label);
  if (number->size() != 1) {
    return InvalidArgument("expected one class, found ", number->TypeString());
  }
  return IsFloat(number->dtype()) ? absl::StrFormat("%.17g", number->At<double>(0))
                                  : absl::StrCat(number->At<int64_t>(0));
}

absl::StatusOr<int64_t> FindKey(const mindrecord::Value& label, const Tensor& keys) {
  SLUICE_ASSIGN_OR_RETURN(const std::string text, LabelText(label));
  for (int64_t i = 0; i < keys.size(); ++i) {
    if (keys.dtype() == DType::kString ? keys.data<std::string_view>()[i] == text
                                       : absl::AlphaNum(keys.data<int64_t>()[i]).Piece() == text) {
      return i;
    }
  }
  return InvalidArgument("expected one of the model's ", keys.size(), " classes, found \"",
                         text.substr(0, kShownBytes), "\"");
}

bool MayHoldScores(const TensorType& type, bool has_batch_axis) {
  const TensorType part = RowType(type, has_batch_axis);
  if (IsIndirect(part.dtype)) return IsScoreMap(part.dtype);
  const std::optional<Shape> row = part.StaticShape();
  return !row || IsScoreList(*row);
}

}  // namespace

absl::Status CheckLabelColumn(const mindrecord::Field& field) {
  const auto is_long = [](int64_t dim) { return dim > 1; };
  if (field.type == mindrecord::FieldType::kBytes ||
      (field.is_array() && std::ranges::any_of(*field.shape, is_long))) {
    return InvalidArgument("column \"", field.name, "\": expected one class number a row, found ",
                           field.TypeString());
  }
  return absl::OkStatus();
}

absl::Status CheckClassScores(const Port& output, bool has_batch_axis) {
  if (MayHoldScores(output.type, has_batch_axis)) return absl::OkStatus();
  return InvalidArgument("output \"", output.name,
                         "\": expected a score for each class to compare with --label, found ",
                         output.type.ToString(), "; --outputs can put another tensor first");
}

bool IsPrediction(const Port& output, bool has_batch_axis) {
  const TensorType part = RowType(output.type, has_batch_axis);
  const std::optional<Shape> row = part.StaticShape();
  return !IsFloat(part.dtype) && !IsContainer(part.dtype) && row && NumElements(*row) == 1;
}

absl::StatusOr<bool> IsPredicted(const mindrecord::Value& label, const Tensor& prediction) {
  SLUICE_ASSIGN_OR_RETURN(const std::string text, LabelText(label));
  if (prediction.dtype() == DType::kString) return prediction.data<std::string_view>()[0] == text;
  if (int64_t number = 0; absl::SimpleAtoi(text, &number)) {
    return prediction.At<int64_t>(0) == number;
  }
  return InvalidArgument("expected a class number, as the model predicts, found \"",
                         text.substr(0, kShownBytes), "\"");
}

absl::StatusOr<int64_t> RankOfLabel(const mindrecord::Value& label, const Tensor& scores) {
  if (IsScoreMap(scores.dtype())) {
    SLUICE_ASSIGN_OR_RETURN(const int64_t index, FindKey(label, *scores.items()[0]));
    return RankOf(*scores.items()[1], index);
  }
  if (scores.size() == 0 || !IsScoreList(scores.shape())) {
    return InvalidArgument("expected a score for each class in the model's first output, found ",
                           scores.TypeString());
  }
  SLUICE_ASSIGN_OR_RETURN(const int64_t number, ClassNumber(label, scores.size()));
  return RankOf(scores, number);
}

}  // namespace sluice

// How the values of one column become one input of a model.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_FEED_H_
#define SLUICE_GRAPH_ENGINE_SCORING_FEED_H_

#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "mindrecord/schema.h"
#include "runtime/image/preprocess.h"

namespace sluice {

// Integers become any type that holds their value exactly, floats a floating-point type, and
// strings stay strings. Axes of size 1 may come and go, and a flat array fills any fixed shape of
// its size. Nothing is ever transposed, padded or cut.
class Feed {
 public:
  // Nothing, if no value of `field` could fit `input`. Bytes are images, and fit only if there is
  // `preprocessing`.
  static std::optional<Feed> Between(const mindrecord::Field& field, const Port& input,
                                     const std::optional<Preprocessing>& preprocessing);

  // What `field` has to offer to `input`, for messages: "int32[4]".
  static std::string DescribeColumn(const mindrecord::Field& field, const Port& input,
                                    const std::optional<Preprocessing>& preprocessing);

  const mindrecord::Field& field() const { return field_; }
  const Port& input() const { return input_; }
  // Whether the input's first axis counts rows. Otherwise a row's value is the whole input.
  bool has_batch_axis() const { return has_batch_axis_; }
  // The shape of a row's tensor, with Field::kFreeDim where rows may differ.
  const Shape& row_shape() const { return row_shape_; }

  // One row's part of the input, without the batch axis. An error names the column.
  absl::StatusOr<Tensor> Convert(const mindrecord::Value& value) const;

 private:
  Feed(mindrecord::Field field, Port input) : field_(std::move(field)), input_(std::move(input)) {}

  absl::StatusOr<Tensor> Decode(const mindrecord::Value& value) const;
  absl::StatusOr<Tensor> Fit(const Tensor& tensor) const;
  std::optional<Shape> FitShape(const Shape& found) const;

  mindrecord::Field field_;
  Port input_;
  Preprocessing preprocessing_;
  bool has_batch_axis_ = true;
  Shape row_shape_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_FEED_H_

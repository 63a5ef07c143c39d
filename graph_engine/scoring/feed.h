// How the values of one column, or of several side by side, become one input of a model.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_FEED_H_
#define SLUICE_GRAPH_ENGINE_SCORING_FEED_H_

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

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

  // Whether `field` is one number or string that can be an element of `input`.
  static bool CanStack(const mindrecord::Field& field, const Port& input);
  // Two or more columns that CanStack, as a flat array. For a floating-point input all are taken as
  // floats, since "3" and "3.0" in a table mean the same. Nothing, if their number does not fit.
  static std::optional<Feed> Stacking(std::vector<mindrecord::Field> fields, const Port& input);

  // What `field` has to offer to `input`, for messages: "int32[4]".
  static std::string DescribeColumn(const mindrecord::Field& field, const Port& input,
                                    const std::optional<Preprocessing>& preprocessing);

  const std::vector<mindrecord::Field>& fields() const { return fields_; }
  const Port& input() const { return input_; }
  // Whether the input's first axis counts rows. Otherwise a row's value is the whole input.
  bool has_batch_axis() const { return has_batch_axis_; }
  // The shape of a row's tensor, with Field::kFreeDim where rows may differ.
  const Shape& row_shape() const { return row_shape_; }

  // One row's part of the input, without the batch axis. `places` say where the values of fields()
  // are in `row`. An error names the column.
  absl::StatusOr<Tensor> Convert(const mindrecord::Row& row, std::span<const size_t> places) const;

 private:
  Feed(std::vector<mindrecord::Field> fields, Port input)
      : fields_(std::move(fields)), input_(std::move(input)) {}

  // Settles the batch axis and the row's shape. False if values of this shape cannot fit.
  bool Accept(const Shape& shape);
  absl::StatusOr<Tensor> Decode(const mindrecord::Value& value) const;
  absl::StatusOr<Tensor> Stack(const mindrecord::Row& row, std::span<const size_t> places) const;
  absl::StatusOr<Tensor> Fit(const Tensor& tensor) const;
  std::optional<Shape> FitShape(const Shape& found) const;

  std::vector<mindrecord::Field> fields_;
  Port input_;
  Preprocessing preprocessing_;
  bool has_batch_axis_ = true;
  Shape row_shape_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_FEED_H_

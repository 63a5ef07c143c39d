// The equations of Einsum.
#ifndef SLUICE_GRAPH_ENGINE_OPS_MATH_EQUATION_H_
#define SLUICE_GRAPH_ENGINE_OPS_MATH_EQUATION_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// The letters of one operand, with a single '.' for an ellipsis.
class Subscripts {
 public:
  Subscripts() = default;
  explicit Subscripts(std::string text) : text_(std::move(text)) {}

  bool has_ellipsis() const { return text_.find('.') != std::string::npos; }
  int64_t letter_count() const { return std::ssize(text_) - has_ellipsis(); }

  // A label for each axis: its letter, or within the ellipsis -1 for the last, -2 before it, ...
  Shape Labels(int64_t rank) const;

 private:
  std::string text_;
};

struct Equation {
  // Without "->", the output has the ellipsis and then, sorted, the letters that occur once.
  static absl::StatusOr<Equation> Parse(std::string_view text);

  std::vector<Subscripts> inputs;
  Subscripts output;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_MATH_EQUATION_H_

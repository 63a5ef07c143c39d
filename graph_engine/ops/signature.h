// The number and the element types of an operator's inputs and outputs.
#ifndef SLUICE_GRAPH_ENGINE_OPS_SIGNATURE_H_
#define SLUICE_GRAPH_ENGINE_OPS_SIGNATURE_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/tensor/dtype.h"

namespace sluice {

// Written as "any, index, int64? -> any". A word names a set of types, and stands for one of them
// throughout the signature. It is an element type, a class below, or several joined by "|":
//
//   real      float32 or float64          plain      a number or bool
//   index     int32 or int64              narrow     float16, bfloat16, and types under 8 bits
//   integer   8 to 64 bits                any        plain, narrow or string
//   number    real or integer             value      any, or a container
//   sequence, optional, map
//
// Primes make more words of one set, as in "number, number' -> number". "each" allows any value at
// each place, and "chosen" leaves an output's type to the operator. "?" marks an operand as
// optional, and "..." repeats the last one.
//
// A word that allows float32 and not the two 16-bit floats takes those too: the operator gets them
// as float32, and the outputs of that word are rounded back. So no kernel needs a case for them.
class Signature {
 public:
  struct Match {
    std::vector<std::optional<DType>> outputs;  // Nothing for a chosen one.
    std::vector<bool> widened;                  // By input: it has to become float32 first.
  };

  explicit Signature(std::string_view text);

  // `inputs` has nothing for an input left out.
  absl::StatusOr<Match> Check(std::span<const std::optional<DType>> inputs,
                              size_t output_count) const;

 private:
  struct List {
    explicit List(std::string_view text);
    absl::Status CheckCount(size_t count, std::string_view what) const;
    const std::string& word(size_t index) const { return words[std::min(index, words.size() - 1)]; }

    std::vector<std::string> words;
    size_t required = 0;
    bool repeats = false;
  };

  List inputs_;
  List outputs_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_SIGNATURE_H_

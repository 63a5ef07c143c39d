// Decoding tf.train.Example from protobuf's wire format.
#ifndef SLUICE_MINDRECORD_TABLES_TF_EXAMPLE_H_
#define SLUICE_MINDRECORD_TABLES_TF_EXAMPLE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace sluice::mindrecord {

struct TfFeature {
  // The numbers of the fields of the message Feature.
  enum class Kind : uint8_t { kNone = 0, kBytes = 1, kFloats = 2, kIntegers = 3 };

  std::string_view name;
  Kind kind = Kind::kNone;
  std::vector<std::string_view> bytes;
  std::vector<float> floats;
  std::vector<int64_t> integers;
};

// The features point into `message`, and are in the order of their names.
absl::StatusOr<std::vector<TfFeature>> ParseTfExample(std::string_view message);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_TF_EXAMPLE_H_

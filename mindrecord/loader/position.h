// How far a loader has got, and the text in which that is saved.
#ifndef SLUICE_MINDRECORD_LOADER_POSITION_H_
#define SLUICE_MINDRECORD_LOADER_POSITION_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "mindrecord/loader/sampler.h"
#include "mindrecord/reader.h"

namespace sluice::mindrecord {

// The first `row` rows of the order of `epoch` are done. Both count from 0.
struct Position {
  int64_t epoch = 0;
  int64_t row = 0;

  bool operator==(const Position&) const = default;
};

// A position, with all that gives it its meaning.
struct SavedPosition {
  Position position;
  uint32_t seed = 0;
  uint32_t data_set = 0;  // From DataSetFingerprint.
  uint32_t sampling = 0;  // From SamplingFingerprint.
};

// One line of JSON.
std::string FormatPosition(const SavedPosition& saved);
absl::StatusOr<SavedPosition> ParsePosition(std::string_view text);

// Of the schema, each file's number of rows, and a few rows. Files may be moved and renamed.
uint32_t DataSetFingerprint(const Reader& reader);
uint32_t SamplingFingerprint(std::span<const Sampler> samplers, int64_t num_padded);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_LOADER_POSITION_H_

// Decoding a raw record: a MessagePack map from the names of scalar fields to their values.
#ifndef SLUICE_MINDRECORD_RAW_RECORD_H_
#define SLUICE_MINDRECORD_RAW_RECORD_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "mindrecord/batch.h"
#include "mindrecord/schema.h"

namespace sluice::mindrecord {

// Not thread-safe. `schema` must outlive it.
class RawDecoder {
 public:
  // What stands where a number or a string should.
  struct Other {
    const char* description;
  };
  using Stored = std::variant<Other, uint64_t, int64_t, double, std::string_view>;

  RawDecoder(const Schema& schema, std::span<const int> columns);

  // Whether any of the columns is a scalar field.
  bool has_columns() const { return !wanted_.empty(); }

  // Appends to values[i] wherever columns[i] is a scalar field. After an error, it may have
  // appended to some.
  absl::Status Decode(std::string_view payload, std::span<ColumnValues> values);

 private:
  struct Wanted {
    const Field* field;
    int position;  // Among the columns.
    Stored stored;
  };

  // Sets each `stored`. Returns what was found in the place of a sound map, or else null.
  const char* ParseMap(std::string_view payload);

  absl::InlinedVector<Wanted, 8> wanted_;  // By name.
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_RAW_RECORD_H_

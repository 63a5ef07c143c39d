// The conditions of `--filter`: "label=3", "score>=0.5", "name!=a.jpg".
#ifndef SLUICE_TOOLS_CLI_RECORD_FILTER_H_
#define SLUICE_TOOLS_CLI_RECORD_FILTER_H_

#include <compare>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "mindrecord/schema.h"

namespace sluice::cli {

class Filter {
 public:
  // A mistake in the text is a usage error. `path` is named if the schema lacks the column.
  static absl::StatusOr<Filter> Parse(std::string_view text, const mindrecord::Schema& schema,
                                      const std::string& path);

  int column() const { return column_; }
  bool Accepts(const mindrecord::Value& value) const;

 private:
  Filter() = default;

  int column_ = 0;
  bool (*holds_)(std::partial_ordering) = nullptr;
  std::string text_;
  long double number_ = 0;  // Which holds any integer exactly.
};

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_RECORD_FILTER_H_

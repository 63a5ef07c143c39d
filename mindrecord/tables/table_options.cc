#include "mindrecord/tables/table_options.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace sluice::mindrecord {

std::optional<TableFormat> TableFormatFromName(std::string_view name) {
  // In the order of TableFormat.
  constexpr std::string_view kNames[] = {"csv", "tsv",      "jsonl",  "parquet",
                                         "npy", "tfrecord", "images", "mindrecord"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) return std::nullopt;
  return static_cast<TableFormat>(found - kNames);
}

std::optional<TableFormat> TableFormatFromPath(std::string_view path) {
  using enum TableFormat;
  constexpr std::pair<std::string_view, TableFormat> kExtensions[] = {{"csv", kCsv},
                                                                      {"tsv", kTsv},
                                                                      {"tab", kTsv},
                                                                      {"jsonl", kJsonLines},
                                                                      {"ndjson", kJsonLines},
                                                                      {"json", kJsonLines},
                                                                      {"parquet", kParquet},
                                                                      {"pq", kParquet},
                                                                      {"npy", kNpy},
                                                                      {"tfrecord", kTfRecord},
                                                                      {"tfrecords", kTfRecord},
                                                                      {"tfrec", kTfRecord},
                                                                      {"mindrecord", kMindRecord}};
  const std::string name = absl::AsciiStrToLower(path.substr(path.rfind('/') + 1));
  std::vector<std::string_view> parts = absl::StrSplit(name, '.');
  if (parts.back() == "gz") parts.pop_back();
  if (parts.size() < 2) return std::nullopt;
  // As in "train.mindrecord3" and "train.tfrecord-00001-of-00004".
  const std::string_view last = parts.back().substr(0, parts.back().find_first_of("-0123456789"));
  for (const auto& [extension, format] : kExtensions) {
    if (last == extension) return format;
  }
  return std::nullopt;
}

}  // namespace sluice::mindrecord

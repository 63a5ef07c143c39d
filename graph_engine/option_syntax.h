// Reading and writing the values of options. In a list, ";" separates items, and a name writes a
// semicolon as "\;" and a backslash as "\\". A name ends at the item's last colon.
#ifndef SLUICE_GRAPH_ENGINE_OPTION_SYNTAX_H_
#define SLUICE_GRAPH_ENGINE_OPTION_SYNTAX_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/model_options.h"

namespace sluice {

// "0" or "1"; also "false" or "true".
absl::StatusOr<bool> ParseSwitch(std::string_view text);

// "5*1024*1024"
absl::StatusOr<int64_t> ParseByteCount(std::string_view text);

// "logits;conv1:0"
absl::StatusOr<std::vector<std::string>> ParseNames(std::string_view text);
std::string FormatNames(const std::vector<std::string>& names);

// "FP16", or "logits:FP16;mask:UINT8"
absl::StatusOr<std::map<std::string, DType>> ParseOutputTypes(std::string_view text);
std::string FormatOutputTypes(const std::map<std::string, DType>& types);

// "image:-1,3,224,224;scale:"
using NamedShapes = std::vector<std::pair<std::string, Shape>>;
absl::StatusOr<NamedShapes> ParseShapes(std::string_view text);
std::string FormatShapes(const NamedShapes& shapes);

// "image:[1~20,3,-1];mask:[4]", or by position "[1~20,3,-1],[4]"
absl::StatusOr<std::vector<InputRange>> ParseRanges(std::string_view text);
std::string FormatRanges(const std::vector<InputRange>& ranges);
// "[1~20,3,-1]"
std::string FormatSizes(const std::vector<Range>& sizes);

// "1,2,4" for batches, and "224,224;448,448" for the other kinds
absl::StatusOr<Gears> ParseGears(Gears::Kind kind, std::string_view text);
std::string FormatGears(const Gears& gears);
// "ge.dynamicBatchSize"
std::string_view GearKey(Gears::Kind kind);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPTION_SYNTAX_H_

#include "graph_engine/trace/dump_name.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "runtime/base/crc32c.h"

namespace sluice {
namespace {

using Parts = std::vector<std::string_view>;

template <typename T>
bool IsNumber(std::string_view text, T& number) {
  return std::ranges::all_of(text, absl::ascii_isdigit) && absl::SimpleAtoi(text, &number);
}

}  // namespace

std::string FlatName(std::string_view name) {
  constexpr size_t kMost = 140;
  std::string flat = absl::StrReplaceAll(name, {{".", "_"}, {"/", "_"}, {"\\", "_"}, {" ", "_"}});
  if (flat.size() <= kMost) return flat;
  return absl::StrCat(flat.substr(0, kMost - 8), absl::Hex(Crc32c(flat), absl::kZeroPad8));
}

std::string DumpName::ToRank() const {
  // A parameter keeps its dots, as in MindSpore, unless it has to be cut.
  const bool as_it_is = type == "Parameter" && FlatName(name).size() == name.size();
  return absl::StrCat(FlatName(type).substr(0, 40), ".", as_it_is ? name : FlatName(name), ".0.0.",
                      time, is_input ? ".input." : ".output.", slot, ".DefaultFormat.npy");
}

std::optional<DumpName> DumpName::ParseRank(std::string_view file) {
  if (!absl::ConsumeSuffix(&file, ".npy")) return std::nullopt;
  const Parts parts = absl::StrSplit(file, '.');
  // Names may have dots, so it is read from the right.
  for (const int64_t side : {std::ssize(parts) - 3, std::ssize(parts) - 4}) {
    DumpName name;
    if (side < 5 || (parts[side] != "input" && parts[side] != "output") ||
        !IsNumber(parts[side + 1], name.slot) || !IsNumber(parts[side - 1], name.time)) {
      continue;
    }
    name.type = parts[0];
    name.name = absl::StrJoin(parts.begin() + 1, parts.begin() + side - 3, ".");
    name.is_input = parts[side] == "input";
    return name;
  }
  return std::nullopt;
}

std::optional<DumpName> DumpName::ParseDevice(std::string_view file) {
  const size_t mark = file.rfind("_shape_");
  if (mark == file.npos || !absl::ConsumeSuffix(&file, ".bin")) return std::nullopt;
  const Parts head = absl::StrSplit(file.substr(0, mark), '_');
  const size_t side = head.size() - 2;
  DumpName name;
  if (head.size() < 3 || !IsNumber(head.back(), name.slot) ||
      (head[side] != "input" && head[side] != "output")) {
    return std::nullopt;
  }
  name.is_input = head[side] == "input";
  name.name =
      absl::StrReplaceAll(absl::StrJoin(head.begin(), head.begin() + side, "_"), {{"--", "/"}});
  for (const std::string_view part :
       absl::StrSplit(file.substr(mark + 6), '_', absl::SkipEmpty())) {
    if (int64_t size = 0; IsNumber(part, size)) {
      name.shape.push_back(size);
      continue;
    }
    const std::optional<DType> dtype =
        DTypeFromName(absl::AsciiStrToLower(absl::StripPrefix(part, "kNumberType")));
    if (!dtype || *dtype > DType::kBFloat16) break;
    name.dtype = *dtype;
    if (name.shape == Shape{0}) name.shape.clear();  // MindSpore's way to write a scalar.
    return name;
  }
  return std::nullopt;
}

std::optional<DumpName> DumpName::ParseAsync(std::string_view file) {
  const Parts parts = absl::StrSplit(file, '.');
  DumpName name;
  if (parts.size() < 4 || parts.size() > 5 || !IsNumber(parts.back(), name.time))
    return std::nullopt;
  name.type = parts[0];
  name.name = parts[1];
  return name;
}

}  // namespace sluice

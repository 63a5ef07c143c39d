#include "graph_engine/option_syntax.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

constexpr int64_t kNoEnd = std::numeric_limits<int64_t>::max();
constexpr size_t kMaxGears = 100;

constexpr std::pair<std::string_view, DType> kOutputTypes[] = {
    {"FP32", DType::kFloat32}, {"FP16", DType::kFloat16}, {"UINT8", DType::kUint8}};

absl::Status Expected(std::string_view what, std::string_view text) {
  return InvalidArgument("expected ", what, ", found '", text, "'");
}

// Without their escapes and the spaces around them. A last ";" ends the list.
std::vector<std::string> Items(std::string_view text) {
  std::vector<std::string> items(1);
  size_t kept = 0;  // The length of the last item, less trailing spaces.
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escaped =
        text[i] == '\\' && i + 1 < text.size() && absl::StrContains(";\\ ", text[i + 1]);
    const char c = text[i += escaped];
    if (c == ';' && !escaped) {
      items.back().resize(std::exchange(kept, 0));
      items.emplace_back();
    } else if (c != ' ' || escaped) {
      kept = (items.back() += c).size();
    } else if (kept > 0) {
      items.back() += c;
    }
  }
  items.back().resize(kept);
  if (items.size() > 1 && kept == 0) items.pop_back();
  return items;
}

std::string Escape(std::string_view name) {
  return absl::StrReplaceAll(name, {{"\\", "\\\\"}, {";", "\\;"}, {" ", "\\ "}});
}

// The name is empty if there is no colon.
std::pair<std::string, std::string_view> SplitName(std::string_view item) {
  const size_t colon = item.rfind(':');
  if (colon == item.npos) return {"", item};
  return {std::string(item.substr(0, colon)), absl::StripAsciiWhitespace(item.substr(colon + 1))};
}

std::string Named(std::string_view name, std::string_view value) {
  return absl::StrCat(Escape(name), name.empty() ? "" : ":", value);
}

absl::Status AddOnce(const std::string& name, std::set<std::string>& seen) {
  return seen.insert(name).second ? absl::OkStatus()
                                  : InvalidArgument("'", name, "' is given twice");
}

std::optional<Shape> Integers(std::string_view text, int64_t least) {
  Shape values;
  if (text.empty()) return values;
  for (const std::string_view part : absl::StrSplit(text, ',')) {
    if (!absl::SimpleAtoi(part, &values.emplace_back()) || values.back() < least) return {};
  }
  return values;
}

std::optional<Range> Size(std::string_view text) {
  const size_t tilde = text.find('~');
  int64_t low = 0;
  int64_t high = 0;
  if (!absl::SimpleAtoi(text.substr(0, tilde), &low) ||
      !absl::SimpleAtoi(tilde == text.npos ? text : text.substr(tilde + 1), &high)) {
    return {};
  }
  if (tilde == text.npos && low == -1) return Range{0, kNoEnd};
  if (low < 0 || low == kNoEnd) return {};
  if (high == -1 || high == kNoEnd) return Range{low, kNoEnd};
  return low <= high ? std::optional(Range{low, high + 1}) : std::nullopt;
}

// Takes "[1~20,3]" from the front of `text`.
std::optional<std::vector<Range>> TakeSizes(std::string_view& text) {
  text = absl::StripAsciiWhitespace(text);
  const size_t close = text.find(']');
  if (!text.starts_with('[') || close == text.npos) return {};
  const std::string_view inside = absl::StripAsciiWhitespace(text.substr(1, close - 1));
  text = absl::StripAsciiWhitespace(text.substr(close + 1));
  std::vector<Range> sizes;
  if (inside.empty()) return sizes;
  for (const std::string_view part : absl::StrSplit(inside, ',')) {
    const std::optional<Range> size = Size(part);
    if (!size) return {};
    sizes.push_back(*size);
  }
  return sizes;
}

}  // namespace

absl::StatusOr<bool> ParseSwitch(std::string_view text) {
  if (text == "1" || absl::EqualsIgnoreCase(text, "true")) return true;
  if (text == "0" || absl::EqualsIgnoreCase(text, "false")) return false;
  return Expected("0 or 1", text);
}

absl::StatusOr<int64_t> ParseByteCount(std::string_view text) {
  int64_t product = 1;
  for (const std::string_view part : absl::StrSplit(text, '*')) {
    int64_t factor = 0;
    if (!absl::SimpleAtoi(part, &factor) || factor < 0 ||
        __builtin_mul_overflow(product, factor, &product)) {
      return Expected("a number of bytes, as in 5*1024*1024", text);
    }
  }
  return product;
}

absl::StatusOr<std::vector<std::string>> ParseNames(std::string_view text) {
  std::vector<std::string> names = Items(text);
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (name.empty()) return Expected("names, as in logits;conv1:0", text);
    SLUICE_RETURN_IF_ERROR(AddOnce(name, seen));
  }
  return names;
}

std::string FormatNames(const std::vector<std::string>& names) {
  return absl::StrJoin(names, ";", [](std::string* out, auto& name) { *out += Escape(name); });
}

absl::StatusOr<std::map<std::string, DType>> ParseOutputTypes(std::string_view text) {
  std::map<std::string, DType> types;
  std::set<std::string> seen;
  for (const std::string& item : Items(text)) {
    const auto [name, word] = SplitName(item);
    const auto* type = std::ranges::find(kOutputTypes, word, [](auto& t) { return t.first; });
    if (type == std::end(kOutputTypes)) return Expected("FP32, FP16 or UINT8", word);
    SLUICE_RETURN_IF_ERROR(AddOnce(name, seen));
    types[name] = type->second;
  }
  return types;
}

std::string FormatOutputTypes(const std::map<std::string, DType>& types) {
  return absl::StrJoin(types, ";", [](std::string* out, const auto& entry) {
    const auto* type =
        std::ranges::find(kOutputTypes, entry.second, [](auto& t) { return t.second; });
    *out += Named(entry.first, type == std::end(kOutputTypes) ? DTypeName(entry.second)
                                                              : std::string(type->first));
  });
}

absl::StatusOr<NamedShapes> ParseShapes(std::string_view text) {
  NamedShapes shapes;
  std::set<std::string> seen;
  for (const std::string& item : Items(text)) {
    const auto [name, sizes] = SplitName(item);
    const std::optional<Shape> shape = Integers(sizes, -1);
    if (name.empty() || !shape) return Expected("a name and sizes, as in image:-1,3,224,224", item);
    SLUICE_RETURN_IF_ERROR(AddOnce(name, seen));
    shapes.emplace_back(name, *shape);
  }
  return shapes;
}

std::string FormatShapes(const NamedShapes& shapes) {
  return absl::StrJoin(shapes, ";", [](std::string* out, const auto& entry) {
    *out += Named(entry.first, absl::StrJoin(entry.second, ","));
  });
}

absl::StatusOr<std::vector<InputRange>> ParseRanges(std::string_view text) {
  std::vector<InputRange> ranges;
  std::set<std::string> seen;
  for (const std::string& item : Items(text)) {
    auto [name, rest] = SplitName(item);
    if (!name.empty()) SLUICE_RETURN_IF_ERROR(AddOnce(name, seen));
    do {
      std::optional<std::vector<Range>> sizes = TakeSizes(rest);
      if (!sizes || (!rest.empty() && (!name.empty() || rest[0] != ','))) {
        return Expected("ranges, as in image:[1~20,3,-1] or [1~20,3,-1],[4]", item);
      }
      ranges.push_back({name, *std::move(sizes)});
    } while (absl::ConsumePrefix(&rest, ","));
  }
  if (!seen.empty() && seen.size() != ranges.size()) {
    return Expected("a name for every range or for none", text);
  }
  return ranges;
}

std::string FormatSizes(const std::vector<Range>& sizes) {
  const auto append = [](std::string* out, Range size) {
    if (size.end == kNoEnd)
      return absl::StrAppend(out, size.begin ? absl::StrCat(size.begin, "~") : "", -1);
    absl::StrAppend(out, size.begin);
    if (size.size() != 1) absl::StrAppend(out, "~", size.end - 1);
  };
  return absl::StrCat("[", absl::StrJoin(sizes, ",", append), "]");
}

std::string FormatRanges(const std::vector<InputRange>& ranges) {
  return absl::StrJoin(ranges, ";", [](std::string* out, const InputRange& range) {
    *out += Named(range.name, FormatSizes(range.sizes));
  });
}

absl::StatusOr<Gears> ParseGears(Gears::Kind kind, std::string_view text) {
  Gears gears = {kind};
  const std::vector<std::string> items =
      Items(kind == Gears::Kind::kBatch ? absl::StrReplaceAll(text, {{",", ";"}}) : text);
  if (items.size() < 2 || items.size() > kMaxGears) {
    return InvalidArgument("expected 2 to ", kMaxGears, " gears, found ", items.size());
  }
  for (const std::string& item : items) {
    const std::optional<Shape> sizes = Integers(item, 1);
    if (!sizes || sizes->empty()) return Expected("a gear of positive sizes", item);
    const size_t length = kind == Gears::Kind::kImage ? 2
                          : gears.sizes.empty()       ? sizes->size()
                                                      : gears.sizes[0].size();
    if (sizes->size() != length) return Expected(absl::StrCat(length, " sizes in each gear"), item);
    if (std::ranges::count(gears.sizes, *sizes) > 0) {
      return InvalidArgument("gear ", item, " is given twice");
    }
    gears.sizes.push_back(*sizes);
  }
  return gears;
}

std::string FormatGears(const Gears& gears) {
  return absl::StrJoin(
      gears.sizes, gears.kind == Gears::Kind::kBatch ? "," : ";",
      [](std::string* out, const Shape& gear) { *out += absl::StrJoin(gear, ","); });
}

std::string_view GearKey(Gears::Kind kind) {
  constexpr std::string_view kKeys[] = {"ge.dynamicBatchSize", "ge.dynamicImageSize",
                                        "ge.dynamicDims"};
  return kKeys[static_cast<size_t>(kind)];
}

}  // namespace sluice

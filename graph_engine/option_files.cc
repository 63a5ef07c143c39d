#include "graph_engine/option_files.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "absl/strings/str_join.h"
#include "graph_engine/passes/pipeline.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/base/json.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice {
namespace {

using Json = nlohmann::json;
using Keys = std::set<std::string_view>;

// Hundreds of times what a list of all passes or operators takes.
constexpr uint64_t kMaxFileBytes = 1 << 20;

// The passes that keep a tensor in registers or the cache from one operator to the next.
constexpr std::string_view kOnChipFusions[] = {"fuse_attention", "fuse_epilogues"};

absl::StatusOr<Json> ReadJson(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  if (file.size() > kMaxFileBytes) {
    return InvalidArgument(path, ": expected at most ", kMaxFileBytes, " bytes, found ",
                           file.size());
  }
  SLUICE_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return Annotate(ParseUserJson(text), path);
}

absl::Status CheckObject(const Json& object, const Keys& keys) {
  if (!object.is_object())
    return InvalidArgument("expected an object, found ", DescribeJson(object));
  for (const auto& [key, value] : object.items()) {
    if (!keys.contains(key)) {
      return InvalidArgument("expected a key (", absl::StrJoin(keys, ", "), "), found '",
                             Printable(key), "'");
    }
  }
  return absl::OkStatus();
}

// Whether each key is on.
absl::StatusOr<std::map<std::string, bool>> ReadSection(const Json& section, Keys keys) {
  keys.insert("ALL");
  SLUICE_RETURN_IF_ERROR(CheckObject(section, keys));
  std::map<std::string, bool> switches;
  for (const auto& [key, value] : section.items()) {
    if (value != "on" && value != "off") {
      return InvalidArgument(key, ": expected \"on\" or \"off\", found ", DescribeJson(value));
    }
    switches[key] = value == "on";
  }
  return switches;
}

absl::StatusOr<std::vector<std::string>> DisabledPasses(const Json& file) {
  SLUICE_RETURN_IF_ERROR(CheckObject(file, {"Switch"}));
  if (file.empty()) return InvalidArgument("expected the key Switch, found an empty object");
  const Json& sections = file["Switch"];
  SLUICE_RETURN_IF_ERROR(Annotate(CheckObject(sections, {"GraphFusion", "UBFusion"}), "Switch"));
  Keys passes;
  for (const Pass& pass : StandardPasses()) passes.insert(pass.name);

  std::map<std::string, bool> by_all;
  std::map<std::string, bool> by_name;
  // GraphFusion sorts first, so the narrower ALL of UBFusion overrides its own.
  for (const auto& [title, section] : sections.items()) {
    SLUICE_ASSIGN_OR_RETURN(const auto switches, Annotate(ReadSection(section, passes), title));
    for (const auto& [key, on] : switches) {
      if (key != "ALL") {
        if (by_name.emplace(key, on).first->second == on) continue;
        return InvalidArgument(key, " is both on and off");
      }
      for (const std::string_view pass : passes) {
        if (title == "GraphFusion" || std::ranges::count(kOnChipFusions, pass) > 0) {
          by_all[std::string(pass)] = on;
        }
      }
    }
  }
  by_name.merge(by_all);
  std::vector<std::string> disabled;
  for (const auto& [pass, on] : by_name) {
    if (!on) disabled.push_back(pass);
  }
  return disabled;
}

// Only what is on the white list is narrowed, and no tensor between steps is, so the grey list is
// as good as the black one. Both start empty.
absl::StatusOr<Mixlist> ParseLists(const Json& file) {
  SLUICE_RETURN_IF_ERROR(CheckObject(file, {"black-list", "gray-list", "white-list"}));
  Mixlist mixlist;
  for (const auto& [colour, list] : file.items()) {
    SLUICE_RETURN_IF_ERROR(Annotate(CheckObject(list, {"to-add", "to-remove"}), colour));
    for (const auto& [change, names] : list.items()) {
      if (!names.is_array() ||
          !std::all_of(names.begin(), names.end(), std::mem_fn(&Json::is_string))) {
        return InvalidArgument(colour, ": ", change, ": expected a list of operators' names");
      }
      if (colour != "white-list" && change == "to-remove") continue;
      const bool narrow = colour == "white-list" && change == "to-add";
      for (const Json& name : names) {
        if (mixlist.emplace(name, narrow).first->second == narrow) continue;
        return InvalidArgument(name.dump(), " is both on the white list and off it");
      }
    }
  }
  return mixlist;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ReadFusionSwitches(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(const Json file, ReadJson(path));
  return Annotate(DisabledPasses(file), path);
}

absl::StatusOr<Mixlist> ReadMixlist(const std::string& source) {
  constexpr std::string_view kKey = "ge.exec.modify_mixlist";
  if (source.empty()) return Mixlist();
  const bool is_json = source.starts_with('{');
  SLUICE_ASSIGN_OR_RETURN(const Json file,
                          Annotate(is_json ? ParseUserJson(source) : ReadJson(source), kKey));
  return Annotate(ParseLists(file), kKey, is_json ? "" : ": " + source);
}

absl::Status InlineMixlist(std::string& source) {
  SLUICE_ASSIGN_OR_RETURN(const Mixlist mixlist, ReadMixlist(source));
  if (source.empty()) return absl::OkStatus();
  Json lists = Json::object();
  for (const auto& [name, narrow] : mixlist) {
    lists[narrow ? "white-list" : "black-list"]["to-add"].push_back(name);
  }
  source = lists.dump();
  return absl::OkStatus();
}

absl::StatusOr<std::string> ParseProfilingOptions(std::string_view text) {
  SLUICE_ASSIGN_OR_RETURN(const Json options, ParseUserJson(text));
  SLUICE_RETURN_IF_ERROR(
      CheckObject(options, {"bp_point", "fp_point", "output", "task_trace", "training_trace"}));
  for (const auto& [key, value] : options.items()) {
    if (!value.is_string())
      return InvalidArgument(key, ": expected text, found ", DescribeJson(value));
    if (key.ends_with("_trace") && value != "on" && value != "off") {
      return InvalidArgument(key, ": expected \"on\" or \"off\", found ", DescribeJson(value));
    }
  }
  std::string output = options.value("output", "");
  if (output.find('\0') != output.npos) {
    return InvalidArgument("output: expected a path, found '", Printable(output), "'");
  }
  return output;
}

}  // namespace sluice

#include "debugger/rest/answer.h"

#include <cmath>

#include "runtime/tensor/json.h"

namespace sluice::debugger {
namespace {

void Append(const Json& value, std::string& out) {
  if (value.is_structured()) {
    out += value.is_array() ? '[' : '{';
    for (auto item = value.begin(); item != value.end(); ++item) {
      if (item != value.begin()) out += ',';
      if (value.is_object()) {
        AppendJsonString(item.key(), out);
        out += ':';
      }
      Append(*item, out);
    }
    out += value.is_array() ? ']' : '}';
  } else if (value.is_string()) {
    AppendJsonString(value.get_ref<const std::string&>(), out);
  } else if (!value.is_number_float()) {
    out += value.dump();
  } else if (const double number = value; std::isfinite(number)) {
    AppendJsonNumber(number, out);
  } else {
    out += std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
  }
}

}  // namespace

Json MetadataOf(const Subject& subject, const Standing& standing) {
  constexpr const char* kPhases[] = {"pending", "mismatch", "waiting", "sending", "running"};
  const char* own_version = subject.dialect == Dialect::kBase ? "1.2.0" : "2.3.0";
  Json metadata = {{"state", kPhases[static_cast<int>(standing.phase)]},
                   {"step", standing.step},
                   {"device_name", subject.device_name},
                   {"pos", "0"},
                   {"ip", subject.address},
                   {"node_name", standing.node},
                   {"backend", subject.backend},
                   {"enable_recheck", standing.can_recheck},
                   {"graph_name", standing.graph},
                   {"recommendation_confirmed", standing.was_advised},
                   {"debugger_version", Json::object()}};
  if (!subject.backend.empty())
    metadata["debugger_version"] = {{"ms", subject.version}, {"mi", own_version}};
  if (subject.steps) metadata["total_step_num"] = *subject.steps;
  if (subject.dialect == Dialect::k23)
    metadata["data_version"] = {{"state", "match"}, {"ms", subject.version}, {"mi", own_version}};
  return metadata;
}

Json ShortMetadata(const SessionState& state, const std::vector<std::string>& keys) {
  const Json all = MetadataOf(state.subject, state.standing);
  Json answer;
  for (const std::string& key : keys) answer["metadata"][key] = all[key];
  return answer;
}

std::string ToText(const Json& value) {
  std::string text;
  Append(value, text);
  return text;
}

}  // namespace sluice::debugger

#include "graph_engine/scoring/row_json.h"

#include "graph_engine/scoring/ranking.h"
#include "runtime/base/status.h"
#include "runtime/tensor/json.h"

namespace sluice {
namespace {

void AppendKey(size_t position, std::string_view key, std::string& out) {
  if (position > 0) out += ',';
  AppendJsonString(key, out);
  out += ':';
}

}  // namespace

absl::Status AppendOutput(const Tensor& output, int64_t top_k, std::string& out) {
  if (top_k > 0 && IsScoreMap(output.dtype())) {
    SLUICE_ASSIGN_OR_RETURN(const Tensor top, TopEntries(output, top_k));
    AppendJsonTensor(top, out);
    return absl::OkStatus();
  }
  if (top_k == 0 || output.rank() == 0 || !IsFloat(output.dtype())) {
    AppendJsonTensor(output, out);
    return absl::OkStatus();
  }
  SLUICE_ASSIGN_OR_RETURN(const TopScores top, TopK(output, top_k));
  out += R"({"indices":)";
  AppendJsonTensor(top.indices, out);
  out += R"(,"values":)";
  AppendJsonTensor(top.values, out);
  out += '}';
  return absl::OkStatus();
}

absl::StatusOr<std::string> RowToJson(int64_t row, std::span<const mindrecord::Field> fields,
                                      std::span<const mindrecord::Value> values,
                                      std::span<const Port> ports, std::span<const Tensor> outputs,
                                      int64_t top_k) {
  std::string line = absl::StrCat(R"({"row":)", row, R"(,"columns":{)");
  for (size_t i = 0; i < fields.size(); ++i) {
    AppendKey(i, fields[i].name, line);
    mindrecord::AppendJson(fields[i], values[i], line);
  }
  line += R"(},"outputs":{)";
  for (size_t i = 0; i < ports.size(); ++i) {
    AppendKey(i, ports[i].name, line);
    SLUICE_RETURN_IF_ERROR(AppendOutput(outputs[i], top_k, line));
  }
  line += "}}\n";
  return line;
}

}  // namespace sluice

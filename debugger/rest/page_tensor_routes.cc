#include <algorithm>

#include "absl/strings/str_cat.h"
#include "debugger/core/tensor_view.h"
#include "debugger/rest/page_routes.h"
#include "debugger/rest/routes.h"
#include "runtime/base/status.h"
#include "runtime/tensor/difference.h"
#include "runtime/tensor/json.h"

namespace sluice::debugger::page {
namespace {

constexpr int kBins = 48;
constexpr int64_t kMapRows = 256, kMapColumns = 384;
constexpr int kMostCells = 128;      // Each way.
constexpr size_t kMostTensors = 64;  // Of one node: a Concat may have thousands.

struct Wanted {
  GraphRef graph;
  NodeId node = kRoot;
  int slot = 0;
  bool previous = false;
};

absl::StatusOr<TensorData> Await(Session& session, const Wanted& wanted, Detail detail,
                                 const std::stop_token& stop) {
  if (const Tensor& value = wanted.graph.tree->nodes[wanted.node].value; value.has_data())
    return TensorData(value, Statistics::Of(value));
  return session.AwaitTensor({wanted.graph.KeyOf(wanted.node), wanted.slot, wanted.previous},
                             detail, stop);
}

// With its values, unless they are too many to send.
absl::StatusOr<TensorData> Read(Session& session, const Fields& fields, bool previous, Detail least,
                                const std::stop_token& stop) {
  SLUICE_ASSIGN_OR_RETURN(const auto tensor,
                          FindTensor(*Session::Locked(session), fields, fields.Text("name")));
  const Wanted wanted = {tensor.first.graph, tensor.first.id, tensor.second, previous};
  SLUICE_ASSIGN_OR_RETURN(TensorData data, Await(session, wanted, least, stop));
  if (data.has_values() || data.byte_size() >= kOversizeBytes) return data;
  return Await(session, wanted, Detail::kValues, stop);
}

// The field `against` is "previous", or the id of another session. The field `show` is "this",
// "that" or "difference".
struct Pair {
  static absl::StatusOr<Pair> Of(const Request& request) {
    SLUICE_ASSIGN_OR_RETURN(TensorData own, Read(request.session, request.fields, false,
                                                 Detail::kStatistics, request.gone));
    const std::string against = request.fields.Text("against");
    if (against.empty()) return Pair{std::move(own)};
    const bool previous = against == "previous";
    std::shared_ptr<Session> other;
    if (!previous) {
      SLUICE_ASSIGN_OR_RETURN(other, request.sessions.Find(against));
      const int64_t step = Session::Locked(request.session)->standing.step;
      if (const int64_t its = Session::Locked(*other)->standing.step; its != step)
        return InvalidArgument("the other run stands at step ", its, ", and this one at step ",
                               step);
    }
    SLUICE_ASSIGN_OR_RETURN(
        TensorData that, Annotate(Read(other ? *other : request.session, request.fields, previous,
                                       Detail::kStatistics, request.gone),
                                  previous ? "the previous step" : "the other run"));
    return Pair{std::move(own), std::move(that), request.fields.Text("show")};
  }

  const TensorData& shown() const { return that && show == "that" ? *that : own; }

  absl::StatusOr<TensorView> View() const {
    if (that && show == "difference") return TensorView::Difference(own, *that);
    return TensorView(shown());
  }

  TensorData own;
  std::optional<TensorData> that;
  std::string show;
};

struct SlicedView {
  static absl::StatusOr<SlicedView> Of(const Request& request) {
    SLUICE_ASSIGN_OR_RETURN(const Slice slice, Slice::Parse(request.fields.Text("slice")));
    SLUICE_ASSIGN_OR_RETURN(const Pair pair, Pair::Of(request));
    SLUICE_ASSIGN_OR_RETURN(TensorView view, pair.View());
    SLUICE_ASSIGN_OR_RETURN(const Plane plane, slice.PlaneOf(view.shape()));
    return SlicedView{std::move(view), plane};
  }

  TensorView view;
  Plane plane;
};

Json Describe(const TensorData& data, const Statistics& s) {
  return {{"type", absl::StrCat(data.dtype())},
          {"shape", data.shape()},
          {"count", s.count},
          {"min", Number(s.least())},
          {"max", Number(s.greatest())},
          {"mean", Number(s.mean())},
          {"zeros", s.zeros()},
          {"nans", s.nans},
          {"negative_infinities", s.negative_infinities},
          {"positive_infinities", s.positive_infinities}};
}

Json Describe(const Walk& walk) {
  return {{"start", walk.start}, {"step", walk.step}, {"count", walk.count}};
}

// Text keeps every digit of a 64-bit integer, and only those that a float has.
std::string TextOf(const Tensor& tensor, int64_t i) {
  if (tensor.dtype() == DType::kUint64) return absl::StrCat(tensor.At<uint64_t>(i));
  if (!IsFloat(tensor.dtype())) return absl::StrCat(tensor.At<int64_t>(i));
  const double x = tensor.At<double>(i);
  if (!std::isfinite(x)) return Number(x);
  std::string text;
  if (tensor.dtype() == DType::kFloat64) {
    AppendJsonNumber(x, text);
  } else {
    AppendJsonNumber(static_cast<float>(x), text);
  }
  return text;
}

}  // namespace

Answer NodeTensors(Request& request) {
  SLUICE_ASSIGN_OR_RETURN(const GraphRef graph,
                          FindGraph(*Session::Locked(request.session), request.fields));
  SLUICE_ASSIGN_OR_RETURN(const int number, request.fields.Int("node", -1));
  SLUICE_ASSIGN_OR_RETURN(const NodeId id, CheckId(graph, number));
  const TreeNode& node = graph.tree->nodes[id];
  std::vector<NodeId> ids = {id};
  for (const Edge& edge : node.inputs) ids.push_back(edge.other);
  Json tensors = Json::array();
  size_t left_out = 0;
  for (const NodeId each : ids) {
    for (int slot = 0; slot < std::ssize(graph.tree->nodes[each].shapes); ++slot) {
      if (tensors.size() == kMostTensors) {
        ++left_out;
        continue;
      }
      Json& one = tensors.emplace_back(Json{{"node", each}, {"slot", slot}});
      const absl::StatusOr<TensorData> data =
          Await(request.session, {graph, each, slot}, Detail::kStatistics, request.gone);
      if (data.ok() && data->statistics()) {
        one["facts"] = Describe(*data, *data->statistics());
      } else {
        one["problem"] = data.status().message();
      }
    }
  }
  return Json{{"attributes", node.attributes},
              {"source", StackOf(node)},
              {"tensors", std::move(tensors)},
              {"left_out", left_out}};
}

Answer TensorSummary(Request& request) {
  SLUICE_ASSIGN_OR_RETURN(const Pair pair, Pair::Of(request));
  SLUICE_ASSIGN_OR_RETURN(const TensorView view, pair.View());
  const TensorData& shown = pair.shown();
  if (!pair.that && !shown.has_values() && shown.statistics())
    return Json{{"facts", Describe(shown, *shown.statistics())}};
  SLUICE_ASSIGN_OR_RETURN(const TensorView::Summary summary, view.Summarize(kBins));
  Json json = {{"facts", Describe(shown, summary.statistics)}, {"histogram", summary.histogram}};
  if (summary.first_not_finite) json["first_not_finite"] = *summary.first_not_finite;
  if (pair.that && pair.that->shape() == pair.own.shape()) {
    SLUICE_ASSIGN_OR_RETURN(const Difference difference, CompareValues(pair.own, *pair.that));
    json["difference"] = {{"elements", difference.elements},
                          {"relative", Number(difference.relative)},
                          {"largest", Number(difference.largest)},
                          {"largest_at", difference.largest_at}};
  }
  return json;
}

// MindInsight's route for downloads wants the values to have been asked for.
Answer TensorFile(Request& request) {
  SLUICE_RETURN_IF_ERROR(
      Read(request.session, request.fields, false, Detail::kValues, request.gone).status());
  return DownloadTensorFile(request);
}

Answer TensorMap(Request& request) {
  SLUICE_ASSIGN_OR_RETURN(const SlicedView sliced, SlicedView::Of(request));
  SLUICE_ASSIGN_OR_RETURN(const TensorView::HeatMap map,
                          sliced.view.Map(sliced.plane, kMapRows, kMapColumns));
  Json cells = Json::array();
  for (const double cell : map.cells) cells.push_back(Number(cell));
  return Json{{"rows", Describe(sliced.plane.rows)},
              {"columns", Describe(sliced.plane.columns)},
              {"height", map.rows},
              {"width", map.columns},
              {"cells", std::move(cells)}};
}

Answer TensorCells(Request& request) {
  SLUICE_ASSIGN_OR_RETURN(const SlicedView sliced, SlicedView::Of(request));
  const auto window = [&](const char* first, const char* size,
                          const Walk& walk) -> absl::StatusOr<Range> {
    const int64_t begin = std::clamp<int64_t>(request.fields.Raw(first), 0, walk.count);
    SLUICE_ASSIGN_OR_RETURN(const int count, request.fields.Int(size, 0));
    return Range{begin, std::min(begin + std::clamp(count, 0, kMostCells), walk.count)};
  };
  SLUICE_ASSIGN_OR_RETURN(const Range rows, window("row", "height", sliced.plane.rows));
  SLUICE_ASSIGN_OR_RETURN(const Range columns, window("column", "width", sliced.plane.columns));
  std::vector<int64_t> places;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    for (int64_t column = columns.begin; column < columns.end; ++column)
      places.push_back(sliced.plane.PlaceOf(row, column));
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor values, sliced.view.Gather(places));
  Json lines = Json::array();
  for (int64_t i = 0; i < values.size(); ++i)
    lines[i / columns.size()].push_back(TextOf(values, i));
  return Json{{"row", rows.begin}, {"column", columns.begin}, {"lines", std::move(lines)}};
}

}  // namespace sluice::debugger::page

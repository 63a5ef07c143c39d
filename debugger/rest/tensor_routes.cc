#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "debugger/core/slice.h"
#include "debugger/rest/routes.h"
#include "graph_engine/trace/ms_graph.h"
#include "runtime/base/status.h"
#include "runtime/tensor/json.h"
#include "runtime/tensor/npy_rows.h"

namespace sluice::debugger {
namespace {

// MindInsight counts a .npy file's header.
constexpr int64_t kHeaderBytes = 128;
constexpr char kTooLarge[] = "Too large to show.";

Json Describe(const Statistics& s, DType dtype) {
  if (dtype == DType::kBool) {
    return {{"overall_count", s.count},
            {"overall_true_count", s.positives},
            {"overall_false_count", s.count - s.positives}};
  }
  return {{"overall_max", s.greatest()},
          {"overall_min", s.least()},
          {"overall_avg", s.mean()},
          {"overall_count", s.count},
          {"overall_nan_count", s.nans},
          {"overall_neg_inf_count", s.negative_infinities},
          {"overall_pos_inf_count", s.positive_infinities},
          {"overall_zero_count", static_cast<double>(s.zeros())},
          {"overall_neg_zero_count", static_cast<double>(s.negatives)},
          {"overall_pos_zero_count", static_cast<double>(s.positives)}};
}

Json ElementOf(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kBool) return tensor.At<bool>(index);
  if (tensor.dtype() == DType::kUint64) return tensor.At<uint64_t>(index);
  return IsFloat(tensor.dtype()) ? Json(tensor.At<double>(index)) : Json(tensor.At<int64_t>(index));
}

Json Nest(std::span<const int64_t> shape, absl::FunctionRef<Json(int64_t)> element,
          int64_t place = 0) {
  if (shape.empty()) return element(place);
  Json list = Json::array();
  for (int64_t i = 0; i < shape[0]; ++i)
    list.push_back(Nest(shape.subspan(1), element, place * shape[0] + i));
  return list;
}

// One output of a leaf, and what the session knows of it.
struct Slot {
  bool is_23() const { return state.subject.dialect == Dialect::k23; }
  std::string name() const { return absl::StrCat(named.NameOf(named.id), ":", slot); }
  TensorKey Key(bool previous = false) const {
    return {named.graph.KeyOf(named.id), slot, previous};
  }

  // Absent if it has not come.
  std::optional<Delivery> Held(bool previous = false) const {
    if (const Tensor& value = named.node().value; value.has_data()) {
      return Delivery{Key(), Detail::kValues, TensorData(value, Statistics::Of(value))};
    }
    const Delivery* found = state.tensors.Find(Key(previous), state.standing.step);
    return found ? std::optional(*found) : std::nullopt;
  }

  bool HasPrevious() const {
    const std::optional<Delivery> before =
        Key().node.is_parameter() && state.standing.step > 0 ? Held(true) : std::nullopt;
    return before && before->data.ok();
  }

  bool IsOversize(const Delivery& held) const {
    return !state.subject.steps && held.detail < Detail::kValues &&
           held.data->byte_size() >= kOversizeBytes;
  }

  // With the step before, if it is a parameter. Only a dump can have a constant that its graph
  // lacks.
  void Want(std::vector<TensorKey>& keys) const {
    if (named.node().kind == TreeNode::Kind::kConstant &&
        (named.node().value.has_data() || !state.subject.steps))
      return;
    keys.push_back(Key());
    if (Key().node.is_parameter() && state.standing.step > 0) keys.push_back(Key(true));
  }

  Json Facts(const Delivery& held) const {
    Json json = {{"full_name", absl::StrCat(named.node().full_name, ":", slot)},
                 {"step", state.standing.step - held.key.previous},
                 {"dtype", ""},
                 {"shape", Json::array()},
                 {"has_prev_step", HasPrevious()}};
    if (is_23()) json.update({{"bytes", 0}, {"tensor_status", "empty"}});
    if (!held.data.ok()) return json;
    const DType dtype = held.data->dtype();
    json.update(
        {{"dtype", dtype == DType::kBFloat16 ? "DT_BFLOAT16" : ms::DataType_Name(ToMsType(dtype))},
         {"shape", held.data->shape()}});
    if (!is_23()) return json;
    json["bytes"] = held.data->byte_size() + kHeaderBytes;
    json["tensor_status"] = held.detail == Detail::kValues ? "cached"
                            : IsOversize(held)             ? "oversize"
                                                           : "uncached";
    return json;
  }

  SessionState& state;
  Named named;
  int slot = 0;
};

std::vector<Slot> SlotsOf(SessionState& state, const Named& named, NodeId id) {
  std::vector<Slot> slots;
  slots.reserve(named.graph.tree->nodes[id].shapes.size());
  for (int slot = 0; slot < std::ssize(named.graph.tree->nodes[id].shapes); ++slot) {
    slots.push_back({state, {named.graph, id, named.prefix}, slot});
  }
  return slots;
}

// The base generation always fetches values.
bool Fetch(SessionState& state, const Named& named, std::vector<TensorKey> keys, Detail detail,
           Echo echo) {
  constexpr const char* kLevels[] = {"base", "stats", "value"};
  echo.insert({{"graph_name", named.prefix.empty() ? named.graph.tree->name : ""},
               {"rank_id", named.graph.rank}});
  if (state.subject.dialect == Dialect::kBase) {
    detail = Detail::kValues;
  } else {
    echo.insert(
        {{"level", kLevels[static_cast<int>(detail)]}, {"stats", detail == Detail::kStatistics}});
  }
  return state.Fetch(std::move(keys), detail, {.kind = Event::kTensors, .echo = std::move(echo)});
}

// The values of some steps of a tensor, or else, once they have been asked for, its facts so far.
struct Wanted {
  Json facts;
  std::vector<TensorData> data;
};

absl::StatusOr<Wanted> ValuesOf(Request& request, const std::vector<bool>& previous) {
  const std::string name = request.fields.Text("name");
  const Session::Locked state(request.session);
  SLUICE_ASSIGN_OR_RETURN(const auto tensor, FindTensor(*state, request.fields, name));
  const Slot slot = {*state, tensor.first, tensor.second};
  Wanted wanted;
  std::vector<TensorKey> missing;
  for (const bool is_previous : previous) {
    const std::optional<Delivery> held = slot.Held(is_previous);
    if (!held && !slot.is_23()) return Refuse(Fault::kValue, "No tensor named ", name);
    if (held && !held->data.ok())
      return Refuse(Fault::kValue, "No tensor named ", name, ": ", held->data.status().message());
    wanted.facts = held ? slot.Facts(*held) : Json{{"tensor_status", "uncached"}};
    if (held && held->detail == Detail::kValues) {
      wanted.data.push_back(*held->data);
    } else if (!held || !slot.IsOversize(*held)) {
      missing.push_back(slot.Key(is_previous));
    }
  }
  if (wanted.data.size() == previous.size()) return wanted;
  if (Fetch(*state, slot.named, std::move(missing), Detail::kValues, {{"tensor_name", name}}))
    wanted.facts["tensor_status"] = "uncached";
  return Wanted{std::move(wanted.facts)};
}

absl::StatusOr<Slice> SliceOf(const Fields& fields) {
  if (fields.Has("detail") && fields.Text("detail") != "data")
    return Refuse(Fault::kValue, "Invalid detail value.");
  // Clients of the base generation encode it twice.
  return Slice::Parse(net::PercentDecode(fields.Text("shape")));
}

}  // namespace

Answer TensorHistory(Request& request) {
  const Session::Locked state(request.session);
  if (state->standing.phase == Phase::kPending) return ShortMetadata(*state, {"state", "step"});
  const std::string name = request.fields.Text("name");
  SLUICE_ASSIGN_OR_RETURN(const Named named, FindLeaf(*state, request.fields, name));
  std::vector<NodeId> ids = {named.id};
  for (const Edge& edge : named.node().inputs) ids.push_back(edge.other);
  Json history = Json::array();
  std::vector<TensorKey> keys;
  for (const NodeId id : ids) {
    for (const Slot& slot : SlotsOf(*state, named, id)) {
      Json json = {{"name", slot.name()},
                   {"full_name", absl::StrCat(slot.named.node().full_name, ":", slot.slot)},
                   {"node_type", slot.named.node().type},
                   {"type", id == named.id ? "output" : "input"},
                   {"graph_name", named.graph.tree->name}};
      if (const std::optional<Delivery> held = slot.Held()) {
        json.update(slot.Facts(*held));
        json["value"] = held->data.ok() ? Json("click to view") : Json();
        if (held->data.ok() && held->data->shape().empty()) {
          if (const absl::StatusOr<Tensor> scalar = held->data->Read({0, 1}); scalar.ok())
            json["value"] = ElementOf(*scalar, 0);
        }
      }
      if (!state->hits.nodes().empty())
        json["is_hit"] = state->hits.Find(named.graph, id, slot.slot) != nullptr;
      slot.Want(keys);
      history.push_back(std::move(json));
    }
  }
  Fetch(*state, named, std::move(keys), Detail::kShape, {{"node_name", name}});
  Json answer = ShortMetadata(*state, {"step"});
  answer["tensor_history"] = std::move(history);
  return answer;
}

Answer TensorValue(Request& request) {
  SLUICE_ASSIGN_OR_RETURN(const Slice slice, SliceOf(request.fields));
  SLUICE_ASSIGN_OR_RETURN(Wanted wanted, ValuesOf(request, {request.fields.Flag("prev")}));
  Json& json = wanted.facts;
  json["name"] = request.fields.Text("name");
  for (const TensorData& data : wanted.data) {
    SLUICE_ASSIGN_OR_RETURN(const Slice::Selection selection, slice.Of(data.shape()));
    json["statistics"] = Describe(*data.statistics(), data.dtype());
    json["value"] = data.has_values() ? Json(kTooLarge) : Json();
    if (!selection.places || !data.has_values()) break;
    SLUICE_ASSIGN_OR_RETURN(const Tensor part, data.Gather(*selection.places, selection.shape));
    json["value"] = Nest(part.shape(), [&](int64_t i) { return ElementOf(part, i); });
  }
  return Json{{"tensor_value", std::move(json)}};
}

Answer TensorComparison(Request& request) {
  if (!Session::Locked(request.session)->is_waiting()) {
    return Refuse(Fault::kCompare,
                  "Failed to compare tensors as the MindSpore is not in waiting state.");
  }
  SLUICE_ASSIGN_OR_RETURN(const Slice slice, SliceOf(request.fields));
  double tolerance = 0;
  if (const std::string text = request.fields.Text("tolerance");
      !text.empty() &&
      (!absl::SimpleAtod(text, &tolerance) || !(tolerance >= 0 && tolerance <= 1))) {
    return Refuse(Fault::kParameter, "the tolerance should be between 0 and 1, but got ",
                  tolerance == 0 ? text : ToText(tolerance));
  }
  SLUICE_ASSIGN_OR_RETURN(Wanted wanted, ValuesOf(request, {true, false}));
  Json& json = wanted.facts;
  json.erase("has_prev_step");
  if (wanted.data.empty()) return Json{{"tensor_value", std::move(json)}};
  const TensorData &previous = wanted.data[0], &current = wanted.data[1];
  SLUICE_ASSIGN_OR_RETURN(const Change change, Change::Between(previous, current, tolerance));
  SLUICE_ASSIGN_OR_RETURN(const Slice::Selection selection, slice.Of(current.shape()));
  json.update({{"curr_step_statistics", Describe(*current.statistics(), current.dtype())},
               {"prev_step_statistics", Describe(*previous.statistics(), current.dtype())},
               {"statistics", Describe(change.statistics(), current.dtype())},
               {"diff", kTooLarge}});
  if (selection.places) {
    SLUICE_ASSIGN_OR_RETURN(const Tensor before,
                            previous.Gather(*selection.places, selection.shape));
    SLUICE_ASSIGN_OR_RETURN(const Tensor now, current.Gather(*selection.places, selection.shape));
    SLUICE_ASSIGN_OR_RETURN(const Tensor difference, change.Of(before, now));
    json["diff"] = Nest(selection.shape, [&](int64_t i) {
      return Json{ElementOf(before, i), ElementOf(now, i), ElementOf(difference, i)};
    });
  }
  return Json{{"tensor_value", std::move(json)}};
}

Answer TensorGraph(Request& request) {
  const Session::Locked state(request.session);
  if (!state->is_waiting()) return Refuse(Fault::kTensorGraph, "Get tensor graphs failed.");
  SLUICE_ASSIGN_OR_RETURN(const auto tensor, FindHitTensor(*state, request.fields));
  const Named& centre = tensor.first;
  Json nodes = Json::array();
  std::vector<TensorKey> keys;
  const auto add = [&](NodeId id, std::span<const Edge> inputs, std::span<const Edge> outputs) {
    const TreeNode& node = centre.graph.tree->nodes[id];
    Json json = {{"name", centre.NameOf(id)},
                 {"full_name", node.full_name},
                 {"type", node.type},
                 {"input", EdgesOf(*state, centre, inputs, false, true)},
                 {"output", EdgesOf(*state, centre, outputs, true, true)},
                 {"slots", Json::array()},
                 {"graph_name", centre.graph.tree->name}};
    if (state->subject.dialect == Dialect::k23) json["stack_info"] = StackOf(node);
    for (const Slot& slot : SlotsOf(*state, centre, id)) {
      Json& one = json["slots"].emplace_back(Json{{"slot", absl::StrCat(slot.slot)}});
      if (const auto* hits = state->hits.Find(centre.graph, id, slot.slot))
        one["watch_points"] = ListHits(hits);
      if (const std::optional<Delivery> held = slot.Held();
          held && held->data.ok() && held->data->statistics()) {
        one.update({{"statistics", Describe(*held->data->statistics(), held->data->dtype())},
                    {"shape", held->data->shape()}});
        if (slot.HasPrevious()) one["has_prev_step"] = true;
      }
      slot.Want(keys);
    }
    nodes.push_back(std::move(json));
  };
  const auto to_centre = [&](Edge edge) {
    edge.other = centre.id;
    return std::vector{edge};
  };
  for (const Edge& edge : centre.node().inputs) add(edge.other, {}, to_centre(edge));
  for (const Edge& edge : centre.node().outputs) add(edge.other, to_centre(edge), {});
  add(centre.id, centre.node().inputs, centre.node().outputs);
  Fetch(*state, centre, std::move(keys), Detail::kStatistics,
        {{"tensor_name", request.fields.Text("tensor_name")}});
  return Json{{"graph", {{"nodes", std::move(nodes)}}}};
}

Answer LoadTensorFile(Request& request) {
  const Session::Locked state(request.session);
  SLUICE_ASSIGN_OR_RETURN(const auto tensor,
                          FindTensor(*state, request.fields, request.fields.Text("name")));
  const Slot slot = {*state, tensor.first, tensor.second};
  const std::string node = slot.named.NameOf(slot.named.id);
  const Event loaded = {
      Event::kFile, state->standing, {{"tensor_file", true}, {"node_name", node}}};
  if (slot.named.node().value.has_data() ||
      !state->Fetch({slot.Key(request.fields.Flag("prev"))}, Detail::kValues, loaded)) {
    state->events.Add(loaded);
  }
  return Json{{"node_name", node}};
}

Answer DownloadTensorFile(Request& request) {
  constexpr int64_t kPieceElements = 1 << 16;
  SLUICE_ASSIGN_OR_RETURN(const Wanted wanted, ValuesOf(request, {request.fields.Flag("prev")}));
  if (wanted.data.empty() || !wanted.data[0].has_values() ||
      wanted.data[0].dtype() > DType::kFloat16) {
    return Refuse(Fault::kNothingToDownload,
                  "The tensor has not been loaded, or has no values that .npy can hold.");
  }
  const TensorData& data = wanted.data[0];
  std::string file = request.fields.Text("name");
  std::ranges::replace_if(
      file, [](char c) { return !absl::ascii_isalnum(c) && c != '-' && c != '.'; }, '_');
  request.response = {
      .content_type = "application/octet-stream",
      .body = NpyHeader(data.dtype(), data.shape()),
      .headers = {{"Content-Disposition", absl::StrCat("attachment; filename=\"", file, ".npy\"")}},
      .more_bytes = data.byte_size(),
      .more = [data, done = Range()]() mutable -> absl::StatusOr<std::string> {
        done = {done.end, std::min(done.end + kPieceElements, data.size())};
        SLUICE_ASSIGN_OR_RETURN(const Tensor piece, data.Read(done));
        return std::string(reinterpret_cast<const char*>(piece.bytes()), piece.byte_size());
      }};
  return Json();
}

}  // namespace sluice::debugger

#include "debugger/sources/messages.h"

#include <algorithm>
#include <limits>

#include "absl/strings/numbers.h"
#include "graph_engine/trace/ms_graph.h"
#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"

namespace sluice::debugger {
namespace {

constexpr const char* kLevels[] = {"step", "node", "recheck"};
constexpr int kValuesDetail = static_cast<int>(Detail::kValues);

void Describe(const WatchCommand& watch, ms::Reply::Set& out) {
  out.set_id(watch.id);
  out.set_remove(!watch.condition);
  if (!watch.condition) return;
  for (const NodeKey& node : watch.nodes) {
    ms::Reply::Set::Watched& watched = *out.add_watch_nodes();
    watched.set_node_name(node.full_name);
    watched.set_node_type(node.type);
    watched.set_graph_name(node.graph);
    watched.set_rank_id(node.rank);
  }
  out.mutable_watch_condition()->set_condition(static_cast<int>(watch.condition->kind->test));
  for (const ParameterKind& kind : watch.condition->kind->parameters) {
    const std::optional<double> value = watch.condition->Find(kind.name);
    ms::Condition::Parameter& parameter = *out.mutable_watch_condition()->add_params();
    parameter.set_name(kind.name);
    parameter.set_disabled(!value);
    parameter.set_value(value.value_or(0));
  }
}

absl::StatusOr<Command> WatchOf(const ms::Reply::Set& message) {
  WatchCommand watch = {message.id()};
  if (message.remove()) return watch;
  const int test = message.watch_condition().condition();
  const auto kind =
      std::ranges::find(ConditionKinds(), static_cast<Test>(test), &ConditionKind::test);
  if (kind == ConditionKinds().end())
    return Unimplemented("the debugger asks for condition ", test);
  watch.condition = {&*kind};
  for (const auto& parameter : message.watch_condition().params()) {
    if (!parameter.disabled())
      watch.condition->parameters.emplace_back(parameter.name(), parameter.value());
  }
  for (const auto& node : message.watch_nodes())
    watch.nodes.push_back({0, node.graph_name(), node.node_name(), node.node_type()});
  return watch;
}

}  // namespace

ms::Reply ToMessage(const Command& command) {
  ms::Reply reply;
  if (const auto* run = std::get_if<RunCommand>(&command)) {
    reply.mutable_run_cmd()->set_run_level(kLevels[run->level]);
    if (run->level == RunCommand::kStep) reply.mutable_run_cmd()->set_run_steps(1);
    if (run->level == RunCommand::kNode) reply.mutable_run_cmd()->set_node_name("");
  } else if (const auto* watch = std::get_if<WatchCommand>(&command)) {
    Describe(*watch, *reply.mutable_set_cmd());
  } else if (const auto* view = std::get_if<ViewCommand>(&command)) {
    reply.mutable_view_cmd()->set_level(kValuesDetail - static_cast<int>(view->detail));
    for (const TensorKey& key : view->tensors)
      *reply.mutable_view_cmd()->add_tensors() = ToMessage(key);
  } else {
    reply.set_exit(true);
  }
  return reply;
}

absl::StatusOr<Command> FromMessage(const ms::Reply& reply) {
  if (reply.has_exit()) return ExitCommand();
  if (reply.has_set_cmd()) return WatchOf(reply.set_cmd());
  if (reply.has_view_cmd()) {
    ViewCommand view = {.detail =
                            static_cast<Detail>(kValuesDetail - std::clamp(reply.view_cmd().level(),
                                                                           0, kValuesDetail))};
    for (const ms::Tensor& tensor : reply.view_cmd().tensors())
      view.tensors.push_back(FromMessage(tensor));
    return view;
  }
  const auto* level = std::ranges::find(kLevels, reply.run_cmd().run_level());
  if (level == std::end(kLevels))
    return absl::UnavailableError("the debugger has no command to give");
  return RunCommand{static_cast<RunCommand::Level>(level - kLevels)};
}

ms::Hit ToMessage(const Hit& hit) {
  ms::Hit message;
  *message.mutable_tensor() = ToMessage(hit.tensor);
  message.set_id(hit.watchpoint);
  message.set_error_code(hit.verdict.obstacles);
  for (const auto& [name, value] : hit.verdict.found) {
    ms::Condition::Parameter& parameter = *message.mutable_watch_condition()->add_params();
    parameter.set_name(name);
    parameter.set_hit(true);
    parameter.set_actual_value(value);
  }
  return message;
}

Hit FromMessage(const ms::Hit& hit) {
  Hit result = {hit.id(), FromMessage(hit.tensor()), {true, hit.error_code()}};
  for (const auto& parameter : hit.watch_condition().params()) {
    if (!parameter.disabled()) result.verdict.found[parameter.name()] = parameter.actual_value();
  }
  return result;
}

ms::Tensor ToMessage(const TensorKey& key) {
  ms::Tensor tensor;
  tensor.set_node_name(key.node.full_name);
  tensor.set_slot(absl::StrCat(key.slot));
  if (key.previous) tensor.set_iter("prev");
  tensor.set_truncate(key.node.is_parameter());
  return tensor;
}

TensorKey FromMessage(const ms::Tensor& tensor) {
  TensorKey key = {
      .node = {.full_name = tensor.node_name(), .type = tensor.truncate() ? "Parameter" : ""},
      .previous = tensor.iter() == "prev"};
  if (!absl::SimpleAtoi(tensor.slot(), &key.slot)) key.slot = 0;
  return key;
}

ms::TensorSummary ToMessage(const absl::StatusOr<TensorData>& data) {
  ms::TensorSummary summary;
  if (!data.ok()) return summary;
  ms::TensorBase& base = *summary.mutable_tensor_base();
  base.set_data_type(ToMsType(data->dtype()));
  base.mutable_shape()->Assign(data->shape().begin(), data->shape().end());
  base.set_data_size(data->byte_size());
  if (!data->statistics()) return summary;
  const Statistics& s = *data->statistics();
  ms::TensorSummary::Statistics& out = *summary.mutable_statistics();
  out.set_is_bool(data->dtype() == DType::kBool);
  out.set_max_value(s.greatest());
  out.set_min_value(s.least());
  out.set_avg_value(s.mean());
  out.set_count(s.count);
  out.set_neg_zero_count(s.negatives);
  out.set_pos_zero_count(s.positives);
  out.set_nan_count(s.nans);
  out.set_neg_inf_count(s.negative_infinities);
  out.set_pos_inf_count(s.positive_infinities);
  out.set_zero_count(s.zeros());
  return summary;
}

absl::StatusOr<TensorData> FromMessage(const ms::TensorSummary& summary) {
  const std::optional<DType> dtype = FromMsType(summary.tensor_base().data_type());
  if (!dtype) return absl::NotFoundError("the program does not have it");
  Shape shape(summary.tensor_base().shape().begin(), summary.tensor_base().shape().end());
  if (shape == Shape{0} && summary.tensor_base().data_size() > 0) shape.clear();
  SLUICE_RETURN_IF_ERROR(ByteSize(*dtype, shape).status());
  const Tensor described(*dtype, shape, nullptr);
  if (!summary.has_statistics()) return TensorData(described);
  const ms::TensorSummary::Statistics& in = summary.statistics();
  Statistics s = {{in.count(), in.nan_count(), in.neg_inf_count(), in.pos_inf_count(),
                   in.neg_zero_count(), in.pos_zero_count(), in.min_value(), in.max_value()}};
  s.sum = in.avg_value() * static_cast<double>(s.finite());
  s.absolute_sum = std::numeric_limits<double>::quiet_NaN();
  return TensorData(described, s);
}

}  // namespace sluice::debugger

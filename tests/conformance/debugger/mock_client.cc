#include "tests/conformance/debugger/mock_client.h"

#include <bit>
#include <chrono>
#include <thread>
#include <vector>

#include "debugger/sources/listener.pb.h"
#include "runtime/net/rpc_client.h"

namespace sluice {
namespace {

using Json = nlohmann::json;
using Messages = std::vector<std::string>;

Messages Halves(ms::Tensor tensor, const Json& settings) {
  const Json made = settings.value(
      "tensor", Json{{"dtype", "DT_FLOAT32"}, {"dims", {2, 3}}, {"values", {1, 2, 3, 4, 5, 6}}});
  std::string bytes;
  for (const Json& value :
       tensor.iter() == "prev" ? made.value("prev_values", made["values"]) : made["values"]) {
    if (value.is_boolean()) {
      bytes.push_back(value.get<bool>() ? 1 : 0);
      continue;
    }
    const float number =
        value.is_string() ? std::stof(value.get<std::string>()) : value.get<float>();
    bytes.append(reinterpret_cast<const char*>(&number), sizeof(number));
  }
  tensor.set_data_type(made["dtype"] == "DT_BOOL" ? ms::DT_BOOL : ms::DT_FLOAT32);
  for (const int64_t dim : made["dims"]) tensor.add_dims(dim);
  tensor.set_tensor_content(bytes.substr(0, bytes.size() / 2));
  const std::string first = tensor.SerializeAsString();
  tensor.set_tensor_content(bytes.substr(bytes.size() / 2));
  tensor.set_finished(true);
  return {first, tensor.SerializeAsString()};
}

Messages Hits() {
  Messages hits;
  for (const char* node :
       {"Default/TransData-op99", "Default/optimizer-Momentum/ApplyMomentum-op25"}) {
    ms::Hit hit;
    hit.set_id(1);
    hit.mutable_tensor()->set_node_name(node);
    hit.mutable_tensor()->set_slot("0");
    hits.push_back(hit.SerializeAsString());
  }
  return hits;
}

Messages Chunks(ms::Graph& graph, int count) {
  Messages chunks;
  for (int i = 0; i < count; ++i) {
    graph.set_name("graph_" + std::to_string(i));
    ms::Chunk chunk;
    chunk.set_buffer(graph.SerializeAsString());
    chunk.set_finished(true);
    chunks.push_back(chunk.SerializeAsString());
  }
  return chunks;
}

}  // namespace

void RunMockClient(const std::string& address, const Json& settings, ms::Graph graph) {
  const net::RpcClient rpc(address);
  const auto call = [&](const std::string& method, const Messages& messages) {
    const auto answers = rpc.Call("/debugger.EventListener/" + method, messages);
    ms::Reply reply;
    if (!answers.ok() || !reply.ParseFromString(answers->at(0))) reply.set_exit(true);
    return reply;
  };
  ms::Metadata metadata;
  metadata.set_device_name("0");
  metadata.set_backend(settings["backend"].get<std::string>());
  metadata.set_ms_version(settings["version"].get<std::string>());
  if (call("SendMetadata", {metadata.SerializeAsString()}).version_matched()) {
    call(settings["graphs"] == 1 ? "SendGraph" : "SendMultiGraphs",
         Chunks(graph, settings["graphs"]));
    metadata.set_cur_step(1);
  }
  bool is_watching = false;
  for (int nodes_run = 0;;) {
    const ms::Reply reply = call("WaitCMD", {metadata.SerializeAsString()});
    if (reply.exit()) return;
    is_watching |= reply.has_set_cmd();
    for (const ms::Tensor& tensor : reply.view_cmd().tensors())
      call("SendTensors", Halves(tensor, settings));
    if (!reply.has_run_cmd()) continue;
    std::this_thread::sleep_for(std::chrono::milliseconds(settings.value("step_delay_ms", 0)));
    metadata.set_cur_step(metadata.cur_step() + reply.run_cmd().run_steps());
    if (reply.run_cmd().run_level() == "node") {
      if (nodes_run == graph.node_size()) metadata.set_cur_step(metadata.cur_step() + 1);
      nodes_run = nodes_run % graph.node_size() + 1;
      metadata.set_cur_node(graph.node(nodes_run - 1).full_name());
    }
    if (is_watching) call("SendWatchpointHits", Hits());
  }
}

}  // namespace sluice

// `sluice serve`: the inference server.
#include <csignal>
#include <filesystem>
#include <string>

#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "graph_engine/serving/server.h"
#include "runtime/base/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/profile/profile_flag.h"
#include "tools/cli/serve/server_flags.h"

DEFINE_string(metrics_port, "", "For Prometheus; 0 takes any free port");
DEFINE_int32(max_batch_size, 0,
             "For a lone model: merges requests up to this many rows, and asserts that rows are "
             "independent");
DEFINE_int64(batch_delay_us, 0,
             "For a lone model: how long an idle engine waits for a batch to fill");
DEFINE_string(state, "",
              "For a lone model: an output that is an input of a sequence's next request");
DEFINE_string(model_control, "none",
              "poll looks for changed files each second; explicit lets clients load and unload");
DEFINE_string(load_model, "",
              "With --model_control=explicit, a model to load at the start; * is all");
DEFINE_int64(max_queue_ms, 10'000, "A request that would wait longer than this gets a 503");
DEFINE_int64(max_request_mib, 64, "The largest request, once decompressed");
DEFINE_int64(drain_seconds, 30, "How long requests have to finish after SIGTERM or SIGINT");
DEFINE_string(capture, "", "A folder to record requests and answers in, for `sluice replay`");
DEFINE_double(capture_rate, 1, "The share of requests to capture");
DEFINE_int64(capture_mib, 1024,
             "The most that the capture takes on disk; its oldest requests go first");

namespace sluice::cli {
namespace {

absl::Status CheckRange(std::string_view flag, int64_t value, int64_t least, int64_t most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return UsageError("--", flag, ": expected ", least, " to ", most, ", found ", value);
}

absl::Status CheckFlags(const Invocation& invocation) {
  constexpr int64_t kDay = 86'400;
  SLUICE_RETURN_IF_ERROR(CheckRange("max_batch_size", FLAGS_max_batch_size, 0, 1 << 20));
  SLUICE_RETURN_IF_ERROR(CheckRange("batch_delay_us", FLAGS_batch_delay_us, 0, kDay * 1'000'000));
  SLUICE_RETURN_IF_ERROR(CheckRange("max_queue_ms", FLAGS_max_queue_ms, 0, kDay * 1000));
  SLUICE_RETURN_IF_ERROR(CheckRange("max_request_mib", FLAGS_max_request_mib, 1, 2047));
  SLUICE_RETURN_IF_ERROR(CheckRange("drain_seconds", FLAGS_drain_seconds, 0, kDay));
  SLUICE_RETURN_IF_ERROR(CheckRange("capture_mib", FLAGS_capture_mib, 1, 1 << 20));
  if (!(FLAGS_capture_rate > 0 && FLAGS_capture_rate <= 1)) {
    return UsageError("--capture_rate: expected more than 0 and at most 1, found ",
                      FLAGS_capture_rate);
  }
  if (FLAGS_model_control != "none" && FLAGS_model_control != "poll" &&
      FLAGS_model_control != "explicit") {
    return UsageError("--model_control: expected none, poll or explicit, found \"",
                      FLAGS_model_control, "\"");
  }
  if (invocation.Has("load_model") && FLAGS_model_control != "explicit") {
    return UsageError("--load_model needs --model_control=explicit");
  }
  for (const char* flag : {"capture_rate", "capture_mib"}) {
    if (invocation.Has(flag) && !invocation.Has("capture"))
      return UsageError("--", flag, " needs --capture");
  }
  std::error_code missing;
  if (!std::filesystem::is_directory(invocation.operands[0], missing)) return absl::OkStatus();
  for (const char* flag : {"max_batch_size", "batch_delay_us", "state", "outputs", "shape"}) {
    if (invocation.Has(flag)) {
      return UsageError("--", flag,
                        " is for a lone model; in a repository, config.pbtxt says that");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<serving::ServerOptions> ReadFlags(const Invocation& invocation) {
  SLUICE_RETURN_IF_ERROR(CheckFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));
  serving::ServerOptions options = {.path = invocation.operands[0],
                                    .model_options = settings.options,
                                    .threads = settings.threads,
                                    .max_batch_size = FLAGS_max_batch_size,
                                    .batch_delay_us = static_cast<uint64_t>(FLAGS_batch_delay_us),
                                    .explicit_control = FLAGS_model_control == "explicit",
                                    .first_models = invocation.All("load_model"),
                                    .max_request_bytes = FLAGS_max_request_mib << 20,
                                    .max_wait = std::chrono::milliseconds(FLAGS_max_queue_ms),
                                    .note = PrintNote};
  for (const std::string& state : invocation.All("state")) {
    const std::pair<std::string, std::string> names =
        absl::StrSplit(state, absl::MaxSplits('=', 1));
    if (names.first.empty() || names.second.empty()) {
      return UsageError("--state: expected INPUT=OUTPUT, found \"", state, "\"");
    }
    options.states.push_back(names);
  }
  if (invocation.Has("capture"))
    options.capture = {FLAGS_capture, FLAGS_capture_rate, FLAGS_capture_mib << 20};
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int> port, ReadPortFlag(invocation, "port", 8000));
  options.http_port = *port;
  SLUICE_ASSIGN_OR_RETURN(options.grpc_port, ReadPortFlag(invocation, "grpc_port", 8001));
  SLUICE_ASSIGN_OR_RETURN(options.metrics_port, ReadPortFlag(invocation, "metrics_port", 8002));
  SLUICE_ASSIGN_OR_RETURN(options.access, ReadAccessFlags(invocation));
  return options;
}

absl::Status Serve(const serving::ServerOptions& options, const Signals& signals) {
  SLUICE_ASSIGN_OR_RETURN(const auto server, serving::Server::Start(options));
  Table addresses = {{"HTTP", UrlOf(options.access, server->http_port())}};
  if (server->grpc_port())
    addresses.push_back({"gRPC", options.access.Address(*server->grpc_port())});
  if (server->metrics_port()) {
    addresses.push_back({"Metrics", UrlOf(options.access, *server->metrics_port()) + "/metrics"});
  }
  SLUICE_RETURN_IF_ERROR(Print(FormatTable(addresses)));
  for (int signal = 0; signal != SIGINT && signal != SIGTERM;
       signal = signals.Await(std::chrono::seconds(1))) {
    if (signal == SIGHUP || FLAGS_model_control == "poll") server->Rescan();
  }
  signals.Release();
  PrintNote("stopping, once the requests that were accepted are answered");
  server->Stop(std::chrono::seconds(FLAGS_drain_seconds));
  return absl::OkStatus();
}

absl::Status Run(const Invocation& invocation) {
  SLUICE_ASSIGN_OR_RETURN(const serving::ServerOptions options, ReadFlags(invocation));
  const Signals signals;
  return WithProfile(invocation, [&] { return Serve(options, signals); });
}

}  // namespace

Command ServeCommand() {
  return {
      .name = "serve",
      .operands = {"MODEL|REPOSITORY"},
      .summary = "Serve models over HTTP and gRPC, to Triton's clients",
      .description =
          "Serves one model, named after its file, or the ONNX models of a Triton repository. The\n"
          "ports are 8000 for HTTP, 8001 for gRPC and 8002 for metrics. SIGHUP loads the files "
          "that\n"
          "have changed, and SIGTERM stops once the accepted requests are answered.",
      .examples =
          {"sluice serve resnet50.onnx",
           "sluice serve models/ --model_control=poll --capture=requests --capture_rate=0.01",
           "sluice serve silero_vad.onnx --state=state=stateN"},
      .flags = WithModelFlags(WithServerFlags({{"metrics_port", "N|off"},
                                               {"max_batch_size", "N"},
                                               {"batch_delay_us", "N"},
                                               {"state", "INPUT=OUTPUT", /*repeatable=*/true},
                                               {"model_control", "none|poll|explicit"},
                                               {"load_model", "NAME", /*repeatable=*/true},
                                               {"max_queue_ms", "N"},
                                               {"max_request_mib", "N"},
                                               {"drain_seconds", "N"},
                                               {"capture", "DATASET"},
                                               {"capture_rate", "SHARE"},
                                               {"capture_mib", "N"},
                                               kProfileFlag})),
      .run = Run,
  };
}

}  // namespace sluice::cli

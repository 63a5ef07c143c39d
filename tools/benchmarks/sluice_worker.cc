// Sluice's side of the protocol in worker.py: `sluice_worker PRECISION MODEL THREADS
// name=FILE.npy...`.
#include <chrono>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "graph_engine/model.h"
#include "graph_engine/runner.h"
#include "runtime/base/status.h"
#include "runtime/tensor/npy.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {
namespace {

using NamedTensors = std::map<std::string, Tensor>;

absl::StatusOr<NamedTensors> ReadInputs(std::span<char*> arguments) {
  NamedTensors inputs;
  for (std::string_view argument : arguments) {
    const std::pair<std::string, std::string> named =
        absl::StrSplit(argument, absl::MaxSplits('=', 1));
    SLUICE_ASSIGN_OR_RETURN(inputs[named.first], ReadNpy(named.second));
  }
  return inputs;
}

absl::StatusOr<std::vector<Tensor>> InModelOrder(const Model& model, const NamedTensors& named) {
  std::vector<Tensor> inputs;
  for (const auto& port : model.inputs()) {
    if (!named.contains(port.name)) return InvalidArgument("no file for input ", port.name);
    inputs.push_back(named.at(port.name));
  }
  return inputs;
}

absl::Status PrintTimes(Runner& runner, std::span<const Tensor> inputs, int runs) {
  std::vector<std::chrono::duration<double>> times(runs);
  for (auto& time : times) {
    const auto start = std::chrono::steady_clock::now();
    SLUICE_RETURN_IF_ERROR(runner.Run(inputs).status());
    time = std::chrono::steady_clock::now() - start;
  }
  for (const auto& time : times) std::cout << time.count() << ' ';
  std::cout << '\n';
  return absl::OkStatus();
}

absl::Status Answer(std::string_view request, Runner& runner, std::span<const Tensor> inputs) {
  if (absl::ConsumePrefix(&request, "save ")) {
    SLUICE_ASSIGN_OR_RETURN(std::span<const Tensor> outputs, runner.Run(inputs));
    SLUICE_RETURN_IF_ERROR(WriteNpy(std::string(request), outputs[0]));
    std::cout << "ok\n";
    return absl::OkStatus();
  }
  int runs = 0;
  if (request.starts_with("time ") && absl::SimpleAtoi(request.substr(5), &runs) && runs > 0) {
    return PrintTimes(runner, inputs, runs);
  }
  return InvalidArgument("expected time N or save FILE, found '", request, "'");
}

// Reading std::cin flushes the answer before.
absl::Status Serve(std::span<char*> arguments) {
  int threads = 0;
  if (arguments.size() < 3 || !absl::SimpleAtoi(arguments[2], &threads) || threads < 1) {
    return InvalidArgument("usage: sluice_worker fp32|mixed MODEL THREADS name=FILE.npy...");
  }
  ModelOptions options;
  options.threads = threads;
  if (arguments[0] == std::string_view("mixed")) options.precision = Precision::kMixed;
  SLUICE_ASSIGN_OR_RETURN(const NamedTensors named, ReadInputs(arguments.subspan(3)));
  std::cout << "this checkout\n";

  std::string request;
  std::getline(std::cin, request);
  if (request != "load") return InvalidArgument("expected load, found '", request, "'");
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(arguments[1], options));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs, InModelOrder(model, named));
  ThreadPool pool(threads);
  Runner runner(model, pool);
  std::cout << "ok\n";

  while (std::getline(std::cin, request)) SLUICE_RETURN_IF_ERROR(Answer(request, runner, inputs));
  return absl::OkStatus();
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) {
  const absl::Status status = sluice::Serve({argv + 1, argv + argc});
  if (!status.ok()) std::cerr << "sluice_worker: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

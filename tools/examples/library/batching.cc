// batching MODEL: sends the digits model a request, as any number of threads could at once.
#include "graph_engine/serving/model_cache.h"
#include "main.h"
#include "runtime/base/status.h"
#include "runtime/batching/infer_server.h"

namespace {

absl::Status Run(Arguments arguments) {
  sluice::batching::ModelCache models;
  sluice::batching::InferServer server;
  SLUICE_ASSIGN_OR_RETURN(const auto model, models.Load(arguments[0]));
  SLUICE_ASSIGN_OR_RETURN(const auto session, server.CreateSyncSession({.model = model}));
  SLUICE_ASSIGN_OR_RETURN(const auto response,
                          session->RequestSync({.samples = {{.tensors = {Stroke()}}}}));
  std::cout << "it is a " << BestClass(response.samples[0].tensors[0]) << "\n";
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) { return Main(argc, argv, 1, Run); }

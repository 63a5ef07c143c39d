// profiling MODEL TRACE: traces a run of the digits model, within a span of the program's own.
#include "graph_engine/session/session.h"
#include "main.h"
#include "profiling/trace_file.h"
#include "runtime/base/status.h"
#include "runtime/spans/span.h"

namespace {

absl::Status Classify(const std::string& model) {
  SLUICE_SPAN("example", "classify");
  sluice::Engine engine;
  SLUICE_RETURN_IF_ERROR(engine.Initialize());
  sluice::Session session(engine);
  SLUICE_ASSIGN_OR_RETURN(const auto graph, sluice::GraphDef::FromFile(model));
  SLUICE_RETURN_IF_ERROR(session.AddGraph(1, graph));
  std::vector<sluice::Tensor> outputs;
  return session.RunGraph(1, {Stroke()}, outputs);
}

absl::Status Run(Arguments arguments) {
  SLUICE_ASSIGN_OR_RETURN(const auto trace, sluice::profiling::TraceFile::Start(arguments[1]));
  SLUICE_RETURN_IF_ERROR(Classify(arguments[0]));
  return trace->Finish().status();
}

}  // namespace

int main(int argc, char** argv) { return Main(argc, argv, 2, Run); }

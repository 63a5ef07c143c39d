// sessions MODEL DATASET: counts the digits that the model gets right.
#include "graph_engine/session/session.h"
#include "main.h"
#include "mindrecord/reader.h"
#include "runtime/base/status.h"

namespace {

absl::Status Run(Arguments arguments) {
  sluice::Engine engine;
  SLUICE_RETURN_IF_ERROR(engine.Initialize());
  sluice::Session session(engine);
  SLUICE_ASSIGN_OR_RETURN(const auto graph, sluice::GraphDef::FromFile(arguments[0]));
  SLUICE_RETURN_IF_ERROR(session.AddGraph(1, graph));

  SLUICE_ASSIGN_OR_RETURN(const auto reader, sluice::mindrecord::Reader::Open(arguments[1]));
  SLUICE_ASSIGN_OR_RETURN(const int image, reader.schema().Find("image"));
  SLUICE_ASSIGN_OR_RETURN(const int label, reader.schema().Find("label"));
  int64_t right = 0;
  for (int64_t number = 0; number < reader.num_rows(); ++number) {
    SLUICE_ASSIGN_OR_RETURN(const auto row, reader.Read(number, {image, label}));
    std::vector<sluice::Tensor> outputs;
    const sluice::Tensor pixels = sluice::mindrecord::ToTensor(row[0])->Reshaped({1, 1, 8, 8});
    SLUICE_RETURN_IF_ERROR(session.RunGraph(1, {pixels}, outputs));
    right += BestClass(outputs[0]) == sluice::mindrecord::ToTensor(row[1])->At<int64_t>(0);
  }
  std::cout << right << " of " << reader.num_rows() << "\n";
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) { return Main(argc, argv, 2, Run); }

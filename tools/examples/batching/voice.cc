// Finds speech in several streams of sound at once, with Silero VAD.
//
//   voice silero_vad.onnx streams.npy
//
// The array is float32[streams, chunks, 576], at 16 kHz. Each stream has a state of its own, and
// chunks of different streams share batches.
#include <cstdio>
#include <memory>
#include <string>

#include "graph_engine/serving/model_cache.h"
#include "runtime/base/status.h"
#include "runtime/batching/infer_server.h"
#include "runtime/tensor/npy.h"

namespace {

using sluice::Tensor;
namespace batching = sluice::batching;

class Printer final : public batching::Observer {
 public:
  void Response(absl::Status status, batching::Package package, std::any chunk) override {
    first_error.Update(status);
    if (!status.ok()) return;
    std::printf("%s %ld %.9g\n", package.tag.c_str(), std::any_cast<int64_t>(chunk),
                package.samples[0].tensors[0].At<double>(0));
  }

  absl::Status first_error;
};

absl::Status Run(const std::string& model_path, const std::string& streams_path) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor sound, sluice::ReadNpy(streams_path));
  if (sound.dtype() != sluice::DType::kFloat32 || sound.rank() != 3) {
    return sluice::InvalidArgument("expected float32[streams,chunks,576], found ",
                                   sound.TypeString());
  }
  batching::ModelCache models;
  SLUICE_ASSIGN_OR_RETURN(const auto model, models.Load(model_path));
  const auto printer = std::make_shared<Printer>();
  batching::InferServer server;
  SLUICE_ASSIGN_OR_RETURN(auto session,
                          server.CreateSession({.model = model,
                                                .strategy = batching::Strategy::kSequence,
                                                .max_batch_size = 32,
                                                .states = {{"state", "stateN"}}},
                                               printer));
  const Tensor rate = Tensor::From<int64_t>({}, {16000});
  const int64_t size = sound.dim(2);
  for (int64_t chunk = 0; chunk < sound.dim(1); ++chunk) {
    for (int64_t stream = 0; stream < sound.dim(0); ++stream) {
      const auto samples =
          sound.values<float>().subspan((stream * sound.dim(1) + chunk) * size, size);
      const batching::Sample sample = {.tensors = {Tensor::From({1, size}, samples), rate}};
      SLUICE_RETURN_IF_ERROR(
          session->Request({.samples = {sample}, .tag = std::to_string(stream)}, chunk));
    }
  }
  session.reset();  // It waits for the responses.
  return printer->first_error;
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 3 ? Run(argv[1], argv[2]) : sluice::InvalidArgument("expected MODEL STREAMS.npy");
  if (!status.ok()) std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}

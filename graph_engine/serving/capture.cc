#include "graph_engine/serving/capture.h"

#include <pthread.h>

#include <chrono>
#include <cmath>
#include <utility>

#include "graph_engine/serving/capture_folder.h"
#include "graph_engine/serving/capture_format.h"
#include "graph_engine/serving/wire_tensor.h"
#include "runtime/base/status.h"

namespace sluice::serving {
namespace {

constexpr std::chrono::seconds kFlushPeriod(1);
constexpr int64_t kMaxWaitingBytes = 64 << 20;
constexpr int64_t kBytesPerTensor = 256;

// Without those that the protocol cannot carry.
std::vector<NamedTensor> Named(std::span<const std::string> names,
                               std::span<const Tensor> tensors) {
  std::vector<NamedTensor> named;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!WireTypeName(tensors[i].dtype()).empty()) named.push_back({names[i], tensors[i]});
  }
  return named;
}

}  // namespace

std::shared_ptr<const Capture::Source> Capture::SourceOf(std::string name, int64_t version,
                                                         const Model& model) {
  auto source = std::make_shared<Source>(std::move(name), version, model.options().Canonical());
  for (const Port& port : model.inputs()) source->inputs.push_back(port.name);
  for (const Port& port : model.outputs()) source->outputs.push_back(port.name);
  return source;
}

absl::StatusOr<std::unique_ptr<Capture>> Capture::Start(const CaptureOptions& options, Note note) {
  SLUICE_ASSIGN_OR_RETURN(auto folder, CaptureFolder::Open(options.path, options.max_bytes));
  return std::unique_ptr<Capture>(new Capture(options.rate, std::move(folder), std::move(note)));
}

Capture::Capture(double rate, std::unique_ptr<CaptureFolder> folder, Note note)
    : rate_(rate),
      folder_(std::move(folder)),
      note_(std::move(note)),
      writer_([this] { Work(); }) {}

Capture::~Capture() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    changed_.notify_one();
  }
  writer_.join();
}

void Capture::Offer(const std::shared_ptr<const Source>& source, const std::string& id,
                    std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  const auto before = static_cast<double>(seen_++);
  if (std::ceil((before + 1) * rate_) == std::ceil(before * rate_)) return;
  int64_t bytes = std::ssize(id);
  for (const std::span<const Tensor> tensors : {inputs, outputs}) {
    for (const Tensor& tensor : tensors) bytes += kBytesPerTensor + RawSize(tensor);
  }
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const std::lock_guard lock(mutex_);
  if (waiting_bytes_ >= kMaxWaitingBytes) {
    ++dropped_;
    return;
  }
  waiting_.push_back({source,
                      id,
                      now / std::chrono::microseconds(1),
                      {inputs.begin(), inputs.end()},
                      {outputs.begin(), outputs.end()}});
  waiting_bytes_ += bytes;
  if (waiting_bytes_ >= kMaxWaitingBytes / 4) changed_.notify_one();
}

void Capture::Work() {
  pthread_setname_np(pthread_self(), "sluice-capture");
  for (bool last = false; !last;) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kFlushPeriod,
                      [&] { return closing_ || waiting_bytes_ >= kMaxWaitingBytes / 4; });
    last = closing_;
    std::vector<Offered> offers = std::exchange(waiting_, {});
    waiting_bytes_ = 0;
    lock.unlock();
    Write(std::move(offers));
  }
}

void Capture::Write(std::vector<Offered> offers) {
  absl::Status status;
  for (Offered& held : offers) {
    const Offered offer = std::move(held);
    const Source& source = *offer.source;
    status.Update(folder_->Add(
        ToRow({offer.time_us,
               Conditions::Here(source.options),
               Named(source.inputs, offer.inputs),
               {source.model, source.version, offer.id, Named(source.outputs, offer.outputs)}})));
  }
  status.Update(folder_->Flush());
  dropped_ += std::ssize(offers) - (folder_->written() - written_.exchange(folder_->written()));
  if (!status.ok() && note_) {
    std::exchange(note_,
                  nullptr)(absl::StrCat("the capture is dropping requests: ", status.message()));
  }
}

}  // namespace sluice::serving

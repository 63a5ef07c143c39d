// Recording a share of requests and answers, without holding any of them up.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_CAPTURE_H_
#define SLUICE_GRAPH_ENGINE_SERVING_CAPTURE_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/model.h"
#include "runtime/tensor/tensor.h"

namespace sluice::serving {

class CaptureFolder;

struct CaptureOptions {
  std::string path;
  double rate = 1;  // The share that is sampled, at even intervals.
  int64_t max_bytes = int64_t{1} << 30;
};

// Thread-safe. A thread of its own writes what it has been offered, within about a second.
class Capture {
 public:
  struct Source {
    std::string model;
    int64_t version = 0;
    std::map<std::string, std::string> options;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
  };
  using Note = std::function<void(std::string_view)>;

  static std::shared_ptr<const Source> SourceOf(std::string name, int64_t version,
                                                const Model& model);

  // `note` gets the first error in writing.
  static absl::StatusOr<std::unique_ptr<Capture>> Start(const CaptureOptions& options, Note note);
  // Writes what is left.
  ~Capture();

  // If the disk is behind, the request is dropped.
  void Offer(const std::shared_ptr<const Source>& source, const std::string& id,
             std::span<const Tensor> inputs, std::span<const Tensor> outputs);

  int64_t written() const { return written_; }
  int64_t dropped() const { return dropped_; }

 private:
  struct Offered {
    std::shared_ptr<const Source> source;
    std::string id;
    int64_t time_us = 0;
    std::vector<Tensor> inputs;
    std::vector<Tensor> outputs;
  };

  Capture(double rate, std::unique_ptr<CaptureFolder> folder, Note note);

  void Work();
  void Write(std::vector<Offered> offers);

  const double rate_;
  const std::unique_ptr<CaptureFolder> folder_;
  Note note_;
  std::atomic<int64_t> seen_ = 0;
  std::atomic<int64_t> written_ = 0;
  std::atomic<int64_t> dropped_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Offered> waiting_;
  int64_t waiting_bytes_ = 0;
  bool closing_ = false;
  std::thread writer_;
};

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_CAPTURE_H_

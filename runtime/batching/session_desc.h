// What a batching session is made from, and what passes through it.
#ifndef SLUICE_RUNTIME_BATCHING_SESSION_DESC_H_
#define SLUICE_RUNTIME_BATCHING_SESSION_DESC_H_

#include <any>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "runtime/batching/clock.h"
#include "runtime/batching/layout.h"
#include "runtime/batching/predictor.h"
#include "runtime/tensor/tensor.h"

namespace sluice::batching {

struct Sample {
  // The model's inputs, as for a run of their own and so with their batch axis, but without any
  // state. In a response, its outputs, likewise. They own their memory.
  std::vector<Tensor> tensors;
  // For the session's functions: an encoded image on the way in, say, and a label on the way out.
  std::any value;
  std::any user_data;  // Sluice does not touch it.
};

// A request, and then its response.
struct Package {
  std::vector<Sample> samples;
  // Such as the name of a stream. With Strategy::kSequence, it is the sequence.
  std::string tag;
  // A sequence also starts with the first package of its tag, or the first after its end.
  bool starts_sequence = false;
  bool ends_sequence = false;

  // Set in a response. The first four are those of its slowest sample.
  struct Timing {
    Duration preprocess{};
    Duration queue{};
    Duration predict{};
    Duration postprocess{};
    Duration request{};
  } timing;
};

class Observer {
 public:
  virtual ~Observer() = default;

  // Called on a thread of the pool, for one request at a time, in the order of submission. After an
  // error, which is that of the first sample to have one, the tensors mean nothing.
  virtual void Response(absl::Status status, Package package, std::any user_data) = 0;
};

enum class Strategy {
  kDynamic,   // Samples of any requests share batches.
  kStatic,    // A request is cut into batches of its own, which wait for nothing.
  kSequence,  // The samples of one tag run in order, and pass state on. Tags share batches.
};

// An output that is an input of the sequence's next sample.
struct State {
  std::string input;
  std::string output;
  Tensor initial;  // By default zeros, in which each free size is 1.
};

struct SessionDesc {
  // It may be called for several samples at once. An exception counts as an error.
  using Process = std::function<absl::Status(Sample& sample, const Signature& model)>;

  std::string name;
  std::shared_ptr<const Predictor> model;
  int priority = 0;  // From 0 to 9. A greater one goes first.

  // Sessions that agree on the model and on these share an executor.
  Strategy strategy = Strategy::kDynamic;
  int engines = 1;
  // Setting it asserts that rows do not affect one another. Unset, it is kDefaultBatchSize if the
  // model proves that, and otherwise 1.
  std::optional<int64_t> max_batch_size;
  // How long a sample may keep an idle engine waiting for a full batch. It may be kForever.
  Duration batch_timeout{};
  std::vector<State> states;

  // Both are optional. The first fills in a sample's tensors, and the second reads them.
  Process preprocess;
  Process postprocess;
  // Tensors of rank 3 and more are converted after the first, and before the second.
  ChannelOrder host_input_order = ChannelOrder::kFirst;
  ChannelOrder model_order = ChannelOrder::kFirst;
  ChannelOrder host_output_order = ChannelOrder::kFirst;
  // Where the model takes floats, numbers of any type are cast. Its floats are cast to this.
  std::optional<DType> host_output_type;
};

inline constexpr int64_t kDefaultBatchSize = 16;

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_SESSION_DESC_H_

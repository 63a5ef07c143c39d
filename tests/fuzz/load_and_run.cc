#include "tests/fuzz/load_and_run.h"

#include <algorithm>
#include <string>
#include <vector>

#include "graph_engine/model.h"
#include "graph_engine/runner.h"
#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

constexpr int64_t kMaxInputElements = 1 << 14;
constexpr int64_t kMaxRunBytes = 4 << 20;

// Small numbers of both signs, which are valid indices and sizes as often as not.
absl::StatusOr<Tensor> MakeInput(const TensorType& type, int64_t free_size) {
  if (IsContainer(type.dtype)) {
    SLUICE_ASSIGN_OR_RETURN(const Tensor item, MakeInput({ItemType(type.dtype)}, free_size));
    return Tensor::FromItems(type.dtype, std::vector(free_size > 0, item));
  }
  Shape shape;
  for (const Dim& dim : type.dims.value_or(Dims{free_size})) {
    shape.push_back(dim.is_constant() ? dim.value() : free_size);
  }
  SLUICE_RETURN_IF_ERROR(ByteSize(DType::kInt32, shape).status());
  const int64_t size = NumElements(shape);
  if (size > kMaxInputElements) return absl::ResourceExhaustedError("an input is too large");
  if (type.dtype == DType::kString) {
    return Tensor::FromStrings(shape, std::vector<std::string>(size, "a b"));
  }
  std::vector<int32_t> numbers(size);
  for (int64_t i = 0; i < size; ++i) numbers[i] = (i + free_size) % 5 - 1;
  return ConvertTensor(Tensor::From(shape, numbers), type.dtype);
}

}  // namespace

absl::Status LoadAndRun(std::string_view bytes) {
  ModelOptions options;
  options.graph_memory_limit = kMaxRunBytes;
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Parse(bytes, "fuzzed", options));
  Runner runner(model, ThreadPool::Serial());
  absl::Status status;
  for (const int64_t free_size : {0, 2}) {
    std::vector<Tensor> inputs;
    for (const Port& port : model.inputs()) {
      SLUICE_ASSIGN_OR_RETURN(inputs.emplace_back(), MakeInput(port.type, free_size));
    }
    status = runner.Run(inputs).status();
    if (absl::IsInternal(status)) break;
  }
  return status;
}

}  // namespace sluice

// A tensor of numbers that may be too large to hold: in memory, in a file, or known only by its
// shape and statistics.
#ifndef SLUICE_DEBUGGER_CORE_TENSOR_DATA_H_
#define SLUICE_DEBUGGER_CORE_TENSOR_DATA_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graph_engine/trace/statistics.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/file.h"
#include "runtime/tensor/difference.h"
#include "runtime/tensor/tensor.h"

namespace sluice::debugger {

// Cheap to copy.
class TensorData {
 public:
  // A tensor without data gives only its type and shape.
  explicit TensorData(Tensor tensor, std::optional<Statistics> statistics = std::nullopt)
      : tensor_(std::move(tensor)), statistics_(statistics) {}
  // The elements fill the file from `offset` on.
  static absl::StatusOr<TensorData> InFile(InputFile file, int64_t offset, DType dtype,
                                           Shape shape);
  static absl::StatusOr<TensorData> OfNpy(InputFile file);

  DType dtype() const { return tensor_.dtype(); }
  const Shape& shape() const { return tensor_.shape(); }
  int64_t size() const { return tensor_.size(); }
  int64_t byte_size() const { return tensor_.byte_size(); }
  bool has_values() const { return tensor_.has_data() || !path_.empty(); }
  int64_t bytes_in_memory() const { return tensor_.has_data() ? byte_size() : 0; }

  // As a flat tensor, which lasts as long as this does.
  absl::StatusOr<Tensor> Read(Range elements) const;
  // All of it, a few megabytes at a time.
  absl::Status ForEachPiece(absl::FunctionRef<absl::Status(Range, const Tensor&)> visit) const;
  // Those at `places`, as a tensor of `shape`.
  absl::StatusOr<Tensor> Gather(std::span<const int64_t> places, Shape shape) const;

  const std::optional<Statistics>& statistics() const { return statistics_; }
  // Works them out, unless they are there.
  absl::Status Summarize();

 private:
  absl::StatusOr<InputFile> Reopen() const;
  absl::StatusOr<Tensor> Read(const InputFile& file, Range elements) const;

  Tensor tensor_;
  std::optional<Statistics> statistics_;
  // A session may know more tensors than it could keep open.
  std::string path_;
  std::pair<uint64_t, uint64_t> identity_;
  int64_t offset_ = 0;
};

// Of tensors of one size, with values.
absl::StatusOr<Difference> CompareValues(const TensorData& tensor, const TensorData& reference);

// The change from one step to the next, in the tensors' own type. Changes of at most a share of the
// largest finite one count as zero.
class Change {
 public:
  static absl::StatusOr<Change> Between(const TensorData& previous, const TensorData& current,
                                        double tolerance);

  const Statistics& statistics() const { return statistics_; }
  // Of the same elements of each.
  absl::StatusOr<Tensor> Of(const Tensor& previous, const Tensor& current) const;

 private:
  double bound_ = -1;
  Statistics statistics_;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_TENSOR_DATA_H_

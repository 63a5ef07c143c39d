#include "debugger/core/tensor_data.h"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"
#include "runtime/tensor/npy.h"
#include "runtime/tensor/npy_rows.h"

namespace sluice::debugger {
namespace {

// They stay in the second-level cache.
constexpr int64_t kPieceElements = 1 << 16;
constexpr int64_t kGatherElements = 1 << 10;
// Of a file in Fortran's order or big-endian, which is read whole.
constexpr uint64_t kMaxConvertedBytes = 256 << 20;

std::pair<uint64_t, uint64_t> IdentityOf(const InputFile& file) {
  struct stat info = {};
  fstat(file.descriptor(), &info);
  return {info.st_dev, info.st_ino};
}

absl::Status NoValues() {
  return absl::FailedPreconditionError("only its statistics are known, and not its values");
}

absl::Status Fill(const InputFile& file, int64_t offset, const Tensor& piece) {
  const std::span bytes(piece.bytes(), piece.byte_size());
  SLUICE_RETURN_IF_ERROR(file.ReadAt(offset, bytes));
  if (piece.dtype() == DType::kBool) {
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(byte != std::byte());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TensorData> TensorData::InFile(InputFile file, int64_t offset, DType dtype,
                                              Shape shape) {
  SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, ByteSize(dtype, shape));
  if (const int64_t found = static_cast<int64_t>(file.size()) - offset; found != bytes) {
    return DataLoss("expected ", bytes, " bytes for ", dtype, ShapeToString(shape), ", found ",
                    found);
  }
  TensorData data(Tensor(dtype, std::move(shape), nullptr));
  data.path_ = file.path();
  data.identity_ = IdentityOf(file);
  data.offset_ = offset;
  return data;
}

absl::StatusOr<TensorData> TensorData::OfNpy(InputFile file) {
  SLUICE_ASSIGN_OR_RETURN(const std::optional<PlainNpy> plain, FindPlainNpy(file));
  if (plain) return InFile(std::move(file), plain->offset, plain->dtype, plain->shape);
  if (file.size() > kMaxConvertedBytes) {
    return Unimplemented(file.path(), ": a file this large must be little-endian and in C's order");
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor tensor, ReadNpy(file.path()));
  if (IsIndirect(tensor.dtype()))
    return Unimplemented(file.path(), ": it is text, and not numbers");
  return TensorData(std::move(tensor));
}

absl::StatusOr<InputFile> TensorData::Reopen() const {
  if (path_.empty()) return NoValues();
  SLUICE_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path_));
  if (IdentityOf(file) != identity_) return DataLoss(path_, ": it has been replaced");
  return file;
}

absl::StatusOr<Tensor> TensorData::Read(const InputFile& file, Range elements) const {
  SLUICE_ASSIGN_OR_RETURN(Tensor piece, Tensor::Allocate(dtype(), {elements.size()}));
  SLUICE_RETURN_IF_ERROR(Fill(file, offset_ + elements.begin * SizeOf(dtype()), piece));
  return piece;
}

absl::StatusOr<Tensor> TensorData::Read(Range elements) const {
  if (tensor_.has_data())
    return Tensor(dtype(), {elements.size()}, tensor_.bytes() + elements.begin * SizeOf(dtype()));
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, Reopen());
  return Read(file, elements);
}

absl::Status TensorData::ForEachPiece(
    absl::FunctionRef<absl::Status(Range, const Tensor&)> visit) const {
  std::optional<InputFile> file;
  Tensor room;
  if (!tensor_.has_data() && size() > 0) {
    SLUICE_ASSIGN_OR_RETURN(file, Reopen());
    SLUICE_ASSIGN_OR_RETURN(room, Tensor::Allocate(dtype(), {std::min(size(), kPieceElements)}));
  }
  for (int64_t first = 0, end = size(); first < end; first += kPieceElements) {
    const Range elements = {first, std::min(first + kPieceElements, end)};
    const int64_t offset = first * SizeOf(dtype());
    const Tensor piece(dtype(), {elements.size()}, file ? room.bytes() : tensor_.bytes() + offset);
    if (file) SLUICE_RETURN_IF_ERROR(Fill(*file, offset_ + offset, piece));
    SLUICE_RETURN_IF_ERROR(visit(elements, piece));
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> TensorData::Gather(std::span<const int64_t> places, Shape shape) const {
  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(dtype(), std::move(shape)));
  const int64_t width = SizeOf(dtype());
  const absl::StatusOr<InputFile> file = tensor_.has_data() ? NoValues() : Reopen();
  if (!tensor_.has_data()) SLUICE_RETURN_IF_ERROR(file.status());
  Tensor window = tensor_;
  Range held = {0, tensor_.has_data() ? size() : 0};
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] < held.begin || places[i] >= held.end) {
      held.begin = places[i] / kGatherElements * kGatherElements;
      held.end = std::min(held.begin + kGatherElements, size());
      SLUICE_ASSIGN_OR_RETURN(window, Read(*file, held));
    }
    std::copy_n(window.bytes() + (places[i] - held.begin) * width, width,
                result.bytes() + i * width);
  }
  return result;
}

absl::Status TensorData::Summarize() {
  if (statistics_) return absl::OkStatus();
  Statistics statistics;
  SLUICE_RETURN_IF_ERROR(ForEachPiece([&](Range, const Tensor& piece) {
    statistics.Add(piece);
    return absl::OkStatus();
  }));
  statistics_ = statistics;
  return absl::OkStatus();
}

absl::StatusOr<Difference> CompareValues(const TensorData& tensor, const TensorData& reference) {
  DifferenceSum sum;
  SLUICE_RETURN_IF_ERROR(
      reference.ForEachPiece([&](Range elements, const Tensor& piece) -> absl::Status {
        SLUICE_ASSIGN_OR_RETURN(const Tensor other, tensor.Read(elements));
        sum.Add(other, piece);
        return absl::OkStatus();
      }));
  return sum.Result();
}

absl::StatusOr<Change> Change::Between(const TensorData& previous, const TensorData& current,
                                       double tolerance) {
  if (previous.dtype() != current.dtype() || previous.shape() != current.shape() ||
      current.dtype() == DType::kBool) {
    return InvalidArgument("expected numbers of one type and shape, found ", previous.dtype(),
                           ShapeToString(previous.shape()), " and then ", current.dtype(),
                           ShapeToString(current.shape()));
  }
  Change change;
  const auto summarize = [&] {
    change.statistics_ = {};
    return current.ForEachPiece([&](Range elements, const Tensor& now) -> absl::Status {
      SLUICE_ASSIGN_OR_RETURN(const Tensor before, previous.Read(elements));
      SLUICE_ASSIGN_OR_RETURN(const Tensor difference, change.Of(before, now));
      change.statistics_.Add(difference);
      return absl::OkStatus();
    });
  };
  SLUICE_RETURN_IF_ERROR(summarize());
  change.bound_ = tolerance * std::max(change.statistics_.greatest(), -change.statistics_.least());
  if (change.bound_ > 0) SLUICE_RETURN_IF_ERROR(summarize());
  return change;
}

absl::StatusOr<Tensor> Change::Of(const Tensor& previous, const Tensor& current) const {
  const DType dtype = IsPlain(current.dtype()) ? current.dtype() : DType::kFloat32;
  SLUICE_ASSIGN_OR_RETURN(const Tensor before, ConvertTensor(previous, dtype));
  SLUICE_ASSIGN_OR_RETURN(const Tensor now, ConvertTensor(current, dtype));
  SLUICE_ASSIGN_OR_RETURN(const Tensor result, Tensor::Allocate(dtype, current.shape()));
  VisitDType(dtype, [&]<typename T>() {
    // Integers wrap.
    using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    for (int64_t i = 0, size = result.size(); i < size; ++i) {
      const auto change = static_cast<T>(static_cast<Wide>(now.data<T>()[i]) -
                                         static_cast<Wide>(before.data<T>()[i]));
      result.data<T>()[i] =
          std::abs(static_cast<double>(change)) <= bound_ ? static_cast<T>(change * 0) : change;
    }
  });
  return ConvertTensor(result, current.dtype());
}

}  // namespace sluice::debugger

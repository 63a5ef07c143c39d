// The importer is given an outline of the model, in which each large initializer is external data
// that lies in the model's own bytes. A damaged model is imported again as it is, so that the error
// tells of the file and not of the outline.
#include "graph_engine/compiled/large_weights.h"

#include <unistd.h>

#include <climits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "graph_engine/onnx/import.h"
#include "onnx/onnx_pb.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"
#include "runtime/tensor/buffer.h"
#include "runtime/threads/cores.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::compiled {
namespace {

namespace io = google::protobuf::io;

// From here up, a Buffer has pages of its own.
constexpr int kLarge = 256 << 10;

constexpr int64_t kPiece = 2 << 20;

// No file can have this name.
constexpr std::string_view kSelf("\0", 1);

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

// The fields that lead from the model to a weight.
constexpr int kPath[] = {onnx::ModelProto::kGraphFieldNumber,
                         onnx::GraphProto::kInitializerFieldNumber,
                         onnx::TensorProto::kRawDataFieldNumber};

void AppendVarint(uint64_t number, std::string& out) {
  uint8_t bytes[10];
  out.append(bytes, io::CodedOutputStream::WriteVarint64ToArray(number, bytes));
}

// The fields that make a tensor external.
std::string Reference(int offset, int length) {
  onnx::TensorProto tensor;
  tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair{"location", std::string(kSelf)},
                                   {"offset", absl::StrCat(offset)},
                                   {"length", absl::StrCat(length)}}) {
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return tensor.SerializeAsString();
}

// Of the next `size` bytes, which are a message `depth` steps along kPath. Nothing if they are
// malformed or odd, which is for the parser to judge. Adds to `weights` what it leaves out.
std::optional<std::string> Outline(io::CodedInputStream& in, int size, int depth,
                                   std::vector<Range>& weights) {
  const int end = in.CurrentPosition() + size;
  const bool is_tensor = depth + 1 == std::size(kPath);
  std::string out;
  std::string reference;
  bool has_source = false;
  while (in.CurrentPosition() < end) {
    const uint32_t tag = in.ReadTag();
    const uint32_t field = tag >> 3;
    const uint32_t type = tag & 7;
    uint64_t number = type == kFixed32 ? 4 : 8;
    const bool has_number = type == kVarint || type == kBytes;
    if (tag == 0 ||
        (has_number ? !in.ReadVarint64(&number) : type != kFixed32 && type != kFixed64)) {
      return std::nullopt;
    }
    const uint64_t length = type == kVarint ? 0 : number;
    if (in.CurrentPosition() > end || length > end - in.CurrentPosition()) return std::nullopt;
    const auto bytes = static_cast<int>(length);
    const bool on_path = type == kBytes && field == kPath[depth];
    if (is_tensor && (on_path || field == onnx::TensorProto::kExternalDataFieldNumber)) {
      if (has_source && (bytes >= kLarge || !reference.empty())) return std::nullopt;
      has_source = true;
    }
    std::optional<std::string> body;
    if (!on_path || bytes < kLarge) {
      if (!in.ReadString(&body.emplace(), bytes)) return std::nullopt;
    } else if (is_tensor) {
      reference = Reference(in.CurrentPosition(), bytes);
      weights.push_back({in.CurrentPosition(), in.CurrentPosition() + bytes});
      if (!in.Skip(bytes)) return std::nullopt;
      continue;
    } else if (body = Outline(in, bytes, depth + 1, weights); !body) {
      return std::nullopt;
    }
    AppendVarint(tag, out);
    if (has_number) AppendVarint(type == kBytes ? body->size() : number, out);
    out += *body;
  }
  out += reference;
  return out;
}

using ReadSelf = absl::FunctionRef<absl::Status(int64_t offset, std::span<std::byte>)>;

// By their offsets. Threads share the work in pieces of a huge page, as most of it is page faults.
absl::StatusOr<std::map<uint64_t, Tensor>> ReadWeights(std::span<const Range> ranges, ReadSelf read,
                                                       int threads) {
  // Cut from one mapping, the smaller weights are on huge pages too, and neighbours that have been
  // packed leave room for a larger one.
  const ScopedBufferReuse reuse;
  int64_t total = 0;
  for (const Range range : ranges) total += RoundUp(range.size(), getpagesize());
  SLUICE_RETURN_IF_ERROR(Buffer::Allocate(total).status());

  std::map<uint64_t, Tensor> weights;
  std::vector<std::pair<int64_t, std::span<std::byte>>> pieces;
  for (const Range range : ranges) {
    Tensor& weight = weights[range.begin];
    SLUICE_ASSIGN_OR_RETURN(weight, Tensor::Allocate(DType::kUint8, {range.size()}));
    for (int64_t at = 0; at < range.size(); at += kPiece) {
      pieces.emplace_back(range.begin + at,
                          std::span(weight.bytes() + at, std::min(kPiece, range.size() - at)));
    }
  }
  ThreadPool pool(std::min<int64_t>(threads > 0 ? threads : AvailableCores(), std::ssize(pieces)));
  std::vector<absl::Status> statuses(pool.threads());
  pool.ForEach(std::ssize(pieces), [&](int64_t i, int thread) {
    statuses[thread].Update(read(pieces[i].first, pieces[i].second));
  });
  for (const absl::Status& status : statuses) SLUICE_RETURN_IF_ERROR(status);
  return weights;
}

// A data loss means that the model is to be imported as it is.
absl::StatusOr<Graph> ImportOutline(io::ZeroCopyInputStream& stream, uint64_t size, ReadSelf read,
                                    const ExternalReader& external, int threads) {
  if (size < kLarge || size > INT_MAX) return DataLoss("it needs no outline");
  io::CodedInputStream in(&stream);
  std::vector<Range> ranges;
  const std::optional<std::string> outline = Outline(in, static_cast<int>(size), 0, ranges);
  if (!outline) return DataLoss("it has no outline");
  SLUICE_ASSIGN_OR_RETURN(auto weights, ReadWeights(ranges, read, threads));
  const auto take = [&](const std::string& location, uint64_t offset,
                        uint64_t bytes) -> absl::StatusOr<Tensor> {
    if (const auto found = weights.find(offset);
        location == kSelf && found != weights.end() && found->second.size() == bytes) {
      return std::move(weights.extract(found).mapped());
    }
    if (external) return external(location, offset, bytes);
    return InvalidArgument("external data needs a model that is loaded from a file");
  };
  return ImportOnnxBytes(*outline, take);
}

}  // namespace

absl::StatusOr<Graph> ImportQuickly(const InputFile& file, int threads) {
  lseek(file.descriptor(), 0, SEEK_SET);
  io::FileInputStream stream(file.descriptor());
  const auto read = [&](int64_t offset, std::span<std::byte> out) {
    return file.ReadAt(offset, out);
  };
  absl::StatusOr<Graph> graph =
      ImportOutline(stream, file.size(), read, FolderReader(file.path()), threads);
  if (absl::IsDataLoss(graph.status())) return ImportOnnx(file.path());
  return Annotate(std::move(graph), file.path());
}

absl::StatusOr<Graph> ImportQuickly(std::string_view bytes, const ExternalReader& external,
                                    int threads) {
  io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
  const auto read = [&](int64_t offset, std::span<std::byte> out) {
    bytes.copy(reinterpret_cast<char*>(out.data()), out.size(), offset);
    return absl::OkStatus();
  };
  absl::StatusOr<Graph> graph = ImportOutline(stream, bytes.size(), read, external, threads);
  if (absl::IsDataLoss(graph.status())) return ImportOnnxBytes(bytes, external);
  return graph;
}

}  // namespace sluice::compiled

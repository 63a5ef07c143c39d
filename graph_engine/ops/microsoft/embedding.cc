// BERT's first layer: the embeddings of a word, its position and its segment, summed and
// normalised. In the quantised form, the tables, gamma and beta are all 8-bit integers.
#include <algorithm>

#include "graph_engine/ops/quantized/parameters.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/arithmetic.h"
#include "runtime/kernels/normalize.h"

namespace sluice {
namespace {

// Positions among the inputs.
constexpr size_t kWords = 2;
constexpr size_t kPositions = 3;
constexpr size_t kSegments = 4;
constexpr size_t kGamma = 5;
constexpr size_t kBeta = 6;
constexpr size_t kMask = 7;
constexpr const char* kNames[] = {
    "input_ids", "segment_ids", "word_embedding", "position_embedding", "segment_embedding",
    "gamma",     "beta"};

class EmbedLayerNormalization : public Operator {
 public:
  EmbedLayerNormalization(AttributeReader& attributes, bool quantized)
      : epsilon_(attributes.Float("epsilon", 1e-12F)), quantized_(quantized) {
    // With 0, nothing reads the second output.
    if (const int64_t type = attributes.Int("mask_index_type", 1); type != 0 && type != 1) {
      attributes.Fail(Unimplemented("a mask_index_type of ", type, " is not supported"));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank(kNames[0], in[0], 2, 2));
    if (in.has(1) != in.has(kSegments)) {
      return InvalidArgument("expected both segment_ids and segment_embedding or neither");
    }
    SLUICE_RETURN_IF_ERROR(CheckTables(in));
    const Dims& tokens = *in[0].dims;
    if (in.has(1)) SLUICE_RETURN_IF_ERROR(CheckDims(kNames[1], in[1], tokens));
    if (in.has(kMask)) SLUICE_RETURN_IF_ERROR(CheckDims("mask", in[kMask], tokens));
    if (const size_t i = IdsOf(kPositions); in.has(i)) {
      const bool shared = in[i].rank() == 2 && !ProvablyDifferent(in[i].dim(0), 1);
      SLUICE_RETURN_IF_ERROR(CheckDims("position_ids", in[i], {shared ? 1 : tokens[0], tokens[1]}));
    }
    out[0].dims = {tokens[0], tokens[1], in[kWords].dim(1)};
    if (out.has(1)) out[1].dims = {tokens[0]};
    if (out.has(2)) out[2].dims = out[0].dims;
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return ByteSize(DType::kFloat32, {{quantized_ ? threads + 2 : 0, in[kWords].dim(1)}});
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    const int64_t size = out[0].size();
    Work work =
        Computing("vector", DType::kFloat32, {1 + in.has(kSegments) + kLayerNormOperations, size});
    work.bytes = BytesOf(in) + BytesOf(out);
    for (const size_t table : {kWords, kPositions, kSegments}) {
      if (in.has(table)) *work.bytes -= UnreadBytes(in[table], size);
    }
    return work;
  }

  absl::Status Run(const RunContext& c) const override {
    const int64_t tokens = c.in[0].size();
    for (const size_t table : {kWords, kPositions, kSegments}) {
      for (int64_t token = 0; token < tokens && c.in.has(table); ++token) {
        if (const int64_t id = Id(c.in, table, token); id < 0 || id >= c.in[table].dim(0)) {
          return InvalidArgument(kNames[table], ": expected a row from 0 to ",
                                 c.in[table].dim(0) - 1, ", found ", id);
        }
      }
    }
    if (c.out.has(1)) CountMask(c.in, c.out[1]);

    const int64_t size = c.in[kWords].dim(1);
    const float* gamma = Row(c, kGamma, 0, 0);
    const float* beta = Row(c, kBeta, 0, 1);
    c.pool.ForRanges(tokens, 4 * size, [&](Range range, int thread) {
      for (int64_t token = range.begin; token < range.end; ++token) {
        float* y = c.out[0].data<float>() + token * size;
        float* sum = c.out.has(2) ? c.out[2].data<float>() + token * size : y;
        std::fill_n(sum, size, 0);
        for (const size_t table : {kWords, kPositions, kSegments}) {
          if (!c.in.has(table)) continue;
          kernels::Calculate(kernels::Arithmetic::kAdd, sum, 1,
                             Row(c, table, Id(c.in, table, token), 2 + thread), 1, sum, size);
        }
        kernels::LayerNorm(sum, gamma, beta, epsilon_, y, size);
      }
    });
    return absl::OkStatus();
  }

 private:
  Parameters ParametersOf(size_t table) const {
    return quantized_ ? Parameters{table + 6, table + 11} : Parameters();
  }

  size_t IdsOf(size_t table) const {
    if (table == kPositions) return quantized_ ? kNoInput : 8;
    return table == kWords ? 0 : 1;
  }

  absl::Status CheckTables(InputTypes in) const {
    for (size_t i = kWords; i <= kBeta; ++i) {
      if (!in.has(i)) {
        if (i != kSegments) return InvalidArgument(kNames[i], " is missing");
        continue;
      }
      if (i < kGamma) SLUICE_RETURN_IF_ERROR(CheckRank(kNames[i], in[i], 2, 2));
      const Dim& size = in[kWords].dim(1);
      SLUICE_RETURN_IF_ERROR(
          CheckDims(kNames[i], in[i], i < kGamma ? Dims{in[i].dim(0), size} : Dims{size}));
      if (quantized_ && !in.has(ParametersOf(i).scale)) {
        return InvalidArgument("the scale of ", kNames[i], " is missing");
      }
      SLUICE_RETURN_IF_ERROR(ParametersOf(i).Check(kNames[i], in));
    }
    return absl::OkStatus();
  }

  int64_t Id(Tensors in, size_t table, int64_t token) const {
    const size_t ids = IdsOf(table);
    return in.has(ids) ? in[ids].data<int32_t>()[token % in[ids].size()] : token % in[0].dim(1);
  }

  // A quantised one is made in row `slot` of the scratch.
  const float* Row(const RunContext& c, size_t table, int64_t row, int slot) const {
    const Tensor& tensor = c.in[table];
    const int64_t size = tensor.dim(-1);
    if (!quantized_) return tensor.data<float>() + row * size;
    float* floats = reinterpret_cast<float*>(c.scratch) + slot * size;
    kernels::Dequantize(tensor.data<uint8_t>() + row * size,
                        ParametersOf(table).Read(c.in, tensor.dtype()), floats, size);
    return floats;
  }

  static void CountMask(Tensors in, const Tensor& counts) {
    const int64_t length = in.has(kMask) ? in[0].dim(1) : 0;
    const int32_t* mask = in.has(kMask) ? in[kMask].data<int32_t>() : nullptr;
    for (int32_t& count : counts.values<int32_t>()) {
      count = std::count(mask, mask + length, 1);
      mask += length;
    }
  }

  float epsilon_;
  bool quantized_;
};

const Registration kOperators[] = {
    Register<EmbedLayerNormalization>("com.microsoft::EmbedLayerNormalization",
                                      "int32, int32?, float32?, float32?, float32?, float32?, "
                                      "float32?, int32?, int32? -> float32, int32?, float32?",
                                      false),
    Register<EmbedLayerNormalization>(
        "com.microsoft::QEmbedLayerNormalization",
        "int32, int32?, int8|uint8?, int8|uint8?, int8|uint8?, int8|uint8?, int8|uint8?, int32?, "
        "float32?, float32?, float32?, float32?, float32?, "
        "int8|uint8?, int8|uint8?, int8|uint8?, int8|uint8?, int8|uint8? -> float32, int32?",
        true),
};

}  // namespace
}  // namespace sluice

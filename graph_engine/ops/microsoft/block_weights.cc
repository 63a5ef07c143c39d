// Weights of a few bits each, quantised in blocks. They stay that small, and become floats only as
// they are used.
#include <algorithm>
#include <bit>

#include "graph_engine/ops/math/matrix_product.h"
#include "graph_engine/ops/microsoft/refusals.h"
#include "graph_engine/ops/quantized/parameters.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/gemm.h"

namespace sluice {
namespace {

int ReadBits(AttributeReader& attributes) {
  const int64_t bits = attributes.Int("bits", 4);
  if (bits == 2 || bits == 4 || bits == 8) return bits;
  attributes.Fail(Unimplemented("bits: expected 2, 4 or 8, found ", bits));
  return 8;
}

int64_t CheckedBlockSize(AttributeReader& attributes, int64_t size) {
  if (size >= 16 && size <= INT32_MAX && std::has_single_bit<uint64_t>(size)) return size;
  attributes.Fail(InvalidArgument("block_size: expected a power of 2 from 16 up, found ", size));
  return 16;
}

// A B' + bias, where each of B's N rows is in blocks along its K numbers.
class MatMulNBits : public Operator {
 public:
  explicit MatMulNBits(AttributeReader& attributes)
      : depth_(ReadExtent(attributes, "K")),
        columns_(ReadExtent(attributes, "N")),
        block_size_(CheckedBlockSize(attributes, attributes.Require<int64_t>("block_size"))),
        blocks_(CeilDiv(depth_, block_size_)),
        bits_(ReadBits(attributes)) {
    RefuseFlags(attributes, {"weight_prepacked"});
    attributes.Ignore("accuracy_level");  // The least precision allowed; float32 is the greatest.
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, MatMulDims(*in[0].dims, {depth_, columns_}));
    SLUICE_RETURN_IF_ERROR(CheckDims("B", in[1], {columns_, blocks_, block_size_ * bits_ / 8}));
    SLUICE_RETURN_IF_ERROR(CheckRows("scales", in[2], blocks_));
    if (in.has(3)) {
      SLUICE_RETURN_IF_ERROR(
          CheckRows("zero_points", in[3], in[3].dtype == DType::kUint8 ? ZeroBytes() : blocks_));
    }
    if (in.has(4) && !CheckDims("g_idx", in[4], {blocks_ * block_size_}).ok()) {
      SLUICE_RETURN_IF_ERROR(CheckDims("g_idx", in[4], {depth_}));
    }
    return in.has(5) ? CheckDims("bias", in[5], {columns_}) : absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors /*in*/, int threads) const override {
    return ByteSize(DType::kFloat32, {{threads, 2, kBand, blocks_ * block_size_}});
  }

  Work WorkOf(Tensors /*in*/, Tensors out, PackedInputs /*packed*/) const override {
    return Computing("gemm_dequantizing", DType::kFloat32, {2, out[0].size(), depth_});
  }

  absl::Status Run(const RunContext& c) const override {
    for (int64_t k = 0; c.in.has(4) && k < depth_; ++k) {
      if (const int32_t block = c.in[4].data<int32_t>()[k]; block < 0 || block >= blocks_) {
        return InvalidArgument("g_idx: expected 0 to ", blocks_ - 1, ", found ", block);
      }
    }
    const int64_t stride = blocks_ * block_size_;
    const auto a = kernels::RowSource::Matrix(c.in[0].data<float>(), c.out[0].size() / columns_,
                                              depth_, depth_);
    ForEachProduct(CeilDiv(columns_, kBand), c.pool, [&](int64_t band, int thread, auto& pool) {
      const int64_t first = band * kBand;
      const int64_t count = std::min(kBand, columns_ - first);
      float* rows = reinterpret_cast<float*>(c.scratch) + thread * stride * 2 * kBand;
      for (int64_t i = 0; i < count; ++i) DequantizeRow(c.in, first + i, rows + i * stride);
      kernels::Gemm({a,
                     kernels::PackMatrix({rows, depth_, count, 1, stride}, rows + kBand * stride),
                     c.out[0].data<float>() + first,
                     columns_,
                     {c.in.has(5) ? c.in[5].data<float>() + first : nullptr}},
                    pool);
    });
    return absl::OkStatus();
  }

 private:
  // The columns of the result that are made together: the widest panel of Gemm.
  static constexpr int64_t kBand = 64;

  static int64_t ReadExtent(AttributeReader& attributes, std::string_view name) {
    const auto size = attributes.Require<int64_t>(name);
    if (size >= 1 && size <= INT32_MAX) return size;
    attributes.Fail(InvalidArgument(name, ": expected 1 to ", INT32_MAX, ", found ", size));
    return 1;
  }

  int64_t ZeroBytes() const { return CeilDiv(blocks_ * bits_, 8); }

  // It may be a matrix, or the same numbers as a list.
  absl::Status CheckRows(std::string_view what, const TensorType& type, int64_t length) const {
    return CheckDims(what, type,
                     type.rank() == 1 ? Dims{columns_ * length} : Dims{columns_, length});
  }

  void DequantizeRow(Tensors in, int64_t row, float* out) const {
    kernels::PackedBlocks blocks = {in[1].data<uint8_t>() + row * blocks_ * in[1].dim(2), bits_,
                                    block_size_, blocks_, in[2].data<float>() + row * blocks_};
    if (in.has(3) && in[3].dtype() == DType::kUint8) {
      blocks.packed_zero_points = in[3].data<uint8_t>() + row * ZeroBytes();
    } else if (in.has(3)) {
      blocks.zero_points = in[3].data<float>() + row * blocks_;
    }
    if (!in.has(4)) return kernels::DequantizeBlocks(blocks, out);
    // Each number says whose parameters it takes.
    for (int64_t k = 0; k < depth_; ++k) {
      const int32_t block = in[4].data<int32_t>()[k];
      out[k] = (kernels::PackedNumber(blocks.data, bits_, k) - blocks.ZeroPoint(block)) *
               blocks.scales[block];
    }
  }

  int64_t depth_;
  int64_t columns_;
  int64_t block_size_;
  int64_t blocks_;
  int bits_;
};

// Gather of DequantizeLinear, but an index out of range gives zeros. uint8 data may hold several
// numbers a byte, along its last axis.
class GatherBlockQuantized : public Operator {
 public:
  explicit GatherBlockQuantized(AttributeReader& attributes)
      : gather_axis_(attributes.Int("gather_axis", 0)),
        block_axis_(attributes.Int("quantize_axis", 1)),
        block_size_(CheckedBlockSize(attributes, attributes.Int("block_size", 128))),
        bits_(ReadBits(attributes)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const int64_t rank = in[0].rank();
    SLUICE_ASSIGN_OR_RETURN(const int64_t gather_axis, ResolveAxis(gather_axis_, rank));
    SLUICE_ASSIGN_OR_RETURN(const int64_t block_axis, ResolveAxis(block_axis_, rank));
    const int64_t per_byte = PerByte(in[0].dtype);
    if (per_byte > 1 && block_axis != rank - 1) {
      return Unimplemented("packed data: expected the last quantize_axis, found ", block_axis_);
    }
    Dims dims = *in[0].dims;
    dims.back() = dims.back() * per_byte;
    Dims blocks = dims;
    blocks[block_axis] = FloorDiv(dims[block_axis] - 1, block_size_) + 1;
    SLUICE_RETURN_IF_ERROR(CheckDims("scales", in[2], blocks));
    blocks.back() = FloorDiv(blocks.back() + (per_byte - 1), per_byte);
    if (in.has(3)) SLUICE_RETURN_IF_ERROR(CheckDims("zero_points", in[3], blocks));
    dims.insert(dims.erase(dims.begin() + gather_axis), in[1].dims->begin(), in[1].dims->end());
    out[0].dims = dims;
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    Work work = Computing("plain", DType::kFloat32, {2, out[0].size()});
    const int64_t per_byte = PerByte(in[0].dtype());
    const int64_t blocks = CeilDiv(out[0].size(), block_size_);
    work.bytes = BytesOf(in) + BytesOf(out) - UnreadBytes(in[0], CeilDiv(out[0].size(), per_byte)) -
                 UnreadBytes(in[2], blocks) -
                 (in.has(3) ? UnreadBytes(in[3], CeilDiv(blocks, per_byte)) : 0);
    return work;
  }

  absl::Status Run(const RunContext& c) const override {
    Shape shape = c.in[0].shape();
    shape.back() *= PerByte(c.in[0].dtype());
    const AxisSplit gathered(shape, FromFront(gather_axis_, std::ssize(shape)));
    const AxisSplit blocked(shape, FromFront(block_axis_, std::ssize(shape)));
    const int64_t count = c.in[1].size();
    c.pool.ForRanges(gathered.outer * count, 8 * gathered.inner, [&](Range slices, int /*thread*/) {
      for (int64_t i = slices.begin; i < slices.end; ++i) {
        const int64_t index = FromFront(c.in[1].At<int64_t>(i % count), gathered.size);
        float* out = c.out[0].data<float>() + i * gathered.inner;
        if (index < 0 || index >= gathered.size) {
          std::fill_n(out, gathered.inner, 0);
          continue;
        }
        const int64_t first = (i / count * gathered.size + index) * gathered.inner;
        for (int64_t done = 0; done < gathered.inner;) {
          ParameterRun run = FindParameterRun(blocked, block_size_, first + done);
          run.count = std::min(run.count, gathered.inner - done);
          Dequantize(c.in, run, out + done);
          done += run.count;
        }
      }
    });
    return absl::OkStatus();
  }

 private:
  int64_t PerByte(DType dtype) const { return dtype == DType::kUint8 ? 8 / bits_ : 1; }

  float Number(const Tensor& tensor, int64_t index) const {
    if (tensor.dtype() != DType::kUint8) return tensor.At<float>(index);
    return kernels::PackedNumber(tensor.data<uint8_t>(), bits_, index);
  }

  float ZeroPoint(Tensors in, int64_t parameter) const {
    if (!in.has(3)) return in[0].dtype() == DType::kUint8 ? 1 << (bits_ - 1) : 0;
    // Each row of them starts on a byte.
    const int64_t length = in[2].dim(-1);
    return Number(
        in[3], parameter / length * RoundUp(length, PerByte(in[3].dtype())) + parameter % length);
  }

  void Dequantize(Tensors in, const ParameterRun& s, float* out) const {
    float zero_point = 0;
    for (int64_t i = 0; i < s.count; ++i) {
      const int64_t parameter = s.parameter + i * s.step;
      if (i == 0 || s.step != 0) zero_point = ZeroPoint(in, parameter);
      out[i] = (Number(in[0], s.first + i) - zero_point) * in[2].data<float>()[parameter];
    }
  }

  int64_t gather_axis_;
  int64_t block_axis_;
  int64_t block_size_;
  int bits_;
};

const Registration kOperators[] = {
    Register<MatMulNBits>("com.microsoft::MatMulNBits",
                          "float32, uint8, float32, uint8|float32?, int32?, float32? -> float32"),
    Register<GatherBlockQuantized>("com.microsoft::GatherBlockQuantized",
                                   "uint8|narrow, index, float32, uint8|narrow? -> float32"),
};

}  // namespace
}  // namespace sluice

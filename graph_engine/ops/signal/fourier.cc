// Fourier transforms, computed as doubles. A signal's last axis has the real part, or both parts.
#include <algorithm>
#include <bit>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/signal/fft.h"
#include "graph_engine/ops/signal/sizes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

using Complex = Fft::Complex;

absl::Status CheckParts(const TensorType& signal) {
  if (!ProvablyDifferent(signal.dim(-1), 1) || !ProvablyDifferent(signal.dim(-1), 2)) {
    return absl::OkStatus();
  }
  return InvalidArgument("expected a last dimension of 1 or 2, found ", signal.ToString());
}

Complex Load(const Tensor& signal, int64_t parts, int64_t i) {
  return {signal.At<double>(i * parts), parts == 2 ? signal.At<double>(2 * i + 1) : 0};
}

void Store(const Tensor& signal, int64_t parts, int64_t i, Complex value) {
  for (int64_t part = 0; part < parts; ++part) {
    const double number = part == 0 ? value.real() : value.imag();
    if (signal.dtype() == DType::kFloat32) {
      signal.data<float>()[i * parts + part] = static_cast<float>(number);
    } else {
      signal.data<double>()[i * parts + part] = number;
    }
  }
}

// The cost of one transform, as the pool counts it.
int64_t Cost(int64_t length) { return 64 * length; }

// The usual count, 5 n log2(n), for each of `count` transforms.
Work FftWork(int64_t count, int64_t length) {
  return Computing("fft", DType::kFloat64,
                   {5, count, length, std::bit_width<uint64_t>(length - 1)});
}

class Dft : public Operator {
 public:
  explicit Dft(AttributeReader& attributes)
      : inverse_(attributes.Flag("inverse")), one_sided_(attributes.Flag("onesided")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const int64_t rank = in[0].rank();
    SLUICE_RETURN_IF_ERROR(CheckRank("input", in[0], 2, INT64_MAX));
    SLUICE_RETURN_IF_ERROR(CheckParts(in[0]));
    Dims& dims = *(out[0].dims = UnknownDims(rank));
    dims.back() = makes_real() ? 1 : 2;
    if (in.has(2)) SLUICE_RETURN_IF_ERROR(CheckOneElement("axis", in[2]));
    const std::optional<Shape> axes = in.has(2) ? in[2].StaticIntegers() : Shape{-2};
    if (!axes) return absl::OkStatus();
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axes->front(), rank));
    if (axis == rank - 1) return InvalidArgument("expected an axis before the last, found ", axis);

    Dim length = makes_real() ? (in[0].dim(axis) - 1) * 2 : in[0].dim(axis);
    if (in.has(1)) {
      SLUICE_ASSIGN_OR_RETURN(length, PositiveScalar("dft_length", in[1]));
    }
    SLUICE_RETURN_IF_ERROR(CheckPositive("the length", length));
    std::copy_n(in[0].dims->begin(), rank - 1, dims.begin());
    dims[axis] = one_sided_ && !inverse_ ? OneSidedLength(length) : length;
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return Fft::Bytes(Length(in), threads);
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    if ((in.has(1) && !in[1].has_data()) || (in.has(2) && !in[2].has_data())) return {"fft"};
    return FftWork(out[0].size() / out[0].dim(-1) / out[0].dim(Axis(in)), Length(in));
  }

  // The inverse is the conjugate of the transform of the conjugate, divided by the length.
  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const Tensor& y = c.out[0];
    const int64_t axis = Axis(c.in);
    const int64_t length = Length(c.in);
    const AxisSplit split(std::span(x.shape()).first(x.rank() - 1), axis);
    const int64_t given = std::min(split.size, makes_real() ? length / 2 + 1 : length);
    const Fft fft(length, c.scratch);
    c.pool.ForRanges(split.outer * split.inner, Cost(length), [&](Range range, int thread) {
      const std::span<Complex> signal = fft.signal(thread);
      for (int64_t line = range.begin; line < range.end; ++line) {
        const auto at = [&](int64_t size, int64_t k) {
          return (line / split.inner * size + k) * split.inner + line % split.inner;
        };
        std::ranges::fill(signal, Complex());
        for (int64_t k = 0; k < given; ++k) {
          const Complex value = Load(x, x.dim(-1), at(split.size, k));
          if (makes_real() && k > 0) signal[length - k] = value;
          signal[k] = inverse_ ? std::conj(value) : value;
        }
        fft.Transform(thread);
        for (int64_t k = 0; k < y.dim(axis); ++k) {
          Store(y, y.dim(-1), at(y.dim(axis), k),
                inverse_ ? std::conj(signal[k]) / static_cast<double>(length) : signal[k]);
        }
      }
    });
    return absl::OkStatus();
  }

 private:
  bool makes_real() const { return inverse_ && one_sided_; }

  // The output's shape needs the values that these read, so they are at hand.
  static int64_t Axis(Tensors in) {
    return FromFront(in.has(2) ? in[2].At<int64_t>(0) : -2, in[0].rank());
  }
  int64_t Length(Tensors in) const {
    if (in.has(1)) return in[1].At<int64_t>(0);
    return makes_real() ? (in[0].dim(Axis(in)) - 1) * 2 : in[0].dim(Axis(in));
  }

  bool inverse_;
  bool one_sided_;
};

// A real signal may lack its last axis, as it does in PyTorch's exports.
class Stft : public Operator {
 public:
  explicit Stft(AttributeReader& attributes) : one_sided_(attributes.Flag("onesided", true)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("signal", in[0], 2, 3));
    if (in[0].rank() == 3) SLUICE_RETURN_IF_ERROR(CheckParts(in[0]));
    SLUICE_ASSIGN_OR_RETURN(const Dim step, PositiveScalar("frame_step", in[1]));
    if (in.has(2)) SLUICE_RETURN_IF_ERROR(CheckRank("window", in[2], 1, 1));
    Dim length = in.has(2) ? in[2].dim(0) : in[0].dim(1);
    if (in.has(3)) {
      SLUICE_ASSIGN_OR_RETURN(length, PositiveScalar("frame_length", in[3]));
      if (in.has(2)) SLUICE_RETURN_IF_ERROR(CheckDims("window", in[2], {length}));
    }
    SLUICE_RETURN_IF_ERROR(CheckPositive("the length of a frame", length));
    if ((length - in[0].dim(1) - 1).IsProvablyNonNegative()) {
      return InvalidArgument("signal: expected at least ", length, " samples, found ",
                             in[0].dim(1));
    }
    out[0].dims = {in[0].dim(0), FloorDiv(in[0].dim(1) - length, step) + 1,
                   one_sided_ ? OneSidedLength(length) : length, 2};
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return Fft::Bytes(Length(in), threads);
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    if (!in.has(2) && in.has(3) && !in[3].has_data()) return {"fft"};
    return FftWork(out[0].dim(0) * out[0].dim(1), Length(in));
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const int64_t parts = x.rank() == 3 ? x.dim(2) : 1;
    const auto step = c.in[1].At<int64_t>(0);
    const int64_t length = Length(c.in);
    const int64_t frames = c.out[0].dim(1);
    const int64_t bins = c.out[0].dim(2);
    const Fft fft(length, c.scratch);
    c.pool.ForRanges(x.dim(0) * frames, Cost(length), [&](Range range, int thread) {
      const std::span<Complex> signal = fft.signal(thread);
      for (int64_t frame = range.begin; frame < range.end; ++frame) {
        const int64_t first = frame / frames * x.dim(1) + frame % frames * step;
        for (int64_t k = 0; k < length; ++k) {
          signal[k] = Load(x, parts, first + k) * (c.in.has(2) ? c.in[2].At<double>(k) : 1);
        }
        fft.Transform(thread);
        for (int64_t k = 0; k < bins; ++k) Store(c.out[0], 2, frame * bins + k, signal[k]);
      }
    });
    return absl::OkStatus();
  }

 private:
  static int64_t Length(Tensors in) {
    if (in.has(2)) return in[2].dim(0);
    return in.has(3) ? in[3].At<int64_t>(0) : in[0].dim(1);
  }

  bool one_sided_;
};

const Registration kOperators[] = {
    Register<Dft>("DFT", "real, index?, int64? -> real"),
    Register<Stft>("STFT", "real, index, real?, index'? -> real"),
};

}  // namespace
}  // namespace sluice

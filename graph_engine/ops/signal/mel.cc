// The matrix that turns a spectrum into bands of the mel scale.
#include <algorithm>
#include <cmath>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/signal/sizes.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

// Each band is a triangle from the peak of the one before to the peak of the one after.
class MelWeightMatrix : public Operator {
 public:
  explicit MelWeightMatrix(AttributeReader& attributes)
      : dtype_(attributes.ElementType("output_datatype").value_or(DType::kFloat32)) {
    if (dtype_ == DType::kString) {
      attributes.Fail(InvalidArgument("output_datatype: expected a number, found string"));
    }
  }

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override { return dtype_; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const Dim bands, PositiveScalar("num_mel_bins", in[0]));
    SLUICE_ASSIGN_OR_RETURN(const Dim length, PositiveScalar("dft_length", in[1]));
    SLUICE_RETURN_IF_ERROR(CheckOneElement("sample_rate", in[2]));
    SLUICE_RETURN_IF_ERROR(CheckOneElement("lower_edge_hertz", in[3]));
    SLUICE_RETURN_IF_ERROR(CheckOneElement("upper_edge_hertz", in[4]));
    out[0].dims = {OneSidedLength(length), bands};
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& out = c.out[0];
    const int64_t bands = out.dim(1);
    const auto rate = c.in[2].At<int64_t>(0);
    SLUICE_RETURN_IF_ERROR(CheckPositive("sample_rate", rate));
    const auto lower = c.in[3].At<double>(0);
    const auto upper = c.in[4].At<double>(0);
    // The mel scale is a multiple of this logarithm, so even steps of one are even in the other.
    const double start = std::log1p(lower / 700);
    const double step = (std::log1p(upper / 700) - start) / static_cast<double>(bands + 2);
    const auto bin = [&](int64_t point) {
      const double hertz =
          point == 0 ? lower : 700 * std::expm1(start + step * static_cast<double>(point));
      return Convert<int64_t>((c.in[1].At<double>(0) + 1) * hertz / static_cast<double>(rate));
    };
    const bool ordered = lower >= 0 && lower <= upper && std::isfinite(upper);
    if (!ordered || std::max(bin(0), bin(bands + 1)) >= out.dim(0)) {
      return InvalidArgument("expected edges in order from 0 to ", rate / 2, " Hz, found ", lower,
                             " and ", upper);
    }

    std::fill_n(out.bytes(), out.byte_size(), std::byte{0});
    for (int64_t band = 0; band < bands; ++band) {
      const int64_t left = bin(band);
      const int64_t peak = bin(band + 1);
      const int64_t right = bin(band + 2);
      for (int64_t row = left; row <= std::min(right, out.dim(0) - 1); ++row) {
        const int64_t foot = row < peak ? left : right;
        double weight = row == peak ? 1
                                    : static_cast<double>(std::abs(row - foot)) /
                                          static_cast<double>(std::abs(peak - foot));
        const Tensor element(dtype_, {}, out.bytes() + (row * bands + band) * SizeOf(dtype_));
        ConvertElements(Tensor(DType::kFloat64, {}, &weight), element, {0, 1});
      }
    }
    return absl::OkStatus();
  }

 private:
  DType dtype_;
};

const Registration kOperators[] = {
    Register<MelWeightMatrix>("MelWeightMatrix", "index, index, index, real, real -> chosen"),
};

}  // namespace
}  // namespace sluice

// Operators that rescale groups of an image's channels by their own statistics.
#include <optional>
#include <span>

#include "graph_engine/ops/nn/standardize.h"
#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

class GroupNormalization : public Operator {
 public:
  // If not `grouped`, each channel is by itself.
  GroupNormalization(AttributeReader& attributes, bool grouped)
      : epsilon_(attributes.Float("epsilon", 1e-5F)) {
    if (!grouped) return;
    groups_ = ReadSize(attributes, "num_groups");
    by_group_ = attributes.Flag("by_group");
    ReadStashType(attributes);
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("X", in[0], 2, INT64_MAX));
    const Dim& channels = in[0].dim(1);
    if (groups_ && channels.is_constant() && channels.value() % *groups_ != 0) {
      return InvalidArgument("X: ", channels, " channels do not make ", *groups_, " groups");
    }
    out[0].dims = in[0].dims;
    const Dims factors = {groups_ && by_group_ ? *groups_ : channels};
    SLUICE_RETURN_IF_ERROR(CheckDims("scale", in[1], factors));
    return CheckDims("bias", in[2], factors);
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing(KernelFor(in[0].dtype(), "vector"), in[0].dtype(),
                     {kLayerNormOperations, in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const AxisSplit split(c.in[0].shape(), 1);
    const int64_t groups = groups_.value_or(split.size);
    const int64_t channels = split.size / groups;
    const int64_t size = channels * split.inner;
    VisitReal(c.in[0].dtype(), [&]<typename T>() {
      c.pool.ForRanges(split.outer * groups, size, [&](Range range, int /*thread*/) {
        for (int64_t group = range.begin; group < range.end; ++group) {
          T* out = c.out[0].data<T>() + group * size;
          Standardize<T>(c.in[0].data<T>() + group * size, nullptr, nullptr, epsilon_, out, size);
          for (int64_t i = 0; i < channels; ++i) {
            const int64_t factor = by_group_ ? group % groups : group % groups * channels + i;
            const T scale = c.in[1].data<T>()[factor];
            const T bias = c.in[2].data<T>()[factor];
            for (T& y : std::span(out + i * split.inner, split.inner)) y = y * scale + bias;
          }
        }
      });
    });
    return absl::OkStatus();
  }

 private:
  float epsilon_;
  std::optional<int64_t> groups_;
  bool by_group_ = false;  // Before operator set 21, the channels of a group shared scale and bias.
};

const Registration kOperators[] = {
    Register<GroupNormalization>("GroupNormalization", "real, real, real -> real", true),
    Register<GroupNormalization>("InstanceNormalization", "real, real, real -> real", false),
};

}  // namespace
}  // namespace sluice

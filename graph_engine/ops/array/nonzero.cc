// Finding the positions of the elements that are not zero.
#include <algorithm>
#include <string_view>

#include "graph_engine/ops/registry.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

class NonZero : public Operator {
 public:
  explicit NonZero(AttributeReader& /*attributes*/) {}

  bool sizes_own_outputs() const override { return true; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = {in[0].rank(), Dim::Unknown()};
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    if (c.in[0].dtype() == DType::kString) return Find<std::string_view>(c);
    return VisitDType(c.in[0].dtype(), [&]<typename T>() { return Find<T>(c); });
  }

 private:
  template <typename T>
  static absl::Status Find(const RunContext& c) {
    const Tensor& in = c.in[0];
    const int64_t count = in.size() - std::ranges::count(in.values<T>(), T{});
    SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(0, {in.rank(), count}));
    Shape index(in.rank(), 0);
    int64_t found = 0;
    for (T value : in.values<T>()) {
      for (int64_t axis = 0; axis < in.rank() && value != T{}; ++axis) {
        c.out[0].data<int64_t>()[axis * count + found] = index[axis];
      }
      found += value != T{};
      kernels::NextIndex(index, in.shape());
    }
    return absl::OkStatus();
  }
};

const Registration kOperators[] = {Register<NonZero>("NonZero", "plain|string -> int64")};

}  // namespace
}  // namespace sluice

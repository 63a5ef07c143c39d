// Choosing the best of the boxes that overlap.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"

namespace sluice {
namespace {

struct Box {
  float low[2], high[2];

  float Area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
};

// Intersection over union.
float Overlap(const Box& a, const Box& b) {
  float common = 1;
  for (const int axis : {0, 1}) {
    const float length = std::min(a.high[axis], b.high[axis]) - std::max(a.low[axis], b.low[axis]);
    if (length <= 0) return 0;
    common *= length;
  }
  return common / (a.Area() + b.Area() - common);
}

class NonMaxSuppression : public Operator {
 public:
  explicit NonMaxSuppression(AttributeReader& attributes)
      : centred_(attributes.Flag("center_point_box")) {}

  bool sizes_own_outputs() const override { return true; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& boxes = in[kBoxes];
    SLUICE_RETURN_IF_ERROR(CheckDims("boxes", boxes, {Dim::Unknown(), Dim::Unknown(), 4}));
    SLUICE_RETURN_IF_ERROR(
        CheckDims("scores", in[kScores], {boxes.dim(0), Dim::Unknown(), boxes.dim(1)}));
    constexpr std::string_view kNames[] = {"max_output_boxes_per_class", "iou_threshold",
                                           "score_threshold"};
    for (size_t i = kLimit; i < in.size(); ++i) {
      if (in.has(i)) SLUICE_RETURN_IF_ERROR(CheckOneElement(kNames[i - kLimit], in[i]));
    }
    out[0].dims = {Dim::Unknown(), 3};
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const float overlap = c.in.has(kOverlap) ? c.in[kOverlap].At<float>(0) : 0;
    if (!(overlap >= 0 && overlap <= 1)) {
      return InvalidArgument("iou_threshold: expected 0 to 1, found ", overlap);
    }
    const Tensor& scores = c.in[kScores];
    std::vector<std::vector<int64_t>> chosen(scores.size() > 0 ? scores.dim(0) * scores.dim(1) : 0);
    c.pool.ForRanges(std::ssize(chosen), scores.dim(2), [&](Range range, int /*thread*/) {
      for (int64_t i = range.begin; i < range.end; ++i) chosen[i] = Choose(c.in, i, overlap);
    });
    int64_t count = 0;
    for (const std::vector<int64_t>& boxes : chosen) count += std::ssize(boxes);
    SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(0, {count, 3}));
    auto* out = c.out[0].data<int64_t>();
    for (int64_t i = 0; i < std::ssize(chosen); ++i) {
      for (const int64_t box : chosen[i]) {
        for (const int64_t index : {i / scores.dim(1), i % scores.dim(1), box}) *out++ = index;
      }
    }
    return absl::OkStatus();
  }

 private:
  enum Input : size_t { kBoxes, kScores, kLimit, kOverlap, kLeastScore };

  Box Read(const float* numbers) const {
    Box box;
    for (const int axis : {0, 1}) {
      const float a = numbers[axis];
      const float b = numbers[axis + 2];
      box.low[axis] = centred_ ? a - b / 2 : std::min(a, b);
      box.high[axis] = centred_ ? a + b / 2 : std::max(a, b);
    }
    return box;
  }

  // For one class of one image. Of equal scores the first box wins, and a NaN is never chosen.
  std::vector<int64_t> Choose(Tensors in, int64_t row, float overlap) const {
    const int64_t count = in[kScores].dim(2);
    const float* scores = in[kScores].data<float>() + row * count;
    const float* boxes = in[kBoxes].data<float>() + row / in[kScores].dim(1) * count * 4;
    const float* least = in.has(kLeastScore) ? in[kLeastScore].data<float>() : nullptr;
    std::vector<std::pair<float, int64_t>> heap;
    for (int64_t i = 0; i < count; ++i) {
      if (least ? scores[i] > *least : !std::isnan(scores[i])) heap.emplace_back(scores[i], -i);
    }
    std::ranges::make_heap(heap);
    const int64_t limit = in.has(kLimit) ? in[kLimit].At<int64_t>(0) : 0;
    std::vector<int64_t> chosen;
    std::vector<Box> kept;
    for (; !heap.empty() && std::ssize(chosen) < limit; heap.pop_back()) {
      std::ranges::pop_heap(heap);
      const int64_t index = -heap.back().second;
      const Box box = Read(boxes + 4 * index);
      if (std::ranges::any_of(kept, [&](const Box& k) { return Overlap(box, k) > overlap; }))
        continue;
      chosen.push_back(index);
      kept.push_back(box);
    }
    return chosen;
  }

  bool centred_;
};

const Registration kOperators[] = {
    Register<NonMaxSuppression>("NonMaxSuppression",
                                "float32, float32, int64?, float32?, float32? -> int64"),
};

}  // namespace
}  // namespace sluice

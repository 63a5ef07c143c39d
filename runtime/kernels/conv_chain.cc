#include "runtime/kernels/conv_chain.h"

#include <algorithm>

#include "runtime/base/status.h"
#include "runtime/tensor/buffer.h"

namespace sluice::kernels {
namespace {

// For the new lines of a strip, in all links together: half of the smallest second-level cache.
constexpr int64_t kStripFloats = 64 << 10;
// Each task computes again the lines that its first windows share with the task before.
constexpr int64_t kMinTaskLines = 14;

int64_t InputLineSize(const ChainLink& link) { return link.window.x.input * link.window.channels; }

// Where the windows of those lines of the output fall in the input or its padding.
Range Sources(const WindowAxis& y, Range lines) {
  return {y.Source(lines.begin, 0), y.Source(lines.end - 1, y.taps - 1) + 1};
}

// One thread's scratch, in floats: the input lines of each link but the first, and then what a
// convolution needs for itself.
struct Layout {
  static absl::StatusOr<Layout> Of(std::span<const ChainLink> chain) {
    for (const ChainLink& link : chain) {
      const auto& [batch, channels, y, x] = link.window;
      SLUICE_RETURN_IF_ERROR(ByteSize(DType::kFloat32, Shape{y.input, x.input, channels}).status());
    }
    // In floating point, since absurd strides could overflow.
    double floats_a_line = 1;
    double lines = 1;
    for (size_t i = chain.size() - 1; i > 0; --i) {
      lines *= chain[i].window.y.stride;
      floats_a_line += lines * InputLineSize(chain[i]);
    }
    Layout layout = {std::max<int64_t>(kStripFloats / floats_a_line, 1)};
    int64_t own = 0;
    int64_t count = layout.strip;
    for (size_t i = chain.size(); i-- > 0;) {
      ImageWindow window = chain[i].window;
      window.batch = 1;
      window.y.output = std::min(count, window.y.output);
      window.y.input = count =
          std::min(Sources(window.y, {0, window.y.output}).size(), window.y.input);
      SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, chain[i].convolution.ScratchBytes(window, 1));
      own = std::max<int64_t>(own, bytes / sizeof(float));
      layout.lines[i] = layout.own;
      if (i > 0) layout.own += RoundUp(count * InputLineSize(chain[i]), kAlignment);
    }
    layout.size = layout.own + RoundUp(own, kAlignment);
    return layout;
  }

  int64_t strip;  // In lines of the result.
  int64_t lines[kMaxChainLength] = {};
  int64_t own = 0;
  int64_t size = 0;
};

// One thread's way down one image.
class Walk {
 public:
  Walk(std::span<const ChainLink> chain, const Layout& layout, const float* image, float* scratch)
      : chain_(chain), layout_(layout), image_(image), scratch_(scratch) {}

  // Each call goes on from the one before.
  void Produce(size_t index, Range lines, const float* residual, float* out) {
    const ChainLink& link = chain_[index];
    ImageWindow window = link.window;
    const Range sources = Sources(window.y, lines);
    const Range inside = {std::clamp<int64_t>(sources.begin, 0, window.y.input),
                          std::clamp<int64_t>(sources.end, 0, window.y.input)};
    window.batch = 1;
    window.y.input = inside.size();
    window.y.output = lines.size();
    window.y.pad_before = std::clamp<int64_t>(inside.begin - sources.begin, 0, sources.size());
    window.y.pad_after = sources.size() - inside.size() - window.y.pad_before;
    link.convolution.Run(window, Input(index, inside), link.packed,
                         {link.epilogue.bias, residual, link.epilogue.activation}, out,
                         scratch_ + layout_.own, ThreadPool::Serial());
  }

 private:
  const float* Input(size_t index, Range lines) {
    const int64_t size = InputLineSize(chain_[index]);
    if (index == 0) return image_ + lines.begin * size;
    float* const buffer = scratch_ + layout_.lines[index];
    Range& held = held_[index];
    const int64_t kept = std::max<int64_t>(held.end - lines.begin, 0);
    if (kept > 0 && held.begin < lines.begin) {
      std::copy(buffer + (held.size() - kept) * size, buffer + held.size() * size, buffer);
    }
    if (kept < lines.size()) {
      Produce(index - 1, {lines.begin + kept, lines.end}, nullptr, buffer + kept * size);
    }
    held = lines;
    return buffer;
  }

  const std::span<const ChainLink> chain_;
  const Layout& layout_;
  const float* const image_;
  float* const scratch_;
  Range held_[kMaxChainLength] = {};
};

}  // namespace

absl::StatusOr<int64_t> ChainScratchBytes(std::span<const ChainLink> chain, int threads) {
  SLUICE_ASSIGN_OR_RETURN(const Layout layout, Layout::Of(chain));
  return ByteSize(DType::kFloat32, Shape{threads, layout.size});
}

void RunChain(std::span<const ChainLink> chain, const float* in, float* out, float* scratch,
              ThreadPool& pool) {
  const Layout layout = *Layout::Of(chain);
  const ChainLink& last = chain.back();
  const int64_t height = last.window.y.output;
  const int64_t line_size = last.window.x.output * last.convolution.output_channels();
  const int64_t image_size = chain[0].window.y.input * InputLineSize(chain[0]);
  const int64_t lines = last.window.batch * height;
  const int64_t most = pool.threads() == 1 ? 1 : 4;
  const int64_t tasks = std::min(
      lines, pool.threads() * std::clamp<int64_t>(lines / pool.threads() / kMinTaskLines, 1, most));
  pool.ForEach(tasks, [&](int64_t task, int thread) {
    const Range part = EvenPart(lines, tasks, task);
    for (int64_t image = part.begin / height; image * height < part.end; ++image) {
      Walk walk(chain, layout, in + image * image_size, scratch + thread * layout.size);
      const int64_t top = image * height;
      const int64_t end = std::min(part.end - top, height);
      for (int64_t y = std::max<int64_t>(part.begin - top, 0); y < end; y += layout.strip) {
        const int64_t offset = (top + y) * line_size;
        walk.Produce(chain.size() - 1, {y, std::min(y + layout.strip, end)},
                     last.epilogue.residual ? last.epilogue.residual + offset : nullptr,
                     out + offset);
      }
    }
  });
}

}  // namespace sluice::kernels

#include <pthread.h>

#include <array>
#include <map>
#include <mutex>
#include <string>

#include "runtime/spans/span.h"

namespace sluice {
namespace {

// Enough for a quarter of a million nodes. A server that loads ever new models stops here.
constexpr size_t kMaxBytes = 64 << 20;
constexpr size_t kBytesPerLabel = 176;

constexpr SpanLabel kOverflow = {"spans", "(too many names)"};

struct Labels {
  std::mutex mutex;
  std::map<std::array<std::string, 3>, SpanLabel> by_text;
  size_t bytes = 0;
};

Labels& AllLabels() {
  static Labels& labels = *[] {
    auto* made = new Labels;
    const auto unlock = [] { AllLabels().mutex.unlock(); };
    pthread_atfork([] { AllLabels().mutex.lock(); }, unlock, unlock);
    return made;
  }();
  return labels;
}

}  // namespace

const SpanLabel& InternLabel(const SpanLabel& label) {
  std::array text = {std::string(label.category), std::string(label.name),
                     std::string(label.detail)};
  Labels& labels = AllLabels();
  const std::lock_guard lock(labels.mutex);
  if (const auto found = labels.by_text.find(text); found != labels.by_text.end()) {
    return found->second;
  }
  const size_t bytes = kBytesPerLabel + text[0].size() + text[1].size() + text[2].size();
  if (labels.bytes + bytes > kMaxBytes) return kOverflow;
  labels.bytes += bytes;
  auto& [kept, copy] = *labels.by_text.try_emplace(std::move(text)).first;
  return copy = {kept[0], kept[1], kept[2]};
}

}  // namespace sluice

// The numbers, strings and lists of which the sections of a compiled model are made.
#ifndef SLUICE_GRAPH_ENGINE_COMPILED_ENCODING_H_
#define SLUICE_GRAPH_ENGINE_COMPILED_ENCODING_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "runtime/base/status.h"

namespace sluice::compiled {

static_assert(std::endian::native == std::endian::little);

// A number is 8 bytes. A string or a list is its length and then its elements.
class Encoder {
 public:
  void Number(int64_t number) { bytes_.append(reinterpret_cast<const char*>(&number), 8); }

  void String(std::string_view text) {
    Number(std::ssize(text));
    bytes_ += text;
  }

  template <typename Items, typename Write>
  void List(const Items& items, Write write) {
    Number(std::ssize(items));
    for (const auto& item : items) write(item);
  }
  void Numbers(const auto& numbers) {
    List(numbers, [&](int64_t number) { Number(number); });
  }
  void Strings(const auto& texts) {
    List(texts, [&](std::string_view text) { String(text); });
  }
  void StringMap(const auto& map) {
    List(map, [&](const auto& entry) {
      String(entry.first);
      String(entry.second);
    });
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Keeps the first error, and after it gives zeros and empty lists, so that callers need check only
// before they use a number as an index.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  int64_t Number() {
    int64_t number = 0;
    std::ranges::copy(Take(8), reinterpret_cast<char*>(&number));
    return number;
  }

  // It points into the bytes.
  std::string_view String() { return Take(Number()); }

  template <typename Read>
  void List(Read read) {
    const uint64_t count = Number();
    // Each element takes at least a number.
    if (count > rest_.size() / 8) return Fail(TooShort());
    for (uint64_t i = 0; i < count && ok(); ++i) read();
  }
  template <typename Container>
  Container Numbers() {
    Container numbers;
    List([&] { numbers.push_back(Number()); });
    return numbers;
  }
  template <typename Container>
  Container Strings() {
    Container texts;
    List([&] { texts.insert(texts.end(), typename Container::value_type(String())); });
    return texts;
  }
  template <typename Map>
  Map StringMap() {
    Map map;
    List([&] {
      const std::string_view key = String();
      map.emplace(key, String());
    });
    return map;
  }

  bool ok() const { return status_.ok(); }
  void Fail(const absl::Status& status) { status_.Update(status); }

  absl::Status Finish() {
    if (!rest_.empty()) Fail(DataLoss("expected its end, found ", rest_.size(), " more bytes"));
    return status_;
  }

 private:
  static absl::Status TooShort() { return DataLoss("expected more, found its end"); }

  std::string_view Take(uint64_t size) {
    if (size > rest_.size()) Fail(TooShort());
    if (!ok()) return {};
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
  absl::Status status_;
};

}  // namespace sluice::compiled

#endif  // SLUICE_GRAPH_ENGINE_COMPILED_ENCODING_H_

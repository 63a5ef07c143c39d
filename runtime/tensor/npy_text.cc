#include "runtime/tensor/npy_text.h"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>
#include <vector>

#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice {
namespace {

bool IsContinuation(char byte) { return (byte & 0xc0) == 0x80; }

absl::Status AppendChecked(uint32_t c, std::string& out) {
  if (c > 0x10ffff || (c >= 0xd800 && c < 0xe000)) {
    return DataLoss("expected a Unicode character, found 0x", absl::Hex(c));
  }
  AppendUtf8(c, out);
  return absl::OkStatus();
}

// `text` is UTF-8.
void Decode(std::string_view text, uint32_t* out) {
  for (const uint8_t byte : text) {
    if (IsContinuation(static_cast<char>(byte))) {
      out[-1] = out[-1] << 6 | (byte & 0x3f);
    } else {
      *out++ = byte & (0x7f >> std::countl_one(byte));
    }
  }
}

}  // namespace

absl::StatusOr<Tensor> FromPaddedText(const Tensor& units) {
  const int64_t width = units.dim(-1);
  std::vector<std::string> texts(units.size() / width);
  for (int64_t begin = 0; std::string& text : texts) {
    if (units.dtype() == DType::kUint8) {
      text.assign(units.data<char>() + begin, width);
    } else {
      for (const uint32_t c : units.values<uint32_t>().subspan(begin, width)) {
        SLUICE_RETURN_IF_ERROR(AppendChecked(c, text));
      }
    }
    text.erase(text.find_last_not_of('\0') + 1);
    begin += width;
  }
  return Tensor::FromStrings({units.shape().begin(), units.shape().end() - 1}, std::move(texts));
}

absl::StatusOr<Tensor> ToPaddedText(const Tensor& strings) {
  const std::span<std::string_view> texts = strings.values<std::string_view>();
  const bool is_unicode = std::ranges::all_of(texts, IsUtf8);
  int64_t width = 1;
  for (const std::string_view text : texts) {
    const int64_t continuations = is_unicode ? std::ranges::count_if(text, IsContinuation) : 0;
    width = std::max(width, std::ssize(text) - continuations);
  }
  Shape shape = strings.shape();
  shape.push_back(width);
  SLUICE_ASSIGN_OR_RETURN(Tensor units,
                          Tensor::Allocate(is_unicode ? DType::kUint32 : DType::kUint8, shape));
  std::fill_n(units.bytes(), units.byte_size(), std::byte{0});
  for (int64_t begin = 0; const std::string_view text : texts) {
    if (is_unicode) {
      Decode(text, units.data<uint32_t>() + begin);
    } else {
      std::ranges::copy(text, units.data<char>() + begin);
    }
    begin += width;
  }
  return units;
}

}  // namespace sluice

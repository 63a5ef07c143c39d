// The 32-bit MurmurHash3 of each element's bytes, for the hashing trick.
#include <bit>
#include <cstdint>
#include <string_view>

#include "graph_engine/ops/registry.h"

namespace sluice::text {
namespace {

// Of up to four bytes, the least significant first.
uint32_t ScrambledWord(std::string_view bytes) {
  uint32_t word = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    word |= uint32_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  }
  return std::rotl(word * 0xcc9e2d51, 15) * 0x1b873593;
}

uint32_t Hash(std::string_view bytes, uint32_t seed) {
  uint32_t hash = seed;
  std::string_view rest = bytes;
  for (; rest.size() >= 4; rest.remove_prefix(4)) {
    hash = std::rotl(hash ^ ScrambledWord(rest.substr(0, 4)), 13) * 5 + 0xe6546b64;
  }
  hash ^= ScrambledWord(rest) ^ static_cast<uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85ebca6b;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  return hash ^ hash >> 16;
}

class MurmurHash3 : public Operator {
 public:
  explicit MurmurHash3(AttributeReader& attributes)
      : seed_(attributes.Int("seed", 0)), is_unsigned_(attributes.Flag("positive", true)) {}

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override {
    return is_unsigned_ ? DType::kUint32 : DType::kInt32;
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const auto* bytes = reinterpret_cast<const char*>(x.bytes());
    const int64_t size = SizeOf(x.dtype());
    for (int64_t i = 0; uint32_t& out : c.out[0].values<uint32_t>()) {
      out = Hash(x.dtype() == DType::kString ? x.data<std::string_view>()[i]
                                             : std::string_view(bytes + i * size, size),
                 seed_);
      ++i;
    }
    return absl::OkStatus();
  }

 private:
  uint32_t seed_;
  bool is_unsigned_;
};

const Registration kOperators[] = {
    Register<MurmurHash3>("com.microsoft::MurmurHash3",
                          "string|real|index|uint32|uint64 -> chosen"),
};

}  // namespace
}  // namespace sluice::text

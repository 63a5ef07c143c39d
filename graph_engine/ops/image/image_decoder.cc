// ImageDecoder, for JPEG and PNG.
#include <algorithm>
#include <string_view>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/image/decode.h"

namespace sluice {
namespace {

class ImageDecoder : public Operator {
 public:
  explicit ImageDecoder(AttributeReader& attributes)
      : format_(attributes.Choice<Format>("pixel_format", {"RGB", "BGR", "Grayscale"})) {}

  bool sizes_own_outputs() const override { return true; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = {Dim::Unknown(), Dim::Unknown(), channels()};
    return CheckRank("encoded_stream", in[0], 1, 1);
  }

  absl::Status Run(const RunContext& c) const override {
    const std::string_view file(c.in[0].data<char>(), c.in[0].size());
    if (!file.starts_with("\xFF\xD8") && !file.starts_with("\x89PNG")) {
      return Unimplemented("images other than JPEG and PNG are not supported");
    }
    SLUICE_ASSIGN_OR_RETURN(const Image image, DecodeImage(file));
    SLUICE_RETURN_IF_ERROR(
        c.services->AllocateOutput(0, {image.size().height, image.size().width, channels()}));
    auto* out = c.out[0].data<uint8_t>();
    for (const Pixel& pixel : image.pixels()) {
      const uint8_t* rgb = pixel.channels;
      if (format_ == Format::kGrey) {
        // The luma of ITU-R 601 in 16-bit fixed point, as PIL has it.
        *out++ = (rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471 + 0x8000) >> 16;
      } else {
        out = format_ == Format::kRgb ? std::copy_n(rgb, 3, out)
                                      : std::reverse_copy(rgb, rgb + 3, out);
      }
    }
    return absl::OkStatus();
  }

 private:
  enum class Format : uint8_t { kRgb, kBgr, kGrey };

  int64_t channels() const { return format_ == Format::kGrey ? 1 : 3; }

  Format format_;
};

const Registration kOperators[] = {Register<ImageDecoder>("ImageDecoder", "uint8 -> uint8")};

}  // namespace
}  // namespace sluice

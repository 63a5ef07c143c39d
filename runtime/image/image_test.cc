// tests/interop/preprocess_check.py compares with PIL, torchvision, timm and transformers.
#include <algorithm>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "hwy/targets.h"
#include "runtime/base/file.h"
#include "runtime/image/decode.h"
#include "runtime/image/preprocess.h"
#include "runtime/image/preprocess_config.h"
#include "runtime/image/resize.h"
#include "runtime/image/testing/encode.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::FloatEq;
using Fit = Preprocessing::Fit;

std::vector<int> Samples(const Image& image) {
  std::vector<int> samples;
  for (const Pixel& pixel : image.pixels()) {
    samples.insert(samples.end(), pixel.channels, pixel.channels + 4);
  }
  return samples;
}

std::vector<int> Decoded(std::string_view file) {
  const absl::StatusOr<Image> image = DecodeImage(file);
  EXPECT_OK(image);
  return image.ok() ? Samples(*image) : std::vector<int>();
}

std::vector<int> Noise(int64_t count, int seed = 1) {
  std::mt19937 random(seed);
  std::vector<int> samples(count);
  for (int& sample : samples) sample = static_cast<int>(random() % 256);
  return samples;
}

Image FromSamples(ImageSize size, const std::vector<int>& samples) {
  Image image = Image::Allocate(size).value();
  for (size_t i = 0; i < samples.size(); ++i) image.pixels()[i / 4].channels[i % 4] = samples[i];
  return image;
}

Image GreyRow(const std::vector<int>& levels) {
  std::vector<int> samples;
  for (const int level : levels) samples.insert(samples.end(), {level, level, level, 255});
  return FromSamples({1, std::ssize(levels)}, samples);
}

TEST(DecodeTest, ExpandsEveryKindOfPng) {
  EXPECT_THAT(Decoded(EncodePng({1, 1}, {7}, {.channels = 1})), ElementsAre(7, 7, 7, 255));
  EXPECT_THAT(Decoded(EncodePng({1, 1}, {7, 9}, {.channels = 2})), ElementsAre(7, 7, 7, 9));
  EXPECT_THAT(Decoded(EncodePng({1, 1}, {1, 2, 3})), ElementsAre(1, 2, 3, 255));
  EXPECT_THAT(Decoded(EncodePng({1, 1}, {1, 2, 3, 0}, {.channels = 4})), ElementsAre(1, 2, 3, 0));
  EXPECT_THAT(Decoded(EncodePng({1, 2}, {1, 3}, {.channels = 1, .bits = 2})),
              ElementsAre(85, 85, 85, 255, 255, 255, 255, 255));
  EXPECT_THAT(
      Decoded(EncodePng({1, 2}, {1, 0}, {.bits = 1, .palette = {{1, 2, 3, 4}, {5, 6, 7, 8}}})),
      ElementsAre(5, 6, 7, 8, 1, 2, 3, 4));
}

TEST(DecodeTest, ScalesSixteenBits) {
  EXPECT_THAT(Decoded(EncodePng({1, 1}, {0x80ff}, {.channels = 1, .bits = 16})),
              ElementsAre(128, 128, 128, 255));
  EXPECT_THAT(Decoded(EncodePng({1, 1}, {0x00ff, 0x1234, 0xffff}, {.bits = 16})),
              ElementsAre(0, 0x12, 255, 255));
}

TEST(DecodeTest, InterlacedAndProgressiveFilesGiveTheSamePixels) {
  const std::vector<int> rgba = Noise(int64_t{11} * 13 * 4);
  EXPECT_EQ(Decoded(EncodePng({11, 13}, rgba, {.channels = 4, .interlaced = true})), rgba);
  const std::vector<int> rgb = Noise(int64_t{11} * 13 * 3);
  EXPECT_EQ(Decoded(EncodeJpeg({11, 13}, rgb, {.progressive = true})),
            Decoded(EncodeJpeg({11, 13}, rgb)));
}

TEST(DecodeTest, ConvertsEveryKindOfJpeg) {
  EXPECT_THAT(Decoded(EncodeJpeg({1, 1}, {90}, {.channels = 1})), ElementsAre(90, 90, 90, 255));
  EXPECT_THAT(Decoded(EncodeJpeg({1, 1}, {254, 0, 0})), ElementsAre(254, 0, 0, 255));
  EXPECT_THAT(Decoded(EncodeJpeg({1, 1}, {255, 101, 0, 128}, {.channels = 4})),
              ElementsAre(128, 51, 0, 255));
}

TEST(DecodeTest, AcceptsPaddingInAndAfterAJpeg) {
  const std::string clean = EncodeJpeg({8, 8}, Noise(192));
  std::string padded = clean + "trailer";
  padded.insert(padded.find("\xff\xdb"), "pad");
  EXPECT_EQ(Decoded(padded), Decoded(clean));
}

TEST(DecodeTest, RefusesEveryTruncation) {
  const std::vector<int> rgb = Noise(int64_t{9} * 9 * 3);
  for (const std::string& file :
       {EncodeJpeg({9, 9}, rgb), EncodeJpeg({9, 9}, rgb, {.progressive = true}),
        EncodePng({9, 9}, rgb), EncodePng({9, 9}, rgb, {.interlaced = true})}) {
    for (size_t size = 4; size < file.size(); ++size) {
      ASSERT_THAT(DecodeImage(file.substr(0, size)), IsError("truncated")) << size;
    }
  }
}

TEST(DecodeTest, RefusesAJpegWithAPieceMissing) {
  std::string file = EncodeJpeg({32, 32}, Noise(int64_t{32} * 32 * 3));
  file.erase(file.size() - 1000, 900);
  EXPECT_THAT(DecodeImage(file), IsError("damaged or unsupported JPEG image: Corrupt JPEG data"));
}

TEST(DecodeTest, NoFlippedBitChangesAPngUnnoticed) {
  const std::vector<int> rgba = Noise(int64_t{4} * 4 * 4);
  const std::string clean = EncodePng({4, 4}, rgba, {.channels = 4});
  for (size_t bit = 0; bit < clean.size() * 8; ++bit) {
    std::string file = clean;
    file[bit / 8] = static_cast<char>(file[bit / 8] ^ (1 << bit % 8));
    const absl::StatusOr<Image> image = DecodeImage(file);
    ASSERT_TRUE(!image.ok() || Samples(*image) == rgba) << bit;
  }
}

TEST(DecodeTest, RefusesTooManyPixelsFromTheHeaderAlone) {
  std::string file = EncodeJpeg({1, 1}, {0, 0, 0});
  file.replace(file.find("\xff\xc0") + 5, 4, "\xea\x60\xc3\x50");
  EXPECT_THAT(DecodeImage(file), IsError("1 to 178956970 pixels, found 50000 x 60000"));
}

TEST(ImageTest, LimitsASide) {
  EXPECT_OK(Image::Allocate({1, 1'000'000}));
  EXPECT_THAT(Image::Allocate({1'000'001, 2}), IsError("1000000 pixels a side, found 2 x 1000001"));
}

TEST(DecodeTest, RefusesEndlessScans) {
  std::string file = EncodeJpeg({1, 1}, {0}, {.channels = 1, .progressive = true});
  // The first scan, made to claim full precision so that it may be repeated.
  const size_t begin = file.find("\xff\xda");
  std::string scan = file.substr(begin, file.find("\xff\xc4", begin) - begin);
  scan[9] = 0;
  file.resize(begin);
  for (int i = 0; i < 600; ++i) file += scan;
  EXPECT_THAT(DecodeImage(file + "\xff\xd9"), IsError("at most 500 scans"));
}

TEST(DecodeTest, ShowsWhatAnotherFormatBeginsWith) {
  EXPECT_THAT(DecodeImage("GIF89a\x01"), IsError("found 7 bytes that begin \"GIF89a\\x01\""));
  EXPECT_THAT(DecodeImage(""), IsError("found no bytes"));
}

std::vector<int> ResizedRow(const std::vector<int>& levels, int64_t width, Filter filter) {
  const Image image = Resize(GreyRow(levels), {1, width}, filter, {0, 1}, {0, width}).value();
  std::vector<int> result;
  for (const Pixel& pixel : image.pixels()) result.push_back(pixel.channels[0]);
  return result;
}

// The expected values are from Pillow.
TEST(ResizeTest, ShrinksAndEnlargesWithEachFilter) {
  const std::vector<int> row = {0, 255, 10, 200, 255, 255, 30};
  EXPECT_THAT(ResizedRow(row, 3, Filter::kNearest), ElementsAre(255, 200, 255));
  EXPECT_THAT(ResizedRow(row, 9, Filter::kNearest),
              ElementsAre(0, 255, 255, 10, 200, 255, 255, 255, 30));
  EXPECT_THAT(ResizedRow(row, 3, Filter::kLanczos), ElementsAre(94, 189, 179));
  EXPECT_THAT(ResizedRow(row, 9, Filter::kLanczos),
              ElementsAre(0, 196, 165, 11, 200, 250, 255, 174, 16));
  EXPECT_THAT(ResizedRow(row, 3, Filter::kBilinear), ElementsAre(111, 175, 175));
  EXPECT_THAT(ResizedRow(row, 9, Filter::kBilinear),
              ElementsAre(0, 170, 146, 52, 200, 243, 255, 180, 30));
  EXPECT_THAT(ResizedRow(row, 3, Filter::kBicubic), ElementsAre(105, 179, 177));
  EXPECT_THAT(ResizedRow(row, 9, Filter::kBicubic),
              ElementsAre(0, 191, 157, 26, 200, 249, 255, 183, 19));
  EXPECT_THAT(ResizedRow(row, 3, Filter::kBox), ElementsAre(128, 155, 143));
  EXPECT_THAT(ResizedRow(row, 9, Filter::kBox),
              ElementsAre(0, 255, 255, 10, 200, 255, 255, 255, 30));
  EXPECT_THAT(ResizedRow(row, 3, Filter::kHamming), ElementsAre(126, 169, 169));
  EXPECT_THAT(ResizedRow(row, 9, Filter::kHamming),
              ElementsAre(0, 212, 164, 21, 200, 252, 255, 217, 30));
}

// One pass, by its definition, which also transposes.
Image PlainPass(const Image& image, int64_t width, Filter filter) {
  const Taps taps(filter, image.size().width, width, {0, width});
  Image result = Image::Allocate({width, image.size().height}).value();
  for (int64_t y = 0; y < image.size().height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      for (int channel = 0; channel < 4; ++channel) {
        int64_t sum = 1 << (Taps::kFractionBits - 1);
        const Pixel* pixel = image.row(y) + taps.first_input(x);
        for (const int64_t weight : taps.weights(x)) sum += weight * (pixel++)->channels[channel];
        result.row(x)[y].channels[channel] =
            std::clamp<int64_t>(sum >> Taps::kFractionBits, 0, 255);
      }
    }
  }
  return result;
}

Image PlainResize(const Image& image, ImageSize size, Filter filter) {
  const auto [height, width] = image.size();
  const bool height_first = height > size.height && height - size.height > 2 * (width - size.width);
  const Image first = PlainPass(image, height_first ? width : size.width, filter);
  const Image second = PlainPass(first, size.height, filter);
  return PlainPass(PlainPass(second, size.width, filter), size.height, filter);
}

TEST(ResizeTest, AnyPartEqualsThatPartOfThePlainResultOnEveryInstructionSet) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937 random(7);
    const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
    const auto part_of = [&](int64_t size) {
      const int64_t begin = below(size);
      return Range{begin, begin + 1 + below(size - begin)};
    };
    for (int trial = 0; trial < 200; ++trial) {
      const ImageSize from = {1 + below(40), 1 + below(40)};
      const ImageSize to = {1 + below(40), 1 + below(70)};
      const auto filter = static_cast<Filter>(trial % 6);
      const Range rows = part_of(to.height);
      const Range columns = part_of(to.width);
      const Image image = FromSamples(from, Noise(from.height * from.width * 4, trial));
      const Image whole = PlainResize(image, to, filter);
      ASSERT_OK_AND_ASSIGN(const Image part, Resize(image, to, filter, rows, columns));
      for (int64_t y = 0; y < rows.size(); ++y) {
        ASSERT_TRUE(
            std::equal(part.row(y), part.row(y + 1), whole.row(rows.begin + y) + columns.begin))
            << hwy::TargetName(target) << ", trial " << trial << ", row " << y;
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

std::vector<int> CroppedRow(const std::vector<int>& levels, int64_t width,
                            Preprocessing::CropRounding rounding) {
  const Preprocessing steps = {
      .channels = 1, .crop = ImageSize{1, width}, .crop_rounding = rounding, .padding = {99}};
  const Tensor tensor = Preprocess(GreyRow(levels), steps, {.dtype = DType::kUint8}).value();
  return {tensor.values<uint8_t>().begin(), tensor.values<uint8_t>().end()};
}

TEST(PreprocessTest, CropsAndPadsAsEachLibraryRounds) {
  using enum Preprocessing::CropRounding;
  EXPECT_THAT(CroppedRow({1, 2, 3}, 2, kTorchvision), ElementsAre(1, 2));
  EXPECT_THAT(CroppedRow({1, 2, 3, 4, 5}, 2, kTorchvision), ElementsAre(3, 4));
  EXPECT_THAT(CroppedRow({1, 2, 3, 4, 5}, 2, kTransformers), ElementsAre(2, 3));
  EXPECT_THAT(CroppedRow({1}, 4, kTorchvision), ElementsAre(99, 1, 99, 99));
  EXPECT_THAT(CroppedRow({1}, 4, kTransformers), ElementsAre(99, 99, 1, 99));
}

TEST(PreprocessTest, FitsTheSize) {
  const auto shape = [](Fit fit, ImageSize size) {
    return Preprocess(FromSamples({3, 8}, Noise(96)), {.fit = fit, .size = size})->shape();
  };
  EXPECT_THAT(shape(Fit::kKeep, {}), ElementsAre(3, 3, 8));
  EXPECT_THAT(shape(Fit::kStretch, {5, 2}), ElementsAre(3, 5, 2));
  EXPECT_THAT(shape(Fit::kShortestEdge, {4, 4}), ElementsAre(3, 4, 10));
  EXPECT_THAT(shape(Fit::kCover, {4, 4}), ElementsAre(3, 4, 11));
  EXPECT_THAT(shape(Fit::kContain, {5, 5}), ElementsAre(3, 2, 5));
}

TEST(PreprocessTest, NormalisesInEitherLayout) {
  const Preprocessing steps = {.rescale = 0.5, .statistics = {{1, 2, 3}, {1, 2, 4}}};
  const auto values = [&](PixelFormat format) {
    const Tensor t =
        Preprocess(FromSamples({1, 2}, {2, 8, 22, 0, 4, 16, 38, 0}), steps, format).value();
    std::vector<float> result(t.size());
    for (int64_t i = 0; i < t.size(); ++i) result[i] = t.At<float>(i);
    return result;
  };
  EXPECT_THAT(values({}), ElementsAre(0, 1, 1, 3, 2, 4));
  EXPECT_THAT(values({.channels_last = true}), ElementsAre(0, 1, 2, 1, 3, 4));
  EXPECT_THAT(values({.dtype = DType::kUint8}), ElementsAre(2, 4, 8, 16, 22, 38));
}

TEST(PreprocessTest, BlendsOnWhiteAndConvertsToGrey) {
  EXPECT_THAT(
      Preprocess(FromSamples({1, 1}, {0, 100, 255, 51}), {.blend_on_white = true})->values<float>(),
      ElementsAre(204, 224, 255));
  EXPECT_THAT(Preprocess(FromSamples({1, 1}, {255, 0, 0, 255}), {.channels = 1})->values<float>(),
              ElementsAre(76));
}

TEST(PreprocessTest, ComputesOnlyTheCropOfALongThinImage) {
  ASSERT_OK_AND_ASSIGN(const Tensor tensor,
                       Preprocess(GreyRow(std::vector(100'000, 255)), ImageNetPreprocessing()));
  EXPECT_THAT(tensor.shape(), ElementsAre(3, 224, 224));
  EXPECT_THAT(tensor.At<float>(0), FloatEq((1 - 0.485F) / 0.229F));
  EXPECT_THAT(Preprocess(GreyRow(std::vector(1'000'000, 0)), ImageNetPreprocessing()),
              IsError("after resizing, found 256000000 x 256"));
}

TEST(ConfigTest, ReadsTimm) {
  ASSERT_OK_AND_ASSIGN(const Preprocessing steps, ParsePreprocessing(R"({"pretrained_cfg": {
      "input_size": [3, 224, 224], "test_input_size": [3, 288, 288], "crop_pct": 0.95,
      "interpolation": "lanczos", "mean": [0.1, 0.2, 0.3], "std": [1, 2, 3]}})"));
  EXPECT_EQ(steps.fit, Fit::kShortestEdge);
  EXPECT_EQ(steps.size, (ImageSize{235, 235}));
  EXPECT_EQ(steps.FixedSize(), (ImageSize{224, 224}));
  EXPECT_EQ(steps.filter, Filter::kLanczos);
  EXPECT_THAT(steps.statistics.mean, ElementsAre(0.1F, 0.2F, 0.3F));
  EXPECT_THAT(steps.statistics.deviation, ElementsAre(1, 2, 3));
}

TEST(ConfigTest, ReadsTimmsCropModes) {
  const auto parse = [](std::string_view settings) {
    return ParsePreprocessing(absl::StrCat(R"({"pretrained_cfg": {)", settings, "}}")).value();
  };
  EXPECT_EQ(parse(R"("crop_mode": "squash")").fit, Fit::kStretch);
  EXPECT_EQ(parse(R"("input_size": [3, 128, 256])").fit, Fit::kCover);
  const Preprocessing border = parse(R"("crop_mode": "border")");
  EXPECT_EQ(border.fit, Fit::kContain);
  EXPECT_THAT(border.padding.channels, ElementsAre(124, 116, 104, 0));
}

TEST(ConfigTest, ASizeOfOneNumberMeansWhatTheProcessorSays) {
  ASSERT_OK_AND_ASSIGN(const Preprocessing vit, ParsePreprocessing(R"({"size": 32})"));
  EXPECT_EQ(vit.FixedSize(), (ImageSize{32, 32}));
  EXPECT_EQ(vit.rescale, 1.0 / 255);

  ASSERT_OK_AND_ASSIGN(
      const Preprocessing clip,
      ParsePreprocessing(
          R"({"feature_extractor_type": "CLIPFeatureExtractor", "size": 32, "crop_size": 30})"));
  EXPECT_EQ(clip.fit, Fit::kShortestEdge);
  EXPECT_EQ(clip.crop, (ImageSize{30, 30}));

  ASSERT_OK_AND_ASSIGN(
      const Preprocessing resnet,
      ParsePreprocessing(
          R"({"image_processor_type": "ConvNextImageProcessor", "size": 224, "crop_pct": 0.875})"));
  EXPECT_EQ(resnet.size, (ImageSize{256, 256}));
  EXPECT_EQ(resnet.crop, (ImageSize{224, 224}));
}

TEST(ConfigTest, SwitchesTurnStepsOff) {
  ASSERT_OK_AND_ASSIGN(
      const Preprocessing steps,
      ParsePreprocessing(
          "\xef\xbb\xbf{\"do_resize\": false, \"do_rescale\": false, \"do_normalize\": false,\r\n"
          "\"size\": 5, \"image_mean\": 3, \"do_pad\": false, \"pad_size\": null}"));
  EXPECT_EQ(steps.fit, Fit::kKeep);
  EXPECT_EQ(steps.rescale, 1);
  EXPECT_THAT(steps.statistics.mean, ElementsAreArray(ChannelStatistics().mean));
}

TEST(ConfigTest, ReadsTheImagePartOfAProcessorConfig) {
  ASSERT_OK_AND_ASSIGN(const Preprocessing steps, ParsePreprocessing(R"({
      "processor_class": "SiglipProcessor", "image_processor": {"size": [4, 6]}})"));
  EXPECT_EQ(steps.FixedSize(), (ImageSize{4, 6}));
}

TEST(ConfigTest, ReadsAMillionObjectsAndQuotesAFew) {
  std::string json = R"({"size": [{})";
  for (int i = 0; i < 1'000'000; ++i) json += ",{}";
  const absl::Status status = ParsePreprocessing(json + "]}").status();
  EXPECT_THAT(status, IsError("found [{},{},"));
  EXPECT_LT(status.message().size(), 400);
}

TEST(ConfigTest, NamesTheFileAndRefusesALargeOne) {
  const std::string path = TestDirectory() + "/config.json";
  EXPECT_THAT(LoadPreprocessing(path), IsError("config.json: cannot open"));
  ASSERT_OK(WriteFileAtomically(path, "[]"));
  EXPECT_THAT(LoadPreprocessing(path), IsError("config.json: expected a JSON object"));
  std::filesystem::resize_file(path, (16 << 20) + 1);
  EXPECT_THAT(LoadPreprocessing(path), IsError("at most 16777216 bytes, found 16777217"));
}

TEST(ConfigTest, RefusesByName) {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"size": 8, "do_flip_channel_order": true})", R"("do_flip_channel_order": true is not)"},
      {R"({"image_processor_type": "DetrImageProcessor"})", R"(found "DetrImageProcessor")"},
      {R"({"size": {"shortest_edge": 8, "longest_edge": 9}})", R"(found {"longest_edge":9,)"},
      {R"({"size": 8, "do_center_crop": true})", R"("image_processor_type": expected the name)"},
      {R"({"size": "224"})", R"("size": expected a number from 1 to 13377)"},
      {R"({"size": 1e9})", R"("size": expected a number from 1 to 13377)"},
      {R"({"size": 8, "resample": 6})", R"("resample": expected)"},
      {R"({"size": 8, "do_rescale": "false"})", R"(expected true or false, found "false")"},
      {R"({"size": 8, "image_std": [1, 0, 1]})", R"("image_std": expected positive numbers)"},
      {R"({"image_mean": [1, 2]})", R"("image_mean": expected 3 numbers, found [1,2])"},
      {R"({"pretrained_cfg": {"interpolation": "random"}})", R"("interpolation": expected one of)"},
      {R"({"pretrained_cfg": {"crop_pct": 87.5}})", R"("crop_pct": expected a fraction)"},
      {R"({"pretrained_cfg": {"input_size": [4, 8, 8]}})", R"("input_size": expected)"},
      {R"({"model_type": "vit"})", "found the config.json of a transformers model"},
      {"{\n\"size\": 8,}", "expected JSON: parse error at line 2"},
      {"[]", "expected a JSON object, found a JSON array"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "levels of nesting"},
  };
  for (const auto& [json, message] : cases) EXPECT_THAT(ParsePreprocessing(json), IsError(message));
}

}  // namespace
}  // namespace sluice

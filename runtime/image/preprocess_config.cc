#include "runtime/image/preprocess_config.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/base/json.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

using Fit = Preprocessing::Fit;
using Json = nlohmann::json;
using Triple = std::array<float, 3>;

// The side of a square of kMaxImagePixels.
constexpr int64_t kMaxSide = 13377;
// Deeper than any real file, and shallow enough for the library's recursive copying and printing.
constexpr int kMaxDepth = 64;

// timm's largest files, which describe 21,843 classes, have a few megabytes.
constexpr uint64_t kMaxFileBytes = 16 << 20;

// In the order of Filter.
constexpr std::array<std::string_view, 6> kFilterNames = {"nearest", "lanczos", "bilinear",
                                                          "bicubic", "box",     "hamming"};

std::string Shortened(std::string_view text) {
  constexpr size_t kShownBytes = 240;
  return absl::StrCat(text.substr(0, kShownBytes), text.size() > kShownBytes ? "..." : "");
}

std::optional<int64_t> AsInteger(const Json& value, int64_t least, int64_t most) {
  if (!value.is_number()) return std::nullopt;
  const double number = value.get<double>();
  const bool fits = number >= static_cast<double>(least) && number <= static_cast<double>(most);
  if (!fits || number != std::floor(number)) return std::nullopt;
  return static_cast<int64_t>(number);
}

std::optional<ImageSize> AsSize(const Json& height, const Json& width) {
  const std::optional<int64_t> h = AsInteger(height, 1, kMaxSide);
  const std::optional<int64_t> w = AsInteger(width, 1, kMaxSide);
  return h && w ? std::optional(ImageSize{*h, *w}) : std::nullopt;
}

// Typed access to a JSON object. A setting that is absent or null gives its fallback. So does a
// bad one, and status() keeps the first complaint.
class Settings {
 public:
  explicit Settings(const Json& object) : object_(object) {}

  const absl::Status& status() const { return status_; }

  const Json* Find(std::string_view key) {
    known_.emplace(key);
    const auto found = object_.find(key);
    return found == object_.end() || found->is_null() ? nullptr : &*found;
  }

  void Refuse(std::string_view key, std::string_view expected) {
    const Json* value = Find(key);
    status_.Update(InvalidArgument("\"", key, "\": expected ", expected, ", found ",
                                   value != nullptr ? Shortened(value->dump()) : "nothing"));
  }

  // Refuses each setting that is switched on and was never asked for.
  void RefuseTheRest() {
    for (const auto& [key, value] : object_.items()) {
      if (known_.contains(key) || value.is_null() || value == false) continue;
      status_.Update(Unimplemented("the setting ", Shortened(Json(key).dump()), ": ",
                                   Shortened(value.dump()),
                                   " is not supported; remove it if it does not change pixels"));
    }
  }

  bool Switch(std::string_view key, bool fallback) {
    const Json* value = Find(key);
    if (value == nullptr) return fallback;
    if (!value->is_boolean()) Refuse(key, "true or false");
    return *value == true;
  }

  double Positive(std::string_view key, double fallback) {
    const Json* value = Find(key);
    if (value == nullptr) return fallback;
    if (value->is_number() && *value > 0) return value->get<double>();
    Refuse(key, "a positive number");
    return fallback;
  }

  // The position of the value among `choices`.
  size_t Choice(std::string_view key, std::span<const std::string_view> choices, size_t fallback) {
    const Json* value = Find(key);
    if (value == nullptr) return fallback;
    for (size_t i = 0; i < choices.size(); ++i) {
      if (*value == choices[i]) return i;
    }
    Refuse(key, absl::StrCat("one of ", absl::StrJoin(choices, ", ")));
    return fallback;
  }

  // A number for all channels, or a list of one for each.
  Triple PerChannel(std::string_view key, int channels, Triple fallback) {
    const Json* value = Find(key);
    if (value == nullptr) return fallback;
    const Json list = value->is_array() ? *value : Json(channels, *value);
    const auto is_float = [](const Json& item) {
      return item.is_number() && std::isfinite(item.get<float>());
    };
    if (std::ssize(list) != channels || !std::all_of(list.begin(), list.end(), is_float)) {
      Refuse(key, channels == 1 ? "1 number" : "3 numbers");
      return fallback;
    }
    for (int i = 0; i < channels; ++i) fallback[i] = list[i].get<float>();
    return fallback;
  }

  Triple Deviation(std::string_view key, int channels, Triple fallback) {
    const Triple values = PerChannel(key, channels, fallback);
    if (std::ranges::min(values) <= 0) Refuse(key, "positive numbers");
    return values;
  }

  // The size from which a crop of `size` takes the share that "crop_pct" gives.
  ImageSize BeforeCrop(ImageSize size) {
    const double share = Positive("crop_pct", 0.875);
    const double height = std::floor(static_cast<double>(size.height) / share);
    const double width = std::floor(static_cast<double>(size.width) / share);
    const std::optional<ImageSize> before = AsSize(height, width);
    // A percentage would shrink the image to a dot in a field of padding.
    if (!before || share > 2) Refuse("crop_pct", "a fraction such as 0.875");
    return before.value_or(size);
  }

 private:
  const Json& object_;
  std::set<std::string, std::less<>> known_;
  absl::Status status_;
};

// As timm.data.create_transform(**resolve_data_config(...)), which reads no other settings.
absl::StatusOr<Preprocessing> FromTimm(Settings settings) {
  Preprocessing steps = ImageNetPreprocessing();
  ImageSize crop = {224, 224};
  if (const Json* shape = settings.Find("input_size")) {
    const bool has_channels =
        shape->is_array() && shape->size() == 3 && (shape->at(0) == 1 || shape->at(0) == 3);
    if (const auto size = has_channels ? AsSize(shape->at(1), shape->at(2)) : std::nullopt) {
      steps.channels = shape->at(0).get<int>();
      crop = *size;
    } else {
      settings.Refuse("input_size", "[channels, height, width] with 1 or 3 channels");
    }
  }
  steps.crop = crop;
  steps.size = settings.BeforeCrop(crop);
  steps.filter = static_cast<Filter>(
      settings.Choice("interpolation", kFilterNames, static_cast<size_t>(Filter::kBicubic)));
  auto& [mean, deviation] = steps.statistics;
  mean = settings.PerChannel("mean", steps.channels, mean);
  deviation = settings.Deviation("std", steps.channels, deviation);

  constexpr std::array<std::string_view, 3> kCropModes = {"center", "squash", "border"};
  const std::string_view mode = kCropModes[settings.Choice("crop_mode", kCropModes, 0)];
  if (mode == "squash") {
    steps.fit = Fit::kStretch;
  } else if (mode == "border") {
    steps.fit = Fit::kContain;
    for (int i = 0; i < steps.channels; ++i) {
      steps.padding.channels[i] = std::lrint(255.0 * std::clamp(mean[i], 0.0F, 1.0F));
    }
  } else {
    steps.fit = steps.size.height == steps.size.width ? Fit::kShortestEdge : Fit::kCover;
  }
  SLUICE_RETURN_IF_ERROR(settings.status());
  return steps;
}

constexpr ChannelStatistics kHalves = {{0.5F, 0.5F, 0.5F}, {0.5F, 0.5F, 0.5F}};
constexpr ChannelStatistics kClip = {{0.48145466F, 0.4578275F, 0.40821073F},
                                     {0.26862954F, 0.26130258F, 0.27577711F}};

// An image processor class of transformers, and its defaults. Those that are not listed may have
// steps of their own, which their files do not mention.
struct Processor {
  std::string_view name;
  Fit fit = Fit::kStretch;
  int64_t side = 224;
  bool number_is_square = fit == Fit::kStretch;  // Otherwise "size": 224 is the shortest edge.
  Filter filter = Filter::kBicubic;
  ChannelStatistics statistics = kHalves;
  bool crops = false;
  bool converts_to_rgb = false;
};

constexpr Processor LikeClip(std::string_view name) {
  return {.name = name,
          .fit = Fit::kShortestEdge,
          .statistics = kClip,
          .crops = true,
          .converts_to_rgb = true};
}

constexpr Processor LikeMobileNet(std::string_view name) {
  return {.name = name,
          .fit = Fit::kShortestEdge,
          .side = 256,
          .filter = Filter::kBilinear,
          .crops = true};
}

constexpr Processor kViT = {.name = "ViT", .filter = Filter::kBilinear};

constexpr Processor kProcessors[] = {
    {.name = "Beit"},
    LikeClip("Bit"),
    {.name = "Blip", .side = 384, .statistics = kClip, .converts_to_rgb = true},
    LikeClip("ChineseCLIP"),
    LikeClip("CLIP"),
    {.name = "ConvNext", .fit = Fit::kShortestEdge, .side = 384},
    {.name = "DeiT", .side = 256, .crops = true},
    LikeMobileNet("MobileNetV1"),
    LikeMobileNet("MobileNetV2"),
    {.name = "Segformer",
     .side = 512,
     .filter = Filter::kBilinear,
     .statistics = kImageNetStatistics},
    {.name = "Siglip", .number_is_square = false, .converts_to_rgb = true},
    kViT,
};

// A file that names no class is read as ViT's, unless it has settings that classes disagree on.
const Processor& FindProcessor(Settings& settings) {
  const Json* old_name = settings.Find("feature_extractor_type");
  const Json* new_name = settings.Find("image_processor_type");
  const Json* name = new_name != nullptr ? new_name : old_name;
  if (name == nullptr) {
    const Json* size = settings.Find("size");
    if (settings.Find("crop_pct") != nullptr ||
        (size != nullptr && size->is_number() && settings.Switch("do_center_crop", false))) {
      settings.Refuse("image_processor_type", "the name of a class, which decides how to crop");
    }
    return kViT;
  }
  for (const Processor& processor : kProcessors) {
    for (const char* suffix :
         {"ImageProcessor", "ImageProcessorFast", "ImageProcessorPil", "FeatureExtractor"}) {
      if (*name == absl::StrCat(processor.name, suffix)) return processor;
    }
  }
  const auto append_name = [](std::string* out, const Processor& p) { out->append(p.name); };
  settings.Refuse(new_name != nullptr ? "image_processor_type" : "feature_extractor_type",
                  absl::StrCat("a supported image processor (",
                               absl::StrJoin(kProcessors, ", ", append_name), ")"));
  return kViT;
}

struct Target {
  Fit fit;
  ImageSize size;
};

std::optional<Target> ReadTarget(Settings& settings, std::string_view key, Fit fit_of_a_number) {
  const Json* value = settings.Find(key);
  if (value == nullptr) return std::nullopt;
  Fit fit = Fit::kStretch;
  std::optional<ImageSize> size;
  if (value->is_object()) {
    const auto field = [&](const char* name) { return value->value(name, Json()); };
    const auto count =
        std::count_if(value->begin(), value->end(), [](const Json& v) { return !v.is_null(); });
    if (count == 1) {
      fit = Fit::kShortestEdge;
      size = AsSize(field("shortest_edge"), field("shortest_edge"));
    } else if (count == 2) {
      size = AsSize(field("height"), field("width"));
    }
  } else if (value->is_array()) {
    if (value->size() == 2) size = AsSize(value->at(0), value->at(1));
  } else {
    fit = fit_of_a_number;
    size = AsSize(*value, *value);
  }
  if (size) return Target{fit, *size};
  settings.Refuse(key, absl::StrCat("a number from 1 to ", kMaxSide,
                                    ", {\"height\", \"width\"} or {\"shortest_edge\"}"));
  return std::nullopt;
}

// ConvNeXt's class, which ResNet and RegNet use too, crops as part of resizing, but only below the
// size of its fine-tuned models.
void ApplyConvNextRule(Settings& settings, Preprocessing& steps) {
  const ImageSize before_crop = settings.BeforeCrop(steps.size);
  if (steps.fit == Fit::kKeep) return;
  if (steps.fit != Fit::kShortestEdge) settings.Refuse("size", "{\"shortest_edge\"}");
  if (steps.crop) settings.Refuse("do_center_crop", "false, as \"crop_pct\" decides the crop");
  if (steps.size.height >= 384) {
    steps.fit = Fit::kStretch;
  } else {
    steps.crop = std::exchange(steps.size, before_crop);
  }
}

// As the PIL back end of transformers.
absl::StatusOr<Preprocessing> FromTransformers(Settings settings) {
  const Processor& processor = FindProcessor(settings);
  Preprocessing steps;
  steps.blend_on_white = settings.Switch("do_convert_rgb", processor.converts_to_rgb);
  const Json* mean = settings.Find("image_mean");
  if (mean != nullptr && mean->is_array() && mean->size() == 1) steps.channels = 1;

  const bool square = settings.Switch("default_to_square", processor.number_is_square);
  const Target target = ReadTarget(settings, "size", square ? Fit::kStretch : Fit::kShortestEdge)
                            .value_or(Target{processor.fit, {processor.side, processor.side}});
  steps.fit = settings.Switch("do_resize", true) ? target.fit : Fit::kKeep;
  steps.size = target.size;
  steps.filter = processor.filter;
  if (const Json* resample = settings.Find("resample")) {
    const std::optional<int64_t> number = AsInteger(*resample, 0, kFilterNames.size() - 1);
    if (!number) settings.Refuse("resample", "the number of a PIL filter, from 0 to 5");
    steps.filter = static_cast<Filter>(number.value_or(0));
  }

  const Target crop =
      ReadTarget(settings, "crop_size", Fit::kStretch).value_or(Target{Fit::kStretch, {224, 224}});
  // SegFormer's class accepts the switch, and has no such step.
  if (settings.Switch("do_center_crop", processor.crops) && processor.name != "Segformer") {
    if (crop.fit != Fit::kStretch) settings.Refuse("crop_size", "a height and a width");
    steps.crop = crop.size;
  }
  steps.crop_rounding = Preprocessing::CropRounding::kTransformers;
  if (processor.name == "ConvNext") ApplyConvNextRule(settings, steps);

  const double rescale = settings.Positive("rescale_factor", 1.0 / 255);
  if (settings.Switch("do_rescale", true)) steps.rescale = rescale;
  const ChannelStatistics statistics = {
      settings.PerChannel("image_mean", steps.channels, processor.statistics.mean),
      settings.Deviation("image_std", steps.channels, processor.statistics.deviation)};
  if (settings.Switch("do_normalize", true)) steps.statistics = statistics;

  for (const char* harmless :
       {"_processor_class", "_valid_processor_keys", "data_format", "device", "disable_grouping",
        "do_reduce_labels", "image_seq_length", "input_data_format", "processor_class",
        "reduce_labels", "return_tensors", "transformers_version"}) {
    settings.Find(harmless);
  }
  settings.RefuseTheRest();
  SLUICE_RETURN_IF_ERROR(settings.status());
  return steps;
}

bool IsDeeperThan(const Json& value, int levels) {
  if (!value.is_structured()) return false;
  return levels == 0 || std::any_of(value.begin(), value.end(), [&](const Json& item) {
           return IsDeeperThan(item, levels - 1);
         });
}

absl::StatusOr<Json> ParseObject(std::string_view text) {
  SLUICE_ASSIGN_OR_RETURN(Json json, ParseUserJson(text));
  if (IsDeeperThan(json, kMaxDepth)) {
    return InvalidArgument("expected at most ", kMaxDepth, " levels of nesting");
  }
  if (json.is_object()) return json;
  return InvalidArgument("expected a JSON object, found a JSON ", json.type_name());
}

}  // namespace

absl::StatusOr<Preprocessing> ParsePreprocessing(std::string_view json) {
  SLUICE_ASSIGN_OR_RETURN(const Json root, ParseObject(json));
  // transformers keeps the settings of a timm model that it wraps in "data_config", and those of
  // a model that also takes text in the "image_processor" of processor_config.json.
  for (const auto& [key, read] : {std::pair{"pretrained_cfg", &FromTimm},
                                  {"data_config", &FromTimm},
                                  {"image_processor", &FromTransformers}}) {
    if (!root.contains(key)) continue;
    if (root[key].is_object()) return read(Settings(root[key]));
    return InvalidArgument("\"", key, "\": expected an object, found ",
                           Shortened(root[key].dump()));
  }
  if (root.contains("input_size") && root.contains("mean")) return FromTimm(Settings(root));
  for (const char* key :
       {"image_processor_type", "feature_extractor_type", "size", "do_resize", "image_mean"}) {
    if (root.contains(key)) return FromTransformers(Settings(root));
  }
  return InvalidArgument(
      "expected Hugging Face's preprocessor_config.json or timm's config.json, found ",
      root.contains("model_type") ? "the config.json of a transformers model"
                                  : "none of their settings");
}

absl::StatusOr<Preprocessing> LoadPreprocessing(const std::string& name_or_path) {
  if (name_or_path == "imagenet") return ImageNetPreprocessing();
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(name_or_path));
  if (file.size() > kMaxFileBytes) {
    return InvalidArgument(name_or_path, ": expected a preprocessing file of at most ",
                           kMaxFileBytes, " bytes, found ", file.size());
  }
  SLUICE_ASSIGN_OR_RETURN(const std::string json, ReadFile(name_or_path));
  return Annotate(ParsePreprocessing(json), name_or_path);
}

}  // namespace sluice

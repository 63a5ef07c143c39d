#include "mindrecord/loader/position.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "runtime/base/crc32c.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

constexpr int64_t kVersion = 1;
constexpr size_t kMaxTextBytes = 4096;
// Enough to tell apart data sets of one schema and size.
constexpr int64_t kFingerprintedRows = 16;

// Saved positions depend on these texts.
struct Describe {
  std::string operator()(const SequentialSampler& s) const {
    return absl::StrCat("sequential ", s.start);
  }
  std::string operator()(const RandomSampler& s) const {
    return absl::StrCat("random ", s.replacement, " ", static_cast<int>(s.shuffle));
  }
  std::string operator()(const SubsetSampler& s) const {
    return absl::StrCat("subset ", s.shuffle, " ", absl::StrJoin(s.indices, ","));
  }
  std::string operator()(const PkSampler& s) const {
    return absl::StrCat("pk ", s.rows_per_class, " ", s.shuffle, " ", s.class_column);
  }
  // Without the rank: all ranks move in step, and often only one of them saves.
  std::string operator()(const DistributedSampler& s) const {
    return absl::StrCat("distributed ", s.num_shards, " ", static_cast<int>(s.shuffle), " ",
                        static_cast<int>(s.assignment), " ", s.offset.value_or(-1));
  }
};

}  // namespace

std::string FormatPosition(const SavedPosition& saved) {
  const std::string fields =
      absl::StrCat(R"({"version":)", kVersion, R"(,"epoch":)", saved.position.epoch, R"(,"row":)",
                   saved.position.row, R"(,"seed":)", saved.seed, R"(,"data_set":)", saved.data_set,
                   R"(,"sampling":)", saved.sampling);
  return absl::StrCat(fields, R"(,"checksum":)", Crc32c(fields), "}");
}

absl::StatusOr<SavedPosition> ParsePosition(std::string_view text) {
  const auto parse = [](std::string_view json) {
    return nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  };
  const nlohmann::json object = parse(text.size() <= kMaxTextBytes ? text : "");
  const auto number = [&](const char* key) -> int64_t {
    const auto found = object.find(key);
    return found != object.end() && found->is_number_integer() ? found->get<int64_t>() : -1;
  };
  if (number("version") < 1) {
    return InvalidArgument("expected a JSON object with a \"version\", as a loader saves it");
  }
  if (number("version") > kVersion) {
    return Unimplemented("expected version ", kVersion, ", found ", number("version"),
                         ", which needs a newer Sluice");
  }
  const SavedPosition saved = {.position = {number("epoch"), number("row")},
                               .seed = static_cast<uint32_t>(number("seed")),
                               .data_set = static_cast<uint32_t>(number("data_set")),
                               .sampling = static_cast<uint32_t>(number("sampling"))};
  if (parse(FormatPosition(saved)) != object) {
    return DataLoss("expected it as it was saved, found that its checksum does not match");
  }
  return saved;
}

uint32_t DataSetFingerprint(const Reader& reader) {
  uint32_t crc = 0;
  for (const Field& field : reader.schema().fields) {
    crc = Crc32c(absl::StrCat(field.name, " ", FieldTypeName(field.type), " ",
                              absl::StrJoin(field.shape.value_or(Shape()), ","), ";"),
                 crc);
  }
  for (const ShardInfo& shard : reader.shards()) {
    crc = Crc32c(absl::StrCat(shard.num_rows, ";"), crc);
  }
  const std::vector<int> columns = reader.schema().AllColumns();
  const int64_t count = std::min(kFingerprintedRows, reader.num_rows());
  Batch batch;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t last_of_part = EvenPart(reader.num_rows(), count, i).end - 1;
    // A damaged row is an error when the loader comes to it.
    if (!reader.ReadBatch({last_of_part}, columns, batch).ok()) continue;
    for (const ColumnValues& column : batch.columns) crc = Crc32c(column.bytes(), crc);
  }
  return crc;
}

uint32_t SamplingFingerprint(std::span<const Sampler> samplers, int64_t num_padded) {
  std::string text = absl::StrCat(num_padded);
  for (const Sampler& sampler : samplers) {
    absl::StrAppend(&text, ";", std::visit(Describe(), sampler.kind), " ",
                    sampler.num_samples.value_or(0));
  }
  return Crc32c(text);
}

}  // namespace sluice::mindrecord

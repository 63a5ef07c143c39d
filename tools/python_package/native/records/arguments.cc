#include "tools/python_package/native/records/arguments.h"

#include <optional>

#include "runtime/base/status.h"
#include "tools/python_package/native/arrays.h"

namespace sluice::python {
namespace {

using mindrecord::Shuffle;

Shuffle ReadShuffle(nb::handle mode) {
  const std::string name = ReadText(mode);
  if (name == "false") return Shuffle::kNone;
  if (name == "global") return Shuffle::kGlobal;
  if (name == "files") return Shuffle::kFiles;
  if (name == "infile") return Shuffle::kInFile;
  return name == "partial" ? Shuffle::kPartial : Shuffle::kAdaptive;
}

std::optional<int64_t> ReadOptional(nb::handle number) {
  if (number.is_none()) return std::nullopt;
  return nb::cast<int64_t>(number);
}

std::vector<int64_t> ReadIndices(nb::handle array) {
  Owners owners;
  const Tensor tensor = ValueOrThrow(ReadArray(array, DType::kInt64, owners));
  const std::span<const int64_t> values = tensor.values<int64_t>();
  return {values.begin(), values.end()};
}

}  // namespace

std::string ReadText(nb::handle text) {
  const auto bytes = nb::borrow<nb::bytes>(
      PyBytes_Check(text.ptr()) ? nb::borrow(text) : Own(PyUnicode_AsUTF8String(text.ptr())));
  return {bytes.c_str(), bytes.size()};
}

std::vector<std::string> ReadTexts(nb::handle list) {
  std::vector<std::string> texts;
  for (const nb::handle text : list) texts.push_back(ReadText(text));
  return texts;
}

mindrecord::Schema ReadSchema(nb::handle content) {
  mindrecord::Schema schema;
  for (const auto [name, definition] : nb::cast<nb::dict>(content)) {
    mindrecord::Field& field = schema.fields.emplace_back(ReadText(name));
    const std::string type_name = ReadText(definition["type"]);
    if (const auto type = mindrecord::FieldTypeFromName(type_name)) {
      field.type = *type;
    } else {
      ThrowIfError(InvalidArgument("schema: field \"", field.name,
                                   "\": expected int32, int64, float32, float64, string or bytes, ",
                                   "found \"", type_name, "\""));
    }
    if (!nb::cast<nb::dict>(definition).contains("shape")) continue;
    Shape& shape = field.shape.emplace();
    for (const nb::handle size : definition["shape"]) shape.push_back(nb::cast<int64_t>(size));
  }
  return schema;
}

nb::dict DescribeSchema(const mindrecord::Schema& schema) {
  nb::dict content;
  for (const mindrecord::Field& field : schema.fields) {
    nb::dict definition;
    if (field.shape) {
      nb::list shape;
      for (const int64_t size : *field.shape) shape.append(size);
      definition["shape"] = shape;
    }
    definition["type"] = ToStr(mindrecord::FieldTypeName(field.type));
    content[ToStr(field.name)] = definition;
  }
  return content;
}

mindrecord::Sampler ReadSampler(nb::handle stage) {
  const auto number = [&](const char* key) { return nb::cast<int64_t>(stage[key]); };
  const auto flag = [&](const char* key) { return nb::cast<bool>(stage[key]); };
  mindrecord::Sampler sampler = {.num_samples = ReadOptional(stage["num_samples"])};
  const std::string kind = ReadText(stage["kind"]);
  if (kind == "sequential") {
    sampler.kind = mindrecord::SequentialSampler{number("start")};
  } else if (kind == "random") {
    sampler.kind = mindrecord::RandomSampler{flag("replacement"), ReadShuffle(stage["shuffle"])};
  } else if (kind == "subset") {
    sampler.kind = mindrecord::SubsetSampler{ReadIndices(stage["indices"]), flag("shuffle")};
  } else if (kind == "pk") {
    sampler.kind =
        mindrecord::PkSampler{number("num_val"), flag("shuffle"), ReadText(stage["class_column"])};
  } else {
    using Assignment = mindrecord::DistributedSampler::Assignment;
    sampler.kind = mindrecord::DistributedSampler{
        .num_shards = number("num_shards"),
        .shard_id = number("shard_id"),
        .shuffle = ReadShuffle(stage["shuffle"]),
        .assignment = flag("by_block") ? Assignment::kBlock : Assignment::kStride,
        .offset = ReadOptional(stage["offset"])};
  }
  return sampler;
}

}  // namespace sluice::python

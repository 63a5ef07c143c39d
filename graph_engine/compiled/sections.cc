#include "graph_engine/compiled/sections.h"

#include <algorithm>
#include <memory>
#include <span>

#include "graph_engine/compiled/encoding.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/crc32c.h"
#include "runtime/base/status.h"
#include "runtime/tensor/buffer.h"

namespace sluice::compiled {
namespace {

constexpr std::string_view kMagic = "\x89SLUICE\n";
constexpr int64_t kVersion = 1;
constexpr uint64_t kHeaderSize = kSectionAlignment;
constexpr uint64_t kTrailerSize = 24;

uint64_t Padded(uint64_t size) { return RoundUp(static_cast<int64_t>(size), kSectionAlignment); }

std::string Header() {
  Encoder version;
  version.Number(kVersion);
  std::string header = absl::StrCat(kMagic, version.bytes());
  header.resize(kHeaderSize);
  return header;
}

absl::Status CheckHeader(std::string_view header) {
  if (!HasMagic(header)) return DataLoss("expected a compiled model");
  if (const uint64_t version = Decoder(header.substr(kMagic.size())).Number();
      version != kVersion) {
    return Unimplemented("expected a compiled model of version ", kVersion, ", found version ",
                         version, ": the file is from a later Sluice, or is damaged");
  }
  if (header != Header()) return DataLoss("damaged: expected zeros at the end of the header");
  return absl::OkStatus();
}

absl::Status CheckCrc(std::string_view what, std::string_view bytes, uint64_t expected) {
  const uint32_t found = Crc32c(bytes);
  if (found == expected) return absl::OkStatus();
  return DataLoss("damaged: expected ", what, " to have the checksum ",
                  absl::Hex(expected, absl::kZeroPad8), ", found ",
                  absl::Hex(found, absl::kZeroPad8));
}

// The sections must fill the file from the header up to `end`, where the table is.
absl::StatusOr<std::vector<Section>> ParseTable(std::string_view table, uint64_t end) {
  std::vector<Section> sections;
  uint64_t position = kHeaderSize;
  Decoder in(table);
  in.List([&] {
    Section& section = sections.emplace_back(std::string(in.String()));
    section.offset = in.Number();
    section.size = in.Number();
    section.crc = in.Number();
    if (section.offset != position || section.size > end || Padded(section.size) > end - position) {
      return in.Fail(DataLoss("expected a section between offsets ", position, " and ", end,
                              ", found ", section.size, " bytes at ", section.offset));
    }
    position += Padded(section.size);
  });
  if (position != end) in.Fail(DataLoss("expected sections up to ", end, ", found ", position));
  SLUICE_RETURN_IF_ERROR(Annotate(in.Finish(), "damaged: the table of sections"));
  return sections;
}

absl::StatusOr<SharedBytes> AlignedCopy(std::string_view bytes) {
  static_assert(kAlignment % kSectionAlignment == 0);
  SLUICE_ASSIGN_OR_RETURN(Buffer buffer, Buffer::Allocate(std::ssize(bytes)));
  char* data = reinterpret_cast<char*>(buffer.data());
  std::ranges::copy(bytes, data);
  return SharedBytes{{data, bytes.size()}, std::make_shared<Buffer>(std::move(buffer))};
}

}  // namespace

bool HasMagic(std::string_view bytes) { return bytes.starts_with(kMagic); }

bool HasMagic(const InputFile& file) {
  std::string start(kMagic.size(), '\0');
  return file.ReadAt(0, std::as_writable_bytes(std::span(start))).ok() && HasMagic(start);
}

absl::StatusOr<SectionWriter> SectionWriter::Create(std::string path) {
  SLUICE_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(std::move(path)));
  SectionWriter writer(std::move(file));
  SLUICE_RETURN_IF_ERROR(writer.Write(Header()));
  return writer;
}

absl::Status SectionWriter::Write(std::string_view bytes) {
  crc_ = Crc32c(bytes, crc_);
  position_ += bytes.size();
  return file_.Append(bytes);
}

absl::Status SectionWriter::EndSection() {
  SLUICE_RETURN_IF_ERROR(Write(std::string(Padded(position_) - position_, '\0')));
  if (!sections_.empty()) sections_.back().crc = crc_;
  crc_ = 0;
  return absl::OkStatus();
}

absl::Status SectionWriter::Begin(std::string_view name) {
  SLUICE_RETURN_IF_ERROR(EndSection());
  sections_.push_back({std::string(name), position_});
  return absl::OkStatus();
}

absl::Status SectionWriter::Append(std::string_view bytes) {
  sections_.back().size += bytes.size();
  return Write(bytes);
}

absl::Status SectionWriter::Add(std::string_view name, std::string_view bytes) {
  SLUICE_RETURN_IF_ERROR(Begin(name));
  return Append(bytes);
}

absl::Status SectionWriter::Commit() {
  SLUICE_RETURN_IF_ERROR(EndSection());
  Encoder table;
  table.List(sections_, [&](const Section& section) {
    table.String(section.name);
    table.Number(static_cast<int64_t>(section.offset));
    table.Number(static_cast<int64_t>(section.size));
    table.Number(section.crc);
  });
  Encoder trailer;
  trailer.Number(static_cast<int64_t>(position_));
  trailer.Number(Crc32c(table.bytes()));
  SLUICE_RETURN_IF_ERROR(Write(absl::StrCat(table.bytes(), trailer.bytes(), kMagic)));
  return file_.Commit();
}

absl::StatusOr<SectionReader> SectionReader::Open(InputFile file) {
  const auto shared = std::make_shared<InputFile>(std::move(file));
  return Open(shared->size(),
              [shared](uint64_t offset, uint64_t size) { return MapFile(*shared, offset, size); });
}

absl::StatusOr<SectionReader> SectionReader::Open(std::string_view bytes) {
  return Open(bytes.size(), [bytes](uint64_t offset, uint64_t size) {
    return AlignedCopy(bytes.substr(offset, size));
  });
}

absl::StatusOr<SectionReader> SectionReader::Open(uint64_t size, Fetch fetch) {
  const auto truncated = [&] {
    return DataLoss("truncated or damaged: expected the end of a compiled model, found none in ",
                    size, " bytes");
  };
  if (size < kHeaderSize + kTrailerSize) return truncated();
  SLUICE_ASSIGN_OR_RETURN(const SharedBytes header, fetch(0, kHeaderSize));
  SLUICE_RETURN_IF_ERROR(CheckHeader(header.view));

  const uint64_t table_end = size - kTrailerSize;
  SLUICE_ASSIGN_OR_RETURN(const SharedBytes trailer, fetch(table_end, kTrailerSize));
  Decoder numbers(trailer.view);
  const uint64_t table_offset = numbers.Number();
  if (!trailer.view.ends_with(kMagic) || table_offset < kHeaderSize || table_offset > table_end) {
    return truncated();
  }
  SLUICE_ASSIGN_OR_RETURN(const SharedBytes table, fetch(table_offset, table_end - table_offset));
  SLUICE_RETURN_IF_ERROR(CheckCrc("the table of sections", table.view, numbers.Number()));

  SectionReader reader;
  SLUICE_ASSIGN_OR_RETURN(reader.sections_, ParseTable(table.view, table_offset));
  reader.fetch_ = std::move(fetch);
  return reader;
}

bool SectionReader::Has(std::string_view name) const {
  return std::ranges::count(sections_, name, &Section::name) > 0;
}

absl::StatusOr<SharedBytes> SectionReader::Read(std::string_view name) const {
  const auto section = std::ranges::find(sections_, name, &Section::name);
  if (section == sections_.end()) return DataLoss("expected a section '", name, "', found none");
  SLUICE_ASSIGN_OR_RETURN(SharedBytes bytes, fetch_(section->offset, Padded(section->size)));
  SLUICE_RETURN_IF_ERROR(CheckCrc(absl::StrCat("section '", name, "'"), bytes.view, section->crc));
  bytes.view = bytes.view.substr(0, section->size);
  return bytes;
}

}  // namespace sluice::compiled

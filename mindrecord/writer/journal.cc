#include "mindrecord/writer/journal.h"

#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "runtime/base/crc32c.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

constexpr std::string_view kMagic = "sluice-journal ";
constexpr int kVersion = 1;
constexpr size_t kFixedFields = 5;

// A journal never reaches outside its folder.
bool ParseName(std::string_view text, std::string& name) {
  return absl::CUnescape(text, &name) &&
         name.find_first_of(std::string_view("/\0", 2)) == name.npos;
}

std::optional<JournalEntry> ParseEntry(std::string_view line) {
  const std::vector<std::string_view> fields = absl::StrSplit(line, '\t');
  JournalEntry entry;
  if (fields.size() < kFixedFields || (fields.size() - kFixedFields) % 2 != 0 ||
      !ParseName(fields[0], entry.name) || entry.name.empty() ||
      (fields[1] != "stays" && fields[1] != "goes") || !ParseName(fields[2], entry.keep_as) ||
      !absl::SimpleAtoi(fields[3], &entry.old_header) ||
      !absl::SimpleAtoi(fields[4], &entry.old_size)) {
    return std::nullopt;
  }
  entry.remove = fields[1] == "goes";
  for (size_t i = kFixedFields; i < fields.size(); i += 2) {
    Range& range = entry.unused.emplace_back();
    if (!absl::SimpleAtoi(fields[i], &range.begin) ||
        !absl::SimpleAtoi(fields[i + 1], &range.end) || range.begin < 0 ||
        range.begin >= range.end || range.end > entry.old_size) {
      return std::nullopt;
    }
  }
  return entry;
}

}  // namespace

std::string EncodeJournal(const Journal& journal) {
  std::string text = absl::StrCat(kMagic, kVersion, "\n");
  for (const JournalEntry& entry : journal) {
    absl::StrAppend(&text, absl::CEscape(entry.name), entry.remove ? "\tgoes\t" : "\tstays\t",
                    absl::CEscape(entry.keep_as), "\t", entry.old_header, "\t", entry.old_size);
    for (const Range& range : entry.unused) {
      absl::StrAppend(&text, "\t", range.begin, "\t", range.end);
    }
    text += '\n';
  }
  return absl::StrCat(text, Crc32c(text), "\n");
}

absl::StatusOr<Journal> DecodeJournal(std::string_view text) {
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  std::string_view first = lines.front();
  int version = 0;
  if (absl::ConsumePrefix(&first, kMagic) && absl::SimpleAtoi(first, &version) &&
      version > kVersion) {
    return Unimplemented("expected a journal of version ", kVersion, ", found version ", version,
                         "; use the later Sluice that wrote it");
  }
  // The version, a shard, the checksum, and nothing after the last line's end.
  if (version != kVersion || lines.size() < 4 || !lines.back().empty()) {
    return DataLoss("expected a whole journal, found ", text.size(), " bytes that are not one");
  }
  const std::string_view stored = lines[lines.size() - 2];
  if (stored != absl::StrCat(Crc32c(text.substr(0, stored.data() - text.data())))) {
    return DataLoss("expected a journal that agrees with its checksum, found a damaged one");
  }
  Journal journal;
  for (size_t i = 1; i + 2 < lines.size(); ++i) {
    std::optional<JournalEntry> entry = ParseEntry(lines[i]);
    if (!entry) return DataLoss("line ", i + 1, ": expected a shard's entry, found other text");
    journal.push_back(*std::move(entry));
  }
  return journal;
}

}  // namespace sluice::mindrecord

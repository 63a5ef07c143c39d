// The journal: what a transaction must know to be undone or finished by another process. It is
// text, with a tab between the fields of a line:
//
//   sluice-journal 1
//   NAME  FATE  KEEP  HEADER  SIZE  [BEGIN  END]...      one line for each shard
//   the CRC32C of all lines above
//
// NAME and KEEP have C's escapes, FATE is "stays" or "goes", and numbers are decimal.
#ifndef SLUICE_MINDRECORD_WRITER_JOURNAL_H_
#define SLUICE_MINDRECORD_WRITER_JOURNAL_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/base/arithmetic.h"

namespace sluice::mindrecord {

struct JournalEntry {
  std::string name;  // Of the data file, without its folder.
  bool remove = false;
  // If set, a data file that is replaced moves to this name, and its index to this name + ".db".
  std::string keep_as;
  // The checksum of the header before the transaction. It shows whether the file is still the one
  // that this entry is about.
  uint32_t old_header = 0;

  // If the file is written in place: its size before, and its unused parts that may be written.
  int64_t old_size = 0;
  std::vector<Range> unused;
};

using Journal = std::vector<JournalEntry>;

std::string EncodeJournal(const Journal& journal);
// DataLoss if it is torn or damaged, and Unimplemented if it is of a later version.
absl::StatusOr<Journal> DecodeJournal(std::string_view text);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_JOURNAL_H_

// Making a shard of a fuzzer's input, and reading it in every way.
//
// A data file is mostly zeros, and a changed checksum entry would never get past its own CRC32C. So
// an input is these parts, with a separator between them:
//
//   the header's JSON
//   the index file, or nothing
//   the entries for the first group's raw and blob records, without their own CRC32C, or nothing
//   the used bytes of each page
#ifndef SLUICE_TESTS_FUZZ_RECORDS_READ_ALL_H_
#define SLUICE_TESTS_FUZZ_RECORDS_READ_ALL_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::mindrecord {

enum class ReadOutcome : uint8_t { kRefused, kSomeRowsFail, kAllRowsRead };

// Writes its files in `folder`. Dies if two ways of reading disagree.
ReadOutcome ReadAll(std::string_view input, const std::string& folder);

// Sound inputs, with each type of field, in both formats, with and without index and checksums.
std::vector<std::string> SeedInputs(const std::string& folder);

}  // namespace sluice::mindrecord

#endif  // SLUICE_TESTS_FUZZ_RECORDS_READ_ALL_H_

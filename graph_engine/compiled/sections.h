// A file of named sections, each with its own checksum. docs/compiled_models.md has the layout.
#ifndef SLUICE_GRAPH_ENGINE_COMPILED_SECTIONS_H_
#define SLUICE_GRAPH_ENGINE_COMPILED_SECTIONS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/base/file.h"
#include "runtime/base/mapped_file.h"

namespace sluice::compiled {

// Each section starts at a multiple of this, in the file and in memory.
inline constexpr uint64_t kSectionAlignment = 64;

struct Section {
  std::string name;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t crc = 0;  // Covers the padding too.
};

// Whether these begin as a file of sections does.
bool HasMagic(std::string_view bytes);
bool HasMagic(const InputFile& file);

// Writes in one pass. The file appears whole, at Commit, or not at all.
class SectionWriter {
 public:
  static absl::StatusOr<SectionWriter> Create(std::string path);

  // Ends the section before.
  absl::Status Begin(std::string_view name);
  absl::Status Append(std::string_view bytes);
  // Begin and Append.
  absl::Status Add(std::string_view name, std::string_view bytes);
  absl::Status Commit();

 private:
  explicit SectionWriter(AtomicFile file) : file_(std::move(file)) {}

  absl::Status Write(std::string_view bytes);
  absl::Status EndSection();

  AtomicFile file_;
  std::vector<Section> sections_;
  uint64_t position_ = 0;
  uint32_t crc_ = 0;
};

// Errors do not name the file.
class SectionReader {
 public:
  // These check the header and the table, and no section.
  static absl::StatusOr<SectionReader> Open(InputFile file);
  // `bytes` must outlive the reader, but not what it returns.
  static absl::StatusOr<SectionReader> Open(std::string_view bytes);

  bool Has(std::string_view name) const;
  // Maps the section of a file, or copies that of bytes, and checks it.
  absl::StatusOr<SharedBytes> Read(std::string_view name) const;

 private:
  using Fetch = std::function<absl::StatusOr<SharedBytes>(uint64_t offset, uint64_t size)>;

  static absl::StatusOr<SectionReader> Open(uint64_t size, Fetch fetch);

  Fetch fetch_;
  std::vector<Section> sections_;
};

}  // namespace sluice::compiled

#endif  // SLUICE_GRAPH_ENGINE_COMPILED_SECTIONS_H_

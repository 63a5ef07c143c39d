#include "graph_engine/serving/capture_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "graph_engine/serving/capture_format.h"
#include "mindrecord/header.h"
#include "mindrecord/writer/writer.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"

namespace sluice::serving {
namespace {

namespace fs = std::filesystem;

constexpr char kStaging[] = ".staging";
// A reader keeps each part open.
constexpr size_t kMaxParts = 900;
constexpr int64_t kPartsPerCapture = 256;
constexpr int64_t kMinPartBytes = 64 << 10;
// What a row takes beside its text, with its index, and what a part takes beside its rows.
constexpr int64_t kRowOverhead = 400;
constexpr int64_t kPartOverhead = 128 << 10;

std::string PartName(int64_t number) { return absl::StrFormat("part-%010d.mindrecord", number); }

int64_t BytesOf(const mindrecord::Row& row) {
  int64_t bytes = kRowOverhead;
  for (const mindrecord::Value& value : row) {
    if (const auto* text = std::get_if<std::string>(&value)) bytes += std::ssize(*text);
  }
  return bytes;
}

int64_t SizeOfPart(const fs::path& data) {
  int64_t bytes = 0;
  for (const std::string& file : {data.string(), data.string() + ".db"}) {
    std::error_code missing;
    if (const uintmax_t size = fs::file_size(file, missing); !missing) bytes += size;
  }
  return bytes;
}

absl::Status FromError(const std::error_code& error, const fs::path& path) {
  return absl::ErrnoToStatus(error.value(), path.string());
}

}  // namespace

absl::StatusOr<std::unique_ptr<CaptureFolder>> CaptureFolder::Open(const std::string& path,
                                                                   int64_t max_bytes) {
  std::unique_ptr<CaptureFolder> folder(new CaptureFolder(path, max_bytes));
  std::error_code error;
  fs::create_directories(path, error);
  folder->lock_ = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder->lock_ < 0) {
    return absl::ErrnoToStatus(error ? error.value() : errno, path + ": a capture is a folder");
  }
  if (flock(folder->lock_, LOCK_EX | LOCK_NB) != 0) {
    return absl::FailedPreconditionError(path + ": another server is capturing there");
  }
  SLUICE_RETURN_IF_ERROR(folder->Adopt());
  // With no rows, so that the capture can be read from the start, and is known to be writable.
  SLUICE_RETURN_IF_ERROR(folder->WriteNewest());
  return folder;
}

CaptureFolder::~CaptureFolder() {
  if (lock_ >= 0) close(lock_);
}

absl::Status CaptureFolder::Adopt() {
  std::error_code error;
  for (fs::directory_iterator entry(path_, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    const std::string_view data = absl::StripSuffix(name, ".db");
    int64_t number = 0;
    if (absl::SimpleAtoi(absl::StripSuffix(absl::StripPrefix(data, "part-"), ".mindrecord"),
                         &number) &&
        data == PartName(number)) {
      if (data == name) parts_.push_back({number, SizeOfPart(entry->path())});
    } else if (!name.starts_with('.')) {
      return absl::FailedPreconditionError(
          absl::StrCat(path_, ": expected an empty folder or a capture, found ", name, " there"));
    }
  }
  std::ranges::sort(parts_, {}, &Part::number);
  number_ = parts_.empty() ? 0 : parts_.back().number + 1;
  return FromError(error, path_);
}

absl::Status CaptureFolder::Add(mindrecord::Row row) {
  const int64_t bytes = BytesOf(row);
  // A part may be twice its rows, if its first page is nearly empty, and is there twice meanwhile.
  const int64_t most = std::min((max_bytes_ / 2 - kPartOverhead) / 2, mindrecord::kMaxPageSize);
  if (bytes > most) {
    return absl::ResourceExhaustedError(
        absl::StrCat("a request of ", bytes, " bytes is too large for it"));
  }
  const int64_t part_bytes = std::min(std::max(max_bytes_ / kPartsPerCapture, kMinPartBytes), most);
  if (!rows_.empty() && row_bytes_ + bytes > part_bytes) {
    SLUICE_RETURN_IF_ERROR(Flush());
    rows_.clear();
    row_bytes_ = flushed_ = 0;
    ++number_;
  }
  rows_.push_back(std::move(row));
  row_bytes_ += bytes;
  return absl::OkStatus();
}

absl::Status CaptureFolder::Flush() {
  if (flushed_ == rows_.size()) return absl::OkStatus();
  const absl::Status status = WriteNewest();
  if (status.ok()) written_ += rows_.size() - std::exchange(flushed_, rows_.size());
  for (; rows_.size() > flushed_; rows_.pop_back()) row_bytes_ -= BytesOf(rows_.back());
  return status;
}

void CaptureFolder::MakeRoom(int64_t bytes) {
  for (const Part& part : parts_) bytes += part.bytes;
  for (; !parts_.empty() && parts_.front().number != number_ &&
         (bytes > max_bytes_ || parts_.size() >= kMaxParts);
       parts_.pop_front()) {
    const fs::path data = fs::path(path_) / PartName(parts_.front().number);
    std::error_code ignored;
    fs::remove(data.string() + ".db", ignored);
    fs::remove(data, ignored);
    bytes -= parts_.front().bytes;
  }
}

absl::Status CaptureFolder::WriteNewest() {
  MakeRoom(2 * row_bytes_ + kPartOverhead);
  const fs::path staging = fs::path(path_) / kStaging;
  std::error_code error;
  fs::remove_all(staging, error);
  fs::create_directory(staging, error);
  SLUICE_RETURN_IF_ERROR(FromError(error, staging));
  const std::string staged = staging / PartName(number_);
  const std::string data = fs::path(path_) / PartName(number_);
  SLUICE_ASSIGN_OR_RETURN(
      mindrecord::Writer writer,
      mindrecord::Writer::Create(
          staged, CaptureSchema(),
          {.index_fields = {"time_us"},
           .description = "Requests and answers that sluice serve captured",
           .header_size = mindrecord::kMinHeaderSize,
           .page_size = std::max(RoundUp(row_bytes_, 4), mindrecord::kMinPageSize)}));
  if (!rows_.empty()) SLUICE_RETURN_IF_ERROR(writer.Write(rows_));
  SLUICE_RETURN_IF_ERROR(writer.Commit());

  // Rows can be read without an index, but not with another's.
  fs::remove(data + ".db", error);
  if (!error) fs::rename(staged, data, error);
  if (!error) fs::rename(staged + ".db", data + ".db", error);
  if (parts_.empty() || parts_.back().number != number_) parts_.push_back({number_});
  parts_.back().bytes = SizeOfPart(data);
  if (!error) fs::remove_all(staging, error);
  return FromError(error, data);
}

}  // namespace sluice::serving

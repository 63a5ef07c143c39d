#include "mindrecord/writer/record_batch.h"

#include <cstring>

namespace sluice::mindrecord {
namespace {

// Below this, a copy costs less than one more piece in a system call.
constexpr size_t kSmallestLoan = 2048;

}  // namespace

void RecordRun::Begin() { own_.append(kLengthBytes, '\0'); }

void RecordRun::Borrow(std::string_view bytes) {
  if (bytes.size() < kSmallestLoan) return Append(bytes);
  loans_.push_back({own_.size(), bytes});
}

int64_t RecordRun::End() {
  const Boundary begin = boundaries_.back();
  size_t size = own_.size() - begin.position;
  for (size_t i = begin.loan; i < loans_.size(); ++i) size += loans_[i].bytes.size();
  const uint64_t length = size - kLengthBytes;
  std::memcpy(&own_[begin.position], &length, kLengthBytes);
  boundaries_.push_back({own_.size(), loans_.size()});
  return static_cast<int64_t>(size);
}

void RecordRun::Gather(Range records, std::vector<std::string_view>& pieces) const {
  const Boundary begin = boundaries_[records.begin];
  const Boundary end = boundaries_[records.end];
  size_t position = begin.position;
  const auto take_own = [&](size_t until) {
    if (until > position) pieces.emplace_back(&own_[position], until - position);
    position = until;
  };
  for (size_t i = begin.loan; i < end.loan; ++i) {
    take_own(loans_[i].position);
    pieces.push_back(loans_[i].bytes);
  }
  take_own(end.position);
}

std::string_view RecordRun::Payload(int64_t record) const {
  const size_t begin = boundaries_[record].position + kLengthBytes;
  return std::string_view(own_).substr(begin, boundaries_[record + 1].position - begin);
}

void RecordRun::Clear() {
  own_.clear();
  loans_.clear();
  boundaries_.resize(1);
}

IndexValue ToIndexValue(const Value& value) {
  if (const auto* number = std::get_if<int32_t>(&value)) return int64_t{*number};
  if (const auto* number = std::get_if<int64_t>(&value)) return *number;
  if (const auto* number = std::get_if<float>(&value)) return double{*number};
  if (const auto* number = std::get_if<double>(&value)) return *number;
  return std::get<std::string>(value);
}

void RecordBatch::Clear() {
  raw.Clear();
  blob.Clear();
  sizes.clear();
  blob_checksums.Truncate(0);
  index_values.clear();
  bytes_saved = 0;
}

}  // namespace sluice::mindrecord

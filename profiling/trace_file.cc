#include "profiling/trace_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "glog/logging.h"
#include "profiling/replaceable.h"
#include "profiling/trace.h"
#include "runtime/base/status.h"
#include "runtime/base/write_all.h"
#include "runtime/spans/recording.h"

namespace sluice::profiling {
namespace {

constexpr size_t kWriteSize = 256 << 10;

// Threads come and go. One that is forgotten is merely named again.
constexpr size_t kMaxNamedThreads = 4096;

using FileId = std::pair<dev_t, ino_t>;

}  // namespace

class TraceFile::Writer final : public SpanSink, public std::enable_shared_from_this<Writer> {
 public:
  // The trace files of this process.
  struct Files {
    std::mutex mutex;
    const pid_t process = getpid();
    std::map<FileId, Writer*> open;
    std::map<FileId, off_t> finished_sizes;
  };

  // A forked child starts afresh, since another thread may have held the mutex.
  static Files& AllFiles() {
    static Files* files = [] {
      pthread_atfork(nullptr, nullptr, [] { files = new Files; });
      std::atexit([] {
        const std::lock_guard lock(files->mutex);
        while (!files->open.empty()) files->open.begin()->second->FinishAndLog();
      });
      return new Files;
    }();
    return *files;
  }

  Writer(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}
  ~Writer() override { close(descriptor_); }

  bool is_inherited() const { return files_.process != getpid(); }

  // These need the mutex of AllFiles. This one returns itself, or the Writer to join.
  absl::StatusOr<std::shared_ptr<Writer>> Start(Mode mode) {
    struct stat file{};
    if (fstat(descriptor_, &file) != 0) return WriteError();
    id_ = {file.st_dev, file.st_ino};
    if (const auto other = files_.open.find(id_);
        mode == Mode::kJoin && other != files_.open.end()) {
      ++other->second->users_;
      return other->second->shared_from_this();
    }
    if (files_.open.contains(id_) ||
        (S_ISREG(file.st_mode) && flock(descriptor_, LOCK_EX | LOCK_NB) != 0 &&
         errno == EWOULDBLOCK)) {
      return absl::AlreadyExistsError(path_ + ": another trace is being written there");
    }
    if (S_ISREG(file.st_mode)) {
      const auto earlier = files_.finished_sizes.extract(id_);
      const bool goes_on = mode == Mode::kJoin && earlier && earlier.mapped() == file.st_size;
      const off_t kept = goes_on ? file.st_size - std::ssize(TraceEncoder::kEnd) : 0;
      if (ftruncate(descriptor_, kept) != 0) return WriteError();
      if (goes_on) encoder_.text().clear();
    }
    Write();
    SLUICE_RETURN_IF_ERROR(status_);
    files_.open[id_] = this;
    recording_.emplace(*this);
    return shared_from_this();
  }

  // Returns whether it was the last user.
  bool Leave() { return --users_ == 0; }
  bool has_users() const { return users_ > 0; }

  absl::StatusOr<int64_t> Finish() {
    if (recording_) {
      recording_.reset();
      encoder_.text() += TraceEncoder::kEnd;
      Write();
      flock(descriptor_, LOCK_UN);  // A forked child may still have the descriptor.
      files_.open.erase(id_);
      if (status_.ok()) files_.finished_sizes[id_] = lseek(descriptor_, 0, SEEK_END);
    }
    SLUICE_RETURN_IF_ERROR(status_);
    return dropped_;
  }

  void FinishAndLog() {
    if (!recording_) return;
    const absl::StatusOr<int64_t> dropped = Finish();
    LOG_IF(ERROR, !dropped.ok()) << dropped.status().message();
    LOG_IF(WARNING, dropped.value_or(0) > 0)
        << path_ << ": " << *dropped << " events came too fast to be written, and were dropped";
  }

  void Take(int64_t thread, std::string_view name, std::span<const SpanEvent> events) override {
    if (!status_.ok()) return;
    if (thread_names_.size() > kMaxNamedThreads) thread_names_.clear();
    if (std::string& known = thread_names_[thread]; known != name) {
      encoder_.NameThread(thread, known = name);
    }
    for (const SpanEvent& event : events) {
      const int32_t label = IndexOf(*event.label);
      if (event.is_counter()) {
        encoder_.Add(CounterSample{label, event.begin_ns, event.value});
      } else {
        encoder_.Add(
            Slice{label, thread, event.begin_ns, event.duration_ns,
                  event.value == kNoSpanValue ? std::nullopt : std::optional(event.value)});
      }
      latest_ns_ = std::max(latest_ns_, event.begin_ns);
    }
    if (encoder_.text().size() >= kWriteSize) Write();
  }

  void EndRound(int64_t dropped) override {
    static constexpr SpanLabel kDropped = {"spans", "dropped events"};
    if (std::exchange(dropped_, dropped) != dropped) {
      encoder_.Add(CounterSample{IndexOf(kDropped), latest_ns_, dropped});
    }
    Write();
  }

 private:
  absl::Status WriteError() const { return absl::ErrnoToStatus(errno, path_ + ": cannot write"); }

  int32_t IndexOf(const SpanLabel& label) {
    const auto [entry, added] = labels_.try_emplace(&label);
    if (added) {
      entry->second = encoder_.AddLabel(
          {std::string(label.category), std::string(label.name), std::string(label.detail)});
    }
    return entry->second;
  }

  void Write() {
    if (status_.ok()) status_ = WriteAll(descriptor_, encoder_.text(), path_);
    encoder_.text().clear();
  }

  Files& files_ = AllFiles();
  const std::string path_;
  const int descriptor_;
  FileId id_;
  int users_ = 1;
  TraceEncoder encoder_{getpid(), program_invocation_short_name};
  absl::flat_hash_map<const SpanLabel*, int32_t> labels_;
  absl::flat_hash_map<int64_t, std::string> thread_names_;
  int64_t latest_ns_ = 0;
  int64_t dropped_ = 0;
  absl::Status status_;
  std::optional<Recording> recording_;
};

TraceFile::TraceFile(std::shared_ptr<Writer> writer) : writer_(std::move(writer)) {}

absl::StatusOr<std::unique_ptr<TraceFile>> TraceFile::Start(const std::string& path, Mode mode) {
  SLUICE_RETURN_IF_ERROR(CheckReplaceable(path, "trace", 0, TraceEncoder::kStart));
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, path + ": cannot create");
  auto writer = std::make_shared<Writer>(path, descriptor);
  const std::lock_guard lock(Writer::AllFiles().mutex);
  SLUICE_ASSIGN_OR_RETURN(writer, writer->Start(mode));
  return std::unique_ptr<TraceFile>(new TraceFile(std::move(writer)));
}

TraceFile::~TraceFile() {
  if (writer_->is_inherited()) return;
  const std::lock_guard lock(Writer::AllFiles().mutex);
  if (!has_left_ && writer_->Leave()) writer_->FinishAndLog();
}

absl::StatusOr<int64_t> TraceFile::Finish() {
  if (writer_->is_inherited()) return 0;
  const std::lock_guard lock(Writer::AllFiles().mutex);
  if (!std::exchange(has_left_, true)) writer_->Leave();
  if (writer_->has_users()) return 0;
  return writer_->Finish();
}

}  // namespace sluice::profiling

#include "mindrecord/file_mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstring>
#include <utility>

#include "mindrecord/fork_locks.h"
#include "runtime/base/arithmetic.h"

namespace sluice::mindrecord {
namespace {

// Where to go on if the copy that this thread is making faults.
constinit thread_local sigjmp_buf* volatile recovery = nullptr;
struct sigaction previous_action;

void OnBusError(int signal, siginfo_t* info, void* context) {
  const bool is_fault = info->si_code > 0;  // And not sent by a process.
  if (is_fault && recovery != nullptr) {
    // Having sigsetjmp save the mask would cost each copy a system call.
    pthread_sigmask(SIG_SETMASK, &static_cast<ucontext_t*>(context)->uc_sigmask, nullptr);
    siglongjmp(*recovery, 1);
  }
  // The previous handler may pass the signal back here, and then gets the default action.
  const struct sigaction action = std::exchange(previous_action, {});
  sigaction(signal, &action, nullptr);
  // A fault repeats by itself.
  if (!is_fault) std::ignore = raise(signal);
}

bool HandlerIsInstalled() {
  struct sigaction current = {};
  sigaction(SIGBUS, nullptr, &current);
  return current.sa_sigaction == OnBusError;
}

// Where a file was cut, the rest of that page reads as zeros with no fault. So a copy that ends in
// a zero is only good if the file still has the next page.
bool CopyPages(const char* data, int64_t file_size, int64_t offset, int64_t size, char* out) {
  std::memcpy(out, data + offset, size);
  if (out[size - 1] != 0) return true;
  const int64_t next_page = RoundUp(offset + size, getpagesize());
  if (next_page >= file_size) return false;
  [[maybe_unused]] const char touched = static_cast<const volatile char*>(data)[next_page];
  return true;
}

}  // namespace

void FileMapping::CatchFaults() {
  if (HandlerIsInstalled()) return;
  const std::scoped_lock lock(ReaderStateMutex());
  if (HandlerIsInstalled()) return;
  struct sigaction action = {};
  action.sa_sigaction = OnBusError;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, &previous_action);
}

FileMapping::~FileMapping() {
  if (data_ != nullptr) munmap(data_, file_.size());
}

void FileMapping::TryToMap() const {
  if (tried_.exchange(true)) return;
  void* const data = mmap(nullptr, file_.size(), PROT_READ, MAP_SHARED, file_.descriptor(), 0);
  if (data != MAP_FAILED) data_.store(static_cast<char*>(data), std::memory_order_release);
}

bool FileMapping::Copy(int64_t offset, int64_t size, char* out) const {
  const char* const data = data_.load(std::memory_order_acquire);
  if (data == nullptr || size == 0 || offset + size > file_.size()) return false;
  sigjmp_buf here;
  if (sigsetjmp(here, 0) != 0) {
    recovery = nullptr;
    return false;
  }
  recovery = &here;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const bool copied = CopyPages(data, static_cast<int64_t>(file_.size()), offset, size, out);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  recovery = nullptr;
  return copied;
}

}  // namespace sluice::mindrecord

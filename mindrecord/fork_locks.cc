#include "mindrecord/fork_locks.h"

#include <pthread.h>

namespace sluice::mindrecord {
namespace {

constinit std::mutex reader_state_mutex;
constinit std::mutex sqlite_mutex;

void LockBoth() {
  sqlite_mutex.lock();
  reader_state_mutex.lock();
}

void UnlockBoth() {
  reader_state_mutex.unlock();
  sqlite_mutex.unlock();
}

[[gnu::constructor]] void HoldLocksAcrossFork() {
  pthread_atfork(LockBoth, UnlockBoth, UnlockBoth);
}

}  // namespace

std::mutex& ReaderStateMutex() { return reader_state_mutex; }
std::mutex& SqliteMutex() { return sqlite_mutex; }

}  // namespace sluice::mindrecord

// Locks that a forked child never finds taken. Only the forking thread lives on in a child, so any
// other lock that was held at that moment would stay held. `fork` waits for these to be free.
// Never hold both.
#ifndef SLUICE_MINDRECORD_FORK_LOCKS_H_
#define SLUICE_MINDRECORD_FORK_LOCKS_H_

#include <mutex>

namespace sluice::mindrecord {

// Guards what readers remember. Held only for moments.
std::mutex& ReaderStateMutex();

// Held while a reader uses SQLite, which has locks of its own.
std::mutex& SqliteMutex();

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_FORK_LOCKS_H_

// For code that takes locks which a forked child would find taken for ever, such as a library's.
//
//   const ForkDelay delay;
//   RE2::FullMatch(text, pattern);
#ifndef SLUICE_RUNTIME_BASE_FORK_DELAY_H_
#define SLUICE_RUNTIME_BASE_FORK_DELAY_H_

namespace sluice {

// While one exists, fork() waits in every other thread. They may nest. Its own thread must not
// fork, nor wait for a thread that may be making one.
class ForkDelay {
 public:
  ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();
};

}  // namespace sluice

#endif  // SLUICE_RUNTIME_BASE_FORK_DELAY_H_

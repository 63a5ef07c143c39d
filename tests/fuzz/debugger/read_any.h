// What the debugger parses. Each reader ends the process if it accepts something and then gets it
// wrong.
#ifndef SLUICE_TESTS_FUZZ_DEBUGGER_READ_ANY_H_
#define SLUICE_TESTS_FUZZ_DEBUGGER_READ_ANY_H_

#include <string>
#include <string_view>

namespace sluice {

struct Fuzzed {
  bool (*read)(std::string_view bytes);  // Returns whether they were accepted.
  std::string (*sample)();
};

extern const Fuzzed kNpy;
extern const Fuzzed kDumpName;
extern const Fuzzed kSlice;

}  // namespace sluice

#endif  // SLUICE_TESTS_FUZZ_DEBUGGER_READ_ANY_H_

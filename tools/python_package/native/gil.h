// Letting other Python threads run.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_GIL_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_GIL_H_

#include <cxxabi.h>
#include <unistd.h>
#include <unwind.h>

#include "absl/cleanup/cleanup.h"
#include "nanobind/nanobind.h"

namespace sluice::python {

// Before 3.14, Python ends a daemon thread that asks for the GIL during exit, by unwinding its
// stack. That would abort the process in a destructor or in nanobind, so the thread is parked.
template <typename Work>
auto ParkingAtExit(Work work) {
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    for (;;) pause();
  }
}

// Call once. The host's libgcc does that unwinding, and calls into our own copy, which fills in its
// table of registers only when it first walks a stack itself.
inline void PrepareForParking() {
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
}

// Calls `work`, which must not touch Python, with the GIL released.
template <typename Work>
auto WithoutGil(Work work) {
  const absl::Cleanup restore = [state = PyEval_SaveThread()] {
    ParkingAtExit([state] { PyEval_RestoreThread(state); });
  };
  return work();
}

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_GIL_H_

// Letting other Python threads run.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_GIL_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_GIL_H_

#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "nanobind/nanobind.h"

namespace sluice::python {

// Calls `work`, which must not touch Python, with the GIL released.
template <typename Work>
auto WithoutGil(Work work) {
  const absl::Cleanup restore = [state = PyEval_SaveThread()] {
    // Before 3.14, Python unwinds the stack of a daemon thread that asks for the GIL during exit.
    // That would abort the process here, so the thread is parked.
    absl::Cleanup park = [] {
      for (;;) pause();
    };
    PyEval_RestoreThread(state);
    std::move(park).Cancel();
  };
  return work();
}

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_GIL_H_

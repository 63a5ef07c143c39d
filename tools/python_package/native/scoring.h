// Scoring rows that Python holds, by the rules of `sluice run`.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_SCORING_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_SCORING_H_

#include "tools/python_package/native/session.h"

namespace sluice::python {

// _native.pyi describes the arguments, as those of Session.score.
nb::list ScoreColumns(const Session& session, const nb::list& columns, nb::handle numbers,
                      const nb::dict& settings);

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_SCORING_H_

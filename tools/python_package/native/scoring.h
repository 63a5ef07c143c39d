// Scoring rows that Python holds, by the rules of `sluice run`.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_SCORING_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_SCORING_H_

#include "graph_engine/model.h"
#include "graph_engine/scoring/score.h"
#include "tools/python_package/native/session.h"

namespace sluice::python {

// _native.pyi describes the arguments.
class Scorer {
 public:
  Scorer(const Session& session, const nb::dict& settings);

  nb::list Run(const nb::list& columns, nb::handle numbers) const;

 private:
  Model model_;
  ScoringOptions options_;
};

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_SCORING_H_

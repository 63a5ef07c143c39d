#include "graph_engine/compiled/identity.h"

#include "absl/strings/str_cat.h"
#include "hwy/targets.h"
#include "runtime/kernels/instruction_set.h"

namespace sluice::compiled {

// A kernel may be built for more instruction sets than the rest, so the best that Highway finds
// counts too. That is the lowest bit.
std::string Identity() {
  const int64_t supported = hwy::SupportedTargets();
  return absl::StrCat(kSourceHash, " ", kernels::InstructionSetName(), " ",
                      hwy::TargetName(supported & -supported));
}

}  // namespace sluice::compiled

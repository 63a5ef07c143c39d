// debugging MODEL: finds where the digits model overflows on far too much ink.
#include "debugger/debugger.h"
#include "main.h"
#include "runtime/base/status.h"

namespace {

absl::Status Run(Arguments arguments) {
  SLUICE_ASSIGN_OR_RETURN(const auto culprit, sluice::debugger::FindNotFinite(
                                                  {arguments[0]}, {{"image", Stroke(3e38F)}}));
  std::cout << (culprit ? culprit->op + " overflows in " + culprit->node : "all is finite") << "\n";
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) { return Main(argc, argv, 1, Run); }

#include "tools/cli/profile/profile_flag.h"

#include "gflags/gflags.h"
#include "profiling/trace_file.h"
#include "runtime/base/status.h"
#include "tools/cli/output.h"

DEFINE_string(profile, "", "Record what every thread does in this file, which Perfetto opens");

namespace sluice::cli {

absl::Status WithProfile(const Invocation& invocation, absl::FunctionRef<absl::Status()> job) {
  if (!invocation.Has(kProfileFlag.name)) return job();
  SLUICE_ASSIGN_OR_RETURN(const auto trace, profiling::TraceFile::Start(FLAGS_profile));
  SLUICE_RETURN_IF_ERROR(job());
  SLUICE_ASSIGN_OR_RETURN(const int64_t dropped, trace->Finish());
  if (dropped > 0) {
    PrintNote(absl::StrCat(FLAGS_profile, ": ", dropped,
                           " events came too fast to be written, and were dropped"));
  }
  return absl::OkStatus();
}

}  // namespace sluice::cli

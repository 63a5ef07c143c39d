#include "tools/cli/profile/trace_flag.h"

#include "gflags/gflags.h"

DEFINE_string(trace, "", "Write a trace that Perfetto opens to this file");

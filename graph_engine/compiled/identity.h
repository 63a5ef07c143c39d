// What must be the same for a stored plan to be of use.
#ifndef SLUICE_GRAPH_ENGINE_COMPILED_IDENTITY_H_
#define SLUICE_GRAPH_ENGINE_COMPILED_IDENTITY_H_

#include <string>

namespace sluice::compiled {

// The hash of all the sources and locks that go into making and reading a plan, in hexadecimal. The
// build writes it: see source_hash.bzl.
extern const char kSourceHash[];

// The build, and the instruction sets that the CPU and its kernels have.
std::string Identity();

}  // namespace sluice::compiled

#endif  // SLUICE_GRAPH_ENGINE_COMPILED_IDENTITY_H_

// Regular expressions that a model gives.
#ifndef SLUICE_GRAPH_ENGINE_OPS_TEXT_PATTERN_H_
#define SLUICE_GRAPH_ENGINE_OPS_TEXT_PATTERN_H_

#include <memory>
#include <string_view>

#include "graph_engine/ops/attribute_reader.h"
#include "re2/re2.h"
#include "runtime/base/status.h"

namespace sluice::text {

// `name` is the attribute that holds it. Of matches that start at one place, it finds the longest.
// Matching takes locks, so it needs a ForkDelay.
inline std::unique_ptr<RE2> CompilePattern(AttributeReader& attributes, std::string_view name,
                                           std::string_view pattern) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_longest_match(true);
  auto compiled = std::make_unique<RE2>(pattern, options);
  if (!compiled->ok()) {
    attributes.Fail(InvalidArgument(name, ": expected RE2 syntax, found ", compiled->error()));
  }
  return compiled;
}

}  // namespace sluice::text

#endif  // SLUICE_GRAPH_ENGINE_OPS_TEXT_PATTERN_H_

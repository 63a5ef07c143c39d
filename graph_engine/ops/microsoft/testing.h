// Comparing an operator with the same computation spelt out in plain ones.
#ifndef SLUICE_GRAPH_ENGINE_OPS_MICROSOFT_TESTING_H_
#define SLUICE_GRAPH_ENGINE_OPS_MICROSOFT_TESTING_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {

// The text form, with "ms.Op(" for "com.microsoft::Op" in its quotes.
inline std::string WithDomain(std::string_view body) {
  std::string text(body);
  for (size_t at = text.find("ms."); at != std::string::npos; at = text.find("ms.", at)) {
    text.insert(text.find('(', at), "\"");
    text.replace(at, 3, "\"com.microsoft::");
  }
  return text;
}

// y, from random inputs and on three threads.
inline absl::StatusOr<Tensor> ResultOf(std::string_view inputs, std::string_view body) {
  SLUICE_ASSIGN_OR_RETURN(const Model model, TestModel(GraphText(inputs, WithDomain(body))));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> results,
                          RunOnce(model, RandomInputs(model), 3));
  return results[0];
}

// Each of `fused` and `plain` follows `setup`, and defines y.
inline void ExpectSame(std::string_view inputs, std::string_view setup, std::string_view fused,
                       std::string_view plain) {
  SCOPED_TRACE(fused);
  ASSERT_OK_AND_ASSIGN(const Tensor actual, ResultOf(inputs, absl::StrCat(setup, " ", fused)));
  ASSERT_OK_AND_ASSIGN(const Tensor expected, ResultOf(inputs, absl::StrCat(setup, " ", plain)));
  EXPECT_LT(RelativeError(actual, expected), 2e-6);
}

inline void ExpectRefused(std::string_view inputs, std::string_view body, const char* message) {
  EXPECT_THAT(ResultOf(inputs, body), IsError(message)) << body;
}

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_MICROSOFT_TESTING_H_

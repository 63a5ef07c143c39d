// Operators that are defined by a graph: a model's own functions, and those of the standard.
#ifndef SLUICE_GRAPH_ENGINE_ONNX_FUNCTIONS_H_
#define SLUICE_GRAPH_ENGINE_ONNX_FUNCTIONS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "onnx/onnx_pb.h"

namespace sluice {

// Subgraphs and calls of functions may lie this deep in one another. Protocol buffers themselves
// stop just after it.
inline constexpr int kMaxNesting = 30;

// The version of each domain. ONNX's own is "".
using OperatorSets = std::map<std::string, int64_t, std::less<>>;

inline std::string Domain(const std::string& name) { return name == "ai.onnx" ? "" : name; }

// Those of a model or a function, and for other domains the `inherited` ones.
template <typename Proto>
OperatorSets OperatorSetsOf(const Proto& proto, OperatorSets inherited = {}) {
  for (const onnx::OperatorSetIdProto& id : proto.opset_import()) {
    inherited[Domain(id.domain())] = id.version();
  }
  return inherited;
}

// A function's body for one call, with the call's attributes in it.
struct Expansion {
  onnx::GraphProto body;
  OperatorSets operator_sets;
};

// The functions of one model. It limits what all their calls expand to.
class LocalFunctions {
 public:
  // `model` must outlive this.
  explicit LocalFunctions(const onnx::ModelProto& model);

  // Nothing if `call` names none of them.
  absl::StatusOr<std::optional<Expansion>> Expand(const onnx::NodeProto& call,
                                                  const OperatorSets& operator_sets);

 private:
  struct Function {
    const onnx::FunctionProto* proto;
    int64_t weight = -1;  // With all that it calls, once that is known.
  };

  Function* Find(const onnx::NodeProto& call);
  absl::StatusOr<int64_t> Weigh(Function& function, int depth);

  std::map<std::tuple<std::string, std::string, std::string>, Function> functions_;
  int64_t spent_ = 0;
};

// The body that libonnx gives for `call`, if it has one. An input left out has an empty type.
absl::StatusOr<std::optional<Expansion>> ExpandStandardFunction(
    const onnx::NodeProto& call, const OperatorSets& operator_sets,
    const std::vector<onnx::TypeProto>& input_types);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_ONNX_FUNCTIONS_H_

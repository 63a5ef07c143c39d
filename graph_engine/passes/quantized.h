// What the passes on quantised graphs ask about QuantizeLinear and DequantizeLinear.
#ifndef SLUICE_GRAPH_ENGINE_PASSES_QUANTIZED_H_
#define SLUICE_GRAPH_ENGINE_PASSES_QUANTIZED_H_

#include "graph_engine/ir/graph.h"

namespace sluice {

inline bool IsBytes(const Value* value) {
  return value && (value->type.dtype == DType::kInt8 || value->type.dtype == DType::kUint8);
}

// One element, which broadcasts to anything that has an axis.
inline bool IsOneNumber(const Value* value) {
  return value->type.has_rank() && value->type.rank() <= 1 && Product(*value->type.dims) == 1;
}

// Whether `node` is an `op` between float32 and bytes, with one float32 scale and one zero point.
inline bool IsWholeTensor(const Node* node, std::string_view op) {
  if (!node || node->op != op) return false;
  const bool quantizes = op == "QuantizeLinear";
  const Value* floats = quantizes ? node->input(0) : node->output();
  return IsBytes(quantizes ? node->output() : node->input(0)) &&
         floats->type.dtype == DType::kFloat32 && floats->type.has_rank() &&
         node->input(1)->type.dtype == DType::kFloat32 && IsOneNumber(node->input(1)) &&
         (!node->input(2) || IsOneNumber(node->input(2))) &&
         node->attribute<int64_t>("precision", 0) == 0;
}

// The node of that kind that dequantises into `value`.
inline const Node* WholeDequantizer(const Value* value) {
  return value && IsWholeTensor(value->producer(), "DequantizeLinear") ? value->producer()
                                                                       : nullptr;
}

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PASSES_QUANTIZED_H_

// Types and attribute values as MindInsight prints them.
#ifndef SLUICE_DEBUGGER_CORE_VALUE_TEXT_H_
#define SLUICE_DEBUGGER_CORE_VALUE_TEXT_H_

#include <string>
#include <vector>

#include "graph_engine/trace/ms_graph.pb.h"
#include "runtime/tensor/tensor.h"

namespace sluice::debugger {

// Protobuf's text form, with floats as Python writes them.
std::string ValueText(const ms::Value& value);

// "DT_TENSOR[DT_FLOAT32]"
std::string TypeText(const ms::Type& type);

// One for each slot.
std::vector<Shape> ShapesOf(const ms::Type& type);
// "[[32, 1]]"
std::string ShapesText(const std::vector<Shape>& shapes);

// A tensor message whose content suits its type and shape. Dims of [0] mean a scalar.
absl::StatusOr<Tensor> TensorOf(const ms::Tensor& message);
// A number or a tensor, or else no tensor.
Tensor TensorOf(const ms::Value& value);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_VALUE_TEXT_H_

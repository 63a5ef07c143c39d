// For tests in other languages: turns a model in ONNX's text syntax into its file.
//
//   onnx_from_text < model.txt > model.onnx
#include <iostream>
#include <sstream>

#include "onnx/defs/parser.h"

int main() {
  std::ostringstream text;
  text << std::cin.rdbuf();
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, text.str().c_str());
  if (!status.IsOK()) std::cerr << status.ErrorMessage() << "\n";
  return status.IsOK() && model.SerializeToOstream(&std::cout) ? 0 : 1;
}

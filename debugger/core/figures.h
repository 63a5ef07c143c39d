// Numbers that the nodes of a graph can be coloured by.
#ifndef SLUICE_DEBUGGER_CORE_FIGURES_H_
#define SLUICE_DEBUGGER_CORE_FIGURES_H_

#include <cstdint>
#include <map>
#include <string>

namespace sluice::debugger {

// By the node's full name.
using Figures = std::map<std::string, double>;

// What `sluice debug diff` found, which holds for one step of one rank.
struct DiffFigures {
  int64_t step = 0;
  int rank = 0;
  double tolerance = 0;
  std::string place;
  std::string first;  // The full name of the first node that diverges, if any does.
  Figures total;
  Figures own;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_FIGURES_H_

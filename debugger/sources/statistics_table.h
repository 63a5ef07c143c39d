// A dump's statistic.csv.
#ifndef SLUICE_DEBUGGER_SOURCES_STATISTICS_TABLE_H_
#define SLUICE_DEBUGGER_SOURCES_STATISTICS_TABLE_H_

#include <string_view>
#include <utility>
#include <vector>

#include "debugger/core/tensor_data.h"
#include "graph_engine/trace/dump_name.h"

namespace sluice::debugger {

// Its columns are found by their names. Rows that make no sense are passed over.
std::vector<std::pair<DumpName, TensorData>> ParseStatisticsTable(std::string_view text);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_SOURCES_STATISTICS_TABLE_H_

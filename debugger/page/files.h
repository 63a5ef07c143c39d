// The web page, which is built into the program.
#ifndef SLUICE_DEBUGGER_PAGE_FILES_H_
#define SLUICE_DEBUGGER_PAGE_FILES_H_

#include <optional>

#include "runtime/net/http.h"

namespace sluice::debugger {

// Absent unless it asks for one of the page's files. They hold nothing of any model.
std::optional<net::HttpResponse> PageFile(const net::HttpRequest& request);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_PAGE_FILES_H_

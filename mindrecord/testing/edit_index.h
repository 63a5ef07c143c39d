// Changing an index behind a reader's back.
#ifndef SLUICE_MINDRECORD_TESTING_EDIT_INDEX_H_
#define SLUICE_MINDRECORD_TESTING_EDIT_INDEX_H_

#include <string>

#include "glog/logging.h"
#include "sqlite3.h"

namespace sluice::mindrecord {

// Runs `sql` on the index of the shard at `path`.
inline void EditIndex(const std::string& path, const std::string& sql) {
  sqlite3* index = nullptr;
  sqlite3_open((path + ".db").c_str(), &index);
  CHECK_EQ(
      sqlite3_exec(index, ("PRAGMA synchronous = OFF;" + sql).c_str(), nullptr, nullptr, nullptr),
      SQLITE_OK)
      << sqlite3_errmsg(index);
  sqlite3_close(index);
}

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TESTING_EDIT_INDEX_H_

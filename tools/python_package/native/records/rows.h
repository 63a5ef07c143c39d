// A loader's rows, in turn or by their places.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ROWS_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ROWS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "mindrecord/loader/loader.h"
#include "tools/python_package/native/records/row_maker.h"

namespace sluice::python {

// One is used for Take, by any number of threads, or else for Next, where a second thread gets an
// exception.
class Rows {
 public:
  // `epochs` is -1 for no end. Asking for a row past the last is an error if `strict_end`.
  Rows(mindrecord::Loader loader, int64_t batch_size, int64_t epochs, bool strict_end,
       RowForm form);
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;

  // Null at the end of an epoch.
  nb::object Next();
  // The rows at these places in the first epoch's order. If the form is batched, they make one.
  nb::list Take(const std::vector<int64_t>& places);

  int64_t rows_per_epoch() const { return Open().rows_per_epoch(); }
  std::string Save() const;
  void Restore(const std::string& text);
  // Ends the threads, and lets go of the files.
  void Close();

 private:
  mindrecord::Loader& Open() const;
  mindrecord::Loader& Idle() const;
  // False at the end of an epoch.
  bool Fetch();

  std::shared_ptr<mindrecord::Loader> loader_;
  int64_t batch_size_;
  int64_t epochs_;
  bool strict_end_;
  RowMaker maker_;
  bool has_order_ = false;

  // Rows `next_` to `end_` of the chunk are still to be given. None are while it is being read.
  mindrecord::Chunk chunk_;
  int64_t next_ = 0;
  int64_t end_ = 0;
  bool busy_ = false;
};

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ROWS_H_

#include "tools/python_package/native/records/rows.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "runtime/base/status.h"
#include "tools/python_package/native/gil.h"

namespace sluice::python {

using mindrecord::Loader;

Rows::Rows(Loader loader, int64_t batch_size, int64_t epochs, bool strict_end, RowForm form)
    : loader_(std::make_shared<Loader>(std::move(loader))),
      batch_size_(batch_size),
      epochs_(epochs),
      strict_end_(strict_end),
      maker_(loader_->fields(), std::move(form)) {}

Loader& Rows::Open() const {
  if (loader_ == nullptr) ThrowIfError(absl::FailedPreconditionError("reading has been stopped"));
  return *loader_;
}

Loader& Rows::Idle() const {
  if (busy_) {
    ThrowIfError(absl::FailedPreconditionError(
        "another thread is using this iterator; give each thread its own, or use a lock"));
  }
  return Open();
}

bool Rows::Fetch() {
  // A loop in C, such as list(), would not see Ctrl-C otherwise.
  if (PyErr_CheckSignals() < 0) nb::raise_python_error();
  Loader& loader = Idle();
  if (epochs_ >= 0 && loader.position().epoch >= epochs_) {
    if (!strict_end_) return false;
    ThrowIfError(absl::FailedPreconditionError(
        absl::StrCat("EOF buffer encountered: this iterator has given its num_epochs=", epochs_,
                     "; make another, or pass num_epochs=-1")));
  }
  next_ = end_ = 0;
  busy_ = true;
  const absl::Status status = WithoutGil([&] { return loader.Next(chunk_); });
  busy_ = false;
  ThrowIfError(status);
  end_ = chunk_.values.num_rows;
  return end_ > 0;
}

nb::object Rows::Next() {
  if ((next_ == end_ || busy_) && !Fetch()) return {};
  const Range rows = {next_, std::min(next_ + batch_size_, end_)};
  next_ = rows.end;
  // Making objects can run the garbage collector, and so any code, and so other threads.
  busy_ = true;
  const absl::Cleanup done = [this] { busy_ = false; };
  return maker_.Make(chunk_.values, rows);
}

nb::list Rows::Take(const std::vector<int64_t>& places) {
  // With the GIL held, so that neither another thread nor a fork finds it half done.
  if (Loader& open = Open(); !std::exchange(has_order_, true)) ThrowIfError(open.Seek({}));
  const std::shared_ptr<Loader> loader = loader_;
  mindrecord::Batch batch;
  ThrowIfError(WithoutGil([&] { return loader->ReadAt(places, batch); }));
  const int64_t step = maker_.form().batched ? batch.num_rows : 1;
  nb::list rows;
  for (int64_t i = 0; i < batch.num_rows; i += step) rows.append(maker_.Make(batch, {i, i + step}));
  return rows;
}

std::string Rows::Save() const {
  const Loader& loader = Idle();
  return loader.Save(next_ == end_ ? loader.position()
                                   : loader.PositionAfter(chunk_.start, next_ / batch_size_));
}

void Rows::Restore(const std::string& text) {
  Loader& loader = Idle();
  busy_ = true;
  const absl::Status status = WithoutGil([&] { return loader.Restore(text); });
  busy_ = false;
  ThrowIfError(status);
  next_ = end_ = 0;
}

void Rows::Close() {
  if (loader_ == nullptr) return;
  Idle();
  chunk_ = {};
  next_ = end_ = 0;
  WithoutGil([loader = std::move(loader_)]() mutable { loader.reset(); });
}

}  // namespace sluice::python

// The files of a capture: a ring of small data sets, each of which appears whole.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_CAPTURE_FOLDER_H_
#define SLUICE_GRAPH_ENGINE_SERVING_CAPTURE_FOLDER_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/schema.h"

namespace sluice::serving {

// A commit that is cut short leaves a data set to be repaired. So parts are written in a folder of
// their own and then renamed, and the newest is written anew each time until it is large enough.
class CaptureFolder {
 public:
  // It makes the folder, or goes on with a capture that is there. A second writer fails.
  static absl::StatusOr<std::unique_ptr<CaptureFolder>> Open(const std::string& path,
                                                             int64_t max_bytes);
  ~CaptureFolder();

  // Fails if the row alone would take more than the room that there is.
  absl::Status Add(mindrecord::Row row);
  // Makes the rows that were added readable. After an error, those are lost.
  absl::Status Flush();

  int64_t written() const { return written_; }

 private:
  struct Part {
    int64_t number = 0;
    int64_t bytes = 0;
  };

  CaptureFolder(std::string path, int64_t max_bytes)
      : path_(std::move(path)), max_bytes_(max_bytes) {}

  absl::Status Adopt();
  absl::Status WriteNewest();
  void MakeRoom(int64_t bytes);

  const std::string path_;
  const int64_t max_bytes_;
  int lock_ = -1;
  std::deque<Part> parts_;  // On disk, the oldest first.
  int64_t number_ = 0;      // Of the newest part, which has these rows.
  std::vector<mindrecord::Row> rows_;
  int64_t row_bytes_ = 0;
  size_t flushed_ = 0;
  int64_t written_ = 0;
};

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_CAPTURE_FOLDER_H_

// A folder of image files as rows.
#ifndef SLUICE_MINDRECORD_TABLES_IMAGE_FOLDER_H_
#define SLUICE_MINDRECORD_TABLES_IMAGE_FOLDER_H_

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/schema.h"

namespace sluice::mindrecord {

// Each image at any depth is a row, with the columns `file_name` (within the folder) and `image`.
// A folder's own files come first and then its subfolders, both in the byte order of their names.
// Names that begin with a dot are left out.
//
// If every image is in a subfolder, rows also have `folder`, the top subfolder's name, and `label`,
// its position among them, as in torchvision's ImageFolder.
//
// Thread-safe.
class ImageFolder {
 public:
  static absl::StatusOr<ImageFolder> Open(std::string path);

  const std::string& path() const { return root_; }
  const Schema& schema() const { return schema_; }
  int64_t num_rows() const { return std::ssize(ends_); }

  // The files that were passed over: those that are not images, and hidden ones.
  int64_t num_stray_files() const { return num_stray_files_; }
  // What the user should be told: the stray files, and an image that leaves the rows unlabelled.
  std::vector<std::string> Notes() const;

  // The values of `columns`, in that order. An error names the file and the row.
  absl::StatusOr<Row> Read(int64_t row, std::span<const int> columns) const;

  std::string ImagePath(int64_t row) const;
  // "photos/cats/1.jpg: row 7", as errors begin.
  std::string DescribeRow(int64_t row) const;
  // Whether `path` is one of the images, under any name.
  bool HasFile(const std::string& path) const;

 private:
  explicit ImageFolder(std::string root) : root_(std::move(root)) {}

  // `prefix` is empty, or a relative path and a slash.
  absl::Status Add(const std::string& prefix, std::vector<std::filesystem::path>& ancestors);
  std::string_view FileName(int64_t row) const;
  absl::StatusOr<std::string> ReadImage(int64_t row) const;

  std::string root_;
  Schema schema_;
  std::vector<std::string> classes_;
  // All file names end to end, and where each ends: a million rows take tens of megabytes.
  std::string names_;
  std::vector<size_t> ends_;
  int64_t num_stray_files_ = 0;
  std::string first_stray_file_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_IMAGE_FOLDER_H_

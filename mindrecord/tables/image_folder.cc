#include "mindrecord/tables/image_folder.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

namespace fs = std::filesystem;

// A file is read whole. This holds the largest image that can be decoded, without compression.
constexpr uint64_t kMaxFileBytes = uint64_t{1} << 30;

// Formats that cannot be decoded are listed too, so that they are reported and not passed over.
bool IsImageName(std::string_view name) {
  constexpr std::string_view kExtensions[] = {".jpg", ".jpeg", ".jfif", ".png", ".avif",
                                              ".bmp", ".gif",  ".heic", ".pgm", ".ppm",
                                              ".tif", ".tiff", ".webp"};
  return std::ranges::any_of(kExtensions, [&](std::string_view extension) {
    return absl::EndsWithIgnoreCase(name, extension);
  });
}

struct Listing {
  std::vector<std::string> images;
  std::vector<std::string> folders;
  std::vector<std::string> strays;
};

absl::StatusOr<Listing> List(const fs::path& folder) {
  Listing listing;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string name = entry->path().filename();
    const bool hidden = name.starts_with('.');
    if (std::error_code broken_link; entry->is_directory(broken_link)) {
      // The Finder adds this to zip archives.
      if (!hidden && name != "__MACOSX") listing.folders.push_back(std::move(name));
    } else {
      (!hidden && IsImageName(name) ? listing.images : listing.strays).push_back(std::move(name));
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), folder.string() + ": cannot list");
  std::ranges::sort(listing.images);
  std::ranges::sort(listing.folders);
  return listing;
}

}  // namespace

absl::StatusOr<ImageFolder> ImageFolder::Open(std::string path) {
  ImageFolder folder(std::move(path));
  std::vector<fs::path> ancestors;
  SLUICE_RETURN_IF_ERROR(folder.Add("", ancestors));
  if (folder.num_rows() == 0) {
    return InvalidArgument(folder.root_,
                           ": expected JPEG or PNG files in this folder, found none; for a "
                           "MindRecord data set, name one of its files");
  }
  std::vector<Field>& fields = folder.schema_.fields;
  fields = {{"file_name", FieldType::kString}, {"image", FieldType::kBytes}};
  // An image outside the subfolders would come first.
  if (absl::StrContains(folder.FileName(0), '/')) {
    fields.insert(fields.begin() + 1, {"folder", FieldType::kString});
    fields.push_back({"label", FieldType::kInt64});
  }
  return folder;
}

std::vector<std::string> ImageFolder::Notes() const {
  std::vector<std::string> notes;
  if (num_stray_files_ > 0) {
    notes.push_back(absl::StrCat(root_, ": skipped ", num_stray_files_,
                                 num_stray_files_ == 1 ? " stray file: " : " stray files, such as ",
                                 first_stray_file_));
  }
  if (!absl::StrContains(FileName(0), '/') && absl::StrContains(FileName(num_rows() - 1), '/')) {
    notes.push_back(absl::StrCat(root_, ": the rows have no label, as ", FileName(0),
                                 " is outside the subfolders"));
  }
  return notes;
}

absl::StatusOr<Row> ImageFolder::Read(int64_t row, std::span<const int> columns) const {
  const std::string_view file_name = FileName(row);
  const std::string_view folder = file_name.substr(0, file_name.find('/'));
  Row values;
  for (const int column : columns) {
    const std::string& field = schema_.fields[column].name;
    if (field == "image") {
      SLUICE_ASSIGN_OR_RETURN(values.emplace_back(), ReadImage(row));
    } else if (field == "label") {
      values.emplace_back(int64_t{std::ranges::lower_bound(classes_, folder) - classes_.begin()});
    } else {
      values.emplace_back(std::string(field == "folder" ? folder : file_name));
    }
  }
  return values;
}

std::string ImageFolder::ImagePath(int64_t row) const { return fs::path(root_) / FileName(row); }

std::string ImageFolder::DescribeRow(int64_t row) const {
  return absl::StrCat(ImagePath(row), ": row ", row);
}

bool ImageFolder::HasFile(const std::string& path) const {
  std::error_code missing;
  if (!fs::exists(path, missing)) return false;
  for (int64_t row = 0; row < num_rows(); ++row) {
    if (fs::equivalent(path, ImagePath(row), missing)) return true;
  }
  return false;
}

absl::Status ImageFolder::Add(const std::string& prefix, std::vector<fs::path>& ancestors) {
  const fs::path folder = fs::path(root_) / prefix;
  // A link to a folder above leads only to images that are listed anyway.
  for (const fs::path& ancestor : ancestors) {
    if (std::error_code error; fs::equivalent(folder, ancestor, error)) return absl::OkStatus();
  }
  SLUICE_ASSIGN_OR_RETURN(const Listing listing, List(folder));
  if (prefix.empty()) classes_ = listing.folders;
  for (const std::string& image : listing.images) {
    absl::StrAppend(&names_, prefix, image);
    ends_.push_back(names_.size());
  }
  if (num_stray_files_ == 0 && !listing.strays.empty()) {
    first_stray_file_ = prefix + std::ranges::min(listing.strays);
  }
  num_stray_files_ += std::ssize(listing.strays);
  ancestors.push_back(folder);
  for (const std::string& subfolder : listing.folders) {
    SLUICE_RETURN_IF_ERROR(Add(absl::StrCat(prefix, subfolder, "/"), ancestors));
  }
  ancestors.pop_back();
  return absl::OkStatus();
}

std::string_view ImageFolder::FileName(int64_t row) const {
  const size_t begin = row == 0 ? 0 : ends_[row - 1];
  return std::string_view(names_).substr(begin, ends_[row] - begin);
}

absl::StatusOr<std::string> ImageFolder::ReadImage(int64_t row) const {
  const std::string path = ImagePath(row);
  std::error_code error;
  if (const uint64_t size = fs::file_size(path, error); !error && size > kMaxFileBytes) {
    return InvalidArgument(DescribeRow(row), ": expected an image file of at most ", kMaxFileBytes,
                           " bytes, found ", size);
  }
  return Annotate(ReadFile(path), root_, ": row ", row);
}

}  // namespace sluice::mindrecord

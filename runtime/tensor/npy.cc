// A file is the magic string, a major and a minor version byte, the header's length (2 bytes in
// version 1, else 4, little-endian), the header and the elements. The header is a Python literal:
//   {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
#include "runtime/tensor/npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "runtime/tensor/npy_rows.h"
#include "runtime/tensor/npy_text.h"

namespace sluice {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
// The most that version 1 can hold. Only arrays of records, which have no DType, need more.
constexpr int64_t kMaxHeaderLength = 0xffff;
constexpr int64_t kMaxPrefixLength = kMagic.size() + 2 + 4;
constexpr int64_t kMaxRank = 64;  // NumPy's own limit.

struct Layout {
  DType dtype = DType::kFloat32;
  int64_t text_width = 0;  // For text, the units of `dtype` in one element.
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
  int64_t data_offset = 0;
};

constexpr DType kLastNumberType = DType::kFloat16;

// "f4", "u1"
std::string TypeCode(DType dtype) {
  return absl::StrCat(DTypeName(dtype).substr(0, 1), SizeOf(dtype));
}

// Reads Python literals from the front of a text, passing over white space.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool Take(std::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  std::optional<std::string_view> TakeString() {
    const char quote = Take("'") ? '\'' : Take("\"") ? '"' : '\0';
    const size_t end = rest_.find(quote);
    if (quote == '\0' || end == rest_.npos) return std::nullopt;
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::optional<bool> TakeBool() {
    if (Take("True")) return true;
    if (Take("False")) return false;
    return std::nullopt;
  }

  std::optional<Shape> TakeTuple() {
    if (!Take("(")) return std::nullopt;
    Shape shape;
    while (!Take(")")) {
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      if (error != std::errc() || shape.size() > kMaxRank) return std::nullopt;
      rest_.remove_prefix(end - rest_.data());
      Take("L");  // Python 2's mark of a long integer.
      Take(",");
    }
    return shape;
  }

 private:
  std::string_view rest_;
};

absl::StatusOr<Layout> ParseType(std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  for (size_t i = 0; i <= static_cast<size_t>(kLastNumberType); ++i) {
    if (code == TypeCode(static_cast<DType>(i))) return Layout{static_cast<DType>(i)};
  }
  if (int64_t width = 0;
      code.find_first_of("US") == 0 && absl::SimpleAtoi(code.substr(1), &width) && width > 0) {
    return Layout{code[0] == 'U' ? DType::kUint32 : DType::kUint8, width};
  }
  return Unimplemented("expected elements of a float or integer type, bool, str or bytes, found '",
                       Printable(descr), "'; convert the array with astype()");
}

// Text has one more axis.
Shape StoredShape(const Layout& layout) {
  Shape shape = layout.shape;
  if (layout.text_width > 0) shape.push_back(layout.text_width);
  return shape;
}

absl::StatusOr<Layout> ParseHeader(std::string_view header) {
  const auto malformed = [&] {
    return DataLoss("expected a header with 'descr', 'fortran_order' and 'shape', found ",
                    Printable(absl::StripAsciiWhitespace(header.substr(0, 120))));
  };
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
  Scanner scanner(header);
  if (!scanner.Take("{")) return malformed();
  while (!scanner.Take("}")) {
    const std::optional<std::string_view> key = scanner.TakeString();
    if (!scanner.Take(":")) return malformed();
    if (key == "descr") {
      if (scanner.Take("[")) return Unimplemented("expected an array of numbers, found records");
      descr = scanner.TakeString();
    } else if (key == "fortran_order") {
      fortran_order = scanner.TakeBool();
    } else if (key == "shape") {
      shape = scanner.TakeTuple();
    } else {
      return malformed();
    }
    scanner.Take(",");
  }
  if (!descr || !fortran_order || !shape) return malformed();
  SLUICE_ASSIGN_OR_RETURN(Layout layout, ParseType(*descr));
  layout.big_endian = descr->starts_with('>');
  layout.fortran_order = *fortran_order;
  layout.shape = *shape;
  return layout;
}

// `start` is as much of the file as could be header.
absl::StatusOr<Layout> ParseLayout(std::string_view start, int64_t file_size) {
  if (start.starts_with("PK\x03\x04")) {
    return InvalidArgument(
        "expected a .npy file, found a zip archive such as .npz; save one array with numpy.save");
  }
  if (!start.starts_with(kMagic)) {
    return InvalidArgument("expected a .npy file, which begins with \"\\x93NUMPY\", found \"",
                           Printable(start.substr(0, kMagic.size())), "\"");
  }
  if (start.size() < kMaxPrefixLength) {
    return DataLoss("truncated: expected a header, found only ", file_size, " bytes");
  }
  const int version = static_cast<uint8_t>(start[kMagic.size()]);
  if (version < 1 || version > 3) {
    return Unimplemented("expected .npy version 1, 2 or 3, found ", version);
  }
  const size_t width = version == 1 ? 2 : 4;
  uint32_t length = 0;
  std::copy_n(&start[kMagic.size() + 2], width, reinterpret_cast<char*>(&length));
  const std::string_view rest = start.substr(kMagic.size() + 2 + width);
  if (length > rest.size()) {
    return DataLoss("expected a header of at most ", rest.size(), " bytes, found one of ", length);
  }

  SLUICE_ASSIGN_OR_RETURN(Layout layout, ParseHeader(rest.substr(0, length)));
  layout.data_offset = std::ssize(start) - std::ssize(rest) + length;
  SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, ByteSize(layout.dtype, StoredShape(layout)));
  if (bytes != file_size - layout.data_offset) {
    return DataLoss("expected ", bytes, " bytes of data for ",
                    layout.text_width > 0 ? DType::kString : layout.dtype,
                    ShapeToString(layout.shape), ", found ", file_size - layout.data_offset);
  }
  return layout;
}

void SwapByteOrder(const Tensor& tensor) {
  const int64_t width = SizeOf(tensor.dtype());
  std::byte* const end = tensor.bytes() + tensor.byte_size();
  for (std::byte* at = tensor.bytes(); at != end; at += width) std::reverse(at, at + width);
}

// NumPy takes any byte but 0 as true.
void NormalizeBools(const Tensor& tensor) {
  for (std::byte& byte : std::span(tensor.bytes(), tensor.size())) {
    byte = static_cast<std::byte>(byte != std::byte{0});
  }
}

absl::StatusOr<Tensor> FromFortranOrder(const Tensor& stored) {
  const Shape& shape = stored.shape();
  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(stored.dtype(), shape));
  const int64_t width = SizeOf(stored.dtype());
  for (int64_t i = 0, count = stored.size(); i < count; ++i) {
    // The digits of `i`, first axis fastest, read back with the first axis slowest.
    int64_t rest = i;
    int64_t target = 0;
    for (const int64_t dim : shape) {
      target = target * dim + rest % dim;
      rest /= dim;
    }
    std::copy_n(stored.bytes() + i * width, width, result.bytes() + target * width);
  }
  return stored.dtype() == DType::kString ? result.Clone() : result;
}

absl::StatusOr<Layout> ReadLayout(const InputFile& file) {
  std::string start(std::min<uint64_t>(file.size(), kMaxPrefixLength + kMaxHeaderLength), '\0');
  SLUICE_RETURN_IF_ERROR(file.ReadAt(0, std::as_writable_bytes(std::span(start))));
  return Annotate(ParseLayout(start, static_cast<int64_t>(file.size())), file.path());
}

// From the elements as the file has them.
absl::StatusOr<Tensor> Decode(const Layout& layout, Tensor tensor) {
  if (layout.big_endian) SwapByteOrder(tensor);
  if (layout.dtype == DType::kBool) NormalizeBools(tensor);
  if (layout.text_width > 0) {
    SLUICE_ASSIGN_OR_RETURN(tensor, FromPaddedText(tensor));
  }
  if (layout.fortran_order) return FromFortranOrder(tensor);
  return tensor;
}

std::string HeaderOf(std::string_view descr, const Shape& shape) {
  std::string header =
      absl::StrCat("{'descr': '", descr, "', 'fortran_order': False, 'shape': (",
                   absl::StrJoin(shape, ", "), shape.size() == 1 ? "," : "", "), }");
  // Spaces and a newline bring the elements to a multiple of 64 bytes.
  constexpr int64_t kPrefixLength = kMagic.size() + 2 + 2;
  const int64_t length = RoundUp(kPrefixLength + std::ssize(header) + 1, 64) - kPrefixLength;
  header.resize(length, ' ');
  header.back() = '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(length),
                                          static_cast<char>(length >> 8)};
  return absl::StrCat(kMagic, version_and_length, header);
}

}  // namespace

std::string NpyHeader(DType dtype, const Shape& shape) {
  return HeaderOf((SizeOf(dtype) == 1 ? "|" : "<") + TypeCode(dtype), shape);
}

absl::StatusOr<std::optional<PlainNpy>> FindPlainNpy(const InputFile& file) {
  SLUICE_ASSIGN_OR_RETURN(const Layout layout, ReadLayout(file));
  if (layout.text_width > 0 || layout.big_endian || layout.fortran_order) return std::nullopt;
  return PlainNpy{layout.dtype, layout.shape, layout.data_offset};
}

absl::StatusOr<Tensor> ReadNpy(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  SLUICE_ASSIGN_OR_RETURN(const Layout layout, ReadLayout(file));
  SLUICE_ASSIGN_OR_RETURN(Tensor tensor,
                          Annotate(Tensor::Allocate(layout.dtype, StoredShape(layout)), path));
  SLUICE_RETURN_IF_ERROR(
      file.ReadAt(layout.data_offset, std::span(tensor.bytes(), tensor.byte_size())));
  return Annotate(Decode(layout, std::move(tensor)), path);
}

absl::StatusOr<Shape> ReadNpyShape(const InputFile& file) {
  SLUICE_ASSIGN_OR_RETURN(const Layout layout, ReadLayout(file));
  return layout.shape;
}

absl::StatusOr<Tensor> ReadNpyRows(const InputFile& file, Range rows) {
  SLUICE_ASSIGN_OR_RETURN(Layout layout, ReadLayout(file));
  if (layout.shape.empty() || rows.begin < 0 || rows.size() < 0 || rows.end > layout.shape[0]) {
    return InvalidArgument(file.path(), ": expected rows ", rows.begin, " to ", rows.end,
                           ", found the shape ", ShapeToString(layout.shape));
  }
  const int64_t all_rows = std::exchange(layout.shape[0], rows.size());
  SLUICE_ASSIGN_OR_RETURN(
      Tensor tensor, Annotate(Tensor::Allocate(layout.dtype, StoredShape(layout)), file.path()));
  // In Fortran order the first axis is the fastest, so each element of a row has a run of its own.
  const int64_t runs = layout.fortran_order ? NumElements(std::span(layout.shape).subspan(1)) : 1;
  for (int64_t run = 0; tensor.size() > 0 && run < runs; ++run) {
    const int64_t run_bytes = tensor.byte_size() / runs;
    const int64_t offset = (run * all_rows + rows.begin) * (run_bytes / rows.size());
    SLUICE_RETURN_IF_ERROR(file.ReadAt(layout.data_offset + offset,
                                       std::span(tensor.bytes() + run * run_bytes, run_bytes)));
  }
  return Annotate(Decode(layout, std::move(tensor)), file.path());
}

bool FitsNpy(const Tensor& tensor) {
  if (tensor.dtype() != DType::kString) return tensor.dtype() <= kLastNumberType;
  return std::ranges::none_of(tensor.values<std::string_view>(),
                              [](std::string_view text) { return text.ends_with('\0'); });
}

absl::StatusOr<AtomicFile> PrepareNpy(const std::string& path, const Tensor& tensor) {
  if (tensor.rank() > kMaxRank) {
    return InvalidArgument(path, ": expected a rank of at most ", kMaxRank, ", found ",
                           tensor.rank());
  }
  const bool is_text = tensor.dtype() == DType::kString;
  if (!FitsNpy(tensor)) {
    return InvalidArgument(path, ": a .npy file cannot hold ",
                           is_text ? "a string that ends in a zero" : DTypeName(tensor.dtype()));
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor stored,
                          is_text ? Annotate(ToPaddedText(tensor), path) : tensor);
  const bool is_bytes = SizeOf(stored.dtype()) == 1;
  SLUICE_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
  SLUICE_RETURN_IF_ERROR(file.Append(
      is_text ? HeaderOf(absl::StrCat(is_bytes ? "|S" : "<U", stored.dim(-1)), tensor.shape())
              : NpyHeader(tensor.dtype(), tensor.shape())));
  SLUICE_RETURN_IF_ERROR(file.Append(
      std::string_view(reinterpret_cast<const char*>(stored.bytes()), stored.byte_size())));
  return file;
}

absl::Status WriteNpy(const std::string& path, const Tensor& tensor) {
  SLUICE_ASSIGN_OR_RETURN(AtomicFile file, PrepareNpy(path, tensor));
  return file.Commit();
}

}  // namespace sluice

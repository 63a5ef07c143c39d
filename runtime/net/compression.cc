#include "runtime/net/compression.h"

#include <algorithm>
#include <limits>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "runtime/base/status.h"
#define ZLIB_CONST
#include "zlib.h"

namespace sluice::net {
namespace {

// What zlib adds to its window's size to mean gzip, and either framing.
constexpr int kGzip = 16;
constexpr int kEither = 32;

// zlib counts in 32 bits, so it gets input and room a piece at a time. Returns its last result.
template <typename Step>
int Pump(z_stream& stream, std::string_view in, size_t most_bytes, std::string& out, Step step) {
  constexpr size_t kPiece = 1 << 20;
  int result = Z_OK;
  while (result == Z_OK && out.size() <= most_bytes) {
    const size_t used = out.size();
    out.resize(used + std::clamp(std::max(used, in.size()), size_t{1024}, kPiece));
    stream.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream.avail_in = std::min(in.size(), kPiece);
    stream.next_out = reinterpret_cast<Bytef*>(out.data() + used);
    stream.avail_out = out.size() - used;
    result = step(/*is_last=*/stream.avail_in == in.size());
    in.remove_prefix(reinterpret_cast<const char*>(stream.next_in) - in.data());
    out.resize(out.size() - stream.avail_out);
  }
  return result;
}

}  // namespace

std::string_view CodingName(Coding coding) { return coding == Coding::kGzip ? "gzip" : "deflate"; }

std::optional<Coding> AcceptedCoding(std::string_view header) {
  std::optional<Coding> best;
  double best_weight = 0;
  for (const std::string_view item : absl::StrSplit(header, ',')) {
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(item, ';');
    const std::string_view parameter = absl::StripAsciiWhitespace(parts.second);
    double weight = 1;
    if (parameter.starts_with("q=") && !absl::SimpleAtod(parameter.substr(2), &weight)) continue;
    for (const Coding coding : {Coding::kGzip, Coding::kDeflate}) {
      if (weight > best_weight &&
          absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(parts.first), CodingName(coding))) {
        best = coding;
        best_weight = weight;
      }
    }
  }
  return best;
}

std::string Compress(std::string_view bytes, Coding coding) {
  z_stream stream = {};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + (coding == Coding::kGzip ? kGzip : 0),
               /*memLevel=*/8, Z_DEFAULT_STRATEGY);
  std::string out;
  Pump(stream, bytes, std::numeric_limits<size_t>::max(), out,
       [&](bool is_last) { return deflate(&stream, is_last ? Z_FINISH : Z_NO_FLUSH); });
  deflateEnd(&stream);
  return out;
}

absl::StatusOr<std::string> Decompress(std::string_view bytes, int64_t most_bytes) {
  z_stream stream = {};
  inflateInit2(&stream, MAX_WBITS + kEither);
  const absl::Cleanup end = [&] { inflateEnd(&stream); };
  std::string out;
  const int result =
      Pump(stream, bytes, most_bytes, out, [&](bool) { return inflate(&stream, Z_NO_FLUSH); });
  if (std::ssize(out) > most_bytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the body expands to more than the limit of ", most_bytes, " bytes"));
  }
  if (result != Z_STREAM_END) {
    return InvalidArgument("the body does not decompress: ",
                           stream.msg ? stream.msg : "it is cut off");
  }
  if (stream.total_in != bytes.size()) return InvalidArgument("bytes follow the compressed body");
  return out;
}

}  // namespace sluice::net

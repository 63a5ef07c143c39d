#include "tests/fuzz/debugger/read_any.h"

#include <sys/mman.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "debugger/core/slice.h"
#include "debugger/core/tensor_data.h"
#include "glog/logging.h"
#include "graph_engine/trace/dump_name.h"
#include "runtime/tensor/npy_rows.h"

namespace sluice {
namespace {

bool ReadAnyNpy(std::string_view bytes) {
  static const int descriptor = memfd_create("npy", 0);
  CHECK_EQ(ftruncate(descriptor, 0), 0);
  CHECK_EQ(pwrite(descriptor, bytes.data(), bytes.size(), 0), std::ssize(bytes));
  auto data = debugger::TensorData::OfNpy(
      InputFile::Open(absl::StrCat("/proc/self/fd/", descriptor)).value());
  if (!data.ok()) return false;
  CHECK(data->Summarize().ok());
  CHECK_EQ(data->statistics()->count, data->size());
  return true;
}

bool ReadAnyDumpName(std::string_view text) {
  const std::optional<DumpName> name = DumpName::ParseRank(text);
  if (name) {
    const DumpName again = DumpName::ParseRank(name->ToRank()).value();
    CHECK(again.slot == name->slot && again.is_input == name->is_input && again.time == name->time);
  }
  const bool is_of_device = DumpName::ParseDevice(text).has_value();
  return DumpName::ParseAsync(text) || is_of_device || name;
}

bool ReadAnySlice(std::string_view text) {
  const auto slice = debugger::Slice::Parse(text);
  if (!slice.ok()) return false;
  const auto selection = slice->Of({3, 5, 7});
  if (!selection.ok()) return false;
  CHECK_EQ(std::ssize(selection->places.value()), NumElements(selection->shape));
  for (const int64_t place : *selection->places) CHECK(place >= 0 && place < 3 * 5 * 7);
  return true;
}

}  // namespace

const Fuzzed kNpy = {ReadAnyNpy,
                     [] { return NpyHeader(DType::kFloat32, {2, 3}) + std::string(24, '\x3f'); }};
const Fuzzed kDumpName = {
    ReadAnyDumpName,
    [] { return std::string("Add.Default_Add-op1.0.0.17.output.0.DefaultFormat.npy"); }};
const Fuzzed kSlice = {ReadAnySlice, [] { return std::string("[1, 0:4:2, ::-1]"); }};

}  // namespace sluice

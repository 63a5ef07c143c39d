// The extension module sluice._native, which _native.pyi describes.
#include <pthread.h>

#include <memory>
#include <mutex>
#include <new>
#include <shared_mutex>
#include <string>

#include "graph_engine/model.h"
#include "nanobind/nanobind.h"
#include "nanobind/stl/string.h"
#include "profiling/trace_file.h"
#include "runtime/base/status.h"
#include "runtime/threads/cores.h"
#include "tools/python_package/native/gil.h"
#include "tools/python_package/native/scoring.h"
#include "tools/python_package/native/session.h"

namespace sluice::python {
namespace {

// Forks and the exit wait for the loads in progress. Those take locks inside libonnx and protobuf,
// which would stay taken in a child, and use tables that the exit destroys.
std::shared_mutex loading;

void GuardLoads() {
  Py_AtExit([] { const std::lock_guard lock(loading); });
  pthread_atfork([] { loading.lock(); }, [] { loading.unlock(); },
                 // Only the thread that took the lock can release it, and the child's is another.
                 [] { new (&loading) std::shared_mutex; });
}

std::string_view View(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

absl::StatusOr<ModelOptions> MakeOptions(nb::handle threads, const std::string& precision,
                                         const nb::list& settings) {
  ModelOptions options;
  for (const nb::handle setting : settings) {
    SLUICE_RETURN_IF_ERROR(
        options.Set(nb::cast<std::string>(setting[0]), nb::cast<std::string>(setting[1])));
  }
  if (precision == "mixed") {
    options.precision = Precision::kMixed;
  } else if (precision != "fp32") {
    return InvalidArgument("precision: expected fp32 or mixed, found '", precision, "'");
  }
  if (!threads.is_none() && (!nb::try_cast(threads, options.threads) || options.threads < 1 ||
                             options.threads > kMaxThreads)) {
    return InvalidArgument("threads: expected 1 to ", kMaxThreads, ", found ",
                           nb::repr(threads).c_str());
  }
  if (options.threads == 0) options.threads = AvailableCores();
  return options;
}

void Construct(Session* session, const nb::bytes& source, bool is_path, nb::handle threads,
               const std::string& precision, const nb::list& settings) {
  const ModelOptions options = ValueOrThrow(MakeOptions(threads, precision, settings));
  const std::string_view bytes = View(source);
  // Taken with the GIL held, and given up before asking for it again.
  std::shared_lock taken(loading);
  Model model = ValueOrThrow(WithoutGil([&] {
    const std::shared_lock lock = std::move(taken);
    return is_path ? Model::Load(std::string(bytes), options)
                   : Model::Parse(bytes, "model", options);
  }));
  new (session) Session(std::move(model), options.threads);
}

// NumPy, too, gives up the GIL while it copies.
nb::list Run(Session& session, nb::handle names, nb::handle feed, nb::handle buffers) {
  return ParkingAtExit([&] { return session.Run(names, feed, buffers); });
}

nb::object DescribeDim(const Dim& dim) {
  if (dim.is_constant()) return nb::int_(dim.value());
  const std::optional<std::string_view> name = dim.symbol();
  return name && !name->starts_with('?') ? ToStr(*name) : nb::none();
}

nb::list DescribePorts(std::span<const Port> ports) {
  nb::list list;
  for (const auto& [name, type] : ports) {
    nb::list shape;
    if (type.has_rank() && !IsContainer(type.dtype)) {
      for (const Dim& dim : *type.dims) shape.append(DescribeDim(dim));
    }
    list.append(nb::make_tuple(ToStr(name), DTypeName(type.dtype), shape));
  }
  return list;
}

nb::dict DescribeMetadata(const Session& session) {
  const ModelMetadata& metadata = session.model().metadata();
  nb::dict properties;
  for (const auto& [key, value] : metadata.properties) properties[ToStr(key)] = ToStr(value);
  nb::dict fields;
  fields["producer_name"] = ToStr(metadata.producer_name);
  fields["domain"] = ToStr(metadata.domain);
  fields["description"] = ToStr(metadata.description);
  fields["graph_name"] = ToStr(metadata.graph_name);
  fields["graph_description"] = ToStr(metadata.graph_description);
  fields["version"] = metadata.version;
  fields["custom_metadata_map"] = properties;
  return fields;
}

struct Trace {
  explicit Trace(const nb::bytes& path)
      : file(ValueOrThrow(profiling::TraceFile::Start(std::string(View(path))))) {}

  std::unique_ptr<profiling::TraceFile> file;
};

}  // namespace

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  ImportNumpy();
  GuardLoads();
  PrepareForParking();
  // A daemon thread, or one that a fork left behind, rightly holds its session at exit.
  nb::set_leak_warnings(false);

  nb::class_<Session>(module, "Session")  // NOLINT(performance-unnecessary-value-param)
      .def("__init__", &Construct, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("run", &Run, nb::arg().none(), nb::arg().none(), nb::arg().none())
      .def("inputs", [](const Session& self) { return DescribePorts(self.model().inputs()); })
      .def("outputs", [](const Session& self) { return DescribePorts(self.model().outputs()); })
      .def("metadata", &DescribeMetadata);
  nb::class_<Scorer>(module, "Scorer")  // NOLINT(performance-unnecessary-value-param)
      .def(nb::init<const Session&, const nb::dict&>())
      .def("run", &Scorer::Run);
  nb::class_<Trace>(module, "Trace")  // NOLINT(performance-unnecessary-value-param)
      .def(nb::init<const nb::bytes&>())
      .def("finish", [](Trace& self) { return ValueOrThrow(self.file->Finish()); });
}

}  // namespace sluice::python

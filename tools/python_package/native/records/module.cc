// The extension module sluice.mindrecord._records, which _records.pyi describes.
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mindrecord/lookup.h"
#include "mindrecord/reader.h"
#include "nanobind/nanobind.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "runtime/base/status.h"
#include "tools/python_package/native/gil.h"
#include "tools/python_package/native/records/arguments.h"
#include "tools/python_package/native/records/row_writer.h"
#include "tools/python_package/native/records/rows.h"

namespace sluice::python {
namespace {

using mindrecord::Reader;
using mindrecord::Writer;

struct Files {
  std::shared_ptr<const Reader> reader;
};

void OpenFiles(Files* files, nb::handle paths) {
  const mindrecord::ReaderOptions options = {.require_index = true};
  const bool is_list = PyList_Check(paths.ptr());
  const std::vector<std::string> names = is_list ? ReadTexts(paths) : std::vector{ReadText(paths)};
  Reader reader = ValueOrThrow(WithoutGil([&] {
    return is_list ? Reader::OpenList(names, options) : Reader::Open(names[0], options);
  }));
  new (files) Files(std::make_shared<Reader>(std::move(reader)));
}

std::vector<int64_t> Find(const Files& files, const std::string& name, nb::handle value) {
  const Reader& reader = *files.reader;
  const int column = ValueOrThrow(reader.schema().Find(name));
  const mindrecord::Field& field = reader.schema().fields[column];
  nb::dict dict;
  dict[name.c_str()] = value;
  mindrecord::Row row;
  Owners owners;
  ThrowIfError(RowParser({field}).Parse(dict, row, owners));
  return ValueOrThrow(WithoutGil([&] { return mindrecord::FindRows(reader, column, row[0]); }));
}

nb::list DescribeShards(const Files& files) {
  nb::list shards;
  for (const mindrecord::ShardInfo& shard : files.reader->shards()) {
    nb::list groups;
    for (const mindrecord::RowGroup& group : shard.groups)
      groups.append(nb::make_tuple(group.rows.begin, group.rows.end,
                                   group.raw.bytes.size() + group.blob.bytes.size()));
    shards.append(nb::make_tuple(ToStr(shard.path), shard.first_row, groups));
  }
  return shards;
}

void MakeRows(Rows* rows, const Files& files, nb::handle plan, nb::handle form) {
  const auto number = [&](const char* name) { return nb::cast<int64_t>(plan.attr(name)); };
  const auto flag = [](nb::handle from, const char* name) {
    return nb::cast<bool>(from.attr(name));
  };
  const bool batched = !plan.attr("batch_size").is_none();
  mindrecord::LoaderOptions options = {.columns = ReadTexts(plan.attr("columns")),
                                       .num_padded = number("num_padded"),
                                       .batch_size = batched ? number("batch_size") : 1,
                                       .drop_remainder = flag(plan, "drop_remainder"),
                                       .workers = number("workers")};
  for (const nb::handle stage : plan.attr("stages")) options.samplers.push_back(ReadSampler(stage));
  if (!plan.attr("seed").is_none()) options.seed = number("seed");
  if (!plan.attr("padded_sample").is_none()) {
    const mindrecord::Schema& schema = files.reader->schema();
    std::vector<mindrecord::Field> fields;
    fields.reserve(options.columns.size());
    for (const std::string& name : options.columns) {
      fields.push_back(schema.fields[ValueOrThrow(schema.Find(name))]);
    }
    options.padded_row = ValueOrThrow(Annotate(
        RowParser(std::move(fields)).ParseOwned(plan.attr("padded_sample")), "padded_sample"));
  }
  const int64_t batch_size = options.batch_size;
  mindrecord::Loader loader = ValueOrThrow(
      WithoutGil([&] { return mindrecord::Loader::Create(files.reader, std::move(options)); }));
  new (rows) Rows(std::move(loader), batch_size, number("epochs"), flag(plan, "strict_end"),
                  {.as_dict = flag(form, "as_dict"),
                   .batched = batched,
                   .plain_numbers = flag(form, "plain_numbers"),
                   .plain_text = flag(form, "plain_text"),
                   .array_type = form.attr("array_type")});
}

// A slot, since a call through nanobind would cost as much as making a small row.
PyObject* NextRow(PyObject* self) {
  try {
    if (!nb::inst_ready(self)) throw nb::type_error("expected an iterator from a data set");
    return ParkingAtExit([&] { return nb::inst_ptr<Rows>(self)->Next().release().ptr(); });
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

template <typename Open>
void OpenWriter(RowWriter* writer, const std::string& path, Open open) {
  absl::StatusOr<Writer> opened = WithoutGil(open);
  ThrowIfWritingFailed(opened.status());
  new (writer) RowWriter(path, *std::move(opened));
}

void Create(RowWriter* writer, nb::handle name, nb::handle content, nb::handle settings) {
  const auto number = [&](const char* key) { return nb::cast<int64_t>(settings.attr(key)); };
  const std::string path = ReadText(name);
  const mindrecord::Schema schema = ReadSchema(content);
  mindrecord::WriterOptions options = {.index_fields = ReadTexts(settings.attr("index_fields")),
                                       .description = ReadText(settings.attr("description")),
                                       .shards = static_cast<int>(number("shards")),
                                       .overwrite = nb::cast<bool>(settings.attr("overwrite"))};
  if (!settings.attr("header_size").is_none()) options.header_size = number("header_size");
  if (!settings.attr("page_size").is_none()) options.page_size = number("page_size");
  OpenWriter(writer, path, [&] { return Writer::Create(path, schema, options); });
}

void Append(RowWriter* writer, nb::handle name) {
  const std::string path = ReadText(name);
  OpenWriter(writer, path, [&] { return Writer::Append(path); });
}

void DefineChecks(nb::module_& module) {
  module.def("check_name", [](nb::handle path, int shards) {
    ThrowIfError(mindrecord::ShardPaths(ReadText(path), shards).status());
  });
  module.def("check_schema", [](nb::handle content) {
    ThrowIfError(mindrecord::CheckSchema(ReadSchema(content)));
  });
  module.def("check_index", [](nb::handle content, nb::handle names) {
    ThrowIfError(mindrecord::CheckIndexFields(ReadSchema(content), ReadTexts(names)));
  });
  module.def("check_header_size", [](int64_t n) { ThrowIfError(mindrecord::CheckHeaderSize(n)); });
  module.def("check_page_size", [](int64_t n) { ThrowIfError(mindrecord::CheckPageSize(n)); });
}

}  // namespace

NB_MODULE(_records, module) {  // NOLINT(performance-unnecessary-value-param)
  ImportNumpy();
  PrepareForParking();
  nb::set_leak_warnings(false);

  nb::class_<Files>(module, "Files")
      .def("__init__", &OpenFiles)
      .def("schema", [](const Files& self) { return DescribeSchema(self.reader->schema()); })
      .def("index_fields", [](const Files& self) { return self.reader->header().index_fields; })
      .def("num_rows", [](const Files& self) { return self.reader->num_rows(); })
      .def("shards", &DescribeShards)
      .def("find", &Find, nb::arg(), nb::arg().none());

  static const PyType_Slot kSlots[] = {{Py_tp_iter, reinterpret_cast<void*>(PyObject_SelfIter)},
                                       {Py_tp_iternext, reinterpret_cast<void*>(NextRow)},
                                       {0, nullptr}};
  nb::class_<Rows>(module, "Rows", nb::type_slots(kSlots))
      .def("__init__", &MakeRows)
      .def("_take", &Rows::Take)
      .def("_rows_per_epoch", &Rows::rows_per_epoch)
      .def("_save", &Rows::Save)
      .def("_restore", &Rows::Restore)
      .def("stop", &Rows::Close);

  nb::class_<RowWriter>(module, "Writer")
      .def("__init__", &Create)
      .def("__init__", &Append)
      // NumPy gives up the GIL while it copies.
      .def("write",
           [](RowWriter& self, const nb::list& rows) { ParkingAtExit([&] { self.Write(rows); }); })
      .def("commit", &RowWriter::Commit);
  DefineChecks(module);
  module.def("parts_in", [](nb::handle path) {
    nb::list parts;
    for (const std::string& part : mindrecord::PartsIn(ReadText(path)))
      parts.append(nb::bytes(part.data(), part.size()));
    return parts;
  });
}

}  // namespace sluice::python

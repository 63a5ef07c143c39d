#include "mindrecord/writer/test_data.h"

#include <numeric>

#include "absl/base/no_destructor.h"
#include "mindrecord/reader.h"
#include "sqlite3.h"

namespace sluice::mindrecord {
namespace {

std::string Filled(std::string_view tag, int64_t id, int64_t size) {
  std::string text = absl::StrCat("<", tag, " ", id, ">");
  text.resize(size + id % 7, static_cast<char>('a' + id % 26));
  return text;
}

class Unsynced final : public FileSystem {
 public:
  absl::Status Create(const std::string& path, const std::string& like) override {
    return real_.Create(path, like);
  }
  absl::Status Write(const std::string& path, int64_t offset,
                     absl::Span<const std::string_view> pieces) override {
    return real_.Write(path, offset, pieces);
  }
  absl::Status Zero(const std::string& path, Range bytes) override {
    return real_.Zero(path, bytes);
  }
  absl::Status Truncate(const std::string& path, int64_t size) override {
    return real_.Truncate(path, size);
  }
  void StartSync(const std::string&) override {}
  absl::Status Sync(const std::string&) override { return absl::OkStatus(); }
  absl::Status Rename(const std::string& from, const std::string& to) override {
    return real_.Rename(from, to);
  }
  absl::Status Remove(const std::string& path) override { return real_.Remove(path); }
  absl::StatusOr<std::unique_ptr<FileLock>> TryLock(const std::string& path) override {
    return real_.TryLock(path);
  }

 private:
  FileSystem& real_ = PosixFileSystem();
};

}  // namespace

Schema NumberedSchema() {
  return {{{"data", FieldType::kBytes}, {"id", FieldType::kInt64}, {"text", FieldType::kString}}};
}

std::vector<Row> NumberedRows(Range ids) {
  std::vector<Row> rows;
  for (const int64_t id : Ids(ids))
    rows.push_back({Filled("data", id, 3000), id, Filled("text", id, 1500)});
  return rows;
}

std::vector<int64_t> Ids(Range ids) {
  std::vector<int64_t> list(ids.size());
  std::iota(list.begin(), list.end(), ids.begin);
  return list;
}

absl::StatusOr<std::vector<int64_t>> ReadIds(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(const Reader reader, Reader::Open(path));
  Batch batch;
  SLUICE_RETURN_IF_ERROR(reader.ReadBatch(Ids({0, reader.num_rows()}), {0, 1, 2}, batch));
  std::vector<int64_t> ids;
  for (int64_t i = 0; i < batch.num_rows; ++i) {
    SLUICE_ASSIGN_OR_RETURN(const Value value,
                            ToValue(reader.schema().fields[1], batch.columns[1][i]));
    const int64_t id = ids.emplace_back(std::get<int64_t>(value));
    if (batch.columns[0][i] != Filled("data", id, 3000) ||
        batch.columns[2][i] != Filled("text", id, 1500)) {
      return Internal(reader.DescribeRow(i), ": read without error, but wrong");
    }
  }
  return ids;
}

FileSystem& WritingTest::UnsyncedFileSystem() {
  static absl::NoDestructor<Unsynced> unsynced;
  return *unsynced;
}

WriterOptions WritingTest::Options(int shards) {
  return {.index_fields = {"id"},
          .shards = shards,
          .header_size = kMinHeaderSize,
          .page_size = kMinPageSize,
          .file_system = file_system_};
}

absl::Status WritingTest::WriteNumbered(const std::string& name, Range ids,
                                        const WriterOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(Writer writer, Writer::Create(PathOf(name), NumberedSchema(), options));
  SLUICE_RETURN_IF_ERROR(writer.Write(NumberedRows(ids)));
  return writer.Commit();
}

absl::Status WritingTest::AppendNumbered(const std::string& name, Range ids) {
  SLUICE_ASSIGN_OR_RETURN(Writer writer, Writer::Append(PathOf(name), file_system_));
  SLUICE_RETURN_IF_ERROR(writer.Write(NumberedRows(ids)));
  return writer.Commit();
}

std::vector<std::string> WritingTest::FileNames() const { return ListFolder(folder_).value(); }

testing::AssertionResult SameFiles(const Files& found, const Files& expected) {
  if (found == expected) return testing::AssertionSuccess();
  testing::AssertionResult failure = testing::AssertionFailure();
  for (const auto& [name, contents] : found) {
    if (!expected.contains(name)) failure << name << " is extra. ";
    if (expected.contains(name) && expected.at(name) != contents) failure << name << " differs. ";
  }
  for (const auto& file : expected) {
    if (!found.contains(file.first)) failure << file.first << " is missing. ";
  }
  return failure;
}

std::string RunSql(const std::string& path, const std::string& sql) {
  sqlite3* database = nullptr;
  EXPECT_EQ(sqlite3_open_v2(path.c_str(), &database, SQLITE_OPEN_READWRITE, nullptr), SQLITE_OK);
  std::string result;
  const auto collect = [](void* out, int count, char** values, char**) {
    for (int i = 0; i < count; ++i) {
      absl::StrAppend(static_cast<std::string*>(out), values[i] != nullptr ? values[i] : "NULL",
                      i + 1 < count ? "|" : "\n");
    }
    return 0;
  };
  EXPECT_EQ(sqlite3_exec(database, ("PRAGMA synchronous = OFF; " + sql).c_str(), collect, &result,
                         nullptr),
            SQLITE_OK)
      << sqlite3_errmsg(database);
  sqlite3_close(database);
  return result;
}

}  // namespace sluice::mindrecord

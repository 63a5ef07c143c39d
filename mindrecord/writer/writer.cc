#include "mindrecord/writer/writer.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "mindrecord/writer/open_shards.h"
#include "mindrecord/writer/row_encoder.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {
namespace {

// No product of this and a count of shards overflows.
constexpr int64_t kMaxExpectedRows = int64_t{1} << 48;

absl::StatusOr<Header> MakeHeader(const Schema& schema, const WriterOptions& options) {
  SLUICE_RETURN_IF_ERROR(CheckSchema(schema));
  SLUICE_RETURN_IF_ERROR(CheckIndexFields(schema, options.index_fields));
  SLUICE_RETURN_IF_ERROR(CheckHeaderSize(options.header_size));
  SLUICE_RETURN_IF_ERROR(CheckPageSize(options.page_size));
  if (!IsUtf8(options.description)) return InvalidArgument("expected a description in UTF-8");
  Header header{
      .version = "3.0",
      .header_size = options.header_size,
      .page_size = options.page_size,
      .schema = schema,
      .description = options.description,
      .index_fields =
          options.index_fields.empty() ? DefaultIndexFields(schema) : options.index_fields,
  };
  std::ranges::sort(header.schema.fields, {}, &Field::name);
  return header;
}

// The folder is made absolute, as the program may move to another while it writes.
absl::StatusOr<std::unique_ptr<Transaction>> TransactionAt(const std::string& path,
                                                           FileSystem* file_system) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), path + ": cannot find its folder");
  return std::make_unique<Transaction>(file_system != nullptr ? *file_system : PosixFileSystem(),
                                       absolute.parent_path());
}

}  // namespace

struct Writer::State {
  State(std::string given_path, const Schema& schema, std::unique_ptr<Transaction> begun,
        OpenShards opened)
      : path(std::move(given_path)),
        transaction(std::move(begun)),
        shards(std::move(opened)),
        encoder(schema, shards.header),
        batch(schema) {
    for (const std::string& name : shards.header.shard_names) {
      shard_paths.push_back(std::filesystem::path(path).replace_filename(name));
    }
  }

  // The rows of a batch that each shard gets.
  std::vector<Range> Deal(int64_t rows) const {
    const int64_t count = std::ssize(shards.writers);
    std::vector<Range> slices(count);
    if (expected_rows) {
      const auto in_batch = [&](int64_t row) {
        return std::clamp<int64_t>(row - written, 0, rows);
      };
      for (int64_t i = 0; i < count; ++i) {
        const Range part = EvenPart(*expected_rows, count, i);
        slices[i] = {in_batch(part.begin), i + 1 == count ? rows : in_batch(part.end)};
      }
      return slices;
    }
    // The rows left over go to the shards in turn, which keeps them within one row of each other.
    int64_t total = 0;
    for (const auto& shard : shards.writers) total += shard->num_rows();
    for (int64_t i = 0, begin = 0; i < count; begin = slices[i++].end) {
      const bool gets_more = (i + count - total % count) % count < rows % count;
      slices[i] = {begin, begin + rows / count + gets_more};
    }
    return slices;
  }

  absl::Status CheckUsable() const {
    if (transaction == nullptr) return finished;
    if (transaction->in_own_process()) return absl::OkStatus();
    return absl::FailedPreconditionError(
        path + ": a writer cannot be used in a forked process; give each process its own files");
  }

  // Undoes what is not committed, and releases the locks.
  absl::Status Finish(const absl::Status& status) {
    shards.writers.clear();
    transaction.reset();
    finished = status.ok() ? absl::FailedPreconditionError(path + ": already committed") : status;
    return status;
  }

  const std::string path;
  std::vector<std::string> shard_paths;
  std::unique_ptr<Transaction> transaction;  // Null once finished.
  absl::Status finished;                     // What calls return from then on.
  OpenShards shards;
  std::optional<int64_t> expected_rows;
  RowEncoder encoder;
  RecordBatch batch;
  int64_t written = 0;
};

Writer::Writer(std::unique_ptr<State> state) : state_(std::move(state)) {}
Writer::Writer(Writer&&) noexcept = default;
Writer& Writer::operator=(Writer&&) noexcept = default;
Writer::~Writer() = default;

absl::StatusOr<Writer> Writer::Create(const std::string& path, const Schema& schema,
                                      const WriterOptions& options) {
  const std::string name = std::filesystem::path(path).filename();
  SLUICE_RETURN_IF_ERROR(ShardPaths(path, options.shards).status());
  SLUICE_ASSIGN_OR_RETURN(Header header, Annotate(MakeHeader(schema, options), path));
  SLUICE_ASSIGN_OR_RETURN(header.shard_names, ShardPaths(name, options.shards));
  SLUICE_ASSIGN_OR_RETURN(auto transaction, TransactionAt(path, options.file_system));
  SLUICE_ASSIGN_OR_RETURN(OpenShards shards,
                          CreateShards(*transaction, name, std::move(header), options.overwrite));
  auto state = std::make_unique<State>(path, schema, std::move(transaction), std::move(shards));
  if (options.expected_rows) {
    state->expected_rows = std::clamp<int64_t>(*options.expected_rows, 0, kMaxExpectedRows);
  }
  return Writer(std::move(state));
}

absl::StatusOr<Writer> Writer::Append(const std::string& path, FileSystem* file_system) {
  const std::string name = std::filesystem::path(path).filename();
  SLUICE_RETURN_IF_ERROR(ShardPaths(path, 1).status());
  SLUICE_ASSIGN_OR_RETURN(auto transaction, TransactionAt(path, file_system));
  SLUICE_ASSIGN_OR_RETURN(OpenShards shards, ReopenShards(*transaction, name));
  const Schema schema = shards.header.schema;
  return Writer(std::make_unique<State>(path, schema, std::move(transaction), std::move(shards)));
}

const Schema& Writer::schema() const { return state_->encoder.schema(); }
const std::vector<std::string>& Writer::shard_paths() const { return state_->shard_paths; }
int64_t Writer::rows_written() const { return state_->written; }

absl::Status Writer::Write(absl::Span<const Row> rows) {
  State& state = *state_;
  SLUICE_RETURN_IF_ERROR(state.CheckUsable());

  // All that can refuse the batch comes before anything is written.
  state.batch.Clear();
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    if (const absl::Status status = state.encoder.Encode(rows[i], state.batch); !status.ok()) {
      return Annotate(status, state.path, ": row ", state.written + i);
    }
  }
  const std::vector<Range> slices = state.Deal(std::ssize(rows));
  std::vector<std::pair<ShardWriter*, ShardWriter::Placement>> placements;
  for (size_t i = 0; i < slices.size(); ++i) {
    if (slices[i].size() == 0) continue;
    ShardWriter* shard = state.shards.writers[i].get();
    SLUICE_ASSIGN_OR_RETURN(ShardWriter::Placement placement, shard->Place(state.batch, slices[i]));
    placements.emplace_back(shard, std::move(placement));
  }

  for (const auto& [shard, placement] : placements) {
    if (const absl::Status status = shard->Write(state.batch, placement); !status.ok()) {
      return state.Finish(status);
    }
  }
  state.written += std::ssize(rows);
  state.shards.compression_size += state.batch.bytes_saved;
  return absl::OkStatus();
}

absl::Status Writer::Commit() {
  SLUICE_RETURN_IF_ERROR(state_->CheckUsable());
  for (const auto& shard : state_->shards.writers) {
    if (const absl::Status status = shard->Finish(state_->shards.compression_size); !status.ok()) {
      return state_->Finish(status);
    }
  }
  return state_->Finish(state_->transaction->Commit());
}

}  // namespace sluice::mindrecord

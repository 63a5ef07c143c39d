// Random schemas, rows, batches, shards and appends come back as they went in.
#include <bit>
#include <map>

#include "mindrecord/reader.h"
#include "mindrecord/writer/repair.h"
#include "mindrecord/writer/test_data.h"
#include "runtime/testing/random.h"

namespace sluice::mindrecord {
namespace {

// Of any width. As floats, they include NaNs, infinities and denormals.
int64_t RandomBits(Random& random) {
  const uint64_t high = random.Integer(0, UINT32_MAX);
  return static_cast<int64_t>(high << 32 | random.Integer(0, UINT32_MAX)) >> random.Integer(0, 63);
}

template <typename T>
T RandomNumber(Random& random) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(RandomBits(random));
  } else {
    using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
    return random.Integer(0, 1) == 0 ? random.Float()
                                     : std::bit_cast<T>(RandomNumber<Bits>(random));
  }
}

template <typename T>
Value RandomNumbers(Random& random, const Field& field, int64_t scale) {
  if (!field.shape) return RandomNumber<T>(random);
  Shape shape = *field.shape;
  std::ranges::replace(shape, Field::kFreeDim, random.Integer(0, scale / 80));
  std::vector<T> elements(NumElements(shape));
  for (T& element : elements) element = RandomNumber<T>(random);
  return Tensor::From(shape, elements);
}

Value RandomValue(Random& random, const Field& field, int64_t scale) {
  if (field.type == FieldType::kInt32) return RandomNumbers<int32_t>(random, field, scale);
  if (field.type == FieldType::kInt64) return RandomNumbers<int64_t>(random, field, scale);
  if (field.type == FieldType::kFloat32) return RandomNumbers<float>(random, field, scale);
  if (field.type == FieldType::kFloat64) return RandomNumbers<double>(random, field, scale);
  std::string text(random.Integer(0, 3) == 0 ? 0 : random.Integer(0, scale), '\0');
  for (char& c : text) c = static_cast<char>(random.Integer(0, field.is_blob() ? 255 : 127));
  return field.is_blob() ? text : text + "é";
}

Schema RandomSchema(Random& random) {
  const std::vector<Shape> shapes = {{}, {3}, {-1}, {2, -1}, {-1, 1, 3}};
  Schema schema;
  for (int64_t i = random.Integer(1, 6); i > 0; --i) {
    Field field{absl::StrCat("f", i), static_cast<FieldType>(random.Integer(0, 5))};
    if (field.dtype() && random.Integer(0, 1) == 0) field.shape = shapes[random.Integer(0, 4)];
    schema.fields.insert(schema.fields.begin(), field);
  }
  return schema;
}

std::string Text(const Schema& schema, const Row& row) {
  std::string text;
  for (size_t i = 0; i < row.size(); ++i) AppendJson(schema.fields[i], row[i], text += ' ');
  return text;
}

class RoundTripTest : public WritingTest, public testing::WithParamInterface<int> {
 protected:
  // Returns the rows in the order in which they should come back.
  std::vector<std::string> WriteAll() {
    Random random(GetParam());
    const Schema schema = RandomSchema(random);
    const int64_t scale = random.Integer(0, 2) == 0 ? 40 : 5000;
    const int shards = random.Integer(0, 1) == 0 ? 1 : static_cast<int>(random.Integer(2, 12));
    WriterOptions options = Options(shards);
    options.index_fields.clear();
    options.page_size += 4 * random.Integer(0, 100);
    first_shard_ = ShardPaths(PathOf("d"), shards)->front();

    std::vector<std::vector<std::string>> expected(shards);
    int64_t total = 0;
    for (int64_t sessions = random.Integer(1, 3), i = 0; i < sessions; ++i) {
      Writer writer = (i == 0 ? Writer::Create(PathOf("d"), schema, options)
                              : Writer::Append(first_shard_, file_system_))
                          .value();
      for (int64_t batches = random.Integer(0, 12); batches > 0; --batches) {
        std::vector<Row> rows(random.Integer(0, 2) == 0 ? random.Integer(0, 40)
                                                        : random.Integer(0, 3));
        // A batch gives each shard as many rows as dealing them singly would.
        std::map<int64_t, int64_t> shares;
        for (Row& row : rows) {
          for (const Field& field : schema.fields) row.push_back(RandomValue(random, field, scale));
          ++shares[total++ % shards];
        }
        auto row = rows.begin();
        for (auto [shard, share] : shares) {
          while (share-- > 0) expected[shard].push_back(Text(schema, *row++));
        }
        EXPECT_OK(writer.Write(rows));
      }
      EXPECT_OK(writer.Commit());
    }
    std::vector<std::string> all;
    for (const auto& shard : expected) all.insert(all.end(), shard.begin(), shard.end());
    return all;
  }

  std::string first_shard_;
};

TEST_P(RoundTripTest, ComesBackAndIsDeterministic) {
  const std::vector<std::string> expected = WriteAll();
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(first_shard_, {.require_index = true}));
  ASSERT_EQ(reader.num_rows(), expected.size());
  for (int64_t i = 0; i < reader.num_rows(); ++i) {
    ASSERT_OK_AND_ASSIGN(const Row row, reader.Read(i, reader.schema().AllColumns()));
    ASSERT_EQ(Text(reader.schema(), row), expected[i]) << "row " << i;
  }

  // Repair holds every row of the index, and every checksum, against the data file.
  const Files first = ReadFolder(folder_);
  ASSERT_OK_AND_ASSIGN(const RepairReport report, Repair(first_shard_, file_system_));
  EXPECT_THAT(report.actions, testing::IsEmpty());

  // An index rebuilt from the data file alone says the same, so no checksum was left out.
  const std::string dump =
      "SELECT * FROM INDEXES; SELECT FIRST_ROW, KIND, hex(ENTRY) FROM SLUICE_CHECKSUMS ORDER BY 1, "
      "2";
  const std::string written = RunSql(first_shard_ + ".db", dump);
  ASSERT_OK(file_system_->Remove(first_shard_ + ".db"));
  ASSERT_OK(Repair(first_shard_, file_system_));
  EXPECT_TRUE(RunSql(first_shard_ + ".db", dump) == written);

  WriteFolder(folder_, {});
  WriteAll();
  EXPECT_TRUE(SameFiles(ReadFolder(folder_), first));
}

INSTANTIATE_TEST_SUITE_P(Seeds, RoundTripTest, testing::Range(1, 61));

}  // namespace
}  // namespace sluice::mindrecord

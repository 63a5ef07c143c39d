#include "runtime/tensor/npy.h"

#include <filesystem>
#include <string>
#include <string_view>

#include "runtime/base/file.h"
#include "runtime/tensor/tensor.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using std::string_literals::operator""s;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

std::string Version1(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string Header(const std::string& descr, const std::string& shape,
                   const std::string& fortran_order = "False") {
  return "{'descr': '" + descr + "', 'fortran_order': " + fortran_order + ", 'shape': " + shape +
         ", }";
}

class NpyTest : public testing::Test {
 protected:
  absl::StatusOr<Tensor> Read(std::string_view bytes) const {
    SLUICE_RETURN_IF_ERROR(WriteFileAtomically(path, bytes));
    return ReadNpy(path);
  }

  void ExpectRead(std::string_view bytes, const Tensor& expected) const {
    ASSERT_OK_AND_ASSIGN(const Tensor tensor, Read(bytes));
    EXPECT_TRUE(Identical(tensor, expected)) << tensor.TypeString();
  }

  const std::string path = TestDirectory() + "/a.npy";
};

TEST_F(NpyTest, WritesTheBytesThatNumPyDoes) {
  ASSERT_OK(WriteNpy(path, Tensor::From<int16_t>({2}, {1, -2})));
  std::string header = Header("<i2", "(2,)");
  header.resize(117, ' ');
  EXPECT_EQ(ReadFile(path).value_or(""), Version1(header + '\n', "\1\0\xfe\xff"s));
}

TEST_F(NpyTest, ReadsBackEveryTypeAndRank) {
  for (size_t type = 0; type < kPlainTypeCount; ++type) {
    for (const Shape& shape : {Shape{}, Shape{3}, Shape{2, 0}, Shape{2, 1, 3}}) {
      ASSERT_OK_AND_ASSIGN(const Tensor tensor, Tensor::Allocate(static_cast<DType>(type), shape));
      VisitDType(tensor.dtype(), [&]<typename T>() {
        for (int i = 0; T& value : tensor.values<T>()) value = static_cast<T>(i++);
      });
      ASSERT_OK(WriteNpy(path, tensor));
      ASSERT_OK_AND_ASSIGN(const Tensor read, ReadNpy(path));
      EXPECT_TRUE(Identical(read, tensor)) << tensor.TypeString();
    }
  }
}

TEST_F(NpyTest, APreparedFileAppearsOnlyWhenCommitted) {
  ASSERT_OK_AND_ASSIGN(AtomicFile file, PrepareNpy(path, Tensor::From<float>({}, {1})));
  EXPECT_FALSE(std::filesystem::exists(path));
  ASSERT_OK(file.Commit());
  EXPECT_OK(ReadNpy(path));
}

TEST_F(NpyTest, ReadsBigEndian) {
  ExpectRead(Version1(Header(">u2", "(2,)"), "\1\2\3\4"), Tensor::From<uint16_t>({2}, {258, 772}));
}

TEST_F(NpyTest, ReadsFortranOrder) {
  ExpectRead(Version1(Header("|u1", "(2, 3)", "True"), "\1\4\2\5\3\6"),
             Tensor::From<uint8_t>({2, 3}, {1, 2, 3, 4, 5, 6}));
}

TEST_F(NpyTest, ReadsVersion2AndOtherWritersHeaders) {
  const std::string header = R"({"shape":(2L,),"fortran_order":False,"descr":"|b1"})";
  ExpectRead("\x93NUMPY\2\0"s + static_cast<char>(header.size()) + "\0\0\0"s + header + "\0\7"s,
             Tensor::From<bool>({2}, {false, true}));
}

TEST_F(NpyTest, SaysWhatAnotherKindOfFileIs) {
  EXPECT_THAT(Read("PK\3\4 and so on"), IsError("a.npy: expected a .npy file, found a zip"));
  EXPECT_THAT(Read("1,2,3\n4,5,6"), IsError(R"(found "1,2,3\x0a")"));
  EXPECT_THAT(Read("\x93NUMPY\4\0\0\0\0\0"s), IsError("version 1, 2 or 3, found 4"));
}

TEST_F(NpyTest, RefusesOtherElements) {
  EXPECT_THAT(Read(Version1(Header("<V2", "()"), "ab")), IsError("found '<V2'"));
  EXPECT_THAT(Read(Version1(Header("<U0", "(99999999999,)"), "")), IsError("found '<U0'"));
  EXPECT_THAT(Read(Version1(Header("|O", "()"), "")), IsError("found '|O'"));
  EXPECT_THAT(Read(Version1("{'descr': [('a', '<f4')]}", "")), IsError("found records"));
}

TEST_F(NpyTest, ChecksTheShapeAgainstTheFileBeforeAllocating) {
  EXPECT_THAT(Read(Version1(Header("<f4", "(1000000000000,)"), "abcd")),
              IsError("expected 4000000000000 bytes of data for float32[1000000000000], found 4"));
  EXPECT_THAT(Read(Version1(Header("<f4", "(4294967296, 4294967296)"), "")), IsError("too large"));
  EXPECT_THAT(Read(Version1(Header("<f4", "(-1,)"), "")), IsError("negative"));
  EXPECT_THAT(Read(Version1(Header("|u1", "(1,)"), "ab")), IsError("found 2"));
}

TEST_F(NpyTest, RefusesEveryTruncationOfAFileOrItsHeader) {
  const std::string header = Header("<f4", "(1, 2)");
  const std::string file = Version1(header, "12345678");
  ASSERT_OK(Read(file));
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_THAT(Read(file.substr(0, size)), IsError("expected")) << size;
  }
  for (size_t size = 0; size < header.size(); ++size) {
    EXPECT_THAT(Read(Version1(header.substr(0, size), "12345678")), IsError("expected a header"));
  }
}

TEST_F(NpyTest, ReadsAndWritesFloat16) {
  uint16_t bits[] = {0x3c00, 0xc001};
  const Tensor halves(DType::kFloat16, {2}, bits);
  ExpectRead(Version1(Header(">f2", "(2,)"), "\x3c\0\xc0\1"s), halves);
  ASSERT_OK(WriteNpy(path, halves));
  EXPECT_THAT(ReadFile(path).value_or(""), AllOf(HasSubstr("'<f2'"), EndsWith("\n\0\x3c\1\xc0"s)));
}

TEST_F(NpyTest, ReadsTextOfEitherKindAndOrder) {
  ExpectRead(Version1(Header(">U2", "(2,)"), "\0\0\x73\x2b\0\0\0\0\0\0\0\xe9\0\1\xf6\0"s),
             *Tensor::FromStrings({2}, {"猫", "é😀"}));
  ExpectRead(Version1(Header("|S2", "(2, 2)", "True"),
                      "a\0\0\0\0c\xff"
                      "d"s),
             *Tensor::FromStrings({2, 2}, {"a", "\0c"s, "",
                                           "\xff"
                                           "d"}));
}

TEST_F(NpyTest, WritesTextAsStrUnlessItIsNotUtf8) {
  const std::pair<std::string, absl::StatusOr<Tensor>> cases[] = {
      {"'<U4'", Tensor::FromStrings({3}, {"aé猫😀", "", "\0b"s})},
      {"'|S3'", Tensor::FromStrings({2}, {"猫", "\xff"})},
      {"'<U1'", Tensor::FromStrings({}, {""})},
      {"'<U1'", Tensor::FromStrings({0, 2}, {})},
  };
  for (const auto& [descr, texts] : cases) {
    ASSERT_OK(WriteNpy(path, *texts));
    const std::string bytes = ReadFile(path).value_or("");
    EXPECT_THAT(bytes, HasSubstr(descr));
    ExpectRead(bytes, *texts);
  }
}

TEST_F(NpyTest, RefusesBadTextAndWhatItCannotHold) {
  EXPECT_THAT(Read(Version1(Header("<U1", "()"), "\0\xd8\0\0"s)), IsError("found 0xd800"));
  EXPECT_THAT(Read(Version1(Header("<U2", "(1,)"), "abcd")), IsError("8 bytes of data for string"));
  EXPECT_THAT(Read(Version1(Header("<U9223372036854775807", "()"), "")), IsError("too large"));
  EXPECT_THAT(WriteNpy(path, *Tensor::FromStrings({}, {"a\0"s})), IsError("ends in a zero"));
  EXPECT_THAT(WriteNpy(path, *Tensor::Allocate(DType::kBFloat16, {0})), IsError("hold bfloat16"));
}

}  // namespace
}  // namespace sluice

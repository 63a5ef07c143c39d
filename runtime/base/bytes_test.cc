// Checksums, hashes and mappings.
#include <string>

#include "absl/crc/crc32c.h"
#include "absl/strings/escaping.h"
#include "hwy/targets.h"
#include "runtime/base/blake3.h"
#include "runtime/base/crc32c.h"
#include "runtime/base/file.h"
#include "runtime/base/mapped_file.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

std::string Pattern(size_t size) {
  std::string bytes(size, '\0');
  for (size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i % 251);
  return bytes;
}

TEST(Crc32cTest, AgreesWithAbseilAtAnyLengthAndAlignment) {
  EXPECT_EQ(Crc32c("123456789"), 0xe3069283);
  const std::string bytes = Pattern(100'003);
  for (const size_t split : {0, 1, 2, 4, 7, 15, 4095, 4096, 4097, 50'001, 100'003}) {
    const std::string_view view = bytes;
    EXPECT_EQ(Crc32c(view.substr(split), Crc32c(view.substr(0, split))),
              static_cast<uint32_t>(absl::ComputeCrc32c(bytes)))
        << split;
  }
}

TEST(Blake3Test, AgreesWithTheReferenceOnEachInstructionSet) {
  // From the blake3 package for Python.
  const std::pair<size_t, std::string_view> cases[] = {
      {0, "af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262"},
      {1, "2d3adedff11b61f14c886e35afa036736dcd87a74d27b5c1510225d0f592e213"},
      {64, "4eed7141ea4a5cd4b788606bd23f46e212af9cacebacdc7d1f4c6dc7f2511b98"},
      {65, "de1e5fa0be70df6d2be8fffd0e99ceaa8eb6e8c93a63f2d8d1c30ecb6b263dee"},
      {1023, "10108970eeda3eb932baac1428c7a2163b0e924c9a9e25b35bba72b28f70bd11"},
      {1024, "42214739f095a406f3fc83deb889744ac00df831c10daa55189b5d121c855af7"},
      {1025, "d00278ae47eb27b34faecf67b4fe263f82d5412916c1ffd97c8cb7fb814b8444"},
      {2048, "e776b6028c7cd22a4d0ba182a8bf62205d2ef576467e838ed6f2529b85fba24a"},
      {3073, "7124b49501012f81cc7f11ca069ec9226cecb8a2c850cfe644e327d22d3e1cd3"},
      {16384, "f875d6646de28985646f34ee13be9a576fd515f76b5b0a26bb324735041ddde4"},
      {17409, "50bc54238ac9271c9f3471f5206a04eb25d2e26b3214ed971cc55230b0d22864"},
      {102400, "bc3e3d41a1146b069abffad3c0d44860cf664390afce4d9661f7902e7943e085"},
      {1000001, "0a85e356f0cb0b89af7be7adbc3fbd8c9b5959488ddd7f4883bdbfade2e1813e"},
  };
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target | HWY_STATIC_TARGET);
    for (const auto& [size, hash] : cases) {
      EXPECT_EQ(absl::BytesToHexString(Blake3(Pattern(size))), hash)
          << size << " bytes on " << hwy::TargetName(target);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(MapFileTest, APartOutlivesTheFileAndItsReplacement) {
  const std::string path = TestDirectory() + "/file";
  const std::string bytes = Pattern(10'000);
  ASSERT_OK(WriteFileAtomically(path, bytes));
  SharedBytes part;
  {
    ASSERT_OK_AND_ASSIGN(const InputFile file, InputFile::Open(path));
    ASSERT_OK_AND_ASSIGN(part, MapFile(file, 4100, 5900));
    EXPECT_OK(MapFile(file, 10'000, 0));
    EXPECT_THAT(MapFile(file, 4100, 5901), IsError("found a file of 10000"));
    EXPECT_THAT(MapFile(file, UINT64_MAX, 2), IsError("found a file of 10000"));
  }
  ASSERT_OK(WriteFileAtomically(path, "other"));
  EXPECT_EQ(part.view, bytes.substr(4100));
}

}  // namespace
}  // namespace sluice

#include <string>
#include <vector>

#include "mindrecord/tables/testing/tables.h"
#include "runtime/testing/random.h"
#include "runtime/testing/test.h"
#include "tests/fuzz/tables/read_table.h"

namespace sluice {
namespace {

using namespace std::string_literals;

std::vector<std::string> Seeds() {
  using mindrecord::BytesFeature, mindrecord::FloatFeature, mindrecord::IntegerFeature,
      mindrecord::TfExampleRecord, mindrecord::WireField;
  const std::string features =
      BytesFeature("b", {"x", "yz"}) + FloatFeature("f", {1, 2}) + IntegerFeature("i", {-1, 300});
  return {
      "cTitle\n\nid,name,x,list\r\n1,\"a, \"\"b\"\"\n\",1.5,\"[1,2]\"\n2,c,NA,[]\n07,,-2e3,[3]\n",
      "ca;b;c\n1,5;true;1.234\n2,25;false;9007199254740993\n",
      R"(j{"a":1,"b":{"c":[[1,2.5],[NaN,null]]},"d":["x",{"y":1}]})"
      "\n"
      R"({"a":18446744073709551616,"b":null,"e":"\u00e9"})"
      "\n"
      R"({"a":2.5,"b":{"c":[[1,2]]},"d":[]})",
      "n\x93NUMPY\x01\0\x38\0{'descr': '<i2', 'fortran_order': True, 'shape': (3, 2)}aabbccddeeff"s,
      "t" + TfExampleRecord(features) + TfExampleRecord(IntegerFeature("i", {})),
      "e" + WireField(1, features),
  };
}

TEST(MutationTest, AChangedTableIsReadOrRefused) {
  const std::string path = TestDirectory() + "/table";
  Random random;
  for (const std::string& seed : Seeds()) {
    ASSERT_OK(ReadAsTable(seed, path)) << seed;
    for (int trial = 0; trial < 1000; ++trial) {
      std::string bytes = seed;
      for (int64_t changes = random.Integer(1, 3); changes > 0; --changes) {
        const int64_t at = random.Integer(1, std::ssize(bytes));
        const std::string other =
            trial % 4 == 0 ? std::string(1, static_cast<char>(random.Integer(0, 255)))
                           : seed.substr(random.Integer(1, std::ssize(seed)), random.Integer(0, 3));
        bytes.replace(at, random.Integer(0, 2), other);
      }
      const absl::Status status = ReadAsTable(bytes, path);
      ASSERT_FALSE(absl::IsInternal(status)) << status << "\n" << bytes;
      ASSERT_TRUE(status.ok() || status.message().starts_with(path)) << status;
    }
  }
}

}  // namespace
}  // namespace sluice

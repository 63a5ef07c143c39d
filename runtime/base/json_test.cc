#include "runtime/base/json.h"

#include <string>

#include "nlohmann/json.hpp"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using nlohmann::json;

TEST(UserJsonTest, TakesCommentsAndAByteOrderMark) {
  ASSERT_OK_AND_ASSIGN(const json read, ParseUserJson("\xef\xbb\xbf{\"a\": 1 // One.\r\n}"));
  EXPECT_EQ(read, json({{"a", 1}}));
}

TEST(UserJsonTest, AKeyMayRecurOnlyInAnotherObject) {
  EXPECT_OK(ParseUserJson(R"({"a": {"a": 1, "b": 2}, "b": [{"a": 1}, {"a": 2}], "c": {"a": 3}})"));
  EXPECT_THAT(ParseUserJson(R"({"a": {"b": 1}, "c": [{}], "a": 2})"), IsError("\"a\" twice"));
  EXPECT_THAT(ParseUserJson(R"([[{"b": 1, "b": 1}]])"), IsError("\"b\" twice"));
}

TEST(UserJsonTest, NamesWhatIsWrongInFewWords) {
  EXPECT_THAT(ParseUserJson("{\n\"a\": 1,}"), IsError("line 2"));
  EXPECT_THAT(ParseUserJson(std::string("\xff\xfe{\0}\0", 6)), IsError("UTF-16"));
  const std::string endless(100'000, 'x');
  EXPECT_LT(ParseUserJson('"' + endless).status().message().size(), 250);
  EXPECT_EQ(DescribeJson(endless), '"' + endless.substr(0, 59));
  EXPECT_EQ(DescribeJson(json::array()), "an array");
}

}  // namespace
}  // namespace sluice

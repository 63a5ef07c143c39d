#include "runtime/tensor/json.h"

#include <limits>
#include <string>
#include <string_view>

#include "runtime/tensor/convert.h"
#include "runtime/tensor/tensor.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

std::string Json(std::floating_point auto number) {
  std::string out;
  AppendJsonNumber(number, out);
  return out;
}

std::string Json(std::string_view text) {
  std::string out;
  AppendJsonString(text, out);
  return out;
}

std::string Json(const Tensor& tensor) {
  std::string out;
  AppendJsonTensor(tensor, out);
  return out;
}

TEST(JsonTest, NumbersHaveTheFewestDigitsForTheirType) {
  EXPECT_EQ(Json(0.1f), "0.1");
  EXPECT_EQ(Json(double{0.1f}), "0.10000000149011612");
  EXPECT_EQ(Json(-std::numeric_limits<double>::min()), "-2.2250738585072014e-308");
}

TEST(JsonTest, WholeFloatsStayFloats) {
  EXPECT_EQ(Json(3.0f), "3.0");
  EXPECT_EQ(Json(-0.0), "-0.0");
  EXPECT_EQ(Json(1e30), "1e+30");
}

TEST(JsonTest, WhatIsNotFiniteIsAString) {
  using Limits = std::numeric_limits<float>;
  EXPECT_EQ(Json(Tensor::From<float>(
                {3}, {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()})),
            R"(["NaN","Infinity","-Infinity"])");
}

TEST(JsonTest, TextStaysReadable) { EXPECT_EQ(Json("猫 \"a\\b\"\n"), R"("猫 \"a\\b\"\n")"); }

TEST(JsonTest, TextCannotEndALineOrCommandATerminal) {
  EXPECT_EQ(Json(std::string_view("a\n\0\x1b", 4)), R"("a\n\u0000\u001b")");
  EXPECT_EQ(Json("\u2028\u009b\x7f"), R"("\u2028\u009b\u007f")");
  EXPECT_EQ(Json("a\xff"), "\"a\ufffd\"");
}

TEST(JsonTest, TensorsAreNestedLists) {
  EXPECT_EQ(Json(Tensor::From<int8_t>({2, 1, 2}, {1, -2, 65, 4})), "[[[1,-2]],[[65,4]]]");
  EXPECT_EQ(Json(Tensor::From<uint64_t>({}, {UINT64_MAX})), "18446744073709551615");
  EXPECT_EQ(Json(Tensor::From<bool>({2}, {true, false})), "[true,false]");
}

TEST(JsonTest, AnEmptyTensorIsShortWhateverItsShape) {
  EXPECT_EQ(Json(Tensor::From<float>({int64_t{1} << 40, 0}, {})), "[]");
}

TEST(JsonTest, NarrowNumbersAreTheirValues) {
  const Tensor numbers = Tensor::From<float>({2}, {-2, 0.1F});
  EXPECT_EQ(Json(*ConvertTensor(numbers, DType::kFloat16)), "[-2.0,0.099975586]");
  EXPECT_EQ(Json(*ConvertTensor(numbers, DType::kInt4)), "[-2,0]");
}

TEST(JsonTest, ContainersAreListsItemsAndObjects) {
  const auto of = [](std::string_view type, const std::vector<Tensor>& items) {
    return *Tensor::FromItems(*DTypeFromName(type), items);
  };
  const Tensor texts = *Tensor::FromStrings({2}, {"a\"", "b"});
  const Tensor keys = Tensor::From<int64_t>({2}, {7, -1});
  const Tensor map = of("map<int64,string>", {keys, texts});
  EXPECT_EQ(Json(of("sequence<map<int64,string>>", {map})), R"([{"7":"a\"","-1":"b"}])");
  EXPECT_EQ(Json(of("map<string,int64>", {texts, keys})), R"({"a\"":7,"b":-1})");
  EXPECT_EQ(Json(of("map<int64,int64>", {keys.Reshaped({0}), keys.Reshaped({0})})), "{}");
  EXPECT_EQ(Json(of("sequence<int64>", {keys, keys.Reshaped({})})), "[[7,-1],7]");
  EXPECT_EQ(Json(of("sequence<int64>", {})), "[]");
  EXPECT_EQ(Json(of("optional<string>", {texts})), R"(["a\"","b"])");
  EXPECT_EQ(Json(of("optional<string>", {})), "null");
}

}  // namespace
}  // namespace sluice

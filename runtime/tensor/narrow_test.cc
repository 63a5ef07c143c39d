#include "runtime/tensor/narrow.h"

#include <cmath>

#include "runtime/tensor/convert.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using enum DType;

float Through(DType dtype, double value, Narrowing narrowing = {}) {
  uint16_t code = 0;
  StoreNarrow(dtype, &code, 0, value, narrowing);
  return LoadNarrow(dtype, &code, 0);
}

constexpr DType kSignedFloats[] = {kFloat16,    kBFloat16,       kFloat8E4M3Fn, kFloat8E4M3Fnuz,
                                   kFloat8E5M2, kFloat8E5M2Fnuz, kFloat4E2M1};

TEST(NarrowTest, EveryNumberSurvivesAndTiesGoToTheEvenOne) {
  for (const DType dtype : kSignedFloats) {
    SCOPED_TRACE(DTypeName(dtype));
    for (uint16_t code = 0; code + 1 < 1 << (BitWidth(dtype) - 1); ++code) {
      const uint16_t next_code = code + 1;
      const double value = LoadNarrow(dtype, &code, 0);
      const double next = LoadNarrow(dtype, &next_code, 0);
      if (!std::isfinite(next)) break;
      const double middle = (value + next) / 2;
      ASSERT_LT(value, next);
      ASSERT_EQ(Through(dtype, -next), -next);
      ASSERT_EQ(Through(dtype, middle), code % 2 == 0 ? value : next);
      ASSERT_EQ(Through(dtype, std::nextafter(middle, 0)), value);
      ASSERT_EQ(Through(dtype, std::nextafter(middle, INFINITY)), next);
    }
  }
}

TEST(NarrowTest, TheEndsOfEachRange) {
  EXPECT_EQ(Through(kFloat16, 65519), 65504);
  EXPECT_EQ(Through(kFloat16, 65520), INFINITY);
  EXPECT_EQ(Through(kFloat16, 0x1p-24), 0x1p-24);
  EXPECT_EQ(Through(kBFloat16, -1e300), -INFINITY);
  EXPECT_EQ(Through(kFloat8E4M3Fn, 1e9), 448);
  EXPECT_EQ(Through(kFloat8E4M3Fnuz, -INFINITY), -240);
  EXPECT_EQ(Through(kFloat8E5M2, 1e9), 57344);
  EXPECT_EQ(Through(kFloat8E5M2, 1e9, {.saturate = false}), INFINITY);
  EXPECT_TRUE(std::isnan(Through(kFloat8E4M3Fn, 1e9, {.saturate = false})));
  EXPECT_FALSE(std::signbit(Through(kFloat8E5M2Fnuz, -0.0)));
  EXPECT_EQ(Through(kFloat4E2M1, 100), 6);
  EXPECT_TRUE(std::isnan(Through(kFloat16, NAN)));
}

TEST(NarrowTest, PowersOfTwoRoundAsAsked) {
  using enum Narrowing::Exponent;
  EXPECT_EQ(Through(kFloat8E8M0, 5, {.exponent = kUp}), 8);
  EXPECT_EQ(Through(kFloat8E8M0, 7, {.exponent = kDown}), 4);
  EXPECT_EQ(Through(kFloat8E8M0, 5, {.exponent = kNearest}), 4);
  EXPECT_EQ(Through(kFloat8E8M0, 6, {.exponent = kNearest}), 8);
  EXPECT_EQ(Through(kFloat8E8M0, 1e300), 0x1p127);
}

TEST(NarrowTest, IntegersWrap) {
  EXPECT_EQ(Through(kInt4, 9), -7);
  EXPECT_EQ(Through(kUint4, -1), 15);
  EXPECT_EQ(Through(kInt2, -2.5), -2);
  EXPECT_EQ(Through(kUint2, NAN), 0);
}

TEST(ConvertTest, GoesBetweenAnyTwoKindsOfNumber) {
  ASSERT_OK_AND_ASSIGN(const Tensor half,
                       ConvertTensor(Tensor::From<int32_t>({2}, {2049, -3}), kFloat16));
  ASSERT_OK_AND_ASSIGN(const Tensor bytes, ConvertTensor(half, kUint8));
  EXPECT_EQ(half.At<float>(0), 2048);
  EXPECT_THAT(bytes.values<uint8_t>(), testing::ElementsAre(255, 0));
  EXPECT_THAT(ConvertTensor(half, kString), IsError("cannot convert float16 to string"));
}

TEST(ContainerTest, NamesSayTheWholeType) {
  for (const char* name :
       {"optional<sequence<map<string,float16>>>", "map<int64,string>", "int2"}) {
    EXPECT_EQ(DTypeName(DTypeFromName(name).value()), name);
  }
  for (const char* name :
       {"sequence<optional<bool>>", "map<int64,map<string,bool>>", "sequence<bool"}) {
    EXPECT_EQ(DTypeFromName(name), std::nullopt) << name;
  }
}

TEST(ContainerTest, AClonePointsAtNothingOfTheOriginal) {
  const DType dtype = ContainerOf(Container::kSequence, kString);
  std::string text = "before";
  std::string_view view = text;
  ASSERT_OK_AND_ASSIGN(const Tensor sequence,
                       Tensor::FromItems(dtype, {Tensor(kString, {}, &view)}));
  ASSERT_OK_AND_ASSIGN(const Tensor clone, sequence.CloneSharingItems());
  EXPECT_TRUE(Identical(sequence, clone));
  text[0] = 'B';
  EXPECT_FALSE(Identical(sequence, clone));
  EXPECT_THAT(Tensor::FromItems(dtype, {Tensor::From<float>({}, {1})}),
              IsError("item 0: expected string, found float32"));
  EXPECT_THAT(Tensor::FromStrings({2}, {"a"}), IsError("expected 2 strings"));
}

}  // namespace
}  // namespace sluice

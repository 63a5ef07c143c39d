#include "runtime/tensor/tensor.h"

#include "runtime/tensor/buffer.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using ::testing::ElementsAre;

TEST(TensorTest, CopiesShareElementsAndClonesDoNot) {
  const Tensor tensor = Tensor::From<int32_t>({2, 2}, {1, 2, 3, 4});
  const Tensor flat = tensor.Reshaped({4});
  ASSERT_OK_AND_ASSIGN(const Tensor clone, tensor.Clone());
  EXPECT_TRUE(Identical(tensor, clone));
  tensor.data<int32_t>()[0] = 9;
  EXPECT_THAT(flat.values<int32_t>(), ElementsAre(9, 2, 3, 4));
  EXPECT_EQ(clone.At<double>(0), 1.0);
  EXPECT_FALSE(Identical(tensor, clone));
  EXPECT_EQ(tensor.TypeString(), "int32[2,2]");
}

TEST(TensorTest, AnEmptyTensorIsStillATensor) {
  EXPECT_FALSE(Tensor().has_data());
  EXPECT_TRUE(Tensor::Allocate(DType::kBool, {3, 0})->has_data());
}

TEST(TensorTest, RefusesImpossibleShapes) {
  EXPECT_THAT(Tensor::Allocate(DType::kFloat32, {2, -1}), IsError("[2,-1] has a negative"));
  EXPECT_THAT(Tensor::Allocate(DType::kFloat32, {0, 1LL << 40, 1LL << 40}), IsError("too large"));
  EXPECT_THAT(Tensor::Allocate(DType::kUint8, {1LL << 47}), IsError("cannot allocate"));
}

TEST(BufferTest, IsAlignedAndGrowsOnlyWhenNeeded) {
  Buffer buffer;
  for (int64_t size : {1, 1000, 3'000'001}) {
    ASSERT_OK(buffer.Reserve(size));
    std::byte* data = buffer.data();
    EXPECT_EQ(reinterpret_cast<uintptr_t>(data) % kAlignment, 0);
    std::fill_n(data, size, std::byte{1});
    ASSERT_OK(buffer.Reserve(size / 2));
    EXPECT_EQ(buffer.data(), data);
  }
}

TEST(BufferTest, ReusesFreedPagesOnlyInsideTheScope) {
  // New pages hold zeros.
  const auto leftover = [](int64_t freed, int64_t size) {
    std::fill_n(Buffer::Allocate(freed)->data(), freed, std::byte{7});
    const Buffer next = *Buffer::Allocate(size);
    return std::count(next.data(), next.data() + size, std::byte{7});
  };
  constexpr int64_t kSize = 1 << 20;
  {
    const ScopedBufferReuse reuse;
    // Under AddressSanitizer all buffers are on the heap.
    EXPECT_EQ(leftover(kSize, kSize - 9000), __has_feature(address_sanitizer) ? 0 : kSize - 9000);
    EXPECT_EQ(leftover(kSize, 2 * kSize), 0);
  }
  EXPECT_EQ(leftover(4 * kSize, 4 * kSize), 0);
}

TEST(BufferTest, SplitsAndJoinsFreedPages) {
  if (__has_feature(address_sanitizer)) GTEST_SKIP() << "all buffers are on the heap";
  constexpr int64_t kSize = 1 << 20;
  const ScopedBufferReuse reuse;
  std::byte* const start = Buffer::Allocate(3 * kSize)->data();
  Buffer parts[3];
  for (int i = 0; i < 3; ++i) {
    parts[i] = *Buffer::Allocate(kSize);
    ASSERT_EQ(parts[i].data(), start + i * kSize);
    std::fill_n(parts[i].data(), kSize, std::byte{7});
  }
  for (const int i : {0, 2, 1}) parts[i] = Buffer();
  const Buffer whole = *Buffer::Allocate(3 * kSize);
  EXPECT_EQ(std::count(whole.data(), whole.data() + whole.size(), std::byte{7}), 3 * kSize);
}

TEST(DTypeTest, NamesAndSizes) {
  EXPECT_EQ(DTypeFromName("uint16"), DTypeOf<uint16_t>());
  EXPECT_EQ(DTypeFromName("complex64"), std::nullopt);
  EXPECT_EQ(DTypeName(DTypeOf<bool>()), "bool");
  EXPECT_EQ(SizeOf(DType::kFloat64), 8);
}

}  // namespace
}  // namespace sluice

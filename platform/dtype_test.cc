#include "strake/platform/dtype.h"

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "strake/platform/testing/status.h"

namespace strake {
namespace {

using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::HasSubstr;

static_assert(kDTypeOf<bool> == DType::kBool);
static_assert(kDTypeOf<uint8_t> == DType::kU8);
static_assert(kDTypeOf<const int64_t> == DType::kS64);
static_assert(kDTypeOf<float> == DType::kF32);

// A float type cannot be added without its format.
static_assert(!dtype_internal::IsComplete({DType::kF16, "f16", "float16", 16,
                                           dtype_internal::Kind::kFloat}));

TEST(DTypeTest, NumbersAndNamesAreFrozen) {
  EXPECT_EQ(absl::StrJoin(kAllDTypes, " "),
            "bool s4 u4 s8 u8 s16 u16 s32 u32 s64 u64 f8e4m3fn f8e5m2 f16 bf16 "
            "f32 f64 f4e2m1 f8e8m0");
  for (int number = 1; number <= 19; ++number) {
    EXPECT_EQ(DTypeFromNumber(number), kAllDTypes[number - 1]);
  }
  for (const int number : {-1, 0, 20, 257}) {
    EXPECT_EQ(DTypeFromNumber(number), std::nullopt);
  }
}

TEST(DTypeTest, ParsesOurNamesAndNumPys) {
  for (const DType dtype : kAllDTypes) {
    EXPECT_THAT(ParseDType(DTypeName(dtype)), IsOkAndHolds(dtype));
  }
  EXPECT_THAT(ParseDType("Float16"), IsOkAndHolds(DType::kF16));
  EXPECT_THAT(ParseDType("bfloat16"), IsOkAndHolds(DType::kBF16));
  EXPECT_THAT(ParseDType("uint4"), IsOkAndHolds(DType::kU4));
  EXPECT_THAT(ParseDType("int64"), IsOkAndHolds(DType::kS64));
}

TEST(DTypeTest, AnUnknownNameListsTheTypes) {
  EXPECT_THAT(ParseDType("f33"),
              StatusIs(absl::StatusCode::kInvalidArgument,
                       AllOf(HasSubstr("\"f33\""), HasSubstr("bf16 f32"))));
}

TEST(DTypeTest, KnowsWidthsAndKinds) {
  EXPECT_EQ(BitWidth(DType::kS4), 4);
  EXPECT_EQ(BitWidth(DType::kBool), 8);
  EXPECT_TRUE(IsFloat(DType::kF8E5M2));
  EXPECT_TRUE(IsInteger(DType::kU4));
  EXPECT_FALSE(IsSignedInteger(DType::kU4));
  EXPECT_FALSE(IsInteger(DType::kBool));
}

}  // namespace
}  // namespace strake

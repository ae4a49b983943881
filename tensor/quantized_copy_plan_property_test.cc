// Random quantised copies against the scalar reference, on every SIMD target.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/thread_pool.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy/copy_checker.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/random_layouts.h"
#include "strake/tensor/internal/quant/reference.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_formats.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {
namespace {

using copy_internal::GuardedBytes;
using enum DType;

// The bytes of every part, each against a page that faults.
class Guarded {
 public:
  Guarded(const QuantizedLayout& layout, GuardedBytes::End end,
          float tensor_scale) {
    memory.tensor_scale = tensor_scale;
    for (const Part part : kParts) {
      if (const Layout* own = LayoutOf(layout, part)) {
        At(memory, part) =
            At(pages_, part).emplace(own->byte_size(), end).bytes();
      }
    }
  }

  void CopyFrom(const Guarded& other) const {
    for (const Part part : kParts)
      std::ranges::copy(At(other.memory, part), At(memory, part).begin());
  }
  QuantizedBytes bytes() const {
    return {memory.codes, memory.scales, memory.zero_points, memory.offsets,
            memory.tensor_scale};
  }

  Memory memory;

 private:
  QuantizedParts<std::optional<GuardedBytes>> pages_;
};

// Empty if each part has the same bits, NaN payloads aside.
std::string Difference(const QuantizedLayout& layout, const Memory& got,
                       const Memory& wanted) {
  for (const Part part : kParts) {
    const Layout* const own = LayoutOf(layout, part);
    if (own == nullptr || std::ranges::equal(At(got, part), At(wanted, part)))
      continue;
    const DType dtype = own->dtype();
    for (int64_t i = 0; i < own->byte_size() * 8 / BitWidth(dtype); ++i) {
      const ElementBits a = LoadElement(dtype, At(got, part).data(), i);
      const ElementBits b = LoadElement(dtype, At(wanted, part).data(), i);
      if (a == b ||
          (std::isnan(ToDouble(dtype, a)) && std::isnan(ToDouble(dtype, b))))
        continue;
      return absl::StrCat(NameOf(part), " at ", i, ": ", ToDouble(dtype, a),
                          " for ", ToDouble(dtype, b));
    }
  }
  return "";
}

// Returns the descriptions of the plans.
std::string ExpectLikeReference(RandomLayouts& random, RandomCopy copy) {
  static ThreadPool& pool = *new ThreadPool(3);
  SCOPED_TRACE(copy.ToString());
  const auto end =
      random.OneIn(2) ? GuardedBytes::End::kFront : GuardedBytes::End::kBack;
  const Guarded from(copy.from, end, copy.from_scale);
  const Guarded before(copy.to, end, copy.to_scale);
  const Guarded wanted(copy.to, end, copy.to_scale);
  const Guarded got(copy.to, end, copy.to_scale);
  random.Fill(copy.from, from.memory);
  random.Fill(copy.to, before.memory);
  wanted.CopyFrom(before);
  ReferenceWrite(ReferenceValues(copy.from, from.memory), copy.to, copy.options,
                 wanted.memory);
  std::string description;
  for (const std::string_view target : CopyPlan::SimdTargets()) {
    copy.options.simd_target = target;
    const auto plan =
        QuantizedCopyPlan::Create(copy.from, copy.to, copy.options);
    if (absl::IsUnimplemented(plan.status()) &&
        absl::StrContains(plan.status().message(), "line up"))
      return "";
    STRAKE_EXPECT_OK(plan);
    if (!plan.ok()) return "";
    got.CopyFrom(before);
    STRAKE_EXPECT_OK(plan->Run(from.bytes(), got.bytes(),
                               random.OneIn(2) ? &pool : nullptr));
    EXPECT_EQ(Difference(copy.to, got.memory, wanted.memory), "")
        << plan->Describe();
    description += plan->Describe();
  }
  return description;
}

TEST(QuantizedCopyPropertyTest, RandomCopiesMatchTheReference) {
  std::string routes;
  for (int seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomLayouts random(seed);
    routes += ExpectLikeReference(random,
                                  random.Copy(seed % 50 == 0 ? 150000 : 6000));
  }
  for (const char* stage :
       {"decode s8 to f32", "decode u8", "decode f32 to f32", "decode blocks",
        "unpack blocks", "encode to s4", "encode to u8", "encode to f32",
        "read them again", "measure in batches", "streaming",
        "on one thread"}) {
    EXPECT_TRUE(absl::StrContains(routes, stage)) << stage;
  }
}

TEST(QuantizedCopyPropertyTest, EveryFusedKernelMatchesTheReference) {
  RandomLayouts random(1);
  const DimVector dims = {1, 4352};
  std::vector<QuantizedLayout> sources;
  for (const GgufTypeInfo& info : GgufTypes()) {
    if (info.can_read && !info.dtype)
      sources.push_back(*GgufLayout(info.type, dims));
  }
  for (const DType codes : {kS4, kU4, kF4E2M1, kS8, kU8, kF8E4M3FN}) {
    sources.push_back(*GroupedLayout(codes, dims, {1, 32}, {.scales = kF16}));
    sources.push_back(
        *GroupedLayout(codes, dims, {2, 128}, {.zero_points = kU4}));
    sources.push_back(*GroupedLayout(codes, dims, {1, 64}, {.offsets = kBF16}));
  }
  for (const QuantizedLayout& from : sources) {
    for (const DType values : {kF32, kF16, kBF16}) {
      const int64_t cache_bytes = random.OneIn(2) ? 0 : 1 << 20;
      ExpectLikeReference(random,
                          {from,
                           {*Layout::RowMajor(values, dims)},
                           {.cache_sizes = {cache_bytes, cache_bytes}}});
    }
  }
}

TEST(QuantizedCopyPropertyTest, EncodersThatMeasureMatchTheReference) {
  RandomLayouts random(3);
  for (const DType scales : {kF32, kF16, kBF16, kF8E4M3FN, kF8E5M2, kF8E8M0}) {
    for (const DType codes : {kS4, kS8, kF4E2M1, kF8E4M3FN}) {
      for (const int64_t run : {16, 32, 48, 128}) {
        // Less than a batch, or some and a part of one.
        const DimVector dims = {random.OneIn(3) ? 1 : 5, 5 * run};
        EXPECT_THAT(
            ExpectLikeReference(
                random,
                {{*Layout::RowMajor(kF32, dims)},
                 *GroupedLayout(codes, dims, {1, run}, {.scales = scales}),
                 {.scales = random.OneIn(2) ? ScaleRule::kLargestMagnitude
                                            : ScaleRule::kPowerOfTwo}}),
            testing::HasSubstr("measure in batches"));
      }
    }
  }
}

TEST(QuantizedCopyPropertyTest, OnlyTilesThatNeedNoBufferOutgrowOne) {
  RandomLayouts random(4);
  const DimVector dims = {35, 512};
  const QuantizedLayout plain = {*Layout::RowMajor(kF32, dims)};
  const QuantizedLayout blocks = *GgufLayout(GgufType::kQ4_0, dims);
  const QuantizedLayout groups = *GroupedLayout(kS4, dims, {1, 32});
  const auto has_large_tiles = [&](const QuantizedLayout& from,
                                   const QuantizedLayout& to) {
    const QuantizedCopyOptions options = {
        .scales = to.scales ? ScaleRule::kLargestMagnitude : ScaleRule::kGiven,
        .cache_sizes = {0, 0}};
    return absl::StrContains(ExpectLikeReference(random, {from, to, options}),
                             "tiles of 32x512");
  };
  EXPECT_TRUE(has_large_tiles(plain, blocks));
  EXPECT_TRUE(has_large_tiles(plain, groups));
  EXPECT_TRUE(has_large_tiles(*GroupedLayout(kS8, dims, {1, 32}), plain));
  EXPECT_FALSE(has_large_tiles(blocks, groups));
  EXPECT_FALSE(has_large_tiles(*GgufLayout(GgufType::kQ6_K, dims), plain));
}

TEST(QuantizedCopyPropertyTest, ThreadsShareOneLargeGroup) {
  RandomLayouts random(2);
  const DimVector dims = {70, 3001};
  for (const DimVector& group : {dims, DimVector{70, 1}, DimVector{1, 3001}}) {
    ExpectLikeReference(random,
                        {{*Layout::RowMajor(kBF16, dims)},
                         *GroupedLayout(kU8, dims, group, {.zero_points = kU8}),
                         {.scales = ScaleRule::kMinMax}});
  }
}

// Whatever a repack accepts keeps every value.
TEST(QuantizedCopyPropertyTest, RepackingLosesNothing) {
  int accepted = 0;
  int from_blocks = 0;
  for (int seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    RandomLayouts random(seed);
    const RandomCopy copy = random.Repack();
    SCOPED_TRACE(copy.ToString());
    const auto plan =
        QuantizedCopyPlan::Create(copy.from, copy.to, copy.options);
    if (!plan.ok()) continue;
    ++accepted;
    from_blocks += absl::StrContains(plan->Describe(), "unpack blocks") ? 1 : 0;
    const Guarded from(copy.from, GuardedBytes::End::kBack, 1);
    const Guarded to(copy.to, GuardedBytes::End::kBack, 1);
    random.Fill(copy.from, from.memory);
    STRAKE_ASSERT_OK(plan->Run(from.bytes(), to.bytes()));
    const std::vector<float> before = ReferenceValues(copy.from, from.memory);
    const std::vector<float> after = ReferenceValues(copy.to, to.memory);
    for (size_t i = 0; i < before.size(); ++i) {
      // ggml alone reads the exponent 255 as a number.
      const bool has_no_match =
          copy.from.blocks == GgufType::kMxfp4
              ? std::isnan(after[i])
              : std::isnan(before[i]) && (std::isnan(after[i]) ||
                                          copy.to.blocks == GgufType::kMxfp4);
      if (before[i] != after[i] && !has_no_match)
        FAIL() << i << ": " << before[i] << " became " << after[i];
    }
  }
  EXPECT_GT(accepted, 120);
  EXPECT_GT(from_blocks, 8);
}

}  // namespace
}  // namespace strake::quant_internal

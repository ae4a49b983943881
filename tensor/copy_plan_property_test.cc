// Seeded random copies against the scalar reference. CheckCopy() runs each on
// every SIMD target, between guard pages.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <numeric>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/thread_pool.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy/copy_checker.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using copy_internal::CheckCopy;
using copy_internal::CopyCheck;

// --gtest_random_seed=N explores further copies.
uint64_t FirstSeed() {
  return uint64_t{1'000'000} * GTEST_FLAG_GET(random_seed);
}

class RandomCopy {
 public:
  explicit RandomCopy(uint64_t seed) : seed_(seed), random_(seed) {}

  // With about `size` elements at most.
  CopyCheck Make(int64_t size) {
    const DimVector dims = MakeDims(size);
    const DType from = MakeDType();
    const DType to = OneIn(2) ? from : MakeDType();
    CopyCheck check = {.from = MakeLayout(from, dims, /*is_source=*/true),
                       .to = MakeLayout(to, dims, /*is_source=*/false),
                       .seed = seed_};
    CopyOptions& options = check.options;
    if (OneIn(6)) options.source_scaling = MakeSourceScaling(dims);
    if (OneIn(6)) options.destination_scaling = MakeScaling(to, dims);
    if (OneIn(2)) options.padding_value = Pick<double>({1, -3.5, 1e9});
    options.source_starts_mid_byte = BitWidth(from) == 4 && OneIn(3);
    options.destination_starts_mid_byte = BitWidth(to) == 4 && OneIn(3);
    // Small caches bring prefetching and streaming to small copies.
    if (!OneIn(3)) options.cache_sizes.core_bytes = 0;
    if (OneIn(2)) options.cache_sizes.shared_bytes = 0;
    return check;
  }

  DestinationScaling MakeScaling(DType to, const DimVector& dims) {
    DestinationScaling step = {.axis = MakeAxis(dims)};
    step.scales = MakeList<float>(dims, step.axis, {1, 0.5f, 4, 0.3f, -7.1f});
    if (OneIn(4)) {
      // These scales, or their reciprocals, are subnormal or overflow.
      step.scales = MakeList<float>(
          dims, step.axis, {0x1p-149f, 0x1p-127f, 0x1p126f, -0x1p127f});
    }
    if (OneIn(4)) step.scales[Below(std::ssize(step.scales))] = 0;
    if (IsInteger(to) && !OneIn(3)) {
      step.zero_points = MakeList<int32_t>(
          dims, step.axis, {0, 3, -200, 200, INT32_MIN, INT32_MAX});
      for (int32_t& point : step.zero_points) {
        point = static_cast<int32_t>(ToInt64(to, FromInt64(to, point)));
      }
    }
    return step;
  }

  SourceScaling MakeSourceScaling(const DimVector& dims) {
    SourceScaling step = {.axis = MakeAxis(dims)};
    step.scales = MakeList<float>(dims, step.axis, {1, 0.25f, 0.017f, -3, 0});
    if (OneIn(3)) return step;
    step.offsets = MakeList<float>(dims, step.axis, {0, 128, -0.5f, 103.53f});
    return step;
  }

 private:
  int64_t Below(int64_t limit) {
    return static_cast<int64_t>(random_() % limit);
  }
  bool OneIn(int64_t count) { return Below(count) == 0; }

  template <typename T>
  T Pick(std::initializer_list<T> values) {
    return values.begin()[Below(std::ssize(values))];
  }

  int MakeAxis(const DimVector& dims) {
    const int64_t rank = std::ssize(dims);
    return rank == 0 ? 0 : static_cast<int>(Below(2 * rank) - rank);
  }

  template <typename T>
  std::vector<T> MakeList(const DimVector& dims, int axis,
                          std::initializer_list<T> values) {
    if (axis < 0) axis += static_cast<int>(dims.size());
    std::vector<T> list(dims.empty() || OneIn(2) ? 1 : dims[axis]);
    for (T& value : list) value = Pick(values);
    return list;
  }

  DType MakeDType() {
    using enum DType;
    return OneIn(2) ? Pick({kU8, kF16, kF32, kF32, kS64})
                    : kAllDTypes[Below(std::ssize(kAllDTypes))];
  }

  DimVector MakeDims(int64_t size) {
    DimVector dims(Pick({0, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 7, kMaxRank}));
    for (int64_t& dim : dims) {
      dim = dims.size() == kMaxRank
                ? 1 + Below(3)
                : Pick<int64_t>({1 + Below(4), 1 + Below(20), 1 + Below(140),
                                 int64_t{2} << Below(10)});
      if (&dim == &dims.back() && !OneIn(3)) dim = size - Below(size / 2 + 1);
      dim = std::min(dim, size);
      size /= dim;
    }
    std::shuffle(dims.begin(), dims.end(), random_);
    return dims;
  }

  // Any order of axes and blocks; at times with gaps, reversals or broadcasts.
  Layout MakeLayout(DType dtype, const DimVector& dims, bool is_source) {
    DimVector counts = dims;
    std::vector<Layout::Block> blocks;
    const int64_t block_count = dims.empty() ? 0 : Pick({0, 0, 0, 1, 1, 2, 3});
    for (int64_t i = 0, padding = 1; i < block_count && padding < 8; ++i) {
      const int axis = static_cast<int>(Below(std::ssize(dims)));
      const int64_t size =
          Pick({2, 3, 4, 5, 7, 8, 12, 16, 16, 16, 32, 64, 100});
      blocks.push_back({axis, size, 0});
      padding *= (size + counts[axis] - 1) / counts[axis];
      counts[axis] = (counts[axis] + size - 1) / size;
    }

    const bool is_dense = OneIn(2);
    int64_t span = 1;
    const auto next_stride = [&](int64_t count) {
      if (!is_dense && is_source && OneIn(8)) return Below(2) * (span / 2);
      if (!is_dense && OneIn(3)) span += 1 + Below(3);
      const int64_t stride = !is_dense && OneIn(4) ? -span : span;
      span *= count;
      return stride;
    };
    // Innermost first. Tags keep the blocks inside, but a layout need not.
    DimVector strides(dims.size());
    std::vector<std::pair<int64_t*, int64_t>> digits;
    for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
      digits.emplace_back(&block->stride, block->size);
    }
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      digits.emplace_back(&strides[axis], counts[axis]);
    }
    if (!OneIn(4)) {
      std::shuffle(digits.begin() + (OneIn(4) ? 0 : std::ssize(blocks)),
                   digits.end(), random_);
    }
    for (const auto& [stride, count] : digits) *stride = next_stride(count);
    Layout layout = Layout::Blocked(dtype, dims, strides, blocks).value();
    if (is_dense || digits.empty() || !OneIn(3)) return layout;

    // A shorter stride slides a window over a source, or reaches into the gaps
    // of a destination.
    int64_t& stride = *digits[Below(std::ssize(digits))].first;
    stride = OneIn(2) ? Below(5) : Below(std::abs(stride) + 1);
    Layout tangled = Layout::Blocked(dtype, dims, strides, blocks).value();
    return is_source || !tangled.OverlapsItself() ? tangled : layout;
  }

  uint64_t seed_;
  std::mt19937_64 random_;
};

TEST(CopyPlanPropertyTest, SmallCopiesMatchTheReference) {
  for (uint64_t i = 0; i < 3000; ++i) {
    STRAKE_ASSERT_OK(
        CheckCopy(RandomCopy(FirstSeed() + i).Make(int64_t{8} << i % 9)));
  }
}

TEST(CopyPlanPropertyTest, TiledCopiesMatchTheReferenceOnAnyThreadCount) {
  std::array pools = {ThreadPool(1), ThreadPool(2), ThreadPool(5)};
  for (uint64_t i = 0; i < 160; ++i) {
    CopyCheck check = RandomCopy(FirstSeed() + i).Make(16'000 << i % 4);
    check.parallel_for = &pools[i % pools.size()];
    STRAKE_ASSERT_OK(CheckCopy(check));
  }
}

// The kernels' edges: every count around a block and a vector.
TEST(CopyPlanPropertyTest, TransposesOfEverySmallSizeMatchTheReference) {
  const std::array sizes = {2, 3, 4, 5, 8, 9, 15, 16, 17, 32, 33, 64, 67, 130};
  for (const DType dtype :
       {DType::kU8, DType::kF16, DType::kF32, DType::kU64}) {
    for (const int64_t rows : sizes) {
      for (const int64_t columns : sizes) {
        STRAKE_ASSERT_OK(
            CheckCopy({.from = *Layout::RowMajor(dtype, {rows, columns}),
                       .to = *Layout::FromTag(dtype, {rows, columns}, "ba")}));
      }
    }
  }
}

// Rows that adjoin share a cache line, unless the span starts at one.
TEST(CopyPlanPropertyTest, TransposesIntoWholeLinesMatchTheReference) {
  ThreadPool pool(3);
  uint64_t seed = FirstSeed();
  for (const DType dtype :
       {DType::kU8, DType::kF16, DType::kF32, DType::kU64}) {
    for (const int64_t lines : {2, 3, 7}) {
      for (const int64_t pixels : {64, 257, 530}) {
        const DimVector dims = {pixels == 64 ? 5 : 2,
                                lines * 512 / BitWidth(dtype), 1, pixels};
        CopyCheck check = {.from = *Layout::FromTag(dtype, dims, "nchw"),
                           .to = *Layout::FromTag(dtype, dims, "nhwc"),
                           .seed = ++seed,
                           .parallel_for = &pool};
        if (seed % 2 == 0) check.options.cache_sizes = {0, 0};
        STRAKE_ASSERT_OK(CheckCopy(check));
      }
    }
  }
}

// Columns that are far apart, that overlap and that run backwards.
TEST(CopyPlanPropertyTest, NarrowingTransposesMatchTheReference) {
  using enum DType;
  uint64_t seed = FirstSeed();
  for (const DType to : {kF16, kBF16, kS8, kU8}) {
    for (const int64_t columns : {32, 59, 150}) {
      for (const int64_t rows : {16, 37, 300}) {
        for (const int64_t stride :
             {rows, -rows - 1, int64_t{1}, int64_t{-1}}) {
          const DimVector dims = {2, rows, columns};
          CopyCheck check = {
              .from = *Layout::Strided(kF32, dims, {3, 1, stride}),
              .to = *Layout::RowMajor(to, dims),
              .seed = ++seed};
          if (IsInteger(to) && seed % 3 != 0) {
            check.options.destination_scaling =
                RandomCopy(seed).MakeScaling(to, dims);
          }
          STRAKE_ASSERT_OK(CheckCopy(check));
        }
      }
    }
  }
}

// Thin, padded and two-level tiles, which load and store past their rows.
TEST(CopyPlanPropertyTest, NarrowAndBlockedLayoutsMatchTheReference) {
  const std::array tags = {"nchw",    "nhwc",    "nChw4c",      "nChw8c",
                           "nChw64c", "NC1HWC0", "OIhw4i16o4i", "OIhw8i16o2i"};
  uint64_t seed = FirstSeed();
  for (const DType dtype : {DType::kU8, DType::kF16, DType::kF32}) {
    for (const char* from : tags) {
      for (const char* to : tags) {
        for (const DimVector& dims :
             {DimVector{1, 3, 7, 41}, DimVector{2, 6, 5, 13},
              DimVector{32, 32, 3, 3}}) {
          STRAKE_ASSERT_OK(
              CheckCopy({.from = *Layout::FromTag(dtype, dims, from),
                         .to = *Layout::FromTag(dtype, dims, to),
                         .options = {.padding_value = 7},
                         .seed = ++seed}));
        }
      }
    }
  }
}

// Blocks of 8 and 16 narrow elements, and four-bit ones that stay in pairs, are
// parted or only widen.
TEST(CopyPlanPropertyTest, BlocksOfNarrowTypesMatchTheReference) {
  using enum DType;
  const std::array types = {
      std::pair(kU8, kU8),   std::pair(kF16, kF16), std::pair(kU4, kU4),
      std::pair(kS4, kS8),   std::pair(kS4, kU8),   std::pair(kU4, kF16),
      std::pair(kBF16, kS4), std::pair(kF32, kS8),  std::pair(kF8E5M2, kBF16)};
  const std::array tags = {"nchw",    "nhwc",     "nChw4c",     "nChw8c",
                           "nChw16c", "OIhw8i8o", "OIhw16i16o", "hwio"};
  const std::array shapes = {DimVector{2, 21, 5, 14}, DimVector{32, 48, 3, 3},
                             DimVector{24, 136, 1, 1}};
  uint64_t seed = FirstSeed();
  for (const auto& [from_type, to_type] : types) {
    for (const char* from : tags) {
      for (const char* to : tags) {
        const DimVector& dims = shapes[++seed % shapes.size()];
        CopyCheck check = {.from = *Layout::FromTag(from_type, dims, from),
                           .to = *Layout::FromTag(to_type, dims, to),
                           .options = {.padding_value = 7},
                           .seed = seed};
        if (seed % 5 == 0)
          check.options.source_scaling =
              RandomCopy(seed).MakeSourceScaling(dims);
        STRAKE_ASSERT_OK(CheckCopy(check));
      }
    }
  }
}

// Each way to lay out pixels, with rows around the length of a shuffle.
TEST(CopyPlanPropertyTest, PixelsMatchTheReference) {
  std::mt19937_64 random(FirstSeed());
  const auto pick = [&](std::initializer_list<int64_t> values) {
    return values.begin()[random() % values.size()];
  };
  const std::array dtypes = {DType::kU8, DType::kU8, DType::kF16, DType::kF32};
  const std::array tags = {"nhwc", "nchw", "nChw4c"};
  for (uint64_t i = 0; i < 900; ++i) {
    const DimVector dims = {1, pick({1, 2, 3, 3, 4, 5}), pick({1, 2, 19, 67}),
                            pick({16, 17, 23, 64, 70, 131})};
    const int64_t pixel = dims[1] + pick({0, 0, 1, 4});
    int64_t across = pixel * pick({1, 1, -1, 0});
    int64_t down = pixel * std::max<int64_t>(dims[3], 70) * pick({1, 1, -1, 0});
    if (pick({0, 0, 1}) == 1) std::swap(across, down);
    const DType from = dtypes[i % dtypes.size()];
    CopyCheck check = {.from = *Layout::Strided(
                           from, dims, {0, pick({1, 1, -1, 0}), down, across}),
                       .to = *Layout::FromTag(i % 5 == 0 ? DType::kS8 : from,
                                              dims, tags[i % tags.size()]),
                       .options = {.padding_value = 7},
                       .seed = i};
    if (i % 7 == 0)
      check.options.source_scaling = RandomCopy(i).MakeSourceScaling(dims);
    STRAKE_ASSERT_OK(CheckCopy(check));
  }
}

// A quarter turn each way, large enough for the kernels that rotate.
TEST(CopyPlanPropertyTest, TurnedPicturesMatchTheReference) {
  using enum DType;
  uint64_t seed = FirstSeed();
  const DimVector dims = {1, 3, 70, 131};
  for (const auto& [from, to] : {std::pair(kU8, kU8),
                                 {kU8, kF32},
                                 {kF16, kF16},
                                 {kF16, kS8},
                                 {kF32, kF32}}) {
    for (const char* tag : {"nhwc", "nchw", "nChw4c"}) {
      for (const int64_t pixel : {3, -3, 4, -4}) {
        const int64_t channel = ++seed % 3 == 0 ? -1 : 1;
        CopyCheck check = {.from = *Layout::Strided(
                               from, dims, {0, channel, pixel, -70 * pixel}),
                           .to = *Layout::FromTag(to, dims, tag),
                           .options = {.padding_value = 7},
                           .seed = seed};
        if (from != to)
          check.options.source_scaling =
              RandomCopy(seed).MakeSourceScaling(dims);
        STRAKE_ASSERT_OK(CheckCopy(check));
      }
    }
  }
}

// Runs of a piece to a few lines change places, within the caches and past
// them.
TEST(CopyPlanPropertyTest, TransposedRunsMatchTheReference) {
  uint64_t seed = FirstSeed();
  for (const DType to : {DType::kF16, DType::kF32, DType::kS8}) {
    for (const int64_t run : {8, 16, 24, 32, 64, 72, 256, 1100}) {
      for (const bool streams : {false, true}) {
        const DimVector dims = {1, 37, run > 256 ? 2 : 7, run};
        CopyCheck check = {.from = *Layout::RowMajor(DType::kF16, dims),
                           .to = *Layout::FromTag(to, dims, "acbd"),
                           .seed = ++seed};
        if (streams) check.options.cache_sizes = {0, 0};
        if (to == DType::kS8)
          check.options.destination_scaling =
              RandomCopy(seed).MakeScaling(to, dims);
        STRAKE_ASSERT_OK(CheckCopy(check));
      }
    }
  }
}

// Runs that start and end on either half of a byte, with and without a
// transpose.
TEST(CopyPlanPropertyTest, FourBitRunsMatchTheReference) {
  using enum DType;
  uint64_t seed = FirstSeed();
  for (const auto& [from, to] :
       {std::pair(kU4, kU4), {kS4, kS8}, {kS4, kF16}, {kF32, kS4}}) {
    for (const DimVector& dims : {DimVector{18, 34}, DimVector{17, 16},
                                  DimVector{6, 601}, DimVector{4, 530}}) {
      for (const char* tag : {"ab", "ba", "aB64b", "Ab32a"}) {
        for (const int halves : {0, 1, 2}) {
          CopyCheck check = {.from = *Layout::RowMajor(from, dims),
                             .to = *Layout::FromTag(to, dims, tag),
                             .options = {.padding_value = 5,
                                         .source_starts_mid_byte =
                                             halves == 1 && BitWidth(from) == 4,
                                         .destination_starts_mid_byte =
                                             halves == 2 && BitWidth(to) == 4},
                             .seed = ++seed};
          if (to == kF16)
            check.options.source_scaling =
                RandomCopy(seed).MakeSourceScaling(dims);
          STRAKE_ASSERT_OK(CheckCopy(check));
        }
      }
    }
  }
}

// Numbers on and next to a tie at every place, where rounding twice would show.
TEST(CopyPlanPropertyTest, WideTypesRoundOnlyOnce) {
  using enum DType;
  for (const DType from : {kS32, kU32, kS64, kU64, kF64}) {
    std::vector<ElementBits> values;
    for (int top = IsFloat(from) ? -152 : 0;
         top < (IsFloat(from) ? 130 : BitWidth(from)); ++top) {
      for (const int tie : {1, 2, 3, 4, 8, 11, 15, 24, 53}) {
        for (const int near : {-1, 0, 1}) {
          if (IsFloat(from)) {
            values.push_back(
                FromDouble(from, std::ldexp(top % 2 == 0 ? 1 : -1, top) *
                                     (1 + std::ldexp(1, -tie))) +
                near);
          } else if (tie <= top) {
            values.push_back((uint64_t{1} << top) +
                             (uint64_t{1} << (top - tie)) + near);
            values.push_back(0 - values.back());
          }
        }
      }
    }
    const int64_t count = std::ssize(values);
    std::vector<std::byte> bytes(count * BitWidth(from) / 8);
    for (int64_t i = 0; i < count; ++i)
      StoreElement(from, bytes.data(), i, values[i]);
    for (const DType to : kAllDTypes) {
      STRAKE_ASSERT_OK(CheckCopy({.from = *Layout::RowMajor(from, {count}),
                                  .to = *Layout::RowMajor(to, {count}),
                                  .source = bytes}));
    }
  }
}

TEST(CopyPlanPropertyTest, EveryPairOfTypesMatchesTheReferenceWithEachScaling) {
  uint64_t seed = FirstSeed();
  for (const DType from : kAllDTypes) {
    for (const DType to : kAllDTypes) {
      for (int steps = 0; steps < 16; ++steps) {
        // Lines that end within a group, and within a block.
        const DimVector dims = {steps < 8 ? 19 : 5, steps < 8 ? 21 : 118};
        CopyCheck check = {.from = *Layout::RowMajor(from, dims),
                           .to = *Layout::RowMajor(to, dims),
                           .seed = ++seed};
        RandomCopy random(seed);
        if (steps % 2 != 0) {
          check.options.source_scaling = random.MakeSourceScaling(dims);
        }
        if (steps / 2 % 2 != 0) {
          check.options.destination_scaling = random.MakeScaling(to, dims);
        }
        STRAKE_ASSERT_OK(CheckCopy(check));
      }
    }
  }
}

// Long runs of bytes are looked up in tables, where those fit.
TEST(CopyPlanPropertyTest, BytesThatShiftMatchTheReference) {
  using enum DType;
  std::vector<std::byte> values(257);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<std::byte>(i);
  for (const DType from : {kU8, kS8}) {
    for (const DType to : {kU8, kS8, kBool, kF8E4M3FN}) {
      for (const float scale : {0.125f, 1.0f, 2.0f, 32.0f, -2.0f}) {
        for (const int shift : {0, 3, 128}) {
          CopyCheck check = {
              .from = *Layout::Strided(from, {3, 1500}, {1501, 1}),
              .to = *Layout::RowMajor(to, {3, 1500}),
              .source = values};
          check.options.destination_scaling = {
              .scales = {scale},
              .zero_points = {IsInteger(to) && shift == 3 ? shift : 0}};
          if (shift == 128) check.options.source_scaling = {.offsets = {128}};
          STRAKE_ASSERT_OK(CheckCopy(check));
        }
      }
    }
  }
}

// One NaN or huge value sends all around it down a slower way, so they are also
// left out.
void ExpectConvertsToEveryType(DType from, std::vector<ElementBits> values) {
  for (const double limit : {0x1p99, 0x1p14, 0.0}) {
    const int64_t count = std::ssize(values);
    std::vector<std::byte> source((count * BitWidth(from) + 7) / 8);
    for (int64_t i = 0; i < count; ++i)
      StoreElement(from, source.data(), i, values[i]);
    for (const DType to : kAllDTypes) {
      STRAKE_ASSERT_OK(CheckCopy({.from = *Layout::RowMajor(from, {count}),
                                  .to = *Layout::RowMajor(to, {count}),
                                  .source = source}));
    }
    std::erase_if(values, [&](ElementBits bits) {
      return !(std::abs(ToDouble(from, bits)) < limit);
    });
  }
}

TEST(CopyPlanPropertyTest, EveryValueOfUpTo16BitsConvertsToEveryType) {
  for (const DType from : kAllDTypes) {
    if (BitWidth(from) > 16) continue;
    std::vector<ElementBits> values(size_t{1} << BitWidth(from));
    std::iota(values.begin(), values.end(), 0);
    ExpectConvertsToEveryType(from, std::move(values));
  }
}

// Each sign, exponent and leading fraction, on and next to every tie.
TEST(CopyPlanPropertyTest, F32RoundsLikeTheReferenceAtEveryTie) {
  std::vector<ElementBits> values;
  for (uint32_t high = 0; high < (1u << 14); ++high) {
    for (const uint32_t low : {0x0u, 0x1000u, 0x3000u, 0x8000u, 0x18000u}) {
      for (const uint32_t near : {~0u, 0u, 1u}) {
        values.push_back((high << 18) + low + near);
      }
    }
  }
  ExpectConvertsToEveryType(DType::kF32, std::move(values));
}

}  // namespace
}  // namespace strake

// Two-tap filters resize along the row first, so that their cost follows the
// picture's size and not the frame's. Gather instructions are slow on most
// processors, so the samples come from byte shuffles that the plan worked out.
//
// Each lane does the same integer or unfused f32 steps in the same order, so
// the bits do not depend on the target.

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#define STRAKE_SIMD_WITH_AVX512
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/simd_targets.h"
#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/internal/image/row_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/tensor/internal/image/area_kernel-inl.h"
#include "strake/tensor/internal/image/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::image_internal::HWY_NAMESPACE {
namespace {

// Highway's stand-ins for the missing instruction are slower than scalar code.
#if HWY_TARGET == HWY_SSE2 || HWY_TARGET == HWY_EMU128
constexpr decltype(Kernels::shuffle_columns) ShuffleColumns = nullptr;
#else

constexpr int64_t kLineBytes = 64;

template <class D>
HWY_INLINE hn::Vec<D> LoadWindows(D d, const uint8_t* row,
                                  const int32_t* starts) {
  constexpr int64_t kCount = HWY_MAX_LANES_D(D) / kWindowBytes;
  if constexpr (kCount == 1) {
    return hn::LoadU(d, row + *starts);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadWindows(half, row, starts + kCount / 2),
                       LoadWindows(half, row, starts));
  }
}

// A loop over the windows would cost as much as their shuffles. Up to this many
// are unrolled, which covers RGB shrunk to a quarter.
constexpr int kMostUnrolled = 6;

// `kWindows` is the table's count of windows, or 0 for any.
template <int kCount, int kWindows>
void ShuffleColumnsOf(int spacing, const ShuffleTable& table,
                      const uint8_t* row, int64_t ahead, ComponentRow* to) {
  const ByteTag bytes;
  const PairTag pairs;
  const int64_t windows = kWindows != 0 ? kWindows : table.window_count;
  const auto next_component = hn::Set(bytes, static_cast<uint8_t>(spacing));
  const int32_t* starts = table.window_starts;
  const uint8_t* vectors = table.vectors;
  const int64_t end = table.block_count * kValues;
  for (int64_t x = 0; x < end; x += kValues) {
    const uint8_t* const block = row + *starts;
    auto first = hn::Zero(bytes);
    auto second = first;
    auto third = first;
#pragma GCC unroll 6
    for (int64_t window = 0; window < windows; ++window) {
      if (const int64_t at = window * kVectorBytes; at % kLineBytes == 0) {
        Prefetch(block, ahead + at);
      }
      const auto samples = LoadWindows(bytes, row, starts);
      starts += kVectorBytes / kWindowBytes;
      auto indices = hn::Load(bytes, vectors + (2 + window) * kVectorBytes);
      const auto pick = [&](hn::Vec<ByteTag>& picked) HWY_ATTR {
        picked = hn::Or(picked, hn::TableLookupBytesOr0(samples, indices));
        indices = hn::Add(indices, next_component);
      };
      pick(first);
      if constexpr (kCount > 1) pick(second);
      if constexpr (kCount > 2) pick(third);
    }
    const auto near_weights = hn::BitCast(pairs, hn::Load(bytes, vectors));
    const auto far_weights =
        hn::BitCast(pairs, hn::Load(bytes, vectors + kVectorBytes));
    vectors += (2 + windows) * kVectorBytes;
    const auto store = [&](hn::Vec<ByteTag> picked, int component) HWY_ATTR {
      const auto pair = hn::BitCast(pairs, picked);
      const auto sum =
          hn::Add(hn::MulHigh(hn::ShiftLeft<8>(pair), near_weights),
                  hn::MulHigh(pair, far_weights));
      hn::Store(hn::BitCast(ValueTag(), sum), ValueTag(),
                to[component].values + x);
    };
    store(first, 0);
    if constexpr (kCount > 1) store(second, 1);
    if constexpr (kCount > 2) store(third, 2);
  }
}

template <int... kWindows>
constexpr auto ShufflesByWindows(std::integer_sequence<int, kWindows...>) {
  return std::array{std::array{ShuffleColumnsOf<1, kWindows>,
                               ShuffleColumnsOf<2, kWindows>,
                               ShuffleColumnsOf<3, kWindows>}...};
}

void ShuffleColumns(const Group& group, const ShuffleTable& table,
                    const uint8_t* row, int64_t ahead, ComponentRow* to) {
  static constexpr auto kShuffles =
      ShufflesByWindows(std::make_integer_sequence<int, kMostUnrolled + 1>());
  const int64_t windows = table.window_count;
  kShuffles[windows <= kMostUnrolled ? windows : 0][group.count - 1](
      group.spacing, table, row, ahead, to);
}

#endif

void PickColumns(const Group& group, std::span<const ColumnTap> taps,
                 const uint8_t* row, ComponentRow* to) {
  for (int i = 0; i < group.count; ++i) {
    const uint8_t* const samples = row + i * group.spacing;
    int16_t* value = to[i].values;
    for (const ColumnTap& tap : taps) {
      const uint32_t near = samples[tap.near_byte];
      const uint32_t pair = near | samples[tap.far_byte] << 8;
      *value++ = static_cast<int16_t>(((near << 8) * tap.near_weight >> 16) +
                                      (pair * tap.far_weight >> 16));
    }
  }
}

template <bool kBlends>
class Blender {
 public:
  explicit Blender(const RowPair& rows)
      : first_(rows.first),
        second_(rows.second),
        weight_(hn::Set(ValueTag(), rows.second_weight)) {}

  HWY_INLINE Values At(int64_t x) const {
    const Values first = hn::Load(ValueTag(), first_ + x);
    if constexpr (!kBlends) return first;
    const Values rise = hn::Sub(hn::Load(ValueTag(), second_ + x), first);
    return hn::Add(first, hn::MulFixedPoint15(rise, weight_));
  }

 private:
  const int16_t* first_;
  const int16_t* second_;
  Values weight_;
};

// Drops the fractions, and clamps to 0..255.
template <int kBits>
HWY_INLINE void StoreLevels(Values low, Values high, uint8_t* to) {
  hn::StoreU(hn::OrderedDemote2To(ByteTag(), hn::ShiftRight<kBits>(low),
                                  hn::ShiftRight<kBits>(high)),
             ByteTag(), to);
}

template <bool kBlends>
void MakeUnmixed(const PixelRow& row) {
  const Values half = hn::Set(ValueTag(), 1 << (kFractionBits - 1));
  for (int i = 0; i < row.channel_count; ++i) {
    const Blender<kBlends> component(row.components[i]);
    uint8_t* const to = row.channels[i];
    for (int64_t x = 0, width = row.width; x < width; x += 2 * kValues) {
      StoreLevels<kFractionBits>(hn::Add(component.At(x), half),
                                 hn::Add(component.At(x + kValues), half),
                                 to + x);
    }
  }
}

template <bool kBlends, ColorMix::Kind kKind>
void MakeMixed(const ColorMix mix, const PixelRow row) {
  const Blender<kBlends> first(row.components[0]);
  const Blender<kBlends> second(row.components[1]);
  const Blender<kBlends> third(row.components[2]);
  const auto mixed = [&](int64_t x) HWY_ATTR {
    const auto term = [&](Values values, int channel, int component) HWY_ATTR {
      return hn::MulFixedPoint15(
          values, hn::Set(ValueTag(), mix.factors[channel][component]));
    };
    const Values shared = term(first.At(x), 0, 0);
    const Values u = second.At(x);
    const Values v = third.At(x);
    const auto sum = [&](int channel, Values terms) HWY_ATTR {
      return hn::Add(hn::Add(shared, hn::Set(ValueTag(), mix.biases[channel])),
                     terms);
    };
    if constexpr (kKind == ColorMix::Kind::kGrey) {
      return std::array{sum(0, hn::Add(term(u, 0, 1), term(v, 0, 2)))};
    } else {
      return std::array{sum(0, term(v, 0, 2)),
                        sum(1, hn::Add(term(u, 1, 1), term(v, 1, 2))),
                        sum(2, term(u, 2, 1))};
    }
  };
  for (int64_t x = 0; x < row.width; x += 2 * kValues) {
    const auto low = mixed(x);
    const auto high = mixed(x + kValues);
    StoreLevels<ColorMix::kSumBits>(low[0], high[0], row.channels[0] + x);
    if constexpr (kKind != ColorMix::Kind::kGrey) {
      StoreLevels<ColorMix::kSumBits>(low[1], high[1], row.channels[1] + x);
      StoreLevels<ColorMix::kSumBits>(low[2], high[2], row.channels[2] + x);
    }
  }
}

template <bool kBlends>
void MakePixelsAs(const ColorMix& mix, const PixelRow& row) {
  using enum ColorMix::Kind;
  switch (mix.kind) {
    case kNone:
      return MakeUnmixed<kBlends>(row);
    case kYuvToRgb:
      return MakeMixed<kBlends, kYuvToRgb>(mix, row);
    case kGrey:
      return MakeMixed<kBlends, kGrey>(mix, row);
  }
}

void MakePixels(const ColorMix& mix, const PixelRow& row) {
  // Chroma lies between two rows only where luma does.
  if (row.components[0].second_weight == 0)
    return MakePixelsAs<false>(mix, row);
  MakePixelsAs<true>(mix, row);
}

Kernels OwnKernels() {
  return {kVectorBytes, ShuffleColumns, PickColumns, Average, MakePixels};
}

}  // namespace
}  // namespace strake::image_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::image_internal {

HWY_EXPORT(OwnKernels);

Kernels KernelsFor(std::string_view target) {
  const auto supported = copy_internal::SupportedKernels();
  const auto chosen =
      std::ranges::find(supported, target, &copy_internal::Kernels::target);
  return ForTarget(HWY_DISPATCH_TABLE(OwnKernels), chosen->highway_target)();
}

}  // namespace strake::image_internal
#endif  // HWY_ONCE

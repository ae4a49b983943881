// Takes each kind of GGUF block apart, into s8 codes and f32 factors that give
// ggml's values exactly. Included once for each SIMD target.

#if defined(STRAKE_TENSOR_INTERNAL_QUANT_UNPACK_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_QUANT_UNPACK_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_QUANT_UNPACK_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_QUANT_UNPACK_KERNELS_INL_H_
#endif

#include <array>
#include <cstddef>
#include <cstdint>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/tensor/internal/quant/block_format.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/vector_groups-inl.h"
#include "strake/tensor/quantized_blocks.h"

HWY_BEFORE_NAMESPACE();
namespace strake::quant_internal::HWY_NAMESPACE {

// ggml reads MXFP4 as twice each code, which is an integer, and half the scale.
// So it has no negative zero, and the exponent 255 is a number.
inline constexpr std::array<float, 16> kDoubledF4 = {
    0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

inline constexpr auto kHalvedScales = [] {
  std::array<float, 256> scales = {0x1p-128f};
  for (size_t i = 1; i < scales.size(); ++i) scales[i] = 2 * scales[i - 1];
  return scales;
}();

// Where the parts of one block go.
struct Unpacked {
  std::byte* codes;
  float* scales;
  float* offsets;
};

// `width` bits from `first` up in each byte, moved to bit `place`.
template <class D>
HWY_INLINE hn::Vec<D> Field(D d, const std::byte* from, int first, int width,
                            int place = 0) {
  const auto words = LoadVector(hn::Repartition<uint16_t, D>(), from);
  const auto moved = first >= place ? hn::ShiftRightSame(words, first - place)
                                    : hn::ShiftLeftSame(words, place - first);
  return hn::And(hn::BitCast(d, moved),
                 hn::Set(d, ((1 << width) - 1) << place));
}

// A block of 32: `d`, perhaps `m`, perhaps 32 fifth bits, then nibbles that
// pair element j with j + 16.
template <bool kHasOffset, bool kHasFifthBits>
HWY_INLINE void UnpackSmall(const std::byte* block, const Unpacked& to) {
  *to.scales = hn::GetLane(BroadcastF16(block));
  if (kHasOffset) *to.offsets = hn::GetLane(BroadcastF16(block + 2));
  const std::byte* const fifth_bits = block + (kHasOffset ? 4 : 2);
  const std::byte* const nibbles = fifth_bits + (kHasFifthBits ? 4 : 0);
  constexpr int kMiddle = kHasOffset ? 0 : (kHasFifthBits ? 16 : 8);
  HWY_UNROLL(2)
  for (int half = 0; half < 2; ++half) {
    auto codes = Field(kPiece, nibbles, 4 * half, 4);
    if constexpr (kHasFifthBits) {
      const auto is_set = hn::LoadMaskBits(
          kPiece, reinterpret_cast<const uint8_t*>(fifth_bits) + 2 * half);
      codes = hn::Or(codes, hn::IfThenElseZero(is_set, hn::Set(kPiece, 16)));
    }
    StoreVector(hn::Sub(codes, hn::Set(kPiece, kMiddle)), to.codes + 16 * half);
  }
}

HWY_INLINE void UnpackQ8(const std::byte* block, const Unpacked& to) {
  *to.scales = hn::GetLane(BroadcastF16(block));
  hwy::CopyBytes<kStep>(block + 2, to.codes);
}

HWY_INLINE void UnpackMxfp4(const std::byte* block, const Unpacked& to) {
  *to.scales = kHalvedScales[LoadScalar<uint8_t>(block)];
  for (int i = 0; i < kStep; ++i) {
    const int code = LoadScalar<uint8_t>(block + 1 + i % 16) >> (i / 16 * 4);
    to.codes[i] =
        static_cast<std::byte>(static_cast<int8_t>(kDoubledF4[code & 15]));
  }
}

// Stores `codes(run, x)` less `middle` for the eight runs of 32 in a block of
// 256, a vector at a time.
template <class Codes>
HWY_INLINE void UnpackRuns(int middle, std::byte* to, const Codes& codes) {
  HWY_UNROLL(8)
  for (int run = 0; run < 8; ++run) {
    HWY_UNROLL(2)
    for (int x = 0; x < kStep; x += kWidth) {
      StoreVector(hn::Sub(codes(run, x), hn::Set(kBytes, middle)),
                  to + run * kStep + x);
    }
  }
}

// Eight s8 in a word, each times `factor`.
HWY_INLINE void StoreProducts(uint64_t word, Floats factor, float* to) {
  const hn::Rebind<int8_t, FloatTag> d;
  HWY_UNROLL(2)
  for (int i = 0; i < 8; i += kLanes) {
    const auto small =
        hn::ResizeBitCast(d, hn::Set(hn::Full64<uint64_t>(), word >> (8 * i)));
    hn::StoreU(
        hn::Mul(factor, hn::ConvertTo(kFloats, hn::PromoteTo(kInts, small))),
        kFloats, to + i);
  }
}

inline constexpr uint64_t kEachByte = 0x0101010101010101;

// Each 32 bytes hold four runs, two bits apart.
HWY_INLINE Bytes TwoBits(const std::byte* from, int run, int x, int place = 0) {
  return Field(kBytes, from + run / 4 * kStep + x, run % 4 * 2, 2, place);
}

// 16 bytes with a scale and a minimum each, 64 of codes, `d` and `dmin`.
HWY_INLINE void UnpackQ2K(const std::byte* block, const Unpacked& to) {
  for (int i = 0; i < 16; i += 8) {
    const auto both = LoadScalar<uint64_t>(block + i);
    StoreProducts(both & 15 * kEachByte, BroadcastF16(block + 80),
                  to.scales + i);
    StoreProducts(both >> 4 & 15 * kEachByte, hn::Neg(BroadcastF16(block + 82)),
                  to.offsets + i);
  }
  UnpackRuns(0, to.codes, [&](int run, int x) HWY_ATTR {
    return TwoBits(block + 16, run, x);
  });
}

// 32 bytes of third bits, 64 of codes, 12 of six-bit scales, and `d`.
HWY_INLINE void UnpackQ3K(const std::byte* block, const Unpacked& to) {
  const auto low = LoadScalar<uint64_t>(block + 96);
  const uint64_t high = LoadScalar<uint32_t>(block + 104);
  for (int half = 0; half < 2; ++half) {
    const uint64_t tops = (high | high << 30) >> (4 * half) & 3 * kEachByte;
    const uint64_t scales = (low >> (4 * half) & 15 * kEachByte) | tops << 4;
    // Less 32 in each byte, with no borrow.
    StoreProducts((scales + 96 * kEachByte) ^ 128 * kEachByte,
                  BroadcastF16(block + 108), to.scales + 8 * half);
  }
  UnpackRuns(4, to.codes, [&](int run, int x) HWY_ATTR {
    return hn::Or(TwoBits(block + 32, run, x),
                  Field(kBytes, block + x, run, 1, 2));
  });
}

// `d`, `dmin`, 12 bytes of six-bit scales and minima, perhaps 32 of fifth bits,
// then nibbles that pair element j with j + 32.
template <bool kHasFifthBits>
HWY_INLINE void UnpackQ4K(const std::byte* block, const Unpacked& to) {
  // The first four have a byte each, whose top bits go to the last four.
  const auto eight = [](uint32_t first, uint32_t nibbles) {
    const uint64_t last = (nibbles & 0x0F0F0F0F) | (first >> 2 & 0x30303030);
    return (first & 0x3F3F3F3F) | last << 32;
  };
  const auto nibbles = LoadScalar<uint32_t>(block + 12);
  StoreProducts(eight(LoadScalar<uint32_t>(block + 4), nibbles),
                BroadcastF16(block), to.scales);
  StoreProducts(eight(LoadScalar<uint32_t>(block + 8), nibbles >> 4),
                hn::Neg(BroadcastF16(block + 2)), to.offsets);
  UnpackRuns(0, to.codes, [&](int run, int x) HWY_ATTR {
    const std::byte* const codes = block + (kHasFifthBits ? 48 : 16);
    const Bytes low =
        Field(kBytes, codes + run / 2 * kStep + x, run % 2 * 4, 4);
    return kHasFifthBits ? hn::Or(low, Field(kBytes, block + 16 + x, run, 1, 4))
                         : low;
  });
}

// 128 bytes of nibbles that pair element j with j + 64, 64 of top bits, 16 s8
// scales, and `d`.
HWY_INLINE void UnpackQ6K(const std::byte* block, const Unpacked& to) {
  for (int i = 0; i < 16; i += 8) {
    StoreProducts(LoadScalar<uint64_t>(block + 192 + i),
                  BroadcastF16(block + 208), to.scales + i);
  }
  UnpackRuns(32, to.codes, [&](int run, int x) HWY_ATTR {
    const std::byte* const nibbles = block + (run / 4 * 2 + run % 2) * kStep;
    return hn::Or(Field(kBytes, nibbles + x, run / 2 % 2 * 4, 4),
                  TwoBits(block + 128, run, x, 4));
  });
}

template <GgufType kType, void kUnpackOne(const std::byte*, const Unpacked&)>
void Unpack(const std::byte* blocks, int64_t length, std::byte* codes,
            GroupValues& factors) {
  constexpr BlockFormat kFormat = FormatOf(kType);
  for (int64_t i = 0; i < length; i += kFormat.length) {
    for (int64_t line = 0; line < kFormat.bytes; line += 64) {
      Prefetch(blocks, line + length / kFormat.length * kFormat.bytes);
    }
    const int64_t group = i / kFormat.group;
    kUnpackOne(blocks,
               {codes + i, factors.scales + group, factors.shifts + group});
    blocks += kFormat.bytes;
  }
}

inline UnpackKernel FindUnpacker(GgufType type) {
  using enum GgufType;
  // clang-format off
  switch (type) {
    case kQ4_0: return Unpack<kQ4_0, UnpackSmall<false, false>>;
    case kQ4_1: return Unpack<kQ4_1, UnpackSmall<true, false>>;
    case kQ5_0: return Unpack<kQ5_0, UnpackSmall<false, true>>;
    case kQ5_1: return Unpack<kQ5_1, UnpackSmall<true, true>>;
    case kQ8_0: return Unpack<kQ8_0, UnpackQ8>;
    case kQ2_K: return Unpack<kQ2_K, UnpackQ2K>;
    case kQ3_K: return Unpack<kQ3_K, UnpackQ3K>;
    case kQ4_K: return Unpack<kQ4_K, UnpackQ4K<false>>;
    case kQ5_K: return Unpack<kQ5_K, UnpackQ4K<true>>;
    case kQ6_K: return Unpack<kQ6_K, UnpackQ6K>;
    case kMxfp4: return Unpack<kMxfp4, UnpackMxfp4>;
  }
  // clang-format on
  return nullptr;
}

}  // namespace strake::quant_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_UNPACK_KERNELS_INL_H_

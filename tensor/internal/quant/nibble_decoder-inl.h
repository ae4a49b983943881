// Four-bit codes have only 16 values in a group. So those are computed once and
// looked up by byte shuffles, whatever the codes' type and the order of their
// nibbles. Included once for each SIMD target.

#if defined(STRAKE_TENSOR_INTERNAL_QUANT_NIBBLE_DECODER_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_QUANT_NIBBLE_DECODER_INL_H_
#undef STRAKE_TENSOR_INTERNAL_QUANT_NIBBLE_DECODER_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_QUANT_NIBBLE_DECODER_INL_H_
#endif

#include <array>
#include <cstddef>
#include <cstdint>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/quant/decoded_output-inl.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/vector_groups-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::quant_internal::HWY_NAMESPACE {

using CodeValues = std::array<float, 16>;

// The low and the high bytes of 16 results, in every piece of a vector.
struct Table {
  Bytes low;
  Bytes high;
};

template <DType kTo, class Decode>
HWY_INLINE Table MakeTable(const CodeValues& codes, const Decode& decode) {
  const auto results = [&](int i) HWY_ATTR {
    return Narrow<kTo>(decode(hn::LoadU(kFloats, codes.data() + i)),
                       decode(hn::LoadU(kFloats, codes.data() + i + kLanes)));
  };
  const Bytes first = results(0);
#if HWY_MAX_BYTES == 16
  const Bytes second = results(8);
  return {hn::ConcatEven(kBytes, second, first),
          hn::ConcatOdd(kBytes, second, first)};
#else
  static constexpr uint8_t kLowFirst[] = {0, 2, 4, 6, 8, 10, 12, 14,
                                          1, 3, 5, 7, 9, 11, 13, 15};
  static constexpr int32_t kHalves[2][8] = {{0, 1, 4, 5, 0, 1, 4, 5},
                                            {2, 3, 6, 7, 2, 3, 6, 7}};
  const auto sorted = hn::BitCast(
      kInts, hn::TableLookupBytes(first, hn::LoadDup128(kBytes, kLowFirst)));
  const auto half = [&](int i) HWY_ATTR {
    return hn::BitCast(
        kBytes,
        hn::TableLookupLanes(sorted, hn::SetTableIndices(kInts, kHalves[i])));
  };
  return {half(0), half(1)};
#endif
}

// Byte j holds elements 2j and 2j + 1, or as in GGUF, j and j + 16.
enum class NibbleOrder : uint8_t { kPairs, kHalves };

// For each lane of a step, the byte with its code and whether that is the high
// half. Vectors interleave within their pieces, so the lanes are in the order
// that this turns into the right one.
struct Arrangement {
  uint8_t bytes[kStep];
  uint8_t is_high[kStep];
};

constexpr Arrangement Arrange(NibbleOrder order, DType to) {
  const int per_piece = 128 / BitWidth(to);
  const int per_vector = per_piece * kWidth / 16;
  Arrangement lanes = {};
  for (int i = 0; i < kStep; ++i) {
    const int element = i / kWidth * kWidth + i % 16 / per_piece * per_vector +
                        i % kWidth / 16 * per_piece + i % per_piece;
    const bool pairs = order == NibbleOrder::kPairs;
    lanes.bytes[i] = pairs ? element / 2 : element % 16;
    lanes.is_high[i] = (pairs ? element % 2 : element / 16) * 0xFF;
  }
  return lanes;
}

// Calls `use(first, second, i)` with the 16-bit results for each vector of one
// step's codes, which begins at element i. They are in order if kTo has 16
// bits, and otherwise once they are widened.
template <NibbleOrder kOrder, DType kTo, class Use>
HWY_INLINE void LookUp(const std::byte* from, const Table& table,
                       const Use& use) {
  static constexpr Arrangement kArranged = Arrange(kOrder, kTo);
  Prefetch(from, kCodesAheadBytes);
  const Bytes packed =
      hn::LoadDup128(kBytes, reinterpret_cast<const uint8_t*>(from));
  HWY_UNROLL(2)
  for (int i = 0; i < kStep; i += kWidth) {
    const Bytes both =
        hn::TableLookupBytes(packed, hn::LoadU(kBytes, kArranged.bytes + i));
    const Bytes tops =
        hn::BitCast(kBytes, hn::ShiftRight<4>(hn::BitCast(kShorts, both)));
    const auto is_high =
        hn::MaskFromVec(hn::LoadU(kBytes, kArranged.is_high + i));
    const Bytes codes =
        hn::And(hn::IfThenElse(is_high, tops, both), hn::Set(kBytes, 15));
    const Bytes low = hn::TableLookupBytes(table.low, codes);
    const Bytes high = hn::TableLookupBytes(table.high, codes);
    use(hn::InterleaveLower(kBytes, low, high),
        hn::InterleaveUpper(kBytes, low, high), i);
  }
}

template <NibbleOrder kOrder, DType kTo>
class NibbleDecoder {
 public:
  HWY_INLINE explicit NibbleDecoder(const CodeValues& codes)
      : codes_(codes),
        as_bf16_(MakeTable<DType::kBF16>(
            codes, [](Floats code) HWY_ATTR { return code; })) {}

  // A step of one group.
  template <class Decode>
  HWY_INLINE void Append(const std::byte* from, const Decode& decode,
                         Output& output) const {
    if constexpr (kTo == DType::kF32) {
      Append(from, decode, decode, output);
    } else {
      LookUp<kOrder, kTo>(from, MakeTable<kTo>(codes_, decode),
                          [&](Bytes first, Bytes second, int /*i*/) HWY_ATTR {
                            output.Append(first);
                            output.Append(second);
                          });
    }
  }

  // A step whose halves may differ. This looks up the codes themselves, which
  // bf16 holds exactly. So does f32, for which a table would take four
  // shuffles.
  template <class Decode>
  HWY_INLINE void Append(const std::byte* from, const Decode& first_half,
                         const Decode& second_half, Output& output) const {
    const auto append = [&](Bytes found, int i) HWY_ATTR {
      const Decode& decode = i < kHalfStep ? first_half : second_half;
      const auto zero = hn::Zero(kShorts);
      const auto codes = hn::BitCast(kShorts, found);
      AppendPair<kTo>(decode(hn::BitCast(
                          kFloats, hn::InterleaveLower(kShorts, zero, codes))),
                      decode(hn::BitCast(
                          kFloats, hn::InterleaveUpper(kShorts, zero, codes))),
                      output);
    };
    LookUp<kOrder, DType::kF32>(from, as_bf16_,
                                [&](Bytes first, Bytes second, int i) HWY_ATTR {
                                  append(first, i);
                                  append(second, i + kWidth / 2);
                                });
  }

 private:
  const CodeValues codes_;
  const Table as_bf16_;
};

}  // namespace strake::quant_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_NIBBLE_DECODER_INL_H_

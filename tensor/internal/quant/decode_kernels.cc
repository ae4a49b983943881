// From codes to f32, f16 or bf16. Byte codes are widened and scaled. Four-bit
// codes have only 16 values in a group, so those are computed once and looked
// up by byte shuffles, whatever the code's type and the order of its nibbles.

#include <array>
#include <cstddef>
#include <cstdint>

#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/simd_targets.h"
#include "strake/tensor/internal/quant/block_format.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/quantized_blocks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/internal/quant/decode_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/tensor/internal/quant/unpack_kernels-inl.h"
#include "strake/tensor/internal/quant/vector_groups-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::quant_internal::HWY_NAMESPACE {
namespace {

using enum DType;

// The shortest group of a GGUF block, and the codes of a four-bit type.
constexpr int kHalfStep = kStep / 2;
using CodeValues = std::array<float, kHalfStep>;

// Writes whole vectors, one after another.
class Output {
 public:
  HWY_INLINE Output(const Job& job, std::byte* to)
      : next_(to),
        alignment_(job.streams ? reinterpret_cast<uintptr_t>(to) % kWidth : 1) {
  }

  template <class V>
  HWY_INLINE void Append(V vector) {
    const Bytes bytes = hn::BitCast(kBytes, vector);
    if (alignment_ == 0) {
      StoreVector<true>(bytes, next_);
    } else if (kWidth == 32 && alignment_ == 16) {
      const hn::Half<ByteTag> half;
      StoreVector<true>(hn::LowerHalf(half, bytes), next_);
      StoreVector<true>(hn::UpperHalf(half, bytes), next_ + 16);
    } else {
      StoreVector(bytes, next_);
    }
    next_ += kWidth;
  }

 private:
  std::byte* next_;
  uintptr_t alignment_;
};

// Two vectors of f32 as one of a 16-bit float.
template <DType kTo>
HWY_INLINE Bytes Narrow(Floats first, Floats second) {
  if constexpr (kTo == kF16) {
    const hn::Rebind<hwy::float16_t, FloatTag> f16;
    const hn::Half<ByteTag> half;
    return hn::Combine(kBytes, hn::BitCast(half, hn::DemoteTo(f16, second)),
                       hn::BitCast(half, hn::DemoteTo(f16, first)));
  } else {
    const auto round = [](Floats v) HWY_ATTR {
      const auto bits = hn::BitCast(kInts, v);
      const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(kInts, 1));
      // All ones is a NaN.
      return hn::ShiftRight<16>(
          hn::Or(hn::Add(hn::Add(bits, hn::Set(kInts, 0x7FFF)), odd),
                 hn::BitCast(kInts, hn::VecFromMask(kFloats, hn::IsNaN(v)))));
    };
    return hn::BitCast(
        kBytes, hn::OrderedDemote2To(hn::Repartition<int16_t, FloatTag>(),
                                     round(first), round(second)));
  }
}

// Half a step of codes of type T.
template <typename T, DType kTo, class Decode>
HWY_INLINE void AppendDecoded(const std::byte* codes, const Decode& decode,
                              Output& output) {
  const auto at = [&](int i) HWY_ATTR {
    const auto loaded =
        LoadVector(hn::Rebind<T, FloatTag>(), codes + i * sizeof(T));
    if constexpr (hwy::IsFloat<T>()) {
      return decode(loaded);
    } else {
      return decode(hn::ConvertTo(kFloats, hn::PromoteTo(kInts, loaded)));
    }
  };
  HWY_UNROLL(2)
  for (int i = 0; i < kHalfStep; i += 2 * kLanes) {
    const Floats first = at(i);
    const Floats second = at(i + kLanes);
    if constexpr (kTo == kF32) {
      output.Append(first);
      output.Append(second);
    } else {
      output.Append(Narrow<kTo>(first, second));
    }
  }
}

// Calls `use(decode, begin, end)` for each run. Most have nothing but a scale.
template <class Use>
HWY_INLINE void ForEachScaledRun(const Job job, const Use& use) {
  if (job.shifts == Shifts::kNone && job.zero_point == 0 &&
      job.tensor_scale == 1) {
    ForEachRun(
        job.rows, [&](int64_t group, int64_t begin, int64_t end) HWY_ATTR {
          const Floats scale = hn::Set(kFloats, job.factors->scales[group]);
          use([&](Floats code) HWY_ATTR { return hn::Mul(code, scale); }, begin,
              end);
        });
  } else {
    ForEachRun(job.rows,
               [&](int64_t group, int64_t begin, int64_t end) HWY_ATTR {
                 const auto scaling = ScalingOf(kFloats, job, group);
                 use([&](Floats code) HWY_ATTR { return scaling.Decode(code); },
                     begin, end);
               });
  }
}

template <typename T, DType kTo>
HWY_FLATTEN void DecodeElements(const Job& job, const std::byte* from,
                                std::byte* to) {
  Output output(job, to);
  ForEachScaledRun(
      job, [&](const auto& decode, int64_t i, int64_t end) HWY_ATTR {
        do {
          Prefetch(from, i + kCodesAheadBytes);
          AppendDecoded<T, kTo>(from + i * sizeof(T), decode, output);
        } while ((i += kHalfStep) < end);
      });
}

template <DType kTo>
HWY_FLATTEN void DecodeQ8(const Job& job, const std::byte* from,
                          std::byte* to) {
  Output output(job, to);
  for (int64_t left = job.rows.length; left > 0; left -= kStep) {
    Prefetch(from, kCodesAheadBytes);
    const Floats scale = BroadcastF16(from);
    const auto decode = [&](Floats code)
                            HWY_ATTR { return hn::Mul(code, scale); };
    AppendDecoded<int8_t, kTo>(from + 2, decode, output);
    AppendDecoded<int8_t, kTo>(from + 2 + kHalfStep, decode, output);
    from += FormatOf(GgufType::kQ8_0).bytes;
  }
}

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
  const hn::Repartition<uint64_t, ByteTag> words;
  const auto sorted = hn::BitCast(
      words, hn::TableLookupBytes(first, hn::Dup128VecFromValues(
                                             kBytes, 0, 2, 4, 6, 8, 10, 12, 14,
                                             1, 3, 5, 7, 9, 11, 13, 15)));
  return {hn::BitCast(kBytes, hn::Per4LaneBlockShuffle<2, 0, 2, 0>(sorted)),
          hn::BitCast(kBytes, hn::Per4LaneBlockShuffle<3, 1, 3, 1>(sorted))};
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

// Decodes steps of four-bit codes. A table of f32 would take four shuffles, so
// for that type it holds the codes themselves, which bf16 does exactly.
template <NibbleOrder kOrder, DType kTo>
class NibbleDecoder {
 public:
  HWY_INLINE explicit NibbleDecoder(const CodeValues& codes)
      : codes_(codes), table_(MakeTable<kBF16>(codes, [](Floats code) HWY_ATTR {
          return code;
        })) {}

  template <class Decode>
  HWY_INLINE void StartGroup(const Decode& decode) {
    if constexpr (kTo != kF32) table_ = MakeTable<kTo>(codes_, decode);
  }

  template <class Decode>
  HWY_INLINE void Append(const std::byte* from, const Decode& decode,
                         Output& output) const {
    static constexpr Arrangement kLanesOf = Arrange(kOrder, kTo);
    Prefetch(from, kCodesAheadBytes);
    const Bytes packed =
        hn::LoadDup128(kBytes, reinterpret_cast<const uint8_t*>(from));
    HWY_UNROLL(2)
    for (int i = 0; i < kStep; i += kWidth) {
      const Bytes both =
          hn::TableLookupBytes(packed, hn::LoadU(kBytes, kLanesOf.bytes + i));
      const Bytes codes = hn::And(
          hn::IfThenElse(
              hn::MaskFromVec(hn::LoadU(kBytes, kLanesOf.is_high + i)),
              hn::BitCast(kBytes,
                          hn::ShiftRight<4>(hn::BitCast(kShorts, both))),
              both),
          hn::Set(kBytes, 15));
      const Bytes low = hn::TableLookupBytes(table_.low, codes);
      const Bytes high = hn::TableLookupBytes(table_.high, codes);
      AppendFound(hn::InterleaveLower(kBytes, low, high), decode, output);
      AppendFound(hn::InterleaveUpper(kBytes, low, high), decode, output);
    }
  }

 private:
  template <class Decode>
  static HWY_INLINE void AppendFound(Bytes found, const Decode& decode,
                                     Output& output) {
    if constexpr (kTo == kF32) {
      const auto zero = hn::Zero(kShorts);
      const auto codes = hn::BitCast(kShorts, found);
      output.Append(decode(
          hn::BitCast(kFloats, hn::InterleaveLower(kShorts, zero, codes))));
      output.Append(decode(
          hn::BitCast(kFloats, hn::InterleaveUpper(kShorts, zero, codes))));
    } else {
      output.Append(found);
    }
  }

  const CodeValues& codes_;
  Table table_;
};

constexpr CodeValues kS4Values = {0,  1,  2,  3,  4,  5,  6,  7,
                                  -8, -7, -6, -5, -4, -3, -2, -1};
constexpr CodeValues kU4Values = {0, 1, 2,  3,  4,  5,  6,  7,
                                  8, 9, 10, 11, 12, 13, 14, 15};
constexpr CodeValues kF4Values = {0,    0.5,  1,  1.5,  2,  3,  4,  6,
                                  -0.0, -0.5, -1, -1.5, -2, -3, -4, -6};
constexpr CodeValues kQ4Values = {-8, -7, -6, -5, -4, -3, -2, -1,
                                  0,  1,  2,  3,  4,  5,  6,  7};

template <DType kTo>
HWY_FLATTEN void DecodeNibbles(const Job& job, const std::byte* from,
                               std::byte* to) {
  Output output(job, to);
  NibbleDecoder<NibbleOrder::kPairs, kTo> decoder(
      job.codes == kS4 ? kS4Values
                       : (job.codes == kU4 ? kU4Values : kF4Values));
  ForEachScaledRun(job,
                   [&](const auto& decode, int64_t i, int64_t end) HWY_ATTR {
                     decoder.StartGroup(decode);
                     do {
                       decoder.Append(from + (i >> 1), decode, output);
                     } while ((i += kStep) < end);
                   });
}

template <GgufType kType, DType kTo>
HWY_FLATTEN void DecodeNibbleBlocks(const Job& job, const std::byte* from,
                                    std::byte* to) {
  constexpr bool kIsQ4 = kType == GgufType::kQ4_0;
  Output output(job, to);
  NibbleDecoder<NibbleOrder::kHalves, kTo> decoder(kIsQ4 ? kQ4Values
                                                         : kDoubledF4);
  for (int64_t left = job.rows.length; left > 0; left -= kStep) {
    const Floats scale =
        kIsQ4 ? BroadcastF16(from)
              : hn::Set(kFloats, kHalvedScales[LoadScalar<uint8_t>(from)]);
    const auto decode = [&](Floats code)
                            HWY_ATTR { return hn::Mul(code, scale); };
    from += FormatOf(kType).bytes;
    decoder.StartGroup(decode);
    decoder.Append(from - kHalfStep, decode, output);
  }
}

HWY_FLATTEN void DecodeAnyRows(const Job& job, const std::byte* from,
                               std::byte* to) {
  Transform(job, from, to, [](const auto& scaling, auto code) HWY_ATTR {
    return scaling.Decode(code);
  });
}

// `find.operator()<kTo>()` for the type of the values, if they have kernels.
template <class Find>
Kernel ForValues(DType values, const Find& find) {
  if constexpr (kHasF16Instructions) {
    if (values == kF16) return find.template operator()<kF16>();
    if (values == kBF16) return find.template operator()<kBF16>();
  }
  return values == kF32 ? find.template operator()<kF32>() : nullptr;
}

Kernel FindDecoder(DType codes, DType values, const Rows& rows) {
  if (!rows.HasWhole(kHalfStep)) {
    return codes == kF32 && values == kF32 ? DecodeAnyRows : nullptr;
  }
  return ForValues(values, [&]<DType kTo>() -> Kernel {
    if (codes == kF32) return DecodeElements<float, kTo>;
    if (codes == kS8) return DecodeElements<int8_t, kTo>;
    if (codes == kU8) return DecodeElements<uint8_t, kTo>;
    if constexpr (kShufflesBytes) {
      if (BitWidth(codes) == 4 && rows.HasWhole(kStep))
        return DecodeNibbles<kTo>;
    }
    return nullptr;
  });
}

Kernel FindBlockDecoder(GgufType type, DType values) {
  return ForValues(values, [&]<DType kTo>() -> Kernel {
    using enum GgufType;
    if constexpr (kShufflesBytes) {
      if (type == kQ4_0) return DecodeNibbleBlocks<kQ4_0, kTo>;
      if (type == kMxfp4) return DecodeNibbleBlocks<kMxfp4, kTo>;
    }
    return type == kQ8_0 ? DecodeQ8<kTo> : nullptr;
  });
}

void AddDecoders(Kernels& kernels) {
  kernels.find_decoder = FindDecoder;
  kernels.find_block_decoder = FindBlockDecoder;
  kernels.find_unpacker = FindUnpacker;
}

}  // namespace
}  // namespace strake::quant_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::quant_internal {

HWY_EXPORT(AddDecoders);

void AddDecodeKernels(int64_t target, Kernels& kernels) {
  ForTarget(HWY_DISPATCH_TABLE(AddDecoders), target)(kernels);
}

}  // namespace strake::quant_internal
#endif  // HWY_ONCE

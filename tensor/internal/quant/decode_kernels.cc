// From codes to f32, f16 or bf16. Each pair of types that fills real models has
// a loop of its own, which reads the codes and writes the values in one go.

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
#include "strake/tensor/internal/quant/decoded_output-inl.h"
#include "strake/tensor/internal/quant/nibble_decoder-inl.h"
#include "strake/tensor/internal/quant/unpack_kernels-inl.h"
#include "strake/tensor/internal/quant/vector_groups-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::quant_internal::HWY_NAMESPACE {
namespace {

using enum DType;

constexpr CodeValues kS4Values = {0,  1,  2,  3,  4,  5,  6,  7,
                                  -8, -7, -6, -5, -4, -3, -2, -1};
constexpr CodeValues kU4Values = {0, 1, 2,  3,  4,  5,  6,  7,
                                  8, 9, 10, 11, 12, 13, 14, 15};
constexpr CodeValues kF4Values = {0,    0.5,  1,  1.5,  2,  3,  4,  6,
                                  -0.0, -0.5, -1, -1.5, -2, -3, -4, -6};
constexpr CodeValues kQ4Values = {-8, -7, -6, -5, -4, -3, -2, -1,
                                  0,  1,  2,  3,  4,  5,  6,  7};

struct OnlyScale {
  Floats scale;

  HWY_INLINE Floats operator()(Floats code) const {
    return hn::Mul(code, scale);
  }
};

struct ScaleAndOffset {
  Floats scale;
  Floats offset;

  HWY_INLINE Floats operator()(Floats code) const {
    return hn::Add(hn::Mul(code, scale), offset);
  }
};

// Calls `use(decode_at)`, which gives the formula for the half step that has an
// element. Most jobs have nothing but scales, but many GGUF blocks unpack to
// offsets too.
template <bool kMayBeBlocks = false, class Use>
HWY_INLINE void WithFormulas(const Job job, const Use& use) {
  const auto group = [&](uint64_t i) {
    return job.rows.half_step_groups[i / kHalfStep];
  };
  if constexpr (kMayBeBlocks) {
    if (job.shifts == Shifts::kOffsets && job.zero_point == 0) {
      return use([&](int64_t i) HWY_ATTR {
        return ScaleAndOffset{hn::Set(kFloats, job.factors->scales[group(i)]),
                              hn::Set(kFloats, job.factors->shifts[group(i)])};
      });
    }
  }
  if (job.HasOnlyScales()) {
    use([&](int64_t i) HWY_ATTR {
      return OnlyScale{hn::Set(kFloats, job.factors->scales[group(i)])};
    });
  } else {
    use([&](int64_t i) HWY_ATTR { return ScalingOf(kFloats, job, group(i)); });
  }
}

template <DType kFrom, DType kTo, class Decode>
HWY_INLINE void AppendHalfStep(const std::byte* codes, const Decode& decode,
                               Output& output) {
  constexpr int kBits = BitWidth(kFrom);
  HWY_UNROLL(2)
  for (int i = 0; i < kHalfStep; i += 2 * kLanes) {
    engine::Group<Floats> pair;
    if constexpr (kFrom == kF8E4M3FN && kHasF16Instructions) {
      pair = engine::SmallFloat<kFrom>::DecodeAsF16(codes + i);
    } else {
      pair = {
          engine::LoadFloats<kFrom, kBits>(codes + i * kBits / 8),
          engine::LoadFloats<kFrom, kBits>(codes + (i + kLanes) * kBits / 8)};
    }
    AppendPair<kTo>(decode(pair.first), decode(pair.second), output);
  }
}

template <DType kFrom, DType kTo>
HWY_FLATTEN void DecodeElements(const Job& job, const std::byte* from,
                                std::byte* to) {
  Output output(job, to);
  const int64_t count = job.rows.element_count();
  WithFormulas<kFrom == kS8>(job, [&](const auto& decode_at) HWY_ATTR {
    for (int64_t i = 0; i < count;
         i += kHalfStep, from += 2 * BitWidth(kFrom)) {
      Prefetch(from, kCodesAheadBytes);
      AppendHalfStep<kFrom, kTo>(from, decode_at(i), output);
    }
  });
}

template <DType kTo, bool kHalvesDiffer>
HWY_FLATTEN void DecodeNibbles(const Job& job, const std::byte* from,
                               std::byte* to) {
  Output output(job, to);
  const int64_t count = job.rows.element_count();
  const NibbleDecoder<NibbleOrder::kPairs, kTo> decoder(
      job.codes == kS4 ? kS4Values
                       : (job.codes == kU4 ? kU4Values : kF4Values));
  WithFormulas(job, [&](const auto& decode_at) HWY_ATTR {
    for (int64_t i = 0; i < count; i += kStep, from += kHalfStep) {
      if constexpr (kHalvesDiffer) {
        decoder.Append(from, decode_at(i), decode_at(i + kHalfStep), output);
      } else {
        decoder.Append(from, decode_at(i), output);
      }
    }
  });
}

template <DType kTo>
HWY_FLATTEN void DecodeQ8(const Job& job, const std::byte* from,
                          std::byte* to) {
  Output output(job, to);
  for (int64_t left = job.rows.length; left > 0; left -= kStep) {
    Prefetch(from, kCodesAheadBytes);
    const OnlyScale decode = {BroadcastF16(from)};
    AppendHalfStep<kS8, kTo>(from + 2, decode, output);
    AppendHalfStep<kS8, kTo>(from + 2 + kHalfStep, decode, output);
    from += FormatOf(GgufType::kQ8_0).bytes;
  }
}

template <GgufType kType, DType kTo>
HWY_FLATTEN void DecodeNibbleBlocks(const Job& job, const std::byte* from,
                                    std::byte* to) {
  constexpr bool kIsQ4 = kType == GgufType::kQ4_0;
  Output output(job, to);
  const NibbleDecoder<NibbleOrder::kHalves, kTo> decoder(kIsQ4 ? kQ4Values
                                                               : kDoubledF4);
  for (int64_t left = job.rows.length; left > 0; left -= kStep) {
    const Floats scale =
        kIsQ4 ? BroadcastF16(from)
              : hn::Set(kFloats, kHalvedScales[LoadScalar<uint8_t>(from)]);
    from += FormatOf(kType).bytes;
    decoder.Append(from - kHalfStep, OnlyScale{scale}, output);
  }
}

HWY_FLATTEN void DecodeAnyRows(const Job& job, const std::byte* from,
                               std::byte* to) {
  Transform(job, from, to, [](const auto& scaling, auto code) HWY_ATTR {
    return scaling(code);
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
  if (rows.half_step_groups == nullptr) {
    return codes == kF32 && values == kF32 ? DecodeAnyRows : nullptr;
  }
  return ForValues(values, [&]<DType kTo>() -> Kernel {
    if (codes == kF32) return DecodeElements<kF32, kTo>;
    if (codes == kS8) return DecodeElements<kS8, kTo>;
    if (codes == kU8) return DecodeElements<kU8, kTo>;
    if (codes == kF8E4M3FN) return DecodeElements<kF8E4M3FN, kTo>;
    if constexpr (engine::kShufflesBytes) {
      if (BitWidth(codes) != 4 || rows.element_count() % kStep != 0)
        return nullptr;
      const bool are_alike = rows.length % kStep == 0 && rows.run % kStep == 0;
      return are_alike ? DecodeNibbles<kTo, false> : DecodeNibbles<kTo, true>;
    }
    return nullptr;
  });
}

Kernel FindBlockDecoder(GgufType type, DType values) {
  return ForValues(values, [&]<DType kTo>() -> Kernel {
    using enum GgufType;
    if constexpr (engine::kShufflesBytes) {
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

// Compiles the kernels that move elements, for each SIMD target. They share one
// source because Highway's headers take longer to compile than any one family.

#include <cstdint>

#define STRAKE_SIMD_WITH_AVX512
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/internal/copy/move_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/tensor/internal/copy/channel_kernels-inl.h"
#include "strake/tensor/internal/copy/nibble_kernels-inl.h"
#include "strake/tensor/internal/copy/ragged_kernels-inl.h"
#include "strake/tensor/internal/copy/run_kernels-inl.h"
#include "strake/tensor/internal/copy/shuffle_kernels-inl.h"
#include "strake/tensor/internal/copy/transpose_kernels-inl.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {
namespace {

void AddKernels(Kernels& kernels) {
  kernels.vector_bytes = kVectorBytes;
  kernels.runs = CopyRuns;
  kernels.reverse = {Reverse<uint8_t>, Reverse<uint16_t>, Reverse<uint32_t>,
                     Reverse<uint64_t>};
  AddTransposeKernels(kernels);
  AddChannelKernels(kernels);
  // The rest have short rows, which gain nothing from AVX-512.
  if constexpr (HWY_TARGET != HWY_AVX3) {
    if constexpr (kShufflesBytes) kernels.shuffle = Shuffle;
    kernels.padded_runs = CopyPaddedRuns;
    kernels.broadcast = Broadcast;
    kernels.ragged_transpose = TransposeRagged;
    kernels.unpack = Unpack;
    kernels.pack = Pack;
  }
  // Nor is a fallback worth the code of these.
  if constexpr (HWY_TARGET != HWY_AVX3 && HWY_TARGET != HWY_SSE2) {
    kernels.transpose_seams = {
        TransposeSeams<uint8_t>, TransposeSeams<uint16_t>,
        TransposeSeams<uint32_t>, TransposeSeams<uint64_t>};
    kernels.interleave_padded = {InterleavePadded<uint8_t>,
                                 InterleavePadded<uint16_t>,
                                 InterleavePadded<uint32_t>};
    kernels.interleave_block = {InterleaveBlock<uint8_t, 8>,
                                InterleaveBlock<uint16_t, 8>,
                                InterleaveBlock<uint8_t, 16>};
  }
}

}  // namespace
}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::copy_internal {

HWY_EXPORT(AddKernels);

void AddMoveKernels(int64_t target, Kernels& kernels) {
  ForTarget(HWY_DISPATCH_TABLE(AddKernels), target)(kernels);
}

}  // namespace strake::copy_internal
#endif  // HWY_ONCE

// Loads, stores and prefetches for the kernels, on bytes of any alignment.
// Included once for each SIMD target.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_VECTOR_MEMORY_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_VECTOR_MEMORY_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_VECTOR_MEMORY_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_VECTOR_MEMORY_INL_H_
#endif

#include <cstddef>
#include <cstdint>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/tensor/internal/copy/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int64_t kVectorBytes = HWY_MAX_BYTES;

// Highway's stand-in for the missing instruction is slower than scalar code.
inline constexpr bool kShufflesBytes = HWY_TARGET != HWY_SSE2;

template <class D>
inline constexpr int64_t kLanes = HWY_MAX_LANES_D(D);

template <class D>
HWY_INLINE hn::Vec<D> LoadVector(D d, const std::byte* from) {
  const hn::Repartition<uint8_t, D> bytes;
  return hn::BitCast(d,
                     hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(from)));
}

// A vector of one piece, or of two from different places.
template <class D>
HWY_INLINE hn::Vec<D> LoadPieces(D d, const std::byte* first,
                                 [[maybe_unused]] const std::byte* second) {
  if constexpr (D().MaxBytes() == kPieceBytes) {
    return LoadVector(d, first);
  } else {
    const hn::Half<D> piece;
    return hn::Combine(d, LoadVector(piece, second), LoadVector(piece, first));
  }
}

// A vector whose pieces are `stride` bytes apart.
template <class D>
HWY_INLINE hn::Vec<D> LoadPieces(D d, const std::byte* from, int64_t stride) {
  if constexpr (D().MaxBytes() <= 2 * kPieceBytes) {
    return LoadPieces(d, from, from + stride);
  } else {
    const hn::BlockDFromD<D> piece;
    auto v = hn::ResizeBitCast(d, LoadPieces(hn::Half<D>(), from, stride));
    v = hn::InsertBlock<2>(v, LoadVector(piece, from + 2 * stride));
    return hn::InsertBlock<3>(v, LoadVector(piece, from + 3 * stride));
  }
}

// To stream, `to` must be aligned to the vector.
template <bool kStream = false, class V>
HWY_INLINE void StoreVector(V vector, std::byte* to) {
  const hn::Repartition<uint8_t, hn::DFromV<V>> bytes;
  auto* const address = reinterpret_cast<uint8_t*>(to);
  if constexpr (kStream && kLanes<decltype(bytes)> >= 16) {
    hn::Stream(hn::BitCast(bytes, vector), bytes, address);
  } else {
    hn::StoreU(hn::BitCast(bytes, vector), bytes, address);
  }
}

// Stores the first piece of each vector, and then the second of each.
template <class V>
HWY_INLINE void StoreTriples(V a, V b, V c, std::byte* to) {
  const hn::DFromV<V> d;
  if constexpr (d.MaxBytes() == kPieceBytes) {
    StoreVector(a, to);
    StoreVector(b, to + kPieceBytes);
    StoreVector(c, to + 2 * kPieceBytes);
  } else {
    static_assert(d.MaxBytes() == 2 * kPieceBytes);
    StoreVector(hn::ConcatLowerLower(d, b, a), to);
    StoreVector(hn::ConcatUpperLower(d, a, c), to + 2 * kPieceBytes);
    StoreVector(hn::ConcatUpperUpper(d, c, b), to + 4 * kPieceBytes);
  }
}

// One after another.
template <class V, size_t kCount>
HWY_INLINE void StoreVectors(const V (&vectors)[kCount], std::byte* to,
                             bool stream) {
  constexpr size_t kBytes = hn::DFromV<V>().MaxBytes();
  if (HWY_UNLIKELY(stream)) {
    HWY_UNROLL(8)
    for (size_t i = 0; i < kCount; ++i) {
      StoreVector<true>(vectors[i], to + i * kBytes);
    }
  } else {
    HWY_UNROLL(8)
    for (size_t i = 0; i < kCount; ++i)
      StoreVector(vectors[i], to + i * kBytes);
  }
}

// Keeps the compiler from computing every address of a loop ahead of it,
// where they would crowd out each other and come back from the stack.
template <typename Pointer>
HWY_INLINE void Advance(Pointer& pointer, int64_t stride) {
  pointer += stride;
  asm("" : "+r"(pointer));
}

// Eight bytes, repeated.
template <class D>
HWY_INLINE hn::Vec<D> Repeat(D d, uint64_t pattern) {
  return hn::BitCast(d, hn::Set(hn::Repartition<uint64_t, D>(), pattern));
}

// The address may lie outside any object, so the sum is one of integers.
HWY_INLINE void Prefetch(const std::byte* base, int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(
      reinterpret_cast<uintptr_t>(base) + static_cast<uintptr_t>(offset)));
}

// Prefetches kCount lines, and moves `address` past them.
template <int64_t kCount>
HWY_INLINE void PrefetchLines(uintptr_t& address, int64_t stride) {
  HWY_UNROLL(16)
  for (int64_t k = 0; k < kCount; ++k) {
    __builtin_prefetch(reinterpret_cast<const void*>(address));
    Advance(address, stride);
  }
}

// How far ahead in a run to prefetch: enough to hide the shared cache from a
// kernel that is busy between its loads, which the hardware alone does not.
inline constexpr int64_t kRunAheadBytes = 1024;

// The same, for a kernel that keeps up with that cache for long.
inline constexpr int64_t kLongRunAheadBytes = 4096;

// The same, in each of many columns that are read a line at a time.
inline constexpr int64_t kColumnAheadBytes = 2 * kLineBytes;

// The same, in runs too short for that.
inline constexpr int64_t kRunsAhead = 8;

// From the source's runs to what is worth prefetching. From a cache, the next
// tile's lines would be evicted again by the time that many runs are done.
HWY_INLINE int64_t SourceAhead(const Hints& hints, int64_t run_bytes,
                               const Extent& runs) {
  if (run_bytes >= 2 * kRunAheadBytes || run_bytes == runs.from_stride)
    return run_bytes >= 8 * kLongRunAheadBytes ? kLongRunAheadBytes
                                               : kRunAheadBytes;
  const bool is_near = hints.stream || runs.count < 4 * kRunsAhead;
  return hints.from_ahead != 0 && is_near ? hints.from_ahead
                                          : kRunsAhead * runs.from_stride;
}

HWY_INLINE int64_t BytesPastLine(const std::byte* address) {
  return static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) %
                              kLineBytes);
}

// Whether the tile asks for streaming, and writes nothing but whole lines.
HWY_INLINE bool CanStream(const Tile& tile, const Visit& visit,
                          const std::byte* to) {
  if (!visit.hints.stream) return false;
  int64_t run_bytes = (tile.columns.count + tile.padding) * tile.element_bytes;
  int64_t starts = BytesPastLine(to);
  for (const Extent& extent : {tile.rows, tile.planes}) {
    if (extent.to_stride == run_bytes) {
      run_bytes *= extent.count;
    } else if (extent.count > 1) {
      starts |= extent.to_stride;
    }
  }
  return (starts | run_bytes) % kLineBytes == 0;
}

// A run this long is worth streaming between its unaligned ends.
inline constexpr int64_t kStreamedRunBytes = 2048;

// Calls `row(from, to)` with the start of each row of the tile.
template <class Row>
HWY_INLINE void ForEachRow(const Tile& tile, const std::byte* from,
                           std::byte* to, const Row& row) {
  const Extent rows = tile.rows;
  const Extent planes = tile.planes;
  for (int64_t z = 0; z < planes.count; ++z) {
    for (int64_t y = 0; y < rows.count; ++y) {
      row(from + (z * planes.from_stride + y * rows.from_stride),
          to + (z * planes.to_stride + y * rows.to_stride));
    }
  }
}

// Calls `step(x)` for each multiple of kStep below `count`. The last starts
// early if it would not fit. Requires: count >= kStep.
template <int64_t kStep, class Step>
HWY_INLINE void ForEachStep(int64_t count, const Step& step) {
  const int64_t last = count - kStep;
  for (int64_t x = 0;;) {
    step(x);
    x += kStep;
    if (HWY_LIKELY(x <= last)) continue;
    if (x == count) return;
    x = last;
  }
}

// Steps of `step` cover `count` with no partial one if the last starts early
// and repeats a little work. Requires: count >= step.
HWY_INLINE int64_t PulledBack(int64_t position, int64_t step, int64_t count) {
  return position < count - step ? position : count - step;
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_VECTOR_MEMORY_INL_H_

// Kernels for tiles whose rows are contiguous in the destination and need no
// transpose. Each picks its loop once per tile, from the length of a row.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/scalar_moves.h"
#include "strake/tensor/internal/copy/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/internal/copy/run_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {
namespace {

// From here on, the C library's copy is as fast as any and may avoid reading
// the lines that it overwrites.
constexpr int64_t kLongRunBytes = 8192;

template <int64_t kBytes>
using ByteVector = hn::CappedTag<uint8_t, kBytes>;

// Copies rows in pieces of kBytes, or of the largest size below that fits.
template <int64_t kBytes>
HWY_INLINE void CopyRowsInPieces(const Tile& tile, const std::byte* from,
                                 std::byte* to, int64_t row_bytes) {
  if constexpr (kBytes > 1) {
    if (row_bytes < kBytes) {
      return CopyRowsInPieces<kBytes / 2>(tile, from, to, row_bytes);
    }
  }
  const Hints hints = ForStreamingKernel(tile.hints);
  const auto piece = [&](const std::byte* in, std::byte* out) HWY_ATTR {
    if constexpr (kBytes < 16) {
      std::memcpy(out, in, kBytes);
    } else {
      constexpr ByteVector<kBytes> kTag;
      HWY_UNROLL(4)
      for (int64_t x = 0; x < kBytes; x += kLanes<ByteVector<kBytes>>) {
        StoreVector(LoadVector(kTag, in + x), out + x, hints.stream);
      }
    }
  };
  const int64_t last = row_bytes - kBytes;
  ForEachRow(tile, from, to, [&](const std::byte* in, std::byte* out) HWY_ATTR {
    if constexpr (kBytes == kLineBytes) {
      for (int64_t x = 0; x < last; x += kBytes) {
        PrefetchNext(hints, in + x, out + x);
        piece(in + x, out + x);
      }
    } else if (last != 0) {
      piece(in, out);
    }
    PrefetchNext(hints, in + last, out + last);
    piece(in + last, out + last);
  });
}

void CopyRuns(const Tile& tile, const std::byte* from, std::byte* to) {
  const int64_t row_bytes = tile.columns.count * tile.element_bytes;
  if (row_bytes < kLongRunBytes || tile.hints.stream) {
    return CopyRowsInPieces<kLineBytes>(tile, from, to, row_bytes);
  }
  ForEachRow(tile, from, to, [&](const std::byte* in, std::byte* out) HWY_ATTR {
    std::memcpy(out, in, row_bytes);
  });
}

// Builds each vector of a row from data, padding or both, and stores it once.
template <int64_t kBytes>
HWY_INLINE void PadRowsInPieces(const Tile& tile, const std::byte* from,
                                std::byte* to) {
  const int64_t data_bytes = tile.columns.count * tile.element_bytes;
  const int64_t row_bytes = data_bytes + tile.padding * tile.element_bytes;
  if (row_bytes % kBytes != 0) {
    if constexpr (kBytes > 8) {
      return PadRowsInPieces<kBytes / 2>(tile, from, to);
    } else {
      return MoveStrided(tile, from, to);
    }
  }
  constexpr ByteVector<kBytes> kTag;
  const auto padding = Repeat(kTag, tile.padding_pattern);
  const Hints hints = ForStreamingKernel(tile.hints);
  const auto mixed = [&](const std::byte* in, int64_t count) HWY_ATTR {
    return hn::LoadNOr(padding, kTag, reinterpret_cast<const uint8_t*>(in),
                       count);
  };
  if (row_bytes == kBytes) {
    return ForEachRow(tile, from, to,
                      [&](const std::byte* in, std::byte* out) HWY_ATTR {
                        PrefetchNext(hints, in, out);
                        StoreVector(mixed(in, data_bytes), out, hints.stream);
                      });
  }
  ForEachRow(tile, from, to, [&](const std::byte* in, std::byte* out) HWY_ATTR {
    for (int64_t x = 0; x < row_bytes; x += kBytes) {
      const bool has_data = x < data_bytes;
      PrefetchNext(hints, has_data ? in + x : in, out + x);
      StoreVector(has_data ? mixed(in + x, data_bytes - x) : padding, out + x,
                  hints.stream);
    }
  });
}

void CopyPaddedRuns(const Tile& tile, const std::byte* from, std::byte* to) {
  PadRowsInPieces<kVectorBytes>(tile, from, to);
}

template <int64_t kBytes>
HWY_INLINE void BroadcastInPieces(const Tile& tile, const std::byte* from,
                                  std::byte* to) {
  const int64_t element_bytes = tile.element_bytes;
  const int64_t row_bytes = tile.columns.count * element_bytes;
  if (row_bytes < kBytes) {
    if constexpr (kBytes > 8) {
      return BroadcastInPieces<kBytes / 2>(tile, from, to);
    } else {
      return MoveStrided(tile, from, to);
    }
  }
  const Hints hints = ForStreamingKernel(tile.hints);
  ForEachRow(tile, from, to, [&](const std::byte* in, std::byte* out) HWY_ATTR {
    const auto vector =
        Repeat(ByteVector<kBytes>(), RepeatElement(in, element_bytes));
    for (int64_t x = 0; x < row_bytes; x += kBytes) {
      std::byte* const place = out + PulledBack(x, kBytes, row_bytes);
      PrefetchNext(hints, in, place);
      StoreVector(vector, place, hints.stream);
    }
  });
}

void Broadcast(const Tile& tile, const std::byte* from, std::byte* to) {
  BroadcastInPieces<kVectorBytes>(tile, from, to);
}

template <typename T>
void Reverse(const Tile& tile, const std::byte* from, std::byte* to) {
  const int64_t row_bytes = tile.columns.count * int64_t{sizeof(T)};
  if (row_bytes < kVectorBytes) return MoveStrided(tile, from, to);
  constexpr hn::ScalableTag<T> kTag;
  const Hints hints = ForStreamingKernel(tile.hints);
  ForEachRow(tile, from, to, [&](const std::byte* in, std::byte* out) HWY_ATTR {
    for (int64_t next = 0; next < row_bytes; next += kVectorBytes) {
      const int64_t x = PulledBack(next, kVectorBytes, row_bytes);
      const std::byte* const last = in + sizeof(T) - kVectorBytes - x;
      PrefetchNext(hints, last, out + x);
      StoreVector(hn::Reverse(kTag, LoadVector(kTag, last)), out + x,
                  hints.stream);
    }
  });
}

void AddKernels(Kernels& kernels) {
  kernels.runs = CopyRuns;
  kernels.padded_runs = CopyPaddedRuns;
  kernels.broadcast = Broadcast;
  kernels.reverse = {Reverse<uint8_t>, Reverse<uint16_t>, Reverse<uint32_t>,
                     Reverse<uint64_t>};
}

}  // namespace
}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::copy_internal {

HWY_EXPORT(AddKernels);

void AddRunKernels(int64_t target, Kernels& kernels) {
  ForTarget(HWY_DISPATCH_TABLE(AddKernels), target)(kernels);
}

}  // namespace strake::copy_internal
#endif  // HWY_ONCE

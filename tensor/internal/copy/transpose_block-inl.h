// A transpose in registers, of columns that are contiguous in the source into
// rows that are contiguous in the destination. Included once for each SIMD
// target.
//
// Shuffles across a wide vector are slow, and loads can do their work: a vector
// is loaded as 16-byte pieces from several columns, after which interleaving
// within those pieces gives whole vectors of the destination's rows.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_TRANSPOSE_BLOCK_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_TRANSPOSE_BLOCK_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_TRANSPOSE_BLOCK_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_TRANSPOSE_BLOCK_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

// The widest vector of a block whose columns come from a list.
inline constexpr int64_t kBlockVectorBytes =
    std::min(kVectorBytes, 2 * kPieceBytes);

// Keeps the compiler from computing every address of a block ahead of the loop,
// where they would crowd out each other and come back from the stack.
template <typename Pointer>
HWY_INLINE void Advance(Pointer& pointer, int64_t stride) {
  pointer += stride;
  asm("" : "+r"(pointer));
}

// Interleaves the vectors within each piece, by log2(kCount) perfect shuffles.
// With as many vectors as a piece has lanes, that transposes a square.
template <class V, size_t kCount>
HWY_INLINE void InterleavePieces(V (&v)[kCount]) {
  const hn::DFromV<V> d;
  HWY_UNROLL(4)
  for (size_t round = 1; round < kCount; round *= 2) {
    V shuffled[kCount];
    HWY_UNROLL(8)
    for (size_t k = 0; k < kCount / 2; ++k) {
      shuffled[2 * k] = hn::InterleaveLower(d, v[k], v[k + kCount / 2]);
      shuffled[2 * k + 1] = hn::InterleaveUpper(d, v[k], v[k + kCount / 2]);
    }
    HWY_UNROLL(16)
    for (size_t k = 0; k < kCount; ++k) v[k] = shuffled[k];
  }
}

// One piece of each column, which makes kRows rows of kWidthBytes each.
template <typename T, int64_t kWidthBytes>
class Block {
 public:
  static constexpr int64_t kRows = kPieceBytes / sizeof(T);
  static constexpr int64_t kColumns = kWidthBytes / sizeof(T);

  HWY_INLINE void Load(const std::byte* from, int64_t stride) {
    HWY_UNROLL(4)
    for (int64_t part = 0; part < kParts; ++part) {
      const std::byte* column = from + part * kLanes<D> * stride;
      HWY_UNROLL(16)
      for (int64_t k = 0; k < kRows; ++k) {
        if (k > 0) Step(column, stride);
        parts_[part][k] = LoadPieces(D(), column, kSecondPiece * stride);
      }
      InterleavePieces(parts_[part]);
    }
  }

  // From `offset` bytes into each of kColumns columns.
  HWY_INLINE void Load(const std::byte* const* columns, int64_t offset) {
    static_assert(kParts == 1);
    HWY_UNROLL(16)
    for (int64_t k = 0; k < kRows; ++k) {
      parts_[0][k] = LoadPieces(D(), columns[k] + offset,
                                columns[k + kSecondPiece] + offset);
    }
    InterleavePieces(parts_[0]);
  }

  // The first `count` rows, in order.
  template <bool kStream = false>
  HWY_INLINE void Store(std::byte* to, int64_t stride,
                        int64_t count = kRows) const {
    HWY_UNROLL(16)
    for (int64_t k = 0; k < kRows; ++k) {
      if (k == count) return;
      if (k > 0) Step(to, stride);
      HWY_UNROLL(4)
      for (int64_t part = 0; part < kParts; ++part) {
        StoreVector<kStream>(parts_[part][k], to + part * D().MaxBytes());
      }
    }
  }

  // Store(), with bytes [begin, end) of each row set to `pattern` as well. Each
  // cache line is finished before the next, so that its stores can combine.
  HWY_INLINE void StoreAndFill(std::byte* to, int64_t stride, int64_t count,
                               int64_t begin, int64_t end,
                               uint64_t pattern) const {
    static_assert(kParts == 1);
    const hn::Vec<D> fill = Repeat(D(), pattern);
    HWY_UNROLL(16)
    for (int64_t k = 0; k < kRows; ++k) {
      if (k == count) return;
      if (k > 0) Step(to, stride);
      StoreVector(parts_[0][k], to);
      int64_t x = begin;
      do {
        StoreVector(fill, to + x);
        x += kWidthBytes;
      } while (HWY_UNLIKELY(x < end));
    }
  }

 private:
  using D = hn::CappedTag<T, kColumns>;
  static constexpr int64_t kParts = kColumns / kLanes<D>;
  // Columns from a vector's first piece to its second; 0 if it has only one.
  static constexpr int64_t kSecondPiece = kLanes<D> > kRows ? kRows : 0;

  // The addresses of a small block do fit the registers.
  template <typename Pointer>
  static HWY_INLINE void Step(Pointer& pointer, int64_t stride) {
    if constexpr (kColumns <= 8 && kWidthBytes < kLineBytes) {
      pointer += stride;
    } else {
      Advance(pointer, stride);
    }
  }

  hn::Vec<D> parts_[kParts][kRows];
};

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_TRANSPOSE_BLOCK_INL_H_

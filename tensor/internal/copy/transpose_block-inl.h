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

// The same, but calls `use(vector)` with only the first `count` results, and
// spares the work of the rest.
template <int64_t kFirst = 0, class V, size_t kCount, class Use>
HWY_INLINE void InterleaveFirstPieces(const V (&v)[kCount], int64_t count,
                                      const Use& use) {
  if constexpr (kCount == 1) {
    use(v[0]);
  } else {
    constexpr int64_t kHalf = kCount / 2;
    const hn::DFromV<V> d;
    V lower[kHalf];
    V upper[kHalf];
    HWY_UNROLL(8)
    for (int64_t k = 0; k < kHalf; ++k) {
      lower[k] = hn::InterleaveLower(d, v[k], v[k + kHalf]);
      upper[k] = hn::InterleaveUpper(d, v[k], v[k + kHalf]);
    }
    InterleaveFirstPieces<kFirst>(lower, count, use);
    if (count > kFirst + kHalf)
      InterleaveFirstPieces<kFirst + kHalf>(upper, count, use);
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

  // With the columns of piece i of the rows starting at from + starts[i].
  HWY_INLINE void Load(const std::byte* from, int64_t stride,
                       const int64_t (&starts)[kWidthBytes / kPieceBytes]) {
    constexpr int64_t kPieces = D().MaxBytes() / kPieceBytes;
    static_assert(kPieces <= 2);
    HWY_UNROLL(4)
    for (int64_t part = 0; part < kParts; ++part) {
      const int64_t first = starts[part * kPieces];
      const int64_t second = starts[(part + 1) * kPieces - 1] - first;
      const std::byte* column = from + first;
      HWY_UNROLL(16)
      for (int64_t k = 0; k < kRows; ++k) {
        if (k > 0) Step(column, stride);
        parts_[part][k] = LoadPieces(D(), column, column + second);
      }
      InterleavePieces(parts_[part]);
    }
  }

  template <bool kStream = false>
  HWY_INLINE void Store(std::byte* to, int64_t stride) const {
    HWY_UNROLL(16)
    for (int64_t k = 0; k < kRows; ++k) {
      if (k > 0) Step(to, stride);
      HWY_UNROLL(4)
      for (int64_t part = 0; part < kParts; ++part) {
        StoreVector<kStream>(parts_[part][k], to + part * D().MaxBytes());
      }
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

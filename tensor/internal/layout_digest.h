// What the layout manager compares a layout with. A Layout spreads over several
// cache lines; for most layouts this says the same in one, beside the id.

#ifndef STRAKE_TENSOR_INTERNAL_LAYOUT_DIGEST_H_
#define STRAKE_TENSOR_INTERNAL_LAYOUT_DIGEST_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"

namespace strake {

class alignas(64) LayoutDigest {
 public:
  LayoutDigest() = default;

  LayoutDigest(uint64_t id, const Layout& layout) : id_(id) {
    if (layout.dims().size() + layout.blocks().size() > kMaxTerms) return;
    dtype_ = layout.dtype();
    rank_ = static_cast<uint8_t>(layout.rank());
    for (size_t axis = 0; axis < rank_; ++axis) {
      terms_[axis] = Narrow(layout.dims()[axis], layout.strides()[axis]);
    }
    for (const Layout::Block& block : layout.blocks()) {
      terms_[rank_ + block_count_] = Narrow(block.size, block.stride);
      block_axes_[block_count_++] = static_cast<uint8_t>(block.axis);
    }
    if (!Holds(layout)) rank_ = kNoRank;
  }

  uint64_t id() const { return id_; }

  // True only for a layout equal to the one given. Always false if that one was
  // opaque, had more than six axes and blocks, or had a number beyond 32 bits.
  bool Holds(const Layout& layout) const {
    const auto dims = layout.dims();
    const auto strides = layout.strides();
    const auto blocks = layout.blocks();
    if (rank_ != dims.size() || block_count_ != blocks.size() ||
        dtype_ != layout.dtype() || layout.is_opaque()) {
      return false;
    }
    int64_t difference = 0;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      difference |= terms_[axis].Difference(dims[axis], strides[axis]);
    }
    for (size_t i = 0; i < blocks.size(); ++i) {
      const Layout::Block& block = blocks[i];
      difference |= terms_[rank_ + i].Difference(block.size, block.stride) |
                    (block_axes_[i] ^ block.axis);
    }
    return difference == 0;
  }

 private:
  static constexpr size_t kMaxTerms = 6;
  static constexpr uint8_t kNoRank = kMaxRank + 1;

  // An axis or a block.
  struct Term {
    int64_t Difference(int64_t other_size, int64_t other_stride) const {
      return (size ^ other_size) | (stride ^ other_stride);
    }

    int32_t size;
    int32_t stride;
  };

  static Term Narrow(int64_t size, int64_t stride) {
    return {static_cast<int32_t>(size), static_cast<int32_t>(stride)};
  }

  uint64_t id_ = 0;
  DType dtype_ = DType::kF32;
  uint8_t rank_ = kNoRank;
  uint8_t block_count_ = 0;
  std::array<uint8_t, kMaxTerms - 1> block_axes_ = {};
  std::array<Term, kMaxTerms> terms_ = {};  // The axes, then the blocks.
};

static_assert(sizeof(LayoutDigest) == 64);

}  // namespace strake

#endif  // STRAKE_TENSOR_INTERNAL_LAYOUT_DIGEST_H_

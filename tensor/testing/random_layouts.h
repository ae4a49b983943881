// Seeded layouts and views of every awkward kind, for property tests.

#ifndef STRAKE_TENSOR_TESTING_RANDOM_LAYOUTS_H_
#define STRAKE_TENSOR_TESTING_RANDOM_LAYOUTS_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {

class RandomLayouts {
 public:
  explicit RandomLayouts(uint64_t seed) : random_(seed) {}

  int64_t Below(uint64_t limit) {
    return static_cast<int64_t>(random_() % limit);
  }

  std::vector<std::byte> Noise(int64_t size) {
    std::vector<std::byte> bytes(size);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random_());
    return bytes;
  }

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  DimVector Dims(int least_rank = 0) {
    DimVector dims(least_rank + Below(5 - least_rank));
    for (int64_t& dim : dims) dim = 1 + Below(Below(3) == 0 ? 12 : 4);
    return dims;
  }

  // Blocks innermost, then the axes in any order, with gaps and either sign.
  Layout AnyLayout(DType dtype, const DimVector& dims, bool may_broadcast) {
    const int rank = static_cast<int>(dims.size());
    std::vector<Layout::Block> blocks;
    DimVector counts = dims;
    int64_t stride = Below(6) == 0 ? 2 : 1;
    for (int64_t i = rank == 0 ? 0 : Below(2) * Below(4); i > 0; --i) {
      const Layout::Block block = {static_cast<int>(Below(rank)), 2 + Below(2),
                                   stride};
      blocks.insert(blocks.begin(), block);
      counts[block.axis] = (counts[block.axis] - 1) / block.size + 1;
      stride *= block.size;
    }
    std::vector<int> order(rank);
    std::iota(order.begin(), order.end(), 0);
    for (int i = 1; i < rank; ++i) std::swap(order[i], order[Below(i + 1)]);
    DimVector strides(rank);
    for (const int axis : order) {
      if (may_broadcast && Below(8) == 0) continue;
      if (Below(4) == 0) stride += Below(20);
      strides[axis] = Below(5) == 0 ? -stride : stride;
      stride *= counts[axis];
    }
    Layout nested = Layout::Blocked(dtype, dims, strides, blocks).value();
    if (Below(3) != 0) return nested;

    // Or with any strides at all, so that axes and blocks interleave.
    for (int64_t& any : strides) any = Below(120) - 60;
    for (Layout::Block& block : blocks) block.stride = Below(120) - 60;
    Layout tangled = Layout::Blocked(dtype, dims, strides, blocks).value();
    return may_broadcast || !tangled.OverlapsItself() ? tangled : nested;
  }

  // At any byte, and for a four-bit type in either half of it. Requires: the
  // buffer is 128 bytes larger than the layout.
  Tensor Place(const Buffer& buffer, const Layout& layout) {
    DimVector dims = {2};
    DimVector strides = {1};
    dims.insert(dims.end(), layout.dims().begin(), layout.dims().end());
    strides.insert(strides.end(), layout.strides().begin(),
                   layout.strides().end());
    std::vector<Layout::Block> blocks;
    for (const Layout::Block& block : layout.blocks()) {
      blocks.push_back({block.axis + 1, block.size, block.stride});
    }
    const Layout pair = *Layout::Blocked(layout.dtype(), dims, strides, blocks);
    const int64_t before = (7 - pair.min_offset() * BitWidth(pair.dtype())) / 8;
    const int64_t shift = Below(2);
    return Tensor::Create(buffer, pair, before + Below(100))
        ->Slice(0, shift, shift + 1)
        ->Reshape(layout.dims())
        .value();
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_TESTING_RANDOM_LAYOUTS_H_

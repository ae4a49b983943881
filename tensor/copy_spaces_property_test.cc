// Copies between random views in random spaces, through staging of any size and
// under a restless cache, against one CopyPlan over plain arrays.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using Bytes = std::vector<std::byte>;

// A source holds random bits, so it is no float: NaN payloads may differ.
constexpr size_t kIntegerCount = 5;
constexpr std::array kDTypes = {DType::kU4,  DType::kS4,  DType::kU8,
                                DType::kS16, DType::kS32, DType::kF16,
                                DType::kF32};

bool LowestElementIsAHighHalf(const Tensor& tensor) {
  const int64_t bit = (tensor.starts_mid_byte() ? 4 : 0) +
                      tensor.layout().min_offset() * BitWidth(tensor.dtype());
  return bit % 8 != 0;
}

class RandomCopy {
 public:
  explicit RandomCopy(uint64_t seed)
      : random_(seed),
        sims_({*SimMemory::Create({.line_bytes = 16, .seed = seed}),
               *SimMemory::Create({.kind = MemoryKind::kDevice}),
               *SimMemory::Create({.kind = MemoryKind::kDevice,
                                   .copies_on_device = false})}) {}

  void Check() {
    dims_.resize(Below(5));
    for (int64_t& dim : dims_) dim = 1 + Below(Below(3) == 0 ? 12 : 4);
    const Layout from_layout = AnyLayout(kDTypes[Below(kIntegerCount)], true);
    const Layout to_layout =
        Below(5) == 0 && !from_layout.OverlapsItself()
            ? from_layout
            : AnyLayout(kDTypes[Below(kDTypes.size())], false);

    const int64_t size =
        128 + std::max(from_layout.byte_size(), to_layout.byte_size());
    Bytes from_bytes = Noise(size);
    const Buffer from_buffer = AnyBuffer(from_bytes);
    const bool in_place = Below(4) == 0;
    Bytes expected = in_place ? from_bytes : Noise(size);
    const Buffer to_buffer = in_place ? from_buffer : AnyBuffer(expected);
    const Tensor from = Place(from_buffer, from_layout);
    const Tensor to = Place(to_buffer, to_layout);
    SCOPED_TRACE(from_layout.ToString() + " to " + to_layout.ToString());

    CopyOptions options = AnyOptions(to.dtype());
    sims_[0]->Disturb();
    STRAKE_ASSERT_OK(
        Copy(from, to, options, {.staging_bytes = int64_t{1} << Below(14)}));

    options.source_starts_mid_byte = LowestElementIsAHighHalf(from);
    options.destination_starts_mid_byte = LowestElementIsAHighHalf(to);
    STRAKE_ASSERT_OK(
        CopyPlan::Create(from.layout(), to.layout(), options)
            ->Run(std::span(from_bytes).subspan(from.byte_range().offset),
                  std::span(expected).subspan(to.byte_range().offset)));
    EXPECT_TRUE(Content(to_buffer) == expected);
    EXPECT_TRUE(in_place || Content(from_buffer) == from_bytes);
  }

 private:
  int64_t Below(uint64_t limit) {
    return static_cast<int64_t>(random_() % limit);
  }

  Bytes Noise(int64_t size) {
    Bytes bytes(size);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random_());
    return bytes;
  }

  // Blocks innermost, then the axes in any order, with gaps and either sign.
  Layout AnyLayout(DType dtype, bool may_broadcast) {
    const int rank = static_cast<int>(dims_.size());
    std::vector<Layout::Block> blocks;
    DimVector counts = dims_;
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
    Layout nested = Layout::Blocked(dtype, dims_, strides, blocks).value();
    if (Below(3) != 0) return nested;

    // Or with any strides at all, so that axes and blocks interleave.
    for (int64_t& any : strides) any = Below(120) - 60;
    for (Layout::Block& block : blocks) block.stride = Below(120) - 60;
    Layout tangled = Layout::Blocked(dtype, dims_, strides, blocks).value();
    return may_broadcast || !tangled.OverlapsItself() ? tangled : nested;
  }

  // At any byte, and for a four-bit type in either half of it.
  Tensor Place(const Buffer& buffer, const Layout& layout) {
    DimVector dims = {2};
    DimVector strides = {1};
    dims.insert(dims.end(), dims_.begin(), dims_.end());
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
        ->Reshape(dims_)
        .value();
  }

  CopyOptions AnyOptions(DType to) {
    CopyOptions options;
    options.padding_value = static_cast<double>(Below(3));
    if (dims_.empty() || Below(3) != 0) return options;
    const int axis = static_cast<int>(Below(dims_.size()));
    std::vector<float> scales(dims_[axis]);
    std::iota(scales.begin(), scales.end(), 1.5F);
    if (Below(2) == 0) {
      options.source_scaling = {{0.25F}, scales, axis};
    }
    if (Below(2) == 0) {
      std::vector<int32_t> zero_points(dims_[axis]);
      for (int32_t& point : zero_points) point = IsFloat(to) ? 0 : Below(8);
      options.destination_scaling = {scales, zero_points,
                                     axis - static_cast<int>(dims_.size())};
    }
    return options;
  }

  bool IsShared(const Buffer& buffer) const {
    return buffer.space() == sims_[0];
  }

  std::span<std::byte> DeviceView(const Buffer& buffer) {
    return *sims_[0]->DeviceBytes(*buffer.device_address(), buffer.byte_size());
  }

  // Part of a larger allocation. In shared memory either side writes it.
  Buffer AnyBuffer(const Bytes& bytes) {
    const size_t choice = Below(sims_.size() + 1);
    const int64_t size = std::ssize(bytes);
    Buffer buffer =
        *Buffer::Allocate(choice == sims_.size() ? HostMemory() : sims_[choice],
                          64 + size)
             ->SubBuffer({64, size});
    sims_[0]->Disturb();
    if (IsShared(buffer) && Below(2) == 0) {
      const DeviceAccess write = *buffer.BeginDeviceAccess(Access::kWrite, {1});
      std::copy(bytes.begin(), bytes.end(), DeviceView(buffer).begin());
    } else {
      STRAKE_EXPECT_OK(buffer.Upload(bytes));
    }
    return buffer;
  }

  Bytes Content(const Buffer& buffer) {
    sims_[0]->Disturb();
    if (IsShared(buffer) && Below(2) == 0) {
      const DeviceAccess read = *buffer.BeginDeviceAccess(Access::kRead, {1});
      const std::span<std::byte> bytes = DeviceView(buffer);
      return {bytes.begin(), bytes.end()};
    }
    Bytes bytes(buffer.byte_size());
    STRAKE_EXPECT_OK(buffer.Download(bytes));
    return bytes;
  }

  std::mt19937_64 random_;
  std::array<std::shared_ptr<SimMemory>, 3> sims_;
  DimVector dims_;
};

TEST(CopySpacesPropertyTest, EveryRouteGivesTheBytesOfOnePlan) {
  for (uint64_t seed = 0; seed < 5000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomCopy(seed).Check();
  }
}

}  // namespace
}  // namespace strake

// Copies between random views in random spaces, through staging of any size and
// under a restless cache, against one CopyPlan over plain arrays.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <string>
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
#include "strake/tensor/testing/dma_space.h"
#include "strake/tensor/testing/random_layouts.h"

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

class RandomCopy : private RandomLayouts {
 public:
  explicit RandomCopy(uint64_t seed)
      : RandomLayouts(seed),
        sims_({*SimMemory::Create({.line_bytes = 16, .seed = seed}),
               *SimMemory::Create({.kind = MemoryKind::kDevice}),
               *SimMemory::Create(
                   {.kind = MemoryKind::kDevice, .copies_on_device = false})}),
        dma_(std::make_shared<DmaSpace>(AnyLimits(*this), Below(2) == 0)) {}

  void Check() {
    dims_ = Dims();
    const Layout from_layout =
        AnyLayout(kDTypes[Below(kIntegerCount)], dims_, true);
    const Layout to_layout =
        Below(5) == 0 && !from_layout.OverlapsItself()
            ? from_layout
            : AnyLayout(Below(3) == 0 ? from_layout.dtype()
                                      : kDTypes[Below(kDTypes.size())],
                        dims_, false);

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
    const auto space = OneOf<std::shared_ptr<MemorySpace>>(
        {HostMemory(), sims_[0], sims_[1], sims_[2], dma_, dma_});
    const int64_t size = std::ssize(bytes);
    Buffer buffer = *Buffer::Allocate(space, 64 + size)->SubBuffer({64, size});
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

  std::array<std::shared_ptr<SimMemory>, 3> sims_;
  std::shared_ptr<DmaSpace> dma_;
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

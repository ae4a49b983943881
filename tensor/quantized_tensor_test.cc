#include "strake/tensor/quantized_tensor.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/random_layouts.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_formats.h"
#include "strake/tensor/quantized_layout.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake::quant_internal {
namespace {

using ::absl_testing::StatusIs;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum DType;

const QuantizedCopyOptions kComputed = {.scales = ScaleRule::kLargestMagnitude};

std::shared_ptr<MemorySpace> Device() {
  return *SimMemory::Create({.kind = MemoryKind::kDevice});
}

template <typename T>
Tensor Wrapped(std::vector<T>& values, const DimVector& dims,
               DType dtype = kDTypeOf<T>) {
  return *Tensor::Create(
      *Buffer::WrapHost(std::as_writable_bytes(std::span(values))),
      *Layout::RowMajor(dtype, dims));
}

// All of a tensor's buffer.
Tensor Raw(const Tensor& tensor) {
  return *Tensor::Create(tensor.buffer(),
                         *Layout::RowMajor(kU8, {tensor.buffer().byte_size()}));
}

std::vector<float> Values(const QuantizedTensor& tensor) {
  std::vector<float> values(
      Layout::RowMajor(kF32, tensor.dims())->element_count());
  STRAKE_EXPECT_OK(Copy(tensor, Wrapped(values, tensor.dims())));
  return values;
}

// A tensor in any spaces, and the bytes of its parts.
struct Twin {
  Twin(RandomLayouts& random, const QuantizedLayout& layout,
       float tensor_scale) {
    Memory memory;
    QuantizedParts<Tensor> parts = {.tensor_scale = tensor_scale};
    for (const Part part : kParts) {
      const Layout* const own = LayoutOf(layout, part);
      if (own == nullptr) continue;
      const auto space =
          random.OneIn(2)
              ? Device()
              : (random.OneIn(2) ? HostMemory() : *SimMemory::Create({}));
      At(parts, part) = *Tensor::Allocate(space, *own);
      At(bytes, part).resize(own->byte_size());
      At(memory, part) = At(bytes, part);
    }
    random.Fill(layout, memory);
    tensor = *QuantizedTensor::Create(layout, parts);
    for (const Part part : kParts) {
      if (At(bytes, part).empty()) continue;
      STRAKE_EXPECT_OK(
          Copy(Wrapped(At(bytes, part), {std::ssize(At(bytes, part))}, kU8),
               Raw(At(parts, part))));
    }
  }

  QuantizedBytes spans() {
    return {bytes.codes, bytes.scales, bytes.zero_points, bytes.offsets,
            tensor.parts().tensor_scale};
  }

  QuantizedTensor tensor;
  QuantizedParts<std::vector<std::byte>> bytes;
};

TEST(QuantizedTensorTest, CopiesInAnySpacesAndPiecesAsAPlanDoes) {
  for (int seed = 0; seed < 400 && !HasFailure(); ++seed) {
    RandomLayouts random(seed);
    const RandomCopy copy = seed % 4 == 0 ? random.Repack() : random.Copy(3000);
    SCOPED_TRACE(copy.ToString());
    const auto plan =
        QuantizedCopyPlan::Create(copy.from, copy.to, copy.options);
    if (!plan.ok()) continue;
    Twin from(random, copy.from, copy.from_scale);
    Twin to(random, copy.to, copy.to_scale);
    STRAKE_ASSERT_OK(plan->Run(from.spans(), to.spans()));
    STRAKE_ASSERT_OK(Copy(from.tensor, to.tensor, copy.options,
                          {.staging_bytes = random.OneIn(3) ? 1 << 20 : 1500}));
    for (const Part part : kParts) {
      std::vector<std::byte>& wanted = At(to.bytes, part);
      if (wanted.empty()) continue;
      std::vector<std::byte> got(wanted.size());
      const Tensor& tensor = At(to.tensor.parts(), part);
      STRAKE_ASSERT_OK(Copy(Raw(tensor), Wrapped(got, {std::ssize(got)}, kU8)));
      if (got == wanted) continue;
      const DType dtype = tensor.dtype();
      for (int64_t i = 0; i < std::ssize(got) * 8 / BitWidth(dtype); ++i) {
        const double a = ToDouble(dtype, LoadElement(dtype, got.data(), i));
        const double b = ToDouble(dtype, LoadElement(dtype, wanted.data(), i));
        if (a != b && !(std::isnan(a) && std::isnan(b)))
          FAIL() << NameOf(part) << " at " << i << ", seed " << seed;
      }
    }
  }
}

TEST(QuantizedTensorTest, StagesNoMoreThanItIsAllowed) {
  const DimVector dims = {512, 1024};
  const auto weights = *QuantizedTensor::Allocate(
      HostMemory(), *GgufLayout(GgufType::kQ8_0, dims));
  std::vector<float> values(512 * 1024, 127);
  STRAKE_ASSERT_OK(Copy(Wrapped(values, dims), weights));
  const auto device = *SimMemory::Create({.kind = MemoryKind::kDevice});
  const Tensor target =
      *Tensor::Allocate(device, *Layout::RowMajor(kF32, dims));
  STRAKE_ASSERT_OK(Copy(weights, target, {}, {.staging_bytes = 128 << 10}));
  EXPECT_EQ(device->stats().largest_transfer_bytes, 128 << 10);
  EXPECT_EQ(Values(target), values);
}

TEST(QuantizedTensorTest, TakesAFilesWordsAsPackedCodes) {
  std::vector<int32_t> words = {0x76543210};
  std::vector<float> scales = {2};
  const QuantizedLayout layout = *GroupedLayout(kU4, {8}, {8});
  const auto create = [&](const Tensor& codes, const Tensor& factors) {
    return QuantizedTensor::Create(layout, {codes, factors});
  };
  EXPECT_THAT(Values(*create(Wrapped(words, {1}), Wrapped(scales, {}))),
              ElementsAre(0, 2, 4, 6, 8, 10, 12, 14));
  const auto refuses = [](const char* reason) {
    return StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(reason));
  };
  EXPECT_THAT(create(Wrapped(words, {1}), Tensor()),
              refuses("scales are missing"));
  EXPECT_THAT(create(Wrapped(words, {3}, kU8), Wrapped(scales, {1})),
              refuses("or its 4 bytes"));
  EXPECT_THAT(create(Wrapped(words, {1}), Wrapped(scales, {2}, kBF16)),
              refuses("are bf16, expected f32"));
  EXPECT_THAT(Copy(QuantizedTensor(), Wrapped(scales, {})),
              refuses("default-constructed"));
}

TEST(QuantizedTensorTest, SlicesKeepTheirScales) {
  std::vector<uint8_t> codes = {0x21, 0x43, 0x65};
  std::vector<float> scales = {1, 10};
  const auto whole =
      *QuantizedTensor::Create(*GroupedLayout(kU4, {6}, {3}),
                               {Wrapped(codes, {3}), Wrapped(scales, {2})});
  EXPECT_THAT(Values(*whole.Slice(0, 3, 6)), ElementsAre(40, 50, 60));
  EXPECT_THAT(Values(*whole.Slice(-1, 0, 4)), ElementsAre(1, 2, 3, 40));
  EXPECT_THAT(Values(*whole.Slice(0, 4, 5)), ElementsAre(50));
  EXPECT_THAT(Values(*whole.Slice(0, 4, 4)), ElementsAre());
  EXPECT_THAT(whole.Slice(0, 2, 4), StatusIs(absl::StatusCode::kInvalidArgument,
                                             HasSubstr("groups of 3")));
  EXPECT_THAT(whole.Slice(0, 0, 7), StatusIs(absl::StatusCode::kOutOfRange));
  const auto blocks = *QuantizedTensor::Allocate(
      HostMemory(), *GgufLayout(GgufType::kQ4_0, {2, 96}));
  EXPECT_THAT(blocks.Slice(1, 32, 96)->dims(), ElementsAre(2, 64));
  EXPECT_THAT(
      blocks.Slice(1, 0, 40),
      StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("blocks of 32")));
}

TEST(QuantizedTensorTest, WritesScalesThatLieBetweenTheCodes) {
  const Buffer buffer = *Buffer::Allocate(HostMemory(), 16);
  const QuantizedLayout layout = {*Layout::Strided(kS8, {2, 4}, {8, 1}),
                                  {1, 4},
                                  *Layout::Strided(kF32, {2, 1}, {2, 1})};
  const auto packed = *QuantizedTensor::Create(
      layout, {*Tensor::Create(buffer, layout.codes, 4),
               *Tensor::Create(buffer, *layout.scales)});
  std::vector<float> values = {127, 1, 2, 3, -254, 2, 4, 6};
  STRAKE_ASSERT_OK(Copy(Wrapped(values, {2, 4}), packed, kComputed));
  EXPECT_EQ(Values(packed), values);
}

TEST(QuantizedTensorTest, DequantizesOverItsOwnCodes) {
  for (const bool is_one_buffer : {true, false}) {
    std::vector<float> memory(8192);
    std::ranges::fill(std::as_writable_bytes(std::span(memory)), std::byte{3});
    std::vector<float> scale = {2};
    const Tensor values = Wrapped(memory, {8192});
    const Tensor codes =
        is_one_buffer
            ? *Tensor::Create(values.buffer(), *Layout::RowMajor(kS8, {8192}))
            : Wrapped(memory, {8192}, kS8);
    STRAKE_ASSERT_OK(
        Copy(*QuantizedTensor::Create(*GroupedLayout(kS8, {8192}, {8192}),
                                      {codes, Wrapped(scale, {1})}),
             values));
    EXPECT_THAT(memory, Each(6));
  }
}

TEST(QuantizedTensorTest, WritesNothingIfAnyPartCannotBeWritten) {
  std::vector<float> values(4096, 1);
  std::vector<int8_t> codes(4096, 5);
  const QuantizedLayout layout = *GroupedLayout(kS8, {4096}, {32});
  const Tensor scales = *Tensor::Allocate(Device(), *layout.scales);
  const auto copy = [&](const Tensor& factors) {
    return Copy(
        Wrapped(values, {4096}),
        *QuantizedTensor::Create(layout, {Wrapped(codes, {4096}), factors}),
        kComputed, {.staging_bytes = 64});
  };
  EXPECT_THAT(copy(scales.AsReadOnly()),
              StatusIs(absl::StatusCode::kPermissionDenied,
                       HasSubstr("destination scales")));
  const auto busy =
      scales.Slice(0, 127, 128)->BeginDeviceAccess(Access::kRead, {1});
  EXPECT_THAT(copy(scales), StatusIs(absl::StatusCode::kFailedPrecondition));
  EXPECT_THAT(codes, Each(5));
}

}  // namespace
}  // namespace strake::quant_internal

#include "strake/tensor/dlpack.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum absl::StatusCode;

Layout Of(std::string_view text) { return Layout::Parse(text).value(); }

Tensor Allocate(std::string_view layout) {
  return Tensor::Allocate(HostMemory(), Of(layout)).value();
}

std::vector<int32_t> ValuesOf(const Tensor& tensor) {
  const Tensor copy = *Tensor::Allocate(
      HostMemory(), *Layout::RowMajor(DType::kS32, tensor.dims()));
  STRAKE_EXPECT_OK(Copy(tensor, copy));
  const Elements<const int32_t> values = *copy.Read<int32_t>();
  return {values.span().begin(), values.span().end()};
}

// A producer of s32 [[0, 1, 2], [3, 4, 5]] that counts its deleter's calls.
struct Producer {
  std::array<int32_t, 9> data = {0, 1, 2, 3, 4, 5, 6, 7, 8};
  std::array<int64_t, 2> dims = {2, 3};
  std::array<int64_t, 2> strides = {3, 1};
  int deletions = 0;
  DLManagedTensorVersioned managed = {
      .version = {1, 1},
      .manager_ctx = &deletions,
      .deleter = [](auto* self) { ++*static_cast<int*>(self->manager_ctx); },
      .dl_tensor = {.data = data.data(),
                    .device = {kDLCPU, 0},
                    .ndim = 2,
                    .dtype = {kDLInt, 32, 1},
                    .shape = dims.data(),
                    .strides = strides.data()},
  };
  DLTensor& tensor = managed.dl_tensor;
};

TEST(DLPackTest, HonoursTheByteOffsetThroughARoundTrip) {
  Producer producer;
  producer.tensor.ndim = 1;
  producer.dims[0] = 8;
  producer.strides[0] = 1;
  producer.tensor.byte_offset = 4;
  STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor tensor,
                              FromDLPack(&producer.managed));
  const auto one_to_eight = ElementsAre(1, 2, 3, 4, 5, 6, 7, 8);
  EXPECT_THAT(ValuesOf(tensor), one_to_eight);
  EXPECT_THAT(ValuesOf(*FromDLPack(*ToDLPack(tensor))), one_to_eight);
  EXPECT_THAT(ValuesOf(*FromDLPack(*ToLegacyDLPack(tensor))), one_to_eight);
}

TEST(DLPackTest, NullStridesAreRowMajorAndExportsCarryStrides) {
  Producer producer;
  producer.tensor.strides = nullptr;
  STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor tensor,
                              FromDLPack(&producer.managed));
  EXPECT_THAT(tensor.layout().strides(), ElementsAre(3, 1));
  DLManagedTensorVersioned* const exported = *ToDLPack(tensor);
  EXPECT_EQ(exported->dl_tensor.data, producer.data.data());
  EXPECT_THAT(absl::MakeSpan(exported->dl_tensor.strides, 2),
              ElementsAre(3, 1));
  exported->deleter(exported);
}

TEST(DLPackTest, NegativeStridesReachBeforeTheData) {
  Producer producer;
  producer.tensor.data = &producer.data[5];
  producer.strides = {-3, -1};
  const Tensor tensor = *FromDLPack(&producer.managed);
  EXPECT_THAT(ValuesOf(tensor), ElementsAre(5, 4, 3, 2, 1, 0));
  EXPECT_THAT(ValuesOf(*FromDLPack(*ToDLPack(*tensor.Slice(1, 1, 3)))),
              ElementsAre(4, 3, 1, 0));
}

TEST(DLPackTest, FourBitExtentRoundsOutwards) {
  Producer producer;
  producer.tensor.data = &producer.data[4];
  producer.tensor.dtype = {kDLUInt, 4, 1};
  producer.strides = {-3, 1};
  const Tensor tensor = *FromDLPack(&producer.managed);
  EXPECT_EQ(tensor.byte_offset(), 2);
  EXPECT_EQ(tensor.buffer().byte_size(), 4);
}

TEST(DLPackTest, WritesReachTheProducer) {
  Producer producer;
  const Tensor tensor = *FromDLPack(&producer.managed);
  DLManagedTensorVersioned* const exported = *ToDLPack(tensor);
  EXPECT_EQ(exported->flags, 0);
  (*tensor.Write<int32_t>())(1, 2) = 50;
  EXPECT_EQ(producer.data[5], 50);
  exported->deleter(exported);
}

TEST(DLPackTest, ReadOnlyStaysReadOnly) {
  Producer producer;
  producer.managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  const Tensor tensor = *FromDLPack(&producer.managed);
  EXPECT_THAT(tensor.Map(Access::kWrite), StatusIs(kPermissionDenied));
  EXPECT_TRUE(FromDLPack(*ToDLPack(tensor))->buffer().read_only());
  EXPECT_THAT(ToLegacyDLPack(tensor),
              StatusIs(kPermissionDenied, HasSubstr("read-only")));
}

TEST(DLPackTest, TheDeleterWaitsForTheLastUser) {
  Producer producer;
  DLManagedTensor* const exported =
      *ToLegacyDLPack(*FromDLPack(&producer.managed)->Reverse(0));
  EXPECT_EQ(producer.deletions, 0);
  exported->deleter(exported);
  EXPECT_EQ(producer.deletions, 1);
}

TEST(DLPackTest, AFailedImportCallsTheDeleterOnce) {
  struct Case {
    std::function<void(Producer&)> spoil;
    absl::StatusCode code;
    std::string_view reason;
  };
  const std::vector<Case> cases = {
      {[](Producer& p) { p.tensor.dtype = {kDLFloat, 32, 4}; }, kUnimplemented,
       "4 lanes"},
      {[](Producer& p) { p.tensor.dtype = {kDLComplex, 64, 1}; },
       kUnimplemented, "code 5 with 64 bits"},
      {[](Producer& p) {
         p.tensor.dtype.bits = 4;
         p.managed.flags = DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED;
       },
       kUnimplemented, "padded"},
      {[](Producer& p) { p.managed.version.major = 2; }, kUnimplemented,
       "major version is 2"},
      {[](Producer& p) { p.tensor.device.device_type = kDLCUDA; },
       kUnimplemented, "device type is 2"},
      {[](Producer& p) { p.tensor.ndim = -1; }, kInvalidArgument, "rank is -1"},
      {[](Producer& p) { p.tensor.ndim = 13; }, kInvalidArgument, "rank is 13"},
      {[](Producer& p) { p.tensor.shape = nullptr; }, kInvalidArgument,
       "shape"},
      {[](Producer& p) { p.tensor.data = nullptr; }, kInvalidArgument, "data"},
      {[](Producer& p) { p.dims[1] = -3; }, kInvalidArgument, "axis 1"},
      {[](Producer& p) { p.strides[0] = INT64_MAX; }, kOutOfRange, "overflows"},
      {[](Producer& p) { p.strides[0] = -(int64_t{1} << 57); }, kOutOfRange,
       "address space"},
      {[](Producer& p) { p.tensor.byte_offset = UINT64_MAX; }, kOutOfRange,
       "address space"},
  };
  for (const auto& [spoil, code, reason] : cases) {
    Producer producer;
    spoil(producer);
    EXPECT_THAT(FromDLPack(&producer.managed),
                StatusIs(code, HasSubstr(reason)));
    EXPECT_EQ(producer.deletions, 1) << reason;
  }
}

TEST(DLPackTest, TakesAllMemoryThatTheHostCanAddress) {
  for (const auto device : {kDLCUDAHost, kDLROCMHost, kDLCUDAManaged}) {
    Producer producer;
    producer.tensor.device.device_type = device;
    STRAKE_EXPECT_OK(FromDLPack(&producer.managed));
  }
}

TEST(DLPackTest, TakesANullDeleterButNoNullTensor) {
  Producer producer;
  producer.managed.deleter = nullptr;
  STRAKE_EXPECT_OK(FromDLPack(&producer.managed));
  DLManagedTensor legacy = {.dl_tensor = producer.tensor};
  STRAKE_EXPECT_OK(FromDLPack(&legacy));
  EXPECT_THAT(FromDLPack(static_cast<DLManagedTensor*>(nullptr)),
              StatusIs(kInvalidArgument));
}

TEST(DLPackTest, AnEmptyTensorIsContiguousAndHasNoData) {
  Producer producer;
  producer.tensor.data = nullptr;
  producer.dims = {0, 3};
  producer.strides = {7, 5};
  {
    STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor tensor,
                                FromDLPack(&producer.managed));
    EXPECT_TRUE(tensor.layout().is_contiguous());
    STRAKE_EXPECT_OK(Copy(Allocate("s32[0x3]"), tensor));
    DLManagedTensorVersioned* const exported = *ToDLPack(tensor);
    EXPECT_EQ(exported->dl_tensor.data, nullptr);
    exported->deleter(exported);
    EXPECT_EQ(producer.deletions, 0);
  }
  EXPECT_EQ(producer.deletions, 1);
}

TEST(DLPackTest, EveryDTypeSurvivesAsAScalar) {
  for (const DType dtype : kAllDTypes) {
    const Layout scalar = *Layout::RowMajor(dtype, {});
    const Tensor tensor = *Tensor::Allocate(HostMemory(), scalar);
    EXPECT_EQ(FromDLPack(*ToDLPack(tensor)).value().layout(), scalar);
  }
}

TEST(DLPackTest, TypeCodesAreTheStandardOnes) {
  const auto dtype_of = [](uint8_t code, uint8_t bits) {
    Producer producer;
    producer.tensor.dtype = {code, bits, 1};
    return FromDLPack(&producer.managed).value().dtype();
  };
  EXPECT_EQ(dtype_of(kDLBool, 8), DType::kBool);
  EXPECT_EQ(dtype_of(kDLUInt, 8), DType::kU8);
  EXPECT_EQ(dtype_of(kDLFloat, 16), DType::kF16);
  EXPECT_EQ(dtype_of(kDLBfloat, 16), DType::kBF16);
  EXPECT_EQ(dtype_of(kDLFloat8_e4m3fn, 8), DType::kF8E4M3FN);
  EXPECT_EQ(dtype_of(kDLFloat8_e5m2, 8), DType::kF8E5M2);
  EXPECT_EQ(dtype_of(kDLFloat8_e8m0fnu, 8), DType::kF8E8M0);
  EXPECT_EQ(dtype_of(kDLFloat4_e2m1fn, 4), DType::kF4E2M1);
}

TEST(DLPackTest, RefusesToExportWhatItCannotExpress) {
  EXPECT_THAT(ToDLPack(Allocate("f32[2x3] aB4b")),
              StatusIs(kInvalidArgument, HasSubstr("aB4b")));
  EXPECT_THAT(ToDLPack(Allocate("f32[2] opaque:npu:8:")),
              StatusIs(kInvalidArgument, HasSubstr("opaque")));
  EXPECT_THAT(ToDLPack(*Allocate("u4[4]").Slice(0, 1, 3)),
              StatusIs(kInvalidArgument, HasSubstr("middle of a byte")));
  EXPECT_THAT(
      ToDLPack(*Tensor::Allocate(
          *SimMemory::Create({.kind = MemoryKind::kDevice}), Of("f32[2]"))),
      StatusIs(kFailedPrecondition));
  EXPECT_FALSE(ToDLPack(Tensor()).ok());
}

TEST(DLPackTest, SharedMemoryStaysCoherent) {
  const std::shared_ptr<SimMemory> sim = *SimMemory::Create();
  const Tensor tensor = *Tensor::Allocate(sim, Of("u8[2] strides:-1"));
  const std::span<std::byte> device_bytes =
      *sim->DeviceBytes(*tensor.buffer().device_address(), 2);
  {
    const DeviceAccess write = *tensor.BeginDeviceAccess(Access::kWrite, {1});
    STRAKE_ASSERT_OK(sim->Prefetch(*tensor.buffer().device_address(), 2));
    device_bytes[1] = std::byte{7};
  }

  DLManagedTensorVersioned* const exported = *ToDLPack(tensor);
  auto* const first = static_cast<uint8_t*>(exported->dl_tensor.data);
  EXPECT_EQ(*first, 7);
  *first = 8;
  EXPECT_THAT(tensor.BeginDeviceAccess(Access::kRead, {1}),
              StatusIs(kFailedPrecondition));
  exported->deleter(exported);

  STRAKE_EXPECT_OK(tensor.BeginDeviceAccess(Access::kRead, {1}));
  EXPECT_EQ(device_bytes[1], std::byte{8});
}

}  // namespace
}  // namespace strake

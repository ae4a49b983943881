#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "strake/platform/dtype.h"
#include "strake/platform/observer.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/bound_copy.h"
#include "strake/tensor/indexed_quantized_copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_formats.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/testing/dma_space.h"
#include "strake/tensor/testing/float_tensors.h"

namespace strake::float_tensors {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum absl::StatusCode;

constexpr IndexedAxis kGather = IndexedAxis::Gather(0);
constexpr IndexedAxis kScatter = IndexedAxis::Scatter(0);
const QuantizedCopyOptions kDynamic = {.scales = ScaleRule::kLargestMagnitude};

Floats Values(const QuantizedTensor& tensor) {
  const Tensor values = *Tensor::Allocate(
      HostMemory(), *Layout::RowMajor(DType::kF32, tensor.dims()));
  STRAKE_EXPECT_OK(Copy(tensor, values));
  return Stored(values);
}

Tensor Ramp(const DimVector& dims) {
  const Layout layout = *Layout::RowMajor(DType::kF32, dims);
  Floats values = Iota(layout.element_count(), -40);
  for (size_t i = 0; i < values.size(); i += 3) values[i] *= -1.7F;
  return Holding(HostMemory(), layout.ToString(), values);
}

TEST(BoundQuantizedCopyTest, ScalesGoWithTheirSlots) {
  const Tensor tokens = Holding(HostMemory(), "f32[2x2]", {127, -3, 10, 254});
  const QuantizedTensor cache =
      *QuantizedTensor::Create(*GroupedLayout(DType::kS8, {3, 2}, {1, 2}),
                               {New(HostMemory(), "s8[3x2]"),
                                Holding(HostMemory(), "f32[3x1]", {9, 9, 9})});
  STRAKE_ASSERT_OK(IndexedCopy(tokens, cache, 0, {.to = {2, 0}}, kDynamic));
  EXPECT_THAT(Stored(cache.parts().scales), ElementsAre(2, 9, 1));
  STRAKE_ASSERT_OK(IndexedCopy(cache, tokens, 0, {.from = {0, 2}}));
  EXPECT_THAT(Stored(tokens), ElementsAre(10, 254, 127, -3));
}

TEST(BoundQuantizedCopyTest, AnObserverHearsOfEachCopyOnceWithItsPlan) {
  struct Log final : Observer {
    void Observe(const Observation& what) override {
      details.emplace_back(what.detail);
    }
    std::vector<std::string> details;
  } log;
  const CopyResources observed = {.observer = &log};
  const Tensor rows = Ramp({4, 64});
  const QuantizedLayout q8 = *GgufLayout(GgufType::kQ8_0, {4, 64});
  const auto blocks = *QuantizedTensor::Allocate(Sim(MemoryKind::kDevice), q8);
  STRAKE_ASSERT_OK(Copy(rows, blocks, {}, observed));
  STRAKE_ASSERT_OK(BoundCopy::Create(rows, blocks, {}, observed)->Run());
  const Tensor columns = New(HostMemory(), "f32[4x64] ba");
  STRAKE_ASSERT_OK(BoundCopy::Create(rows, columns, {}, observed)->Run());

  const auto quantizes = testing::EndsWith(
      QuantizedCopyPlan::Create(QuantizedTensor(rows).layout(), q8)
          ->Describe());
  const auto transposes = testing::EndsWith(
      CopyPlan::Create(rows.layout(), columns.layout())->Describe());
  EXPECT_THAT(log.details, ElementsAre(quantizes, quantizes, transposes));
}

// Rows that are scattered one by one, and gathered again, have the values of a
// copy of the whole.
TEST(BoundQuantizedCopyTest, EveryFormatAndSpaceAgreesWithCopy) {
  struct Format {
    QuantizedLayout layout;
    ScaleRule rule;
  };
  const std::vector<Format> formats = {
      {*GgufLayout(GgufType::kQ8_0, {4, 64}), ScaleRule::kGiven},
      {*Mxfp4Layout({4, 64}), ScaleRule::kPowerOfTwo},
      // Every other row of the codes and zero points starts mid-byte.
      {*GroupedLayout(DType::kU4, {4, 9}, {1, 3}, {.zero_points = DType::kU4}),
       ScaleRule::kMinMax},
      // Pages of two slots.
      {{Of("s8[4x2x8] AbC2a8c"), {1, 1, 8}, Of("f16[4x2x1] Abc2a")},
       ScaleRule::kLargestMagnitude}};
  for (const auto& [layout, rule] : formats) {
    SCOPED_TRACE(layout.ToString());
    const Tensor rows = Ramp(layout.dims());
    const auto whole = *QuantizedTensor::Allocate(HostMemory(), layout);
    STRAKE_ASSERT_OK(Copy(rows, whole, {.scales = rule}));
    const Space dma = std::make_shared<DmaSpace>(TransferLimits{2});
    for (const Space& space :
         {HostMemory(), Space(Sim(MemoryKind::kShared)), dma}) {
      const auto cache = *QuantizedTensor::Allocate(space, layout);
      const Tensor back = New(space, rows.layout().ToString());
      BoundCopy append =
          *BoundCopy::Create(rows, cache, kScatter, {.scales = rule});
      BoundCopy read = *BoundCopy::Create(cache, back, kGather);
      const int64_t before = CountHeap().allocations;
      absl::Status status = append.Run({.to = {2, 0, 3, 1}});
      status.Update(read.Run({.from = {2, 0, 3, 1}}));
      if (space->kind() != MemoryKind::kShared) {  // The simulation allocates.
        EXPECT_EQ(CountHeap().allocations, before);
      }
      STRAKE_EXPECT_OK(status);
      EXPECT_EQ(Stored(back), Values(whole));

      STRAKE_EXPECT_OK(BoundCopy::Create(rows, cache, {.scales = rule})->Run());
      EXPECT_EQ(Values(cache), Values(whole));
    }
  }
}

TEST(BoundQuantizedCopyTest, SlicesMayShareAScaleThatIsOnlyRead) {
  const QuantizedTensor table =
      *QuantizedTensor::Create(*GroupedLayout(DType::kS8, {3, 1}, {2, 1}),
                               {New(HostMemory(), "s8[3x1]"),
                                Holding(HostMemory(), "f32[2x1]", {2, 3})});
  const Tensor rows = Holding(HostMemory(), "f32[3x1]", {7, 7, 13});
  STRAKE_ASSERT_OK(IndexedCopy(rows, table, 0, {.to = {2, 1, 0}}));
  STRAKE_ASSERT_OK(IndexedCopy(table, rows, 0, {.from = {0, 1, 2}}));
  EXPECT_THAT(Stored(rows), ElementsAre(12, 8, 6));
  EXPECT_THAT(BoundCopy::Create(rows, table, kScatter, kDynamic),
              StatusIs(kInvalidArgument, HasSubstr("groups span 2 slices")));
}

TEST(BoundQuantizedCopyTest, ScalesMayLieAmongTheCodes) {
  // Each row is a scale of 4 bytes, and two groups' codes around another.
  const Buffer buffer = *Buffer::Allocate(HostMemory(), 32);
  const QuantizedLayout layout = {Of("s8[2x2x4] strides:16,8,1"),
                                  {1, 1, 4},
                                  Of("f32[2x2x1] strides:4,2,1")};
  const QuantizedTensor cache = *QuantizedTensor::Create(
      layout, {*Tensor::Create(buffer, layout.codes, 4),
               *Tensor::Create(buffer, *layout.scales)});
  const Floats values = {127, 1, 2, 3, 254, 2, 4, 6};
  STRAKE_ASSERT_OK(IndexedCopy(Holding(HostMemory(), "f32[1x2x4]", values),
                               cache, 0, {.to = {1}}, kDynamic));
  EXPECT_EQ(Values(*cache.Slice(0, 1, 2)), values);
}

TEST(BoundQuantizedCopyTest, AConflictInAnyPartWritesNothing) {
  const QuantizedTensor cache =
      *QuantizedTensor::Create(*GroupedLayout(DType::kS8, {2, 4}, {1, 4}),
                               {Holding(HostMemory(), "s8[2x4]", {9, 9}),
                                New(HostMemory(), "f32[2x1]")});
  const HostMapping busy =
      *cache.parts().scales.Slice(0, 1, 2)->Map(Access::kRead);
  EXPECT_THAT(IndexedCopy(Ramp({2, 4}), cache, 0, {.to = {0, 1}}, kDynamic),
              StatusIs(kFailedPrecondition));
  EXPECT_THAT(Stored(cache.parts().codes), ElementsAre(9, 9));
}

TEST(BoundQuantizedCopyTest, RefusesOverlapsAndIndicesWithinBlocks) {
  const auto table = *QuantizedTensor::Allocate(
      HostMemory(), *GgufLayout(GgufType::kQ8_0, {2, 32}));
  EXPECT_THAT(BoundCopy::Create(table, table, IndexedAxis::Both(0)),
              StatusIs(kInvalidArgument, HasSubstr("overlap")));
  EXPECT_THAT(BoundCopy::Create(table, Ramp({2, 32}), IndexedAxis::Gather(1)),
              StatusIs(kInvalidArgument, HasSubstr("GGUF blocks")));
  EXPECT_THAT(BoundCopy::Create(QuantizedTensor(), table),
              StatusIs(kInvalidArgument, HasSubstr("the source")));
}

TEST(IndexedQuantizedCopyPlanTest, WorksOnRawSpans) {
  const QuantizedLayout cache = *GroupedLayout(DType::kS8, {3, 2}, {1, 2});
  const QuantizedLayout rows = {Of("f32[2x2]")};
  Floats values = {127, -3, 10, 254};
  Floats scales = {9, 9, 9};
  std::vector<std::byte> codes(6);
  const auto bytes = [](Floats& f) {
    return std::as_writable_bytes(std::span(f));
  };
  const auto append =
      *IndexedQuantizedCopyPlan::Create(rows, cache, kScatter, kDynamic);
  EXPECT_THAT(
      append.Run({bytes(values)}, {codes, bytes(scales).first(8)}, {.to = {0}}),
      StatusIs(kInvalidArgument, HasSubstr("destination's scales has 8")));
  EXPECT_THAT(append.Run({bytes(values)}, {codes, bytes(scales)}, {.to = {3}}),
              StatusIs(kOutOfRange));
  STRAKE_ASSERT_OK(
      append.Run({bytes(values)}, {codes, bytes(scales)}, {.to = {2, 0}}));
  EXPECT_THAT(scales, ElementsAre(2, 9, 1));
  STRAKE_ASSERT_OK(
      IndexedQuantizedCopyPlan::Create(cache, rows, kGather)
          ->Run({codes, bytes(scales)}, {bytes(values)}, {.from = {0, 2}}));
  EXPECT_THAT(values, ElementsAre(10, 254, 127, -3));

  EXPECT_THAT(IndexedQuantizedCopyPlan::Create(
                  *GroupedLayout(DType::kS4, {3, 3}, {1, 3}), {Of("f32[2x3]")},
                  kGather),
              StatusIs(kUnimplemented, HasSubstr("middle of a byte")));
}

}  // namespace
}  // namespace strake::float_tensors

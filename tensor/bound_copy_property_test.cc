// Random views in random spaces, against a copy of one element at a time.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/bound_copy.h"
#include "strake/tensor/indexed_copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/testing/dma_space.h"
#include "strake/tensor/testing/float_tensors.h"
#include "strake/tensor/testing/random_layouts.h"

namespace strake::float_tensors {
namespace {

using enum MemoryKind;

class RandomIndexedCopy : private RandomLayouts {
 public:
  using RandomLayouts::RandomLayouts;

  void Check() {
    DimVector dims = Dims(/*least_rank=*/1);
    axis_ = static_cast<int>(Below(dims.size()));
    const IndexedAxis axis =
        OneOf({IndexedAxis::Gather(axis_), IndexedAxis::Scatter(axis_),
               IndexedAxis::Both(axis_)});
    const Layout from_layout =
        AnyLayout(OneOf({DType::kU4, DType::kU8, DType::kS32}), dims, true);
    dims[axis_] = 1 + Below(9);
    const Layout to_layout = AnyLayout(
        OneOf({from_layout.dtype(), DType::kS4, DType::kS16}), dims, false);
    SCOPED_TRACE(from_layout.ToString() + " to " + to_layout.ToString());
    const int64_t size = 128 + from_layout.byte_size() + to_layout.byte_size();
    const Buffer buffer = AnyBuffer(size);
    const Tensor from = Place(buffer, from_layout);
    const Tensor to =
        Place(Below(4) == 0 ? buffer : AnyBuffer(size), to_layout);
    STRAKE_ASSERT_OK_AND_ASSIGN(
        BoundCopy copy,
        BoundCopy::Create(from, to, axis, {},
                          {.staging_bytes = int64_t{1} << Below(12)}));
    for (int run = 0; run < 2; ++run) CheckRun(copy, from, to, axis);
  }

 private:
  using Bytes = std::vector<std::byte>;

  void CheckRun(BoundCopy& copy, const Tensor& from, const Tensor& to,
                IndexedAxis axis) {
    const int64_t most = !axis.from ? from.dims()[axis_]
                         : !axis.to ? to.dims()[axis_]
                                    : 6;
    std::vector<int32_t> from_list(Below(most + 1));
    std::vector<int64_t> to_list(from_list.size());
    for (int32_t& index : from_list) index = Below(from.dims()[axis_] + 1) - 1;
    for (int64_t& index : to_list) index = Below(to.dims()[axis_] + 1) - 1;
    CopyIndices indices;
    if (axis.from) indices.from = from_list;
    if (axis.to) indices.to = to_list;

    const Bytes source = Content(from);
    Bytes expected = Content(to);
    Bytes raw = expected;
    for (int64_t i = 0; i < std::ssize(from_list); ++i) {
      if (indices.from[i] < 0 || indices.to[i] < 0) continue;
      CopySlice(from, source, indices.from[i], to, expected, indices.to[i]);
    }
    STRAKE_ASSERT_OK(copy.Run(indices));
    EXPECT_TRUE(Content(to) == expected);

    STRAKE_ASSERT_OK(
        IndexedCopyPlan::Create(from.layout(), to.layout(), axis,
                                {.source_starts_mid_byte = IsMid(from),
                                 .destination_starts_mid_byte = IsMid(to)})
            ->Run(std::span(source).subspan(from.byte_range().offset),
                  std::span(raw).subspan(to.byte_range().offset), indices));
    EXPECT_TRUE(raw == expected);
  }

  void CopySlice(const Tensor& from, const Bytes& source, int64_t from_index,
                 const Tensor& to, Bytes& target, int64_t to_index) const {
    const Layout& layout = to.layout();
    const int64_t count =
        layout.padded_element_count() / layout.padded_dims()[axis_];
    for (int64_t i = 0; i < count; ++i) {
      int64_t read = from.starts_mid_byte() ? 1 : 0;
      int64_t write = to.starts_mid_byte() ? 1 : 0;
      bool is_padding = false;
      for (int64_t axis = 0, rest = i; axis < layout.rank(); ++axis) {
        const int64_t size = axis == axis_ ? 1 : layout.padded_dims()[axis];
        const int64_t at = rest % size;
        rest /= size;
        write += layout.AxisOffset(axis, axis == axis_ ? to_index : at);
        is_padding = is_padding || at >= layout.dims()[axis];
        if (is_padding) continue;
        read += from.layout().AxisOffset(axis, axis == axis_ ? from_index : at);
      }
      // Offsets may be negative, so they are counted from a lower byte.
      const auto base = [](const Tensor& tensor, int64_t& offset) {
        const int64_t bits = BitWidth(tensor.dtype());
        const int64_t bit = tensor.byte_offset() * 8 + offset * bits;
        offset = bit % 8 / 4;
        return bit / 8;
      };
      const int64_t from_byte = base(from, read);
      const int64_t to_byte = base(to, write);
      const int64_t value =
          is_padding
              ? 0
              : ToInt64(from.dtype(),
                        LoadElement(from.dtype(), &source[from_byte], read));
      StoreElement(to.dtype(), &target[to_byte], write,
                   FromInt64(to.dtype(), value));
    }
  }

  static bool IsMid(const Tensor& tensor) {
    return ((tensor.starts_mid_byte() ? 4 : 0) +
            tensor.layout().min_offset() * BitWidth(tensor.dtype())) %
               8 !=
           0;
  }

  static Bytes Content(const Tensor& tensor) {
    Bytes bytes(tensor.buffer().byte_size());
    STRAKE_EXPECT_OK(tensor.buffer().Download(bytes));
    return bytes;
  }

  Buffer AnyBuffer(int64_t size) {
    const Buffer buffer = *Buffer::Allocate(
        OneOf<Space>({HostMemory(), Sim(kShared), Sim(kDevice), dma_, dma_}),
        size);
    STRAKE_EXPECT_OK(buffer.Upload(Noise(size)));
    return buffer;
  }

  Space dma_ = std::make_shared<DmaSpace>(AnyLimits(*this), Below(2) == 0);
  int axis_ = 0;
};

TEST(BoundCopyPropertyTest, EveryRouteGivesTheBytesOfASimpleLoop) {
  for (uint64_t seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomIndexedCopy(seed).Check();
  }
}

}  // namespace
}  // namespace strake::float_tensors

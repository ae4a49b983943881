#include "strake/tensor/tensor.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum absl::StatusCode;

Layout Of(std::string_view text) { return Layout::Parse(text).value(); }

Tensor New(std::string_view layout) {
  return Tensor::Allocate(HostMemory(), Of(layout)).value();
}

// Each element holds its place in memory.
Tensor Numbered(std::string_view layout) {
  Tensor tensor = New(layout);
  const Elements<int32_t> elements = tensor.Write<int32_t>().value();
  std::iota(elements.span().begin(), elements.span().end(), 0);
  return tensor;
}

DimVector Unravel(int64_t place, const Layout& layout) {
  DimVector index(layout.rank());
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    index[axis] = place % layout.dims()[axis];
    place /= layout.dims()[axis];
  }
  return index;
}

// In row-major order.
std::vector<int32_t> Values(const absl::StatusOr<Tensor>& tensor) {
  const Elements<const int32_t> elements =
      tensor.value().Read<int32_t>().value();
  std::vector<int32_t> values(tensor->layout().element_count());
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = *elements.At(Unravel(i, tensor->layout())).value();
  }
  return values;
}

TEST(TensorTest, GivesBackItsBufferAndLayout) {
  const Buffer buffer = *Buffer::Allocate(HostMemory(), 64);
  const Layout mirrored = Of("f32[3x4] strides:4,-1");
  STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor tensor,
                              Tensor::Create(buffer, mirrored, 20));
  EXPECT_TRUE(tensor.buffer().SharesAllocationWith(buffer));
  EXPECT_EQ(tensor.layout(), mirrored);
  EXPECT_EQ(tensor.byte_offset(), 20);
  EXPECT_EQ(tensor.byte_range(), (ByteRange{8, 48}));
}

TEST(TensorTest, TheBufferMustHoldTheWholeLayout) {
  const Buffer buffer = *Buffer::Allocate(HostMemory(), 48);
  const auto refusal = [&](std::string_view layout, int64_t byte_offset) {
    return Tensor::Create(buffer, Of(layout), byte_offset).status();
  };
  EXPECT_THAT(
      refusal("f32[3x4]", 1),
      StatusIs(kOutOfRange, HasSubstr("[1, 49), but the buffer has [0, 48)")));
  EXPECT_THAT(refusal("f32[3x4] strides:4,-1", 8),
              StatusIs(kOutOfRange, HasSubstr("[-4, 44)")));
  EXPECT_THAT(refusal("f32[1x3] aB16b", 0), StatusIs(kOutOfRange));
  EXPECT_THAT(refusal("u4[97]", 0), StatusIs(kOutOfRange));
  EXPECT_THAT(refusal("u8[1] opaque:npu:49:", 0), StatusIs(kOutOfRange));
  EXPECT_THAT(refusal("u8[0]", 49), StatusIs(kOutOfRange));
  for (const int64_t offset : {INT64_MIN, INT64_MAX / 8, INT64_MAX}) {
    EXPECT_THAT(refusal("f32[3x4]", offset), StatusIs(kOutOfRange));
  }
  EXPECT_THAT(Tensor::Create(Buffer(), Of("u8[0]")),
              StatusIs(kInvalidArgument));
}

TEST(TensorTest, AllocatesRoomBeforeTheFirstElement) {
  MemoryPool pool = *MemoryPool::Create(HostMemory());
  const Layout mirrored = Of("s32[2x2] strides:2,-1");
  EXPECT_EQ(Tensor::Allocate(pool, mirrored)->byte_offset(), 4);
  EXPECT_THAT(Values(Numbered(mirrored.ToString())), ElementsAre(1, 0, 3, 2));
}

TEST(TensorTest, ViewsRearrangeTheElements) {
  const Tensor tensor = Numbered("s32[2x3]");
  EXPECT_THAT(Values(tensor.Slice(1, 1, 3)), ElementsAre(1, 2, 4, 5));
  EXPECT_THAT(Values(tensor.Slice(-1, 0, 3, 2)), ElementsAre(0, 2, 3, 5));
  EXPECT_THAT(Values(tensor.Slice(1, 1, 3, INT64_MAX)), ElementsAre(1, 4));
  EXPECT_THAT(Values(tensor.Slice(0, 2, 2)), IsEmpty());
  EXPECT_THAT(Values(tensor.Reverse(0)), ElementsAre(3, 4, 5, 0, 1, 2));
  EXPECT_THAT(Values(tensor.Permute({-1, 0})), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(tensor.Reshape({-1, 1, 2})->dims(), ElementsAre(3, 1, 2));
  EXPECT_THAT(Values(tensor.Slice(1, 2, 3)->Broadcast({2, 2, 2})),
              ElementsAre(2, 2, 5, 5, 2, 2, 5, 5));
}

TEST(TensorTest, BadViewsNameTheFault) {
  const Tensor tensor = New("f32[2x3]");
  const auto invalid = [](const char* reason) {
    return StatusIs(kInvalidArgument, HasSubstr(reason));
  };
  EXPECT_THAT(tensor.Reverse(-3), StatusIs(kOutOfRange, HasSubstr("axis -3")));
  EXPECT_THAT(tensor.Slice(1, 2, 4), StatusIs(kOutOfRange, HasSubstr("2, 4")));
  EXPECT_THAT(tensor.Slice(1, -1, 1), StatusIs(kOutOfRange));
  EXPECT_THAT(tensor.Slice(1, 2, 1), StatusIs(kOutOfRange));
  EXPECT_THAT(tensor.Slice(1, 0, 3, 0), invalid("step is 0"));
  EXPECT_THAT(tensor.Permute({1, -1}), invalid("each of 2 axes once"));
  EXPECT_THAT(tensor.Permute({0}), invalid("each of 2 axes once"));
  EXPECT_THAT(tensor.Reshape({4, -1}), invalid("6 elements"));
  EXPECT_THAT(tensor.Reshape({-1, -1}), invalid("6 elements"));
  EXPECT_THAT(tensor.Reshape({-2, -3}), invalid("6 elements"));
  EXPECT_THAT(tensor.Permute({1, 0})->Reshape({6}), invalid("row-major first"));
  EXPECT_THAT(tensor.Broadcast({3}), invalid("cannot broadcast"));
  EXPECT_THAT(tensor.Broadcast({4, 3}), invalid("cannot broadcast"));
  EXPECT_THAT(tensor.Broadcast({INT64_MAX, 2, 3}), StatusIs(kOutOfRange));
  EXPECT_THAT(New("u8[1]").Reshape(DimVector(13, 1)), invalid("at most 12"));
  EXPECT_THAT(New("u8[1]").Broadcast(DimVector(13, 1)), invalid("at most 12"));
  EXPECT_THAT(New("u8[2] opaque:npu:2:").Reverse(0), invalid("'npu'"));
  EXPECT_THAT(Tensor().Reshape({1}), StatusIs(kFailedPrecondition));
}

TEST(TensorTest, ABlockedAxisIsCutOnlyBetweenBlocks) {
  const Tensor tensor = Numbered("s32[2x6] Ba4b");
  EXPECT_THAT(Values(tensor.Slice(1, 4, 6)), ElementsAre(8, 9, 12, 13));
  EXPECT_TRUE(tensor.Slice(1, 4, 6)->layout().has_padding());
  EXPECT_EQ(tensor.Slice(1, 0, 4)->layout(), Of("s32[2x4]"));
  EXPECT_EQ(tensor.Permute({1, 0})->layout(), Of("s32[6x2] Ab4a"));
  for (const absl::StatusOr<Tensor>& view :
       {tensor.Slice(1, 0, 3), tensor.Slice(1, 1, 4), tensor.Slice(1, 0, 4, 2),
        tensor.Reverse(1)}) {
    EXPECT_THAT(view, StatusIs(kInvalidArgument, HasSubstr("blocks of 4")));
  }
}

// With 1x1 pixels the blocks follow each other, and merge into one.
TEST(TensorTest, ACutBetweenTheTagsBlocksWorksForAnyDims) {
  for (const std::string_view tag : {"nChw4c", "nChw2c2c", "NChw2c2n2c"}) {
    for (const int64_t pixels : {1, 2}) {
      for (int64_t channels = 1; channels <= 13; ++channels) {
        const auto layout = [&](int64_t count) {
          return *Layout::FromTag(DType::kS32, {1, count, pixels, 1}, tag);
        };
        const Tensor tensor = Numbered(layout(channels).ToString());
        const std::vector<int32_t> all = Values(tensor);
        for (int64_t begin = 0; begin < channels; begin += 4) {
          for (const int64_t end : {std::min(begin + 4, channels), channels}) {
            STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor part,
                                        tensor.Slice(1, begin, end));
            EXPECT_EQ(part.layout(), layout(end - begin));
            EXPECT_EQ(Values(part), std::vector(all.begin() + begin * pixels,
                                                all.begin() + end * pixels));
          }
        }
      }
    }
  }
}

TEST(TensorTest, AnAxisWithinOneBlockIsCutAnywhere) {
  const Tensor pixels = Numbered("s32[2x3] aB4b");
  EXPECT_EQ(pixels.Slice(1, 0, 2)->layout(), Of("s32[2x2] strides:4,1"));
  EXPECT_EQ(pixels.Slice(1, 1, 3)->layout(), Of("s32[2x2] strides:4,0/3:1"));
  EXPECT_THAT(Values(pixels.Slice(1, 0, 3, 2)), ElementsAre(0, 2, 4, 6));
  EXPECT_FALSE(pixels.Slice(1, 0, 3, 2)->layout().has_padding());
}

TEST(TensorTest, ReshapingToTheSameDimsKeepsTheLayout) {
  const Tensor pixel = New("f32[1x1x1x1] nChw16c");
  EXPECT_EQ(pixel.Reshape({1, 1, 1, -1})->layout(), pixel.layout());
}

TEST(TensorTest, ALayoutsViewsNeedNoMemory) {
  const Layout image = *Layout::Parse("f32[4x6]");
  STRAKE_ASSERT_OK_AND_ASSIGN(const LayoutView part, image.Slice(1, 1, 6, 2));
  EXPECT_EQ(part.layout, *Layout::Strided(DType::kF32, {4, 3}, {6, 2}));
  EXPECT_EQ(part.offset, 1);
  EXPECT_EQ(image.Reverse(0)->offset, 18);
  EXPECT_EQ(*image.Permute({1, 0}), *Layout::Parse("f32[6x4] ba"));
}

TEST(TensorTest, AByteViewCoversTheSpanOfItsTensor) {
  const Tensor column = *New("f32[4x6]").Slice(1, 2, 3)->Reverse(0);
  STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor bytes, column.AsBytes());
  EXPECT_EQ(bytes.layout(), *Layout::Parse("u8[76]"));
  EXPECT_EQ(bytes.byte_offset(), 8);
  EXPECT_TRUE(bytes.buffer().SharesAllocationWith(column.buffer()));
}

TEST(TensorTest, AFourBitViewMayStartInsideAByte) {
  STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor view, New("u4[8]").Slice(0, 3, 5));
  EXPECT_TRUE(view.starts_mid_byte());
  EXPECT_EQ(view.byte_range(), (ByteRange{1, 2}));
  EXPECT_FALSE(view.Reverse(0)->starts_mid_byte());
  EXPECT_EQ(view.Reverse(0)->byte_range(), view.byte_range());
}

TEST(TensorTest, TypedAccessChecksTheTypeAndAlignment) {
  const Tensor halves = New("f16[2x2] ba");
  (*halves.Write<uint16_t>(DType::kF16))(1, 0) = 0x3C00;
  ++(*halves.ReadWrite<uint16_t>(DType::kF16))(1, 0);
  EXPECT_EQ(halves.Read<uint16_t>(DType::kF16)->span()[1], 0x3C01);

  EXPECT_THAT(halves.Read<uint16_t>(),
              StatusIs(kInvalidArgument, HasSubstr("are f16, but")));
  EXPECT_THAT(halves.Read<float>(DType::kF16),
              StatusIs(kInvalidArgument, HasSubstr("16 bits")));
  EXPECT_THAT(New("u4[2]").Read<uint8_t>(DType::kU4),
              StatusIs(kInvalidArgument, HasSubstr("4 bits")));
  EXPECT_THAT(New("u8[2] opaque:npu:2:").Read<uint8_t>(),
              StatusIs(kInvalidArgument, HasSubstr("opaque")));
  EXPECT_THAT(Tensor::Create(halves.buffer(), Of("f32[1]"), 2)->Read<float>(),
              StatusIs(kInvalidArgument, HasSubstr("not aligned")));
  EXPECT_THAT(New("f32[2]").AsReadOnly().Reverse(0)->Write<float>(),
              StatusIs(kPermissionDenied));
  EXPECT_THAT(New("f32[2]").Read<float>()->At({2}), StatusIs(kOutOfRange));
}

TEST(TensorTest, AMappingOutlivesItsTensorAndUnmapsOnce) {
  const auto sim = *SimMemory::Create();
  {
    Elements<float> elements =
        *Tensor::Allocate(sim, Of("f32[4]"))->Reverse(0)->Write<float>();
    elements(0) = 7;
    EXPECT_EQ(elements.span()[3], 7);
    EXPECT_EQ(sim->stats().live_allocations, 1);
    STRAKE_EXPECT_OK(elements.Unmap());
    EXPECT_THAT(elements.At({0}), StatusIs(kFailedPrecondition));
  }
  EXPECT_EQ(sim->stats().host_accesses_ended, 1);
  EXPECT_EQ(sim->stats().live_allocations, 0);
}

TEST(TensorTest, AnAccessThroughAViewCoversItsSpan) {
  const Tensor tensor = *Tensor::Allocate(*SimMemory::Create(), Of("u8[4x64]"));
  const Tensor middle = *tensor.Slice(0, 1, 3)->Slice(1, 0, 1);
  {
    STRAKE_ASSERT_OK_AND_ASSIGN(const HostMapping mapping,
                                middle.Map(Access::kWrite));
    STRAKE_EXPECT_OK(tensor.Slice(0, 0, 1)->Map(Access::kRead));
    EXPECT_THAT(tensor.Slice(0, 1, 2)->Slice(1, 5, 6)->Map(Access::kRead),
                StatusIs(kFailedPrecondition));
  }
  EXPECT_EQ(tensor.buffer().incoherent_range(), (ByteRange{64, 128}));
}

// Applies random views, and checks each against the indices that it stands for.
class RandomViews {
 public:
  RandomViews(uint64_t seed, std::string_view layout)
      : random_(seed), tensor_(Numbered(layout)) {}

  // False if the view was refused.
  bool Step() {
    if (tensor_.layout().rank() == 0) return Reshape();
    const int axis = static_cast<int>(Below(tensor_.layout().rank()));
    const int64_t dim = tensor_.dims()[axis];
    switch (Below(4)) {
      case 0: {
        const int64_t begin = Below(2) * Below(dim);
        const int64_t step = 1 + Below(2) * Below(3);
        const int64_t end = dim - Below(2) * Below(dim - begin);
        return Check(tensor_.Slice(axis, begin, end, step),
                     [=](DimVector& i) { i[axis] = begin + i[axis] * step; });
      }
      case 1:
        return Check(tensor_.Reverse(axis),
                     [=](DimVector& i) { i[axis] = dim - 1 - i[axis]; });
      case 2: {
        std::vector<int> order(tensor_.dims().size());
        std::iota(order.begin(), order.end(), 0);
        std::swap(order[0], order[axis]);
        return Check(tensor_.Permute(order),
                     [=](DimVector& i) { std::swap(i[0], i[axis]); });
      }
      default:
        return Reshape();
    }
  }

 private:
  int64_t Below(int64_t limit) {
    return static_cast<int64_t>(random_() % limit);
  }

  template <typename ToOldIndex>
  bool Check(const absl::StatusOr<Tensor>& view, ToOldIndex to_old_index) {
    if (!view.ok()) {
      EXPECT_TRUE(tensor_.layout().is_blocked()) << view.status();
      return false;
    }
    const Elements<const int32_t> old = *tensor_.Read<int32_t>();
    const std::vector<int32_t> values = Values(view);
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      DimVector index = Unravel(i, view->layout());
      to_old_index(index);
      EXPECT_EQ(values[i], *old.At(index).value()) << view->layout();
    }
    tensor_ = *view;
    return true;
  }

  bool Reshape() {
    DimVector dims;
    int64_t rest = tensor_.layout().element_count();
    while (dims.size() < 4 && (rest > 1 || Below(2) == 0)) {
      const int64_t factor = std::gcd(rest, 1 + Below(12));
      dims.push_back(dims.size() == 3 ? rest : factor);
      rest /= dims.back();
    }
    const absl::StatusOr<Tensor> view = tensor_.Reshape(dims);
    if (!view.ok()) {
      EXPECT_TRUE(tensor_.layout().is_blocked() || !StridesCanExpress(dims))
          << view.status();
      return false;
    }
    EXPECT_EQ(Values(view), Values(tensor_)) << view->layout();
    tensor_ = *view;
    return true;
  }

  // The values are addresses, so they must be linear in the new index.
  bool StridesCanExpress(const DimVector& dims) const {
    const Layout flat = *Layout::RowMajor(DType::kS32, dims);
    const std::vector<int32_t> values = Values(tensor_);
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      const DimVector index = Unravel(i, flat);
      int64_t address = values[0];
      for (size_t axis = 0; axis < dims.size(); ++axis) {
        if (index[axis] == 0) continue;
        address += index[axis] * (values[flat.strides()[axis]] - values[0]);
      }
      if (address != values[i]) return false;
    }
    return true;
  }

  std::mt19937_64 random_;
  Tensor tensor_;
};

TEST(TensorTest, ChainsOfViewsAgreeWithTheirIndices) {
  for (const std::string_view layout :
       {"s32[4x6x3]", "s32[2x3x4x2] acdb", "s32[4x3x4] strides:0,-9,2",
        "s32[2x10x6] aBc4b"}) {
    int views = 0;
    for (uint64_t seed = 0; seed < 100 && !HasFailure(); ++seed) {
      RandomViews chain(seed, layout);
      for (int step = 0; step < 8; ++step) views += chain.Step() ? 1 : 0;
    }
    EXPECT_GT(views, 400) << layout;
  }
}

}  // namespace
}  // namespace strake

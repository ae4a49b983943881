#include "strake/tensor/image_copy.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "strake/platform/dtype.h"
#include "strake/platform/observer.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/image_plan.h"
#include "strake/tensor/internal/image/image_checker.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake::image_internal {
namespace {

using ::absl_testing::StatusIs;
using ::testing::Each;
using ::testing::HasSubstr;
using Bytes = std::vector<std::byte>;

constexpr std::byte kUntouched{0x5A};

auto IsInvalid(std::string_view text) {
  return StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(text));
}

std::shared_ptr<SimMemory> Sim(MemoryKind kind) {
  return SimMemory::Create({.kind = kind}).value();
}

// The bytes as the device sees them, if there is one, for as long as `use`
// runs.
template <typename Function>
void OnDevice(const Buffer& buffer, Access access, Function use) {
  if (buffer.space()->kind() == MemoryKind::kHost) {
    return use(buffer.Map(Access::kReadWrite).value().mutable_bytes());
  }
  const DeviceAccess held = buffer.BeginDeviceAccess(access, {1}).value();
  use(static_cast<SimMemory&>(*buffer.space())
          .DeviceBytes(*buffer.device_address(), buffer.byte_size())
          .value());
}

Buffer Holding(const std::shared_ptr<MemorySpace>& space, const Bytes& bytes) {
  Buffer buffer = Buffer::Allocate(space, std::ssize(bytes)).value();
  OnDevice(buffer, Access::kWrite, [&](std::span<std::byte> to) {
    std::ranges::copy(bytes, to.begin());
  });
  return buffer;
}

Bytes Contents(const Buffer& buffer) {
  Bytes bytes;
  OnDevice(buffer, Access::kRead, [&](std::span<std::byte> from) {
    bytes.assign(from.begin(), from.end());
  });
  return bytes;
}

Tensor Untouched(const std::shared_ptr<MemorySpace>& space,
                 const Layout& layout) {
  Tensor tensor = Tensor::Allocate(space, layout).value();
  OnDevice(tensor.buffer(), Access::kWrite,
           [](std::span<std::byte> to) { std::ranges::fill(to, kUntouched); });
  return tensor;
}

TEST(ImageCopyTest, AnySpacesGetWhatThePlanWrites) {
  const std::shared_ptr<MemorySpace> spaces[] = {
      HostMemory(), Sim(MemoryKind::kShared), Sim(MemoryKind::kDevice)};
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const TestFrame frame(
        RandomFormat(dice.Between(1, 50), dice.Between(1, 50), dice), dice);
    const int64_t width = dice.Between(1, 20);
    const int64_t height = dice.Between(1, 30);
    ImageOptions options = RandomOptions(frame.format(), width, height, dice);
    const Layout layout = RandomDestination(width, height, options, dice);
    SCOPED_TRACE(layout.ToString());
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const ImagePlan plan,
        ImagePlan::Create(frame.format(), layout, options));

    std::vector<FramePlane> planes;
    for (const std::span<const std::byte> plane : frame.planes()) {
      const int64_t offset = dice.Between(0, 70);
      Bytes bytes(offset);
      bytes.insert(bytes.end(), plane.begin(), plane.end());
      planes.push_back({Holding(spaces[dice.Between(0, 2)], bytes), offset});
    }
    const Tensor to = Untouched(spaces[dice.Between(0, 2)], layout);
    STRAKE_ASSERT_OK(CopyImage(plan, planes, to,
                               {.staging_bytes = 1 << dice.Between(9, 17)}));

    Bytes expected(to.buffer().byte_size(), kUntouched);
    STRAKE_ASSERT_OK(plan.Run(frame.planes(), expected));
    ASSERT_TRUE(Contents(to.buffer()) == expected);
  }
}

class Nv12CopyTest : public testing::Test {
 protected:
  static constexpr FrameFormat kFormat = {PixelFormat::kNv12, 64, 64};

  static Bytes Ramp() {
    Bytes bytes(64 * 96);
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = std::byte(i % 251);
    return bytes;
  }

  const Bytes frame_ = Ramp();
  const Layout layout_ = *Layout::RowMajor(DType::kU8, {1, 3, 32, 16});
  const ImagePlan plan_ =
      *ImagePlan::Create(kFormat, layout_, {.fit = ImageFit::kLetterbox});
};

TEST_F(Nv12CopyTest, WritesOneImageOfABatchEvenFromTheMiddleOfAByte) {
  const Tensor batch =
      Untouched(HostMemory(), *Layout::RowMajor(DType::kU4, {3, 3, 3, 3}));
  const Tensor second = *batch.Slice(0, 1, 2);
  ImageOptions options = {.copy = {.destination_scaling = {{{17}}}}};
  STRAKE_ASSERT_OK(
      CopyImage(*ImagePlan::Create(kFormat, second.layout(), options),
                Holding(HostMemory(), frame_), second));

  options.copy.destination_starts_mid_byte = true;
  Bytes expected(batch.buffer().byte_size(), kUntouched);
  STRAKE_ASSERT_OK(ImagePlan::Create(kFormat, second.layout(), options)
                       ->Run(frame_, std::span(expected).subspan(13)));
  EXPECT_EQ(Contents(batch.buffer()), expected);
}

TEST_F(Nv12CopyTest, DoesNotAllocateWhereTheHostMapsEverySide) {
  const Buffer frame = Holding(HostMemory(), frame_);
  const Tensor to = Untouched(HostMemory(), layout_);
  STRAKE_ASSERT_OK(CopyImage(plan_, frame, to));
  const int64_t before = CountHeap().allocations;
  const absl::Status status = CopyImage(plan_, frame, to);
  EXPECT_EQ(CountHeap().allocations, before);
  STRAKE_EXPECT_OK(status);
}

TEST_F(Nv12CopyTest, StagesAFewRowsAtATime) {
  const auto device = Sim(MemoryKind::kDevice);
  const Tensor to = Untouched(device, layout_);
  STRAKE_ASSERT_OK(
      CopyImage(plan_, Holding(device, frame_), to, {.staging_bytes = 2048}));
  EXPECT_LE(device->stats().largest_transfer_bytes, 1024);
  Bytes expected(layout_.byte_size());
  STRAKE_ASSERT_OK(plan_.Run(frame_, expected));
  EXPECT_EQ(Contents(to.buffer()), expected);
}

TEST_F(Nv12CopyTest, AnObserverHearsOfOneCopyHoweverItIsStaged) {
  struct Details : Observer {
    void Observe(const Observation& what) override {
      all.emplace_back(what.detail);
    }
    std::vector<std::string> all;
  } details;
  const auto device = Sim(MemoryKind::kDevice);
  STRAKE_ASSERT_OK(CopyImage(plan_, Holding(device, frame_),
                             Untouched(device, layout_),
                             {.staging_bytes = 2048, .observer = &details}));
  EXPECT_THAT(details.all,
              testing::ElementsAre("frame of 64x64 -> u8[1x3x32x16] abcd"));
}

TEST_F(Nv12CopyTest, AConflictWritesNothing) {
  for (const MemoryKind kind : {MemoryKind::kShared, MemoryKind::kDevice}) {
    const Buffer frame = Holding(Sim(kind), frame_);
    const Tensor to = Untouched(Sim(kind), layout_);
    for (const Buffer& busy : {frame, to.buffer()}) {
      const DeviceAccess write = *busy.BeginDeviceAccess(
          Access::kWrite, {busy.byte_size() - 1, 1}, {.queue = 2});
      EXPECT_THAT(CopyImage(plan_, frame, to, {.staging_bytes = 256}),
                  StatusIs(absl::StatusCode::kFailedPrecondition));
    }
    EXPECT_THAT(Contents(to.buffer()), Each(kUntouched));
  }
}

TEST_F(Nv12CopyTest, RefusesWhatDoesNotFitThePlan) {
  const Buffer frame = Holding(HostMemory(), frame_);
  const Tensor to = Untouched(HostMemory(), layout_);
  EXPECT_THAT(CopyImage(plan_, Buffer(), to), IsInvalid("has 0 bytes"));
  EXPECT_THAT(CopyImage(plan_, {{frame, 0}, {frame, 4097}}, to),
              IsInvalid("plane 1 has 2047 bytes, expected at least 2048"));
  EXPECT_THAT(CopyImage(plan_, {{frame, 0}, {frame, -1}}, to),
              IsInvalid("plane 1 starts at byte -1"));
  EXPECT_THAT(CopyImage(plan_, std::vector<FramePlane>(), to),
              IsInvalid("0 parts"));
  EXPECT_THAT(CopyImage(plan_, frame, Tensor()), IsInvalid("moved from"));
  EXPECT_THAT(CopyImage(plan_, frame, *to.Reverse(3)),
              IsInvalid("but the plan is for u8[1x3x32x16]"));
  EXPECT_THAT(CopyImage(plan_, frame, to.AsReadOnly()),
              StatusIs(absl::StatusCode::kPermissionDenied));
  EXPECT_THAT(Contents(to.buffer()), Each(kUntouched));
}

TEST_F(Nv12CopyTest, RefusesToOverwriteTheFrame) {
  const Buffer on_device = Holding(Sim(MemoryKind::kDevice), frame_);
  EXPECT_THAT(CopyImage(plan_, on_device, *Tensor::Create(on_device, layout_)),
              IsInvalid("plane 0 overlaps the destination"));
  Bytes bytes = frame_;
  const Buffer tail = *Buffer::WrapHost(std::span(bytes).subspan(4100));
  EXPECT_THAT(CopyImage(plan_, *Buffer::WrapHost(std::span(bytes)),
                        *Tensor::Create(tail, layout_)),
              IsInvalid("plane 1 overlaps the destination"));
  EXPECT_EQ(bytes, frame_);
}

}  // namespace
}  // namespace strake::image_internal

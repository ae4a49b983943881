// What the host does around a plugin's engine, pinned memory and observer. The
// copies themselves are tested on sim, and by the conformance suite.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "absl/status/status.h"
#include "strake/backends/backend.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/testing/fake_driver.h"
#include "strake/platform/testing/recording_observer.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum absl::StatusCode;

constexpr StrakeEngine kBrokenEngine = {
    .struct_size = sizeof(StrakeEngine),
    .start_transfer = [](void*, const StrakeTransfer*, void**,
                         StrakeError* error) {
      return StrakeFail(error, STRAKE_UNAVAILABLE, "the bus is down");
    }};

TEST(QueueCopyTest, AnEngineBeyondTheDevicesSizeIsEmulatedInOrder) {
  FakeDriver driver;
  driver.device.engine = &kBrokenEngine;
  driver.device.struct_size = offsetof(StrakeDevice, engine);
  const auto device = driver.Open();
  EXPECT_FALSE(device->info().asynchronous_copies);
  const auto queue = *device->CreateQueue();
  const Tensor x = UploadBytes(*device, {1, 2});
  const Tensor y = UploadBytes(*device, {0, 0});
  STRAKE_ASSERT_OK(queue->Launch(*device->BuildKernel({.name = "Increment"}),
                                 {Argument::In(x), Argument::Out(y)}));
  STRAKE_ASSERT_OK(queue->StartCopy(y, x));
  STRAKE_ASSERT_OK(queue->StartFill(y, 9));
  EXPECT_THAT(DownloadBytes(x), ElementsAre(2, 3));
  EXPECT_THAT(DownloadBytes(y), ElementsAre(9, 9));
  EXPECT_THAT(queue->NativeHandle(), StatusIs(kUnimplemented));
}

TEST(QueueCopyTest, ATransferThatDoesNotStartHoldsNothing) {
  FakeDriver driver;
  driver.device.engine = &kBrokenEngine;
  const auto device = driver.Open();
  const auto queue = *device->CreateQueue();
  const Tensor x = UploadBytes(*device, {1, 2});
  EXPECT_THAT(queue->StartCopy(UploadBytes(*device, {3, 4}), x),
              StatusIs(kUnavailable, "device-copy: the bus is down"));
  EXPECT_THAT(DownloadBytes(x), ElementsAre(1, 2));
  STRAKE_EXPECT_OK(queue->Finish());
}

TEST(QueueCopyTest, RefusesAnEngineThatMakesNoSense) {
  FakeDriver driver;
  StrakeEngine engine = {.struct_size = sizeof(StrakeEngine)};
  driver.device.engine = &engine;
  const auto refused = [](const char* cause) {
    return StatusIs(kFailedPrecondition, HasSubstr(cause));
  };
  EXPECT_THAT(driver.Start(), refused("lacks start_transfer"));
  engine = kBrokenEngine;
  engine.max_count = -1;
  EXPECT_THAT(driver.Start(), refused("max_count is -1"));
  engine = kBrokenEngine;
  driver.device.memory = nullptr;
  EXPECT_THAT(driver.Start(), refused("lacks a memory table"));
}

TEST(QueueCopyTest, KeepsAFewPinnedBlocksAndGivesAllBack) {
  static int pins;
  static int live;
  pins = live = 0;
  FakeDriver driver;
  driver.memory.allocate_pinned = [](void*, int64_t size, int64_t alignment,
                                     void** address,
                                     StrakeError*) -> StrakeStatus {
    ++pins;
    ++live;
    *address = std::aligned_alloc(alignment, size);
    return STRAKE_OK;
  };
  EXPECT_THAT(driver.Start(),
              StatusIs(kFailedPrecondition, HasSubstr("lacks free_pinned")));
  driver.memory.free_pinned = [](void*, void* address) {
    --live;
    std::free(address);
  };
  std::shared_ptr<MemorySpace> pinned = driver.Open()->pinned_memory();
  for (int i = 0; i < 10; ++i) STRAKE_ASSERT_OK(Buffer::Allocate(pinned, 4096));
  EXPECT_EQ(pins, 1);
  for (int i = 1; i < 10; ++i) {
    STRAKE_ASSERT_OK(Buffer::Allocate(pinned, 64 * i));
  }
  STRAKE_ASSERT_OK(Buffer::Allocate(pinned, 16 << 20));
  EXPECT_EQ(live, 4);
  pinned.reset();
  EXPECT_EQ(live, 0);
}

TEST(QueueCopyTest, AnObserverHearsOfEachLaunchOnceWithoutTimestamps) {
  for (const bool has_queues : {false, true}) {
    FakeDriver driver;
    if (!has_queues) driver.device.queues = nullptr;
    const auto observer = std::make_shared<RecordingObserver>();
    const auto device = driver.Open({.observer = observer});
    const Tensor x = UploadBytes(*device, {1});
    EXPECT_THAT(observer->Take(), Contains(HasSubstr("allocate")));
    const auto queue = *device->CreateQueue();
    STRAKE_EXPECT_OK(queue->Run(*device->BuildKernel({.name = "k"}), {}));
    EXPECT_FALSE(queue->Run(*device->BuildKernel({.name = "fail"}), {}).ok());
    EXPECT_THAT(observer->Take(),
                ElementsAre(has_queues ? "launch k queued" : "launch k",
                            has_queues ? "launch fail queued failed"
                                       : "launch fail failed"));
  }
}

}  // namespace
}  // namespace strake

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "strake/backends/backend.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/testing/fake_driver.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum absl::StatusCode;

Argument In(const Tensor& tensor) { return Argument::In(tensor); }
Argument Out(const Tensor& tensor) { return Argument::Out(tensor); }

auto Refused(const char* cause) {
  return StatusIs(kInvalidArgument, HasSubstr(cause));
}

auto Faulted() { return StatusIs(kUnavailable, "fail: the device faulted"); }

class QueueTest : public testing::Test {
 protected:
  void SetUp() override { Open(); }
  void TearDown() override { driver_.SetPaused(false); }

  // Again after the driver's tables have been edited.
  void Open() {
    device_ = driver_.Open();
    queue_ = *device_->CreateQueue();
    other_queue_ = *device_->CreateQueue();
    increment_ = Build("Increment");
    x_ = UploadBytes(*device_, {1, 2});
    y_ = UploadBytes(*device_, {0, 0});
  }

  std::shared_ptr<const Kernel> Build(const char* name) const {
    return device_->BuildKernel({.name = name}).value();
  }

  Event Increment(Queue& queue, const Tensor& from, const Tensor& to) const {
    return queue.Launch(increment_, {In(from), Out(to)}).value();
  }

  FakeDriver driver_;
  std::shared_ptr<Device> device_;
  std::unique_ptr<Queue> queue_;
  std::unique_ptr<Queue> other_queue_;
  std::shared_ptr<const Kernel> increment_;
  Tensor x_;
  Tensor y_;
};

TEST_F(QueueTest, PassesEveryKindOfArgumentToAUsersKernel) {
  const Buffer part = *Buffer::Allocate(device_->memory(), 256)
                           ->SubBuffer({.offset = 64, .size = 10});
  const Tensor last = *x_.Slice(0, 1, 2);
  const std::array<std::byte, 12> triple = {};
  driver_.on_launch = [&](const StrakeLaunch& launch) {
    ASSERT_EQ(launch.argument_count, 5);
    const StrakeArgument* const* given = launch.arguments;
    EXPECT_EQ(given[0]->buffer, part.handle());
    EXPECT_EQ(given[0]->byte_offset, 64);
    EXPECT_EQ(given[0]->access, STRAKE_ACCESS_READ | STRAKE_ACCESS_WRITE);
    EXPECT_EQ(given[0]->layout->dims[0], 10);
    EXPECT_EQ(given[1]->byte_offset, 1);
    EXPECT_EQ(given[2]->dtype, STRAKE_DTYPE_S16);
    EXPECT_EQ(*static_cast<const int16_t*>(given[2]->value), -7);
    EXPECT_EQ(given[3]->value, triple.data());
    EXPECT_EQ(given[3]->dtype, 0);
    EXPECT_EQ(given[4]->kind, STRAKE_ARGUMENT_LOCAL);
    EXPECT_EQ(given[4]->value_size, 128);
    EXPECT_EQ(launch.work_rank, 2);
    EXPECT_EQ(launch.work_size[1], 6);
    EXPECT_EQ(launch.group_size[1], 3);
  };
  STRAKE_EXPECT_OK(queue_->Run(
      Build("k"),
      {Argument::InOut(part), In(last), Argument::Scalar(int16_t{-7}),
       Argument::Bytes(triple), Argument::Local(128)},
      {.work_size = {4, 6}, .group_size = {2, 3}}));
  EXPECT_EQ(driver_.CountCalls("launch"), 1);
}

TEST_F(QueueTest, ABadLaunchNeverReachesThePluginAndHoldsNothing) {
  const auto op = *device_->BuildKernel(IncrementOf(x_.layout()));
  const auto user = Build("k");
  const auto allocate = [&](const absl::StatusOr<Layout>& layout) {
    return Tensor::Allocate(device_->memory(), *layout).value();
  };
  const Tensor longer = UploadBytes(*device_, {1, 2, 3});
  const Tensor on_host = *Tensor::Allocate(HostMemory(), x_.layout());
  const Tensor foreign = allocate(Layout::Opaque(DType::kU8, {2}, 2, "z", ""));
  const Tensor odd = *Tensor::Create(*Buffer::Allocate(device_->memory(), 8),
                                     Layout(), /*byte_offset=*/2);
  Queue& queue = *queue_;

  EXPECT_THAT(queue.Run(nullptr, {}), Refused("null"));
  EXPECT_THAT(queue.Run(*driver_.Open()->BuildKernel({.name = "k"}), {}),
              Refused("another device"));
  EXPECT_THAT(queue.Run(op, {In(x_)}), Refused("got 1 arguments, expected 2"));
  EXPECT_THAT(queue.Run(op, {In(longer), Out(y_)}), Refused("is u8[3]"));
  EXPECT_THAT(queue.Run(op, {Argument::Scalar(1), Out(y_)}),
              Refused("argument 0 is no tensor"));
  EXPECT_THAT(queue.Run(op, {In(x_), In(y_)}), Refused("is an output"));
  EXPECT_THAT(queue.Run(op, {In(x_), Out(x_)}), Refused("overlaps"));
  EXPECT_THAT(queue.Run(op, {In(x_), Out(on_host)}), Refused("it lies in"));
  EXPECT_THAT(queue.Run(op, {In(x_), Out(y_.AsReadOnly())}),
              StatusIs(kPermissionDenied, HasSubstr("argument 1")));
  EXPECT_THAT(queue.Run(op, {In(x_), Out(y_)}, {.work_size = {1}}),
              Refused("no work size"));
  EXPECT_THAT(queue.Run(user, {In(Tensor())}), Refused("no memory"));
  EXPECT_THAT(queue.Run(user, {In(foreign)}), Refused("belongs to z"));
  EXPECT_THAT(queue.Run(user, {In(odd)}), Refused("not aligned for f32"));
  EXPECT_THAT(queue.Run(user, {}, {.work_size = {-1}}), Refused("is -1"));
  EXPECT_THAT(queue.Run(user, {}, {.group_size = {1}}), Refused("1 axes"));
  EXPECT_THAT(queue.Run(user, {}, {.work_size = {1}, .group_size = {0}}),
              Refused("group size is 0"));

  EXPECT_EQ(driver_.CountCalls("launch"), 0);
  STRAKE_EXPECT_OK(x_.Map(Access::kWrite));
}

TEST_F(QueueTest, OnlyTheSameElementsMayBeUsedInPlace) {
  driver_.device.memory = nullptr;
  driver_.on_load_kernel = [](StrakeKernel& kernel) {
    kernel.flags = STRAKE_KERNEL_IN_PLACE;
  };
  Open();
  const auto op = *device_->BuildKernel(IncrementOf(x_.layout()));
  // Wrapped apart, as two imports of one array are.
  std::array<uint8_t, 4> array = {1, 2, 3, 4};
  const auto at = [&](size_t offset) {
    const auto bytes = std::as_writable_bytes(std::span(array)).subspan(offset);
    return *Tensor::Create(*Buffer::WrapHost(bytes), x_.layout());
  };
  EXPECT_THAT(queue_->Run(op, {In(at(0)), Out(at(1))}), Refused("overlaps"));
  STRAKE_EXPECT_OK(queue_->Run(op, {In(at(0)), Out(at(0))}));
  STRAKE_EXPECT_OK(queue_->Run(op, {In(at(0)), Out(at(2))}));
  EXPECT_THAT(array, ElementsAre(2, 3, 3, 4));
}

TEST_F(QueueTest, TheCallerSuppliesScratch) {
  driver_.on_load_kernel = [](StrakeKernel& k) { k.scratch_bytes = 100; };
  const auto kernel = Build("k");
  const Buffer scratch = *Buffer::Allocate(device_->memory(), 100);
  EXPECT_THAT(queue_->Run(kernel, {}), Refused("0 bytes of scratch"));
  EXPECT_THAT(queue_->Run(kernel, {}, {.scratch = &x_.buffer()}),
              Refused("expected at least 100"));
  EXPECT_THAT(
      queue_->Run(kernel, {Argument::In(scratch)}, {.scratch = &scratch}),
      Refused("the scratch overlaps"));

  void* given = nullptr;
  driver_.on_launch = [&](const StrakeLaunch& l) { given = l.scratch->buffer; };
  STRAKE_EXPECT_OK(queue_->Run(kernel, {}, {.scratch = &scratch}));
  EXPECT_EQ(given, scratch.handle());
}

TEST_F(QueueTest, AWarmSynchronousLaunchAllocatesNothing) {
  driver_.device.queues = nullptr;
  driver_.plugin.launch = [](void*, const StrakeLaunch*, void**,
                             StrakeError*) -> StrakeStatus { return 0; };
  Open();
  const auto op = *device_->BuildKernel(IncrementOf(x_.layout()));
  const std::vector<Argument> many(40, In(x_));
  const auto launch = [&] {
    return queue_->Run(op, {In(x_), Out(y_)}).ok() &&
           queue_->Run(increment_, many, {.work_size = {1, 2, 3}}).ok();
  };
  ASSERT_TRUE(launch());
  const int64_t before = CountHeap().allocations;
  ASSERT_TRUE(launch());
  EXPECT_EQ(CountHeap().allocations, before);
}

TEST_F(QueueTest, ASynchronousLaunchHasEndedOnReturn) {
  driver_.device.queues = nullptr;
  Open();
  EXPECT_TRUE(Increment(*queue_, x_, y_).Poll());
  EXPECT_THAT(DownloadBytes(y_), ElementsAre(2, 3));
  EXPECT_THAT(queue_->Launch(Build("fail"), {In(x_)}).status(), Faulted());
  STRAKE_EXPECT_OK(x_.Map(Access::kWrite));
}

TEST_F(QueueTest, AnEventCanBePolledAndTimesOut) {
  driver_.SetPaused(true);
  const Event done = Increment(*queue_, x_, y_);
  EXPECT_FALSE(done.Poll());
  EXPECT_FALSE(done.WaitFor(-absl::InfiniteDuration()));
  const absl::Time start = absl::Now();
  EXPECT_FALSE(done.WaitFor(absl::Milliseconds(20)));
  EXPECT_GE(absl::Now() - start, absl::Milliseconds(19));
  EXPECT_THAT(y_.Map(Access::kRead).status(), StatusIs(kFailedPrecondition));

  driver_.SetPaused(false);
  EXPECT_TRUE(done.Poll());
  EXPECT_THAT(DownloadBytes(y_), ElementsAre(2, 3));
}

TEST_F(QueueTest, ALaunchKeepsItsKernelAndBuffersUntilItEnds) {
  const int64_t before = driver_.live_objects();
  STRAKE_ASSERT_OK(queue_->Launch(
      Build("Increment"), {In(UploadBytes(*device_, {5, 6})), Out(y_)}));
  EXPECT_EQ(driver_.live_objects(), before + 3);  // With the event.
  queue_.reset();
  EXPECT_EQ(driver_.live_objects(), before - 1);
  EXPECT_THAT(DownloadBytes(y_), ElementsAre(6, 7));
}

TEST_F(QueueTest, ACallerThatNeverWaitsDoesNotPileUpLaunches) {
  for (int i = 0; i < 1000; ++i) Increment(*queue_, x_, y_);
  EXPECT_LT(driver_.live_objects(), 200);
}

TEST_F(QueueTest, AWaitOrdersQueuesThroughAThirdWithoutBlocking) {
  const auto third = *device_->CreateQueue();
  driver_.SetPaused(true);
  const Event written = Increment(*queue_, x_, y_);
  EXPECT_THAT(third->Launch(increment_, {In(y_), Out(x_)}).status(),
              StatusIs(kFailedPrecondition, HasSubstr("conflicts")));

  STRAKE_ASSERT_OK(other_queue_->OrderAfter(written));
  STRAKE_ASSERT_OK(third->OrderAfter(*other_queue_->Launch(Build("k"), {})));
  const Event last = Increment(*third, y_, x_);
  driver_.SetPaused(false);
  STRAKE_EXPECT_OK(last.Wait());
  EXPECT_THAT(DownloadBytes(x_), ElementsAre(3, 4));
  EXPECT_THAT(DownloadBytes(y_), ElementsAre(2, 3));
}

TEST_F(QueueTest, TheHostWaitsWhereTheDeviceCannot) {
  const Event of_another_backend = *queue_->Launch(Build("fail"), {});
  const auto its_queue = std::move(queue_);
  driver_.queues.queue_wait = nullptr;
  Open();
  EXPECT_THAT(queue_->OrderAfter(of_another_backend), Faulted());
  STRAKE_ASSERT_OK(other_queue_->OrderAfter(Increment(*queue_, x_, y_)));
  EXPECT_THAT(DownloadBytes(y_), ElementsAre(2, 3));
}

TEST_F(QueueTest, AFailureReachesAllThatIsOrderedAfterItAndThenClears) {
  const Event earlier = Increment(*queue_, x_, y_);
  const Event failed = *queue_->Launch(Build("fail"), {});
  ASSERT_TRUE(failed.Poll());  // A poll tells nobody of the failure.
  const Event later = Increment(*queue_, x_, y_);
  STRAKE_ASSERT_OK(other_queue_->OrderAfter(later));
  const Event elsewhere = Increment(*other_queue_, y_, x_);

  EXPECT_THAT(elsewhere.Wait(), Faulted());
  EXPECT_THAT(later.Wait(), Faulted());
  EXPECT_THAT(failed.Wait(), Faulted());
  STRAKE_EXPECT_OK(earlier.Wait());
  STRAKE_EXPECT_OK(Increment(*queue_, x_, y_).Wait());
  EXPECT_THAT(queue_->Finish(), Faulted());
  STRAKE_EXPECT_OK(queue_->Finish());
}

TEST_F(QueueTest, AQueueFailsUntilItsOwnUserHasBeenTold) {
  STRAKE_ASSERT_OK(
      other_queue_->OrderAfter(*queue_->Launch(Build("fail"), {})));
  EXPECT_THAT(other_queue_->Finish(), Faulted());
  EXPECT_THAT(Increment(*queue_, x_, y_).Wait(), Faulted());
  STRAKE_EXPECT_OK(Increment(*queue_, x_, y_).Wait());
}

TEST_F(QueueTest, FinishCoversAWaitThatNoLaunchFollowed) {
  STRAKE_ASSERT_OK(
      other_queue_->OrderAfter(*queue_->Launch(Build("fail"), {Out(y_)})));
  EXPECT_THAT(other_queue_->Finish(), Faulted());
  STRAKE_EXPECT_OK(y_.Map(Access::kRead));
  STRAKE_EXPECT_OK(Increment(*other_queue_, x_, y_).Wait());
}

TEST_F(QueueTest, FinishReportsALaunchMadeDuringTheFinishThatFailed) {
  // The deleter runs inside Finish(), where another thread could launch.
  alignas(64) std::array<std::byte, 64> outside = {};
  Event late;
  Buffer lent = *Buffer::Import(
      device_->memory(), {.pointer = outside.data(), .byte_size = 64},
      {.deleter = [&] { late = Increment(*queue_, x_, y_); }});
  STRAKE_ASSERT_OK(queue_->Launch(Build("fail"), {Argument::In(lent)}));
  lent = Buffer();

  EXPECT_THAT(queue_->Finish(), Faulted());
  EXPECT_THAT(queue_->Finish(), Faulted());
  EXPECT_THAT(late.Wait(), Faulted());
  STRAKE_EXPECT_OK(Increment(*queue_, x_, y_).Wait());
  STRAKE_EXPECT_OK(queue_->Finish());
}

TEST_F(QueueTest, AWaitThatTheDeviceRefusesOrdersNothing) {
  const Event written = Increment(*queue_, x_, y_);
  driver_.FailNextCall();
  EXPECT_THAT(other_queue_->OrderAfter(written),
              StatusIs(kUnavailable, "fake: injected into queue_wait"));
  EXPECT_THAT(other_queue_->Run(increment_, {In(y_), Out(x_)}),
              StatusIs(kFailedPrecondition, HasSubstr("conflicts")));

  STRAKE_ASSERT_OK(other_queue_->OrderAfter(written));
  STRAKE_EXPECT_OK(Increment(*other_queue_, y_, x_).Wait());
  EXPECT_THAT(DownloadBytes(x_), ElementsAre(3, 4));
}

TEST_F(QueueTest, ThreadsPassChainsOfLaunchesBetweenSharedQueues) {
  const auto chain = [&](unsigned seed) {
    std::mt19937 random(seed);
    const Tensor counter = UploadBytes(*device_, {0});
    Event last;
    for (int i = 0; i < 250; ++i) {
      Queue& queue = random() % 2 == 0 ? *queue_ : *other_queue_;
      STRAKE_ASSERT_OK(queue.OrderAfter(last));
      last = Increment(queue, counter, counter);
      STRAKE_EXPECT_OK(random() % 16 == 0 ? last.Wait() : absl::OkStatus());
      STRAKE_EXPECT_OK(random() % 16 == 0 ? queue.Finish() : absl::OkStatus());
      if (random() % 4 == 0) std::this_thread::yield();
    }
    STRAKE_EXPECT_OK(last.Wait());
    EXPECT_THAT(DownloadBytes(counter), ElementsAre(250));
  };
  const std::jthread a(chain, 1), b(chain, 2), c(chain, 3), d(chain, 4);
}

}  // namespace
}  // namespace strake

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/status_matchers.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "strake/backends/backend.h"
#include "strake/platform/observer.h"
#include "strake/platform/testing/recording_observer.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using enum absl::StatusCode;

// A kernel named "now" has ended on return, and any other when waited for.
class PlainDevice final : public Device {
 public:
  explicit PlainDevice(std::shared_ptr<Observer> observer = nullptr)
      : Device({.backend = "plain", .observer = std::move(observer)},
               *SimMemory::Create()) {}

  absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() const override {
    return std::make_unique<PlainQueue>(*this);
  }

 private:
  struct Late final : Event::State {
    bool WaitFor(absl::Duration) override { return false; }
    absl::Status Wait() override { return absl::DataLossError("late"); }
  };
  struct PlainQueue final : DeclaringQueue {
    explicit PlainQueue(const Device& device) : DeclaringQueue(device) {}
    absl::StatusOr<Event> Start(const Kernel& kernel,
                                absl::Span<const Argument>,
                                const LaunchOptions&) override {
      return kernel.name() == "now" ? Event() : Event(std::make_shared<Late>());
    }
  };
  struct PlainKernel final : Kernel {
    PlainKernel(const Device& device, const KernelSpec& spec)
        : Kernel(device, spec, {}) {}
  };

  absl::StatusOr<BoundOp> DoChooseLayouts(BoundOp op) const override {
    return op;
  }
  absl::StatusOr<KernelBinary> DoCompile(const KernelSpec&) const override {
    return KernelBinary();
  }
  absl::StatusOr<std::shared_ptr<const Kernel>> DoLoadKernel(
      const KernelSpec& spec, std::vector<std::byte>) const override {
    return std::make_shared<PlainKernel>(*this, spec);
  }
};

TEST(DeclaringQueueTest, DeclaresAndChecksASynchronousLaunch) {
  const auto device = std::make_shared<PlainDevice>();
  const auto queue = *device->CreateQueue();
  const auto kernel = *device->BuildKernel({.name = "now"});
  const Buffer buffer = *Buffer::Allocate(device->memory(), 64);
  STRAKE_ASSERT_OK(queue->Run(kernel, {Argument::Out(buffer)}));
  EXPECT_EQ(buffer.coherence(), Coherence::kDeviceWritten);

  const HostMapping mapping = *buffer.Map(Access::kWrite);
  EXPECT_THAT(queue->Run(kernel, {Argument::In(buffer)}),
              StatusIs(kFailedPrecondition));
  const Buffer on_host = *Buffer::Allocate(HostMemory(), 64);
  EXPECT_THAT(queue->Run(kernel, {Argument::In(on_host)}),
              StatusIs(kInvalidArgument));
}

TEST(DeclaringQueueTest, HoldsBuffersUntilALaterLaunchIsSeenToEnd) {
  const auto device = std::make_shared<PlainDevice>();
  const auto queue = *device->CreateQueue();
  const auto kernel = *device->BuildKernel({.name = "later"});
  const Buffer buffer = *Buffer::Allocate(device->memory(), 64);
  STRAKE_ASSERT_OK(queue->Launch(kernel, {Argument::Out(buffer)}).status());
  const Event second = *queue->Launch(kernel, {});
  EXPECT_FALSE(second.Poll());
  EXPECT_THAT(buffer.Map(Access::kRead), StatusIs(kFailedPrecondition));
  EXPECT_THAT(second.Wait(), StatusIs(kDataLoss));
  STRAKE_EXPECT_OK(buffer.Map(Access::kRead).status());
  EXPECT_THAT(queue->Finish(), StatusIs(kDataLoss));
  STRAKE_EXPECT_OK(queue->Finish());
}

TEST(DeclaringQueueTest, ACopyFollowsTheLaunchesAndAllAreObserved) {
  const auto observer = std::make_shared<RecordingObserver>();
  const auto device = std::make_shared<PlainDevice>(observer);
  const auto queue = *device->CreateQueue();
  const Tensor x = *Tensor::Allocate(device->memory(), Layout());
  STRAKE_ASSERT_OK(queue->Launch(*device->BuildKernel({.name = "late"}),
                                 {Argument::Out(x)}));
  EXPECT_THAT(queue->StartFill(x, 2), StatusIs(kDataLoss));
  STRAKE_ASSERT_OK(queue->StartFill(x, 2));
  EXPECT_EQ((*x.Read<float>())(), 2);
  EXPECT_THAT(observer->Take(),
              testing::ElementsAre("launch late queued failed", "copy 4"));
}

}  // namespace
}  // namespace strake

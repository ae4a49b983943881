// A queue's copies, from Queue through the ABI and the SDK to an engine. That a
// call has not waited shows in an observer, which hears of work only once it is
// known to have ended.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/recording_observer.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/testing/random_layouts.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum absl::StatusCode;

constexpr const char* kPlugin = "backends/sim/libstrake_sim.so";

Tensor New(const std::shared_ptr<MemorySpace>& space, const char* layout) {
  return Tensor::Allocate(space, Layout::Parse(layout).value()).value();
}

Tensor Filled(const char* layout, float value) {
  Tensor tensor = New(HostMemory(), layout);
  const auto elements = tensor.Write<float>();
  for (float& element : elements->span()) element = value;
  return tensor;
}

std::vector<float> Values(const Tensor& tensor) {
  const auto elements = tensor.Read<float>().value();
  return {elements.span().begin(), elements.span().end()};
}

std::vector<std::byte> BytesOf(const Buffer& buffer) {
  std::vector<std::byte> bytes(buffer.byte_size());
  STRAKE_EXPECT_OK(buffer.Download(bytes));
  return bytes;
}

class TransfersTest : public testing::Test {
 protected:
  void SetUp() override { Open({{"memory", "transfer"}}); }

  void Open(std::map<std::string, std::string> settings) {
    settings["devices"] = "2";
    sim_ = BackendLoader()
               .LoadFile(kPlugin, {.settings = settings, .observer = observer_})
               .value();
    device_ = sim_->devices()[0];
    queue_ = device_->CreateQueue().value();
  }

  Tensor OnDevice(const char* layout) { return New(device_->memory(), layout); }

  // What queues and engines have been seen to do since the last call.
  std::vector<std::string> Queued() {
    std::vector<std::string> events = observer_->Take();
    std::erase_if(events, [](const std::string& event) {
      return event.find("queued") == std::string::npos;
    });
    return events;
  }

  std::shared_ptr<RecordingObserver> observer_ =
      std::make_shared<RecordingObserver>();
  std::shared_ptr<Backend> sim_;
  std::shared_ptr<Device> device_;
  std::unique_ptr<Queue> queue_;
};

TEST_F(TransfersTest, AFrameIsConvertedInAndOutWithoutAWait) {
  const Tensor x = OnDevice("f16[1x3x4x4] aBcd16b");
  const Tensor y = OnDevice("f16[1x3x4x4] aBcd16b");
  const auto relu = *device_->BuildKernel(
      {.op = BoundOp{Op("Relu"), {x.layout()}, {y.layout()}}});
  const Tensor result = Filled("f32[1x3x4x4]", 0);
  STRAKE_ASSERT_OK(queue_->StartCopy(Filled("f32[1x3x4x4]", 1.5), x));
  STRAKE_ASSERT_OK(queue_->Launch(relu, {Argument::In(x), Argument::Out(y)}));
  STRAKE_ASSERT_OK_AND_ASSIGN(const Event done, queue_->StartCopy(y, result));
  EXPECT_THAT(Queued(), IsEmpty());
  EXPECT_THAT(result.Map(Access::kRead), StatusIs(kFailedPrecondition));

  STRAKE_ASSERT_OK(done.Wait());
  EXPECT_THAT(Values(result), Each(1.5));
  EXPECT_THAT(Queued(), ElementsAre("upload 512 queued", "launch Relu queued",
                                    "download 512 queued"));
}

TEST_F(TransfersTest, AWindowMovesOnlyItsOwnBytes) {
  const Tensor window = *OnDevice("f32[64x256]").Slice(1, 16, 32);
  const Tensor rows = Filled("f32[64x16]", 1);
  STRAKE_ASSERT_OK(queue_->StartCopy(rows, window));
  STRAKE_ASSERT_OK(queue_->StartFill(window));
  STRAKE_ASSERT_OK(queue_->StartCopy(window, OnDevice("f32[64x16] ba")));
  STRAKE_ASSERT_OK(queue_->Finish());
  STRAKE_ASSERT_OK(Copy(window, rows));
  EXPECT_THAT(Values(rows), Each(0));
  EXPECT_THAT(Queued(),
              ElementsAre("upload 4096 queued", "device-copy 4096 queued",
                          "device-copy 4096 queued", "download 4096 queued"));
}

TEST_F(TransfersTest, CopiesMeetTheConflictChecksOfLaunches) {
  const Tensor host = Filled("f32[64]", 2);
  const Tensor x = OnDevice("f32[64]");
  const std::unique_ptr<Queue> other = *device_->CreateQueue();
  STRAKE_ASSERT_OK_AND_ASSIGN(const Event upload, queue_->StartCopy(host, x));
  EXPECT_THAT(host.Map(Access::kWrite), StatusIs(kFailedPrecondition));
  EXPECT_THAT(other->StartFill(x),
              StatusIs(kFailedPrecondition, HasSubstr("destination: ")));
  EXPECT_THAT(other->StartCopy(x, Filled("f32[64]", 0)),
              StatusIs(kFailedPrecondition, HasSubstr("source: ")));
  STRAKE_ASSERT_OK(other->OrderAfter(upload));
  STRAKE_EXPECT_OK(other->StartFill(x));
}

TEST_F(TransfersTest, RefusesWhatCopyDoes) {
  const Tensor x = OnDevice("f32[4]");
  EXPECT_THAT(queue_->StartCopy(x, OnDevice("f32[5]")),
              StatusIs(kInvalidArgument));
  EXPECT_THAT(queue_->StartCopy(Tensor(), x), StatusIs(kInvalidArgument));
  EXPECT_THAT(queue_->StartFill(Tensor()), StatusIs(kInvalidArgument));
  EXPECT_THAT(queue_->StartFill(x.AsReadOnly()), StatusIs(kPermissionDenied));
  const Tensor opaque = *Tensor::Allocate(
      device_->memory(), *Layout::Opaque(DType::kF32, {4}, 64, "sim", "x"));
  EXPECT_THAT(queue_->StartFill(opaque, 1),
              StatusIs(kInvalidArgument, HasSubstr("is 1, expected 0")));
  STRAKE_EXPECT_OK(queue_->StartFill(opaque));
  STRAKE_EXPECT_OK(queue_->StartFill(OnDevice("f32[0x3]"), 1));
}

TEST_F(TransfersTest, LaterCopiesSeeADownloadThatTheHostConverts) {
  const std::unique_ptr<Queue> other = *device_->CreateQueue();
  for (Queue* later : {queue_.get(), other.get()}) {
    const Tensor half = OnDevice("f16[64]");
    const Tensor between = Filled("f32[64]", 0);
    const Tensor full = OnDevice("f32[64]");
    const Tensor result = Filled("f32[64]", 0);
    STRAKE_ASSERT_OK(queue_->StartFill(half, 3));
    STRAKE_ASSERT_OK(later->OrderAfter(*queue_->StartCopy(half, between)));
    STRAKE_ASSERT_OK(later->StartCopy(between, full));
    STRAKE_ASSERT_OK(later->StartCopy(full, result)->Wait());
    EXPECT_THAT(Values(result), Each(3));
  }
}

TEST_F(TransfersTest, AFailureReachesLaterCopiesAndNothingIsConverted) {
  Open({{"failing_op", "Relu"}});
  const Tensor x = OnDevice("f16[]");
  const auto relu =
      *device_->BuildKernel({.op = *BindOp(Op("Relu"), {x.layout()})});
  const Tensor result = Filled("f32[]", 5);
  const auto faulted = StatusIs(kInternal, HasSubstr("fault in Relu"));
  STRAKE_ASSERT_OK(queue_->Launch(relu, {Argument::In(x), Argument::Out(x)}));
  EXPECT_THAT(queue_->StartCopy(x, result)->Wait(), faulted);
  EXPECT_THAT(Values(result), ElementsAre(5));
  EXPECT_THAT(Queued(), ElementsAre("launch Relu queued failed",
                                    "download 2 queued failed"));

  // One that waits returns the failure itself, and the queue then recovers.
  STRAKE_ASSERT_OK(queue_->Launch(relu, {Argument::In(x), Argument::Out(x)}));
  EXPECT_THAT(queue_->StartCopy(x, OnDevice("f32[]")), faulted);
  STRAKE_EXPECT_OK(queue_->StartCopy(x, OnDevice("f32[]")));
}

TEST_F(TransfersTest, PeersWaitAndCopyWithoutTheHost) {
  const std::shared_ptr<Device> peer = sim_->devices()[1];
  const std::unique_ptr<Queue> theirs = *peer->CreateQueue();
  const Tensor there = New(peer->memory(), "f32[8x16]");
  const Tensor here = OnDevice("f32[8x16] ba");
  const Tensor result = Filled("f32[8x16]", 0);
  STRAKE_ASSERT_OK(queue_->OrderAfter(*theirs->StartFill(there, 4)));
  STRAKE_ASSERT_OK(queue_->StartCopy(there, here));
  STRAKE_ASSERT_OK(queue_->StartCopy(here, result));
  EXPECT_THAT(Queued(), IsEmpty());
  STRAKE_ASSERT_OK(queue_->Finish());
  EXPECT_THAT(Values(result), Each(4));
}

TEST_F(TransfersTest, EventsShowTheModelsTimes) {
  using std::chrono::milliseconds;
  Open({{"transfer_us", "2000"}, {"transfer_mb_per_s", "1"}});
  const Tensor x = OnDevice("u8[3000]");
  const std::unique_ptr<Queue> other = *device_->CreateQueue();
  const Event first = *queue_->StartFill(x);
  STRAKE_ASSERT_OK(other->OrderAfter(first));
  STRAKE_ASSERT_OK_AND_ASSIGN(const EventTimes second,
                              other->StartFill(x)->Times());
  EXPECT_GE(second.end - second.start, milliseconds(5));
  EXPECT_GE(second.start, first.Times()->end);
  EXPECT_THAT(first.NativeHandle(), StatusIs(kUnimplemented));
  EXPECT_THAT(Event().Times(), StatusIs(kUnimplemented));
}

TEST_F(TransfersTest, ASecondObserverIsRefusedAndNotIgnored) {
  BackendLoader loader;
  STRAKE_ASSERT_OK(loader.LoadFile(kPlugin));
  EXPECT_THAT(loader.LoadFile(kPlugin, {.observer = observer_}),
              StatusIs(kFailedPrecondition, HasSubstr("this observer")));
}

// Chains of copies between any spaces, with no wait until the end.
TEST_F(TransfersTest, AQueueLeavesWhatCopyWould) {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    if (seed == 200) Open({});
    RandomLayouts random(seed);
    DimVector dims = random.Dims();
    if (random.Below(2) == 0) dims.push_back(32);
    const DType usual = random.OneOf({DType::kU4, DType::kS16, DType::kS32});
    std::vector<Tensor> queued;
    std::vector<Tensor> model;
    for (int i = 0; i < 4; ++i) {
      const DType dtype = random.Below(4) == 0 ? DType::kS8 : usual;
      const Layout layout = random.Below(3) == 0
                                ? *Layout::RowMajor(dtype, dims)
                                : random.AnyLayout(dtype, dims, false);
      const auto noise = random.Noise(layout.byte_size() + 128);
      const auto space = random.OneOf({HostMemory(), device_->pinned_memory(),
                                       device_->memory(), device_->memory(),
                                       sim_->devices()[1]->memory()});
      for (std::vector<Tensor>* side : {&queued, &model}) {
        const Buffer buffer = *Buffer::Allocate(
            side == &queued ? space : HostMemory(), std::ssize(noise));
        STRAKE_ASSERT_OK(buffer.Upload(noise));
        side->push_back(RandomLayouts(seed + i).Place(buffer, layout));
      }
    }
    for (int step = 0; step < 6; ++step) {
      const int64_t from = random.Below(4);
      const int64_t to = random.Below(4);
      const CopyOptions options = {.padding_value = random.OneOf({0., 0., 3.})};
      STRAKE_ASSERT_OK(queue_->StartCopy(queued[from], queued[to], options));
      STRAKE_ASSERT_OK(Copy(model[from], model[to], options));
    }
    STRAKE_ASSERT_OK(queue_->Finish());
    for (int i = 0; i < 4; ++i) {
      ASSERT_TRUE(BytesOf(queued[i].buffer()) == BytesOf(model[i].buffer()))
          << queued[i].layout();
    }
  }
}

}  // namespace
}  // namespace strake

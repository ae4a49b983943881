// Frames through three stages of 20 ms each on sim's model of time: an upload,
// a launch and a download. One host thread drives them all. With every stage
// overlapped, 12 frames take (12 + 2) * 20 = 280 ms.
//
//   bazel run //benchmarks:overlap

#include <array>
#include <chrono>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "benchmark/benchmark.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/backends/sim/sim.h"
#include "strake/benchmarks/comparison.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

constexpr int kFrames = 12;
constexpr int kStageUs = 20'000;

// Frame i uses device tensors i % kSlots.
constexpr int kSlots = 3;

class Pipeline {
 public:
  absl::Status Open() {
    const std::string stage = std::to_string(kStageUs);
    STRAKE_ASSIGN_OR_RETURN(
        const auto sim,
        BackendLoader().LoadLinked(SimPluginEntry,
                                   {.settings = {{"launch_us", stage},
                                                 {"memory", "transfer"},
                                                 {"transfer_us", stage}}}));
    const Device& device = *sim->devices()[0];
    const Layout layout = *Layout::Parse("f32[1x16x64x64] aBcd16b");
    STRAKE_ASSIGN_OR_RETURN(
        relu_,
        device.BuildKernel({.op = BoundOp{Op("Relu"), {layout}, {layout}}}));
    for (auto* queue : {&uploads_, &launches_, &downloads_}) {
      STRAKE_ASSIGN_OR_RETURN(*queue, device.CreateQueue());
    }
    for (int i = 0; i < kFrames; ++i) {
      for (Tensor* tensor : {&frames_[i], &results_[i]}) {
        STRAKE_ASSIGN_OR_RETURN(
            *tensor, Tensor::Allocate(device.pinned_memory(), layout));
      }
      STRAKE_RETURN_IF_ERROR(uploads_->StartFill(frames_[i], i - 4).status());
    }
    for (int i = 0; i < kSlots; ++i) {
      for (Tensor* tensor : {&x_[i], &y_[i]}) {
        STRAKE_ASSIGN_OR_RETURN(*tensor,
                                Tensor::Allocate(device.memory(), layout));
      }
    }
    return absl::OkStatus();
  }

  // A queue for each stage.
  absl::Status Queued() {
    std::array<Event, kSlots> freed;
    for (int i = 0; i < kFrames; ++i) {
      const int slot = i % kSlots;
      STRAKE_RETURN_IF_ERROR(uploads_->OrderAfter(freed[slot]));
      STRAKE_ASSIGN_OR_RETURN(const Event uploaded,
                              uploads_->StartCopy(frames_[i], x_[slot]));
      STRAKE_RETURN_IF_ERROR(launches_->OrderAfter(uploaded));
      STRAKE_ASSIGN_OR_RETURN(const Event computed, Launch(slot));
      STRAKE_RETURN_IF_ERROR(downloads_->OrderAfter(computed));
      STRAKE_ASSIGN_OR_RETURN(freed[slot],
                              downloads_->StartCopy(y_[slot], results_[i]));
    }
    return downloads_->Finish();
  }

  // The best that Copy() allows: a launch runs while the host copies.
  absl::Status Blocking() {
    Event previous;
    for (int i = 0; i <= kFrames; ++i) {
      Event computed;
      if (i < kFrames) {
        STRAKE_RETURN_IF_ERROR(Copy(frames_[i], x_[i % kSlots]));
        STRAKE_ASSIGN_OR_RETURN(computed, Launch(i % kSlots));
      }
      STRAKE_RETURN_IF_ERROR(previous.Wait());
      if (i > 0) {
        STRAKE_RETURN_IF_ERROR(Copy(y_[(i - 1) % kSlots], results_[i - 1]));
      }
      previous = computed;
    }
    return absl::OkStatus();
  }

  absl::Status Check() const {
    for (int i = 0; i < kFrames; ++i) {
      STRAKE_ASSIGN_OR_RETURN(const auto result, results_[i].Read<float>());
      if (result(0, 15, 63, 63) != static_cast<float>(i < 4 ? 0 : i - 4)) {
        return absl::InternalError("a frame has the wrong result");
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Event> Launch(int slot) {
    return launches_->Launch(relu_,
                             {Argument::In(x_[slot]), Argument::Out(y_[slot])});
  }

  std::shared_ptr<const Kernel> relu_;
  std::unique_ptr<Queue> uploads_;
  std::unique_ptr<Queue> launches_;
  std::unique_ptr<Queue> downloads_;
  std::array<Tensor, kFrames> frames_;
  std::array<Tensor, kFrames> results_;
  std::array<Tensor, kSlots> x_;
  std::array<Tensor, kSlots> y_;
};

template <absl::Status (Pipeline::*kRun)()>
void Time(benchmark::State& state) {
  Pipeline pipeline;
  absl::Status status = pipeline.Open();
  for (auto _ : state) {
    if (status.ok()) status = (pipeline.*kRun)();
  }
  if (status.ok()) status = pipeline.Check();
  if (!status.ok()) state.SkipWithError(status.ToString());
}

void Ideal(benchmark::State& state) {
  for (auto _ : state) {
    std::this_thread::sleep_for(
        std::chrono::microseconds((kFrames + 2) * kStageUs));
  }
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  using strake::Pipeline;
  constexpr const char* kCase = "12_frames_3x20ms";
  strake::RegisterContender(kCase, "strake", 1,
                            strake::Time<&Pipeline::Queued>);
  strake::RegisterContender(kCase, "blocking", 1,
                            strake::Time<&Pipeline::Blocking>);
  strake::RegisterContender(kCase, "ideal", 1, strake::Ideal);
  return strake::RunComparison(argc, argv);
}

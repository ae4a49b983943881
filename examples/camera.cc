// Takes camera frames to an accelerator. A frame arrives as a descriptor, with
// 1080p NV12 in padded rows. One pass letterboxes it into the device's
// normalised, quantised, blocked input, and the write-back happens by itself.
// What the device finds is then mapped back to the frame.
//
//   tools/bazel run //examples:camera
//
// A memfd stands in for the camera's dma-buf, and SimMemory for the device.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/fd_memory.h"
#include "strake/tensor/image_copy.h"
#include "strake/tensor/image_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

constexpr int kFrameCount = 3;
constexpr int64_t kWidth = 1920;
constexpr int64_t kHeight = 1080;
constexpr int64_t kPitchBytes = 2048;
constexpr int64_t kSide = 640;

// The camera's part: a white square that crosses a dark grey scene.
absl::Status Capture(int descriptor, int frame_number) {
  std::vector<uint8_t> frame(kHeight * kPitchBytes, 40);  // Y.
  frame.resize(kHeight * kPitchBytes * 3 / 2, 128);       // U and V.
  for (int64_t y = 450; y < 600; ++y) {
    std::fill_n(&frame[y * kPitchBytes + 300 + 600 * frame_number], 150, 235);
  }
  if (pwrite(descriptor, frame.data(), frame.size(), 0) != std::ssize(frame)) {
    return absl::ErrnoToStatus(errno, "cannot write the frame");
  }
  return absl::OkStatus();
}

absl::StatusOr<ImagePlan> PlanInput() {
  const FrameFormat frame = {.pixels = PixelFormat::kNv12,
                             .width = kWidth,
                             .height = kHeight,
                             .byte_pitches = {kPitchBytes},
                             .matrix = ColorMatrix::kBt709};
  STRAKE_ASSIGN_OR_RETURN(
      const Layout input,
      Layout::FromTag(DType::kS8, {1, 3, kSide, kSide}, "NC1HWC0"));
  ImageOptions options = {.fit = ImageFit::kLetterbox, .fill = {114}};
  options.copy.source_scaling = {.scales = {1 / 58.4F, 1 / 57.1F, 1 / 57.4F},
                                 .offsets = {123.7F, 116.3F, 103.5F},
                                 .axis = 1};
  options.copy.destination_scaling = {.scales = {0.02F}};
  return ImagePlan::Create(frame, input, options);
}

absl::StatusOr<Tensor> PrepareInput(const ImagePlan& plan, int descriptor,
                                    MemoryPool& device_pool) {
  FdOptions source;
  source.wrap.read_only = true;
  source.wrap.deleter = [] { std::cout << "  returned to the camera\n"; };
  STRAKE_ASSIGN_OR_RETURN(const Buffer pixels,
                          WrapFileDescriptor(descriptor, std::move(source)));
  STRAKE_ASSIGN_OR_RETURN(Tensor input,
                          Tensor::Allocate(device_pool, plan.destination()));
  STRAKE_RETURN_IF_ERROR(CopyImage(plan, pixels, input));
  return input;
}

// The device's part, a detector of bright things. It sees only its own bytes,
// at a device address.
absl::StatusOr<ImageBox> Detect(SimMemory& device, const Tensor& input) {
  STRAKE_ASSIGN_OR_RETURN(const DeviceAccess access,
                          input.BeginDeviceAccess(Access::kRead, {.queue = 1}));
  STRAKE_ASSIGN_OR_RETURN(const std::span<std::byte> bytes,
                          device.DeviceBytes(*input.buffer().device_address(),
                                             input.layout().byte_size()));
  const int64_t pixel_bytes = input.layout().block_size(1);
  ImageBox box = {kSide, kSide, 0, 0};
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const std::byte red = bytes[(y * kSide + x) * pixel_bytes];
      if (std::to_integer<int8_t>(red) < 100) continue;
      box = {std::min<double>(box.left, x), std::min<double>(box.top, y),
             std::max<double>(box.right, x + 1), y + 1.0};
    }
  }
  return box;
}

void Print(const char* where, const ImageBox& box) {
  std::cout << "  in the " << where << ": x " << box.left << ".." << box.right
            << ", y " << box.top << ".." << box.bottom << '\n';
}

absl::Status Run() {
  const int descriptor = memfd_create("camera", MFD_CLOEXEC);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot make a memfd");
  const absl::Cleanup close_descriptor = [descriptor] { close(descriptor); };
  STRAKE_ASSIGN_OR_RETURN(const std::shared_ptr<SimMemory> device,
                          SimMemory::Create());
  STRAKE_ASSIGN_OR_RETURN(MemoryPool pool, MemoryPool::Create(device));
  STRAKE_ASSIGN_OR_RETURN(const ImagePlan plan, PlanInput());

  for (int frame_number = 0; frame_number < kFrameCount; ++frame_number) {
    std::cout << "frame " << frame_number << '\n';
    STRAKE_RETURN_IF_ERROR(Capture(descriptor, frame_number));
    STRAKE_ASSIGN_OR_RETURN(const Tensor input,
                            PrepareInput(plan, descriptor, pool));
    STRAKE_ASSIGN_OR_RETURN(const ImageBox box, Detect(*device, input));
    Print("input", box);
    Print("frame", plan.placement().ToFrame(box));
  }
  std::cout << "device allocations: " << pool.stats().misses
            << ", write-backs: " << device->stats().write_backs
            << ", invalidates: " << device->stats().invalidates << '\n';
  return absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main() {
  const absl::Status status = strake::Run();
  if (!status.ok()) std::cerr << "camera: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

// Takes camera frames to an accelerator. A frame arrives as a descriptor, with
// interleaved 8-bit pixels in padded rows. One copy makes it the device's
// normalised, quantised, blocked input, and the write-back happens by itself.
//
//   tools/bazel run //examples:camera
//
// A memfd stands in for the camera's dma-buf, and SimMemory for the device.

#include <sys/mman.h>
#include <unistd.h>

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
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/fd_memory.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

constexpr int kFrameCount = 3;
constexpr int64_t kHeight = 480;
constexpr int64_t kWidth = 640;
constexpr int64_t kPitchBytes = 2048;

// The camera's part. Red grows to the right, green downwards and blue in time.
absl::Status Capture(int descriptor, int frame_number) {
  std::vector<uint8_t> frame(kHeight * kPitchBytes);
  for (int64_t y = 0; y < kHeight; ++y) {
    for (int64_t x = 0; x < kWidth; ++x) {
      uint8_t* pixel = &frame[y * kPitchBytes + x * 3];
      pixel[0] = x * 256 / kWidth;
      pixel[1] = y * 256 / kHeight;
      pixel[2] = frame_number * 100;
    }
  }
  if (pwrite(descriptor, frame.data(), frame.size(), 0) != std::ssize(frame)) {
    return absl::ErrnoToStatus(errno, "cannot write the frame");
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> PrepareInput(int descriptor, MemoryPool& device_pool) {
  FdOptions source;
  source.wrap.read_only = true;
  source.wrap.deleter = [] { std::cout << "  returned to the camera\n"; };
  STRAKE_ASSIGN_OR_RETURN(const Buffer pixels,
                          WrapFileDescriptor(descriptor, std::move(source)));

  // Dims are logical, so both layouts have the same ones.
  const DimVector dims = {1, 3, kHeight, kWidth};
  STRAKE_ASSIGN_OR_RETURN(
      const Layout pitched,
      Layout::Strided(DType::kU8, dims, {0, 1, kPitchBytes, 3}));
  STRAKE_ASSIGN_OR_RETURN(const Layout blocked,
                          Layout::FromTag(DType::kS8, dims, "nChw4c"));
  STRAKE_ASSIGN_OR_RETURN(const Tensor frame, Tensor::Create(pixels, pitched));
  STRAKE_ASSIGN_OR_RETURN(Tensor input, Tensor::Allocate(device_pool, blocked));

  CopyOptions options;
  options.source_scaling = {.scales = {1 / 58.4F, 1 / 57.1F, 1 / 57.4F},
                            .offsets = {123.7F, 116.3F, 103.5F},
                            .axis = 1};
  options.destination_scaling = {.scales = {0.02F}};
  STRAKE_RETURN_IF_ERROR(Copy(frame, input, options));
  return input;
}

// The device's part. It sees only its own bytes, at a device address.
absl::Status RunOnDevice(SimMemory& device, const Tensor& input) {
  STRAKE_ASSIGN_OR_RETURN(const DeviceAccess access,
                          input.BeginDeviceAccess(Access::kRead, {.queue = 1}));
  STRAKE_ASSIGN_OR_RETURN(const std::span<std::byte> bytes,
                          device.DeviceBytes(*input.buffer().device_address(),
                                             input.layout().byte_size()));

  std::cout << "  " << input.layout() << " ends with";
  for (const std::byte value : bytes.last(4)) {
    std::cout << ' ' << int{std::to_integer<int8_t>(value)};
  }
  std::cout << '\n';
  return absl::OkStatus();
}

absl::Status Run() {
  const int descriptor = memfd_create("camera", MFD_CLOEXEC);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot make a memfd");
  const absl::Cleanup close_descriptor = [descriptor] { close(descriptor); };
  STRAKE_ASSIGN_OR_RETURN(const std::shared_ptr<SimMemory> device,
                          SimMemory::Create());
  STRAKE_ASSIGN_OR_RETURN(MemoryPool pool, MemoryPool::Create(device));

  for (int frame_number = 0; frame_number < kFrameCount; ++frame_number) {
    std::cout << "frame " << frame_number << '\n';
    STRAKE_RETURN_IF_ERROR(Capture(descriptor, frame_number));
    STRAKE_ASSIGN_OR_RETURN(const Tensor input, PrepareInput(descriptor, pool));
    STRAKE_RETURN_IF_ERROR(RunOnDevice(*device, input));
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

// A plugin whose tables a test can edit, whose calls it can watch and fail, and
// whose device it can pause.
//
// A kernel's name says what it does. "Increment" is an operator or a user's
// kernel that adds 1 to each byte of its first argument, into its second. An
// operator's binary holds the byte count, as a real compiler's holds a shape.
// "fail" fails on the device, and any other name does nothing.
//
// With queues, work runs as late as it can: when the host asks for its event.
// So a buffer or kernel that is released too early shows.

#ifndef STRAKE_BACKENDS_TESTING_FAKE_DRIVER_H_
#define STRAKE_BACKENDS_TESTING_FAKE_DRIVER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/plugin_abi.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake {

// It must outlive its backends. The methods are thread-safe.
class FakeDriver {
 public:
  FakeDriver();

  // Fails the test if the host has not released all that it was given.
  ~FakeDriver();

  // Every entry is present until a test removes it, before Start().
  StrakePlugin plugin;
  StrakeDevice device;
  StrakeMemory memory;
  StrakeQueues queues;

  // Called inside those entries, if set.
  std::function<void(const StrakeCreateInfo&)> on_create;
  std::function<void(const StrakeOp&, StrakeLayoutChoice&)> on_choose_layouts;
  std::function<void(StrakeBinary&)> on_compile;
  std::function<void(StrakeKernel&)> on_load_kernel;
  std::function<void(const StrakeLaunch&)> on_launch;

  // `options`, with the setting by which create finds this object.
  BackendOptions Options(BackendOptions options = {});
  absl::StatusOr<std::shared_ptr<Backend>> Start(
      const BackendOptions& options = {});

  // Start(), which must succeed, and the backend's one device.
  std::shared_ptr<Device> Open(const BackendOptions& options = {});

  // The entries called so far that can fail, in order. Running a launch counts
  // as one call of wait_event.
  std::vector<std::string> calls() const;
  int64_t CountCalls(std::string_view entry) const;

  // Makes the next of those return Unavailable, "injected into ENTRY".
  void FailNextCall();

  // The instances, buffers, mappings, kernels, queues and events that are live.
  int64_t live_objects() const;

  // While the device is paused, no launch on a queue ends.
  void SetPaused(bool paused);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

// A u8 tensor of one axis in the device's memory, and its content.
Tensor UploadBytes(const Device& device, const std::vector<uint8_t>& values);
std::vector<uint8_t> DownloadBytes(const Tensor& tensor);

// The operator Increment on `layout`.
KernelSpec IncrementOf(const Layout& layout);

}  // namespace strake

#endif  // STRAKE_BACKENDS_TESTING_FAKE_DRIVER_H_

// A backend, as C++ sees it. Most come from a BackendLoader (loader.h).
//
//   std::shared_ptr<Device> device = backend->devices()[0];
//   BoundOp relu = *device->ChooseLayouts(*BindOp(Op("Relu"), {layout}));
//   std::shared_ptr<const Kernel> kernel = *device->BuildKernel({.op = relu});
//
//   Tensor x = *Tensor::Allocate(device->memory(), relu.inputs[0]);
//   Tensor y = *Tensor::Allocate(device->memory(), relu.outputs[0]);
//   std::unique_ptr<Queue> queue = *device->CreateQueue();
//   Event done = *queue->Launch(kernel, {Argument::In(x), Argument::Out(y)});
//   absl::Status result = done.Wait();
//
// Include this header for all of:
//
//   device.h           Memory, operator support, compiling and loading.
//   kernel.h           What a kernel is made from, and a loaded one.
//   queue.h            Launching, copying, and events.
//   argument.h         The arguments of a launch.
//   backend_options.h  What a backend is created with.
//
// To write a backend in C++ with no plugin, derive from Device, Kernel and
// DeclaringQueue, and give a Backend with the device to BackendLoader::Add().

#ifndef STRAKE_BACKENDS_BACKEND_H_
#define STRAKE_BACKENDS_BACKEND_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/argument.h"         // IWYU pragma: export
#include "strake/backends/backend_options.h"  // IWYU pragma: export
#include "strake/backends/device.h"           // IWYU pragma: export
#include "strake/backends/kernel.h"           // IWYU pragma: export
#include "strake/backends/queue.h"            // IWYU pragma: export
#include "strake/platform/parallel_for.h"

struct StrakePlugin;  // In plugin_abi.h.

namespace strake {

// A named set of devices. Immutable, so threads may share it.
class Backend {
 public:
  // Requires: at least one device, and the same name and version in each
  // device's info().
  explicit Backend(std::vector<std::shared_ptr<Device>> devices)
      : devices_(std::move(devices)) {}

  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  const std::string& name() const { return devices_[0]->info().backend; }
  const std::string& version() const {
    return devices_[0]->info().backend_version;
  }

  // Never empty, and in the backend's own order.
  const std::vector<std::shared_ptr<Device>>& devices() const {
    return devices_;
  }

 private:
  std::vector<std::shared_ptr<Device>> devices_;
};

// A new instance of a plugin, for programs that open libraries themselves.
// `parallel_for` may be null. `library` is dropped last of all, after the
// backend and everything that came from it.
//
// Returns FailedPrecondition for a table that is of another major version, too
// short or incomplete; what BackendOptions::Resolve() does; or the error of the
// plugin's create.
absl::StatusOr<std::shared_ptr<Backend>> CreatePluginBackend(
    const StrakePlugin& plugin, const BackendOptions& options = {},
    std::shared_ptr<ParallelFor> parallel_for = nullptr,
    std::shared_ptr<void> library = nullptr);

}  // namespace strake

#endif  // STRAKE_BACKENDS_BACKEND_H_

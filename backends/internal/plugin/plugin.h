// Strake's own C++ plugins implement the classes here, and get the C table of
// plugin_abi.h from them, with its errors, handles and exceptions dealt with.
//
//   class MyDevice final : public plugin::Device { ... };
//
//   absl::StatusOr<plugin::Devices> Create(const plugin::Settings& settings);
//
//   constexpr plugin::Definition kMine = {"mine", "1", Create};
//   STRAKE_DEFINE_PLUGIN_ENTRY(MyPluginEntry, kMine)
//
// The ABI's rules on threads and lifetimes hold for the methods that stand for
// its entries. A plugin that is to unmap must use no absl::Mutex, which leaves
// a destructor behind in each thread that waits on it.

#ifndef STRAKE_BACKENDS_INTERNAL_PLUGIN_PLUGIN_H_
#define STRAKE_BACKENDS_INTERNAL_PLUGIN_PLUGIN_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/internal/plugin/operation.h"  // IWYU pragma: export
#include "strake/backends/internal/plugin/settings.h"   // IWYU pragma: export
#include "strake/backends/plugin_abi.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"

namespace strake::plugin {

// The views are valid during the call, and a NUL follows each.
struct KernelSpec {
  std::optional<Operation> operation;  // Empty for a user's kernel.
  std::string_view name;
  std::string_view source;
  std::string_view options;
};

// By default, that of a backend whose operators need no binary.
struct Binary {
  std::string bytes;
  bool cacheable = false;
};

class Event {
 public:
  virtual ~Event() = default;

  // True once the launch has succeeded, false if it has not ended in time, or
  // its failure. No timeout means for ever; any other is safe to add to a
  // clock.
  virtual absl::StatusOr<bool> Wait(
      std::optional<std::chrono::nanoseconds> timeout) = 0;
};

class Queue {
 public:
  virtual ~Queue() = default;

  // Makes later work wait for `event`, without blocking and without keeping a
  // reference to it.
  virtual absl::Status OrderAfter(Event& event) = 0;
};

class Kernel {
 public:
  struct Traits {
    int64_t scratch_bytes = 0;
    bool in_place = false;
    std::string description;
  };

  explicit Kernel(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Kernel() = default;

  const Traits& traits() const { return traits_; }

  // `queue` is one of this device's, or null if it has none. Returns null if
  // the work is done. An argument's `buffer` is the device's MemoryHandle.
  virtual absl::StatusOr<std::unique_ptr<Event>> Launch(
      const StrakeLaunch& launch, Queue* queue) = 0;

 private:
  Traits traits_;
};

class Device {
 public:
  struct Traits {
    std::string name;
    std::string driver;
    int64_t memory_bytes = 0;

    // Null for host memory. A kShared space is mapped, and a kDevice one
    // transferred. The flags say which optional primitives it has.
    std::shared_ptr<MemorySpace> memory;
    bool memory_is_incoherent = false;  // WriteBack() and Invalidate().
    bool memory_has_addresses = false;  // DeviceAddress().
    bool memory_copies = false;         // CopyOnDevice().

    bool has_queues = false;

    // For a driver that is not thread-safe: held during each entry on this
    // device, waits included, and while the device is destroyed.
    std::mutex* driver_mutex = nullptr;
  };

  explicit Device(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Device() = default;

  const Traits& traits() const { return traits_; }

  // Replaces the layouts in `operation` with those wanted, or returns
  // Unimplemented with the reason. The shape rules have been checked, if the
  // operator has any.
  virtual absl::Status ChooseLayouts(Operation& operation) = 0;

  // By default, an empty binary for an operator, and Unimplemented otherwise.
  virtual absl::StatusOr<Binary> Compile(const KernelSpec& spec);

  // `binary` may be anything, and stays where it is while the kernel lives.
  virtual absl::StatusOr<std::unique_ptr<Kernel>> LoadKernel(
      const KernelSpec& spec, std::string_view binary) = 0;

  // Called only if `has_queues`.
  virtual absl::StatusOr<std::unique_ptr<Queue>> CreateQueue();

  virtual const void* FindExtension(std::string_view name);

 protected:
  // For the LoadKernel() of a device that keeps the default Compile(): refuses
  // a user's kernel, and a binary that is not empty.
  absl::Status CheckDefaultBinary(const KernelSpec& spec,
                                  std::string_view binary);

 private:
  Traits traits_;
};

using Devices = std::vector<std::unique_ptr<Device>>;

struct Definition {
  const char* name;
  const char* version;
  absl::StatusOr<Devices> (*create)(const Settings& settings);
};

// For a buffer argument, the offset of its layout's lowest-addressed byte: the
// first of `layout->byte_size`.
int64_t FirstByteOffset(const StrakeArgument& argument, const Layout& layout);

// The two halves of Table().
StrakePlugin MakeTable(const Definition& definition,
                       decltype(StrakePlugin::create) create);
StrakeStatus CreateInstance(const Definition& definition,
                            const StrakeCreateInfo* info, void** backend,
                            StrakeError* error);

// What strake_plugin_entry() returns.
template <const Definition& kDefinition>
const StrakePlugin* Table(uint32_t host_abi_major) {
  static const StrakePlugin table = MakeTable(
      kDefinition,
      [](const StrakeCreateInfo* info, void** backend, StrakeError* error) {
        return CreateInstance(kDefinition, info, backend, error);
      });
  return host_abi_major == STRAKE_ABI_MAJOR ? &table : nullptr;
}

}  // namespace strake::plugin

// Defines the entry point twice: as `function`, and under the ABI's name. That
// one is weak, so that several plugins can be linked into one program.
#define STRAKE_DEFINE_PLUGIN_ENTRY(function, definition)        \
  const StrakePlugin* function(uint32_t host_abi_major,         \
                               uint32_t /*host_abi_minor*/) {   \
    return ::strake::plugin::Table<definition>(host_abi_major); \
  }                                                             \
  [[gnu::weak]] const StrakePlugin* strake_plugin_entry(        \
      uint32_t host_abi_major, uint32_t host_abi_minor) {       \
    return function(host_abi_major, host_abi_minor);            \
  }

#endif  // STRAKE_BACKENDS_INTERNAL_PLUGIN_PLUGIN_H_

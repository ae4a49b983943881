// The plain values that go into and come out of a KernelRegistry. Include
// kernel_registry.h, not this.

#ifndef STRAKE_RUNTIME_REGISTERED_KERNEL_H_
#define STRAKE_RUNTIME_REGISTERED_KERNEL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace strake {

// Bytes that stay valid and unchanged while `owner` lives.
struct SharedBinary {
  std::shared_ptr<const void> owner;
  std::span<const std::byte> bytes;
};

// What a driver's load produced, on its way into a registry.
struct LoadedKernel {
  // Never read by the registry. It may point to an object of yours, which the
  // unload function then deletes.
  void* handle = nullptr;

  // May be empty. The bytes keep their address until the handle has been
  // unloaded, so the driver may point into them.
  std::vector<std::byte> binary;

  // Takes the place of `binary` if it has an owner. Its bytes are never copied,
  // so the registries of several devices, or the kernels of one mapped file,
  // can share them.
  SharedBinary shared_binary = {};
};

struct NamedKernel {
  std::string name;
  LoadedKernel kernel;
};

// A kernel in a registry. It never changes, and is valid while it is held.
struct RegisteredKernel {
  std::string_view name;
  void* handle;
  std::span<const std::byte> binary;
};

// A row of a listing.
struct KernelInfo {
  std::string name;
  int64_t reference_count;
  int64_t binary_bytes;

  friend bool operator==(const KernelInfo&, const KernelInfo&) = default;
};

// Totals since a registry was made. Borrowing from a scope is not counted.
struct KernelCounters {
  int64_t hits = 0;          // Lookups that found a live kernel.
  int64_t misses = 0;        // All other lookups.
  int64_t loads = 0;         // Handles adopted, from a load or a store.
  int64_t failed_loads = 0;  // Calls of a load function that gave no handle.
  int64_t unloads = 0;       // Calls of the unload function.

  friend bool operator==(const KernelCounters&,
                         const KernelCounters&) = default;
};

}  // namespace strake

#endif  // STRAKE_RUNTIME_REGISTERED_KERNEL_H_

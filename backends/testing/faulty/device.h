// A plugin that proves the conformance suite. It is sound unless the option
// `fault` names one of the mistakes that its sources test for with Has().
//
// Its first device maps incoherent memory, and its second transfers. Work runs
// only when somebody asks about it, so each mistake shows on every run. It
// also builds with the header of ABI 1.0, and then lacks what 1.1 adds.

#ifndef STRAKE_BACKENDS_TESTING_FAULTY_DEVICE_H_
#define STRAKE_BACKENDS_TESTING_FAULTY_DEVICE_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "strake/backends/plugin_abi.h"

namespace strake::faulty {

using Storage = std::shared_ptr<std::vector<std::byte>>;

struct Buffer {
  static Buffer& Of(void* handle) { return *static_cast<Buffer*>(handle); }

  Storage storage;
  int64_t size = 0;
  std::byte* on_device = nullptr;
  std::byte* in_cache = nullptr;  // What the host maps.
  uint64_t address = 0;
  bool read_only = false;
};

// Stands for state that is not thread-safe: it lingers, and notices company.
class Turnstile {
 public:
  StrakeStatus Pass(StrakeError* error) {
    if (inside_++ != 0) {  // From now on, for everyone.
      return StrakeFail(error, STRAKE_INTERNAL, "two threads collided");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    --inside_;
    return STRAKE_OK;
  }

 private:
  std::atomic<int> inside_ = 0;
};

struct Device {
  static constexpr int64_t kMemoryBytes = 16 << 20;

  static Device& Of(void* handle) { return *static_cast<Device*>(handle); }
  bool Has(std::string_view name) const { return fault == name; }

  std::string fault;
  StrakeDevice description{};
  Turnstile turnstile;
  std::atomic<bool> module_loaded = false;

  std::mutex mutex;  // For the rest, and for all queues and their work.
  int64_t used_bytes = 0;
  uint64_t next_address = 1 << 20;
  std::vector<Storage> kept;
};

extern const StrakeMemory kMappedMemory;
extern const StrakeMemory kTransferredMemory;
extern const StrakeQueues kQueues;

#if STRAKE_ABI_MINOR >= 1
extern const StrakeEngine kEngine;
StrakeStatus AllocatePinned(void* device, int64_t size, int64_t alignment,
                            void** address, StrakeError* error);
void FreePinned(void* device, void* address);
#endif

// Returns the event.
void* Enqueue(Device& device, void* queue, std::function<void()> work);

// The entries in kernels.cc.
StrakeStatus ChooseLayouts(void* handle, const StrakeOp* op,
                           StrakeLayoutChoice* choice, StrakeError* error);
StrakeStatus Compile(void* handle, const StrakeKernelSpec* spec,
                     StrakeBinary* binary, StrakeError* error);
StrakeStatus LoadKernel(void* handle, const StrakeKernelSpec* spec,
                        const void* binary, size_t binary_size,
                        StrakeKernel* kernel, StrakeError* error);
StrakeStatus Launch(void* handle, const StrakeLaunch* launch, void** event,
                    StrakeError* error);
void UnloadKernel(void* device, void* kernel);

}  // namespace strake::faulty

#endif  // STRAKE_BACKENDS_TESTING_FAULTY_DEVICE_H_

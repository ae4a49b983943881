// A driver for tests of the kernel registry, which checks every load against
// its unload. It adds no synchronisation of its own, so ThreadSanitizer reports
// a use of a kernel that the registry has not ordered before its unload.

#ifndef STRAKE_RUNTIME_TESTING_CHECKING_DRIVER_H_
#define STRAKE_RUNTIME_TESTING_CHECKING_DRIVER_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "strake/runtime/kernel_registry.h"

namespace strake {

class CheckingDriver {
 public:
  explicit CheckingDriver(int64_t max_loads = 100) : modules_(max_loads) {}
  CheckingDriver(const CheckingDriver&) = delete;
  CheckingDriver& operator=(const CheckingDriver&) = delete;
  ~CheckingDriver() { EXPECT_EQ(live(), 0) << "kernels were never unloaded"; }

  // A handle is never used twice.
  LoadedKernel Load(std::string_view binary) {
    Module& module =
        modules_.at(loads_.fetch_add(1, std::memory_order_relaxed));
    module.loaded = true;
    const auto bytes = std::as_bytes(std::span(binary));
    return {.handle = &module, .binary = {bytes.begin(), bytes.end()}};
  }

  std::function<void(void*)> Unloader() {
    return [this](void* handle) {
      EXPECT_TRUE(IsLoaded(handle)) << "a kernel was unloaded twice";
      static_cast<Module*>(handle)->loaded = false;
      unloads_.fetch_add(1, std::memory_order_relaxed);
    };
  }

  static bool IsLoaded(const void* handle) {
    return static_cast<const Module*>(handle)->loaded;
  }

  int64_t loads() const { return loads_; }
  int64_t live() const { return loads_ - unloads_; }

 private:
  struct Module {
    bool loaded = false;
  };

  std::vector<Module> modules_;
  std::atomic<int64_t> loads_ = 0;
  std::atomic<int64_t> unloads_ = 0;
};

inline std::string_view BinaryText(const RegisteredKernel& kernel) {
  return {reinterpret_cast<const char*>(kernel.binary.data()),
          kernel.binary.size()};
}

}  // namespace strake

#endif  // STRAKE_RUNTIME_TESTING_CHECKING_DRIVER_H_

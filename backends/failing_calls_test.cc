// Fails each call that a plugin gets, one at a time. The error must come back
// from the step that met it, that step must work when tried again, and in the
// end the result must be right and nothing may have leaked.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/testing/fake_driver.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/status_macros.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::EndsWith;

template <typename T>
absl::Status Keep(absl::StatusOr<T> result, T& value) {
  STRAKE_ASSIGN_OR_RETURN(value, std::move(result));
  return absl::OkStatus();
}

// Uses every entry, and returns the errors of the steps that needed two tries.
std::vector<absl::Status> UseEverything(FakeDriver& driver) {
  std::vector<absl::Status> errors;
  const auto step = [&](absl::FunctionRef<absl::Status()> attempt) {
    if (const absl::Status status = attempt(); !status.ok()) {
      errors.push_back(status);
      STRAKE_EXPECT_OK(attempt());
    }
  };
  const Layout layout = *Layout::RowMajor(DType::kU8, {2});
  alignas(64) std::array<std::byte, 64> outside = {};
  std::array<uint8_t, 2> values = {1, 2};
  const auto bytes = std::as_writable_bytes(std::span(values));

  std::shared_ptr<Backend> backend;
  step([&] { return Keep(driver.Start(), backend); });
  const Device& device = *backend->devices()[0];
  const std::shared_ptr<MemorySpace>& memory = device.memory();

  Tensor x, y, z;
  Buffer imported;
  std::unique_ptr<Queue> first, second;
  std::shared_ptr<const Kernel> kernel;
  for (Tensor* tensor : {&x, &y, &z}) {
    step([&] { return Keep(Tensor::Allocate(memory, layout), *tensor); });
  }
  step([&] {
    const ExternalMemory lent = {.pointer = outside.data(), .byte_size = 64};
    return Keep(Buffer::Import(memory, lent), imported);
  });
  step([&] { return x.buffer().Upload(bytes); });
  step([&] { return Keep(device.BuildKernel(IncrementOf(layout)), kernel); });
  step([&] { return Keep(device.CreateQueue(), first); });
  step([&] { return Keep(device.CreateQueue(), second); });

  const auto launch_both = [&]() -> absl::Status {
    STRAKE_ASSIGN_OR_RETURN(
        const Event written,
        first->Launch(kernel, {Argument::In(x), Argument::Out(y)}));
    STRAKE_RETURN_IF_ERROR(second->OrderAfter(written));
    return second->Run(kernel, {Argument::In(y), Argument::Out(z)});
  };
  step([&] {
    absl::Status status = launch_both();
    first->Finish().IgnoreError();  // `status` must hold any failure already.
    second->Finish().IgnoreError();
    return status;
  });
  step([&] { return z.buffer().Download(bytes); });
  step([&] {
    return memory->CopyOnDevice(z.buffer().handle(), {0, 2}, imported.handle(),
                                /*to_offset=*/8);
  });
  EXPECT_THAT(values, ElementsAre(3, 4));
  EXPECT_EQ(outside[9], std::byte{4});
  return errors;
}

// Returns the entries that it failed.
std::set<std::string> FailEachCall(void (*configure)(FakeDriver&)) {
  FakeDriver healthy;
  configure(healthy);
  EXPECT_EQ(UseEverything(healthy).size(), 0);
  const std::vector<std::string> calls = healthy.calls();
  for (size_t i = 0; i < calls.size(); ++i) {
    SCOPED_TRACE(testing::Message() << "call " << i << ", " << calls[i]);
    const int64_t heap_bytes = CountHeap().live_bytes;
    {
      FakeDriver driver;
      configure(driver);
      driver.FailCall(i);
      EXPECT_THAT(UseEverything(driver),
                  ElementsAre(StatusIs(absl::StatusCode::kUnavailable,
                                       EndsWith("injected into " + calls[i]))));
      EXPECT_EQ(driver.live_objects(), 0);
    }
    EXPECT_EQ(CountHeap().live_bytes, heap_bytes);
  }
  return {calls.begin(), calls.end()};
}

TEST(FailingCallsTest, OnADeviceWithQueuesAndMappedMemory) {
  EXPECT_THAT(
      FailEachCall([](FakeDriver&) {}),
      ElementsAre("allocate", "begin_host_access", "choose_layouts", "compile",
                  "copy", "create", "create_queue", "end_host_access",
                  "import_memory", "invalidate", "launch", "load_kernel",
                  "queue_wait", "wait_event", "write_back"));
}

TEST(FailingCallsTest, OnASynchronousDeviceWithUnmappableMemory) {
  EXPECT_THAT(FailEachCall([](FakeDriver& driver) {
                driver.device.queues = nullptr;
                driver.memory.begin_host_access = nullptr;
              }),
              testing::IsSupersetOf({"download", "launch", "upload"}));
}

}  // namespace
}  // namespace strake

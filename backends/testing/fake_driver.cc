#include "strake/backends/testing/fake_driver.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

struct Block {
  std::vector<uint8_t> owned;
  uint8_t* bytes;
};

struct Program {
  std::string name;
  std::optional<int64_t> byte_count;
};

struct Work {
  const Program* program;
  const uint8_t* from = nullptr;
  uint8_t* to = nullptr;
  int64_t byte_count = 0;
  std::vector<std::shared_ptr<Work>> after;
  std::optional<std::string> failure;  // Set once it has run; empty if none.
};

// What a queue's next launch must follow.
using Frontier = std::vector<std::shared_ptr<Work>>;

uint8_t* BytesOf(void* buffer) { return static_cast<Block*>(buffer)->bytes; }

std::shared_ptr<Work>& WorkOf(void* event) {
  return *static_cast<std::shared_ptr<Work>*>(event);
}

}  // namespace

// It is the handle of both the backend and the device.
struct FakeDriver::State {
  static State& Of(void* handle) { return *static_cast<State*>(handle); }

  // Records a call, and returns its failure or the empty string.
  std::string Record(std::string_view entry) {
    const std::lock_guard lock(calls_mutex);
    calls.emplace_back(entry);
    return std::exchange(fail_next_call, false)
               ? absl::StrCat("injected into ", entry)
               : "";
  }

  static StrakeStatus Report(const std::string& failure, StrakeError* error) {
    if (failure.empty()) return STRAKE_OK;
    return StrakeFail(error, STRAKE_UNAVAILABLE, "%s", failure.c_str());
  }

  // Runs `act` unless the call is to fail.
  template <typename Act>
  static StrakeStatus Enter(void* handle, std::string_view entry,
                            StrakeError* error, Act act) {
    const std::string failure = Of(handle).Record(entry);
    if (failure.empty()) act(Of(handle));
    return Report(failure, error);
  }

  template <typename T>
  T* Make(T value) {
    ++live_objects;
    return new T(std::move(value));
  }

  template <typename T>
  static void Drop(void* handle, void* object) {
    --Of(handle).live_objects;
    delete static_cast<T*>(object);
  }

  void Run(Work& work) {
    if (work.failure) return;
    for (const auto& earlier : std::exchange(work.after, {})) Run(*earlier);
    work.failure = driver->device.queues != nullptr ? Record("wait_event") : "";
    if (work.program->name == "fail") work.failure = "the device faulted";
    if (!work.failure->empty()) return;
    for (int64_t i = 0; i < work.byte_count; ++i) work.to[i] = work.from[i] + 1;
  }

  Work Describe(const StrakeLaunch& launch) const {
    Work work = {static_cast<const Program*>(launch.kernel)};
    if (work.program->name != "Increment") return work;
    const auto address = [&](const StrakeArgument* argument) {
      return argument->byte_offset +
             (driver->device.memory != nullptr
                  ? BytesOf(argument->buffer)
                  : static_cast<uint8_t*>(argument->buffer));
    };
    work.from = address(launch.arguments[0]);
    work.to = address(launch.arguments[1]);
    work.byte_count = work.program->byte_count.value_or(
        launch.arguments[1]->layout->byte_size);
    return work;
  }

  static StrakeStatus Create(const StrakeCreateInfo* info, void** backend,
                             StrakeError* error) {
    for (const StrakeOption* option :
         std::span(info->options, info->option_count)) {
      if (option->key != std::string_view("driver")) continue;
      *backend = reinterpret_cast<void*>(std::stoull(option->value));
    }
    return Enter(*backend, "create", error, [&](State& self) {
      if (self.driver->on_create) self.driver->on_create(*info);
      ++self.live_objects;
    });
  }

  static StrakeStatus Compile(void* handle, const StrakeKernelSpec* spec,
                              StrakeBinary* binary, StrakeError* error) {
    return Enter(handle, "compile", error, [&](State& self) {
      std::string text = absl::StrCat(spec->name, ":");
      if (spec->op != nullptr) {
        absl::StrAppend(&text, spec->op->operands[0]->layout->byte_size);
      }
      if (self.driver->on_compile) self.driver->on_compile(*binary);
      binary->append(binary, text.data(), text.size());
    });
  }

  static StrakeStatus LoadKernel(void* handle, const StrakeKernelSpec* spec,
                                 const void* binary, size_t size,
                                 StrakeKernel* kernel, StrakeError* error) {
    std::string_view text(static_cast<const char*>(binary), size);
    if (!absl::ConsumePrefix(&text, absl::StrCat(spec->name, ":"))) {
      return StrakeFail(error, STRAKE_DATA_LOSS, "not a binary of this kernel");
    }
    return Enter(handle, "load_kernel", error, [&](State& self) {
      Program program = {spec->name};
      if (!text.empty()) program.byte_count = std::stoll(std::string(text));
      kernel->handle = self.Make(program);
      if (self.driver->on_load_kernel) self.driver->on_load_kernel(*kernel);
    });
  }

  static StrakeStatus Launch(void* handle, const StrakeLaunch* launch,
                             void** event, StrakeError* error) {
    State& self = Of(handle);
    if (const std::string failure = self.Record("launch"); !failure.empty()) {
      return Report(failure, error);
    }
    if (self.driver->on_launch) self.driver->on_launch(*launch);
    const auto work = std::make_shared<Work>(self.Describe(*launch));
    if (launch->queue == nullptr) {
      self.Run(*work);
      return Report(*work->failure, error);
    }
    work->after = std::exchange(*static_cast<Frontier*>(launch->queue), {work});
    *event = self.Make(work);
    return STRAKE_OK;
  }

  static StrakeStatus WaitEvent(void* handle, void* event, int64_t timeout_ns,
                                int32_t* done, StrakeError* error) {
    State& self = Of(handle);
    Work& work = *WorkOf(event);
    std::unique_lock lock(self.device_mutex);
    const auto can_end = [&] { return !self.paused || work.failure; };
    // Early returns are allowed, so a long wait need not be exact.
    const auto timeout =
        std::chrono::nanoseconds(timeout_ns < 0 ? 1'000'000 : timeout_ns);
    if (!self.resumed.wait_for(lock, timeout, can_end)) return STRAKE_OK;
    self.Run(work);
    *done = 1;
    return Report(*work.failure, error);
  }

  StrakePlugin PluginTable() const;
  StrakeMemory MemoryTable() const;
  StrakeQueues QueueTable() const;

  FakeDriver* driver = nullptr;
  std::atomic<int64_t> live_objects = 0;

  std::mutex calls_mutex;
  std::vector<std::string> calls;
  bool fail_next_call = false;

  std::mutex device_mutex;  // Held while work on a queue runs.
  std::condition_variable resumed;
  bool paused = false;
};

StrakePlugin FakeDriver::State::PluginTable() const {
  return {
      .struct_size = sizeof(StrakePlugin),
      .abi_major = STRAKE_ABI_MAJOR,
      .abi_minor = STRAKE_ABI_MINOR,
      .name = "fake",
      .version = "1",
      .create = Create,
      .destroy = [](void* handle) { --Of(handle).live_objects; },
      .load_kernel = LoadKernel,
      .launch = Launch,
      .unload_kernel = Drop<Program>,
      .get_device = [](void* handle, size_t index) -> const StrakeDevice* {
        return index == 0 ? &Of(handle).driver->device : nullptr;
      },
      .find_extension = [](void* handle, const char* name) -> const void* {
        return name == std::string_view("fake.driver") ? Of(handle).driver
                                                       : nullptr;
      },
      .choose_layouts =
          [](void* handle, const StrakeOp* op, StrakeLayoutChoice* choice,
             StrakeError* error) {
            return Enter(handle, "choose_layouts", error, [&](State& self) {
              const auto& choose = self.driver->on_choose_layouts;
              if (choose) choose(*op, *choice);
            });
          },
      .compile = Compile,
  };
}

StrakeMemory FakeDriver::State::MemoryTable() const {
  return {
      .struct_size = sizeof(StrakeMemory),
      .allocate =
          [](void* handle, int64_t size, int64_t, void** buffer,
             StrakeError* error) {
            return Enter(handle, "allocate", error, [&](State& self) {
              Block* block = self.Make(Block{std::vector<uint8_t>(size)});
              block->bytes = block->owned.data();
              *buffer = block;
            });
          },
      .free = Drop<Block>,
      .import_memory =
          [](void* handle, const StrakeImport* memory, void** buffer,
             StrakeError* error) {
            return Enter(handle, "import_memory", error, [&](State& self) {
              *buffer = self.Make(
                  Block{.bytes = static_cast<uint8_t*>(memory->pointer)});
            });
          },
      .device_address = [](void*, void* buffer) -> uint64_t {
        return reinterpret_cast<uintptr_t>(BytesOf(buffer));
      },
      .begin_host_access =
          [](void* handle, void* buffer, int64_t offset, int64_t, uint32_t,
             void** address, StrakeError* error) {
            return Enter(handle, "begin_host_access", error, [&](State& self) {
              ++self.live_objects;
              *address = BytesOf(buffer) + offset;
            });
          },
      .end_host_access =
          [](void* handle, void*, int64_t, int64_t, uint32_t, void*,
             StrakeError* error) {
            --Of(handle).live_objects;
            return Report(Of(handle).Record("end_host_access"), error);
          },
      .write_back =
          [](void* handle, void*, int64_t, int64_t, StrakeError* error) {
            return Report(Of(handle).Record("write_back"), error);
          },
      .invalidate =
          [](void* handle, void*, int64_t, int64_t, StrakeError* error) {
            return Report(Of(handle).Record("invalidate"), error);
          },
      .upload =
          [](void* handle, void* buffer, int64_t offset, const void* from,
             int64_t size, StrakeError* error) {
            return Enter(handle, "upload", error, [&](State&) {
              std::memcpy(BytesOf(buffer) + offset, from, size);
            });
          },
      .download =
          [](void* handle, void* buffer, int64_t offset, void* to, int64_t size,
             StrakeError* error) {
            return Enter(handle, "download", error, [&](State&) {
              std::memcpy(to, BytesOf(buffer) + offset, size);
            });
          },
      .copy =
          [](void* handle, void* from, int64_t from_offset, void* to,
             int64_t to_offset, int64_t size, StrakeError* error) {
            return Enter(handle, "copy", error, [&](State&) {
              std::memcpy(BytesOf(to) + to_offset, BytesOf(from) + from_offset,
                          size);
            });
          },
  };
}

StrakeQueues FakeDriver::State::QueueTable() const {
  return {
      .struct_size = sizeof(StrakeQueues),
      .create_queue =
          [](void* handle, void** queue, StrakeError* error) {
            return Enter(handle, "create_queue", error,
                         [&](State& self) { *queue = self.Make(Frontier()); });
          },
      .destroy_queue = Drop<Frontier>,
      .wait_event = WaitEvent,
      .release_event = Drop<std::shared_ptr<Work>>,
      .queue_wait =
          [](void* handle, void* queue, void* event, StrakeError* error) {
            return Enter(handle, "queue_wait", error, [&](State&) {
              static_cast<Frontier*>(queue)->push_back(WorkOf(event));
            });
          },
  };
}

FakeDriver::FakeDriver() : state_(std::make_unique<State>()) {
  state_->driver = this;
  plugin = state_->PluginTable();
  memory = state_->MemoryTable();
  queues = state_->QueueTable();
  device = {.struct_size = sizeof(StrakeDevice),
            .handle = state_.get(),
            .name = "Fake device",
            .driver = "Fake driver 1",
            .memory = &memory,
            .queues = &queues};
}

FakeDriver::~FakeDriver() { EXPECT_EQ(live_objects(), 0); }

BackendOptions FakeDriver::Options(BackendOptions options) {
  options.settings["driver"] =
      absl::StrCat(reinterpret_cast<uintptr_t>(state_.get()));
  return options;
}

absl::StatusOr<std::shared_ptr<Backend>> FakeDriver::Start(
    const BackendOptions& options) {
  return CreatePluginBackend(plugin, Options(options));
}

std::shared_ptr<Device> FakeDriver::Open(const BackendOptions& options) {
  return Start(options).value()->devices()[0];
}

std::vector<std::string> FakeDriver::calls() const {
  const std::lock_guard lock(state_->calls_mutex);
  return state_->calls;
}

int64_t FakeDriver::CountCalls(std::string_view entry) const {
  return std::ranges::count(calls(), entry);
}

void FakeDriver::FailNextCall() {
  const std::lock_guard lock(state_->calls_mutex);
  state_->fail_next_call = true;
}

int64_t FakeDriver::live_objects() const { return state_->live_objects; }

void FakeDriver::SetPaused(bool paused) {
  const std::lock_guard lock(state_->device_mutex);
  state_->paused = paused;
  state_->resumed.notify_all();
}

Tensor UploadBytes(const Device& device, const std::vector<uint8_t>& values) {
  const Layout layout = *Layout::RowMajor(DType::kU8, {std::ssize(values)});
  Tensor tensor = Tensor::Allocate(device.memory(), layout).value();
  STRAKE_EXPECT_OK(tensor.buffer().Upload(std::as_bytes(std::span(values))));
  return tensor;
}

std::vector<uint8_t> DownloadBytes(const Tensor& tensor) {
  std::vector<uint8_t> values(tensor.layout().byte_size());
  STRAKE_EXPECT_OK(tensor.buffer().Download(
      std::as_writable_bytes(std::span(values)), tensor.byte_offset()));
  return values;
}

KernelSpec IncrementOf(const Layout& layout) {
  return {.op = BoundOp{Op("Increment"), {layout}, {layout}}};
}

}  // namespace strake

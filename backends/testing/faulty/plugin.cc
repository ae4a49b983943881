// The table, instances and queues.

#include <pthread.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <numeric>
#include <string_view>
#include <utility>

#include "strake/backends/plugin_abi.h"
#include "strake/backends/testing/faulty/device.h"

namespace strake::faulty {
namespace {

struct Job;
using Event = std::shared_ptr<Job>;
using Queue = std::deque<Event>;

struct Job {
  std::function<void()> work;
  Queue* queue = nullptr;
  std::atomic<bool> done = false;
  Turnstile turnstile;
  const Device* device = nullptr;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
};

int64_t NowNs() {
  return std::chrono::steady_clock::now().time_since_epoch() /
         std::chrono::nanoseconds(1);
}

// Requires: the device's mutex is held.
void RunThrough(const Device& device, const Job& last) {
  const bool backwards = device.Has("runs_newest_first");
  while (!last.done || (backwards && !last.queue->empty())) {
    Queue& queue = *last.queue;
    const Event job = backwards ? queue.back() : queue.front();
    queue.erase(backwards ? queue.end() - 1 : queue.begin());
    job->start_ns = NowNs();
    std::exchange(job->work, nullptr)();
    job->end_ns = NowNs();
    job->done = true;
  }
}

// Stands for a driver that a plugin starts and stops for the whole process.
std::atomic<bool> driver_is_running = false;

StrakeStatus CreateQueue(void* handle, void** queue, StrakeError* /*error*/) {
  if (Device::Of(handle).Has("chatters")) std::puts("FAIL  chatter");
  *queue = new Queue;
  return STRAKE_OK;
}

void DestroyQueue(void* /*device*/, void* queue) {
  delete static_cast<Queue*>(queue);
}

StrakeStatus WaitEvent(void* handle, void* event, int64_t timeout_ns,
                       int32_t* done, StrakeError* error) {
  Device& device = Device::Of(handle);
  Job& job = **static_cast<Event*>(event);
  if (device.Has("wait_races") && !job.done && job.turnstile.Pass(error) != 0) {
    return STRAKE_INTERNAL;
  }
  if (device.Has("keeps_global_state") && !driver_is_running) {
    return StrakeFail(error, STRAKE_UNAVAILABLE, "the driver has been stopped");
  }
  if (device.Has("timeout_is_failure") && timeout_ns >= 0 && !job.done) {
    return StrakeFail(error, STRAKE_DEADLINE_EXCEEDED, "not yet");
  }
  if (device.Has("leaves_thread_destructor")) {
    pthread_key_t key;
    pthread_key_create(&key, [](void*) {});
    pthread_setspecific(key, &device);
  }
  const std::lock_guard lock(device.mutex);
  const bool stalls = device.Has("poll_makes_no_progress") && timeout_ns == 0;
  if (!stalls && !device.Has("ends_early")) RunThrough(device, job);
  *done = job.done || device.Has("ends_early") ? 1 : 0;
  return STRAKE_OK;
}

void ReleaseEvent(void* /*device*/, void* event) {
  delete static_cast<Event*>(event);
}

StrakeStatus QueueWait(void* handle, void* queue, void* event,
                       StrakeError* /*error*/) {
  Device& device = Device::Of(handle);
  if (device.Has("ignores_queue_wait")) return STRAKE_OK;
  if (device.Has("ignores_peers_events") &&
      (*static_cast<Event*>(event))->device != &device) {
    return STRAKE_OK;
  }
  const auto wait = [&device, job = *static_cast<Event*>(event)] {
    RunThrough(device, *job);
  };
  ReleaseEvent(handle, Enqueue(device, queue, wait));
  return STRAKE_OK;
}

#if STRAKE_ABI_MINOR >= 1
StrakeStatus EventTimes(void* handle, void* event, int64_t* start_ns,
                        int64_t* end_ns, StrakeError* /*error*/) {
  const Job& job = **static_cast<Event*>(event);
  const int64_t unit = Device::Of(handle).Has("times_in_us") ? 1000 : 1;
  *start_ns = job.start_ns / unit;
  *end_ns = job.end_ns / unit;
  return STRAKE_OK;
}

StrakeStatus ClaimWholeRun(void* /*device*/, const StrakeSubgraph* run,
                           StrakeClaims* claims, StrakeError* /*error*/) {
  std::vector<int32_t> nodes(run->node_count);
  std::iota(nodes.begin(), nodes.end(), 0);
  claims->claim(claims, nodes.size(), nodes.data(), 0);
  return STRAKE_OK;
}

void* Native(void* device, void* object) {
  return Device::Of(device).Has("has_one_native_handle") ? device : object;
}

uint32_t PeerAbilities(void* /*device*/, void* /*other*/) {
  return STRAKE_PEER_WAIT | STRAKE_PEER_COPY;
}
#endif

using Instance = std::array<Device, 2>;

StrakeStatus Create(const StrakeCreateInfo* info, void** backend,
                    StrakeError* error) {
  std::string_view fault;
  const char* unknown = nullptr;
  for (size_t i = 0; i < info->option_count; ++i) {
    const StrakeOption& option = *info->options[i];
    if (std::string_view(option.key) == "fault") {
      fault = option.value;
    } else {
      unknown = option.key;
    }
  }
  if (unknown != nullptr && fault != "ignores_options") {
    return StrakeFail(error, STRAKE_INVALID_ARGUMENT, "unknown option %s",
                      unknown);
  }
  if (fault == "shouts") {
    return StrakeFail(error, STRAKE_INTERNAL, "\x1b[2J\npass  forged");
  }
  if (fault == "crashes_in_create") std::abort();
  if (fault == "create_fails") {
    return StrakeFail(error, STRAKE_UNAVAILABLE, "no card in the slot");
  }
  auto instance = std::make_unique<Instance>();
  for (Device& device : *instance) {
    const bool maps = &device == instance->data();
    device.fault = fault;
    device.description = {.struct_size = sizeof(StrakeDevice),
                          .handle = &device,
                          .name = info->platform,
                          .memory_bytes = Device::kMemoryBytes,
                          .memory = maps ? &kMappedMemory : &kTransferredMemory,
                          .queues = &kQueues};
#if STRAKE_ABI_MINOR >= 1
    device.description.engine = &kEngine;
    if (device.Has("subgraph_writes_zeros") || device.Has("subgraph_is_idle")) {
      device.description.choose_claims = ClaimWholeRun;
    }
#endif
  }
  driver_is_running = true;
  *backend = instance.release();
  return STRAKE_OK;
}

void Destroy(void* backend) {
  const std::unique_ptr<Instance> instance(static_cast<Instance*>(backend));
  if (instance->front().Has("crashes_in_destroy")) std::abort();
  driver_is_running = false;
}

const StrakeDevice* GetDevice(void* backend, size_t index) {
  const Instance& instance = *static_cast<Instance*>(backend);
  return index < instance.size() ? &instance[index].description : nullptr;
}

const void* FindExtension(void* device, const char* /*name*/) {
  return Device::Of(device).Has("has_every_extension") ? device : nullptr;
}

constexpr StrakePlugin kPlugin = {.struct_size = sizeof(StrakePlugin),
                                  .abi_major = STRAKE_ABI_MAJOR,
                                  .abi_minor = STRAKE_ABI_MINOR,
                                  .name = "faulty",
                                  .version = "1",
                                  .create = Create,
                                  .destroy = Destroy,
                                  .load_kernel = LoadKernel,
                                  .launch = Launch,
                                  .unload_kernel = UnloadKernel,
                                  .get_device = GetDevice,
                                  .find_extension = FindExtension,
                                  .choose_layouts = ChooseLayouts,
                                  .compile = Compile};

}  // namespace

const StrakeQueues kQueues = {
    .struct_size = sizeof(StrakeQueues),
    .create_queue = CreateQueue,
    .destroy_queue = DestroyQueue,
    .wait_event = WaitEvent,
    .release_event = ReleaseEvent,
    .queue_wait = QueueWait,
#if STRAKE_ABI_MINOR >= 1
    .event_times = EventTimes,
    .native_queue = Native,
    .native_event = Native,
    .peer_abilities = PeerAbilities,
#endif
};

void* Enqueue(Device& device, void* queue, std::function<void()> work) {
  const auto job = std::make_shared<Job>();
  job->work = std::move(work);
  job->device = &device;
  job->queue = static_cast<Queue*>(queue);
  const std::lock_guard lock(device.mutex);
  job->queue->push_back(job);
  return new Event(job);
}

}  // namespace strake::faulty

const StrakePlugin* strake_plugin_entry(uint32_t /*host_abi_major*/,
                                        uint32_t /*host_abi_minor*/) {
  return &strake::faulty::kPlugin;
}

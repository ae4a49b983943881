// A warm MemoryPool beside malloc, and the cost of declaring an access.
//
//   small_N  Allocate N bytes and free them.
//   large_N  Allocate N MiB, write to each page, and free them.
//   fresh_N  The same without a pool, so that each page is new.
//   split    Allocate and free 1 KiB of a cached block of 1 MiB.
//   close_sizes  Allocate and free among 1,000 cached sizes near 256 KiB.
//   sequence     24 tensors of [1 to 2048, 768] f32, of a new length each time.
//   mixed_N      Replace one of N buffers of 256 bytes to 16 MiB.
//                These two count, over the peak use, the most that the pool
//                held, the same in a space that cannot discard, and what was
//                resident at the end; and the MiB resident after Trim().
//   map, device_access  Begin and end one access to host memory.
//   map_after_N  A mapping beside one other, where N were once live.
//   live_N   One of N disjoint mappings that are live together.
//   dirty_N  One of N disjoint writes to shared memory, and its write-back.
//
//   tools/bazel run //benchmarks:memory

#include "strake/tensor/memory.h"

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "strake/benchmarks/comparison.h"
#include "strake/platform/testing/resident_memory.h"

namespace strake {
namespace {

void WriteEachPage(std::span<std::byte> bytes) {
  const size_t page_bytes = sysconf(_SC_PAGESIZE);
  benchmark::DoNotOptimize(bytes);
  for (size_t i = 0; i < bytes.size(); i += page_bytes) bytes[i] = std::byte{1};
  benchmark::ClobberMemory();
}

// `cycle` returns whether it worked. An untimed one warms the allocator.
template <typename Cycle>
void Time(benchmark::State& state, Cycle cycle) {
  bool ok = cycle();
  for ([[maybe_unused]] auto iteration : state) ok &= cycle();
  if (!ok) state.SkipWithError("a call failed");
}

bool WriteEachPage(const Buffer& buffer) {
  const absl::StatusOr<HostMapping> mapping = buffer.Map(Access::kWrite);
  if (mapping.ok()) WriteEachPage(mapping->mutable_bytes());
  return mapping.ok();
}

template <bool kWrite>
void UsePool(benchmark::State& state, int64_t byte_size) {
  MemoryPool pool = MemoryPool::Create(HostMemory()).value();
  Time(state, [&] {
    const absl::StatusOr<Buffer> buffer = pool.Allocate(byte_size);
    if (!buffer.ok() || buffer->byte_size() != byte_size) return false;
    return !kWrite || WriteEachPage(*buffer);
  });
  if (pool.stats().misses != 1) state.SkipWithError("the pool was not warm");
}

template <bool kWrite>
void UseMalloc(benchmark::State& state, size_t byte_size) {
  Time(state, [&] {
    auto* bytes = static_cast<std::byte*>(std::malloc(byte_size));
    benchmark::DoNotOptimize(bytes);
    if (bytes == nullptr) return false;
    if constexpr (kWrite) WriteEachPage({bytes, byte_size});
    std::free(bytes);
    return true;
  });
}

template <bool kWrite>
void RegisterAllocation(const std::string& name, int64_t byte_size) {
  RegisterContender(name, "strake", 1, [=](benchmark::State& state) {
    UsePool<kWrite>(state, byte_size);
  });
  RegisterContender(name, "malloc", 1, [=](benchmark::State& state) {
    UseMalloc<kWrite>(state, byte_size);
  });
}

// Shared memory with no bytes behind it, so that only the books are timed.
class PaperSpace final : public MemorySpace {
 public:
  PaperSpace() : MemorySpace("paper", MemoryKind::kShared, 64) {}
  absl::StatusOr<MemoryHandle> Allocate(int64_t, int64_t) override {
    return nullptr;
  }
  void Free(MemoryHandle, int64_t) override {}
};

template <typename Step>
double HeldPerPeak(std::shared_ptr<MemorySpace> space, size_t count, int steps,
                   Step step) {
  MemoryPool pool = MemoryPool::Create(std::move(space)).value();
  std::vector<Buffer> slots(count);
  std::mt19937 random(count);
  int64_t most_held = 0;
  for (int i = 0; i < steps; ++i) {
    step(random, [&](size_t slot, int64_t byte_size) {
      slots[slot] = Buffer();
      if (byte_size > 0) slots[slot] = pool.Allocate(byte_size).value();
      const PoolStats now = pool.stats();
      most_held = std::max(most_held, now.used_bytes + now.cached_bytes);
    });
  }
  return static_cast<double>(most_held) /
         static_cast<double>(pool.stats().peak_used_bytes);
}

// Each step replaces some of `count` blocks. It gets a generator, and a
// function to call with each slot and its new size, or 0 to empty it.
template <typename Step>
void RegisterWorkload(const std::string& name, size_t count, int iterations,
                      Step step) {
  RegisterContender(name, "strake", 1, [=](benchmark::State& state) {
    MemoryPool pool = MemoryPool::Create(HostMemory()).value();
    pool.Allocate(1).IgnoreError();
    pool.Trim();
    const int64_t resident_before = ResidentBytes();
    std::vector<Buffer> slots(count);
    std::mt19937 random(count);
    Time(state, [&] {
      step(random, [&](size_t slot, int64_t byte_size) {
        slots[slot] = Buffer();
        if (byte_size == 0) return;
        slots[slot] = pool.Allocate(byte_size).value();
        WriteEachPage(slots[slot]);
      });
      return true;
    });
    state.counters["resident_per_peak"] =
        static_cast<double>(ResidentBytes() - resident_before) /
        static_cast<double>(pool.stats().peak_used_bytes);
    slots.clear();
    pool.Trim();
    state.counters["mib_after_trim"] =
        static_cast<double>(ResidentBytes() - resident_before) / (1 << 20);
    state.counters["held_per_peak"] =
        HeldPerPeak(HostMemory(), count, iterations, step);
    state.counters["held_without_discard"] =
        HeldPerPeak(std::make_shared<PaperSpace>(), count, iterations, step);
  })->Iterations(iterations);

  RegisterContender(name, "malloc", 1, [=](benchmark::State& state) {
    std::vector<std::unique_ptr<std::byte[]>> slots(count);
    std::mt19937 random(count);
    Time(state, [&] {
      step(random, [&](size_t slot, size_t byte_size) {
        slots[slot].reset();
        if (byte_size == 0) return;
        slots[slot] = std::make_unique_for_overwrite<std::byte[]>(byte_size);
        WriteEachPage({slots[slot].get(), byte_size});
      });
      return true;
    });
  })->Iterations(iterations);
}

void RegisterPoolWorkloads() {
  RegisterContender("split", "strake", 1, [](benchmark::State& state) {
    MemoryPool pool = MemoryPool::Create(HostMemory()).value();
    pool.Allocate(1 << 20).IgnoreError();
    Time(state, [&] { return pool.Allocate(1024).ok(); });
  });
  RegisterContender("close_sizes", "strake", 1, [](benchmark::State& state) {
    MemoryPool pool = MemoryPool::Create(HostMemory()).value();
    const auto size = [](int64_t i) { return (256 << 10) + 64 * (i % 1000); };
    std::vector<Buffer> cached(1000);
    for (int i = 0; i < 1000; ++i) cached[i] = pool.Allocate(size(i)).value();
    cached.clear();
    int64_t next = 0;
    Time(state, [&] { return pool.Allocate(size(next += 617)).ok(); });
    if (pool.stats().misses != 1000) state.SkipWithError("a request missed");
  });
  RegisterWorkload("sequence", 24, 50, [](std::mt19937& random, auto replace) {
    const int64_t byte_size = (1 + random() % 2048) * 768 * sizeof(float);
    for (size_t slot = 0; slot < 24; ++slot) replace(slot, 0);
    for (size_t slot = 0; slot < 24; ++slot) replace(slot, byte_size);
  });
  for (const size_t count : {24, 256}) {
    RegisterWorkload(absl::StrCat("mixed_", count), count, 5000,
                     [count](std::mt19937& random, auto replace) {
                       const size_t slot = random() % count;
                       const int64_t least = 256 << random() % 16;
                       replace(slot, least + random() % least);
                     });
  }
}

// `use_all` gets a buffer and `count` parts of it with gaps between, shuffled.
template <typename UseAll>
void RegisterParts(std::string_view family,
                   const std::shared_ptr<MemorySpace>& space, int64_t count,
                   UseAll use_all) {
  const std::string name = absl::StrCat(family, "_", count);
  RegisterContender(name, "strake", 1, [=](benchmark::State& state) {
    const Buffer buffer = Buffer::Allocate(space, count * 128).value();
    std::vector<ByteRange> parts(count);
    for (int64_t i = 0; i < count; ++i) parts[i] = {i * 128, 64};
    std::shuffle(parts.begin(), parts.end(), std::mt19937(count));
    while (state.KeepRunningBatch(count)) use_all(buffer, parts);
  });
}

void MapAll(const Buffer& buffer, std::span<const ByteRange> parts) {
  std::vector<HostMapping> live;
  live.reserve(parts.size());
  for (const ByteRange part : parts) {
    live.push_back(buffer.Map(Access::kWrite, part).value());
  }
}

void DirtyAll(const Buffer& buffer, std::span<const ByteRange> parts) {
  for (const ByteRange part : parts) {
    ABSL_CHECK_OK(buffer.SubBuffer(part)->DeclareHostWrite());
  }
  ABSL_CHECK_OK(buffer.WriteBack());
}

void RegisterCases() {
  for (const int64_t bytes : {64, 1024, 16384}) {
    RegisterAllocation<false>(absl::StrCat("small_", bytes), bytes);
  }
  constexpr int64_t kLargeBytes = int64_t{64} << 20;
  RegisterAllocation<true>("large_64", kLargeBytes);

  RegisterContender("fresh_64", "strake", 1, [](benchmark::State& state) {
    Time(state, [] {
      return WriteEachPage(Buffer::Allocate(HostMemory(), kLargeBytes).value());
    });
  });
  RegisterContender("fresh_64", "malloc", 1, [](benchmark::State& state) {
    UseMalloc<true>(state, kLargeBytes);
  });

  RegisterPoolWorkloads();
  for (const int count : {400, 40000})
    RegisterParts("live", HostMemory(), count, MapAll);
  for (const int count : {1000, 100000}) {
    RegisterParts("dirty", std::make_shared<PaperSpace>(), count, DirtyAll);
  }

  RegisterContender(
      "map_after_40000", "strake", 1, [](benchmark::State& state) {
        const Buffer buffer = Buffer::Allocate(HostMemory(), 40000).value();
        std::vector<ByteRange> parts(40000);
        for (int64_t i = 0; i < 40000; ++i) parts[i] = {i, 1};
        MapAll(buffer, parts);
        const HostMapping other = buffer.Map(Access::kWrite, {0, 1}).value();
        Time(state, [&] { return buffer.Map(Access::kWrite, {1, 1}).ok(); });
      });
  RegisterContender("map", "strake", 1, [](benchmark::State& state) {
    const Buffer buffer = Buffer::Allocate(HostMemory(), 4096).value();
    Time(state, [&] { return buffer.Map(Access::kWrite).ok(); });
  });
  RegisterContender("device_access", "strake", 1, [](benchmark::State& state) {
    const Buffer buffer = Buffer::Allocate(HostMemory(), 4096).value();
    Time(state,
         [&] { return buffer.BeginDeviceAccess(Access::kWrite, {1}).ok(); });
  });
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  // glibc's locks skip their atomic instructions until a process starts its
  // first thread, and real programs have threads.
  std::thread([] {}).join();

  strake::RegisterCases();
  return strake::RunComparison(argc, argv);
}

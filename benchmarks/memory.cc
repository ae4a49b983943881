// A warm MemoryPool beside malloc, and the cost of declaring an access.
//
//   small_N  Allocate N bytes and free them.
//   large_N  Allocate N MiB, write to each page, and free them.
//   fresh_N  The same without a pool, so that each page is new.
//   map, device_access  Begin and end one access to host memory.
//
//   tools/bazel run //benchmarks:memory

#include "strake/tensor/memory.h"

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "strake/benchmarks/comparison.h"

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

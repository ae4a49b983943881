// Memory's operations with no heap left.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/platform/testing/heap_failure.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"

namespace strake {
namespace {

TEST(HeapFailureTest, AllocateLosesNoBlock) {
  FailEachAllocation([](HeapTrial& trial) {
    const auto sim = *SimMemory::Create();
    trial.Run([&] { Buffer::Allocate(sim, 100).IgnoreError(); });
    EXPECT_EQ(sim->stats().live_allocations, 0);
  });
}

// Counts the imports that have not been freed.
class ImportingSpace final : public MemorySpace {
 public:
  ImportingSpace() : MemorySpace("importer", MemoryKind::kShared, 64) {}
  absl::StatusOr<MemoryHandle> Allocate(int64_t, int64_t) override {
    return nullptr;
  }
  absl::StatusOr<MemoryHandle> Import(const ExternalMemory&) override {
    ++imports;
    return nullptr;
  }
  void Free(MemoryHandle, int64_t) override { --imports; }

  int imports = 0;
};

TEST(HeapFailureTest, ADeleterRunsOnceWhateverFails) {
  std::array<std::byte, 64> bytes;
  const auto space = std::make_shared<ImportingSpace>();
  using Create = std::function<absl::StatusOr<Buffer>(WrapOptions)>;
  const std::vector<Create> creations = {
      [&](WrapOptions o) { return Buffer::WrapHost(bytes, std::move(o)); },
      [&](WrapOptions o) { return Buffer::Wrap(space, {}, 64, std::move(o)); },
      [&](WrapOptions o) { return Buffer::Wrap(space, {}, -1, std::move(o)); },
      [&](WrapOptions o) {
        return Buffer::Import(space, {.byte_size = 64}, std::move(o));
      }};
  for (const Create& create : creations) {
    FailEachAllocation([&](HeapTrial& trial) {
      int deleted = 0;
      WrapOptions options = {.deleter = [&] { ++deleted; },
                             .coherence = Coherence::kHostDirty};
      trial.Run([&] { create(std::move(options)).IgnoreError(); });
      EXPECT_EQ(deleted, 1);
      EXPECT_EQ(space->imports, 0);
    });
  }
}

TEST(HeapFailureTest, AccessesEndAndLoseNoWrite) {
  constexpr int64_t kParts = 12;
  FailEachAllocation([](HeapTrial& trial) {
    const auto sim = *SimMemory::Create();
    const Buffer buffer = *Buffer::Allocate(sim, kParts * 256);
    int64_t written = 0;
    trial.Run([&] {
      std::array<HostMapping, kParts> mappings;
      std::array<DeviceAccess, kParts> accesses;
      for (int64_t i = 0; i < kParts; ++i) {
        mappings[i] = *buffer.SubBuffer({i * 256, 64})->Map(Access::kWrite);
        mappings[i].mutable_bytes()[0] = std::byte{7};
        ++written;
        accesses[i] = *buffer.SubBuffer({i * 256 + 128, 64})
                           ->BeginDeviceAccess(Access::kWrite, {1});
      }
    });
    STRAKE_ASSERT_OK(buffer.BeginDeviceAccess(Access::kWrite, {2}));
    const auto device =
        *sim->DeviceBytes(*buffer.device_address(), kParts * 256);
    for (int64_t i = 0; i < written; ++i) {
      EXPECT_EQ(device[i * 256], std::byte{7});
    }
  });
}

TEST(HeapFailureTest, APoolKeepsItsBooks) {
  FailEachAllocation([](HeapTrial& trial) {
    const auto sim = *SimMemory::Create();
    {
      MemoryPool pool = *MemoryPool::Create(sim, {.max_bytes = 16384});
      trial.Run([&] {
        pool.Allocate(8192).IgnoreError();
        std::array<absl::StatusOr<Buffer>, 5> parts = {
            pool.Allocate(1024), pool.Allocate(2048), pool.Allocate(1024),
            pool.Allocate(8192), pool.Allocate(8192)};
      });
      EXPECT_EQ(pool.stats().used_bytes, 0);
      EXPECT_EQ(pool.stats().cached_bytes, sim->stats().live_bytes);
      STRAKE_EXPECT_OK(pool.Allocate(16384));
    }
    EXPECT_EQ(sim->stats().live_allocations, 0);
  });
}

TEST(HeapFailureTest, ReleasingNeverAllocates) {
  auto pool =
      std::make_unique<MemoryPool>(*MemoryPool::Create(*SimMemory::Create()));
  STRAKE_ASSERT_OK(pool->Allocate(1 << 16));
  std::vector<HostMapping> mappings;
  std::vector<DeviceAccess> accesses;
  for (int block = 0; block < 3; ++block) {
    const Buffer buffer = *pool->Allocate(50 * 256);
    for (int64_t at = 0; at < buffer.byte_size(); at += 256) {
      mappings.push_back(*buffer.SubBuffer({at, 64})->Map(Access::kWrite));
      accesses.push_back(*buffer.SubBuffer({at + 128, 64})
                              ->BeginDeviceAccess(Access::kWrite, {1}));
    }
  }
  ExpectNoAllocation([&] {
    mappings.clear();
    accesses.resize(60);
    pool->Trim();
    pool.reset();
    accesses.clear();
  });
}

}  // namespace
}  // namespace strake

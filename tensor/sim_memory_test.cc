// Drives the primitives by hand, as a driver under test would.

#include "strake/tensor/sim_memory.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/memory_space.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;

constexpr ByteRange kAll = {0, 256};

class Rig {
 public:
  explicit Rig(uint64_t seed = 0)
      : sim(*SimMemory::Create({.line_bytes = 8, .seed = seed})),
        handle(*sim->Allocate(kAll.size, 8)),
        address(*sim->DeviceAddress(handle)),
        device(*sim->DeviceBytes(address, kAll.size)) {}

  void Store(int64_t at, int value) const {
    std::byte* host = *sim->BeginHostAccess(handle, {at, 1}, Access::kWrite);
    *host = std::byte(value);
    STRAKE_EXPECT_OK(sim->EndHostAccess(handle, {at, 1}, Access::kWrite, host));
  }
  int Load(int64_t at) const {
    std::byte* host = *sim->BeginHostAccess(handle, {at, 1}, Access::kRead);
    const int value = static_cast<int>(*host);
    STRAKE_EXPECT_OK(sim->EndHostAccess(handle, {at, 1}, Access::kRead, host));
    return value;
  }

  std::shared_ptr<SimMemory> sim;
  MemoryHandle handle;
  uint64_t address;
  std::span<std::byte> device;
};

TEST(SimMemoryTest, TheDeviceSeesAStoreOnlyAfterAWriteBack) {
  const Rig rig;
  rig.Store(0, 1);
  rig.Store(8, 2);
  EXPECT_EQ(rig.device[0], std::byte{0xFF});
  STRAKE_EXPECT_OK(rig.sim->WriteBack(rig.handle, {0, 8}));
  EXPECT_EQ(rig.device[0], std::byte{1});
  EXPECT_EQ(rig.device[8], std::byte{0xFF});
}

TEST(SimMemoryTest, ACachedLineIsStaleUntilInvalidated) {
  const Rig rig;
  STRAKE_EXPECT_OK(rig.sim->Prefetch(rig.address + 7, 1));
  rig.device[0] = rig.device[8] = std::byte{7};
  EXPECT_EQ(rig.Load(0), 0xFF);
  EXPECT_EQ(rig.Load(8), 7);
  STRAKE_EXPECT_OK(rig.sim->Invalidate(rig.handle, {0, 8}));
  EXPECT_EQ(rig.Load(0), 7);
}

TEST(SimMemoryTest, AnEvictionOverwritesTheDeviceWithADirtyLineOnly) {
  const Rig rig;
  rig.Store(0, 0xFF);  // What it held already.
  rig.Load(8);
  rig.device[1] = rig.device[8] = std::byte{7};
  STRAKE_EXPECT_OK(rig.sim->Evict(rig.address, 16));
  EXPECT_EQ(rig.Load(1), 0xFF);
  EXPECT_EQ(rig.Load(8), 7);
}

TEST(SimMemoryTest, AnInvalidateDiscardsTheWholeDirtyLine) {
  const Rig rig;
  rig.Store(7, 1);
  rig.Store(8, 2);
  STRAKE_EXPECT_OK(rig.sim->Invalidate(rig.handle, {0, 3}));
  EXPECT_EQ(rig.Load(7), 0xFF);
  EXPECT_EQ(rig.Load(8), 2);
}

TEST(SimMemoryTest, AMappingMayStayOpenAcrossTheCalls) {
  const Rig rig;
  std::byte* host =
      *rig.sim->BeginHostAccess(rig.handle, kAll, Access::kReadWrite);
  for (const std::byte value : {std::byte{1}, std::byte{2}}) {
    host[0] = value;
    STRAKE_EXPECT_OK(rig.sim->WriteBack(rig.handle, kAll));
    rig.device[100] = rig.device[0];
    EXPECT_NE(host[100], value);
    STRAKE_EXPECT_OK(rig.sim->Invalidate(rig.handle, kAll));
    EXPECT_EQ(host[100], value);
  }
}

TEST(SimMemoryTest, TheSeedDecidesTheDisturbance) {
  const auto evicted_with = [](uint64_t seed) {
    const Rig rig(seed);
    for (int64_t at = 0; at < kAll.size; at += 8) rig.Store(at, 1);
    rig.sim->Disturb();
    return std::vector(rig.device.begin(), rig.device.end());
  };
  EXPECT_EQ(evicted_with(1), evicted_with(1));
  EXPECT_NE(evicted_with(1), evicted_with(2));
}

TEST(SimMemoryTest, ADeviceAddressIsNoHostPointer) {
  const Rig rig;
  std::array<int, 2> ends = {};
  ASSERT_EQ(pipe(ends.data()), 0);
  EXPECT_EQ(write(ends[1], reinterpret_cast<void*>(rig.address), 1), -1);
  EXPECT_EQ(errno, EFAULT);
  for (const int end : ends) close(end);
}

TEST(SimMemoryTest, ReportsADriversMistakes) {
  const Rig rig;
  const auto out_of_range = StatusIs(StatusCode::kOutOfRange);
  EXPECT_THAT(rig.sim->DeviceBytes(rig.address + 1, 256), out_of_range);
  EXPECT_THAT(rig.sim->DeviceBytes(rig.address - 1, 1), out_of_range);
  EXPECT_THAT(rig.sim->DeviceBytes(~uint64_t{0}, 1), out_of_range);
  EXPECT_THAT(rig.sim->WriteBack(rig.handle, {248, 16}), out_of_range);
  EXPECT_THAT(rig.sim->EndHostAccess(rig.handle, kAll, Access::kRead, nullptr),
              StatusIs(StatusCode::kFailedPrecondition));

  rig.sim->Free(rig.handle, kAll.size);
  STRAKE_ASSERT_OK(rig.sim->Allocate(kAll.size, 8));
  EXPECT_THAT(rig.sim->Evict(rig.address, 1), out_of_range);
  EXPECT_THAT(rig.sim->Invalidate(rig.handle, kAll),
              StatusIs(StatusCode::kInvalidArgument));
}

TEST(SimMemoryTest, DeviceOnlyMemoryTransfersAndCopies) {
  const auto sim = *SimMemory::Create({.kind = MemoryKind::kDevice});
  MemoryHandle handle = *sim->Allocate(64, 64);
  const std::array in = {std::byte{1}, std::byte{2}};
  std::array<std::byte, 2> out = {};
  STRAKE_EXPECT_OK(sim->Upload(in, handle, 3));
  STRAKE_EXPECT_OK(sim->CopyOnDevice(handle, {3, 2}, handle, 10));
  STRAKE_EXPECT_OK(sim->Download(handle, 10, out));
  EXPECT_EQ(out, in);
  EXPECT_THAT(sim->CopyOnDevice(handle, {3, 2}, handle, 4),
              StatusIs(StatusCode::kInvalidArgument));
  EXPECT_THAT(sim->BeginHostAccess(handle, {0, 1}, Access::kRead),
              StatusIs(StatusCode::kUnimplemented));
}

TEST(SimMemoryTest, RefusesBadOptions) {
  const auto invalid = StatusIs(StatusCode::kInvalidArgument);
  EXPECT_THAT(SimMemory::Create({.kind = MemoryKind::kHost}), invalid);
  EXPECT_THAT(SimMemory::Create({.line_bytes = 24}), invalid);
  EXPECT_THAT(SimMemory::Create({.capacity_bytes = -1}), invalid);
}

}  // namespace
}  // namespace strake

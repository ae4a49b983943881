#include "strake/tensor/observed_memory.h"

#include <array>
#include <cstddef>
#include <memory>

#include "strake/platform/testing/recording_observer.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/testing/dma_space.h"

namespace strake {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(ObservedMemoryTest, ReportsAllocationsAndCoherence) {
  const auto observer = std::make_shared<RecordingObserver>();
  const auto sim = *SimMemory::Create({.capacity_bytes = 256});
  const auto space = ObserveMemory(sim, observer);
  {
    const Buffer buffer = *Buffer::Allocate(space, 128);
    EXPECT_FALSE(Buffer::Allocate(space, 256).ok());
    STRAKE_ASSERT_OK(buffer.Upload(std::array{std::byte{7}}));
    STRAKE_ASSERT_OK(buffer.BeginDeviceAccess(Access::kWrite, {1}));
    EXPECT_EQ((*sim->DeviceBytes(*buffer.device_address(), 1))[0],
              std::byte{7});
    STRAKE_ASSERT_OK(buffer.Map(Access::kRead));
  }
  EXPECT_THAT(observer->Take(),
              ElementsAre("allocate 128", "allocate 256 failed",
                          "write-back 64", "invalidate 128", "free 128"));
  EXPECT_EQ(ObserveMemory(sim, nullptr), sim);
}

TEST(ObservedMemoryTest, ReportsATransferWhenItEnds) {
  const auto observer = std::make_shared<RecordingObserver>();
  const auto space = ObserveMemory(
      std::make_shared<DmaSpace>(TransferLimits{.max_loops = 1}, true),
      observer);
  EXPECT_EQ(space->transfer_limits().max_loops, 1);
  const Buffer buffer = *Buffer::Allocate(space, 64);
  observer->Take();

  std::array<std::byte, 12> bytes = {};
  const CopyNest rows = {.run_bytes = 4, .loops = {{3, 4, 16}}};
  TransferWait wait = *space->StartTransfer(
      {Transfer::Kind::kUpload, bytes.data(), buffer.handle(), {&rows, 1}});
  EXPECT_THAT(observer->Take(), IsEmpty());
  STRAKE_EXPECT_OK(wait());
  STRAKE_EXPECT_OK(buffer.Download(bytes));
  EXPECT_THAT(observer->Take(), ElementsAre("upload 12 queued", "download 12"));
}

}  // namespace
}  // namespace strake

// The idioms that runtimes have today, each with its counterpart in Strake.
// docs/migrating.md maps them call by call.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "strake/backends/builtin/builtin.h"
#include "strake/backends/default_loader.h"
#include "strake/platform/platform_catalog.h"
#include "strake/platform/testing/status.h"
#include "strake/runtime/kernel_registry.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout_manager.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::testing::ElementsAre;

TEST(MigratingTest, FromAHandleStore) {
  int driver_object = 0;
  int unloads = 0;
  const std::vector<std::byte> binary(64);

  KernelRegistry registry([&](void* /*handle*/) { ++unloads; });
  KernelScope model(registry);
  {
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const KernelRef conv, registry.Store("conv", {&driver_object, binary}));
    STRAKE_ASSERT_OK(model.Take(conv));
  }
  STRAKE_ASSERT_OK(model.Take("conv"));
  EXPECT_EQ(model.Find("conv")->handle, &driver_object);

  STRAKE_ASSERT_OK(model.ReleaseAll({{"conv", 2}}));
  EXPECT_FALSE(registry.Find("conv"));
  EXPECT_EQ(unloads, 1);
}

TEST(MigratingTest, FromALayoutIdManager) {
  LayoutManager manager;
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Layout blocked,
      Layout::FromTag(DType::kF32, {1, 24, 7, 7}, "nChw16c"));
  STRAKE_ASSERT_OK_AND_ASSIGN(const LayoutId id, manager.Intern(blocked));

  const uint64_t in_your_graph = id.ToInteger();
  EXPECT_EQ(*manager.Resolve(LayoutId::FromInteger(in_your_graph)), blocked);
}

TEST(MigratingTest, FromAHostTensor) {
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto device_memory, SimMemory::Create());
  const Layout rows = *Layout::FromTag(DType::kF32, {2, 2}, "ab");
  const Layout columns = *Layout::FromTag(DType::kF32, {2, 2}, "ba");

  STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor tensor,
                              Tensor::Allocate(device_memory, rows));
  {
    STRAKE_ASSERT_OK_AND_ASSIGN(const auto mapped, tensor.Write<float>());
    float next = 1;
    for (float& element : mapped.span()) element = next++;
  }
  EXPECT_EQ(tensor.buffer().coherence(), Coherence::kHostDirty);
  STRAKE_ASSERT_OK(tensor.buffer().WriteBack());  // Or leave it to the launch.

  std::array<float, 4> yours{};
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Buffer borrowed,
      Buffer::WrapHost(std::as_writable_bytes(std::span<float>(yours))));
  STRAKE_ASSERT_OK(Copy(tensor, *Tensor::Create(borrowed, columns)));
  EXPECT_THAT(yours, ElementsAre(1, 3, 2, 4));
}

TEST(MigratingTest, FromABackendManager) {
  DefaultLoader loader({.search_path = {"backends/cpu"}});
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto cpu, loader.Load("cpu"));
  EXPECT_EQ(*loader.Get("cpu"), cpu);
  EXPECT_THAT(loader.List(), ElementsAre(loader.builtin(), cpu));

  STRAKE_ASSERT_OK_AND_ASSIGN(
      const LoopResult loop,
      loader.builtin()->While(
          /*initial=*/{}, [](int64_t trip, const Tensors&) { return trip < 3; },
          [](int64_t, const Tensors& carried) { return LoopTrip{carried}; }));
  EXPECT_EQ(loop.trips, 3);
}

TEST(MigratingTest, FromAPlatformInfoManager) {
  STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformCatalog catalog,
                              PlatformCatalog::Load("examples/platform"));
  STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformInfo chip,
                              catalog.Find("Kestrel2"));
  EXPECT_EQ(chip.spec().soc.ai_core_count, 4);
  EXPECT_EQ(*chip.GetInteger("SoCInfo", "ai_core_cnt"), 4);

  STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformSelection chosen,
                              catalog.Select({.soc = "Kestrel2"}));
  EXPECT_EQ(chosen.platform, chip);
  EXPECT_EQ(chosen.options.core_count, 4);
}

}  // namespace
}  // namespace strake

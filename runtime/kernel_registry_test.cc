#include "strake/runtime/kernel_registry.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/heap_failure.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/unwinding.h"
#include "strake/runtime/testing/checking_driver.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class KernelRegistryTest : public ::testing::Test {
 protected:
  KernelRef Store(std::string_view name, std::string_view binary) {
    return registry_.Store(name, driver_.Load(binary)).value();
  }

  absl::StatusOr<KernelRef> GetOrLoad(std::string_view name) {
    return registry_.GetOrLoad(name, [&] { return driver_.Load(name); });
  }

  CheckingDriver driver_;
  KernelRegistry registry_{driver_.Unloader()};
};

TEST(KernelRegistryExampleTest, LoadsOnceAndUnloadsWithTheModel) {
  CheckingDriver driver;
  KernelRegistry registry(driver.Unloader());
  {
    KernelScope model(registry);
    for (const std::string_view name : {"conv", "relu", "conv"}) {
      absl::StatusOr<KernelRef> kernel =
          registry.GetOrLoad(name, [&] { return driver.Load(name); });
      STRAKE_ASSERT_OK(kernel);
      STRAKE_ASSERT_OK(model.Take(*kernel));
    }
    const RegisteredKernel* conv = model.Find("conv");
    EXPECT_TRUE(driver.IsLoaded(conv->handle));
    EXPECT_EQ(driver.loads(), 2);
  }
  EXPECT_EQ(driver.live(), 0);
}

TEST_F(KernelRegistryTest, KeepsTheHandleAndTheBinaryWhereTheyAre) {
  LoadedKernel loaded = driver_.Load("code");
  const void* handle = loaded.handle;
  const std::byte* bytes = loaded.binary.data();
  STRAKE_ASSERT_OK_AND_ASSIGN(const KernelRef stored,
                              registry_.Store("add", std::move(loaded)));
  EXPECT_EQ(stored->name, "add");
  EXPECT_EQ(stored->handle, handle);
  EXPECT_EQ(stored->binary.data(), bytes);
  EXPECT_EQ(BinaryText(*stored), "code");
  EXPECT_EQ(registry_.Find("add").get(), stored.get());
  EXPECT_FALSE(registry_.Find("ad"));
}

TEST_F(KernelRegistryTest, TheLastReferenceUnloads) {
  KernelRef first = Store("add", "code");
  KernelRef copy = first;
  KernelRef moved = registry_.Find("add");
  first.Reset();
  first.Reset();
  copy = std::move(moved);
  EXPECT_THAT(registry_.List(), ElementsAre(KernelInfo{"add", 1, 4}));
  EXPECT_EQ(driver_.live(), 1);
  copy = first;
  EXPECT_EQ(driver_.live(), 0);
  EXPECT_FALSE(registry_.Find("add"));
}

TEST_F(KernelRegistryTest, TakesAnyBytesAsAName) {
  const std::vector<std::string> names = {"", std::string("a\0b", 3),
                                          std::string("a\0c", 3), "\xff\xfe",
                                          std::string(100000, 'x')};
  std::vector<KernelRef> held;
  held.reserve(names.size());
  for (const std::string& name : names) held.push_back(Store(name, ""));
  for (const std::string& name : names) {
    EXPECT_EQ(registry_.Find(name)->name, name);
  }
  EXPECT_EQ(driver_.live(), 5);
}

TEST_F(KernelRegistryTest, UnloadsAnEqualDuplicate) {
  const KernelRef first = Store("add", "code");
  const KernelRef second = Store("add", "code");
  EXPECT_EQ(second.get(), first.get());
  EXPECT_TRUE(driver_.IsLoaded(first->handle));
  EXPECT_EQ(driver_.live(), 1);
}

TEST_F(KernelRegistryTest, RefusesOtherBytesOnlyWhileTheNameIsLive) {
  KernelRef first = Store("add", "code");
  EXPECT_THAT(registry_.Store("add", driver_.Load("coda")),
              StatusIs(StatusCode::kAlreadyExists, HasSubstr("\"add\"")));
  EXPECT_THAT(registry_.List(), ElementsAre(KernelInfo{"add", 1, 4}));
  EXPECT_EQ(driver_.live(), 1);
  first.Reset();
  EXPECT_EQ(BinaryText(*Store("add", "coda")), "coda");
}

TEST_F(KernelRegistryTest, StoresABatchInOrder) {
  const KernelRef add = Store("add", "a");
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const std::vector<KernelRef> batch,
      registry_.StoreAll({{"mul", driver_.Load("mm")},
                          {"add", driver_.Load("a")},
                          {"mul", driver_.Load("mm")}}));
  ASSERT_EQ(batch.size(), 3U);
  EXPECT_EQ(batch[1].get(), add.get());
  EXPECT_EQ(batch[2].get(), batch[0].get());
  EXPECT_THAT(registry_.List(),
              ElementsAre(KernelInfo{"add", 2, 1}, KernelInfo{"mul", 2, 2}));
  EXPECT_EQ(driver_.live(), 2);
  EXPECT_THAT(registry_.StoreAll({}).value(), IsEmpty());
}

TEST_F(KernelRegistryTest, NothingRemainsOfABatchThatClashes) {
  const KernelRef add = Store("add", "A");
  const KernelRef sub = Store("sub", "A");
  EXPECT_THAT(registry_.StoreAll({{"mul", driver_.Load("B")},
                                  {"sub", driver_.Load("A")},
                                  {"add", driver_.Load("B")},
                                  {"div", driver_.Load("B")}}),
              StatusIs(StatusCode::kAlreadyExists, HasSubstr("\"add\"")));
  EXPECT_THAT(registry_.StoreAll(
                  {{"mul", driver_.Load("B")}, {"mul", driver_.Load("C")}}),
              StatusIs(StatusCode::kAlreadyExists, HasSubstr("\"mul\"")));
  EXPECT_THAT(registry_.List(),
              ElementsAre(KernelInfo{"add", 1, 1}, KernelInfo{"sub", 1, 1}));
  EXPECT_TRUE(driver_.IsLoaded(registry_.Find("add")->handle));
  EXPECT_EQ(driver_.live(), 2);
}

TEST_F(KernelRegistryTest, DoesNotRememberAFailedLoad) {
  EXPECT_THAT(
      registry_.GetOrLoad("add", [] { return absl::InternalError("no ISA"); }),
      StatusIs(StatusCode::kInternal, "no ISA"));
  STRAKE_EXPECT_OK(GetOrLoad("add"));
}

TEST_F(KernelRegistryTest, CarriesOnAfterALoadThrows) {
  if (!LibrariesUnwind()) GTEST_SKIP() << "built without exceptions";
  const auto load = []() -> LoadedKernel { throw std::runtime_error("oops"); };
  EXPECT_THROW(registry_.GetOrLoad("add", load).IgnoreError(),
               std::runtime_error);
  EXPECT_EQ(registry_.counters().failed_loads, 1);
  STRAKE_EXPECT_OK(GetOrLoad("add"));
}

TEST_F(KernelRegistryTest, ALoadMayAskForOtherKernelsButNotItself) {
  STRAKE_EXPECT_OK(registry_.GetOrLoad("outer", [&] {
    STRAKE_EXPECT_OK(GetOrLoad("helper"));
    EXPECT_THAT(GetOrLoad("outer"), StatusIs(StatusCode::kFailedPrecondition,
                                             HasSubstr("\"outer\"")));
    STRAKE_EXPECT_OK(registry_.GetOrLoad("inner", [&] {
      EXPECT_THAT(GetOrLoad("outer"),
                  StatusIs(StatusCode::kFailedPrecondition));
      return driver_.Load("");
    }));
    return driver_.Load("");
  }));
  EXPECT_EQ(driver_.loads(), 3);
}

TEST_F(KernelRegistryTest, AStoreDuringALoadWins) {
  KernelRef stored;
  const absl::StatusOr<KernelRef> loaded = registry_.GetOrLoad("add", [&] {
    stored = Store("add", "stored");
    return driver_.Load("loaded");
  });
  STRAKE_ASSERT_OK(loaded);
  EXPECT_EQ(loaded->get(), stored.get());
  EXPECT_EQ(driver_.live(), 1);
}

TEST_F(KernelRegistryTest, CountsWhatHappened) {
  const absl::StatusOr<KernelRef> add = GetOrLoad("add");
  STRAKE_EXPECT_OK(GetOrLoad("add"));
  EXPECT_TRUE(registry_.Find("add"));
  EXPECT_FALSE(registry_.Find("mul"));
  EXPECT_FALSE(
      registry_.GetOrLoad("mul", [] { return absl::InternalError(""); }).ok());
  Store("add", "add");
  Store("sub", "sub");
  Store("div", "div");
  EXPECT_EQ(registry_.counters(), (KernelCounters{.hits = 2,
                                                  .misses = 3,
                                                  .loads = 4,
                                                  .failed_loads = 1,
                                                  .unloads = 3}));
}

TEST_F(KernelRegistryTest, FindDoesNotAllocate) {
  const std::string name(80, 'k');
  const KernelRef kernel = Store(name, "");
  const int64_t before = CountHeap().allocations;
  const bool found = registry_.Find(name) && GetOrLoad(name).ok();
  EXPECT_EQ(CountHeap().allocations, before);
  EXPECT_TRUE(found);
}

TEST(KernelLifetimeTest, ReferencesAndTheUnloadFunctionOutliveTheRegistry) {
  const auto unloads = std::make_shared<int>(0);
  KernelRef kernel;
  {
    KernelRegistry registry([unloads](void*) { ++*unloads; });
    kernel = registry.Store("add", {}).value();
  }
  EXPECT_EQ(kernel->name, "add");
  EXPECT_EQ(*unloads, 0);
  kernel.Reset();
  EXPECT_EQ(*unloads, 1);
  EXPECT_EQ(unloads.use_count(), 1);
}

TEST(KernelLifetimeTest, AHandleMayOwnOtherKernelsAndUnloadMayUseTheRegistry) {
  std::vector<size_t> live_at_unload;
  KernelRegistry registry([&](void* handle) {
    live_at_unload.push_back(registry.List().size());
    delete static_cast<KernelRef*>(handle);
  });
  auto* helper = new KernelRef(registry.Store("helper", {}).value());
  registry.Store("main", {.handle = helper}).value().Reset();
  EXPECT_THAT(live_at_unload, ElementsAre(1, 0));
}

TEST(KernelLifetimeTest, MemoryStaysFlatOverAMillionFreshNames) {
  KernelRegistry registry(nullptr);
  KernelScope scope(registry);
  const auto load = [] { return LoadedKernel(); };
  STRAKE_ASSERT_OK(scope.Take(registry.GetOrLoad("resident", load).value()));
  const int64_t before = CountHeap().live_bytes;
  for (int i = 0; i < 1'000'000; ++i) {
    const std::string name = std::to_string(i);
    ASSERT_TRUE(scope.Take(registry.GetOrLoad(name, load).value()).ok() &&
                scope.Release(name).ok());
  }
  EXPECT_LT(CountHeap().live_bytes - before, 4096);
  EXPECT_EQ(registry.counters().unloads, 1'000'000);
}

TEST(KernelLifetimeTest, CountsTheUsesOfOneName) {
  KernelRegistry registry(nullptr);
  KernelRef conv = *registry.Store("conv", {});
  {
    KernelScope scope(registry);
    STRAKE_ASSERT_OK(scope.Take(conv, 3));
    EXPECT_EQ(registry.UseCount("conv"), 4);
  }
  EXPECT_EQ(registry.UseCount("conv"), 1);
  conv.Reset();
  EXPECT_EQ(registry.UseCount("conv"), 0);
  EXPECT_EQ(registry.counters(), (KernelCounters{.loads = 1, .unloads = 1}));
}

TEST(KernelLifetimeTest, RegistriesShareABinaryUntilTheLastUnload) {
  auto file = std::make_shared<std::vector<std::byte>>(8, std::byte{1});
  const std::weak_ptr<void> alive = file;
  const auto unload = [&](void*) { EXPECT_FALSE(alive.expired()); };
  KernelRegistry first(unload);
  KernelRegistry second(unload);
  KernelRef a = *first.Store("k", {.shared_binary = {file, *file}});
  KernelRef b = *second.Store("k", {.shared_binary = {file, *file}});
  EXPECT_EQ(a->binary.data(), file->data());
  EXPECT_EQ(b->binary.data(), file->data());
  EXPECT_EQ(first.Store("k", {.binary = *file})->get(), a.get());
  EXPECT_FALSE(first.Store("k", {}).ok());
  file.reset();
  a.Reset();
  b.Reset();
  EXPECT_TRUE(alive.expired());
}

TEST(KernelLifetimeTest, AFailedAllocationLosesNoHandle) {
  FailEachAllocation([](HeapTrial& trial) {
    CheckingDriver driver;
    KernelRegistry registry(driver.Unloader());
    const auto name = [](int i) { return std::string(40, 'a' + i); };
    trial.Run([&] {
      KernelScope scope(registry);
      for (int i = 0; i < 10; ++i) {
        const std::string own = name(i);
        scope.Take(*registry.Store(own, driver.Load(""))).IgnoreError();
      }
      registry.GetOrLoad(name(10), [&] { return driver.Load(""); })
          .IgnoreError();
      registry.GetOrLoad(name(11), [] { return absl::InternalError("no"); })
          .IgnoreError();
      for (const bool clashes : {true, false}) {
        std::vector<NamedKernel> batch;
        for (int i = 20; i >= 9; --i) batch.push_back({name(i)});
        if (clashes) batch.back().kernel.binary.resize(1);
        for (NamedKernel& each : batch)
          each.kernel.handle = driver.Load("").handle;
        registry.StoreAll(std::move(batch)).IgnoreError();
      }
    });
    EXPECT_EQ(driver.live(), 0);
    EXPECT_TRUE(registry.List().empty());
    EXPECT_EQ(registry.counters().loads, registry.counters().unloads);
    for (const int i : {10, 11}) {
      STRAKE_EXPECT_OK(
          registry.GetOrLoad(name(i), [&] { return driver.Load(""); }));
    }
  });
}

TEST(KernelLifetimeTest, ReleasingNeverAllocates) {
  KernelRegistry registry(nullptr);
  auto scope = std::make_unique<KernelScope>(registry);
  for (int i = 0; i < 1000; ++i) {
    STRAKE_ASSERT_OK(scope->Take(*registry.Store(std::to_string(i), {})));
  }
  ExpectNoAllocation([&] {
    for (int i = 0; i < 950; ++i)
      scope->Release(std::to_string(i)).IgnoreError();
    scope.reset();
  });
  EXPECT_EQ(registry.counters().unloads, 1000);
}

TEST(KernelLifetimeTest, MemoryReturnsAfterAPeak) {
  KernelRegistry registry(nullptr);
  KernelScope scope(registry);
  const int64_t before = CountHeap().live_bytes;
  for (int i = 0; i < 20000; ++i) {
    STRAKE_ASSERT_OK(scope.Take(registry.Store(std::to_string(i), {}).value()));
  }
  EXPECT_GT(CountHeap().live_bytes - before, 2'000'000);
  for (int i = 0; i < 20000; ++i) {
    STRAKE_ASSERT_OK(scope.Release(std::to_string(i)));
  }
  EXPECT_LT(CountHeap().live_bytes - before, 8192);
}

}  // namespace
}  // namespace strake

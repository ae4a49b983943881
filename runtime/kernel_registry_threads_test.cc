#include <atomic>
#include <cstdint>
#include <functional>
#include <latch>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/testing/status.h"
#include "strake/runtime/kernel_registry.h"
#include "strake/runtime/testing/checking_driver.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

constexpr int kThreads = 4;

void RunThreads(int count, const std::function<void(int)>& body) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(body, i);
  for (std::thread& thread : threads) thread.join();
}

// In these tests a kernel's binary is its name.
void ExpectLive(const RegisteredKernel& kernel, std::string_view name) {
  EXPECT_TRUE(CheckingDriver::IsLoaded(kernel.handle) && kernel.name == name &&
              BinaryText(kernel) == name);
}

class KernelThreadsTest : public ::testing::Test {
 protected:
  absl::StatusOr<KernelRef> GetOrLoad(std::string_view name) {
    return registry_.GetOrLoad(name, [&] { return driver_.Load(name); });
  }

  void AwaitMisses(int64_t count) {
    while (registry_.counters().misses < count) std::this_thread::yield();
  }

  CheckingDriver driver_{1'000'000};
  KernelRegistry registry_{driver_.Unloader()};
};

TEST_F(KernelThreadsTest, OneThreadLoadsAndTheRestShareIt) {
  std::vector<KernelRef> results(kThreads);
  const auto load = [&] {
    AwaitMisses(kThreads);
    return driver_.Load("add");
  };
  RunThreads(kThreads, [&](int thread) {
    results[thread] = registry_.GetOrLoad("add", load).value();
  });
  EXPECT_EQ(driver_.loads(), 1);
  for (const KernelRef& kernel : results) ExpectLive(*kernel, "add");
  EXPECT_EQ(registry_.List().at(0).reference_count, kThreads);
}

TEST_F(KernelThreadsTest, AFailureReachesAllWhoWaited) {
  // A thread that has missed may be yet to wait, and then loads for itself. So
  // this repeats until one load has served all.
  for (int round = 1; round <= 10000; ++round) {
    std::atomic<int> attempts = 0;
    const auto load = [&] {
      ++attempts;
      AwaitMisses(int64_t{round} * kThreads);
      std::this_thread::yield();
      return absl::InternalError("no ISA");
    };
    RunThreads(kThreads, [&](int) {
      EXPECT_THAT(registry_.GetOrLoad("add", load),
                  StatusIs(StatusCode::kInternal, "no ISA"));
    });
    if (attempts == 1) return;
  }
  FAIL() << "no failure was ever shared";
}

TEST_F(KernelThreadsTest, OtherNamesCarryOnDuringALoad) {
  STRAKE_EXPECT_OK(registry_.GetOrLoad("slow", [&] {
    RunThreads(1, [&](int) {
      ExpectLive(*GetOrLoad("quick").value(), "quick");
      EXPECT_FALSE(registry_.Find("slow"));
    });
    return driver_.Load("slow");
  }));
}

TEST_F(KernelThreadsTest, LoadsThatNeedEachOtherDoNotDeadlock) {
  const std::vector<std::string> names = {"a", "b", "c"};
  std::vector<KernelRef> held(3);
  std::vector<StatusCode> codes(3);
  std::latch all_loading(3);
  RunThreads(3, [&](int thread) {
    const auto load = [&] {
      all_loading.arrive_and_wait();
      codes[thread] = GetOrLoad(names[(thread + 1) % 3]).status().code();
      return driver_.Load(names[thread]);
    };
    held[thread] = registry_.GetOrLoad(names[thread], load).value();
  });
  EXPECT_THAT(codes, UnorderedElementsAre(StatusCode::kFailedPrecondition,
                                          StatusCode::kOk, StatusCode::kOk));
}

TEST_F(KernelThreadsTest, AFindThatRacesTheLastReleaseIsLiveOrAMiss) {
  std::atomic<bool> done = false;
  RunThreads(3, [&](int thread) {
    if (thread == 0) {
      for (int i = 0; i < 20000 || registry_.counters().hits < 1000; ++i) {
        const KernelRef kernel = GetOrLoad("add").value();
        if (i % 1024 == 0) std::this_thread::yield();
      }
      done = true;
    }
    while (!done) {
      if (const KernelRef kernel = registry_.Find("add")) {
        ExpectLive(*kernel, "add");
      }
    }
  });
  EXPECT_EQ(driver_.live(), 0);
}

TEST_F(KernelThreadsTest, NobodySeesPartOfAFailedBatch) {
  const KernelRef add = GetOrLoad("add").value();
  RunThreads(2, [&](int thread) {
    for (int i = 0; i < 10000; ++i) {
      if (thread == 0) {
        ASSERT_FALSE(registry_
                         .StoreAll({{"mul", driver_.Load("mul")},
                                    {"add", driver_.Load("other")}})
                         .ok());
      } else {
        ASSERT_FALSE(registry_.Find("mul"));
      }
    }
  });
}

TEST_F(KernelThreadsTest, ThreadsShareAScopeWhileTheRegistryChanges) {
  KernelScope scope(registry_);
  STRAKE_ASSERT_OK(scope.Take(GetOrLoad("add").value()));
  RunThreads(kThreads, [&](int thread) {
    for (int i = 0; i < 5000; ++i) {
      ExpectLive(*scope.Find("add"), "add");
      if (thread == 0) GetOrLoad(i % 2 == 0 ? "add" : "mul").value().Reset();
    }
  });
}

TEST_F(KernelThreadsTest, ThreadsDropTheLastReferencesAsTheRegistryGoes) {
  for (int round = 0; round < 200; ++round) {
    auto registry = std::make_unique<KernelRegistry>(driver_.Unloader());
    std::vector<KernelRef> held(
        2, registry->Store("add", driver_.Load("add")).value());
    RunThreads(3, [&](int thread) {
      thread == 2 ? registry.reset() : held[thread].Reset();
    });
    ASSERT_EQ(driver_.live(), 0);
  }
}

TEST_F(KernelThreadsTest, SurvivesRandomFindsLoadsAndReleases) {
  RunThreads(kThreads, [&](int seed) {
    std::mt19937 random(seed);
    KernelScope scope(registry_);
    KernelRef held;
    for (int step = 0; step < 30000; ++step) {
      // Few names, so that threads meet, on both sides of the hash's 32 bytes.
      const std::string name(29 + random() % 6, 'k');
      switch (random() % 8) {
        case 0:
          held = registry_.Find(name);
          if (held) ExpectLive(*held, name);
          break;
        case 1:
          if (const auto kernel = GetOrLoad(name); kernel.ok()) {
            ExpectLive(**kernel, name);
          } else {  // It waited for another thread's failing load.
            ASSERT_EQ(kernel.status().code(), StatusCode::kInternal);
          }
          break;
        case 2:
          ExpectLive(*registry_.Store(name, driver_.Load(name)).value(), name);
          break;
        case 3:
          if (const auto kernel = GetOrLoad(name); kernel.ok()) {
            ASSERT_TRUE(scope.Take(*kernel, 2).ok());
            ExpectLive(*scope.Find(name), name);
          }
          break;
        case 4:
          ASSERT_TRUE(scope.Release(name, scope.Count(name)).ok());
          break;
        case 5:
          scope = KernelScope(registry_);
          break;
        case 6:
          registry_.GetOrLoad(name, [] { return absl::InternalError(""); })
              .IgnoreError();
          break;
        default:
          for (const KernelInfo& kernel : registry_.List()) {
            ASSERT_GT(kernel.reference_count, 0);
          }
      }
    }
  });
  EXPECT_THAT(registry_.List(), IsEmpty());
  EXPECT_EQ(registry_.counters().loads, driver_.loads());
  EXPECT_EQ(registry_.counters().unloads, driver_.loads());
}

}  // namespace
}  // namespace strake

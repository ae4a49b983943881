#include "strake/tensor/layout_manager.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "absl/base/config.h"
#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/heap_failure.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/internal/layout_digest.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::HasSubstr;
using ::testing::Pointee;

Layout Vector(int64_t size) {
  return Layout::RowMajor(DType::kF32, {size}).value();
}

TEST(LayoutManagerTest, EqualLayoutsGetOneIdWhateverTheirSpelling) {
  LayoutManager manager;
  const Layout by_alias = *Layout::FromTag(DType::kF32, {1, 3, 8, 8}, "nhwc");
  const Layout by_letters = *Layout::FromTag(DType::kF32, {1, 3, 8, 8}, "acdb");

  const LayoutId id = *manager.Intern(by_alias);
  EXPECT_EQ(*manager.Intern(by_letters), id);

  const uint64_t integer = id.ToInteger();
  EXPECT_EQ(*manager.Resolve(LayoutId::FromInteger(integer)), by_alias);
  EXPECT_EQ(manager.size(), 1);
}

TEST(LayoutManagerTest, AStrideThatIsNeverUsedMakesNoNewId) {
  LayoutManager manager;
  const LayoutId id = *manager.Intern(*Layout::RowMajor(DType::kF32, {1, 4}));
  for (const int64_t stride : {1, 0, 4}) {
    EXPECT_THAT(
        manager.Intern(*Layout::Strided(DType::kF32, {1, 4}, {stride, 1})),
        IsOkAndHolds(id));
  }
}

std::vector<Layout> SmallLayouts() {
  const auto blocked = [](const Layout::Block& block) {
    return *Layout::Blocked(DType::kF32, {24, 24}, {1000, 100}, {block});
  };
  return {Layout(),
          Vector(0),
          *Layout::RowMajor(DType::kF32, {2, 24}),
          *Layout::RowMajor(DType::kS32, {2, 24}),
          *Layout::RowMajor(DType::kF32, {3, 24}),
          *Layout::Strided(DType::kF32, {2, 24}, {24, -1}),
          *Layout::Strided(DType::kF32, {2, 24}, {0, 0}),
          *Layout::Strided(DType::kF32, {24, 24}, {1000, 100}),
          blocked({0, 8, 1}),
          blocked({1, 8, 1}),
          blocked({1, 4, 1}),
          blocked({1, 4, 2}),
          *Layout::FromTag(DType::kF32, {32, 32, 3, 3}, "OIhw16i16o")};
}

// The small ones, and then those that no digest holds.
std::vector<Layout> EveryKindOfLayout() {
  constexpr int64_t kWraps = int64_t{1} << 32;
  std::vector<Layout> layouts = SmallLayouts();
  layouts.insert(
      layouts.end(),
      {Vector(kWraps), *Layout::Strided(DType::kF32, {2, 24}, {kWraps + 24, 1}),
       *Layout::FromTag(DType::kF32, {32, 32, 3, 3}, "OIhw4i16o4i"),
       *Layout::RowMajor(DType::kF32, std::vector<int64_t>(kMaxRank, 2)),
       *Layout::Opaque(DType::kF32, {2, 24}, 256, "npu", "tiled"),
       *Layout::Opaque(DType::kF32, {2, 24}, 256, "npu", "packed"),
       *Layout::Opaque(DType::kF32, {2, 24}, 256, "gpu", "tiled")});
  return layouts;
}

// A manager relies on this only when two fingerprints nearly collide.
TEST(LayoutDigestTest, HoldsItsOwnLayoutIfThatFitsAndNeverAnother) {
  const std::vector<Layout> layouts = EveryKindOfLayout();
  const int64_t fitting = std::ssize(SmallLayouts());
  for (int i = 0; i < std::ssize(layouts); ++i) {
    const LayoutDigest digest(1, layouts[i]);
    for (int j = 0; j < std::ssize(layouts); ++j) {
      EXPECT_EQ(digest.Holds(layouts[j]), i == j && i < fitting)
          << layouts[i] << " and " << layouts[j];
    }
  }
}

TEST(LayoutManagerTest, TellsEveryKindOfLayoutApart) {
  const std::vector<Layout> layouts = EveryKindOfLayout();
  LayoutManager manager;
  for (const Layout& layout : layouts) {
    EXPECT_EQ(manager.Find(layout), std::nullopt);
    STRAKE_ASSERT_OK_AND_ASSIGN(const LayoutId id, manager.Intern(layout));
    EXPECT_EQ(manager.Find(layout), id);
    EXPECT_THAT(manager.Resolve(id), Pointee(layout));
  }
  EXPECT_EQ(manager.size(), std::ssize(layouts));
}

TEST(LayoutManagerTest, InventedIdsResolveToNothing) {
  LayoutManager manager;
  EXPECT_EQ(manager.Resolve(LayoutId()), nullptr);
  for (int i = 0; i < 100; ++i) {
    const uint64_t id = manager.Intern(Vector(i))->ToInteger();
    for (int bit = 0; bit < 64; ++bit) {
      ASSERT_EQ(manager.Resolve(LayoutId::FromInteger(id ^ uint64_t{1} << bit)),
                nullptr);
    }
  }
  for (int64_t small = -1000; small < 1000; ++small) {
    ASSERT_EQ(manager.Resolve(LayoutId::FromInteger(small)), nullptr);
  }
}

TEST(LayoutManagerTest, AnIdSurvivesAShiftByFourBits) {
  LayoutManager manager;
  for (int i = 0; i < 1000; ++i) {
    const uint64_t tagged = manager.Intern(Vector(i))->ToInteger() << 4 | 0xF;
    ASSERT_THAT(manager.Resolve(LayoutId::FromInteger(tagged >> 4)),
                Pointee(Vector(i)));
  }
}

TEST(LayoutManagerTest, AnIdIsTheLow60BitsOfItsFingerprintAndIndex) {
  const Layout image = *Layout::Parse("f32[1x24x56x56] nChw16c");
  ASSERT_EQ(image.fingerprint(), 0xc6db8805a8'd725f8U);
  EXPECT_EQ(LayoutManager().Intern(image)->ToInteger(), 0x06db8805a8'000001U);
}

TEST(LayoutManagerTest, AnotherManagersIdsResolveToNothing) {
  LayoutManager ours;
  LayoutManager theirs;
  for (int i = 0; i < 1000; ++i) {
    STRAKE_ASSERT_OK(ours.Intern(Vector(i)));
    ASSERT_EQ(ours.Resolve(*theirs.Intern(Vector(i + 1))), nullptr);
  }
}

TEST(LayoutManagerTest, ResultsStayValidAsItGrows) {
  LayoutManager manager;
  std::vector<LayoutId> ids;
  std::vector<const Layout*> resolved;
  for (int i = 0; i < 10000; ++i) {
    ids.push_back(*manager.Intern(Vector(i)));
    resolved.push_back(manager.Resolve(ids.back()));
  }
  for (int i = 0; i < 10000; ++i) {
    ASSERT_EQ(*resolved[i], Vector(i));
    ASSERT_EQ(manager.Resolve(ids[i]), resolved[i]);
    ASSERT_EQ(*manager.Intern(Vector(i)), ids[i]);
  }
}

TEST(LayoutManagerTest, AKnownLayoutCostsNoAllocation) {
  LayoutManager manager;
  const Layout layout = *Layout::Opaque(DType::kF32, {4}, 64, "npu", "tiled");
  STRAKE_ASSERT_OK(manager.Intern(layout));
  const int64_t before = CountHeap().allocations;
  const Layout* resolved = manager.Resolve(*manager.Intern(layout));
  EXPECT_EQ(CountHeap().allocations, before);
  EXPECT_THAT(resolved, Pointee(layout));
}

TEST(LayoutManagerTest, TakesLittleMoreThanItsLayouts) {
#if defined(ABSL_HAVE_ADDRESS_SANITIZER) || defined(ABSL_HAVE_THREAD_SANITIZER)
  // Their allocators round sizes up further.
  constexpr int64_t kMostBytes = sizeof(Layout) * 3 / 2;
#else
  constexpr int64_t kMostBytes = sizeof(Layout) + 112;
#endif
  constexpr int kLayouts = 1 << 16;
  const int64_t before = CountHeap().live_bytes;
  LayoutManager manager({.max_layouts = kLayouts});
  for (int i = 0; i < kLayouts; ++i)
    ASSERT_TRUE(manager.Intern(Vector(i)).ok());
  EXPECT_LT((CountHeap().live_bytes - before) / kLayouts, kMostBytes);
}

TEST(LayoutManagerTest, AFailedAllocationLosesNothing) {
  std::vector<Layout> layouts = EveryKindOfLayout();
  for (int i = 1; i < 300; ++i) layouts.push_back(Vector(i));
  FailEachAllocation([&](HeapTrial& trial) {
    LayoutManager manager;
    int64_t interned = 0;
    trial.Run([&] {
      for (const Layout& layout : layouts)
        interned += manager.Intern(layout).ok();
    });
    EXPECT_EQ(manager.size(), interned);
    for (const Layout& layout : layouts) {
      ASSERT_THAT(manager.Resolve(*manager.Intern(layout)), Pointee(layout));
    }
    EXPECT_EQ(manager.size(), std::ssize(layouts));
  });
}

TEST(LayoutManagerTest, AFullManagerRefusesOnlyNewLayouts) {
  LayoutManager manager({.max_layouts = 2});
  const LayoutId first = *manager.Intern(Vector(1));
  STRAKE_ASSERT_OK(manager.Intern(Vector(2)));
  EXPECT_THAT(manager.Intern(Vector(3)),
              StatusIs(absl::StatusCode::kResourceExhausted,
                       HasSubstr("max_layouts = 2")));
  EXPECT_THAT(manager.Intern(Vector(1)), IsOkAndHolds(first));
  EXPECT_FALSE(LayoutManager({.max_layouts = -1}).Intern(Vector(1)).ok());
}

TEST(LayoutIdTest, IsOrderedAndHashedByItsInteger) {
  EXPECT_EQ(LayoutId().ToInteger(), 0U);
  EXPECT_LT(LayoutId::FromInteger(1), LayoutId::FromInteger(2));
  EXPECT_EQ(absl::HashOf(LayoutId::FromInteger(7)), absl::HashOf(uint64_t{7}));
}

TEST(LayoutManagerTest, ThreadsAgreeOnIdsWhileItGrows) {
  constexpr int kLayouts = 5000;
  LayoutManager manager;
  std::vector<std::vector<LayoutId>> ids(4, std::vector<LayoutId>(kLayouts));
  std::vector<std::thread> threads(4);
  for (int seed = 0; seed < 4; ++seed) {
    threads[seed] = std::thread([&, seed] {
      std::vector<int> order(kLayouts);
      std::iota(order.begin(), order.end(), 0);
      // Threads go in pairs through one order, to race for the same layouts.
      std::shuffle(order.begin(), order.end(), std::mt19937(seed / 2));
      for (const int i : order) {
        const Layout layout = Vector(i);
        ids[seed][i] = *manager.Intern(layout);
        ASSERT_THAT(manager.Resolve(ids[seed][i]), Pointee(layout));
        ASSERT_EQ(manager.Find(layout), ids[seed][i]);
        ASSERT_EQ(manager.Resolve(LayoutId::FromInteger(i)), nullptr);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(manager.size(), kLayouts);
  for (const std::vector<LayoutId>& seen : ids) EXPECT_TRUE(seen == ids[0]);
}

}  // namespace
}  // namespace strake

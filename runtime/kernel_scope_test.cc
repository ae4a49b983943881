#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/runtime/kernel_registry.h"
#include "strake/runtime/testing/checking_driver.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class KernelScopeTest : public ::testing::Test {
 protected:
  void Hold(std::string_view name, int64_t count) {
    STRAKE_EXPECT_OK(
        scope_.Take(registry_.Store(name, driver_.Load("x")).value(), count));
  }

  CheckingDriver driver_;
  KernelRegistry registry_{driver_.Unloader()};
  KernelScope scope_{registry_};
};

TEST_F(KernelScopeTest, TakesAndReleasesByCount) {
  Hold("add", 3);
  STRAKE_ASSERT_OK(scope_.Take("add", 2));
  EXPECT_THAT(registry_.List(), ElementsAre(KernelInfo{"add", 5, 1}));
  STRAKE_ASSERT_OK(scope_.Release("add", 4));
  EXPECT_EQ(scope_.Count("add"), 1);
  EXPECT_TRUE(driver_.IsLoaded(scope_.Find("add")->handle));
  STRAKE_ASSERT_OK(scope_.Release("add"));
  EXPECT_EQ(scope_.Find("add"), nullptr);
  EXPECT_EQ(driver_.live(), 0);
}

TEST_F(KernelScopeTest, ACountOfZeroHoldsNothing) {
  Hold("add", 0);
  EXPECT_THAT(scope_.List(), IsEmpty());
  EXPECT_EQ(driver_.live(), 0);
  STRAKE_EXPECT_OK(scope_.Release("add", 0));
}

TEST_F(KernelScopeTest, SeesAndReleasesOnlyItsOwn) {
  Hold("add", 2);
  {
    KernelScope other(registry_);
    EXPECT_EQ(other.Find("add"), nullptr);
    STRAKE_ASSERT_OK(other.Take("add"));
    EXPECT_EQ(other.Find("add"), scope_.Find("add"));
    EXPECT_THAT(other.Release("add", 2),
                StatusIs(StatusCode::kFailedPrecondition,
                         HasSubstr("cannot release 2, because the scope "
                                   "holds 1")));
    EXPECT_THAT(other.List(), ElementsAre(KernelInfo{"add", 1, 1}));
  }
  EXPECT_THAT(registry_.List(), ElementsAre(KernelInfo{"add", 2, 1}));
}

TEST_F(KernelScopeTest, ReleasesAMapWholeOrNotAtAll) {
  Hold("mul", 1);
  Hold("add", 2);
  EXPECT_THAT(scope_.ReleaseAll({{"add", 2}, {"mul", 2}}),
              StatusIs(StatusCode::kFailedPrecondition, HasSubstr("\"mul\"")));
  EXPECT_THAT(scope_.ReleaseAll({{"add", 2}, {"sub", 1}}),
              StatusIs(StatusCode::kFailedPrecondition, HasSubstr("\"sub\"")));
  EXPECT_THAT(scope_.ReleaseAll({{"add", 2}, {"mul", -1}}),
              StatusIs(StatusCode::kInvalidArgument));
  EXPECT_THAT(scope_.List(),
              ElementsAre(KernelInfo{"add", 2, 1}, KernelInfo{"mul", 1, 1}));
  STRAKE_ASSERT_OK(scope_.ReleaseAll({{"add", 1}, {"mul", 1}}));
  EXPECT_THAT(registry_.List(), ElementsAre(KernelInfo{"add", 1, 1}));
}

TEST_F(KernelScopeTest, RefusesBadTakesAndChangesNothing) {
  Hold("add", 1);
  KernelRegistry other(nullptr);
  EXPECT_THAT(scope_.Take("mul"),
              StatusIs(StatusCode::kNotFound, HasSubstr("\"mul\"")));
  EXPECT_THAT(scope_.Take("add", -1), StatusIs(StatusCode::kInvalidArgument));
  EXPECT_THAT(scope_.Take(KernelRef()), StatusIs(StatusCode::kInvalidArgument));
  EXPECT_THAT(
      scope_.Take(other.Store("add", {}).value()),
      StatusIs(StatusCode::kInvalidArgument, HasSubstr("another registry")));
  for (const int64_t count :
       {KernelScope::kMaxCount, std::numeric_limits<int64_t>::max()}) {
    EXPECT_THAT(scope_.Take("add", count), StatusIs(StatusCode::kOutOfRange));
  }
  EXPECT_THAT(registry_.List(), ElementsAre(KernelInfo{"add", 1, 1}));
  STRAKE_EXPECT_OK(scope_.Take("add", KernelScope::kMaxCount - 1));
}

TEST_F(KernelScopeTest, ReleasesByTheKernelsOwnName) {
  Hold("add", 1);
  STRAKE_EXPECT_OK(scope_.Release(scope_.Find("add")->name));
  EXPECT_EQ(driver_.live(), 0);
}

TEST_F(KernelScopeTest, AssignmentDropsTheOldReferences) {
  Hold("add", 2);
  KernelScope moved = std::move(scope_);
  scope_ = KernelScope(registry_);
  Hold("mul", 1);
  scope_ = std::move(moved);
  EXPECT_THAT(registry_.List(), ElementsAre(KernelInfo{"add", 2, 1}));
}

TEST_F(KernelScopeTest, OutlivesTheRegistry) {
  auto registry = std::make_unique<KernelRegistry>(driver_.Unloader());
  scope_ = KernelScope(*registry);
  STRAKE_ASSERT_OK(
      scope_.Take(registry->Store("add", driver_.Load("x")).value()));
  registry.reset();
  STRAKE_EXPECT_OK(scope_.Take("add"));
  EXPECT_TRUE(driver_.IsLoaded(scope_.Find("add")->handle));
}

TEST_F(KernelScopeTest, BorrowingLeavesNoTrace) {
  const std::string name(80, 'k');
  Hold(name, 1);
  const KernelCounters counters = registry_.counters();
  const int64_t allocations = CountHeap().allocations;
  const RegisteredKernel* kernel = scope_.Find(name);
  EXPECT_EQ(CountHeap().allocations, allocations);
  EXPECT_EQ(registry_.counters(), counters);
  EXPECT_EQ(kernel->name, name);
}

}  // namespace
}  // namespace strake

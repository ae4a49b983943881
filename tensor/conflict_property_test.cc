// The conflict rules against models that compare everything with everything.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/testing/intercepted_space.h"

namespace strake {
namespace {

struct Use {
  uint64_t queue;  // 0 is the host.
  bool writes;
  ByteRange extent;
  ByteRange range;
  HostMapping mapping;
  DeviceAccess access;
};

bool Conflict(const Use& a, const Use& b, DeviceClaim claim) {
  if (!a.writes && !b.writes) return false;
  if (a.queue == b.queue) return a.queue == 0 && a.range.Overlaps(b.range);
  if (claim == DeviceClaim::kAllocation) return true;
  return a.queue == 0 || b.queue == 0 ? a.extent.Overlaps(b.extent)
                                      : a.range.Overlaps(b.range);
}

TEST(ConflictPropertyTest, AnAccessIsRefusedExactlyWhenTheRulesSaySo) {
  for (const auto claim : {DeviceClaim::kRange, DeviceClaim::kAllocation}) {
    const auto space = std::make_shared<InterceptedSpace>(
        HostMemory(), [](Primitive, ByteRange) { return std::nullopt; }, claim);
    const Buffer whole = *Buffer::Allocate(space, 64 * 208);
    std::mt19937 random(static_cast<int>(claim));
    const auto below = [&](int64_t limit) -> int64_t {
      return random() % limit;
    };
    const int64_t most_live = claim == DeviceClaim::kRange ? 100 : 3;
    std::vector<Use> live;
    int refused = 0;
    for (int step = 0; step < 5000; ++step) {
      if (below(most_live) < std::ssize(live)) {
        live.erase(live.begin() + below(std::ssize(live)));
      }
      Use use = {.queue = random() % 3,
                 .writes = below(2) == 0,
                 .extent = {64 * below(200), 1 + below(500)}};
      ByteRange part = {below(use.extent.size)};
      part.size = 1 + below(use.extent.size - part.offset);
      use.range = {use.extent.offset + part.offset, part.size};

      const Buffer buffer = *whole.SubBuffer(use.extent);
      const Access access = use.writes ? Access::kWrite : Access::kRead;
      const auto keep = [](auto result, auto& into) {
        if (!result.ok()) return false;
        into = *std::move(result);
        return true;
      };
      const bool admitted =
          use.queue == 0
              ? keep(buffer.Map(access, part), use.mapping)
              : keep(buffer.BeginDeviceAccess(access, part, {use.queue}),
                     use.access);
      ASSERT_EQ(admitted, std::ranges::none_of(live,
                                               [&](const Use& other) {
                                                 return Conflict(use, other,
                                                                 claim);
                                               }))
          << "step " << step;
      if (admitted) live.push_back(std::move(use));
      refused += admitted ? 0 : 1;
    }
    EXPECT_GT(refused, 500);
    EXPECT_LT(refused, 4500);
  }
}

std::set<int64_t> BytesOf(const Tensor& view) {
  const Layout& layout = view.layout();
  const int64_t origin =
      view.byte_offset() * 8 + (view.starts_mid_byte() ? 4 : 0);
  std::set<int64_t> bytes;
  for (int64_t i = 0; i < layout.element_count(); ++i) {
    int64_t offset = 0;
    int64_t rest = i;
    for (int axis = 0; axis < layout.rank(); ++axis) {
      offset += layout.AxisOffset(axis, rest % layout.dims()[axis]);
      rest /= layout.dims()[axis];
    }
    bytes.insert((origin + offset * BitWidth(view.dtype())) / 8);
  }
  return bytes;
}

TEST(ConflictPropertyTest, BoxesConflictExactlyWhenTheyShareAByte) {
  for (const DType dtype : {DType::kU4, DType::kU8, DType::kF32}) {
    std::mt19937 random(BitWidth(dtype));
    const Tensor whole =
        *Tensor::Allocate(HostMemory(), *Layout::RowMajor(dtype, {3, 5, 7}));
    for (int round = 0; round < 1000; ++round) {
      // Steps and half bytes may be too costly to prove, but never go wrong.
      const bool steps = round % 2 == 0;
      const auto any_view = [&] {
        Tensor view = whole;
        for (int axis = 0; axis < 3; ++axis) {
          const int64_t size = whole.dims()[axis];
          const int64_t begin = random() % size;
          view = *view.Slice(axis, begin, begin + 1 + random() % (size - begin),
                             steps ? 1 + random() % 3 : 1);
          if (random() % 4 == 0) view = *view.Reverse(axis);
        }
        return view;
      };
      const Tensor a = any_view();
      const Tensor b = any_view();
      const std::set<int64_t> taken = BytesOf(a);
      const bool shares = std::ranges::any_of(
          BytesOf(b), [&](int64_t byte) { return taken.contains(byte); });
      if (!shares && (steps || dtype == DType::kU4)) continue;
      const HostMapping first = *a.Map(Access::kWrite);
      ASSERT_EQ(b.Map(Access::kWrite).ok(), !shares)
          << a.layout() << " at " << a.byte_offset() << " and " << b.layout()
          << " at " << b.byte_offset();
    }
  }
}

TEST(ConflictPropertyTest, GapsAreClaimedWhereAMappingMayBeACopy) {
  const Tensor whole = *Tensor::Allocate(*SimMemory::Create(),
                                         *Layout::RowMajor(DType::kU8, {4, 8}));
  const HostMapping left = *whole.Slice(1, 0, 4)->Map(Access::kWrite);
  EXPECT_FALSE(whole.Slice(1, 4, 8)->Map(Access::kWrite).ok());
}

TEST(ConflictPropertyTest, ShuffledDirtyPartsAreEachWrittenBackOnce) {
  constexpr int64_t kParts = 20000;
  const auto sim = *SimMemory::Create();
  const Buffer whole = *Buffer::Allocate(sim, kParts * 128);
  std::vector<int64_t> order(kParts);
  std::iota(order.begin(), order.end(), 0);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  for (const int64_t part : order) {
    STRAKE_ASSERT_OK(whole.SubBuffer({part * 128, 64})->DeclareHostWrite());
  }
  EXPECT_EQ(whole.incoherent_range(), (ByteRange{0, kParts * 128 - 64}));
  STRAKE_ASSERT_OK(whole.WriteBack());
  EXPECT_EQ(sim->stats().write_backs, kParts);
  EXPECT_EQ(sim->stats().written_back_bytes, kParts * 64);
}

}  // namespace
}  // namespace strake

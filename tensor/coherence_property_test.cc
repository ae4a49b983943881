// Random accesses through overlapping sub-buffers, on a cache that evicts and
// prefetches at random, against one plain array.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/testing/intercepted_space.h"

namespace strake {
namespace {

constexpr int64_t kLineBytes = 16;
constexpr int64_t kBytes = 12 * kLineBytes;
constexpr int kNoCall = -1;

struct Scenario {
  uint64_t seed = 0;
  CoherenceMode mode = CoherenceMode::kAutomatic;

  // With this the cache keeps every line and nothing is forced, so that chance
  // never does a dropped call's work. Sub-buffers do not overlap, and writes
  // fill theirs, so that every call moves new bytes. And those are read before
  // they are written again.
  bool every_call_matters = false;
  int dropped_call = kNoCall;
};

class Workload {
 public:
  explicit Workload(const Scenario& scenario)
      : scenario_(scenario),
        random_(scenario.seed),
        sim_(*SimMemory::Create(
            {.line_bytes = kLineBytes, .seed = scenario.seed})),
        space_(std::make_shared<InterceptedSpace>(
            sim_, std::bind_front(&Workload::DropOneCall, this))),
        whole_(*Buffer::Allocate(space_, kBytes, {.mode = scenario.mode})),
        model_(kBytes, std::byte{0xFF}) {}

  // Whether each access saw the model's bytes.
  bool Run(int steps) {
    for (int i = 0; i < steps; ++i) Step();
    Use(whole_, /*on_host=*/true, Access::kRead, {0, kBytes});
    Use(whole_, /*on_host=*/false, Access::kRead, {0, kBytes});
    return agrees_;
  }

  int call_count() const { return call_count_; }

 private:
  std::optional<absl::Status> DropOneCall(Primitive primitive,
                                          ByteRange lines) {
    if (primitive != Primitive::kWriteBack &&
        primitive != Primitive::kInvalidate) {
      return std::nullopt;
    }
    EXPECT_GT(lines.size, 0);
    EXPECT_EQ((lines.offset | lines.size) % kLineBytes, 0);
    if (call_count_++ != scenario_.dropped_call) return std::nullopt;
    return absl::OkStatus();
  }

  int64_t Below(int64_t limit) {
    return static_cast<int64_t>(random_() % limit);
  }

  ByteRange RangeIn(int64_t size, int64_t start_unit) {
    const int64_t start = Below(size) / start_unit * start_unit;
    return {start, 1 + Below(size - start)};
  }

  void Disturb() {
    if (scenario_.every_call_matters) {
      STRAKE_EXPECT_OK(sim_->Prefetch(*whole_.device_address(), kBytes));
    } else if (Below(2) == 0) {
      sim_->Disturb();
    }
  }

  void Step() {
    const bool strict = scenario_.every_call_matters;
    const Buffer buffer =
        *whole_.SubBuffer(strict ? ByteRange{Below(4) * kBytes / 4, kBytes / 4}
                          : Below(4) == 0 ? ByteRange{0, kBytes}
                                          : RangeIn(kBytes, kLineBytes));
    const ByteRange range = strict ? ByteRange{0, buffer.byte_size()}
                                   : RangeIn(buffer.byte_size(), 1);
    if (Below(6) != 0) {
      const bool on_host = Below(2) == 0;
      Use(buffer, on_host, static_cast<Access>(1 + Below(3)), range);
      return;
    }
    const SyncOptions sync = {.range = range,
                              .force = !strict && Below(2) == 0};
    const bool for_host = Below(2) == 0;
    if (!for_host) {
      STRAKE_EXPECT_OK(buffer.WriteBack(sync));
    } else if (!buffer.Invalidate(sync).ok()) {
      EXPECT_TRUE(sync.force && scenario_.mode == CoherenceMode::kManual);
    }
    if (strict) Use(buffer, for_host, Access::kRead, range);
  }

  // In manual mode, a call is made only once an access has asked for it.
  void Use(const Buffer& buffer, bool on_host, Access access, ByteRange range) {
    Disturb();
    absl::Status status = TryUse(buffer, on_host, access, range);
    if (!status.ok() && scenario_.mode == CoherenceMode::kManual) {
      STRAKE_EXPECT_OK(on_host ? buffer.Invalidate() : buffer.WriteBack());
      status = TryUse(buffer, on_host, access, range);
    }
    STRAKE_EXPECT_OK(status);
  }

  absl::Status TryUse(const Buffer& buffer, bool on_host, Access access,
                      ByteRange range) {
    const std::span<std::byte> model = std::span(model_).subspan(
        buffer.handle_offset() + range.offset, range.size);
    if (on_host) {
      const absl::StatusOr<HostMapping> mapping = buffer.Map(access, range);
      if (mapping.ok()) Work(mapping->bytes(), mapping->mutable_bytes(), model);
      return mapping.status();
    }
    const absl::StatusOr<DeviceAccess> token =
        buffer.BeginDeviceAccess(access, range, {1});
    const std::span<std::byte> bytes =
        *sim_->DeviceBytes(*buffer.device_address() + range.offset, range.size);
    if (token.ok()) {
      Work(bytes, Writes(access) ? bytes : std::span<std::byte>(), model);
    }
    return token.status();
  }

  // Checks all bytes and changes most, while the cache goes on working.
  void Work(std::span<const std::byte> seen, std::span<std::byte> writable,
            std::span<std::byte> model) {
    Disturb();
    agrees_ = agrees_ && std::equal(seen.begin(), seen.end(), model.begin());
    for (size_t i = 0; i < writable.size(); ++i) {
      if (i == writable.size() / 2) Disturb();
      if (Below(4) != 0) writable[i] = model[i] = std::byte(random_());
    }
    Disturb();
  }

  Scenario scenario_;
  int call_count_ = 0;
  std::mt19937_64 random_;
  std::shared_ptr<SimMemory> sim_;
  std::shared_ptr<MemorySpace> space_;
  Buffer whole_;
  std::vector<std::byte> model_;
  bool agrees_ = true;
};

TEST(CoherencePropertyTest, EveryAccessSeesTheLastWrite) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    for (const auto mode :
         {CoherenceMode::kAutomatic, CoherenceMode::kManual}) {
      ASSERT_TRUE(Workload({.seed = seed, .mode = mode}).Run(100))
          << "seed " << seed;
    }
  }
}

TEST(CoherencePropertyTest, FailsWithoutAnyOneWriteBackOrInvalidate) {
  constexpr int kSteps = 80;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    Scenario scenario = {.seed = seed, .every_call_matters = true};
    Workload complete(scenario);
    ASSERT_TRUE(complete.Run(kSteps));
    ASSERT_GT(complete.call_count(), 10);
    for (int call = 0; call < complete.call_count(); ++call) {
      scenario.dropped_call = call;
      EXPECT_FALSE(Workload(scenario).Run(kSteps))
          << "seed " << seed << ", call " << call;
    }
  }
}

}  // namespace
}  // namespace strake

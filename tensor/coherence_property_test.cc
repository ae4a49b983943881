// Random accesses through views and overlapping sub-buffers, on a cache that
// evicts and prefetches at random, against one plain array. Now and then the
// memory passes to a new owner.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/testing/intercepted_space.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::HasSubstr;

constexpr int64_t kLineBytes = 16;
constexpr int64_t kBytes = 12 * kLineBytes;
constexpr ByteRange kAll = {0, kBytes};
constexpr int kNoCall = -1;

enum class User : uint8_t { kHost, kDevice };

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
        pool_(*MemoryPool::Create(space_, {.mode = scenario.mode})),
        whole_(*pool_.Allocate(kBytes)),
        model_(kBytes, std::byte{0xFF}) {}

  // Whether each access saw the model's bytes.
  bool Run(int steps) {
    for (int i = 0; i < steps; ++i) {
      if (!scenario_.every_call_matters && Below(12) == 0) ChangeOwner();
      Step();
    }
    Use(AsTensor(whole_), User::kHost, Access::kRead);
    Use(AsTensor(whole_), User::kDevice, Access::kRead);
    return agrees_;
  }

  int call_count() const { return call_count_; }

 private:
  static Tensor AsTensor(const Buffer& buffer) {
    return *Tensor::Create(buffer,
                           *Layout::RowMajor(DType::kU8, {buffer.byte_size()}));
  }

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

  User AnyUser() { return Below(2) == 0 ? User::kHost : User::kDevice; }

  ByteRange RangeIn(int64_t size, int64_t start_unit) {
    const int64_t start = Below(size) / start_unit * start_unit;
    return {start, 1 + Below(size - start)};
  }

  Tensor AnyView() {
    if (scenario_.every_call_matters) {
      return AsTensor(*whole_.SubBuffer({Below(4) * kBytes / 4, kBytes / 4}));
    }
    const Buffer buffer =
        Below(4) == 0 ? whole_ : *whole_.SubBuffer(RangeIn(kBytes, kLineBytes));
    const ByteRange part = RangeIn(buffer.byte_size(), 1);
    const Tensor view =
        *AsTensor(buffer).Slice(0, part.offset, part.end(), 1 + Below(3));
    return Below(2) == 0 ? view : *view.Reverse(0);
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
    const Tensor view = AnyView();
    const User user = AnyUser();
    if (Below(6) != 0) {
      Use(view, user, static_cast<Access>(1 + Below(3)));
      return;
    }
    const SyncOptions sync = {.range = view.byte_range(),
                              .force = !strict && Below(2) == 0};
    if (!PrepareFor(user, view.buffer(), sync).ok()) {
      EXPECT_TRUE(user == User::kHost && sync.force &&
                  (scenario_.mode == CoherenceMode::kManual || nested_));
    }
    if (strict) Use(view, user, Access::kRead);
  }

  static absl::Status PrepareFor(User user, const Buffer& buffer,
                                 const SyncOptions& sync = {}) {
    return user == User::kHost ? buffer.Invalidate(sync)
                               : buffer.WriteBack(sync);
  }

  // In manual mode, a call is made only once an access has asked for it.
  void Use(const Tensor& view, User user, Access access) {
    Disturb();
    absl::Status status = TryUse(view, user, access);
    if (!status.ok() && scenario_.mode == CoherenceMode::kManual) {
      STRAKE_EXPECT_OK(PrepareFor(user, view.buffer()));
      status = TryUse(view, user, access);
    }
    if (status.ok()) return;
    EXPECT_TRUE(nested_) << status;
    EXPECT_THAT(status, StatusIs(absl::StatusCode::kFailedPrecondition,
                                 HasSubstr("conflicts")));
  }

  absl::Status TryUse(const Tensor& view, User user, Access access) {
    const ByteRange range = {
        view.buffer().handle_offset() + view.byte_range().offset,
        view.byte_range().size};
    if (user == User::kHost) {
      STRAKE_ASSIGN_OR_RETURN(const HostMapping mapping, view.Map(access));
      Work(range, mapping.bytes(), mapping.mutable_bytes());
      return absl::OkStatus();
    }
    STRAKE_ASSIGN_OR_RETURN(const DeviceAccess token,
                            view.BeginDeviceAccess(access, {1}));
    const std::span<std::byte> bytes = DeviceBytes(range);
    Work(range, bytes, Writes(access) ? bytes : std::span<std::byte>());
    return absl::OkStatus();
  }

  std::span<std::byte> DeviceBytes(ByteRange range) {
    return *sim_->DeviceBytes(*whole_.device_address() + range.offset,
                              range.size);
  }

  // Checks all bytes and changes most, while the cache goes on working. Another
  // step may come in between, which must be refused or do no harm.
  void Work(ByteRange range, std::span<const std::byte> seen,
            std::span<std::byte> writable) {
    std::byte* const model = &model_[range.offset];
    Disturb();
    for (size_t i = 0; i < seen.size(); ++i) {
      if (i == seen.size() / 2) Interrupt();
      agrees_ = agrees_ && seen[i] == model[i];
      if (!writable.empty() && Below(4) != 0) {
        writable[i] = model[i] = std::byte(random_());
      }
    }
    Disturb();
  }

  void Interrupt() {
    Disturb();
    if (scenario_.every_call_matters || nested_ || Below(2) == 0) return;
    nested_ = true;
    Step();
    nested_ = false;
  }

  // The pool's block is lent out to a wrapper, comes back, or is reused.
  void ChangeOwner() {
    if (lender_) {
      whole_ = *lender_;
      lender_.reset();
    } else if (Below(2) == 0) {
      Lend();
    } else {
      Reuse();
    }
  }

  // The memory reaches the wrapper with a write that no buffer has seen.
  void Lend() {
    STRAKE_EXPECT_OK(whole_.WriteBack());
    STRAKE_EXPECT_OK(whole_.Invalidate());
    lender_ = whole_;
    MemoryHandle handle = whole_.handle();
    WrapOptions options = {.mode = scenario_.mode};
    if (AnyUser() == User::kHost) {
      std::byte* bytes = *sim_->BeginHostAccess(handle, kAll, Access::kWrite);
      Refill(bytes);
      STRAKE_EXPECT_OK(
          sim_->EndHostAccess(handle, kAll, Access::kWrite, bytes));
      options.coherence = Coherence::kHostDirty;
    } else {
      Refill(DeviceBytes(kAll).data());
      options.coherence = Coherence::kDeviceWritten;
    }
    whole_ = *Buffer::Wrap(space_, handle, kBytes, std::move(options));
  }

  // The content is lost, so the device fills the block anew.
  void Reuse() {
    whole_ = Buffer();
    whole_ = *pool_.Allocate(kBytes);
    const DeviceAccess write = *whole_.BeginDeviceAccess(Access::kWrite, {1});
    Refill(DeviceBytes(kAll).data());
  }

  void Refill(std::byte* bytes) {
    for (std::byte& byte : model_) *bytes++ = byte = std::byte(random_());
  }

  Scenario scenario_;
  int call_count_ = 0;
  std::mt19937_64 random_;
  std::shared_ptr<SimMemory> sim_;
  std::shared_ptr<MemorySpace> space_;
  MemoryPool pool_;
  std::optional<Buffer> lender_;
  Buffer whole_;
  std::vector<std::byte> model_;
  bool nested_ = false;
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

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Bytes = std::vector<uint8_t>;

const auto kMissingWriteBack =
    StatusIs(StatusCode::kFailedPrecondition, HasSubstr("missing write-back"));
const auto kMissingInvalidate =
    StatusIs(StatusCode::kFailedPrecondition, HasSubstr("missing invalidate"));

class CoherenceTest : public testing::Test {
 protected:
  static void HostWrite(const Buffer& buffer, int64_t at, const Bytes& bytes) {
    STRAKE_ASSERT_OK(buffer.Upload(std::as_bytes(std::span(bytes)), at));
  }
  static Bytes HostRead(const Buffer& buffer, int64_t at, int64_t size) {
    Bytes bytes(size);
    STRAKE_EXPECT_OK(
        buffer.Download(std::as_writable_bytes(std::span(bytes)), at));
    return bytes;
  }

  // The device's bytes, behind the buffer's back.
  uint8_t* Raw(const Buffer& buffer) {
    return reinterpret_cast<uint8_t*>(
        sim_->DeviceBytes(*buffer.device_address(), buffer.byte_size())
            ->data());
  }
  void DeviceWrite(const Buffer& buffer, int64_t at, const Bytes& bytes) {
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const DeviceAccess access,
        buffer.BeginDeviceAccess(Access::kWrite, {at, std::ssize(bytes)}, {1}));
    std::copy(bytes.begin(), bytes.end(), Raw(buffer) + at);
  }
  Bytes DeviceRead(const Buffer& buffer, int64_t at, int64_t size) {
    const auto access =
        buffer.BeginDeviceAccess(Access::kRead, {at, size}, {1});
    STRAKE_EXPECT_OK(access);
    return {Raw(buffer) + at, Raw(buffer) + at + size};
  }

  void Evict(const Buffer& buffer) {
    STRAKE_ASSERT_OK(sim_->Evict(*buffer.device_address(), buffer.byte_size()));
  }

  std::shared_ptr<SimMemory> sim_ = *SimMemory::Create({.line_bytes = 32});
  Buffer buffer_ = *Buffer::Allocate(sim_, 256);
  Buffer manual_ =
      *Buffer::Allocate(sim_, 256, {.mode = CoherenceMode::kManual});
};

TEST_F(CoherenceTest, ALateEvictionDoesNotUndoADeviceWrite) {
  HostWrite(buffer_, 0, {0, 0, 0, 0});
  DeviceWrite(buffer_, 0, {1, 2, 3, 4});
  Evict(buffer_);
  EXPECT_THAT(HostRead(buffer_, 0, 4), ElementsAre(1, 2, 3, 4));
}

TEST_F(CoherenceTest, ManualModeNamesTheMissingCall) {
  HostWrite(manual_, 0, {0, 0, 0, 0});
  EXPECT_THAT(manual_.BeginDeviceAccess(Access::kWrite, {1}),
              kMissingWriteBack);
  EXPECT_THAT(manual_.BeginDeviceAccess(Access::kRead, {1}), kMissingWriteBack);
  EXPECT_EQ(sim_->stats().write_backs, 0);

  STRAKE_EXPECT_OK(manual_.WriteBack());
  DeviceWrite(manual_, 0, {1, 2, 3, 4});
  EXPECT_THAT(manual_.Map(Access::kRead), kMissingInvalidate);
  EXPECT_THAT(manual_.Map(Access::kWrite), kMissingInvalidate);
  EXPECT_EQ(sim_->stats().invalidates, 0);

  STRAKE_EXPECT_OK(manual_.Invalidate());
  EXPECT_THAT(HostRead(manual_, 0, 4), ElementsAre(1, 2, 3, 4));
}

TEST_F(CoherenceTest, AnEarlyInvalidateDoesNotCount) {
  for (const Buffer* buffer : {&buffer_, &manual_}) {
    Raw(*buffer)[0] = 0;
    DeviceAccess access = *buffer->BeginDeviceAccess(Access::kWrite, {1});
    STRAKE_EXPECT_OK(buffer->Invalidate({.force = true}));
    STRAKE_EXPECT_OK(sim_->Prefetch(*buffer->device_address(), 1));
    Raw(*buffer)[0] = 7;
  }
  EXPECT_THAT(HostRead(buffer_, 0, 1), ElementsAre(7));
  EXPECT_THAT(manual_.Map(Access::kRead), kMissingInvalidate);
}

TEST_F(CoherenceTest, AnEarlyWriteBackDoesNotCount) {
  {
    const HostMapping mapping = *buffer_.Map(Access::kWrite);
    STRAKE_EXPECT_OK(buffer_.WriteBack({.force = true}));
    mapping.mutable_bytes()[0] = std::byte{7};
  }
  EXPECT_THAT(DeviceRead(buffer_, 0, 1), ElementsAre(7));
}

TEST_F(CoherenceTest, AnInvalidateLosesNoHostWrite) {
  const SyncOptions first_19 = {.range = ByteRange{0, 19}, .force = true};
  HostWrite(buffer_, 32, {5});
  STRAKE_EXPECT_OK(buffer_.Invalidate(first_19));
  EXPECT_EQ(sim_->stats().invalidated_bytes, 32);
  EXPECT_EQ(sim_->stats().write_backs, 0);
  EXPECT_THAT(HostRead(buffer_, 32, 1), ElementsAre(5));

  HostWrite(buffer_, 25, {6});
  STRAKE_EXPECT_OK(buffer_.Invalidate(first_19));
  EXPECT_THAT(HostRead(buffer_, 25, 1), ElementsAre(6));

  HostWrite(manual_, 25, {6});
  EXPECT_THAT(manual_.Invalidate(first_19), kMissingWriteBack);

  const HostMapping writing = *buffer_.Map(Access::kWrite, {25, 1});
  EXPECT_THAT(buffer_.Invalidate(first_19),
              StatusIs(StatusCode::kFailedPrecondition, HasSubstr("unmap")));
}

TEST_F(CoherenceTest, TwoBuffersNeverShareALine) {
  MemoryPool pool = *MemoryPool::Create(sim_, {.alignment = 1});
  const std::vector<Buffer> buffers = {
      *Buffer::Allocate(sim_, 19, {.alignment = 1}),
      *Buffer::Allocate(sim_, 1, {.alignment = 1}), *pool.Allocate(19),
      *pool.Allocate(1)};
  for (const Buffer& buffer : buffers) {
    EXPECT_EQ(*buffer.device_address() % 32, 0);
  }
  EXPECT_EQ(sim_->stats().live_bytes, 2 * 256 + 4 * 32);
}

TEST_F(CoherenceTest, AWriteKeepsTheRestOfItsLine) {
  HostWrite(buffer_, 0, {0, 0, 0});
  DeviceWrite(buffer_, 0, {1, 2, 3});
  HostWrite(buffer_, 1, {9});
  EXPECT_THAT(DeviceRead(buffer_, 0, 3), ElementsAre(1, 9, 3));
}

TEST_F(CoherenceTest, CallsHappenOnlyWhenDue) {
  HostWrite(buffer_, 40, {1});
  HostWrite(buffer_, 100, {2});
  HostRead(buffer_, 0, 256);
  EXPECT_EQ(buffer_.coherence(), Coherence::kHostDirty);
  EXPECT_EQ(buffer_.incoherent_range(), (ByteRange{32, 96}));
  DeviceRead(buffer_, 128, 128);
  EXPECT_EQ(sim_->stats().write_backs, 0);

  DeviceRead(buffer_, 0, 256);
  DeviceRead(buffer_, 0, 256);
  STRAKE_EXPECT_OK(buffer_.WriteBack());
  EXPECT_EQ(buffer_.coherence(), Coherence::kClean);
  EXPECT_EQ(sim_->stats().write_backs, 1);
  EXPECT_EQ(sim_->stats().written_back_bytes, 96);

  DeviceWrite(buffer_, 200, {3});
  DeviceWrite(buffer_, 201, {4});
  HostRead(buffer_, 0, 192);
  EXPECT_EQ(buffer_.coherence(), Coherence::kDeviceWritten);
  EXPECT_EQ(sim_->stats().invalidates, 0);

  HostRead(buffer_, 0, 256);
  HostRead(buffer_, 0, 256);
  STRAKE_EXPECT_OK(buffer_.Invalidate());
  EXPECT_EQ(sim_->stats().invalidates, 1);
  EXPECT_EQ(sim_->stats().invalidated_bytes, 32);
  EXPECT_EQ(sim_->stats().host_accesses_begun, 6);
  EXPECT_EQ(sim_->stats().host_accesses_ended, 6);
}

TEST_F(CoherenceTest, ABufferIsInOneStateAtATime) {
  HostWrite(buffer_, 0, {1});
  DeviceWrite(buffer_, 128, {2});
  EXPECT_EQ(buffer_.coherence(), Coherence::kDeviceWritten);
  HostWrite(buffer_, 0, {3});
  EXPECT_EQ(buffer_.incoherent_range(), (ByteRange{0, 32}));
  EXPECT_EQ(sim_->stats().write_backs, 1);
  EXPECT_EQ(sim_->stats().invalidates, 1);
}

TEST_F(CoherenceTest, APartialWriteBackLeavesTheRestDue) {
  HostWrite(manual_, 0, Bytes(96, 1));
  STRAKE_EXPECT_OK(manual_.WriteBack({.range = ByteRange{0, 40}}));
  EXPECT_EQ(manual_.incoherent_range(), (ByteRange{64, 32}));
  EXPECT_THAT(DeviceRead(manual_, 63, 1), ElementsAre(1));
  EXPECT_THAT(manual_.BeginDeviceAccess(Access::kRead, {1}), kMissingWriteBack);
}

TEST_F(CoherenceTest, ForcingActsOnACleanBuffer) {
  HostRead(buffer_, 0, 1);
  Raw(buffer_)[0] = 7;
  STRAKE_EXPECT_OK(buffer_.Invalidate());
  EXPECT_THAT(HostRead(buffer_, 0, 1), ElementsAre(0xFF));
  STRAKE_EXPECT_OK(buffer_.Invalidate({.force = true}));
  EXPECT_THAT(HostRead(buffer_, 0, 1), ElementsAre(7));
  STRAKE_EXPECT_OK(buffer_.WriteBack({.force = true}));
  EXPECT_EQ(sim_->stats().written_back_bytes, 256);
}

TEST_F(CoherenceTest, AWriteBehindOurBackCanBeDeclared) {
  HostRead(buffer_, 0, 1);
  Raw(buffer_)[0] = 7;
  STRAKE_EXPECT_OK(buffer_.AsReadOnly().DeclareDeviceWrite(ByteRange{0, 1}));
  EXPECT_THAT(buffer_.DeclareHostWrite(), kMissingInvalidate);
  EXPECT_THAT(HostRead(buffer_, 0, 1), ElementsAre(7));

  std::byte* cached =
      *sim_->BeginHostAccess(buffer_.handle(), {0, 1}, Access::kWrite);
  *cached = std::byte{8};
  STRAKE_EXPECT_OK(buffer_.DeclareHostWrite());
  EXPECT_THAT(buffer_.DeclareDeviceWrite(), kMissingWriteBack);
  EXPECT_THAT(DeviceRead(buffer_, 0, 1), ElementsAre(8));
}

TEST_F(CoherenceTest, WrappedMemoryArrivesInAStateAndLeavesClean) {
  const auto wrap = [&](Coherence coherence) {
    return *Buffer::Wrap(sim_, buffer_.handle(), 256, {.coherence = coherence});
  };
  HostWrite(buffer_, 0, {1});
  EXPECT_THAT(DeviceRead(wrap(Coherence::kHostDirty), 0, 1), ElementsAre(1));
  Raw(buffer_)[0] = 2;
  EXPECT_THAT(HostRead(wrap(Coherence::kDeviceWritten), 0, 1), ElementsAre(2));

  HostWrite(wrap(Coherence::kClean), 0, {3});
  EXPECT_EQ(Raw(buffer_)[0], 3);
  DeviceWrite(wrap(Coherence::kClean), 0, {4});
  EXPECT_THAT(HostRead(buffer_, 0, 1), ElementsAre(4));
}

TEST_F(CoherenceTest, SubBuffersHaveTheirOwnState) {
  const Buffer low = *buffer_.SubBuffer({0, 50});
  const Buffer high = *buffer_.SubBuffer({64, 50});
  HostWrite(low, 0, {1});
  DeviceWrite(high, 49, {2});
  EXPECT_EQ(low.coherence(), Coherence::kHostDirty);
  EXPECT_EQ(high.coherence(), Coherence::kDeviceWritten);
  EXPECT_EQ(high.incoherent_range(), (ByteRange{32, 32}));
  EXPECT_EQ(sim_->stats().write_backs + sim_->stats().invalidates, 0);
}

TEST_F(CoherenceTest, ReusedMemoryInheritsNoDirtyLine) {
  HostWrite(*buffer_.SubBuffer({0, 64}), 32, {0});
  const Buffer reused = *buffer_.SubBuffer({32, 64});
  DeviceWrite(reused, 0, {7});
  Evict(reused);
  EXPECT_THAT(HostRead(reused, 0, 1), ElementsAre(7));

  MemoryPool pool = *MemoryPool::Create(sim_);
  HostWrite(*pool.Allocate(64), 0, {0});
  const Buffer pooled = *pool.Allocate(64);
  EXPECT_EQ(pool.stats().hits, 1);
  EXPECT_EQ(pooled.coherence(), Coherence::kClean);
  DeviceWrite(pooled, 0, {7});
  Evict(pooled);
  EXPECT_THAT(HostRead(pooled, 0, 1), ElementsAre(7));
}

TEST_F(CoherenceTest, FreedMemoryLeavesNoDirtyLineInTheCache) {
  HostWrite(buffer_, 0, {1});
  DeviceWrite(manual_, 0, {1});
  buffer_ = manual_ = Buffer();
  EXPECT_EQ(sim_->stats().write_backs, 1);
  EXPECT_EQ(sim_->stats().invalidates, 0);
}

}  // namespace
}  // namespace strake

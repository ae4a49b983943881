#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

// Like a GPU's API: one object with a null handle and no address, whose mapping
// is a fresh copy each time. It logs the calls that it gets.
class DriverSpace final : public MemorySpace {
 public:
  explicit DriverSpace(std::vector<std::string>& log, int64_t line_bytes = 4)
      : MemorySpace("driver", MemoryKind::kShared, line_bytes), log_(log) {}
  ~DriverSpace() override { log_.emplace_back("destroy"); }

  absl::StatusOr<MemoryHandle> Allocate(int64_t byte_size, int64_t) override {
    log_.emplace_back("allocate");
    bytes_.resize(byte_size);
    return nullptr;
  }
  absl::StatusOr<MemoryHandle> Import(const ExternalMemory& memory) override {
    if (!failure.ok()) return failure;
    return Allocate(memory.byte_size, 1);
  }
  void Free(MemoryHandle, int64_t) override { log_.emplace_back("free"); }

  absl::StatusOr<std::byte*> BeginHostAccess(MemoryHandle, ByteRange range,
                                             Access) override {
    if (!failure.ok()) return failure;
    log_.emplace_back("begin");
    auto* copy = new std::byte[range.size];
    std::copy_n(&bytes_[range.offset], range.size, copy);
    return copy;
  }
  absl::Status EndHostAccess(MemoryHandle, ByteRange range, Access access,
                             std::byte* copy) override {
    log_.emplace_back("end");
    if (Writes(access)) std::copy_n(copy, range.size, &bytes_[range.offset]);
    delete[] copy;
    return failure;
  }
  absl::Status WriteBack(MemoryHandle, ByteRange) override { return failure; }

  absl::Status failure;

 private:
  std::vector<std::string>& log_;
  std::vector<std::byte> bytes_;
};

TEST(BufferTest, AllocatesAlignedHostMemory) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      Buffer buffer, Buffer::Allocate(HostMemory(), 100, {.alignment = 4096}));
  EXPECT_EQ(buffer.byte_size(), 100);
  EXPECT_FALSE(buffer.device_address());
  STRAKE_ASSERT_OK_AND_ASSIGN(HostMapping mapping, buffer.Map(Access::kWrite));
  EXPECT_EQ(mapping.mutable_bytes().size(), 100);
  EXPECT_EQ(mapping.bytes().data(), buffer.handle());
  EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.handle()) % 4096, 0);
}

// Whether the kernel lists the advice for the mapping that holds `pointer`.
bool WantsHugePages(const void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  std::ifstream mappings("/proc/self/smaps");
  bool inside = false;
  for (std::string line; std::getline(mappings, line);) {
    char* rest = nullptr;
    const uintptr_t begin = std::strtoull(line.c_str(), &rest, 16);
    if (*rest == '-') {
      inside =
          begin <= address && address < std::strtoull(rest + 1, nullptr, 16);
    } else if (inside && line.starts_with("VmFlags:")) {
      return absl::StrContains(line, " hg");
    }
  }
  return false;
}

TEST(BufferTest, LargeHostAllocationsAskForHugePages) {
  constexpr int64_t kBytes = 4 << 20;
  void* probe =
      mmap(nullptr, kBytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(probe, kBytes, MADV_HUGEPAGE);
  const bool takes_advice = WantsHugePages(probe);
  munmap(probe, kBytes);
  if (!takes_advice) GTEST_SKIP() << "no transparent huge pages here";

  const Buffer buffer = *Buffer::Allocate(HostMemory(), kBytes);
  EXPECT_TRUE(WantsHugePages(&buffer.Map(Access::kRead)->bytes()[kBytes / 2]));
}

TEST(BufferTest, RefusesBadAllocations) {
  std::vector<std::string> log;
  EXPECT_THAT(Buffer::Allocate(nullptr, 1),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("null")));
  EXPECT_THAT(Buffer::Allocate(HostMemory(), -1),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("-1")));
  EXPECT_THAT(Buffer::Allocate(HostMemory(), 1, {.alignment = 48}),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("48")));
  EXPECT_THAT(Buffer::Allocate(std::make_shared<DriverSpace>(log, 0), 1),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("lines of 0")));
  EXPECT_THAT(Buffer::Allocate(HostMemory(), kMax),
              StatusIs(StatusCode::kResourceExhausted));
  EXPECT_THAT(
      Buffer::Allocate(*SimMemory::Create({.capacity_bytes = 128}), 192),
      StatusIs(StatusCode::kResourceExhausted,
               AllOf(HasSubstr("192"), HasSubstr("128"), HasSubstr("'sim'"))));
}

TEST(BufferTest, NoBytesNeverReachTheSpace) {
  std::vector<std::string> log;
  {
    Buffer buffer = *Buffer::Allocate(std::make_shared<DriverSpace>(log), 0);
    EXPECT_THAT(buffer.Map(Access::kWrite)->bytes(), IsEmpty());
    STRAKE_EXPECT_OK(buffer.BeginDeviceAccess(Access::kWrite, {1}));
    STRAKE_EXPECT_OK(buffer.Upload({}));
    STRAKE_EXPECT_OK(buffer.Invalidate({.force = true}));
  }
  EXPECT_THAT(log, ElementsAre("destroy"));
}

TEST(BufferTest, ABufferWithNoSpaceReturnsErrors) {
  const Buffer none;
  const auto refused =
      StatusIs(StatusCode::kFailedPrecondition, HasSubstr("moved from"));
  EXPECT_EQ(none.space(), nullptr);
  EXPECT_EQ(none.coherence(), Coherence::kClean);
  EXPECT_THAT(none.Map(Access::kRead), refused);
  EXPECT_THAT(none.BeginDeviceAccess(Access::kRead, {1}), refused);
  EXPECT_THAT(none.SubBuffer({}), refused);
  EXPECT_THAT(none.WriteBack(), refused);
  EXPECT_THAT(none.DeclareHostWrite(), refused);
}

TEST(BufferTest, RefusesRangesOutsideIt) {
  const Buffer buffer = *Buffer::Allocate(HostMemory(), 100);
  for (const ByteRange range :
       {ByteRange{-1, 1}, ByteRange{0, -1}, ByteRange{64, 37},
        ByteRange{101, 0}, ByteRange{kMax, kMax}}) {
    const auto refused = StatusIs(StatusCode::kOutOfRange, HasSubstr("100"));
    EXPECT_THAT(buffer.Map(Access::kRead, range), refused);
    EXPECT_THAT(buffer.BeginDeviceAccess(Access::kRead, range, {1}), refused);
    EXPECT_THAT(buffer.SubBuffer(range), refused);
    EXPECT_THAT(buffer.Invalidate({.range = range}), refused);
    EXPECT_THAT(buffer.DeclareDeviceWrite(range), refused);
  }
}

TEST(BufferTest, AMappingUnmapsOnceAndOutlivesItsBufferAndSpace) {
  std::vector<std::string> log;
  {
    HostMapping mapping =
        *Buffer::Allocate(std::make_shared<DriverSpace>(log), 8)
             ->Map(Access::kWrite);
    HostMapping moved = std::move(mapping);
    moved.mutable_bytes()[7] = std::byte{1};
    EXPECT_THAT(log, ElementsAre("allocate", "begin"));
    STRAKE_EXPECT_OK(moved.Unmap());
    STRAKE_EXPECT_OK(moved.Unmap());
    EXPECT_THAT(moved.bytes(), IsEmpty());
  }
  EXPECT_THAT(log, ElementsAre("allocate", "begin", "end", "free", "destroy"));
}

TEST(BufferTest, ADeviceAccessKeepsTheMemoryAlive) {
  const auto sim = *SimMemory::Create();
  DeviceAccess access =
      *Buffer::Allocate(sim, 8)->BeginDeviceAccess(Access::kWrite, {1});
  EXPECT_EQ(sim->stats().live_allocations, 1);
  access = DeviceAccess();
  EXPECT_EQ(sim->stats().live_allocations, 0);
}

TEST(BufferTest, TransfersWorkInEveryKindOfSpace) {
  std::vector<std::string> log;
  const std::vector<std::shared_ptr<MemorySpace>> spaces = {
      HostMemory(), std::make_shared<DriverSpace>(log), *SimMemory::Create(),
      *SimMemory::Create({.kind = MemoryKind::kDevice})};
  for (const auto& space : spaces) {
    const Buffer whole = *Buffer::Allocate(space, 128);
    const Buffer part = *whole.SubBuffer({64, 8});
    const std::array<char, 3> in = {'a', 'b', 'c'};
    std::array<char, 2> out = {};
    STRAKE_EXPECT_OK(part.Upload(std::as_bytes(std::span(in)), 2));
    STRAKE_EXPECT_OK(
        whole.Download(std::as_writable_bytes(std::span(out)), 67));
    EXPECT_THAT(out, ElementsAre('b', 'c'));
  }
  EXPECT_THAT(
      Buffer::Allocate(spaces.back(), 1)->Map(Access::kRead),
      StatusIs(StatusCode::kFailedPrecondition, HasSubstr("cannot map")));
}

TEST(BufferTest, AFailingSpaceLeavesTheStateRight) {
  std::vector<std::string> log;
  const auto space = std::make_shared<DriverSpace>(log);
  const Buffer buffer = *Buffer::Allocate(space, 8);
  const auto lost = StatusIs(StatusCode::kInternal, HasSubstr("device lost"));

  space->failure = absl::InternalError("device lost");
  EXPECT_THAT(buffer.Map(Access::kWrite), lost);
  EXPECT_EQ(buffer.coherence(), Coherence::kClean);

  space->failure = absl::OkStatus();
  STRAKE_ASSERT_OK_AND_ASSIGN(HostMapping mapping, buffer.Map(Access::kWrite));
  space->failure = absl::InternalError("device lost");
  EXPECT_THAT(mapping.Unmap(), lost);
  EXPECT_THAT(buffer.BeginDeviceAccess(Access::kRead, {1}), lost);
  EXPECT_EQ(buffer.coherence(), Coherence::kHostDirty);

  space->failure = absl::OkStatus();
  STRAKE_EXPECT_OK(buffer.BeginDeviceAccess(Access::kWrite, {1}));
}

TEST(BufferTest, ReadOnlyRefusesEveryWrite) {
  const std::array<std::byte, 4> bytes = {};
  const Buffer writable = *Buffer::Allocate(HostMemory(), 4);
  for (const Buffer& buffer : {*Buffer::WrapHost(bytes), writable.AsReadOnly(),
                               *writable.AsReadOnly().SubBuffer({0, 4})}) {
    const auto refused = StatusIs(StatusCode::kPermissionDenied);
    EXPECT_THAT(buffer.Map(Access::kWrite), refused);
    EXPECT_THAT(buffer.BeginDeviceAccess(Access::kReadWrite, {1}), refused);
    EXPECT_THAT(buffer.Upload(bytes), refused);
    EXPECT_THAT(buffer.Map(Access::kRead)->mutable_bytes(), IsEmpty());
  }
  STRAKE_EXPECT_OK(writable.Upload(bytes));
}

TEST(BufferTest, WrapsAContainerAsWritableUnlessItIsConst) {
  std::vector<std::byte> vector(4);
  std::array<std::byte, 4> array = {};
  std::byte plain[4] = {};
  for (const auto& buffer :
       {Buffer::WrapHost(vector), Buffer::WrapHost(array),
        Buffer::WrapHost(plain), Buffer::WrapHost(std::span(array)),
        Buffer::WrapHost({vector.data(), vector.size()})}) {
    EXPECT_FALSE(buffer->read_only());
    EXPECT_EQ(buffer->byte_size(), 4);
  }
  EXPECT_EQ(Buffer::WrapHost(vector)->handle(), vector.data());
  EXPECT_TRUE(Buffer::WrapHost(std::as_const(vector))->read_only());
  EXPECT_TRUE(Buffer::WrapHost(std::as_const(plain))->read_only());
}

TEST(BufferTest, SubBuffersStartOnALineAndKeepTheWholeAlive) {
  const auto sim = *SimMemory::Create({.line_bytes = 32});
  Buffer whole = *Buffer::Allocate(sim, 256);
  const uint64_t address = *whole.device_address();
  EXPECT_THAT(whole.SubBuffer({48, 16}),
              StatusIs(StatusCode::kInvalidArgument,
                       AllOf(HasSubstr("48"), HasSubstr("32"))));

  const Buffer part = *whole.SubBuffer({64, 100})->SubBuffer({32, 5});
  EXPECT_TRUE(part.SharesAllocationWith(whole));
  whole = Buffer();
  EXPECT_EQ(part.handle_offset(), 96);
  EXPECT_EQ(part.device_address(), address + 96);
  EXPECT_EQ(sim->stats().live_allocations, 1);
}

TEST(BufferTest, TheDeleterRunsOnceAfterTheLastUse) {
  std::array<std::byte, 4> bytes = {};
  int calls = 0;
  Buffer buffer = *Buffer::WrapHost(std::span<std::byte>(bytes),
                                    {.deleter = [&] { ++calls; }});
  Buffer copy = buffer;
  HostMapping mapping = *buffer.Map(Access::kWrite);
  buffer = copy = Buffer();
  mapping.mutable_bytes()[1] = std::byte{9};
  EXPECT_EQ(calls, 0);
  mapping = {};
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(bytes[1], std::byte{9});
}

TEST(BufferTest, TheDeleterRunsOnceWhenCreationFails) {
  std::vector<std::string> log;
  const auto driver = std::make_shared<DriverSpace>(log);
  driver->failure = absl::InvalidArgumentError("not mine");
  int calls = 0;
  const auto counted = [&](uint64_t address = 0) {
    return WrapOptions{.deleter = [&] { ++calls; }, .device_address = address};
  };
  const auto expect_failure = [&](const absl::StatusOr<Buffer>& result,
                                  const char* reason) {
    EXPECT_THAT(result,
                StatusIs(StatusCode::kInvalidArgument, HasSubstr(reason)));
    EXPECT_EQ(std::exchange(calls, 0), 1) << reason;
  };
  expect_failure(Buffer::Wrap(nullptr, &calls, 4, counted()), "space is null");
  expect_failure(Buffer::Wrap(HostMemory(), &calls, -4, counted()), "-4");
  expect_failure(Buffer::Wrap(HostMemory(), nullptr, 4, counted()), "pointer");
  expect_failure(Buffer::Wrap(driver, nullptr, 6, counted()), "whole lines");
  expect_failure(Buffer::Wrap(driver, nullptr, 8, counted(0x102)), "0x102");
  expect_failure(Buffer::Import(nullptr, {}, counted()), "space is null");
  expect_failure(Buffer::Import(driver, {.byte_size = 8}, counted()), "mine");

  driver->failure = absl::OkStatus();
  STRAKE_EXPECT_OK(Buffer::Import(driver, {.byte_size = 8}, counted()));
  EXPECT_EQ(calls, 1);
  EXPECT_THAT(log, ElementsAre("allocate", "free"));
}

TEST(BufferTest, AnImportIsFreedBeforeItsDeleterAndItsSpace) {
  std::vector<std::string> log;
  EXPECT_EQ(Buffer::Import(std::make_shared<DriverSpace>(log), {.byte_size = 8},
                           {.deleter = [&] { log.emplace_back("deleter"); },
                            .device_address = 0x1000})
                ->device_address(),
            0x1000);
  EXPECT_THAT(log, ElementsAre("allocate", "free", "deleter", "destroy"));
}

TEST(BufferTest, ReadOnlyMemoryMakesAReadOnlyImport) {
  int value = 0;
  EXPECT_TRUE(
      Buffer::Import(HostMemory(),
                     {.pointer = &value, .byte_size = 4, .read_only = true})
          ->read_only());
}

TEST(BufferTest, HostMemoryImportsOnlyPointers) {
  int value = 0;
  EXPECT_EQ(Buffer::Import(HostMemory(), {.pointer = &value, .byte_size = 4})
                ->handle(),
            &value);
  EXPECT_THAT(
      Buffer::Import(HostMemory(), {.type = ExternalMemory::Type::kDriverObject,
                                    .byte_size = 4}),
      StatusIs(StatusCode::kUnimplemented));
}

}  // namespace
}  // namespace strake

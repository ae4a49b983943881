// A device's memory, with no kernel involved.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/config.h"
#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/checks.h"
#include "strake/backends/conformance/witness.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::conformance {
namespace {

constexpr const char* kHostMemory = "the device uses the host's memory";

absl::Status Allocate(Context& context) {
  std::vector<Witness> live;
  for (const int64_t size : {1, 1, 63, 64, 65, 4095, 4096, 4097, 300'001}) {
    STRAKE_ASSIGN_OR_RETURN(
        live.emplace_back(),
        Witness::Allocate(context.memory(), size, live.size()));
  }
  for (const Witness& witness : live) {
    STRAKE_RETURN_IF_ERROR(witness.Verify("with several buffers live"));
  }
  return absl::OkStatus();
}

absl::Status Alignment(Context& context) {
  std::vector<Buffer> live;  // So that each round gets another address.
  for (int round = 0; round < 4; ++round) {
    for (const int64_t alignment : {64, 256, 4096}) {
      STRAKE_ASSIGN_OR_RETURN(
          const Buffer& buffer = live.emplace_back(),
          Buffer::Allocate(context.memory(), 100, {.alignment = alignment}));
      const std::optional<uint64_t> address = buffer.device_address();
      if (!address) return context.Skip("the device has no addresses");
      if (*address % std::max(alignment, context.memory()->line_bytes()) != 0) {
        return Fault("a buffer lies at 0x", absl::Hex(*address),
                     ", expected a multiple of ", alignment);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Ranges(Context& context) {
  STRAKE_ASSIGN_OR_RETURN(Witness witness,
                          Witness::Allocate(context.memory(), 9001, 0));
  for (const ByteRange range :
       {ByteRange{0, 1}, {1, 62}, {63, 2}, {4090, 4100}, {9000, 1}}) {
    const std::string where =
        absl::StrCat(range.size, " bytes at offset ", range.offset);
    STRAKE_RETURN_IF_ERROR(witness.Write(range, range.offset + 1));
    STRAKE_RETURN_IF_ERROR(witness.Verify("after writing " + where));
    STRAKE_RETURN_IF_ERROR(witness.Verify(range, "reading " + where));
  }
  return absl::OkStatus();
}

absl::Status Mappings(Context& context) {
  if (context.memory()->kind() == MemoryKind::kDevice) {
    return context.Skip("the host cannot map the device's memory");
  }
  constexpr int64_t kHalf = 1000;
  STRAKE_ASSIGN_OR_RETURN(Witness witness,
                          Witness::Allocate(context.memory(), 2 * kHalf, 0));
  const Buffer& buffer = witness.buffer;

  STRAKE_ASSIGN_OR_RETURN(HostMapping low,
                          buffer.Map(Access::kWrite, {0, kHalf}));
  STRAKE_ASSIGN_OR_RETURN(HostMapping high,
                          buffer.Map(Access::kReadWrite, {kHalf, kHalf}));
  std::ranges::copy(witness.Plan({10, 20}, 1), &low.mutable_bytes()[10]);
  STRAKE_RETURN_IF_ERROR(low.Unmap());
  std::ranges::copy(witness.Plan({kHalf, 20}, 2), high.mutable_bytes().data());
  STRAKE_RETURN_IF_ERROR(high.Unmap());
  STRAKE_RETURN_IF_ERROR(
      witness.Verify("after two live mappings were each written in part"));

  STRAKE_ASSIGN_OR_RETURN(HostMapping first, buffer.Map(Access::kRead));
  STRAKE_ASSIGN_OR_RETURN(HostMapping second, buffer.Map(Access::kRead));
  STRAKE_RETURN_IF_ERROR(first.Unmap());
  STRAKE_RETURN_IF_ERROR(ExpectBytes(second.bytes(), witness.expected,
                                     "after another mapping had ended"));
  return second.Unmap();
}

absl::Status Copy(Context& context) {
  STRAKE_ASSIGN_OR_RETURN(Witness from,
                          Witness::Allocate(context.memory(), 5000, 1));
  STRAKE_ASSIGN_OR_RETURN(Witness to,
                          Witness::Allocate(context.memory(), 5000, 2));
  const absl::Status copied = CopyOnDevice(from, {3, 4001}, to, 130);
  if (absl::IsUnimplemented(copied)) {
    return context.Skip("the device has no copy of its own");
  }
  STRAKE_RETURN_IF_ERROR(copied);
  STRAKE_RETURN_IF_ERROR(to.Verify("after a copy to another buffer"));
  STRAKE_RETURN_IF_ERROR(CopyOnDevice(from, {3000, 999}, from, 1));
  return from.Verify("after a copy within one buffer");
}

// Whether the space takes `memory`, whose bytes are `owned`.
absl::StatusOr<bool> CheckImport(Context& context, const ExternalMemory& memory,
                                 std::span<std::byte> owned) {
  Witness witness = {.expected = Pattern(memory.byte_size, 1)};
  std::ranges::copy(witness.expected, owned.begin());
  absl::StatusOr<Buffer> buffer = Buffer::Import(
      context.memory(), memory, {.coherence = Coherence::kHostDirty});
  if (absl::IsUnimplemented(buffer.status())) return false;
  STRAKE_ASSIGN_OR_RETURN(witness.buffer, std::move(buffer));
  STRAKE_RETURN_IF_ERROR(witness.Verify("after an import"));
  STRAKE_RETURN_IF_ERROR(witness.Write({100, 1000}, 2));
  witness.buffer = Buffer();
  STRAKE_RETURN_IF_ERROR(ExpectBytes(
      owned, witness.expected, "in the owner's memory, after a write to it"));
  return true;
}

// Whether the space takes a read-only view of `file`, whose bytes are `owned`.
// The view is private, so a store does not crash: it parts the page from the
// file.
absl::StatusOr<bool> CheckReadOnlyImport(Context& context, int file,
                                         std::span<std::byte> owned) {
  if (context.device().info().abi_minor == 0) return false;  // It is not told.
  const int64_t size = std::ssize(owned);
  void* view =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
  if (view == MAP_FAILED) return absl::ErrnoToStatus(errno, "mmap");
  const absl::Cleanup unmap = [&] { munmap(view, size); };
  absl::StatusOr<Buffer> buffer =
      Buffer::Import(context.memory(),
                     {.pointer = view, .byte_size = size, .read_only = true});
  if (absl::IsUnimplemented(buffer.status())) return false;
  Witness witness = {.expected = Bytes(size)};
  STRAKE_ASSIGN_OR_RETURN(witness.buffer, std::move(buffer));
  std::ranges::copy(witness.Plan({0, size}, 3), owned.begin());
  STRAKE_RETURN_IF_ERROR(witness.buffer.DeclareHostWrite());
  STRAKE_RETURN_IF_ERROR(witness.Verify("after its owner wrote to it"));
  STRAKE_RETURN_IF_ERROR(witness.buffer.Invalidate({.force = true}));
  witness.buffer = Buffer();

  std::ranges::copy(Pattern(size, 4), owned.begin());
  if (!std::ranges::equal(owned,
                          std::span(static_cast<std::byte*>(view), size))) {
    return Fault(
        "the plugin stored to it, which crashes on write-protected pages");
  }
  return true;
}

absl::Status Import(Context& context) {
  if (context.memory()->kind() == MemoryKind::kHost) {
    return context.Skip(kHostMemory);
  }
  constexpr int64_t kSize = 64 << 10;
  const int file = memfd_create("conformance", MFD_CLOEXEC);
  if (file < 0) return absl::ErrnoToStatus(errno, "memfd_create");
  const absl::Cleanup close_file = [&] { close(file); };
  if (ftruncate(file, kSize) != 0) return absl::ErrnoToStatus(errno, "memfd");
  void* pages =
      mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (pages == MAP_FAILED) return absl::ErrnoToStatus(errno, "mmap");
  const absl::Cleanup unmap = [&] { munmap(pages, kSize); };

  using Type = ExternalMemory::Type;
  std::vector<const char*> taken;
  for (const auto& [memory, name] :
       {std::pair<ExternalMemory, const char*>{
            {Type::kHostPointer, pages, -1, kSize}, "a host address"},
        {{Type::kFileDescriptor, nullptr, file, kSize}, "a memfd"}}) {
    context.Step(absl::StrCat("importing ", name));
    const absl::StatusOr<bool> imported =
        CheckImport(context, memory, {static_cast<std::byte*>(pages), kSize});
    STRAKE_RETURN_IF_ERROR(WithContext(imported.status(), name));
    if (*imported) taken.push_back(name);
  }
  context.Step("importing read-only memory");
  const absl::StatusOr<bool> imported = CheckReadOnlyImport(
      context, file, {static_cast<std::byte*>(pages), kSize});
  STRAKE_RETURN_IF_ERROR(WithContext(imported.status(), "a read-only import"));
  if (*imported) taken.push_back("read-only memory");
  if (taken.empty()) {
    return context.Skip("the device imports no host address and no memfd");
  }
  return context.Pass(absl::StrJoin(taken, " and "));
}

absl::Status Exhaustion(Context& context) {
  if (context.memory()->kind() == MemoryKind::kHost) {
    return context.Skip(kHostMemory);
  }
  // Cut to 32 bits, the size would be one that fits.
  constexpr int64_t kTooMuch = (int64_t{1} << 60) + 4096;
  STRAKE_RETURN_IF_ERROR(WithContext(
      ExpectRefusal(Buffer::Allocate(context.memory(), kTooMuch).status(),
                    absl::StatusCode::kResourceExhausted),
      "allocating an exabyte"));
  STRAKE_ASSIGN_OR_RETURN(const Witness witness,
                          Witness::Allocate(context.memory(), 100, 0));
  return witness.Verify("after a failed allocation");
}

// Empty without /proc, and under the sanitizers, which hold on to freed memory.
std::optional<int64_t> ResidentBytes() {
#if !defined(ABSL_HAVE_ADDRESS_SANITIZER) && \
    !defined(ABSL_HAVE_THREAD_SANITIZER)
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  if (std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages) {
    return resident_pages * sysconf(_SC_PAGESIZE);
  }
#endif
  return std::nullopt;
}

// A leak shows as a small device that fills up, or as a process that grows.
absl::Status Free(Context& context) {
  if (context.memory()->kind() == MemoryKind::kHost) {
    return context.Skip(kHostMemory);
  }
  constexpr int kRounds = 64;
  int64_t size = 256 << 10;
  if (const int64_t capacity = context.device().info().memory_bytes;
      capacity > 0) {
    size = std::clamp<int64_t>(capacity / 4, 1, size);
  }
  const Bytes bytes = Pattern(size, 0);
  std::optional<int64_t> before;
  // The first half lets a driver's pools settle.
  for (int round = 0; round < 2 * kRounds; ++round) {
    if (round == kRounds) before = ResidentBytes();
    const absl::StatusOr<Buffer> buffer =
        Buffer::Allocate(context.memory(), size);
    STRAKE_RETURN_IF_ERROR(
        WithContext(buffer.status(),
                    absl::StrCat("after ", round, " buffers had been freed")));
    STRAKE_RETURN_IF_ERROR(buffer->Upload(bytes));
  }
  const std::optional<int64_t> after = ResidentBytes();
  if (!before || !after) {
    return context.Pass("the process's size was not measured");
  }
  // A process grows by whole pages, which may be huge ones.
  constexpr int64_t kNoiseBytes = 4 << 20;
  if (const int64_t growth = *after - *before;
      growth > std::max(kRounds * size * 3 / 4, kNoiseBytes)) {
    return Fault("the process grew by ", growth, " bytes while ", kRounds,
                 " buffers of ", size, " were allocated and freed");
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Check> MemoryChecks() {
  return {{"memory/allocate", Allocate},
          {"memory/alignment", Alignment},
          {"memory/ranges", Ranges},
          {"memory/mappings", Mappings},
          {"memory/copy", Copy},
          {"memory/import", Import},
          {"memory/exhaustion", Exhaustion},
          {"memory/free", Free}};
}

}  // namespace strake::conformance

#include "strake/backends/conformance/witness.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/conformance/check.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::conformance {

Bytes Pattern(int64_t byte_size, uint64_t seed) {
  std::mt19937_64 random(seed);
  Bytes bytes(byte_size);
  uint64_t word = 0;
  for (int64_t i = 0; i < byte_size; ++i) {
    word = i % 8 == 0 ? random() : word >> 8;
    bytes[i] = static_cast<std::byte>(word & 0xFF);
  }
  return bytes;
}

absl::Status ExpectBytes(std::span<const std::byte> actual,
                         std::span<const std::byte> expected,
                         std::string_view when) {
  const auto [found, wanted] = std::ranges::mismatch(actual, expected);
  if (found == actual.end()) return absl::OkStatus();
  return Fault(when, ", byte ", found - actual.begin(), " of ", actual.size(),
               " is ", std::to_integer<int>(*found), ", expected ",
               std::to_integer<int>(*wanted));
}

absl::StatusOr<Witness> Witness::Allocate(std::shared_ptr<MemorySpace> space,
                                          int64_t byte_size, uint64_t seed,
                                          const AllocateOptions& options) {
  Witness witness = {.expected = Pattern(byte_size, seed)};
  STRAKE_ASSIGN_OR_RETURN(
      witness.buffer, Buffer::Allocate(std::move(space), byte_size, options));
  STRAKE_RETURN_IF_ERROR(witness.buffer.Upload(witness.expected));
  return witness;
}

std::span<const std::byte> Witness::Plan(ByteRange range, uint64_t seed) {
  const std::span part = std::span(expected).subspan(range.offset, range.size);
  std::ranges::copy(Pattern(range.size, seed), part.begin());
  return part;
}

absl::Status Witness::Write(ByteRange range, uint64_t seed) {
  return buffer.Upload(Plan(range, seed), range.offset);
}

absl::Status Witness::Verify(ByteRange range, std::string_view when) const {
  Bytes actual(range.size);
  STRAKE_RETURN_IF_ERROR(buffer.Download(actual, range.offset));
  return ExpectBytes(
      actual, std::span(expected).subspan(range.offset, range.size), when);
}

absl::Status CopyOnDevice(const Witness& from, ByteRange range, Witness& to,
                          int64_t to_offset) {
  const QueuePosition position = {.queue = 1};
  STRAKE_ASSIGN_OR_RETURN(
      const DeviceAccess read,
      from.buffer.BeginDeviceAccess(Access::kRead, range, position));
  STRAKE_ASSIGN_OR_RETURN(
      const DeviceAccess write,
      to.buffer.BeginDeviceAccess(Access::kWrite, {to_offset, range.size},
                                  position));
  STRAKE_RETURN_IF_ERROR(from.buffer.space()->CopyOnDevice(
      from.buffer.handle(), range, to.buffer.handle(), to_offset));
  std::copy_n(from.expected.begin() + range.offset, range.size,
              to.expected.begin() + to_offset);
  return absl::OkStatus();
}

}  // namespace strake::conformance

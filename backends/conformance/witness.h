// A device buffer together with the bytes that it should hold.

#ifndef STRAKE_BACKENDS_CONFORMANCE_WITNESS_H_
#define STRAKE_BACKENDS_CONFORMANCE_WITNESS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/memory.h"

namespace strake::conformance {

using Bytes = std::vector<std::byte>;

// The same for one seed, and with no period that a wrong offset could match.
Bytes Pattern(int64_t byte_size, uint64_t seed);

// A fault that begins with `when` and names the first difference.
// Requires: equal sizes.
absl::Status ExpectBytes(std::span<const std::byte> actual,
                         std::span<const std::byte> expected,
                         std::string_view when);

struct Witness {
  // Filled with a pattern.
  static absl::StatusOr<Witness> Allocate(std::shared_ptr<MemorySpace> space,
                                          int64_t byte_size, uint64_t seed,
                                          const AllocateOptions& options = {});

  // Records a new pattern for `range`, which the caller then writes.
  std::span<const std::byte> Plan(ByteRange range, uint64_t seed);

  // Plan(), and writes it from the host.
  absl::Status Write(ByteRange range, uint64_t seed);

  // Reads the buffer from the host, and compares.
  absl::Status Verify(ByteRange range, std::string_view when) const;
  absl::Status Verify(std::string_view when) const {
    return Verify({0, buffer.byte_size()}, when);
  }

  Buffer buffer;
  Bytes expected;
};

// The space's own copy, as a declared device access; Unimplemented if it has
// none.
absl::Status CopyOnDevice(const Witness& from, ByteRange range, Witness& to,
                          int64_t to_offset);

}  // namespace strake::conformance

#endif  // STRAKE_BACKENDS_CONFORMANCE_WITNESS_H_

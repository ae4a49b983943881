// The bytes of one file of the kernel cache. Integers are little-endian.
//
//   Offset  Bytes  Field
//   0       8      "STRAKEKC"
//   8       8      Format version, 1
//   16      8      Checksum: Fingerprinter over the key, then the binary
//   24      8      Key size, K
//   32      8      Binary size, B
//   40      K      Key
//   40 + K  B      Binary, to the end of the file
//
// Any change takes a new version. The first two fields stay in every version.

#ifndef STRAKE_RUNTIME_INTERNAL_CACHE_ENTRY_H_
#define STRAKE_RUNTIME_INTERNAL_CACHE_ENTRY_H_

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"

namespace strake::cache_internal {

inline constexpr std::string_view kEntryMagic = "STRAKEKC";
inline constexpr size_t kEntryHeaderBytes = 40;

// A view of an entry's content.
struct CacheEntry {
  std::string_view key;
  std::span<const std::byte> binary;
};

// What comes before the key and the binary.
std::array<std::byte, kEntryHeaderBytes> EncodeEntryHeader(
    const CacheEntry& entry);

// Takes any bytes, and points into them. Returns DataLoss unless they are
// exactly what this version writes for some entry.
absl::StatusOr<CacheEntry> DecodeEntry(std::span<const std::byte> file);

}  // namespace strake::cache_internal

#endif  // STRAKE_RUNTIME_INTERNAL_CACHE_ENTRY_H_

#include "strake/runtime/internal/cache_entry.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/fingerprint.h"

namespace strake::cache_internal {
namespace {

constexpr uint64_t kFormatVersion = 1;

// Offsets in the header.
constexpr size_t kVersion = 8;
constexpr size_t kChecksum = 16;
constexpr size_t kKeySize = 24;
constexpr size_t kBinarySize = 32;

void WriteField(std::span<std::byte> header, size_t offset, uint64_t value) {
  for (size_t i = 0; i < sizeof(value); ++i) {
    header[offset + i] = static_cast<std::byte>(value >> (8 * i));
  }
}

uint64_t ReadField(std::span<const std::byte> header, size_t offset) {
  uint64_t value = 0;
  for (size_t i = 0; i < sizeof(value); ++i) {
    value |= std::to_integer<uint64_t>(header[offset + i]) << (8 * i);
  }
  return value;
}

uint64_t Checksum(const CacheEntry& entry) {
  return Fingerprinter().AddText(entry.key).AddBytes(entry.binary).Finish();
}

}  // namespace

std::array<std::byte, kEntryHeaderBytes> EncodeEntryHeader(
    const CacheEntry& entry) {
  std::array<std::byte, kEntryHeaderBytes> header = {};
  std::memcpy(header.data(), kEntryMagic.data(), kEntryMagic.size());
  WriteField(header, kVersion, kFormatVersion);
  WriteField(header, kChecksum, Checksum(entry));
  WriteField(header, kKeySize, entry.key.size());
  WriteField(header, kBinarySize, entry.binary.size());
  return header;
}

absl::StatusOr<CacheEntry> DecodeEntry(std::span<const std::byte> file) {
  if (file.size() < kEntryHeaderBytes) {
    return absl::DataLossError(absl::StrCat("the entry has ", file.size(),
                                            " bytes, expected at least ",
                                            kEntryHeaderBytes));
  }
  if (std::memcmp(file.data(), kEntryMagic.data(), kEntryMagic.size()) != 0) {
    return absl::DataLossError("not a kernel cache entry");
  }
  if (const uint64_t version = ReadField(file, kVersion);
      version != kFormatVersion) {
    return absl::DataLossError(absl::StrCat("the entry has format version ",
                                            version, ", expected ",
                                            kFormatVersion));
  }

  const std::span<const std::byte> body = file.subspan(kEntryHeaderBytes);
  const uint64_t key_size = ReadField(file, kKeySize);
  const uint64_t binary_size = ReadField(file, kBinarySize);
  if (key_size > body.size() || binary_size != body.size() - key_size) {
    return absl::DataLossError(absl::StrCat(
        "the entry has ", body.size(), " bytes after its header, expected ",
        key_size, " of key and ", binary_size, " of binary"));
  }
  const CacheEntry entry = {
      .key = {reinterpret_cast<const char*>(body.data()), key_size},
      .binary = body.subspan(key_size)};
  if (Checksum(entry) != ReadField(file, kChecksum)) {
    return absl::DataLossError("the entry does not match its checksum");
  }
  return entry;
}

}  // namespace strake::cache_internal

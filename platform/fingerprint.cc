// XXH3's output has been frozen since xxHash 0.8.0. A Fingerprinter hashes each
// field with the hash so far as the seed, which keeps the fields apart without
// a buffer.

#include "strake/platform/fingerprint.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "xxhash.h"

namespace strake {

uint64_t Fingerprint(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

uint64_t Fingerprint(std::string_view text) {
  return Fingerprint(std::as_bytes(std::span(text)));
}

std::string FingerprintToHex(uint64_t fingerprint) {
  return absl::StrCat(absl::Hex(fingerprint, absl::kZeroPad16));
}

Fingerprinter& Fingerprinter::AddBytes(std::span<const std::byte> bytes) {
  state_ = XXH3_64bits_withSeed(bytes.data(), bytes.size(), state_);
  return *this;
}

Fingerprinter& Fingerprinter::AddText(std::string_view text) {
  return AddBytes(std::as_bytes(std::span(text)));
}

Fingerprinter& Fingerprinter::AddInteger(int64_t value) {
  std::array<std::byte, sizeof value> little_endian;
  for (size_t i = 0; i < little_endian.size(); ++i) {
    little_endian[i] = static_cast<std::byte>(value >> (8 * i));
  }
  return AddBytes(little_endian);
}

}  // namespace strake

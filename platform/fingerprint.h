// A 64-bit hash that is the same in every process, on every machine and in
// every release, so it may be stored. It is XXH3, and no defence against an
// attacker who chooses the input.
//
//   uint64_t of_bytes = Fingerprint(text);
//   uint64_t of_fields = Fingerprinter().AddText(name).AddInteger(3).Finish();

#ifndef STRAKE_PLATFORM_FINGERPRINT_H_
#define STRAKE_PLATFORM_FINGERPRINT_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace strake {

uint64_t Fingerprint(std::span<const std::byte> bytes);
uint64_t Fingerprint(std::string_view text);

// Sixteen lower-case hexadecimal digits.
std::string FingerprintToHex(uint64_t fingerprint);

// Hashes a sequence of fields. Their order and boundaries count: ("ab", "c")
// differs from ("a", "bc"). Never allocates.
class Fingerprinter {
 public:
  Fingerprinter& AddBytes(std::span<const std::byte> bytes);
  Fingerprinter& AddText(std::string_view text);
  Fingerprinter& AddInteger(int64_t value);

  // The fingerprint of the fields so far. More may be added afterwards.
  uint64_t Finish() const { return state_; }

 private:
  uint64_t state_ = 0;
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_FINGERPRINT_H_

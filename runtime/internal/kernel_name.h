// Hashing and comparing kernel names.
//
// Names are long and vary in length, so general-purpose functions spend much of
// a lookup on mispredicted branches over that length. These read any name of 32
// to 128 bytes as four 32-byte windows, which overlap as far as they must, and
// so run the same instructions for all. Every byte counts. Other lengths go to
// the general-purpose functions.

#ifndef STRAKE_RUNTIME_INTERNAL_KERNEL_NAME_H_
#define STRAKE_RUNTIME_INTERNAL_KERNEL_NAME_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "absl/hash/hash.h"
#include "absl/numeric/int128.h"

namespace strake::registry_internal {

inline constexpr size_t kWindowBytes = 32;

constexpr bool FitsWindows(size_t size) {
  return size >= kWindowBytes && size <= 4 * kWindowBytes;
}

// Requires: FitsWindows(size).
constexpr size_t WindowOffset(size_t window, size_t size) {
  return std::min(window * kWindowBytes, size - kWindowBytes);
}

template <typename T>
T LoadUnaligned(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

inline uint64_t MultiplyAndFold(uint64_t a, uint64_t b) {
  const absl::uint128 product = absl::uint128(a) * b;
  return absl::Uint128High64(product) ^ absl::Uint128Low64(product);
}

// For tables in memory: the value may differ between processes.
inline size_t HashName(std::string_view name) {
  if (!FitsWindows(name.size())) return absl::HashOf(name);

  // Each word has its own salt, so that its position counts. No salt is valid
  // UTF-8, so no word of text cancels one and makes a product zero.
  constexpr uint64_t kSalts[4][4] = {{0x1a1afe878b33e969, 0x43892dfc254cb865,
                                      0x54f46a6910acff01, 0x78f845f57b3120df},
                                     {0x419521fe0e979cf3, 0xb3de08f9ec983705,
                                      0x4f2e84fcb06dbee1, 0xb85a5cd22959fea3},
                                     {0x58056ed0980dc6ff, 0x2547f19c6bf84915,
                                      0xfaa30fac0e42d43d, 0xcd39e15808606af9},
                                     {0xfb368220216d27a3, 0x69f0441ec9bafe63,
                                      0x9ed2aa0cffd21f09, 0xf5cb2afc741b324d}};
  const auto hash_window = [&](size_t window) {
    const char* bytes = name.data() + WindowOffset(window, name.size());
    const auto word = [&](size_t i) {
      return LoadUnaligned<uint64_t>(bytes + 8 * i) ^ kSalts[window][i];
    };
    return MultiplyAndFold(word(0), word(1)) +
           MultiplyAndFold(word(2), word(3));
  };
  return MultiplyAndFold(name.size() + hash_window(0) + hash_window(1) +
                             hash_window(2) + hash_window(3),
                         kSalts[0][0]);
}

inline bool SameName(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  if (!FitsWindows(a.size())) return a == b;

  using Half = uint64_t __attribute__((vector_size(kWindowBytes / 2)));
  const auto compare_window = [&](size_t window) {
    const size_t offset = WindowOffset(window, a.size());
    const auto compare_half = [&](size_t at) {
      return LoadUnaligned<Half>(a.data() + at) ^
             LoadUnaligned<Half>(b.data() + at);
    };
    return compare_half(offset) | compare_half(offset + sizeof(Half));
  };
  const Half difference = compare_window(0) | compare_window(1) |
                          compare_window(2) | compare_window(3);
  return (difference[0] | difference[1]) == 0;
}

}  // namespace strake::registry_internal

#endif  // STRAKE_RUNTIME_INTERNAL_KERNEL_NAME_H_

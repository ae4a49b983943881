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
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "absl/hash/hash.h"
#include "absl/numeric/int128.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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

// Half a window, as one SIMD register.
inline constexpr size_t kHalfBytes = kWindowBytes / 2;
using Half = uint64_t __attribute__((vector_size(kHalfBytes)));

// In each lane, the low 32 bits times the high 32.
inline Half MultiplyHalves(Half words) {
#ifdef __SSE2__
  // Compilers do not find this instruction by themselves.
  const auto lanes = std::bit_cast<__m128i>(words);
  return std::bit_cast<Half>(
      _mm_mul_epu32(lanes, _mm_shuffle_epi32(lanes, _MM_SHUFFLE(2, 3, 0, 1))));
#else
  return (words & 0xFFFFFFFF) * (words >> 32);
#endif
}

// Each word has its own salt, so that its position counts. Every four bytes of
// salt have an 0xFF, so no UTF-8 text cancels them and makes a product zero.
inline constexpr Half kSalts[8] = {
    {0xffb7584aff65b1f5, 0xff613e30fff16adf},
    {0xff27c4d1ff86bbc4, 0xff2feb89ff4c343c},
    {0xffce6f44ffd4d57b, 0xffe51061ff11d8a3},
    {0xff2e7696ffcecc1b, 0xffbf992dffe9c616},
    {0xffe42c82ff072e8c, 0xffb06ce6ff41c7a8},
    {0xffca828dfff4b3b2, 0xff810e76ffc9d286},
    {0xff647159ff24c985, 0xff221a58ff8a05a6},
    {0xff2e3d43ff04e52d, 0xff447e35ffb6d8fe},
};

// For tables in memory: the value may differ between processes.
//
// Two sums of products, as in the NH hash, mixed by one wide multiplication.
// The sums run in the vector unit, which leaves the integer unit free to start
// on the next lookup while this one waits for memory.
inline size_t HashName(std::string_view name) {
  if (!FitsWindows(name.size())) return absl::HashOf(name);

  const auto sum_window = [&](size_t window) {
    const char* bytes = name.data() + WindowOffset(window, name.size());
    return MultiplyHalves(LoadUnaligned<Half>(bytes) ^ kSalts[2 * window]) +
           MultiplyHalves(LoadUnaligned<Half>(bytes + kHalfBytes) ^
                          kSalts[2 * window + 1]);
  };
  const Half sums =
      sum_window(0) + sum_window(1) + sum_window(2) + sum_window(3);
  const absl::uint128 product =
      absl::uint128(sums[0]) * (sums[1] + name.size());
  return absl::Uint128High64(product) ^ absl::Uint128Low64(product);
}

inline bool SameName(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  if (!FitsWindows(a.size())) return a == b;

  const auto compare_window = [&](size_t window) {
    const size_t offset = WindowOffset(window, a.size());
    const auto compare_half = [&](size_t at) {
      return LoadUnaligned<Half>(a.data() + at) ^
             LoadUnaligned<Half>(b.data() + at);
    };
    return compare_half(offset) | compare_half(offset + kHalfBytes);
  };
  const Half difference = compare_window(0) | compare_window(1) |
                          compare_window(2) | compare_window(3);
  return (difference[0] | difference[1]) == 0;
}

}  // namespace strake::registry_internal

#endif  // STRAKE_RUNTIME_INTERNAL_KERNEL_NAME_H_

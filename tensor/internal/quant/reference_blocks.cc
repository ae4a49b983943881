// ggml's blocks, with its own order of operations.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/tensor/internal/quant/reference.h"
#include "strake/tensor/quantized_blocks.h"

namespace strake::quant_internal {
namespace {

using enum GgufType;

constexpr int kDoubledCodes[] = {0, 1,  2,  3,  4,  6,  8,  12,
                                 0, -1, -2, -3, -4, -6, -8, -12};

int NearestMxfp4(float value, float half_scale) {
  // Beyond the largest code, errors round to the same number.
  value = std::clamp(value, -12 * half_scale, 12 * half_scale);
  const auto error = [&](int code) {
    return std::abs(kDoubledCodes[code] * half_scale - value);
  };
  int best = 0;
  for (int code = 1; code < 16; ++code) {
    if (error(code) < error(best)) best = code;
  }
  return best;
}

}  // namespace

float ReferenceBlockValue(GgufType type, const std::byte* block, int index) {
  const int i = index;
  const auto bits = [&](int byte, int first, int count) {
    return static_cast<int>(block[byte]) >> first & ((1 << count) - 1);
  };
  const auto f16 = [&](int byte) {
    return ToFloat(DType::kF16, LoadElement(DType::kF16, block + byte, 0));
  };
  const auto s8 = [&](int byte) { return static_cast<int8_t>(block[byte]); };
  const auto nibble = [&](int byte) {
    return bits(byte + i % 16, i / 16 * 4, 4);
  };
  const auto five = [&](int byte) {
    return nibble(byte + 4) + 16 * bits(byte + i / 8, i % 8, 1);
  };
  const int run = i / 32;
  const int group = i / 16;
  const auto two = [&](int byte) {
    return bits(byte + i / 128 * 32 + i % 32, run % 4 * 2, 2);
  };
  // Q4_K's scale if `which` is 0, and its minimum if 1.
  const auto six = [&](int which) {
    const int byte = 4 + 4 * which + run % 4;
    return run < 4 ? bits(byte, 0, 6)
                   : bits(8 + run, 4 * which, 4) + 16 * bits(byte, 6, 2);
  };
  const auto k_nibble = [&](int byte) {
    return bits(byte + i / 64 * 32 + i % 32, run % 2 * 4, 4);
  };
  switch (type) {
    case kQ4_0:
      return (nibble(2) - 8) * f16(0);
    case kQ4_1:
      return nibble(4) * f16(0) + f16(2);
    case kQ5_0:
      return (five(2) - 16) * f16(0);
    case kQ5_1:
      return five(4) * f16(0) + f16(2);
    case kQ8_0:
      return s8(2 + i) * f16(0);
    case kQ2_K:
      return f16(80) * bits(group, 0, 4) * two(16) -
             f16(82) * bits(group, 4, 4);
    case kQ3_K: {
      const int scale = bits(96 + group % 8, group / 8 * 4, 4) +
                        16 * bits(104 + group % 4, group / 4 * 2, 2);
      return f16(108) * (scale - 32) * (two(32) - 4 + 4 * bits(i % 32, run, 1));
    }
    case kQ4_K:
      return f16(0) * six(0) * k_nibble(16) - f16(2) * six(1);
    case kQ5_K:
      return f16(0) * six(0) * (k_nibble(48) + 16 * bits(16 + i % 32, run, 1)) -
             f16(2) * six(1);
    case kQ6_K: {
      const int low = bits(i / 128 * 64 + i % 64, i / 64 % 2 * 4, 4);
      return f16(208) * s8(192 + group) * (low + 16 * two(128) - 32);
    }
    case kMxfp4:
      return kDoubledCodes[nibble(1)] * std::ldexp(1.0f, bits(0, 0, 8) - 128);
  }
  std::abort();
}

void ReferenceWriteBlock(GgufType type, std::span<const float> values,
                         std::byte* block) {
  float extreme = 0;
  for (const float value : values) {
    if (std::abs(value) > std::abs(extreme)) extreme = value;
  }
  const float largest = std::abs(extreme);
  const auto store_nibble = [&](std::byte* codes, int i, int code) {
    StoreElement(DType::kU4, codes, i % 16 * 2 + i / 16, code);
  };
  if (type == kMxfp4) {
    const float power =
        std::floor(static_cast<float>(std::log2(double{largest})));
    const int exponent = std::clamp(power + 125, 0.0f, 253.0f);
    block[0] = static_cast<std::byte>(exponent);
    for (int i = 0; i < 32; ++i) {
      const float value =
          std::clamp(values[i], -0x1.fffffep127f, 0x1.fffffep127f);
      store_nibble(block + 1, i,
                   NearestMxfp4(value, std::ldexp(1.0f, exponent - 128)));
    }
    return;
  }
  const float d = type == kQ8_0 ? largest / 127 : extreme / -8;
  const float inverse = d == 0 || std::isinf(1 / d) ? 0 : 1 / d;
  StoreElement(DType::kF16, block, 0, FromDouble(DType::kF16, d));
  for (int i = 0; i < 32; ++i) {
    const float code =
        std::isnan(values[i] * inverse) ? 0 : values[i] * inverse;
    if (type == kQ8_0) {
      StoreElement(DType::kS8, block + 2, i,
                   FromDouble(DType::kS8, std::round(code)));
    } else {
      store_nibble(block + 2, i, std::min(static_cast<int>(code + 8.5f), 15));
    }
  }
}

}  // namespace strake::quant_internal

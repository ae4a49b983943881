#include "strake/tensor/quantized_blocks.h"

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"

namespace strake {
namespace {

using enum GgufType;

constexpr GgufTypeInfo Plain(uint32_t number, std::string_view name,
                             DType dtype) {
  return {GgufType{number}, name, 1, BitWidth(dtype) / 8, true, true, dtype};
}

constexpr auto kTypes = std::to_array<GgufTypeInfo>({
    Plain(0, "f32", DType::kF32),
    Plain(1, "f16", DType::kF16),
    {kQ4_0, "q4_0", 32, 18, /*can_read=*/true, /*can_write=*/true},
    {kQ4_1, "q4_1", 32, 20, /*can_read=*/true},
    {kQ5_0, "q5_0", 32, 22, /*can_read=*/true},
    {kQ5_1, "q5_1", 32, 24, /*can_read=*/true},
    {kQ8_0, "q8_0", 32, 34, /*can_read=*/true, /*can_write=*/true},
    {GgufType{9}, "q8_1", 32, 36},
    {kQ2_K, "q2_k", 256, 84, /*can_read=*/true},
    {kQ3_K, "q3_k", 256, 110, /*can_read=*/true},
    {kQ4_K, "q4_k", 256, 144, /*can_read=*/true},
    {kQ5_K, "q5_k", 256, 176, /*can_read=*/true},
    {kQ6_K, "q6_k", 256, 210, /*can_read=*/true},
    {GgufType{15}, "q8_k", 256, 292},
    {GgufType{16}, "iq2_xxs", 256, 66},
    {GgufType{17}, "iq2_xs", 256, 74},
    {GgufType{18}, "iq3_xxs", 256, 98},
    {GgufType{19}, "iq1_s", 256, 50},
    {GgufType{20}, "iq4_nl", 32, 18},
    {GgufType{21}, "iq3_s", 256, 110},
    {GgufType{22}, "iq2_s", 256, 82},
    {GgufType{23}, "iq4_xs", 256, 136},
    Plain(24, "i8", DType::kS8),
    Plain(25, "i16", DType::kS16),
    Plain(26, "i32", DType::kS32),
    Plain(27, "i64", DType::kS64),
    Plain(28, "f64", DType::kF64),
    {GgufType{29}, "iq1_m", 256, 56},
    Plain(30, "bf16", DType::kBF16),
    {GgufType{34}, "tq1_0", 256, 54},
    {GgufType{35}, "tq2_0", 256, 66},
    {kMxfp4, "mxfp4", 32, 17, /*can_read=*/true, /*can_write=*/true},
    {GgufType{40}, "nvfp4", 64, 36},
    {GgufType{41}, "q1_0", 128, 18},
});

}  // namespace

std::span<const GgufTypeInfo> GgufTypes() { return kTypes; }

const GgufTypeInfo* FindGgufType(uint32_t number) {
  for (const GgufTypeInfo& info : kTypes) {
    if (info.type == GgufType{number}) return &info;
  }
  return nullptr;
}

absl::StatusOr<GgufType> ParseGgufType(std::string_view name) {
  std::string readable;
  for (const GgufTypeInfo& info : kTypes) {
    if (absl::EqualsIgnoreCase(name, info.name)) return info.type;
    if (info.can_read && !info.dtype)
      absl::StrAppend(&readable, readable.empty() ? "" : ", ", info.name);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the GGUF type is \"", absl::CHexEscape(name),
                   "\", expected one such as ", readable));
}

}  // namespace strake

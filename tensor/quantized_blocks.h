// The element types of GGUF files. Most are blocks: runs of codes along the
// last axis that carry their own scales.
//
//   const GgufTypeInfo* info = FindGgufType(12);  // Q4_K: 256 in 144 bytes.
//   if (info != nullptr && info->can_read) layout = GgufLayout(info->type,
//   dims);

#ifndef STRAKE_TENSOR_QUANTIZED_BLOCKS_H_
#define STRAKE_TENSOR_QUANTIZED_BLOCKS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"

namespace strake {

// The numbers are GGUF's. These are the blocks that Strake reads; any other
// type of GgufTypes() is just its number.
enum class GgufType : uint32_t {
  kQ4_0 = 2,
  kQ4_1 = 3,
  kQ5_0 = 6,
  kQ5_1 = 7,
  kQ8_0 = 8,
  kQ2_K = 10,
  kQ3_K = 11,
  kQ4_K = 12,
  kQ5_K = 13,
  kQ6_K = 14,
  kMxfp4 = 39,
};

struct GgufTypeInfo {
  GgufType type;
  std::string_view name;  // As ggml has it, in lower case: "q4_k", "f16".
  int64_t block_length;   // In elements.
  int64_t block_bytes;
  bool can_read = false;   // With the values that ggml gives.
  bool can_write = false;  // With the bytes of ggml's reference code.
  // Set if this is no block but a plain type, such as F16.
  std::optional<DType> dtype = std::nullopt;
};

// Every type whose size is known, by rising number.
std::span<const GgufTypeInfo> GgufTypes();

// Null for a number that is not among them.
const GgufTypeInfo* FindGgufType(uint32_t number);
inline const GgufTypeInfo* FindGgufType(GgufType type) {
  return FindGgufType(static_cast<uint32_t>(type));
}

// Takes a name in any letter case. Returns InvalidArgument for anything else.
absl::StatusOr<GgufType> ParseGgufType(std::string_view name);

}  // namespace strake

#endif  // STRAKE_TENSOR_QUANTIZED_BLOCKS_H_

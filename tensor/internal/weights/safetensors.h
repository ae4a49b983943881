// The safetensors format: a u64 length, that many bytes of JSON, and the data
// with no gaps. Errors do not name the file.

#ifndef STRAKE_TENSOR_INTERNAL_WEIGHTS_SAFETENSORS_H_
#define STRAKE_TENSOR_INTERNAL_WEIGHTS_SAFETENSORS_H_

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "strake/platform/internal/file.h"
#include "strake/tensor/internal/weights/header.h"
#include "strake/tensor/tensor_file_info.h"

namespace strake::weights_internal {

absl::StatusOr<Header> ReadSafetensorsHeader(const InputFile& file);

// All that comes before the data of `tensors`, which follows in this order.
// Requires: each has a name, a dtype and dims; the rest is not read.
absl::StatusOr<std::string> EncodeSafetensorsHeader(
    std::span<const TensorInfo> tensors,
    const std::map<std::string, std::string>& metadata);

// A *.safetensors.index.json.
struct ShardIndex {
  // Each tensor's file: a normalised relative path that never goes upwards.
  std::map<std::string, std::string, std::less<>> files;
  Metadata metadata;  // Its scalars.
};

absl::StatusOr<ShardIndex> ParseShardIndex(std::string_view text);

}  // namespace strake::weights_internal

#endif  // STRAKE_TENSOR_INTERNAL_WEIGHTS_SAFETENSORS_H_

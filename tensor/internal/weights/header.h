// What the readers of both formats produce, and the checks that they share.
// Errors do not name the file.

#ifndef STRAKE_TENSOR_INTERNAL_WEIGHTS_HEADER_H_
#define STRAKE_TENSOR_INTERNAL_WEIGHTS_HEADER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor_file_info.h"

namespace strake::weights_internal {

struct Header {
  std::vector<TensorInfo> tensors;  // In the order of their bytes.
  Metadata metadata;
};

struct Limit {
  int64_t most;
  std::string_view unit;

  // Returns ResourceExhausted if `count` is more.
  absl::Status Check(uint64_t count) const;
};

// That of the safetensors library.
inline constexpr Limit kHeaderBytes = {100'000'000, "bytes of header"};
inline constexpr Limit kTensors = {1 << 20, "tensors"};
inline constexpr Limit kFiles = {4096, "files"};
inline constexpr Limit kDims = {kMaxRank, "dims"};
inline constexpr Limit kMetadataKeys = {1 << 16, "metadata keys"};
// A vocabulary of 262,144 with its scores, types and merges has 1.3 million.
inline constexpr Limit kArrayItems = {1 << 22, "items in metadata arrays"};
inline constexpr Limit kNesting = {16, "levels of nesting"};

// Text from a file, for a message: in quotes, printable, and cut if it is long.
std::string Quoted(std::string_view text);

// `status` with the tensor's name before its message.
absl::Status AboutTensor(std::string_view name, const absl::Status& status);

// Returns OutOfRange unless a Layout can have the tensor's dims.
absl::StatusOr<int64_t> CountElements(const TensorInfo& tensor);

// Refuses a key that is there already.
absl::Status AddMetadata(const std::string& key, MetadataValue value,
                         Metadata& metadata);

// Takes offsets that count from `data_start`, and makes them the file's. Sorts
// the tensors by them. Refuses a name that is used twice, bytes beyond the file
// and overlaps. Requires: no offset or size is negative.
absl::Status PlaceTensors(int64_t data_start, int64_t file_bytes,
                          std::vector<TensorInfo>& tensors);

}  // namespace strake::weights_internal

#endif  // STRAKE_TENSOR_INTERNAL_WEIGHTS_HEADER_H_

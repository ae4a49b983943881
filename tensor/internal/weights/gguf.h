// The GGUF format, versions 2 and 3: typed metadata, tensor records, and then
// aligned data. Errors do not name the file.

#ifndef STRAKE_TENSOR_INTERNAL_WEIGHTS_GGUF_H_
#define STRAKE_TENSOR_INTERNAL_WEIGHTS_GGUF_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "strake/platform/internal/file.h"
#include "strake/tensor/internal/weights/header.h"

namespace strake::weights_internal {

inline constexpr std::string_view kGgufMagic = "GGUF";

absl::StatusOr<Header> ReadGgufHeader(const InputFile& file);

}  // namespace strake::weights_internal

#endif  // STRAKE_TENSOR_INTERNAL_WEIGHTS_GGUF_H_

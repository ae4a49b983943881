// A .npy file as a header and bytes, before they are taken as a tensor.

#ifndef STRAKE_TENSOR_INTERNAL_NPY_ARRAY_H_
#define STRAKE_TENSOR_INTERNAL_NPY_ARRAY_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/internal/file.h"
#include "strake/tensor/internal/npy_header.h"
#include "strake/tensor/memory.h"

namespace strake::npy_internal {

struct NpyArray {
  NpyHeader header;
  Buffer data;  // In host memory, and little-endian.

  // What follows the array in its file, such as further arrays.
  int64_t unread_bytes = 0;
};

// Errors are those of ReadNpy(), and begin with the path.
absl::StatusOr<NpyArray> ReadNpyArray(const std::filesystem::path& path);

absl::Status WriteNpyArray(const std::filesystem::path& path,
                           const NpyHeader& header,
                           std::span<const std::byte> data);

// Part of the open file at `path`, in host memory.
absl::StatusOr<Buffer> ReadBuffer(const std::filesystem::path& path,
                                  const InputFile& file, ByteRange range);

}  // namespace strake::npy_internal

#endif  // STRAKE_TENSOR_INTERNAL_NPY_ARRAY_H_

// The files of one model, found from any path that names it, and their headers
// as one.

#ifndef STRAKE_TENSOR_INTERNAL_WEIGHTS_MODEL_H_
#define STRAKE_TENSOR_INTERNAL_WEIGHTS_MODEL_H_

#include <filesystem>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/platform/internal/file.h"
#include "strake/tensor/internal/weights/header.h"

namespace strake::weights_internal {

struct Model {
  std::string_view format;

  // TensorInfo::file indexes both.
  std::vector<std::filesystem::path> paths;
  std::vector<InputFile> files;

  Header header;
};

// Follows TensorFile::Open(). Every error begins with a path.
absl::StatusOr<Model> OpenModel(const std::filesystem::path& path);

}  // namespace strake::weights_internal

#endif  // STRAKE_TENSOR_INTERNAL_WEIGHTS_MODEL_H_

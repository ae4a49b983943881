// The tensors that a model keeps in files beside it.

#ifndef STRAKE_RUNTIME_ONNX_EXTERNAL_DATA_H_
#define STRAKE_RUNTIME_ONNX_EXTERNAL_DATA_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "strake/runtime/onnx/messages.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::onnx_internal {

class ExternalData {
 public:
  explicit ExternalData(const std::filesystem::path& model_path);

  // Opens nothing outside the model's folder, wherever symbolic links lead. All
  // tensors together take no more memory than their files' size: those that
  // name the same bytes share them.
  absl::StatusOr<Tensor> Read(const ExternalMessage& where,
                              const Layout& layout);

 private:
  struct File {
    int64_t bytes_read = 0;
    std::map<std::pair<int64_t, int64_t>, Buffer> parts;  // By offset and size.
  };

  absl::StatusOr<std::filesystem::path> Resolve(
      std::string_view location) const;

  std::filesystem::path folder_;
  std::map<std::filesystem::path, File> files_;
};

}  // namespace strake::onnx_internal

#endif  // STRAKE_RUNTIME_ONNX_EXTERNAL_DATA_H_

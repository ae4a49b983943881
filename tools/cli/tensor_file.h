// Files that hold a layout's stored form: a .npy or a .safetensors if the name
// ends so, and else raw bytes. Every error begins with the path.

#ifndef STRAKE_TOOLS_CLI_TENSOR_FILE_H_
#define STRAKE_TOOLS_CLI_TENSOR_FILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake::cli {

// What a file's bytes are, whatever shape the file gives them.
struct StoredForm {
  std::string tag;
  DimVector dims;
};

struct StoredTensor {
  Tensor tensor;
  int64_t unread_bytes = 0;  // After the first array of a .npy.
  // Its uint8 items were read as pairs, though every second value is then 0.
  bool looks_unpacked = false;
};

// These ignore letter case.
bool IsNpyName(std::string_view path);
bool IsSafetensorsName(std::string_view path);
// Whether the name ends as files of another well-known format do.
bool PromisesAnotherFormat(std::string_view path);

// Reads a .npy or raw bytes. Without `form`, the file's shape is the logical
// dims. Requires: a raw file has both `dtype` and `form`.
absl::StatusOr<StoredTensor> ReadTensorFile(
    const std::string& path, std::optional<DType> dtype,
    const std::optional<StoredForm>& form);

// Takes a tensor of a weight file as that takes a .npy. Errors have no path.
absl::StatusOr<Tensor> Reinterpret(const Tensor& tensor,
                                   std::optional<DType> dtype,
                                   const std::optional<StoredForm>& form);

// Writes the tensor's span. Its shape in the file is the stored shape of `tag`,
// or one axis if that lists strides; with no tag, the dims. Only a .safetensors
// holds `name`. Requires: the span begins its buffer.
absl::Status WriteTensorFile(const std::string& path, const std::string& name,
                             const Tensor& tensor,
                             const std::optional<std::string>& tag);

// If that file is a .npy that holds another type in place of the tensor's, a
// line that says so and gives the flags that read it back. Else nothing.
std::string StandInNote(std::string_view path, const Tensor& tensor,
                        const std::optional<std::string>& tag);

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_TENSOR_FILE_H_

// `strake convert` on a whole weight file.

#ifndef STRAKE_TOOLS_CLI_CONVERT_MODEL_H_
#define STRAKE_TOOLS_CLI_CONVERT_MODEL_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/tensor_file.h"
#include "strake/tools/cli/command.h"

namespace strake::cli {

// Writes all of `file`, which was opened as `in`, to the safetensors file
// `out`. Floats and GGUF blocks become `dtype`. Shows progress if standard
// error is a terminal. An interrupt takes effect between tensors, and leaves no
// file.
absl::Status ConvertModel(const std::string& in, const TensorFile& file,
                          const std::string& out, std::optional<DType> dtype,
                          Console& console);

// Refuses an `out` that is one of the model's files, unless it is to hold the
// whole model.
absl::Status CheckNothingIsLost(const std::string& in, const TensorFile& file,
                                const std::string& out, size_t kept_tensors);

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_CONVERT_MODEL_H_

// The copies behind `strake convert`. Each result is new host memory.

#ifndef STRAKE_TOOLS_CLI_CONVERT_TENSOR_H_
#define STRAKE_TOOLS_CLI_CONVERT_TENSOR_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"

namespace strake::cli {

// Row-major if there is no tag. Gaps are zero.
absl::StatusOr<Tensor> Converted(const QuantizedTensor& input, DType dtype,
                                 const std::optional<std::string>& tag = {},
                                 const CopyOptions& options = {});

// The value of --quantize.
absl::StatusOr<GgufType> ParseWritableBlocks(std::string_view name);

absl::StatusOr<QuantizedTensor> Quantized(const QuantizedTensor& input,
                                          GgufType blocks);

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_CONVERT_TENSOR_H_

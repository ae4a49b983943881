#include "strake/tools/cli/convert_tensor.h"

#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_formats.h"
#include "strake/tensor/quantized_layout.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/cli/command.h"

namespace strake::cli {
namespace {

// A copy leaves gaps and a spare half byte alone, but the file holds them too.
absl::Status ZeroUnwrittenBytes(const Tensor& tensor) {
  const Layout& layout = tensor.layout();
  if (layout.empty() || (layout.is_dense() && BitWidth(layout.dtype()) >= 8)) {
    return absl::OkStatus();
  }
  STRAKE_ASSIGN_OR_RETURN(HostMapping mapping, tensor.Map(Access::kWrite));
  std::memset(mapping.mutable_bytes().data(), 0, mapping.bytes().size());
  return mapping.Unmap();
}

absl::StatusOr<Tensor> Dequantized(const QuantizedTensor& input, DType dtype) {
  STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                          Layout::RowMajor(dtype, input.dims()));
  STRAKE_ASSIGN_OR_RETURN(Tensor output,
                          Tensor::Allocate(HostMemory(), layout));
  STRAKE_RETURN_IF_ERROR(Copy(input, output));
  return output;
}

}  // namespace

absl::StatusOr<Tensor> Converted(const QuantizedTensor& input, DType dtype,
                                 const std::optional<std::string>& tag,
                                 const CopyOptions& options) {
  Tensor plain = input.parts().codes;
  if (!input.layout().is_plain()) {
    if (IsFloat(dtype) && !tag && !options.source_scaling &&
        !options.destination_scaling) {
      return Dequantized(input, dtype);
    }
    STRAKE_ASSIGN_OR_RETURN(plain, Dequantized(input, DType::kF32));
  }
  STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                          tag ? Layout::FromTag(dtype, plain.dims(), *tag)
                              : Layout::RowMajor(dtype, plain.dims()));
  STRAKE_ASSIGN_OR_RETURN(Tensor output,
                          Tensor::Allocate(HostMemory(), layout));
  STRAKE_RETURN_IF_ERROR(CanCopy(plain, output, options));
  STRAKE_RETURN_IF_ERROR(ZeroUnwrittenBytes(output));
  STRAKE_RETURN_IF_ERROR(Copy(plain, output, options));
  return output;
}

absl::StatusOr<GgufType> ParseWritableBlocks(std::string_view name) {
  std::string message =
      absl::StrCat("--quantize is \"", name, "\", expected one of:");
  for (const GgufTypeInfo& info : GgufTypes()) {
    if (!info.can_write || info.dtype) continue;
    if (absl::EqualsIgnoreCase(name, info.name)) return info.type;
    absl::StrAppend(&message, " ", info.name);
  }
  return UsageError(message);
}

absl::StatusOr<QuantizedTensor> Quantized(const QuantizedTensor& input,
                                          GgufType blocks) {
  STRAKE_ASSIGN_OR_RETURN(const QuantizedLayout layout,
                          GgufLayout(blocks, input.dims()));
  STRAKE_ASSIGN_OR_RETURN(QuantizedTensor output,
                          QuantizedTensor::Allocate(HostMemory(), layout));
  STRAKE_RETURN_IF_ERROR(Copy(input, output));
  return output;
}

}  // namespace strake::cli

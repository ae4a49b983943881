#include "strake/tools/cli/convert_command.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/tensor_file.h"

namespace strake::cli {
namespace {

struct ConvertArguments {
  std::string in;
  std::string out;
  std::optional<std::string> to;
  std::optional<std::string> dtype;
  std::optional<double> scale;
  std::optional<int64_t> zero_point;
  std::optional<std::string> from;
  std::optional<std::string> dims;
  std::optional<std::string> from_dtype;
};

absl::Status CheckUsage(const ConvertArguments& arguments) {
  if (arguments.from.has_value() != arguments.dims.has_value()) {
    return UsageError("--from and --dims go together");
  }
  if (!IsNpyName(arguments.in) && !(arguments.from && arguments.from_dtype)) {
    return UsageError(absl::StrCat(
        arguments.in,
        ": a name that does not end in .npy is raw bytes, and needs --from, "
        "--dims and --from-dtype"));
  }
  return absl::OkStatus();
}

absl::StatusOr<TensorFile> ReadInput(const ConvertArguments& arguments) {
  std::optional<DType> dtype;
  if (arguments.from_dtype) {
    STRAKE_ASSIGN_OR_RETURN(dtype, ParseDType(*arguments.from_dtype));
  }
  if (!arguments.from) return ReadTensorFile(arguments.in, dtype, std::nullopt);
  STRAKE_ASSIGN_OR_RETURN(const DimVector dims, ParseDims(*arguments.dims));
  return ReadTensorFile(arguments.in, dtype, StoredForm{*arguments.from, dims});
}

// NumPy reads the first of several arrays in a file, and so do we. The rest
// must not go unnoticed, or be overwritten.
absl::Status ReportUnreadBytes(const ConvertArguments& arguments,
                               int64_t unread_bytes, Console& console) {
  if (unread_bytes == 0) return absl::OkStatus();
  const std::string finding = absl::StrCat(arguments.in, ": the ", unread_bytes,
                                           " bytes after its first array");
  std::error_code out_is_absent;
  if (std::filesystem::equivalent(arguments.in, arguments.out, out_is_absent)) {
    return absl::FailedPreconditionError(
        absl::StrCat(finding, " would be lost; write to another file"));
  }
  console.err << "warning: " << finding << " are not converted\n";
  return absl::OkStatus();
}

// Quantises to an integer type, and dequantises to a float type.
absl::StatusOr<CopyOptions> Scaling(const ConvertArguments& arguments,
                                    DType to) {
  CopyOptions options;
  if (!arguments.scale && !arguments.zero_point) return options;
  if (to == DType::kBool) {
    return UsageError("--scale and --zero-point do not apply to bool");
  }
  const double typed_scale = arguments.scale.value_or(1);
  const bool fits = std::abs(typed_scale) <= std::numeric_limits<float>::max();
  const float scale = fits ? static_cast<float>(typed_scale) : 0;
  if (scale == 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--scale is ", typed_scale, ", expected a finite f32 other than 0"));
  }
  const int64_t zero_point = arguments.zero_point.value_or(0);
  if (!std::in_range<int32_t>(zero_point)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--zero-point is ", zero_point, ", expected a 32-bit integer"));
  }
  if (IsFloat(to)) {
    options.source_scaling = {{scale}, {static_cast<float>(zero_point)}};
  } else {
    options.destination_scaling = {{scale}, {static_cast<int32_t>(zero_point)}};
  }
  return options;
}

// A copy leaves gaps and a spare half byte alone, but the file holds them too.
absl::Status ZeroUnwrittenBytes(const Tensor& tensor) {
  if (tensor.layout().is_dense() && BitWidth(tensor.dtype()) >= 8) {
    return absl::OkStatus();
  }
  STRAKE_ASSIGN_OR_RETURN(HostMapping mapping, tensor.Map(Access::kWrite));
  std::fill(mapping.mutable_bytes().begin(), mapping.mutable_bytes().end(),
            std::byte{0});
  return mapping.Unmap();
}

absl::StatusOr<Tensor> Converted(const Tensor& input, DType dtype,
                                 const std::optional<std::string>& tag,
                                 const CopyOptions& options) {
  STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                          tag ? Layout::FromTag(dtype, input.dims(), *tag)
                              : Layout::RowMajor(dtype, input.dims()));
  STRAKE_ASSIGN_OR_RETURN(Tensor output,
                          Tensor::Allocate(HostMemory(), layout));
  STRAKE_RETURN_IF_ERROR(CanCopy(input, output, options));
  STRAKE_RETURN_IF_ERROR(ZeroUnwrittenBytes(output));
  STRAKE_RETURN_IF_ERROR(Copy(input, output, options));
  return output;
}

absl::Status Convert(const ConvertArguments& arguments, Console& console) {
  STRAKE_RETURN_IF_ERROR(CheckUsage(arguments));
  STRAKE_ASSIGN_OR_RETURN(const TensorFile file, ReadInput(arguments));
  STRAKE_RETURN_IF_ERROR(
      ReportUnreadBytes(arguments, file.unread_bytes, console));
  const Tensor& input = file.tensor;
  STRAKE_ASSIGN_OR_RETURN(const DType dtype, arguments.dtype
                                                 ? ParseDType(*arguments.dtype)
                                                 : input.dtype());
  STRAKE_ASSIGN_OR_RETURN(const CopyOptions options, Scaling(arguments, dtype));
  const absl::StatusOr<Tensor> output =
      Converted(input, dtype, arguments.to, options);
  STRAKE_RETURN_IF_ERROR(WithContext(output.status(), arguments.in));
  STRAKE_RETURN_IF_ERROR(WriteTensorFile(arguments.out, *output, arguments.to));
  console.out << arguments.out << ": " << output->layout() << ", "
              << output->layout().byte_size() << " bytes\n";
  return absl::OkStatus();
}

}  // namespace

Command ConvertCommand() {
  auto arguments = std::make_shared<ConvertArguments>();
  return {
      .name = "convert",
      .summary = "Reorders and converts a .npy or raw file.",
      .example =
          "strake convert image.npy input.bin --to nChw16c --dtype s8 "
          "--scale 0.02",
      .arguments =
          {
              {"IN", "A NumPy file if the name ends in .npy, else raw bytes.",
               &arguments->in, kRequired},
              {"OUT", "Likewise. A .npy gets the layout's stored shape.",
               &arguments->out, kRequired},
              {"--to TAG", "The layout of OUT; row-major by default.",
               &arguments->to},
              {"--dtype TYPE",
               "The element type of OUT; that of IN by default.",
               &arguments->dtype},
              {"--scale S",
               "Quantises to an integer type, or dequantises to a float type.",
               &arguments->scale},
              {"--zero-point Z", "The integer that stands for 0.",
               &arguments->zero_point},
              {"--from TAG",
               "IN holds this layout's stored form, in any shape. Needs "
               "--dims.",
               &arguments->from},
              {"--dims DIMS", "The logical dims for --from, as in 1x3x224x224.",
               &arguments->dims},
              {"--from-dtype TYPE",
               "The element type of IN, if it is raw or one that NumPy lacks.",
               &arguments->from_dtype},
          },
      .run = [arguments](
                 Console& console) { return Convert(*arguments, console); },
  };
}

}  // namespace strake::cli

#include "strake/tools/cli/convert_command.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <system_error>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/convert_options.h"
#include "strake/tools/cli/tensor_file.h"

namespace strake::cli {
namespace {

struct ConvertArguments {
  std::string in;
  std::string out;
  std::optional<std::string> to;
  std::optional<std::string> dtype;
  ValueFlags values;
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
  if (PromisesAnotherFormat(arguments.out)) {
    return UsageError(absl::StrCat(
        arguments.out,
        ": the name promises a format that is not written here; end it in .npy "
        "for a NumPy file, or in .bin for raw bytes"));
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
  console.err << "warning: " << Printable(finding) << " are not converted\n";
  return absl::OkStatus();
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
  if (file.looks_unpacked) {
    console.err << "warning: " << Printable(arguments.in)
                << ": uint8 is read as two values to a byte, and every second "
                   "one is 0; if each byte is one value, save it as int8\n";
  }
  const Tensor& input = file.tensor;
  STRAKE_ASSIGN_OR_RETURN(const DType dtype, arguments.dtype
                                                 ? ParseDType(*arguments.dtype)
                                                 : input.dtype());
  STRAKE_ASSIGN_OR_RETURN(
      const CopyOptions options,
      ToCopyOptions(arguments.values, input.dtype(), dtype, console.err));
  const absl::StatusOr<Tensor> output =
      Converted(input, dtype, arguments.to, options);
  STRAKE_RETURN_IF_ERROR(WithContext(output.status(), arguments.in));
  STRAKE_RETURN_IF_ERROR(WriteTensorFile(arguments.out, *output, arguments.to));
  console.out << Printable(arguments.out) << ": " << output->layout() << ", "
              << output->layout().byte_size() << " bytes\n"
              << StandInNote(arguments.out, *output, arguments.to);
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
               "Divides if OUT has an integer type, and multiplies if it has a "
               "float type.",
               &arguments->values.scale},
              {"--zero-point Z", "The integer that stands for 0.",
               &arguments->values.zero_point},
              {"--from-scale S,...",
               "Dequantises or normalises IN: (x - offset) * scale.",
               &arguments->values.from.scales},
              {"--from-offset O,...", "That offset, which may be fractional.",
               &arguments->values.from.shifts},
              {"--from-axis N", "The logical axis along which their lists run.",
               &arguments->values.from.axis},
              {"--to-scale S,...",
               "Quantises for OUT, after that: x / scale + zero point.",
               &arguments->values.to.scales},
              {"--to-zero-point Z,...", "That zero point, for an integer type.",
               &arguments->values.to.shifts},
              {"--to-axis N", "The logical axis along which their lists run.",
               &arguments->values.to.axis},
              {"--padding-value V",
               "Fills the padding of OUT's blocks, unscaled; 0 by default.",
               &arguments->values.padding_value},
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

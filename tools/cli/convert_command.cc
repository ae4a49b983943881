#include "strake/tools/cli/convert_command.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <system_error>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_formats.h"
#include "strake/tensor/quantized_layout.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/tensor_file.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/convert_model.h"
#include "strake/tools/cli/convert_options.h"
#include "strake/tools/cli/convert_tensor.h"
#include "strake/tools/cli/tensor_file.h"

namespace strake::cli {
namespace {

struct ConvertArguments {
  std::string in;
  std::string out;
  std::optional<std::string> tensor;
  std::optional<std::string> to;
  std::optional<std::string> dtype;
  std::optional<std::string> quantize;
  ValueFlags values;
  std::optional<std::string> from;
  std::optional<std::string> dims;
  std::optional<std::string> from_dtype;
};

struct Input {
  std::string name;
  QuantizedTensor tensor;
};

// With all the flags of a raw file and no --tensor, IN is raw, whatever its
// name.
bool ReadsWeights(const ConvertArguments& arguments) {
  const std::string& in = arguments.in;
  if (IsNpyName(in)) return false;
  if (arguments.tensor) return true;
  if (arguments.from && arguments.from_dtype) return false;
  return IsSafetensorsName(in) || IsSafetensorsName(arguments.out) ||
         absl::EndsWithIgnoreCase(in, ".gguf") ||
         absl::EndsWithIgnoreCase(in, ".json");
}

absl::Status CheckUsage(const ConvertArguments& arguments) {
  if (arguments.from.has_value() != arguments.dims.has_value()) {
    return UsageError("--from and --dims go together");
  }
  if (!IsNpyName(arguments.in) && !ReadsWeights(arguments) &&
      !(arguments.from && arguments.from_dtype)) {
    return UsageError(absl::StrCat(
        arguments.in,
        ": a name that does not end in .npy is raw bytes, and needs --from, "
        "--dims and --from-dtype; or a weight file, and needs --tensor"));
  }
  if (PromisesAnotherFormat(arguments.out)) {
    return UsageError(absl::StrCat(
        arguments.out,
        ": the name promises a format that is not written here; end it in .npy "
        "or .safetensors, or in .bin for raw bytes"));
  }
  if (arguments.tensor && IsNpyName(arguments.in) &&
      !IsSafetensorsName(arguments.out)) {
    return UsageError("--tensor needs a weight file as IN or OUT");
  }
  if (arguments.quantize && arguments.to) {
    return UsageError("--quantize writes rows of blocks, so it takes no --to");
  }
  return absl::OkStatus();
}

// What the flags say that IN's bytes are.
struct Source {
  static absl::StatusOr<Source> Parse(const ConvertArguments& arguments) {
    Source source;
    if (arguments.from_dtype) {
      const absl::StatusOr<DType> dtype = ParseDType(*arguments.from_dtype);
      const absl::StatusOr<GgufType> blocks =
          ParseGgufType(*arguments.from_dtype);
      if (!dtype.ok() && (!blocks.ok() || FindGgufType(*blocks)->dtype)) {
        return dtype.status();
      }
      source.dtype = dtype.value_or(DType::kU8);
      if (!dtype.ok()) source.blocks = *blocks;
    }
    if (!arguments.from) return source;
    STRAKE_ASSIGN_OR_RETURN(DimVector dims, ParseDims(*arguments.dims));
    if (source.blocks) {
      STRAKE_ASSIGN_OR_RETURN(const QuantizedLayout layout,
                              GgufLayout(*source.blocks, dims));
      dims.back() = layout.codes.dims().back();
    }
    source.form = {*arguments.from, dims};
    return source;
  }

  absl::StatusOr<QuantizedTensor> Values(const Tensor& stored) const {
    if (!blocks) return stored;
    return QuantizedTensor::Create({.codes = stored.layout(), .blocks = blocks},
                                   {.codes = stored});
  }

  // These two describe the bytes of any blocks.
  std::optional<DType> dtype;
  std::optional<StoredForm> form;
  std::optional<GgufType> blocks;
};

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

absl::StatusOr<Input> ReadArray(const ConvertArguments& arguments,
                                Console& console) {
  STRAKE_ASSIGN_OR_RETURN(const Source source, Source::Parse(arguments));
  STRAKE_ASSIGN_OR_RETURN(
      const StoredTensor file,
      ReadTensorFile(arguments.in, source.dtype, source.form));
  STRAKE_RETURN_IF_ERROR(
      ReportUnreadBytes(arguments, file.unread_bytes, console));
  if (file.looks_unpacked) {
    console.err << "warning: " << Printable(arguments.in)
                << ": uint8 is read as two values to a byte, and every second "
                   "one is 0; if each byte is one value, save it as int8\n";
  }
  const absl::StatusOr<QuantizedTensor> values = source.Values(file.tensor);
  STRAKE_RETURN_IF_ERROR(WithContext(values.status(), arguments.in));
  return Input{
      arguments.tensor.value_or(std::filesystem::path(arguments.in).stem()),
      *values};
}

absl::StatusOr<Input> ReadWeights(const ConvertArguments& arguments,
                                  const TensorFile& file) {
  if (!arguments.tensor && file.tensors().size() != 1) {
    return UsageError(absl::StrCat(
        arguments.in, ": has ", file.tensors().size(),
        " tensors, which `strake tensors` lists; name one with --tensor. A "
        "whole "
        "file converts only to .safetensors, and with no flag but --dtype"));
  }
  const std::string name =
      arguments.tensor ? *arguments.tensor : file.tensors()[0].name;
  STRAKE_ASSIGN_OR_RETURN(const Source source, Source::Parse(arguments));
  STRAKE_ASSIGN_OR_RETURN(const QuantizedTensor tensor,
                          file.MapQuantized(name));
  STRAKE_RETURN_IF_ERROR(CheckNothingIsLost(arguments.in, file, arguments.out,
                                            /*kept_tensors=*/1));
  if (!source.dtype && !source.form) return Input{name, tensor};
  if (!tensor.layout().is_plain()) {
    return UsageError("--from and --from-dtype do not apply to GGUF blocks");
  }
  const absl::StatusOr<Tensor> stored =
      Reinterpret(tensor.parts().codes, source.dtype, source.form);
  STRAKE_RETURN_IF_ERROR(WithContext(stored.status(), arguments.in));
  const absl::StatusOr<QuantizedTensor> values = source.Values(*stored);
  STRAKE_RETURN_IF_ERROR(WithContext(values.status(), arguments.in));
  return Input{name, *values};
}

absl::Status ConvertOne(const ConvertArguments& arguments,
                        std::optional<DType> dtype, const Input& input,
                        Console& console) {
  const QuantizedLayout& layout = input.tensor.layout();
  if (!layout.is_plain() && !dtype && !arguments.quantize) {
    return UsageError(absl::StrCat(arguments.in, ": the tensor is ",
                                   layout.ToString(),
                                   ", and needs --dtype to be dequantised"));
  }
  absl::StatusOr<QuantizedTensor> output = input.tensor;
  if (!arguments.quantize || dtype || arguments.values.given()) {
    const DType from = layout.is_plain() ? layout.codes.dtype() : DType::kF32;
    const DType to = dtype.value_or(arguments.quantize ? DType::kF32 : from);
    STRAKE_ASSIGN_OR_RETURN(
        const CopyOptions options,
        ToCopyOptions(arguments.values, from, to, console.err));
    output = Converted(input.tensor, to, arguments.to, options);
  }
  if (output.ok() && arguments.quantize) {
    STRAKE_ASSIGN_OR_RETURN(const GgufType blocks,
                            ParseWritableBlocks(*arguments.quantize));
    output = Quantized(*output, blocks);
  }
  STRAKE_RETURN_IF_ERROR(WithContext(output.status(), arguments.in));

  const Tensor& stored = output->parts().codes;
  STRAKE_RETURN_IF_ERROR(
      WriteTensorFile(arguments.out, input.name, stored, arguments.to));
  console.out << Printable(arguments.out) << ": " << output->layout().ToString()
              << ", " << stored.layout().byte_size() << " bytes\n"
              << StandInNote(arguments.out, stored, arguments.to);
  return absl::OkStatus();
}

absl::Status Convert(const ConvertArguments& arguments, Console& console) {
  STRAKE_RETURN_IF_ERROR(CheckUsage(arguments));
  std::optional<DType> dtype;
  if (arguments.dtype) {
    STRAKE_ASSIGN_OR_RETURN(dtype, ParseDType(*arguments.dtype));
  }
  if (!ReadsWeights(arguments)) {
    STRAKE_ASSIGN_OR_RETURN(const Input input, ReadArray(arguments, console));
    return ConvertOne(arguments, dtype, input, console);
  }
  STRAKE_ASSIGN_OR_RETURN(const TensorFile file,
                          TensorFile::Open(arguments.in));
  const bool is_about_one_tensor =
      arguments.tensor || arguments.to || arguments.quantize ||
      arguments.from || arguments.from_dtype || arguments.values.given();
  if (IsSafetensorsName(arguments.out) && !is_about_one_tensor) {
    return ConvertModel(arguments.in, file, arguments.out, dtype, console);
  }
  STRAKE_ASSIGN_OR_RETURN(const Input input, ReadWeights(arguments, file));
  return ConvertOne(arguments, dtype, input, console);
}

}  // namespace

Command ConvertCommand() {
  auto arguments = std::make_shared<ConvertArguments>();
  return {
      .name = "convert",
      .summary = "Reorders, converts and quantises a tensor, or a weight file.",
      .example =
          "strake convert image.npy input.bin --to nChw16c --dtype s8 "
          "--scale 0.02",
      .arguments =
          {
              {"IN",
               "A .npy, a weight file (see `strake tensors`), or raw bytes.",
               &arguments->in, kRequired},
              {"OUT",
               "A .npy or .safetensors, with the layout's stored shape, or raw "
               "bytes.",
               &arguments->out, kRequired},
              {"--tensor NAME",
               "The one to take from a weight file. Without it, all go to "
               "OUT.safetensors.",
               &arguments->tensor},
              {"--to TAG", "The layout of OUT; row-major by default.",
               &arguments->to},
              {"--dtype TYPE",
               "The element type of OUT; that of IN by default. In a whole "
               "file, integers keep theirs.",
               &arguments->dtype},
              {"--quantize TYPE",
               "Writes GGUF blocks along the last axis: q8_0, q4_0 or mxfp4.",
               &arguments->quantize},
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
               "The element type of IN, if it is raw, one that NumPy lacks, or "
               "GGUF blocks.",
               &arguments->from_dtype},
          },
      .run = [arguments](
                 Console& console) { return Convert(*arguments, console); },
  };
}

}  // namespace strake::cli

// A signature is the kernel's name, then a line for each parameter: its kind,
// type and name, with tabs between.

#include "strake/backends/opencl/signature.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/plugin_abi.h"

namespace strake::opencl {
namespace {

struct ScalarType {
  std::string_view name;
  int32_t dtype;
  size_t byte_size;
};

constexpr ScalarType kScalarTypes[] = {
    {"char", STRAKE_DTYPE_S8, 1},    {"uchar", STRAKE_DTYPE_U8, 1},
    {"short", STRAKE_DTYPE_S16, 2},  {"ushort", STRAKE_DTYPE_U16, 2},
    {"int", STRAKE_DTYPE_S32, 4},    {"uint", STRAKE_DTYPE_U32, 4},
    {"long", STRAKE_DTYPE_S64, 8},   {"ulong", STRAKE_DTYPE_U64, 8},
    {"half", STRAKE_DTYPE_F16, 2},   {"float", STRAKE_DTYPE_F32, 4},
    {"double", STRAKE_DTYPE_F64, 8},
};

// Fills in what the name of a built-in scalar or vector says.
void ResolveType(Parameter& parameter) {
  for (const ScalarType& scalar : kScalarTypes) {
    if (parameter.type == scalar.name) {
      parameter.dtype = scalar.dtype;
      parameter.byte_size = scalar.byte_size;
    }
    for (const size_t lanes : {2, 3, 4, 8, 16}) {
      if (parameter.type == absl::StrCat(scalar.name, lanes)) {
        parameter.byte_size = scalar.byte_size * std::bit_ceil(lanes);
      }
    }
  }
}

std::string_view Describe(int32_t kind, int32_t dtype) {
  if (kind == STRAKE_ARGUMENT_BUFFER) return "a buffer";
  if (kind == STRAKE_ARGUMENT_LOCAL) return "local memory";
  if (kind != STRAKE_ARGUMENT_SCALAR) return "an image or a sampler";
  for (const ScalarType& scalar : kScalarTypes) {
    if (scalar.dtype == dtype) return scalar.name;
  }
  return "a value";
}

int32_t KindOf(InfoReader& parameter, std::string_view type) {
  const bool is_image =
      parameter.Value<cl_kernel_arg_access_qualifier>(
          CL_KERNEL_ARG_ACCESS_QUALIFIER) != CL_KERNEL_ARG_ACCESS_NONE;
  if (is_image || type == "sampler_t") return 0;
  switch (parameter.Value<cl_kernel_arg_address_qualifier>(
      CL_KERNEL_ARG_ADDRESS_QUALIFIER)) {
    case CL_KERNEL_ARG_ADDRESS_PRIVATE:
      return STRAKE_ARGUMENT_SCALAR;
    case CL_KERNEL_ARG_ADDRESS_LOCAL:
      return STRAKE_ARGUMENT_LOCAL;
    default:
      return STRAKE_ARGUMENT_BUFFER;
  }
}

}  // namespace

absl::Status Parameter::Accepts(const StrakeArgument& argument) const {
  const bool types_agree =
      dtype == 0 || argument.dtype == 0 || argument.dtype == dtype;
  if (argument.kind != kind || !types_agree) {
    return absl::InvalidArgumentError(
        absl::StrCat("got ", Describe(argument.kind, argument.dtype),
                     ", expected ", Describe(kind, dtype)));
  }
  if (byte_size != 0 && argument.value_size != byte_size) {
    return absl::InvalidArgumentError(absl::StrCat(
        "got ", argument.value_size, " bytes, expected ", byte_size));
  }
  return absl::OkStatus();
}

std::string ReadSignature(cl_kernel kernel, std::string_view name) {
  InfoReader info("clGetKernelInfo", clGetKernelInfo, kernel);
  const auto count = info.Value<cl_uint>(CL_KERNEL_NUM_ARGS);
  if (!info.status().ok()) return "";
  std::string signature(name);
  for (cl_uint i = 0; i < count; ++i) {
    InfoReader parameter("clGetKernelArgInfo", clGetKernelArgInfo, kernel, i);
    const std::string type = parameter.Text(CL_KERNEL_ARG_TYPE_NAME);
    absl::StrAppend(&signature, "\n", KindOf(parameter, type), "\t", type, "\t",
                    parameter.Text(CL_KERNEL_ARG_NAME));
    if (!parameter.status().ok()) return "";
  }
  return signature;
}

std::optional<std::vector<Parameter>> ParseSignature(std::string_view signature,
                                                     std::string_view name) {
  const std::vector<std::string_view> lines = absl::StrSplit(signature, '\n');
  if (lines.empty() || lines[0] != name) return std::nullopt;
  std::vector<Parameter> parameters;
  for (size_t i = 1; i < lines.size(); ++i) {
    const std::vector<std::string_view> parts = absl::StrSplit(lines[i], '\t');
    int32_t kind = 0;
    if (parts.size() != 3 || !absl::SimpleAtoi(parts[0], &kind)) {
      return std::nullopt;
    }
    parameters.push_back({.kind = kind,
                          .type = std::string(parts[1]),
                          .name = std::string(parts[2])});
    ResolveType(parameters.back());
  }
  return parameters;
}

}  // namespace strake::opencl

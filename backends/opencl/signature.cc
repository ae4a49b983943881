// A signature is the kernel's name, then a line for each parameter: its kind,
// type and name, with tabs between.

#include "strake/backends/opencl/signature.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "strake/backends/opencl/driver.h"
#include "strake/platform/dtype.h"

namespace strake::opencl {
namespace {

using Kind = sdk::Argument::Kind;

// By their numbers in a signature, which binaries on disk hold.
constexpr std::array<std::optional<Kind>, 4> kKinds = {
    std::nullopt, Kind::kBuffer, Kind::kScalar, Kind::kLocal};

struct ScalarType {
  std::string_view name;
  DType dtype;
  size_t byte_size;
};

constexpr ScalarType kScalarTypes[] = {
    {"char", DType::kS8, 1},    {"uchar", DType::kU8, 1},
    {"short", DType::kS16, 2},  {"ushort", DType::kU16, 2},
    {"int", DType::kS32, 4},    {"uint", DType::kU32, 4},
    {"long", DType::kS64, 8},   {"ulong", DType::kU64, 8},
    {"half", DType::kF16, 2},   {"float", DType::kF32, 4},
    {"double", DType::kF64, 8},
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

std::string_view Describe(std::optional<Kind> kind,
                          std::optional<DType> dtype) {
  if (kind == Kind::kBuffer) return "a buffer";
  if (kind == Kind::kLocal) return "local memory";
  if (kind != Kind::kScalar) return "an image or a sampler";
  for (const ScalarType& scalar : kScalarTypes) {
    if (scalar.dtype == dtype) return scalar.name;
  }
  return "a value";
}

std::optional<Kind> KindOf(InfoReader& parameter, std::string_view type) {
  const bool is_image =
      parameter.Value<cl_kernel_arg_access_qualifier>(
          CL_KERNEL_ARG_ACCESS_QUALIFIER) != CL_KERNEL_ARG_ACCESS_NONE;
  if (is_image || type == "sampler_t") return std::nullopt;
  switch (parameter.Value<cl_kernel_arg_address_qualifier>(
      CL_KERNEL_ARG_ADDRESS_QUALIFIER)) {
    case CL_KERNEL_ARG_ADDRESS_PRIVATE:
      return Kind::kScalar;
    case CL_KERNEL_ARG_ADDRESS_LOCAL:
      return Kind::kLocal;
    default:
      return Kind::kBuffer;
  }
}

}  // namespace

absl::Status Parameter::Accepts(const sdk::Argument& argument) const {
  const bool types_agree = !dtype || !argument.dtype || argument.dtype == dtype;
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
    absl::StrAppend(
        &signature, "\n",
        std::ranges::find(kKinds, KindOf(parameter, type)) - kKinds.begin(),
        "\t", type, "\t", parameter.Text(CL_KERNEL_ARG_NAME));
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
    size_t kind = 0;
    if (parts.size() != 3 || !absl::SimpleAtoi(parts[0], &kind) ||
        kind >= kKinds.size()) {
      return std::nullopt;
    }
    parameters.push_back({.kind = kKinds[kind],
                          .type = std::string(parts[1]),
                          .name = std::string(parts[2])});
    ResolveType(parameters.back());
  }
  return parameters;
}

}  // namespace strake::opencl

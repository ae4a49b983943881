// A packed program is five parts with a NUL between each: the magic text, the
// fingerprint of the last three together, the origin, the signature and the
// driver's binary.

#include "strake/backends/opencl/program.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "strake/backends/opencl/context.h"
#include "strake/backends/opencl/discovery.h"
#include "strake/backends/opencl/driver.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/status_macros.h"

namespace strake::opencl {
namespace {

constexpr std::string_view kMagic = "strake-opencl-1";
constexpr std::string_view kSeparator("\0", 1);

absl::StatusOr<OwnedProgram> Build(OwnedProgram program, cl_device_id device,
                                   const std::string& options) {
  const absl::Status status = Check(
      "clBuildProgram", clBuildProgram(program.get(), 1, &device,
                                       options.c_str(), nullptr, nullptr));
  if (status.ok()) return program;
  const std::string log =
      InfoReader("clGetProgramBuildInfo", clGetProgramBuildInfo, program.get(),
                 device)
          .Text(CL_PROGRAM_BUILD_LOG);
  return absl::Status(
      status.code(),
      absl::StrCat(status.message(), log.empty() ? "" : "\n", log));
}

absl::StatusOr<std::string> DriverBinary(cl_program program) {
  // Both queries have an entry for each device, and a context has one.
  InfoReader info("clGetProgramInfo", clGetProgramInfo, program);
  std::string binary(info.Value<size_t>(CL_PROGRAM_BINARY_SIZES), '\0');
  STRAKE_RETURN_IF_ERROR(info.status());
  if (binary.empty()) {
    return absl::InternalError("the driver gives no binary for the program");
  }
  char* target = binary.data();
  STRAKE_RETURN_IF_ERROR(
      Check("clGetProgramInfo",
            clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(target),
                             static_cast<void*>(&target), nullptr)));
  return binary;
}

// Rusticl aborts unless a binary has a header of version 1, the size of the
// rest and a type, and then SPIR-V. Later releases begin with their name, and
// check.
bool RusticlCanRead(std::string_view binary) {
  if (binary.starts_with("rusticl")) return true;
  std::array<uint32_t, 4> words = {};
  if (binary.size() < sizeof(words)) return false;
  std::memcpy(words.data(), binary.data(), sizeof(words));
  constexpr size_t kHeaderBytes = 12;
  constexpr uint32_t kSpirVMagic = 0x07230203;
  return words[0] == 1 && words[1] == binary.size() - kHeaderBytes &&
         words[3] == kSpirVMagic;
}

// Removes the next part and its separator. Empty if there is none.
std::string_view TakePart(std::string_view& bytes) {
  const size_t end = bytes.find(kSeparator);
  if (end == std::string_view::npos) return {};
  const std::string_view part = bytes.substr(0, end);
  bytes.remove_prefix(end + 1);
  return part;
}

}  // namespace

absl::StatusOr<OwnedProgram> BuildFromSource(Context& context,
                                             std::string_view source,
                                             const std::string& options) {
  if (source.empty()) return absl::InvalidArgumentError("the source is empty");
  STRAKE_ASSIGN_OR_RETURN(cl_context opened, context.Open());
  const size_t size = source.size();
  const char* text = source.data();
  cl_int code = CL_SUCCESS;
  OwnedProgram program(
      clCreateProgramWithSource(opened, 1, &text, &size, &code));
  STRAKE_RETURN_IF_ERROR(Check("clCreateProgramWithSource", code));
  return Build(std::move(program), context.device().id, options);
}

absl::StatusOr<OwnedProgram> BuildFromBinary(Context& context,
                                             std::string_view driver_binary,
                                             const std::string& options) {
  if (driver_binary.empty()) {
    return absl::InvalidArgumentError("the binary is empty");
  }
  if (context.device().implementation == Implementation::kRusticl &&
      !RusticlCanRead(driver_binary)) {
    return absl::InvalidArgumentError(
        "the binary is not Rusticl's, or is cut short");
  }
  STRAKE_ASSIGN_OR_RETURN(cl_context opened, context.Open());
  const size_t size = driver_binary.size();
  const auto* bytes =
      reinterpret_cast<const unsigned char*>(driver_binary.data());
  cl_int code = CL_SUCCESS;
  OwnedProgram program(clCreateProgramWithBinary(
      opened, 1, &context.device().id, &size, &bytes, nullptr, &code));
  STRAKE_RETURN_IF_ERROR(Check("clCreateProgramWithBinary", code));
  return Build(std::move(program), context.device().id, options);
}

absl::StatusOr<OwnedKernel> CreateKernel(cl_program program,
                                         const std::string& name) {
  cl_int code = CL_SUCCESS;
  OwnedKernel kernel(clCreateKernel(program, name.c_str(), &code));
  absl::Status status = Check("clCreateKernel", code);
  if (status.ok()) return kernel;
  if (code != CL_INVALID_KERNEL_NAME) return status;
  const std::string names =
      InfoReader("clGetProgramInfo", clGetProgramInfo, program)
          .Text(CL_PROGRAM_KERNEL_NAMES);
  return absl::NotFoundError(absl::StrCat(
      status.message(), "; the program has ",
      names.empty() ? "no kernel" : absl::StrReplaceAll(names, {{";", ", "}})));
}

std::string ProgramOrigin(std::string_view source, std::string_view options) {
  return FingerprintToHex(
      Fingerprinter().AddText(source).AddText(options).Finish());
}

absl::StatusOr<std::string> PackProgram(cl_program program,
                                        std::string_view origin,
                                        std::string_view signature) {
  STRAKE_ASSIGN_OR_RETURN(const std::string binary, DriverBinary(program));
  const std::string body =
      absl::StrCat(origin, kSeparator, signature, kSeparator, binary);
  return absl::StrCat(kMagic, kSeparator, FingerprintToHex(Fingerprint(body)),
                      kSeparator, body);
}

bool LooksPacked(std::string_view bytes) { return bytes.starts_with(kMagic); }

absl::StatusOr<PackedProgram> UnpackProgram(std::string_view bytes,
                                            std::string_view origin) {
  if (TakePart(bytes) != kMagic) {
    return absl::InvalidArgumentError("the binary is not this backend's");
  }
  const std::string_view checksum = TakePart(bytes);
  if (checksum != FingerprintToHex(Fingerprint(bytes))) {
    return absl::InvalidArgumentError("the binary is damaged or cut short");
  }
  const PackedProgram packed = {.origin = TakePart(bytes),
                                .signature = TakePart(bytes),
                                .driver_binary = bytes};
  if (!origin.empty() && packed.origin != origin) {
    return absl::InvalidArgumentError(
        "the binary was made from other source or options");
  }
  return packed;
}

}  // namespace strake::opencl

// Building programs, and the form in which their binaries leave the plugin.

#ifndef STRAKE_BACKENDS_OPENCL_PROGRAM_H_
#define STRAKE_BACKENDS_OPENCL_PROGRAM_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "strake/backends/opencl/context.h"
#include "strake/backends/opencl/driver.h"

namespace strake::opencl {

// A failed build's message has the log from its second line on.
absl::StatusOr<OwnedProgram> BuildFromSource(Context& context,
                                             std::string_view source,
                                             const std::string& options);
absl::StatusOr<OwnedProgram> BuildFromBinary(Context& context,
                                             std::string_view driver_binary,
                                             const std::string& options);

// Returns NotFound, with the kernels that there are, for an unknown name.
absl::StatusOr<OwnedKernel> CreateKernel(cl_program program,
                                         const std::string& name);

// Tells apart programs that differ in source or options.
std::string ProgramOrigin(std::string_view source, std::string_view options);

// The driver's binary with a checksum, since drivers trust their binaries and
// crash on a damaged one. The other two parts may hold no NUL.
absl::StatusOr<std::string> PackProgram(cl_program program,
                                        std::string_view origin,
                                        std::string_view signature);

// Views of what PackProgram() was given.
struct PackedProgram {
  std::string_view origin;
  std::string_view signature;
  std::string_view driver_binary;
};

// Whether the bytes begin as PackProgram()'s do.
bool LooksPacked(std::string_view bytes);

// Returns InvalidArgument if the bytes are damaged, or of an origin other than
// a non-empty `origin`.
absl::StatusOr<PackedProgram> UnpackProgram(std::string_view bytes,
                                            std::string_view origin);

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_PROGRAM_H_

// Kernels from a user's own OpenCL C source or binary.

#ifndef STRAKE_BACKENDS_OPENCL_USER_KERNEL_H_
#define STRAKE_BACKENDS_OPENCL_USER_KERNEL_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "strake/backends/opencl/context.h"
#include "strake/backends/sdk/plugin.h"

namespace strake::opencl {

// The binary is not cacheable if the source includes a file, since no key
// would change along with that file.
absl::StatusOr<KernelBinary> CompileUserKernel(Context& context,
                                               const KernelSpec& spec);

// Takes what CompileUserKernel() made or, if `spec` has no source, a binary
// straight from the driver. It never compiles the source.
absl::StatusOr<std::unique_ptr<sdk::Kernel>> LoadUserKernel(
    Context& context, const KernelSpec& spec, std::string_view binary);

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_USER_KERNEL_H_

// The parameters of a user's kernel. clSetKernelArg checks little: it takes an
// int for a float and an eight-byte number for a buffer, and PoCL's takes a
// value of any size. So arguments are checked against these first.

#ifndef STRAKE_BACKENDS_OPENCL_SIGNATURE_H_
#define STRAKE_BACKENDS_OPENCL_SIGNATURE_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/dtype.h"

namespace strake::opencl {

struct Parameter {
  std::optional<sdk::Argument::Kind> kind;  // Empty for an image or a sampler.
  std::optional<DType> dtype;               // Of a built-in scalar.
  size_t byte_size = 0;  // Of a built-in scalar or vector, or 0.
  std::string type;
  std::string name;

  // InvalidArgument, saying what it is and what was expected.
  absl::Status Accepts(const sdk::Argument& argument) const;
};

// The kernel's name and parameters as text, to keep with its binary. Drivers
// need only tell them for source built with -cl-kernel-arg-info; if this one
// does not, the text is empty.
std::string ReadSignature(cl_kernel kernel, std::string_view name);

// Empty unless `signature` is that of a kernel of this name.
std::optional<std::vector<Parameter>> ParseSignature(std::string_view signature,
                                                     std::string_view name);

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_SIGNATURE_H_

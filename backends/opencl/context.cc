#include "strake/backends/opencl/context.h"

#include <mutex>
#include <utility>

#include "absl/status/statusor.h"
#include "strake/backends/opencl/driver.h"
#include "strake/platform/status_macros.h"

namespace strake::opencl {

absl::StatusOr<cl_context> Context::Open() {
  const std::lock_guard lock(mutex_);
  if (context_) return context_.get();

  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM,
      reinterpret_cast<cl_context_properties>(device_.platform), 0};
  cl_int code = CL_SUCCESS;
  OwnedContext context(
      clCreateContext(properties, 1, &device_.id, nullptr, nullptr, &code));
  STRAKE_RETURN_IF_ERROR(Check("clCreateContext", code));
  memory_queue_.reset(
      clCreateCommandQueue(context.get(), device_.id, 0, &code));
  STRAKE_RETURN_IF_ERROR(Check("clCreateCommandQueue", code));
  context_ = std::move(context);
  return context_.get();
}

}  // namespace strake::opencl

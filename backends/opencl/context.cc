#include "strake/backends/opencl/context.h"

#include <mutex>
#include <utility>

#include "absl/status/statusor.h"
#include "strake/backends/opencl/driver.h"
#include "strake/platform/status_macros.h"

namespace strake::opencl {
namespace {

absl::StatusOr<OwnedQueue> CreateQueueIn(cl_context context,
                                         cl_device_id device) {
  cl_int code = CL_SUCCESS;
  OwnedQueue queue(clCreateCommandQueue(context, device, 0, &code));
  STRAKE_RETURN_IF_ERROR(Check("clCreateCommandQueue", code));
  return queue;
}

}  // namespace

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
  STRAKE_ASSIGN_OR_RETURN(memory_queue_,
                          CreateQueueIn(context.get(), device_.id));
  context_ = std::move(context);
  return context_.get();
}

absl::StatusOr<OwnedQueue> Context::CreateQueue() {
  STRAKE_ASSIGN_OR_RETURN(cl_context context, Open());
  return CreateQueueIn(context, device_.id);
}

}  // namespace strake::opencl

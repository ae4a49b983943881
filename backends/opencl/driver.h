// The OpenCL 1.2 API, with owners for its objects and statuses for its errors.

#ifndef STRAKE_BACKENDS_OPENCL_DRIVER_H_
#define STRAKE_BACKENDS_OPENCL_DRIVER_H_

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>      // IWYU pragma: export
#include <CL/cl_ext.h>  // IWYU pragma: export

#include <cstddef>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"

namespace strake::opencl {

// "clCreateBuffer: CL_OUT_OF_RESOURCES", under the nearest status code.
absl::Status DriverError(std::string_view what, cl_int code);

inline absl::Status Check(std::string_view call, cl_int code) {
  return code == CL_SUCCESS ? absl::OkStatus() : DriverError(call, code);
}

template <typename Object, cl_int (*kRelease)(Object)>
struct Releaser {
  void operator()(Object object) const { kRelease(object); }
};

// Holds one reference.
template <typename Object, cl_int (*kRelease)(Object)>
using Owned =
    std::unique_ptr<std::remove_pointer_t<Object>, Releaser<Object, kRelease>>;

using OwnedBuffer = Owned<cl_mem, clReleaseMemObject>;
using OwnedContext = Owned<cl_context, clReleaseContext>;
using OwnedEvent = Owned<cl_event, clReleaseEvent>;
using OwnedKernel = Owned<cl_kernel, clReleaseKernel>;
using OwnedProgram = Owned<cl_program, clReleaseProgram>;
using OwnedQueue = Owned<cl_command_queue, clReleaseCommandQueue>;

// Host memory from malloc() or its like.
using HostBytes = std::unique_ptr<std::byte, decltype(&std::free)>;

// Asks a clGet...Info function about one object. A query that fails gives zero
// or nothing, and the first failure stays in status().
//
//   InfoReader info("clGetDeviceInfo", clGetDeviceInfo, device);
//   std::string name = info.Text(CL_DEVICE_NAME);
//   STRAKE_RETURN_IF_ERROR(info.status());
class InfoReader {
 public:
  template <typename Function, typename... Subject>
  InfoReader(const char* call, Function function, Subject... subject)
      : call_(call), get_(std::bind_front(function, subject...)) {}

  // NOLINTBEGIN(bugprone-sizeof-expression): T may be a handle.
  template <typename T>
  T Value(cl_uint key) {
    T value{};
    Get(key, sizeof(T), static_cast<void*>(&value), nullptr);
    return value;
  }
  // NOLINTEND(bugprone-sizeof-expression)

  std::vector<size_t> Sizes(cl_uint key);

  // Without the white space with which some drivers pad it.
  std::string Text(cl_uint key);

  const absl::Status& status() const { return status_; }

 private:
  void Get(cl_uint key, size_t capacity, void* value, size_t* byte_size);
  size_t ByteSize(cl_uint key);

  const char* call_;
  std::function<cl_int(cl_uint, size_t, void*, size_t*)> get_;
  absl::Status status_;
};

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_DRIVER_H_

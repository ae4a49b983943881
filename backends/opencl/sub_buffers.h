#ifndef STRAKE_BACKENDS_OPENCL_SUB_BUFFERS_H_
#define STRAKE_BACKENDS_OPENCL_SUB_BUFFERS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/opencl/discovery.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/tensor/memory.h"

namespace strake::opencl {

// The cl_mem objects for one launch of a user's kernel. Such a kernel takes a
// bare pointer, so a view that starts inside its buffer needs a sub-buffer. So
// does a small one of a large buffer, in case it is for a __constant parameter.
// This may be destroyed once the kernel is enqueued.
class SubBuffers {
 public:
  SubBuffers(absl::Span<const sdk::Argument> arguments,
             const DeviceProperties& device)
      : arguments_(arguments),
        alignment_bytes_(device.alignment_bytes),
        max_constant_bytes_(device.max_constant_bytes) {}

  // An object that starts at the argument's first element; null if it has none.
  // Returns InvalidArgument for a view that OpenCL cannot express.
  absl::StatusOr<cl_mem> ObjectFor(const sdk::Argument& argument);

 private:
  struct Part {
    void* parent;
    ByteRange range;
    OwnedBuffer object;
  };

  bool FitsAsConstantOnlyAlone(const sdk::Argument& argument) const;
  absl::StatusOr<cl_mem> PartFor(const sdk::Argument& argument);

  absl::Span<const sdk::Argument> arguments_;
  int64_t alignment_bytes_;
  uint64_t max_constant_bytes_;
  std::vector<Part> parts_;
};

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_SUB_BUFFERS_H_

// It is undefined to write through one memory object while using another that
// overlaps it, and a buffer overlaps its sub-buffers. So once one view of a
// buffer needs a sub-buffer, all do, and equal views share theirs.

#include "strake/backends/opencl/sub_buffers.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::opencl {
namespace {

ByteRange RangeOf(const StrakeArgument& argument) {
  return {argument.byte_offset, argument.layout->byte_size};
}

bool ShareBuffer(const StrakeArgument& a, const StrakeArgument& b) {
  return b.kind == STRAKE_ARGUMENT_BUFFER && a.buffer == b.buffer;
}

bool StepsBackwards(const StrakeLayout& layout) {
  return std::ranges::any_of(std::span(layout.strides, layout.rank),
                             [](int64_t stride) { return stride < 0; }) ||
         std::ranges::any_of(
             std::span(layout.blocks, layout.block_count),
             [](const StrakeBlock& block) { return block.stride < 0; });
}

}  // namespace

absl::StatusOr<cl_mem> SubBuffers::ObjectFor(const StrakeArgument& argument) {
  if (RangeOf(argument).empty()) return cl_mem{nullptr};
  const bool needs_parts =
      std::ranges::any_of(arguments_, [&](const StrakeArgument* other) {
        return ShareBuffer(argument, *other) && other->byte_offset != 0;
      });
  if (needs_parts) return PartFor(argument);
  return static_cast<cl_mem>(argument.buffer);
}

absl::StatusOr<cl_mem> SubBuffers::PartFor(const StrakeArgument& argument) {
  const ByteRange range = RangeOf(argument);
  if (StepsBackwards(*argument.layout)) {
    return absl::InvalidArgumentError(
        "it has a negative stride; pass the whole buffer and an index instead");
  }
  if (range.offset % alignment_bytes_ != 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "it starts at byte ", range.offset,
        " of its allocation, expected a multiple of ", alignment_bytes_,
        "; pass the whole buffer and an index instead"));
  }
  for (const StrakeArgument* other : arguments_) {
    if (ShareBuffer(argument, *other) && RangeOf(*other) != range &&
        RangeOf(*other).Overlaps(range) &&
        (argument.access & STRAKE_ACCESS_WRITE) != 0) {
      return absl::InvalidArgumentError(
          "it is written, and partly overlaps another argument");
    }
  }
  for (const Part& part : parts_) {
    if (part.parent == argument.buffer && part.range == range) {
      return part.object.get();
    }
  }

  // It runs on to the next aligned offset, since PoCL mishandles a ragged end.
  auto* parent = static_cast<cl_mem>(argument.buffer);
  InfoReader info("clGetMemObjectInfo", clGetMemObjectInfo, parent);
  const size_t origin = range.offset;
  const size_t room = info.Value<size_t>(CL_MEM_SIZE) - origin;
  STRAKE_RETURN_IF_ERROR(info.status());
  const size_t size = CeilDiv(range.size, alignment_bytes_) * alignment_bytes_;
  const cl_buffer_region region = {origin, std::min(size, room)};
  cl_int code = CL_SUCCESS;
  OwnedBuffer object(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                       &region, &code));
  STRAKE_RETURN_IF_ERROR(Check("clCreateSubBuffer", code));
  parts_.push_back({argument.buffer, range, std::move(object)});
  return parts_.back().object.get();
}

}  // namespace strake::opencl

// It is undefined to write through one memory object while using another that
// overlaps it, and a buffer overlaps its sub-buffers. So once one view of a
// buffer needs a sub-buffer, all do, and equal views share theirs.

#include "strake/backends/opencl/sub_buffers.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/opencl/driver.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::opencl {
namespace {

ByteRange RangeOf(const sdk::Argument& argument) {
  return {argument.byte_offset, argument.bytes.size};
}

bool ShareBuffer(const sdk::Argument& a, const sdk::Argument& b) {
  return b.kind == sdk::Argument::Kind::kBuffer && a.buffer == b.buffer;
}

}  // namespace

absl::StatusOr<cl_mem> SubBuffers::ObjectFor(const sdk::Argument& argument) {
  if (RangeOf(argument).empty()) return cl_mem{nullptr};
  const bool needs_parts =
      std::ranges::any_of(arguments_, [&](const sdk::Argument& other) {
        return ShareBuffer(argument, other) && other.byte_offset != 0;
      });
  if (needs_parts || FitsAsConstantOnlyAlone(argument))
    return PartFor(argument);
  return static_cast<cl_mem>(argument.buffer);
}

// It goes by the access, since a driver need not tell a binary's parameters.
// Where all only read, some may use the buffer and some a part of it.
bool SubBuffers::FitsAsConstantOnlyAlone(const sdk::Argument& argument) const {
  if (std::cmp_greater(RangeOf(argument).size, max_constant_bytes_) ||
      std::ranges::any_of(arguments_, [&](const sdk::Argument& other) {
        return ShareBuffer(argument, other) && Writes(other.access);
      })) {
    return false;
  }
  return InfoReader("clGetMemObjectInfo", clGetMemObjectInfo,
                    static_cast<cl_mem>(argument.buffer))
             .Value<size_t>(CL_MEM_SIZE) > max_constant_bytes_;
}

absl::StatusOr<cl_mem> SubBuffers::PartFor(const sdk::Argument& argument) {
  const ByteRange range = RangeOf(argument);
  if (argument.layout->min_offset() < 0) {
    return absl::InvalidArgumentError(
        "it has a negative stride; pass the whole buffer and an index instead");
  }
  if (range.offset % alignment_bytes_ != 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "it starts at byte ", range.offset,
        " of its allocation, expected a multiple of ", alignment_bytes_,
        "; pass the whole buffer and an index instead"));
  }
  for (const sdk::Argument& other : arguments_) {
    if (ShareBuffer(argument, other) && RangeOf(other) != range &&
        RangeOf(other).Overlaps(range) && Writes(argument.access)) {
      return absl::InvalidArgumentError(
          "it is written, and partly overlaps another argument");
    }
  }
  for (const Part& part : parts_) {
    if (part.parent == argument.buffer && part.range == range) {
      return part.object.get();
    }
  }

  auto* parent = static_cast<cl_mem>(argument.buffer);
  InfoReader info("clGetMemObjectInfo", clGetMemObjectInfo, parent);
  size_t origin = range.offset;
  const size_t room = info.Value<size_t>(CL_MEM_SIZE) - origin;
  // An imported buffer may be a sub-buffer itself, which can have none.
  if (auto* whole = info.Value<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT)) {
    parent = whole;
    origin += info.Value<size_t>(CL_MEM_OFFSET);
  }
  STRAKE_RETURN_IF_ERROR(info.status());
  // It runs on to the next aligned offset, since PoCL mishandles a ragged end.
  const size_t size = range.size + (-range.size & (alignment_bytes_ - 1));
  const cl_buffer_region region = {origin, std::min(size, room)};
  cl_int code = CL_SUCCESS;
  OwnedBuffer object(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                       &region, &code));
  STRAKE_RETURN_IF_ERROR(Check("clCreateSubBuffer", code));
  parts_.push_back({argument.buffer, range, std::move(object)});
  return parts_.back().object.get();
}

}  // namespace strake::opencl

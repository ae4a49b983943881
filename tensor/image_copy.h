// Runs an ImagePlan between buffers in any memory spaces, and keeps them
// coherent.
//
//   Buffer frame = *WrapFileDescriptor(camera_descriptor);
//   Tensor input = *batch.Slice(/*axis=*/0, image, image + 1);
//   ImagePlan plan = *ImagePlan::Create(format, input.layout(), options);
//   absl::Status status = CopyImage(plan, frame, input);
//
// Where the host can map every side, it is one pass. With kDevice memory it
// goes through host staging, some rows at a time.

#ifndef STRAKE_TENSOR_IMAGE_COPY_H_
#define STRAKE_TENSOR_IMAGE_COPY_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/image_plan.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {

// Where a plane's lowest byte lies. Planes may share a buffer.
struct FramePlane {
  Buffer buffer;
  int64_t byte_offset = 0;
};

// Takes each plane, or one place from which the planes follow each other, as
// ImagePlan::Run() does. The copy is complete on return. Whether `to` starts
// mid-byte is taken from the tensor; if the plan expects otherwise, the rows go
// through staging.
//
// `staging_bytes` is exceeded only where one row or block of rows needs more.
//
// Returns InvalidArgument if a plane is missing or short, `to` has no buffer or
// not the plan's layout, or a plane overlaps it; or what an access does (see
// buffer.h). Then nothing is written. If a space fails midway, `to` may be
// partly written.
absl::Status CopyImage(const ImagePlan& plan,
                       absl::Span<const FramePlane> planes, const Tensor& to,
                       const CopyResources& resources = {});

inline absl::Status CopyImage(const ImagePlan& plan, const Buffer& frame,
                              const Tensor& to,
                              const CopyResources& resources = {}) {
  const FramePlane joined = {frame};
  return CopyImage(plan, absl::MakeConstSpan(&joined, 1), to, resources);
}

}  // namespace strake

#endif  // STRAKE_TENSOR_IMAGE_COPY_H_

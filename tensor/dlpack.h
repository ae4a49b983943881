// Shares tensors with NumPy, PyTorch and others through DLPack, without a copy.
//
//   absl::StatusOr<Tensor> tensor = FromDLPack(theirs);  // Takes `theirs`.
//   absl::StatusOr<DLManagedTensorVersioned*> ours = ToDLPack(*tensor);
//
// Only memory that the host can address is exchanged.

#ifndef STRAKE_TENSOR_DLPACK_H_
#define STRAKE_TENSOR_DLPACK_H_

#include "absl/status/statusor.h"
#include "dlpack/dlpack.h"  // IWYU pragma: export
#include "strake/tensor/tensor.h"

namespace strake {

// Takes ownership in every case. The deleter, which may be null, runs exactly
// once: before an error returns, or when the last view and mapping of the
// result have gone. A read-only flag makes the tensor read-only, and null
// strides mean row-major.
//
// Returns Unimplemented for another major version, memory other than the CPU's,
// pinned or CUDA-managed, vector lanes, a dtype that Strake lacks, or four-bit
// elements that are not packed; and InvalidArgument or OutOfRange for fields
// that describe no tensor.
absl::StatusOr<Tensor> FromDLPack(DLManagedTensorVersioned* managed);
absl::StatusOr<Tensor> FromDLPack(DLManagedTensor* managed);

// The result keeps the memory alive until its deleter is called, once, on any
// thread. It is on device kDLCPU, always has strides, and has a byte offset of
// 0.
//
// Memory that is shared with a device stays mapped for that time, for writing
// too unless the tensor is read-only. So the consumer sees what the device
// wrote, and the device must wait for the deleter. In plain host memory the
// consumer's accesses are not tracked.
//
// Returns InvalidArgument for a blocked or opaque layout, or a view that starts
// in the middle of a byte; and what Tensor::Map() does, such as
// FailedPrecondition for device-only memory.
absl::StatusOr<DLManagedTensorVersioned*> ToDLPack(const Tensor& tensor);

// For consumers older than DLPack 1.0. That form cannot mark a tensor as
// read-only, so one that is returns PermissionDenied.
absl::StatusOr<DLManagedTensor*> ToLegacyDLPack(const Tensor& tensor);

}  // namespace strake

#endif  // STRAKE_TENSOR_DLPACK_H_

// Copies between tensors in any two memory spaces, reordering and converting as
// CopyPlan does, and keeping both coherent.
//
//   Tensor input = *Tensor::Allocate(device_memory, blocked_f16);
//   absl::Status status = Copy(image, input);
//
// Where the host can map both sides, it is one pass. With kDevice memory:
// - Between layouts of one type in one space, the device does the copy as nests
//   (see copy_nest.h), unless the padding is to be other than zeros.
// - Long runs of bytes go straight to or from the host's tensor.
// - Anything else goes piece by piece through the space's staging memory. If
//   its transfers overlap the host's work, one piece is converted while another
//   travels.
// A strided window moves only its own bytes. Both that and staying on the
// device give way where they would take over 1024 transfers of under 1 KiB
// each, or of under 64 bytes on an engine with loops, and where elements share
// a byte with their neighbours.

#ifndef STRAKE_TENSOR_COPY_H_
#define STRAKE_TENSOR_COPY_H_

#include <cstdint>

#include "absl/status/status.h"
#include "strake/platform/observer.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/tensor.h"

namespace strake {

struct CopyResources {
  ParallelFor* parallel_for = nullptr;

  // The most host memory for staging, both sides together. It is exceeded only
  // where the smallest piece, one block of each layout, is larger.
  int64_t staging_bytes = int64_t{8} << 20;

  // Told of each copy.
  Observer* observer = nullptr;
};

// Writes the elements and padding of `to`, and leaves its gaps alone. The copy
// is complete on return. The `starts_mid_byte` options are taken from the
// tensors. An opaque layout is copied only to an equal one.
//
// The two may overlap, and the result is as if `from` had been read first. That
// case alone takes a temporary for the source's elements. An overlap
// is missed only between two separate imports or mappings of the same memory.
//
// Returns what CanCopy() does, or what an access does (see buffer.h); then
// nothing is written. The access is the host's, or in kDevice memory that of a
// queue of its own. If a space fails midway, `to` may be partly written.
absl::Status Copy(const Tensor& from, const Tensor& to,
                  const CopyOptions& options = {},
                  const CopyResources& resources = {});

// OK if Copy() can do this, or else why not: InvalidArgument for a tensor with
// no buffer or whatever CopyPlan::Create() refuses, such as a destination that
// overlaps itself; PermissionDenied for a read-only destination. It touches no
// memory, and does not look at live accesses.
absl::Status CanCopy(const Tensor& from, const Tensor& to,
                     const CopyOptions& options = {});

}  // namespace strake

#endif  // STRAKE_TENSOR_COPY_H_

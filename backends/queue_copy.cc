// The checks of a queue's copies and fills, and how any queue can run them.

#include <cstddef>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/device.h"
#include "strake/backends/queue.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

// One element on the host, which is every element of a tensor like `like`.
absl::StatusOr<Tensor> Repeated(ElementBits bits, const Tensor& like) {
  STRAKE_ASSIGN_OR_RETURN(Layout scalar, Layout::RowMajor(like.dtype(), {}));
  STRAKE_ASSIGN_OR_RETURN(const Tensor one,
                          Tensor::Allocate(HostMemory(), std::move(scalar)));
  STRAKE_ASSIGN_OR_RETURN(const HostMapping mapping, one.Map(Access::kWrite));
  mapping.mutable_bytes()[0] = std::byte{0};  // A four-bit store reads it.
  StoreElement(like.dtype(), mapping.mutable_bytes().data(), 0, bits);
  return one.Broadcast(like.dims());
}

}  // namespace

absl::StatusOr<Event> Queue::StartCopy(const Tensor& from, const Tensor& to,
                                       const CopyOptions& options) {
  STRAKE_RETURN_IF_ERROR(CanCopy(from, to, options));
  return SubmitCopy(from, to, options);
}

absl::StatusOr<Event> Queue::StartFill(const Tensor& to, double value) {
  const ElementBits bits = FromDouble(to.dtype(), value);
  if (to.layout().is_opaque()) {
    if (bits != 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the value to fill ", to.layout(), " with is ", value,
          ", expected 0, since only its owner can find its elements"));
    }
    STRAKE_ASSIGN_OR_RETURN(const Tensor bytes, to.AsBytes());
    return StartFill(bytes);
  }
  STRAKE_ASSIGN_OR_RETURN(const Tensor from, Repeated(bits, to));
  STRAKE_RETURN_IF_ERROR(CanCopy(from, to));
  return bits == 0 ? SubmitZeros(from, to) : SubmitCopy(from, to, {});
}

absl::StatusOr<Event> Queue::SubmitCopy(const Tensor& from, const Tensor& to,
                                        const CopyOptions& options) {
  STRAKE_RETURN_IF_ERROR(Finish());
  STRAKE_RETURN_IF_ERROR(
      Copy(from, to, options, {.observer = device_->info().observer.get()}));
  return Event();
}

absl::StatusOr<Event> Queue::SubmitZeros(const Tensor& zeros,
                                         const Tensor& to) {
  return SubmitCopy(zeros, to, {});
}

}  // namespace strake

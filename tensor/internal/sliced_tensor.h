// One tensor of a bound copy: its slices, and the accesses to them.

#ifndef STRAKE_TENSOR_INTERNAL_SLICED_TENSOR_H_
#define STRAKE_TENSOR_INTERNAL_SLICED_TENSOR_H_

#include <array>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/slices.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::copy_internal {

class SlicedTensor {
 public:
  // Requires: the tensor is neither opaque nor empty, and has the axis.
  SlicedTensor(const Tensor& tensor, int axis, Access access);

  const Slices& slices() const { return slices_; }

  // Some slice that starts in that half of a byte, and how far from it another
  // lies. Requires: there is one.
  const Tensor& Example(bool mid_byte) const {
    return examples_[mid_byte].view;
  }
  int64_t ShiftTo(Slices::Place place) const {
    return place.byte - examples_[place.mid_byte].byte;
  }

  absl::StatusOr<HostMapping> MapWhole() const { return whole_.Map(); }
  absl::StatusOr<HostMapping> Map(Slices::Place place) const {
    return examples_[place.mid_byte].access.Map(ShiftTo(place));
  }

  // Whether an access to that slice could begin now.
  absl::Status Try(int64_t index) const {
    const Slices::Place place = slices_.At(index);
    return examples_[place.mid_byte].access.Try(ShiftTo(place));
  }

 private:
  struct Slice {
    Tensor view;
    int64_t byte = 0;
    memory_internal::SideAccess access;
  };

  Slices slices_;
  memory_internal::SideAccess whole_;
  std::array<Slice, 2> examples_;
};

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_SLICED_TENSOR_H_

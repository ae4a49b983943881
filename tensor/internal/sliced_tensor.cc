#include "strake/tensor/internal/sliced_tensor.h"

#include <cstdint>
#include <optional>

#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::copy_internal {

SlicedTensor::SlicedTensor(const Tensor& tensor, int axis, Access access)
    : slices_(tensor.layout(), axis,
              memory_internal::SpanStartsMidByte(tensor)),
      whole_(tensor, access) {
  for (const bool mid_byte : {false, true}) {
    const std::optional<int64_t> index = slices_.IndexStarting(mid_byte);
    if (!index) continue;
    Slice& example = examples_[mid_byte];
    example.view =
        tensor.View(slices_.layout(), slices_.OffsetOf(*index)).value();
    example.byte = slices_.At(*index).byte;
    example.access = {example.view, access};
  }
}

}  // namespace strake::copy_internal

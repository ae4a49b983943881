#include "strake/tensor/quantized_tensor.h"

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_layout.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using quant_internal::At;
using quant_internal::kCodes;
using quant_internal::kParts;
using quant_internal::LayoutOf;
using quant_internal::Part;

// The bytes of `given`, as a tensor of the `wanted` layout.
absl::StatusOr<Tensor> ViewAs(Tensor given, const Layout& wanted, Part part) {
  if (given.buffer().space() == nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat("the ", NameOf(part), " are missing"));
  }
  if (given.layout() == wanted) return given;
  if (!given.layout().is_contiguous() || given.starts_mid_byte() ||
      given.layout().byte_size() != wanted.byte_size() ||
      wanted.min_offset() != 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the ", NameOf(part), " are ", given.layout(), ", expected ", wanted,
        " or its ", wanted.byte_size(), " bytes, contiguous"));
  }
  // Integers may be anything packed. Another float type is
  // more likely a mistake, such as bf16 scales for f16.
  const DType dtype = given.dtype();
  if (dtype != wanted.dtype() && IsFloat(dtype)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the ", NameOf(part), " are ", dtype, ", expected ", wanted.dtype()));
  }
  return Tensor::Create(given.buffer(), wanted, given.byte_offset());
}

}  // namespace

QuantizedTensor::QuantizedTensor(Tensor plain)
    : layout_{plain.layout()}, parts_{std::move(plain)} {}

absl::StatusOr<QuantizedTensor> QuantizedTensor::Create(
    QuantizedLayout layout, QuantizedParts<Tensor> parts) {
  STRAKE_RETURN_IF_ERROR(layout.Validate());
  QuantizedTensor tensor;
  for (const Part part : kParts) {
    const Layout* const wanted = LayoutOf(layout, part);
    if (wanted == nullptr) continue;
    STRAKE_ASSIGN_OR_RETURN(At(tensor.parts_, part),
                            ViewAs(std::move(At(parts, part)), *wanted, part));
  }
  tensor.parts_.tensor_scale = parts.tensor_scale;
  tensor.layout_ = std::move(layout);
  return tensor;
}

absl::StatusOr<QuantizedTensor> QuantizedTensor::Allocate(
    const std::shared_ptr<MemorySpace>& space, QuantizedLayout layout,
    float tensor_scale) {
  STRAKE_RETURN_IF_ERROR(layout.Validate());
  QuantizedParts<Tensor> parts = {.tensor_scale = tensor_scale};
  for (const Part part : kParts) {
    const Layout* const present = LayoutOf(layout, part);
    if (present == nullptr) continue;
    STRAKE_ASSIGN_OR_RETURN(At(parts, part), Tensor::Allocate(space, *present));
  }
  return Create(std::move(layout), std::move(parts));
}

absl::StatusOr<QuantizedTensor> QuantizedTensor::Slice(int axis, int64_t begin,
                                                       int64_t end) const {
  const DimVector sizes = dims();
  const int rank = layout_.codes.rank();
  if (axis < -rank || axis >= rank) {
    return absl::OutOfRangeError(
        absl::StrCat("axis ", axis, " does not exist in rank ", rank));
  }
  if (axis < 0) axis += rank;
  if (begin < 0 || begin > end || end > sizes[axis]) {
    return absl::OutOfRangeError(
        absl::StrCat("axis ", axis, ": slice is [", begin, ", ", end,
                     "), expected within [0, ", sizes[axis], ")"));
  }
  const auto out_of_step = [&](const char* what, int64_t grain) {
    return absl::InvalidArgumentError(
        absl::StrCat("axis ", axis, ": slice [", begin, ", ", end,
                     ") is out of step with its ", what, " of ", grain));
  };
  QuantizedTensor view = *this;
  for (const Part part : kParts) {
    Layout* const layout = LayoutOf(view.layout_, part);
    if (layout == nullptr) continue;
    int64_t first = begin;
    int64_t last = end;
    if (part != kCodes) {
      const int64_t group = layout_.group[axis];
      first = begin / group;
      last = begin == end ? first : CeilDiv(end, group);
      if (begin % group != 0 && last - first > 1)
        return out_of_step("groups", group);
    } else if (layout_.blocks && axis == rank - 1) {
      const GgufTypeInfo& info = *FindGgufType(*layout_.blocks);
      if (begin % info.block_length != 0 || end % info.block_length != 0)
        return out_of_step("blocks", info.block_length);
      first = begin / info.block_length * info.block_bytes;
      last = end / info.block_length * info.block_bytes;
    }
    Tensor& tensor = At(view.parts_, part);
    STRAKE_ASSIGN_OR_RETURN(tensor, tensor.Slice(axis, first, last));
    *layout = tensor.layout();
  }
  return view;
}

}  // namespace strake

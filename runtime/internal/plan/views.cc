// The operators that only rearrange elements. All but Concat are views, and
// cost nothing unless the input's layout cannot express the result.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/plan/lowering.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/program_builder.h"
#include "strake/runtime/plan_step.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {
namespace {

// A Concat of more parts ends in a view, which its readers then name as their
// one source. A description of the plan would otherwise grow quadratically.
constexpr size_t kMaxSourceParts = 16;

absl::StatusOr<std::vector<int>> WrapAxes(const Op::Ints& given, size_t rank) {
  if (rank > kMaxRank) {
    return Invalid("the rank is ", rank, ", past the limit of ", kMaxRank);
  }
  std::vector<int> axes;
  for (const int64_t each : given) {
    STRAKE_ASSIGN_OR_RETURN(const int axis, WrapAxis(each, rank));
    if (absl::c_linear_search(axes, axis)) {
      return Invalid("axis ", axis, " is listed twice");
    }
    axes.push_back(axis);
  }
  return axes;
}

// ONNX's slice: bounds wrap once and are then clamped.
absl::StatusOr<Tensor> SliceAxis(Tensor tensor, int axis, int64_t start,
                                 int64_t end, int64_t step) {
  const int64_t dim = tensor.dims()[axis];
  if (dim == 0) return tensor;
  if (start < 0) start += dim;
  if (end < 0) end += dim;
  step = std::clamp(step, -dim, dim);
  if (step > 0) {
    start = std::clamp<int64_t>(start, 0, dim);
    end = std::clamp<int64_t>(end, 0, dim);
  } else {
    STRAKE_ASSIGN_OR_RETURN(tensor, tensor.Reverse(axis));
    start = dim - 1 - std::clamp<int64_t>(start, 0, dim - 1);
    end = dim - 1 - std::clamp<int64_t>(end, -1, dim - 1);
    step = -step;
  }
  return tensor.Slice(axis, start, std::max(start, end), step);
}

}  // namespace

absl::StatusOr<ValueRef> Lowering::Reshape(const Call& call) {
  STRAKE_ASSIGN_OR_RETURN(std::optional<Op::Ints> shape,
                          IntegerList(call, 1, "shape"));
  const auto old_dims = builder_.DimsOf(call.inputs[0]);
  const bool copy_zeros = call.node.op.GetOr<int64_t>("allowzero", 0) == 0;
  for (size_t i = 0; i < shape->size(); ++i) {
    if ((*shape)[i] != 0 || !copy_zeros) continue;
    if (i >= old_dims.size()) {
      return Invalid("Reshape: the shape copies dim ", i, ", which ",
                     builder_.TypeOf(call.inputs[0]), " lacks");
    }
    (*shape)[i] = old_dims[i];
  }
  return builder_.Reshape(call.inputs[0], *shape);
}

absl::StatusOr<ValueRef> Lowering::Flatten(const Call& call) {
  const std::span<const int64_t> dims = builder_.DimsOf(call.inputs[0]);
  auto axis = call.node.op.GetOr<int64_t>("axis", 1);
  if (axis != std::ssize(dims)) {
    STRAKE_ASSIGN_OR_RETURN(axis, WrapAxis(axis, dims.size()));
  }
  const auto rows = CheckedProduct(dims.first(axis)).value();
  const auto columns = CheckedProduct(dims.subspan(axis)).value();
  if (!rows || !columns) return absl::OutOfRangeError("a dim overflows");
  return builder_.Reshape(call.inputs[0], {*rows, *columns});
}

absl::StatusOr<ValueRef> Lowering::Squeeze(const Call& call) {
  STRAKE_ASSIGN_OR_RETURN(const std::optional<Op::Ints> given,
                          IntegerList(call, 1, "axes"));
  const auto old_dims = builder_.DimsOf(call.inputs[0]);
  STRAKE_ASSIGN_OR_RETURN(
      const std::vector<int> axes,
      WrapAxes(given.value_or(Op::Ints()), old_dims.size()));
  DimVector dims;
  for (int axis = 0; axis < std::ssize(old_dims); ++axis) {
    if (given ? !absl::c_linear_search(axes, axis) : old_dims[axis] != 1) {
      dims.push_back(old_dims[axis]);
    } else if (old_dims[axis] != 1) {
      return Invalid("Squeeze: axis ", axis, " has size ", old_dims[axis],
                     ", expected 1");
    }
  }
  return builder_.Reshape(call.inputs[0], dims);
}

absl::StatusOr<ValueRef> Lowering::Unsqueeze(const Call& call) {
  STRAKE_ASSIGN_OR_RETURN(const std::optional<Op::Ints> given,
                          IntegerList(call, 1, "axes"));
  if (!given) return Invalid("Unsqueeze: axes is required");
  std::vector<int64_t> dims = builder_.TypeOf(call.inputs[0]).dims;
  STRAKE_ASSIGN_OR_RETURN(std::vector<int> axes,
                          WrapAxes(*given, dims.size() + given->size()));
  absl::c_sort(axes);
  for (const int axis : axes) dims.insert(dims.begin() + axis, 1);
  return builder_.Reshape(call.inputs[0], dims);
}

absl::StatusOr<ValueRef> Lowering::Transpose(const Call& call) {
  std::vector<int> order(builder_.DimsOf(call.inputs[0]).size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (const auto* perm = call.node.op.Find<Op::Ints>("perm")) {
    STRAKE_ASSIGN_OR_RETURN(order, WrapAxes(*perm, order.size()));
  }
  return builder_.View(call.inputs[0], [&](const Tensor& tensor) {
    return tensor.Permute(order);
  });
}

absl::StatusOr<ValueRef> Lowering::Slice(const Call& call) {
  STRAKE_ASSIGN_OR_RETURN(const auto starts, IntegerList(call, 1, "starts"));
  STRAKE_ASSIGN_OR_RETURN(const auto ends, IntegerList(call, 2, "ends"));
  STRAKE_ASSIGN_OR_RETURN(auto given_axes, IntegerList(call, 3, "axes"));
  STRAKE_ASSIGN_OR_RETURN(auto steps, IntegerList(call, 4, "steps"));
  if (!starts || !ends) return Invalid("Slice: starts and ends are required");
  const size_t count = starts->size();
  if (!steps) steps.emplace(count, 1);
  if (!given_axes) absl::c_iota(given_axes.emplace(count), 0);
  if (ends->size() != count || given_axes->size() != count ||
      steps->size() != count) {
    return Invalid("Slice: it has ", count, " starts, ", ends->size(),
                   " ends, ", given_axes->size(), " axes and ", steps->size(),
                   " steps, expected as many of each");
  }
  if (absl::c_linear_search(*steps, 0)) return Invalid("Slice: a step is 0");
  STRAKE_ASSIGN_OR_RETURN(
      const std::vector<int> axes,
      WrapAxes(*given_axes, builder_.DimsOf(call.inputs[0]).size()));
  return builder_.View(call.inputs[0], [&](const Tensor& whole) {
    absl::StatusOr<Tensor> part = whole;
    for (size_t i = 0; i < count && part.ok(); ++i) {
      part = SliceAxis(*part, axes[i], (*starts)[i], (*ends)[i], (*steps)[i]);
    }
    return part;
  });
}

// A broadcast, which takes memory only when a backend wants it laid out.
absl::StatusOr<ValueRef> Lowering::ConstantOfShape(const Call& call) {
  STRAKE_ASSIGN_OR_RETURN(const auto shape, IntegerList(call, 0, "shape"));
  ValueRef fill = call.Input(1);
  if (fill == kNone) {
    STRAKE_ASSIGN_OR_RETURN(fill, IntegerConstant({DType::kF32, {}}, 0));
  }
  STRAKE_ASSIGN_OR_RETURN(fill, builder_.Reshape(fill, {}));
  return builder_.View(
      fill, [&](const Tensor& scalar) { return scalar.Broadcast(*shape); });
}

absl::StatusOr<ValueRef> Lowering::Concat(const ValueRefs& parts,
                                          int64_t given_axis) {
  TensorType type = builder_.TypeOf(parts[0]);
  STRAKE_ASSIGN_OR_RETURN(const int axis,
                          WrapAxis(given_axis, type.dims.size()));
  CheckedInt length = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const TensorType part = builder_.TypeOf(parts[i]);
    if (part.dims.size() == type.dims.size()) type.dims[axis] = part.dims[axis];
    if (part != type) {
      return Invalid("Concat: input ", i, " is ", part, ", expected ", type);
    }
    length += part.dims[axis];
  }
  if (!length.value()) return absl::OutOfRangeError("a dim overflows");
  type.dims[axis] = *length.value();
  STRAKE_ASSIGN_OR_RETURN(
      const ValueRef whole,
      builder_.NewHostValue(type, builder_.StorageOf(parts)));

  int64_t begin = 0;
  for (const ValueRef part : parts) {
    const int64_t end = begin + builder_.DimsOf(part)[axis];
    STRAKE_ASSIGN_OR_RETURN(const ValueRef place,
                            builder_.View(whole, [&](const Tensor& tensor) {
                              return tensor.Slice(axis, begin, end);
                            }));
    STRAKE_RETURN_IF_ERROR(builder_.CopyInto(part, place));
    begin = end;
  }
  if (parts.size() > kMaxSourceParts && !builder_.IsConstant(whole)) {
    builder_.AddStep(StepKind::kView, {whole}, {whole});
  }
  return whole;
}

}  // namespace strake::plan_internal

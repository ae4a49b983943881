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
#include "absl/strings/str_cat.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/schema.h"
#include "strake/backends/ops/standard.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace op_internal {
namespace {

std::vector<int64_t> InputDims(const NodePlanner& node) {
  return node.TypeOf(node.inputs()[0]).dims;
}

absl::StatusOr<std::vector<int>> WrapAxes(const Op::Ints& given, size_t rank) {
  if (rank > kMaxRank) {
    return absl::InvalidArgumentError(
        absl::StrCat("the rank is ", rank, ", past the limit of ", kMaxRank));
  }
  std::vector<int> axes;
  for (const int64_t each : given) {
    STRAKE_ASSIGN_OR_RETURN(const int axis, WrapAxis(each, rank));
    if (absl::c_linear_search(axes, axis)) {
      return absl::InvalidArgumentError(
          absl::StrCat("axis ", axis, " is listed twice"));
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

absl::StatusOr<Value> Reshape(NodePlanner& node) {
  STRAKE_ASSIGN_OR_RETURN(std::optional<Op::Ints> shape,
                          node.IntegerList(1, "shape"));
  const auto old_dims = InputDims(node);
  const bool copy_zeros = node.op().GetOr<int64_t>("allowzero", 0) == 0;
  for (size_t i = 0; i < shape->size(); ++i) {
    if ((*shape)[i] != 0 || !copy_zeros) continue;
    if (i >= old_dims.size()) {
      return Invalid(node.op(), "the shape copies dim ", i, ", which ",
                     node.TypeOf(node.inputs()[0]), " lacks");
    }
    (*shape)[i] = old_dims[i];
  }
  return node.Reshape(node.inputs()[0], *shape);
}

absl::StatusOr<Value> Flatten(NodePlanner& node) {
  const std::vector<int64_t> dims = InputDims(node);
  auto axis = node.op().GetOr<int64_t>("axis", 1);
  if (axis != std::ssize(dims)) {
    STRAKE_ASSIGN_OR_RETURN(axis, WrapAxis(axis, dims.size()));
  }
  const auto rows = CheckedProduct(std::span(dims).first(axis)).value();
  const auto columns = CheckedProduct(std::span(dims).subspan(axis)).value();
  if (!rows || !columns) return absl::OutOfRangeError("a dim overflows");
  return node.Reshape(node.inputs()[0], {*rows, *columns});
}

absl::StatusOr<Value> Squeeze(NodePlanner& node) {
  STRAKE_ASSIGN_OR_RETURN(const std::optional<Op::Ints> given,
                          node.IntegerList(1, "axes"));
  const auto old_dims = InputDims(node);
  STRAKE_ASSIGN_OR_RETURN(
      const std::vector<int> axes,
      WrapAxes(given.value_or(Op::Ints()), old_dims.size()));
  DimVector dims;
  for (int axis = 0; axis < std::ssize(old_dims); ++axis) {
    if (given ? !absl::c_linear_search(axes, axis) : old_dims[axis] != 1) {
      dims.push_back(old_dims[axis]);
    } else if (old_dims[axis] != 1) {
      return Invalid(node.op(), "axis ", axis, " has size ", old_dims[axis],
                     ", expected 1");
    }
  }
  return node.Reshape(node.inputs()[0], dims);
}

absl::StatusOr<Value> Unsqueeze(NodePlanner& node) {
  STRAKE_ASSIGN_OR_RETURN(const std::optional<Op::Ints> given,
                          node.IntegerList(1, "axes"));
  if (!given) return Invalid(node.op(), "axes is required");
  std::vector<int64_t> dims = InputDims(node);
  STRAKE_ASSIGN_OR_RETURN(std::vector<int> axes,
                          WrapAxes(*given, dims.size() + given->size()));
  absl::c_sort(axes);
  for (const int axis : axes) dims.insert(dims.begin() + axis, 1);
  return node.Reshape(node.inputs()[0], dims);
}

absl::StatusOr<Value> Transpose(NodePlanner& node) {
  std::vector<int> order(InputDims(node).size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (const auto* perm = node.op().Find<Op::Ints>("perm")) {
    STRAKE_ASSIGN_OR_RETURN(order, WrapAxes(*perm, order.size()));
  }
  return node.View(node.inputs()[0],
                   [&](const Tensor& tensor) { return tensor.Permute(order); });
}

absl::StatusOr<Value> Slice(NodePlanner& node) {
  STRAKE_ASSIGN_OR_RETURN(const auto starts, node.IntegerList(1, "starts"));
  STRAKE_ASSIGN_OR_RETURN(const auto ends, node.IntegerList(2, "ends"));
  STRAKE_ASSIGN_OR_RETURN(auto given_axes, node.IntegerList(3, "axes"));
  STRAKE_ASSIGN_OR_RETURN(auto steps, node.IntegerList(4, "steps"));
  if (!starts || !ends)
    return Invalid(node.op(), "starts and ends are required");
  const size_t count = starts->size();
  if (!steps) steps.emplace(count, 1);
  if (!given_axes) absl::c_iota(given_axes.emplace(count), 0);
  if (ends->size() != count || given_axes->size() != count ||
      steps->size() != count) {
    return Invalid(node.op(), "it has ", count, " starts, ", ends->size(),
                   " ends, ", given_axes->size(), " axes and ", steps->size(),
                   " steps, expected as many of each");
  }
  if (absl::c_linear_search(*steps, 0))
    return Invalid(node.op(), "a step is 0");
  STRAKE_ASSIGN_OR_RETURN(const std::vector<int> axes,
                          WrapAxes(*given_axes, InputDims(node).size()));
  return node.View(node.inputs()[0], [&](const Tensor& whole) {
    absl::StatusOr<Tensor> part = whole;
    for (size_t i = 0; i < count && part.ok(); ++i) {
      part = SliceAxis(*part, axes[i], (*starts)[i], (*ends)[i], (*steps)[i]);
    }
    return part;
  });
}

// A broadcast, which takes memory only when a backend wants it laid out.
absl::StatusOr<Value> ConstantOfShape(NodePlanner& node) {
  STRAKE_ASSIGN_OR_RETURN(const auto shape, node.IntegerList(0, "shape"));
  Value fill =
      node.inputs().size() > 1 ? node.inputs()[1] : NodePlanner::kAbsent;
  if (fill == NodePlanner::kAbsent) {
    STRAKE_ASSIGN_OR_RETURN(fill, node.Scalar(DType::kF32, 0));
  }
  STRAKE_ASSIGN_OR_RETURN(fill, node.Reshape(fill, {}));
  return node.View(
      fill, [&](const Tensor& scalar) { return scalar.Broadcast(*shape); });
}

absl::StatusOr<Value> Concat(NodePlanner& node) {
  const auto* axis = node.op().Find<int64_t>("axis");
  if (axis == nullptr) return Invalid(node.op(), "attribute axis is required");
  return node.Concat(node.inputs(), *axis);
}

}  // namespace

Schemas ViewSchemas() {
  const AttributeRule axis = {"axis", kInt};
  const AttributeRule axes = {"axes", kInts};
  return {
      {.name = "Concat",
       .max_inputs = OpSchema::kMany,
       .attributes = {axis},
       .lower = One<Concat>},
      {.name = "ConstantOfShape",
       .max_inputs = 2,
       .lower = One<ConstantOfShape>},
      {.name = "Flatten", .attributes = {axis}, .lower = One<Flatten>},
      {.name = "Identity",
       .lower = [](NodePlanner& node) { return node.inputs(); },
       .needs_input_shapes = false},
      {.name = "Reshape",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {{"allowzero", kInt}},
       .lower = One<Reshape>},
      {.name = "Slice",
       .max_inputs = 5,
       .attributes = {axes, {"ends", kInts}, {"starts", kInts}},
       .lower = One<Slice>},
      {.name = "Squeeze",
       .max_inputs = 2,
       .attributes = {axes},
       .lower = One<Squeeze>},
      {.name = "Transpose",
       .attributes = {{"perm", kInts}},
       .lower = One<Transpose>},
      {.name = "Unsqueeze",
       .max_inputs = 2,
       .attributes = {axes},
       .lower = One<Unsqueeze>},
  };
}

}  // namespace op_internal

absl::StatusOr<int> WrapAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) {
    return absl::InvalidArgumentError(
        absl::StrCat("axis ", axis, " does not exist in rank ", rank));
  }
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

}  // namespace strake

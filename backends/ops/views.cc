// The operators that are views or constants. They cost nothing unless the
// input's layout cannot express the result.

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
#include "strake/backends/op_geometry.h"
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
  Value fill = node.input(1);
  if (fill == NodePlanner::kAbsent) {
    STRAKE_ASSIGN_OR_RETURN(fill, node.Scalar(DType::kF32, 0));
  }
  STRAKE_ASSIGN_OR_RETURN(fill, node.Reshape(fill, {}));
  return BroadcastTo(node, fill, *shape);
}

absl::StatusOr<Value> Expand(NodePlanner& node) {
  STRAKE_ASSIGN_OR_RETURN(const auto shape, node.IntegerList(1, "shape"));
  STRAKE_RETURN_IF_ERROR(CheckDims(node.op(), *shape));
  const auto dims = BroadcastDims(InputDims(node), *shape);
  STRAKE_RETURN_IF_ERROR(WithContext(dims.status(), node.op().name()));
  return BroadcastTo(node, node.inputs()[0], *dims);
}

absl::StatusOr<Value> Shape(NodePlanner& node) {
  const std::vector<int64_t> dims = InputDims(node);
  const int64_t rank = std::ssize(dims);
  const auto bound = [&](const char* name, int64_t fallback) {
    const int64_t axis = node.op().GetOr(name, fallback);
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = bound("start", 0);
  const int64_t end = std::max(start, bound("end", rank));
  return node.Integers(DimSpan(dims).subspan(start, end - start));
}

absl::StatusOr<NodePlanner::Values> Split(NodePlanner& node) {
  const Op& op = node.op();
  const std::vector<int64_t> dims = InputDims(node);
  STRAKE_ASSIGN_OR_RETURN(const int axis,
                          WrapAxis(op.GetOr<int64_t>("axis", 0), dims.size()));
  const int64_t length = dims[axis];
  const auto count = static_cast<int64_t>(node.output_count());
  if (op.GetOr("num_outputs", count) != count) {
    return Invalid(op, "num_outputs is not the output count, ", count);
  }
  STRAKE_ASSIGN_OR_RETURN(const auto given,
                          node.IntegerList(1, "split", count));
  Op::Ints sizes = given.value_or(Op::Ints());
  if (sizes.empty()) {
    // Only with `num_outputs` may the last part be smaller.
    const bool uneven = op.attributes().contains("num_outputs");
    sizes.assign(count, CeilDiv(length, count));
    if (uneven) sizes.back() = length - (count - 1) * sizes[0];
  }
  CheckedInt sum = 0;
  for (const int64_t size : sizes) sum += size;
  if (std::ssize(sizes) != count || *absl::c_min_element(sizes) < 0 ||
      sum.value() != length) {
    return Invalid(op, "the sizes are ", FormatDims(sizes), ", expected ",
                   count, " that add up to ", length);
  }
  NodePlanner::Values parts;
  int64_t begin = 0;
  for (const int64_t size : sizes) {
    STRAKE_ASSIGN_OR_RETURN(
        parts.emplace_back(),
        Part(node, node.inputs()[0], axis, begin, begin + size));
    begin += size;
  }
  return parts;
}

// It drops nothing, unless it is training with a ratio above 0.
absl::StatusOr<NodePlanner::Values> Dropout(NodePlanner& node) {
  STRAKE_ASSIGN_OR_RETURN(const auto mode, node.RealList(2, "training_mode"));
  if (mode && *mode != Op::Reals{0}) {
    STRAKE_ASSIGN_OR_RETURN(const auto ratio, node.RealList(1, "the ratio"));
    if (ratio != Op::Reals{0}) return Unsupported(node.op(), "training mode");
  }
  const Value input = node.inputs()[0];
  if (node.output_count() == 1) return NodePlanner::Values{input};
  const auto [dtype, dims] = node.TypeOf(input);
  const bool is_typed = node.op().GetOr<int64_t>("typed_mask", 0) != 0;
  STRAKE_ASSIGN_OR_RETURN(Value mask,
                          node.Scalar(is_typed ? dtype : DType::kBool, 1));
  STRAKE_ASSIGN_OR_RETURN(mask, BroadcastTo(node, mask, dims));
  return NodePlanner::Values{input, mask};
}

}  // namespace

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

absl::StatusOr<Value> BroadcastTo(NodePlanner& node, Value value,
                                  DimSpan dims) {
  return node.View(
      value, [&](const Tensor& tensor) { return tensor.Broadcast(dims); });
}

absl::StatusOr<Value> Part(NodePlanner& node, Value value, int axis,
                           int64_t begin, int64_t end) {
  return node.View(value, [&](const Tensor& whole) {
    return whole.Slice(axis, begin, end);
  });
}

Schemas ViewSchemas() {
  const AttributeRule axis = {"axis", kInt};
  const AttributeRule axes = {"axes", kInts};
  return {
      {.name = "ConstantOfShape",
       .max_inputs = 2,
       .lower = One<ConstantOfShape>},
      {.name = "Dropout",
       .max_inputs = 3,
       .max_outputs = 2,
       .attributes = {{"ratio", kReal}, {"seed", kInt}, {"typed_mask", kInt}},
       .lower = Dropout},
      {.name = "Expand",
       .min_inputs = 2,
       .max_inputs = 2,
       .lower = One<Expand>},
      {.name = "Flatten", .attributes = {axis}, .lower = One<Flatten>},
      {.name = "Identity",
       .lower = [](NodePlanner& node) { return node.inputs(); },
       .needs_input_shapes = false},
      {.name = "Reshape",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {{"allowzero", kInt}},
       .lower = One<Reshape>},
      {.name = "Shape",
       .attributes = {{"end", kInt}, {"start", kInt}},
       .lower = One<Shape>},
      {.name = "Slice",
       .max_inputs = 5,
       .attributes = {axes, {"ends", kInts}, {"starts", kInts}},
       .lower = One<Slice>},
      {.name = "Split",
       .max_inputs = 2,
       .max_outputs = OpSchema::kMany,
       .attributes = {axis, {"num_outputs", kInt}, {"split", kInts}},
       .lower = Split},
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

// The operators that rearrange elements into new memory. Each is made of views
// and the executor's copies, and so needs no backend.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/schema.h"
#include "strake/backends/ops/standard.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake::op_internal {
namespace {

absl::Status DimOverflows() { return absl::OutOfRangeError("a dim overflows"); }

absl::StatusOr<Value> Concat(NodePlanner& node) {
  const auto* axis = node.op().Find<int64_t>("axis");
  if (axis == nullptr) return Invalid(node.op(), "attribute axis is required");
  return node.Concat(node.inputs(), *axis);
}

absl::StatusOr<Value> Gather(NodePlanner& node) {
  return node.Gather(node.inputs()[0], node.inputs()[1],
                     node.op().GetOr<int64_t>("axis", 0));
}

absl::StatusOr<Value> DepthToSpace(NodePlanner& node) {
  const Op& op = node.op();
  STRAKE_ASSIGN_OR_RETURN(
      const bool blocks_first,
      Choice<bool>(op, "mode", {{"DCR", true}, {"CRD", false}}));
  const std::vector<int64_t> dims = InputDims(node);
  const auto side = op.GetOr<int64_t>("blocksize", 0);
  if (dims.size() != 4 || side < 1 || dims[1] % side != 0 ||
      dims[1] / side % side != 0) {
    return Invalid(op, "the input is ", node.TypeOf(node.inputs()[0]),
                   ", expected an image with channels in blocks of ", side, "x",
                   side);
  }
  const int64_t channels = dims[1] / side / side;
  const auto height = (CheckedInt(dims[2]) * side).value();
  const auto width = (CheckedInt(dims[3]) * side).value();
  if (!height || !width) return DimOverflows();
  STRAKE_ASSIGN_OR_RETURN(
      Value value,
      node.Reshape(node.inputs()[0],
                   {dims[0], blocks_first ? side : channels, side,
                    blocks_first ? channels : side, dims[2], dims[3]}));
  STRAKE_ASSIGN_OR_RETURN(value, node.View(value, [&](const Tensor& blocks) {
    return blocks_first ? blocks.Permute({0, 3, 4, 1, 5, 2})
                        : blocks.Permute({0, 1, 4, 2, 5, 3});
  }));
  return node.Reshape(value, {dims[0], channels, *height, *width});
}

// From the innermost axis out, so that the largest copy has the longest rows.
absl::StatusOr<Value> Tile(NodePlanner& node) {
  STRAKE_ASSIGN_OR_RETURN(const auto repeats, node.IntegerList(1, "repeats"));
  Value value = node.inputs()[0];
  std::vector<int64_t> dims = InputDims(node);
  if (repeats->size() != dims.size()) {
    return Invalid(node.op(), "it has ", repeats->size(), " repeats, expected ",
                   dims.size());
  }
  STRAKE_RETURN_IF_ERROR(CheckDims(node.op(), *repeats));
  STRAKE_RETURN_IF_ERROR(CheckDims(node.op(), dims));
  for (size_t axis = dims.size(); axis-- > 0;) {
    const int64_t times = (*repeats)[axis];
    if (times == 1) continue;
    const int64_t outer = Product(DimSpan(dims).first(axis));
    const int64_t inner = Product(DimSpan(dims).subspan(axis));
    const auto size = (CheckedInt(dims[axis]) * times).value();
    if (!size) return DimOverflows();
    dims[axis] = *size;
    STRAKE_RETURN_IF_ERROR(CheckDims(node.op(), dims));
    STRAKE_ASSIGN_OR_RETURN(value, node.Reshape(value, {outer, 1, inner}));
    STRAKE_ASSIGN_OR_RETURN(value,
                            BroadcastTo(node, value, {outer, times, inner}));
    STRAKE_ASSIGN_OR_RETURN(value, node.Reshape(value, dims));
  }
  return value;
}

enum class PadMode : uint8_t { kConstant, kEdge, kReflect, kWrap };

// Pads one axis of a value at a time.
struct Padder {
  // `count` elements to go before or after `value`. What is reflected or
  // wrapped is taken from within `reach` of that end.
  absl::StatusOr<Value> Margin(Value value, bool is_after, int64_t count,
                               int64_t reach) const {
    std::vector<int64_t> dims = node.TypeOf(value).dims;
    const int64_t size = dims[axis];
    dims[axis] = count;
    if (mode == PadMode::kConstant) return BroadcastTo(node, fill, dims);
    return node.View(value, [&](const Tensor& whole) -> absl::StatusOr<Tensor> {
      if (mode == PadMode::kWrap) {
        const int64_t begin = is_after ? size - reach : reach - count;
        return whole.Slice(axis, begin, begin + count);
      }
      const bool is_edge = mode == PadMode::kEdge;
      const int64_t taken = is_edge ? 1 : count;
      const int64_t skipped = is_edge ? 0 : 1;
      const int64_t begin = is_after ? size - skipped - taken : skipped;
      STRAKE_ASSIGN_OR_RETURN(const Tensor part,
                              whole.Slice(axis, begin, begin + taken));
      return is_edge ? part.Broadcast(dims) : part.Reverse(axis);
    });
  }

  // Margins that are longer than the value grow by whole periods, in rounds.
  absl::StatusOr<Value> Pad(Value value, int64_t before, int64_t after) {
    const int64_t length = node.TypeOf(value).dims[axis];
    if (length == 1 && mode == PadMode::kReflect) mode = PadMode::kEdge;
    while (before > 0 || after > 0) {
      const int64_t size = node.TypeOf(value).dims[axis];
      if (size == 0 && mode != PadMode::kConstant) {
        return Invalid(node.op(), "axis ", axis,
                       " has no elements to pad with");
      }
      int64_t reach = std::max(before, after);
      if (mode == PadMode::kWrap) reach = size - size % length;
      if (mode == PadMode::kReflect)
        reach = size - 1 - (size - 1) % (length - 1);
      NodePlanner::Values parts = {value};
      for (const bool is_after : {false, true}) {
        int64_t& left = is_after ? after : before;
        const int64_t count = std::min(left, reach);
        if (count <= 0) continue;
        STRAKE_ASSIGN_OR_RETURN(const Value margin,
                                Margin(value, is_after, count, reach));
        parts.insert(is_after ? parts.end() : parts.begin(), margin);
        left -= count;
      }
      STRAKE_ASSIGN_OR_RETURN(value, node.Concat(parts, axis));
    }
    return value;
  }

  NodePlanner& node;
  PadMode mode;
  Value fill;
  int axis;
};

// A scalar of the input's type: an input, or before opset 11 an attribute.
absl::StatusOr<Value> FillOf(NodePlanner& node) {
  const DType dtype = node.TypeOf(node.inputs()[0]).dtype;
  const Value given = node.input(2);
  if (given == NodePlanner::kAbsent) {
    return node.Scalar(dtype, node.op().GetOr("value", 0.0));
  }
  const TensorType type = node.TypeOf(given);
  if (type.dtype != dtype || CheckedProduct(type.dims).value() != 1) {
    return Invalid(node.op(), "the value is ", type, ", expected one ", dtype);
  }
  return node.Reshape(given, {});
}

// Negative pads cut the input first.
absl::StatusOr<Value> Pad(NodePlanner& node) {
  const Op& op = node.op();
  using enum PadMode;
  STRAKE_ASSIGN_OR_RETURN(const PadMode mode,
                          Choice<PadMode>(op, "mode",
                                          {{"constant", kConstant},
                                           {"edge", kEdge},
                                           {"reflect", kReflect},
                                           {"wrap", kWrap}}));
  const std::vector<int64_t> dims = InputDims(node);
  STRAKE_ASSIGN_OR_RETURN(const auto pads,
                          node.IntegerList(1, "pads", 2 * kMaxRank));
  STRAKE_ASSIGN_OR_RETURN(auto given_axes, node.IntegerList(3, "axes"));
  if (!given_axes) absl::c_iota(given_axes.emplace(dims.size()), 0);
  STRAKE_ASSIGN_OR_RETURN(const std::vector<int> axes,
                          WrapAxes(*given_axes, dims.size()));
  if (!pads || pads->size() != 2 * axes.size()) {
    return Invalid(op, "it has ", pads ? pads->size() : 0, " pads, expected ",
                   2 * axes.size());
  }
  Value fill = NodePlanner::kAbsent;
  if (mode == kConstant) {
    STRAKE_ASSIGN_OR_RETURN(fill, FillOf(node));
  }
  Value value = node.inputs()[0];
  for (size_t i = axes.size(); i-- > 0;) {
    const int64_t before = (*pads)[i];
    const int64_t after = (*pads)[axes.size() + i];
    const int64_t size = dims[axes[i]];
    if (before < -size || after < -size - std::min<int64_t>(before, 0)) {
      return Invalid(op, "the pads of axis ", axes[i], " cut more than its ",
                     size, " elements");
    }
    STRAKE_ASSIGN_OR_RETURN(
        value, Part(node, value, axes[i], -std::min<int64_t>(before, 0),
                    size + std::min<int64_t>(after, 0)));
    Padder padder = {node, mode, fill, axes[i]};
    STRAKE_ASSIGN_OR_RETURN(value, padder.Pad(value, before, after));
  }
  return value;
}

}  // namespace

Schemas CopySchemas() {
  return {
      {.name = "Concat",
       .max_inputs = OpSchema::kMany,
       .attributes = {{"axis", kInt}},
       .lower = One<Concat>},
      {.name = "DepthToSpace",
       .attributes = {{"blocksize", kInt, kRequired}, {"mode", kString}},
       .lower = One<DepthToSpace>},
      {.name = "Gather",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {{"axis", kInt}},
       .lower = One<Gather>},
      {.name = "Pad",
       .max_inputs = 4,
       .attributes = {{"mode", kString}, {"pads", kInts}, {"value", kReal}},
       .lower = One<Pad>},
      {.name = "Tile", .min_inputs = 2, .max_inputs = 2, .lower = One<Tile>},
  };
}

}  // namespace strake::op_internal

// The operators that work along some of their input's axes.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/op.h"
#include "strake/backends/op_geometry.h"
#include "strake/backends/ops/schema.h"
#include "strake/backends/ops/standard.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace op_internal {
namespace {

// ONNX's default, which is an f32.
constexpr double kDefaultEpsilon = 1e-5F;

int64_t Product(DimSpan dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1},
                         std::multiplies<>());
}

absl::StatusOr<int> AxisOf(const Op& op, int64_t axis,
                           const TensorType& input) {
  const int64_t rank = std::ssize(input.dims);
  if (axis < -rank || axis >= rank) {
    return Invalid(op, "axis ", axis, " is outside ", input);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

AxisGeometry SplitAt(DimSpan dims, int axis) {
  return {.axis = axis,
          .outer = Product(dims.first(axis)),
          .size = dims[axis],
          .inner = Product(dims.subspan(axis + 1))};
}

void BatchNormalization(const Reals& problem) {
  const auto [channels, epsilon] =
      *ResolveBatchNormalization(problem.op, problem.input_types);
  const auto scale = problem.inputs[1];
  const auto bias = problem.inputs[2];
  const auto mean = problem.inputs[3];
  const auto variance = problem.inputs[4];
  const auto x = problem.inputs[0];
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    const int64_t c = i / channels.inner % channels.size;
    problem.outputs[0][i] =
        (x[i] - mean[c]) / std::sqrt(variance[c] + epsilon) * scale[c] +
        bias[c];
  }
}

void Softmax(const Reals& problem) {
  const AxisGeometry g = *ResolveSoftmax(problem.op, problem.input_types);
  std::copy(problem.inputs[0].begin(), problem.inputs[0].end(),
            problem.outputs[0].begin());
  ForEachIndex({g.outer, g.inner}, [&](DimSpan index) {
    const auto at = [&](int64_t i) -> double& {
      return problem.outputs[0][(index[0] * g.size + i) * g.inner + index[1]];
    };
    double largest = at(0);
    for (int64_t i = 0; i < g.size; ++i) largest = std::max(largest, at(i));
    double sum = 0;
    for (int64_t i = 0; i < g.size; ++i) {
      at(i) = std::exp(at(i) - largest);
      sum += at(i);
    }
    for (int64_t i = 0; i < g.size; ++i) at(i) /= sum;
  });
}

template <typename T>
void ReduceSum(const ReferenceProblem<T>& problem) {
  const std::vector<int64_t> kept =
      ResolveReduce(problem.op, problem.input_types)->kept_dims;
  const std::vector<int64_t> strides =
      BroadcastStrides(kept, static_cast<int>(kept.size()));
  std::fill(problem.outputs[0].begin(), problem.outputs[0].end(), 0);
  auto next = problem.inputs[0].begin();
  ForEachIndex(problem.input_types[0].dims, [&](DimSpan index) {
    problem.outputs[0][Dot(index, strides)] += *next++;
  });
}

absl::Status RefuseTraining(const Op& op) {
  if (op.GetOr<int64_t>("training_mode", 0) == 0) return absl::OkStatus();
  return absl::UnimplementedError(
      absl::StrCat(op.name(), ": training mode is not supported"));
}

// With `spatial` 0, of opsets 7 and 8, each element of a sample has statistics
// of its own, and so is a channel.
absl::StatusOr<Value> LowerBatchNormalization(NodePlanner& node) {
  Op::Attributes attributes = node.op().attributes();
  attributes.erase("spatial");
  const Op op(node.op().name(), std::move(attributes));
  NodePlanner::Values inputs = node.inputs();
  const auto [dtype, dims] = node.TypeOf(inputs[0]);
  if (node.op().GetOr<int64_t>("spatial", 1) != 0 || dims.size() <= 2 ||
      inputs.size() == 1) {
    return node.Compute(op, inputs);
  }
  const TensorType sample = {dtype, {dims.begin() + 1, dims.end()}};
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (node.TypeOf(inputs[i]).dims != sample.dims) {
      return Invalid(op, "input ", i, " is ", node.TypeOf(inputs[i]),
                     ", expected ", sample, " since spatial is 0");
    }
    STRAKE_ASSIGN_OR_RETURN(inputs[i], node.Reshape(inputs[i], {-1}));
  }
  const int64_t channels = node.TypeOf(inputs[1]).dims[0];
  STRAKE_ASSIGN_OR_RETURN(inputs[0],
                          node.Reshape(inputs[0], {dims[0], channels}));
  STRAKE_ASSIGN_OR_RETURN(const Value result, node.Compute(op, inputs));
  return node.Reshape(result, dims);
}

// A node may give the axes as a second input.
absl::StatusOr<Value> LowerReduce(NodePlanner& node) {
  Op op = node.op();
  if (node.inputs().size() > 2) {
    return Invalid(op, "the input count is ", node.inputs().size(),
                   ", expected 1 or 2");
  }
  STRAKE_ASSIGN_OR_RETURN(auto axes, node.IntegerList(1, "axes"));
  if (axes) op.Set("axes", *std::move(axes));
  return node.Compute(op, {node.inputs()[0]});
}

// Softmax over `axis` and all that follow it, taken as one.
absl::StatusOr<Value> LowerFlattenedSoftmax(NodePlanner& node) {
  const Value input = node.inputs()[0];
  const std::vector<int64_t> dims = node.TypeOf(input).dims;
  STRAKE_ASSIGN_OR_RETURN(
      const int axis,
      WrapAxis(node.op().GetOr<int64_t>("axis", 1), dims.size()));
  if (std::ranges::count(dims, 0) > 0) return input;
  std::vector<int64_t> merged(dims.begin(), dims.begin() + axis);
  merged.push_back(-1);
  STRAKE_ASSIGN_OR_RETURN(Value rows, node.Reshape(input, merged));
  STRAKE_ASSIGN_OR_RETURN(
      rows, node.Compute(Op("Softmax", {{"axis", int64_t{axis}}}), {rows}));
  return node.Reshape(rows, dims);
}

}  // namespace

Schemas AlongAxesSchemas() {
  DTypeRule mixed_floats = DTypeRule::Floats();
  mixed_floats.may_differ = true;
  return {
      {.name = "BatchNormalization",
       .min_inputs = 5,
       .max_inputs = 5,
       .dtypes = mixed_floats,
       .attributes = {{"epsilon", kReal},
                      {"momentum", kReal},
                      {"spatial", kInt, kNodesOnly},
                      {"training_mode", kInt}},
       .check = RefuseTraining,
       .infer = Resolved<ResolveBatchNormalization>,
       .reals = BatchNormalization,
       .lower = One<LowerBatchNormalization>},
      {.name = "FlattenedSoftmax",
       .attributes = {{"axis", kInt}},
       .lower = One<LowerFlattenedSoftmax>},
      {.name = "ReduceSum",
       .dtypes = DTypeRule::Numbers(),
       .attributes = {{"axes", kInts},
                      {"keepdims", kInt},
                      {"noop_with_empty_axes", kInt}},
       .infer = Resolved<ResolveReduce>,
       .reals = ReduceSum<double>,
       .integers = ReduceSum<uint64_t>,
       .lower = One<LowerReduce>},
      {.name = "Softmax",
       .dtypes = DTypeRule::Floats(),
       .attributes = {{"axis", kInt}},
       .infer = Resolved<ResolveSoftmax>,
       .reals = Softmax},
  };
}

}  // namespace op_internal

using namespace op_internal;  // NOLINT(google-build-using-namespace)

absl::StatusOr<AxisGeometry> ResolveSoftmax(const Op& op, Inputs inputs) {
  STRAKE_RETURN_IF_ERROR(CheckSignature(op, inputs, {"Softmax"}));
  STRAKE_ASSIGN_OR_RETURN(const int axis,
                          AxisOf(op, op.GetOr<int64_t>("axis", -1), inputs[0]));
  return SplitAt(inputs[0].dims, axis);
}

absl::StatusOr<BatchNormalizationGeometry> ResolveBatchNormalization(
    const Op& op, Inputs inputs) {
  STRAKE_RETURN_IF_ERROR(CheckSignature(op, inputs, {"BatchNormalization"}));
  const DimSpan dims = inputs[0].dims;
  if (dims.empty()) {
    return Invalid(op, "input 0 is a scalar, expected at least rank 1");
  }
  // A 1-D input is a batch with one channel.
  const AxisGeometry channels = dims.size() == 1
                                    ? AxisGeometry{.axis = 1, .outer = dims[0]}
                                    : SplitAt(dims, 1);
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (inputs[i].dims != std::vector<int64_t>{channels.size}) {
      return Invalid(op, "input ", i, " is ", inputs[i],
                     ", expected one value for each of ", channels.size,
                     " channels");
    }
  }
  return BatchNormalizationGeometry{channels,
                                    op.GetOr("epsilon", kDefaultEpsilon)};
}

absl::StatusOr<ReduceGeometry> ResolveReduce(const Op& op, Inputs inputs) {
  STRAKE_RETURN_IF_ERROR(CheckSignature(op, inputs, {"ReduceSum"}));
  const DimSpan dims = inputs[0].dims;
  const auto axes = op.GetOr<Op::Ints>("axes", {});
  const bool reduce_all =
      axes.empty() && op.GetOr<int64_t>("noop_with_empty_axes", 0) == 0;
  std::vector<bool> reduced(dims.size(), reduce_all);
  for (const int64_t given : axes) {
    STRAKE_ASSIGN_OR_RETURN(const int axis, AxisOf(op, given, inputs[0]));
    if (reduced[axis]) return Invalid(op, "axis ", axis, " is listed twice");
    reduced[axis] = true;
  }

  const bool keep_dims = op.GetOr<int64_t>("keepdims", 1) != 0;
  ReduceGeometry reduce;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    reduce.kept_dims.push_back(reduced[axis] ? 1 : dims[axis]);
    if (keep_dims || !reduced[axis]) {
      reduce.output_dims.push_back(reduce.kept_dims.back());
    }
  }
  return reduce;
}

}  // namespace strake

// The operators that scale their input by statistics along some of its axes.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/backends/op_geometry.h"
#include "strake/backends/ops/schema.h"
#include "strake/backends/ops/standard.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace op_internal {
namespace {

// ONNX's default, which is an f32.
constexpr double kDefaultEpsilon = 1e-5F;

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

void LayerNormalization(const Reals& problem) {
  const auto g = *ResolveLayerNormalization(problem.op, problem.input_types);
  const auto out = problem.outputs[0];
  const auto size = static_cast<double>(g.row_size);
  for (int64_t first = 0; first < std::ssize(out); first += g.row_size) {
    const auto row = problem.inputs[0].subspan(first, g.row_size);
    double sum = 0;
    for (const double x : row) sum += x;
    const double mean = sum / size;
    double squares = 0;
    for (const double x : row) squares += (x - mean) * (x - mean);
    for (int64_t i = 0; i < g.row_size; ++i) {
      out[first + i] = (row[i] - mean) / std::sqrt(squares / size + g.epsilon);
    }
  }
  const DimSpan dims = problem.input_types[0].dims;
  for (size_t i = 1; i < problem.inputs.size(); ++i) {
    const auto strides =
        BroadcastStrides(problem.input_types[i].dims, std::ssize(dims));
    double* next = out.data();
    ForEachIndex(dims, [&](DimSpan index) {
      const double operand = problem.inputs[i][Dot(index, strides)];
      *next = i == 1 ? *next * operand : *next + operand;
      ++next;
    });
  }
}

template <bool kLog>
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
    for (int64_t i = 0; i < g.size; ++i) sum += std::exp(at(i) -= largest);
    for (int64_t i = 0; i < g.size; ++i) {
      at(i) = kLog ? at(i) - std::log(sum) : std::exp(at(i)) / sum;
    }
  });
}

absl::Status RefuseTraining(const Op& op) {
  if (op.GetOr<int64_t>("training_mode", 0) == 0) return absl::OkStatus();
  return Unsupported(op, "training mode");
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

// The kernel gives only the result. A node may want each row's mean and inverse
// standard deviation too, which other operators then compute.
absl::StatusOr<NodePlanner::Values> LowerLayerNormalization(NodePlanner& node) {
  STRAKE_ASSIGN_OR_RETURN(const Value result,
                          node.Compute(node.op(), node.inputs()));
  if (node.output_count() == 1) return NodePlanner::Values{result};

  Value x = node.inputs()[0];
  const TensorType type = node.TypeOf(x);
  STRAKE_ASSIGN_OR_RETURN(const auto g,
                          ResolveLayerNormalization(node.op(), {type, type}));
  Op::Ints axes;
  for (int axis = g.axis; axis < std::ssize(type.dims); ++axis) {
    axes.push_back(axis);
  }
  const Op average("ReduceMean", {{"axes", axes}});
  const Op stash("Cast", {{"to", node.op().GetOr<int64_t>("stash_type", 1)}});
  STRAKE_ASSIGN_OR_RETURN(x, node.Compute(stash, {x}));
  STRAKE_ASSIGN_OR_RETURN(const Value epsilon,
                          node.Scalar(node.TypeOf(x).dtype, g.epsilon));
  STRAKE_ASSIGN_OR_RETURN(const Value mean, node.Compute(average, {x}));
  STRAKE_ASSIGN_OR_RETURN(x, node.Compute(Op("Sub"), {x, mean}));
  STRAKE_ASSIGN_OR_RETURN(x, node.Compute(Op("Mul"), {x, x}));
  STRAKE_ASSIGN_OR_RETURN(x, node.Compute(average, {x}));
  STRAKE_ASSIGN_OR_RETURN(x, node.Compute(Op("Add"), {x, epsilon}));
  STRAKE_ASSIGN_OR_RETURN(x, node.Compute(Op("Sqrt"), {x}));
  STRAKE_ASSIGN_OR_RETURN(x, node.Compute(Op("Reciprocal"), {x}));
  return NodePlanner::Values{result, mean, x};
}

// Softmax over `axis` and all that follow it, taken as one.
template <bool kLog>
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
  STRAKE_ASSIGN_OR_RETURN(rows, node.Compute(Op(kLog ? "LogSoftmax" : "Softmax",
                                                {{"axis", int64_t{axis}}}),
                                             {rows}));
  return node.Reshape(rows, dims);
}

}  // namespace

Schemas NormalizationSchemas() {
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
       .lower = One<LowerFlattenedSoftmax<false>>},
      {.name = "FlattenedLogSoftmax",
       .attributes = {{"axis", kInt}},
       .lower = One<LowerFlattenedSoftmax<true>>},
      {.name = "LayerNormalization",
       .min_inputs = 2,
       .max_inputs = 3,
       .max_outputs = 3,
       .dtypes = DTypeRule::Floats(),
       .attributes = {{"axis", kInt}, {"epsilon", kReal}, {"stash_type", kInt}},
       .infer = Resolved<ResolveLayerNormalization>,
       .reals = LayerNormalization,
       .lower = LowerLayerNormalization},
      {.name = "LogSoftmax",
       .dtypes = DTypeRule::Floats(),
       .attributes = {{"axis", kInt}},
       .infer = Resolved<ResolveSoftmax>,
       .reals = Softmax<true>},
      {.name = "Softmax",
       .dtypes = DTypeRule::Floats(),
       .attributes = {{"axis", kInt}},
       .infer = Resolved<ResolveSoftmax>,
       .reals = Softmax<false>},
  };
}

}  // namespace op_internal

using namespace op_internal;  // NOLINT(google-build-using-namespace)

absl::StatusOr<AxisGeometry> ResolveSoftmax(const Op& op, Inputs inputs) {
  STRAKE_RETURN_IF_ERROR(CheckSignature(op, inputs, {"Softmax", "LogSoftmax"}));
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

absl::StatusOr<LayerNormalizationGeometry> ResolveLayerNormalization(
    const Op& op, Inputs inputs) {
  STRAKE_RETURN_IF_ERROR(CheckSignature(op, inputs, {"LayerNormalization"}));
  const DimSpan dims = inputs[0].dims;
  STRAKE_ASSIGN_OR_RETURN(const int axis,
                          AxisOf(op, op.GetOr<int64_t>("axis", -1), inputs[0]));
  for (size_t i = 1; i < inputs.size(); ++i) {
    const auto both = BroadcastDims(inputs[i].dims, dims);
    if (!both.ok() || *both != dims) {
      return Invalid(op, "input ", i, " is ", inputs[i],
                     ", which does not broadcast to ", inputs[0]);
    }
  }
  return LayerNormalizationGeometry{axis, Product(dims.first(axis)),
                                    Product(dims.subspan(axis)),
                                    op.GetOr("epsilon", kDefaultEpsilon)};
}

}  // namespace strake

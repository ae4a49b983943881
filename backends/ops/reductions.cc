// The operators that reduce some of their input's axes to one element.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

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

template <typename T, typename Combine>
void Reduce(const ReferenceProblem<T>& problem, T initial, Combine combine) {
  const std::vector<int64_t> kept =
      ResolveReduce(problem.op, problem.input_types)->kept_dims;
  const std::vector<int64_t> strides = BroadcastStrides(kept, std::ssize(kept));
  std::ranges::fill(problem.outputs[0], initial);
  auto next = problem.inputs[0].begin();
  ForEachIndex(problem.input_types[0].dims, [&](DimSpan index) {
    T& result = problem.outputs[0][Dot(index, strides)];
    result = combine(result, *next++);
  });
}

template <typename T>
void ReduceSum(const ReferenceProblem<T>& problem) {
  Reduce(problem, T{0}, [](T a, T b) { return a + b; });
}

template <typename T>
void ReduceMean(const ReferenceProblem<T>& problem) {
  ReduceSum(problem);
  const size_t count = problem.inputs[0].size() / problem.outputs[0].size();
  for (T& sum : problem.outputs[0]) {
    sum = Divide(problem.input_types[0].dtype, sum, static_cast<T>(count));
  }
}

template <typename T>
void ReduceMax(const ReferenceProblem<T>& problem) {
  const DType dtype = problem.input_types[0].dtype;
  Reduce(problem, Lowest<T>(dtype), [&](T a, T b) { return Max(dtype, a, b); });
}

// A NaN counts as the largest.
template <typename T>
void ArgMax(const ReferenceProblem<T>& problem) {
  const DType dtype = problem.input_types[0].dtype;
  const DimSpan dims = problem.input_types[0].dims;
  const int axis =
      *WrapAxis(problem.op.template GetOr<int64_t>("axis", 0), dims.size());
  const bool last =
      problem.op.template GetOr<int64_t>("select_last_index", 0) != 0;
  const int64_t size = dims[axis];
  const int64_t inner = Product(dims.subspan(axis + 1));
  for (int64_t at = 0; at < std::ssize(problem.outputs[0]); ++at) {
    const T* x = &problem.inputs[0][at / inner * size * inner + at % inner];
    int64_t best = last ? size - 1 : 0;
    for (int64_t step = 1; step < size && !std::isnan(x[best * inner]);
         ++step) {
      const int64_t i = last ? size - 1 - step : step;
      if (IsLess(dtype, x[best * inner], x[i * inner]) ||
          std::isnan(x[i * inner])) {
        best = i;
      }
    }
    problem.outputs[0][at] = static_cast<T>(best);
  }
}

absl::StatusOr<OpSchema::Types> InferArgMax(const Op& op, Inputs inputs) {
  STRAKE_ASSIGN_OR_RETURN(ReduceGeometry reduce, ResolveReduce(op, inputs));
  if (Product(inputs[0].dims) == 0 && Product(reduce.kept_dims) != 0) {
    return Invalid(op, "its axis of ", inputs[0], " is empty");
  }
  return OpSchema::Types{{DType::kS64, std::move(reduce.output_dims)}};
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

OpSchema Reduction(const char* name, DTypeRule dtypes, Rounding rounding,
                   void (*reals)(const Reals&),
                   void (*integers)(const ReferenceProblem<uint64_t>&)) {
  return {.name = name,
          .dtypes = std::move(dtypes),
          .attributes = {{"axes", kInts},
                         {"keepdims", kInt},
                         {"noop_with_empty_axes", kInt}},
          .infer = Resolved<ResolveReduce>,
          .rounding = rounding,
          .reals = reals,
          .integers = integers,
          .lower = One<LowerReduce>};
}

}  // namespace

absl::StatusOr<int> AxisOf(const Op& op, int64_t axis,
                           const TensorType& input) {
  const int64_t rank = std::ssize(input.dims);
  if (axis < -rank || axis >= rank) {
    return Invalid(op, "axis ", axis, " is outside ", input);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Schemas ReductionSchemas() {
  using enum Rounding;
  return {
      {.name = "ArgMax",
       .dtypes = DTypeRule::Numbers(),
       .attributes = {{"axis", kInt},
                      {"keepdims", kInt},
                      {"select_last_index", kInt}},
       .infer = InferArgMax,
       .rounding = kExact,
       .reals = ArgMax<double>,
       .integers = ArgMax<uint64_t>},
      Reduction("ReduceMax", NumbersOrBool(), kExact, ReduceMax<double>,
                ReduceMax<uint64_t>),
      Reduction("ReduceMean", DTypeRule::Numbers(), kSummed, ReduceMean<double>,
                ReduceMean<uint64_t>),
      Reduction("ReduceSum", DTypeRule::Numbers(), kSummed, ReduceSum<double>,
                ReduceSum<uint64_t>),
  };
}

}  // namespace op_internal

using namespace op_internal;  // NOLINT(google-build-using-namespace)

absl::StatusOr<ReduceGeometry> ResolveReduce(const Op& op, Inputs inputs) {
  STRAKE_RETURN_IF_ERROR(CheckSignature(
      op, inputs, {"ReduceSum", "ReduceMean", "ReduceMax", "ArgMax"}));
  const DimSpan dims = inputs[0].dims;
  const auto axes = op.name() == "ArgMax"
                        ? Op::Ints{op.GetOr<int64_t>("axis", 0)}
                        : op.GetOr<Op::Ints>("axes", {});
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

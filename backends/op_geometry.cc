// The geometry of broadcasting, products and operators along an axis. That of
// sliding windows is in op_windows.cc.

#include "strake/backends/op_geometry.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/internal/op_signature.h"
#include "strake/backends/op.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

using op_internal::CheckSignature;
using op_internal::DimSpan;
using op_internal::Inputs;
using op_internal::Invalid;

// ONNX's default, which is an f32.
constexpr double kDefaultEpsilon = 1e-5F;

int64_t Product(DimSpan dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1},
                         std::multiplies<>());
}

absl::StatusOr<int> WrapAxis(const Op& op, int64_t axis,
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

absl::Status InnerSizesDiffer(const Op& op, Inputs inputs, int64_t of_a,
                              int64_t of_b) {
  return Invalid(op, "cannot multiply ", inputs[0], " by ", inputs[1],
                 ": the inner sizes are ", of_a, " and ", of_b);
}

absl::StatusOr<MatMulGeometry> ResolveGemm(const Op& op, Inputs inputs) {
  const DimSpan a = inputs[0].dims;
  const DimSpan b = inputs[1].dims;
  if (a.size() != 2 || b.size() != 2) {
    return Invalid(op, "inputs are ", inputs[0], " and ", inputs[1],
                   ", expected rank 2");
  }
  MatMulGeometry gemm = {.transpose_a = op.GetOr<int64_t>("transA", 0) != 0,
                         .transpose_b = op.GetOr<int64_t>("transB", 0) != 0,
                         .has_c = inputs.size() == 3,
                         .alpha = op.GetOr("alpha", 1.0),
                         .beta = op.GetOr("beta", 1.0)};
  gemm.m = a[gemm.transpose_a ? 1 : 0];
  gemm.k = a[gemm.transpose_a ? 0 : 1];
  gemm.n = b[gemm.transpose_b ? 0 : 1];
  if (const int64_t k = b[gemm.transpose_b ? 1 : 0]; k != gemm.k) {
    return InnerSizesDiffer(op, inputs, gemm.k, k);
  }
  gemm.output_dims = {gemm.m, gemm.n};
  if (gemm.has_c) {
    const auto dims = BroadcastDims(inputs[2].dims, gemm.output_dims);
    if (!dims.ok() || *dims != gemm.output_dims) {
      return Invalid(op, "C is ", inputs[2], ", which does not broadcast to ",
                     gemm.m, "x", gemm.n);
    }
  }
  return gemm;
}

}  // namespace

absl::StatusOr<std::vector<int64_t>> BroadcastDims(DimSpan a, DimSpan b) {
  std::vector<int64_t> dims(std::max(a.size(), b.size()));
  for (size_t from_end = 1; from_end <= dims.size(); ++from_end) {
    const int64_t of_a = from_end <= a.size() ? a[a.size() - from_end] : 1;
    const int64_t of_b = from_end <= b.size() ? b[b.size() - from_end] : 1;
    if (of_a != of_b && of_a != 1 && of_b != 1) {
      return absl::InvalidArgumentError(absl::StrCat(
          "dims ", absl::StrJoin(a, "x"), " and ", absl::StrJoin(b, "x"),
          " do not broadcast: ", of_a, " meets ", of_b));
    }
    dims[dims.size() - from_end] = of_a == 1 ? of_b : of_a;
  }
  return dims;
}

std::vector<int64_t> BroadcastStrides(DimSpan dims, int rank) {
  std::vector<int64_t> strides(rank);
  int64_t stride = 1;
  for (size_t from_end = 1; from_end <= dims.size(); ++from_end) {
    const int64_t dim = dims[dims.size() - from_end];
    strides[rank - from_end] = dim == 1 ? 0 : stride;
    stride *= dim;
  }
  return strides;
}

absl::StatusOr<MatMulGeometry> ResolveMatMul(const Op& op, Inputs inputs) {
  STRAKE_RETURN_IF_ERROR(CheckSignature(op, inputs, {"MatMul", "Gemm"}));
  if (op.name() == "Gemm") return ResolveGemm(op, inputs);

  DimSpan a = inputs[0].dims;
  DimSpan b = inputs[1].dims;
  if (a.empty() || b.empty()) {
    return Invalid(op, "inputs are ", inputs[0], " and ", inputs[1],
                   ", expected at least rank 1");
  }
  const bool a_is_matrix = a.size() > 1;
  const bool b_is_matrix = b.size() > 1;
  const auto take_last = [](DimSpan& dims) {
    const int64_t last = dims.back();
    dims.remove_suffix(1);
    return last;
  };
  MatMulGeometry product;
  product.k = take_last(a);
  product.m = a_is_matrix ? take_last(a) : 1;
  product.n = b_is_matrix ? take_last(b) : 1;
  if (const int64_t k = take_last(b); k != product.k) {
    return InnerSizesDiffer(op, inputs, product.k, k);
  }

  auto batch_dims = BroadcastDims(a, b);
  if (!batch_dims.ok()) return WithContext(batch_dims.status(), op.name());
  product.batch_dims = *std::move(batch_dims);
  const auto batch_rank = static_cast<int>(product.batch_dims.size());
  product.a_batch_strides = BroadcastStrides(a, batch_rank);
  product.b_batch_strides = BroadcastStrides(b, batch_rank);
  product.output_dims = product.batch_dims;
  if (a_is_matrix) product.output_dims.push_back(product.m);
  if (b_is_matrix) product.output_dims.push_back(product.n);
  return product;
}

absl::StatusOr<AxisGeometry> ResolveSoftmax(const Op& op, Inputs inputs) {
  STRAKE_RETURN_IF_ERROR(CheckSignature(op, inputs, {"Softmax"}));
  STRAKE_ASSIGN_OR_RETURN(
      const int axis, WrapAxis(op, op.GetOr<int64_t>("axis", -1), inputs[0]));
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
    STRAKE_ASSIGN_OR_RETURN(const int axis, WrapAxis(op, given, inputs[0]));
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

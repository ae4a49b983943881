// MatMul and Gemm.

#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/backends/op_geometry.h"
#include "strake/backends/ops/schema.h"
#include "strake/backends/ops/standard.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace op_internal {
namespace {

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

template <typename T>
void MatMul(const ReferenceProblem<T>& problem) {
  const MatMulGeometry g = *ResolveMatMul(problem.op, problem.input_types);
  T* out = problem.outputs[0].data();
  ForEachIndex(g.batch_dims, [&](DimSpan batch) {
    const T* a =
        problem.inputs[0].data() + Dot(batch, g.a_batch_strides) * g.m * g.k;
    const T* b =
        problem.inputs[1].data() + Dot(batch, g.b_batch_strides) * g.k * g.n;
    for (int64_t i = 0; i < g.m; ++i) {
      for (int64_t j = 0; j < g.n; ++j) {
        T sum = 0;
        for (int64_t p = 0; p < g.k; ++p) {
          sum += a[g.transpose_a ? p * g.m + i : i * g.k + p] *
                 b[g.transpose_b ? j * g.k + p : p * g.n + j];
        }
        *out++ = sum;
      }
    }
  });
}

void Gemm(const Reals& problem) {
  const MatMulGeometry g = *ResolveMatMul(problem.op, problem.input_types);
  MatMul(problem);
  for (double& value : problem.outputs[0]) value *= g.alpha;
  if (!g.has_c || g.beta == 0) return;
  const auto strides = BroadcastStrides(problem.input_types[2].dims, 2);
  double* out = problem.outputs[0].data();
  ForEachIndex(g.output_dims, [&](DimSpan index) {
    *out++ += g.beta * problem.inputs[2][Dot(index, strides)];
  });
}

}  // namespace

Schemas ProductSchemas() {
  return {
      {.name = "Gemm",
       .min_inputs = 2,
       .max_inputs = 3,
       .dtypes = DTypeRule::Floats(),
       .attributes = {{"alpha", kReal},
                      {"beta", kReal},
                      {"transA", kInt},
                      {"transB", kInt}},
       .infer = Resolved<ResolveMatMul>,
       .costly = true,
       .reals = Gemm},
      {.name = "MatMul",
       .min_inputs = 2,
       .max_inputs = 2,
       .dtypes = DTypeRule::Numbers(),
       .infer = Resolved<ResolveMatMul>,
       .costly = true,
       .reals = MatMul<double>,
       .integers = MatMul<uint64_t>},
  };
}

}  // namespace op_internal

using namespace op_internal;  // NOLINT(google-build-using-namespace)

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

}  // namespace strake

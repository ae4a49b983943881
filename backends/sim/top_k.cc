#include "strake/backends/sim/top_k.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/ops/op_set.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/dtype.h"

namespace strake::sim {
namespace {

absl::StatusOr<OpSchema::Types> Infer(const Op& op,
                                      absl::Span<const TensorType> inputs) {
  const auto k = op.GetOr<int64_t>("k", 0);
  std::vector<int64_t> dims = inputs[0].dims;
  if (dims.empty() || k < 1 || k > dims.back()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "k is ", k, ", expected 1 to the last dim of ", inputs[0]));
  }
  dims.back() = k;
  return OpSchema::Types{{DType::kF32, dims}, {DType::kS64, dims}};
}

}  // namespace

OpSchema TopKSchema() {
  return {.name = std::string(kTopK),
          .max_outputs = 2,
          .dtypes = {[](DType dtype) { return dtype == DType::kF32; }, "f32"},
          .attributes = {{"k", AttributeRule::kInt, AttributeRule::kRequired}},
          .infer = Infer};
}

host::Kernel MakeTopK(const BoundOp& operation) {
  const int64_t size = operation.inputs[0].dims().back();
  const int64_t k = operation.outputs[0].dims().back();
  const int64_t rows = operation.inputs[0].element_count() / size;
  const auto body = [=](host::Operands operands, std::byte*) {
    std::vector<int64_t> order(rows > 0 ? size : 0);
    for (int64_t row = 0; row < rows; ++row) {
      const float* x = reinterpret_cast<float*>(operands[0]) + row * size;
      const auto goes_first = [x](int64_t a, int64_t b) {
        if (std::isnan(x[a]) != std::isnan(x[b])) return std::isnan(x[a]);
        return x[a] > x[b] || (!(x[a] < x[b]) && a < b);
      };
      std::iota(order.begin(), order.end(), 0);
      std::partial_sort(order.begin(), order.begin() + k, order.end(),
                        goes_first);
      for (int64_t i = 0; i < k; ++i) {
        reinterpret_cast<float*>(operands[1])[row * k + i] = x[order[i]];
        reinterpret_cast<int64_t*>(operands[2])[row * k + i] = order[i];
      }
    }
    return absl::OkStatus();
  };
  return {.description = "partial sort",
          .operand_alignments = {sizeof(float), sizeof(float), sizeof(int64_t)},
          .body = body};
}

}  // namespace strake::sim

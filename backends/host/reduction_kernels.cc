// The kernels that work on lines: an axis, or a run of adjacent ones. Axes that
// are apart are reduced in a pass for each run, through the scratch.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/host/direct_kernels.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/host/simd.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op_geometry.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::host {
namespace {

// Of lines that lie side by side. Their results stay in the first-level cache.
constexpr int64_t kPieceColumns = 512;

// Calls `run` on lines that cover `x`, with the number of the first.
void ForEachLines(const Machine& machine, const AxisGeometry& g, const float* x,
                  absl::FunctionRef<void(const Lines&, int64_t)> run) {
  if (g.inner == 1) {
    machine.Split(g.outer, g.size * kFloatBytes,
                  [&](int64_t begin, int64_t end) {
                    run({x + begin * g.size, g.size, 1, end - begin}, begin);
                  });
    return;
  }
  const int64_t pieces = CeilDiv(g.inner, kPieceColumns);
  machine.Split(g.outer * pieces,
                g.size * std::min(g.inner, kPieceColumns) * kFloatBytes,
                [&](int64_t begin, int64_t end) {
                  for (int64_t i = begin; i < end; ++i) {
                    const int64_t outer = i / pieces;
                    const int64_t first = i % pieces * kPieceColumns;
                    run({x + outer * g.size * g.inner + first, g.size, g.inner,
                         std::min(kPieceColumns, g.inner - first)},
                        outer * g.inner + first);
                  }
                });
}

// One for each run of reduced axes, innermost first, and at least one.
absl::StatusOr<std::vector<AxisGeometry>> PlanPasses(const BoundOp& operation) {
  const Layout& input = operation.inputs[0];
  std::vector<int64_t> kept = operation.output_types()[0].dims;
  if (!operation.op.name().starts_with("Global")) {
    STRAKE_ASSIGN_OR_RETURN(
        const ReduceGeometry reduce,
        ResolveReduce(operation.op, operation.input_types()));
    kept = reduce.kept_dims;
  }
  std::vector<AxisGeometry> passes;
  int64_t outer = input.element_count();
  int64_t inner = 1;
  for (int axis = input.rank() - 1; axis >= 0; --axis) {
    const int64_t dim = input.dims()[axis];
    outer /= dim;
    inner *= kept[axis];
    if (kept[axis] == dim) continue;
    if (passes.empty() || passes.back().inner != inner) {
      passes.push_back({.inner = inner});
    }
    passes.back().outer = outer;
    passes.back().size *= dim;
  }
  if (passes.empty()) passes.push_back({.inner = inner});
  return passes;
}

enum class Reduction : uint8_t { kSum, kMean, kMaximum };

absl::StatusOr<Kernel> MakeReduction(Reduction reduction,
                                     const BoundOp& operation,
                                     const Machine& machine) {
  STRAKE_ASSIGN_OR_RETURN(const auto passes, PlanPasses(operation));
  int64_t between = 0;
  for (size_t i = 0; i + 1 < passes.size(); ++i) {
    between += passes[i].outer * passes[i].inner;
  }
  const auto body = [=](Operands operands, std::byte* scratch) {
    const float* x = AsFloats(operands[0]);
    float* unused = AsFloats(scratch);
    for (const AxisGeometry& pass : passes) {
      const bool is_last = &pass == &passes.back();
      float* const out = is_last ? AsFloats(operands[1]) : unused;
      const int64_t divisor = reduction == Reduction::kMean ? pass.size : 1;
      ForEachLines(machine, pass, x, [&](const Lines& lines, int64_t first) {
        if (reduction == Reduction::kMaximum) {
          machine.simd.lines.maximum(lines, out + first);
        } else {
          machine.simd.lines.sum(lines, static_cast<double>(divisor),
                                 out + first);
        }
      });
      x = out;
      if (!is_last) unused += pass.outer * pass.inner;
    }
    return absl::OkStatus();
  };
  return Kernel{.description = "reduction",
                .scratch_bytes = between * kFloatBytes,
                .body = body};
}

}  // namespace

absl::StatusOr<Kernel> MakeSum(const BoundOp& operation,
                               const Machine& machine) {
  return MakeReduction(Reduction::kSum, operation, machine);
}

absl::StatusOr<Kernel> MakeMean(const BoundOp& operation,
                                const Machine& machine) {
  return MakeReduction(Reduction::kMean, operation, machine);
}

absl::StatusOr<Kernel> MakeMaximum(const BoundOp& operation,
                                   const Machine& machine) {
  return MakeReduction(Reduction::kMaximum, operation, machine);
}

absl::StatusOr<Kernel> MakeArgMax(const BoundOp& operation,
                                  const Machine& machine) {
  STRAKE_ASSIGN_OR_RETURN(const auto passes, PlanPasses(operation));
  if (passes[0].size > std::numeric_limits<int32_t>::max()) return Declined();
  const bool last = operation.op.GetOr<int64_t>("select_last_index", 0) != 0;
  const auto body = [=, g = passes[0]](Operands operands, std::byte*) {
    auto* const out = reinterpret_cast<int64_t*>(operands[1]);
    ForEachLines(machine, g, AsFloats(operands[0]),
                 [&](const Lines& lines, int64_t first) {
                   machine.simd.lines.arg_max(lines, last, out + first);
                 });
    return absl::OkStatus();
  };
  return Kernel{.description = "reduction", .body = body};
}

absl::StatusOr<Kernel> MakeSoftmax(const BoundOp& operation,
                                   const Machine& machine) {
  STRAKE_ASSIGN_OR_RETURN(
      const AxisGeometry g,
      ResolveSoftmax(operation.op, operation.input_types()));
  const bool log = operation.op.name() == "LogSoftmax";
  const auto body = [=](Operands operands, std::byte*) {
    const float* const x = AsFloats(operands[0]);
    ForEachLines(machine, g, x, [&](const Lines& lines, int64_t) {
      machine.simd.lines.softmax(lines, log,
                                 AsFloats(operands[1]) + (lines.x - x));
    });
    return absl::OkStatus();
  };
  return Kernel{.description = "normalisation", .in_place = true, .body = body};
}

absl::StatusOr<Kernel> MakeLayerNormalization(const BoundOp& operation,
                                              const Machine& machine) {
  STRAKE_ASSIGN_OR_RETURN(
      const LayerNormalizationGeometry g,
      ResolveLayerNormalization(operation.op, operation.input_types()));
  const auto row = operation.inputs[0].dims().subspan(g.axis);
  for (const Layout& factor : absl::MakeSpan(operation.inputs).subspan(1)) {
    if (factor.element_count() != g.row_size ||
        factor.dims().size() < row.size() ||
        factor.dims().last(row.size()) != row) {
      return Declined();
    }
  }
  const auto body = [=](Operands operands, std::byte*) {
    const float* bias = operands.size() == 4 ? AsFloats(operands[2]) : nullptr;
    machine.Split(
        g.rows, g.row_size * kFloatBytes, [&](int64_t begin, int64_t end) {
          for (int64_t at = begin * g.row_size; at < end * g.row_size;
               at += g.row_size) {
            machine.simd.lines.normalize_row(
                AsFloats(operands[0]) + at, g.row_size, g.epsilon,
                AsFloats(operands[1]), bias, AsFloats(operands.back()) + at);
          }
        });
    return absl::OkStatus();
  };
  return Kernel{.description = "normalisation", .body = body};
}

}  // namespace strake::host

// Resize takes a pass for each axis that changes, through the scratch. The
// innermost axis costs most for each element, so it goes where the tensor is
// smallest: after the axes that shrink and before those that grow.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/host/direct_kernels.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/host/simd.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op_geometry.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"

namespace strake::host {
namespace {

struct Pass {
  int64_t output_count() const { return outer * axis.output_size * inner; }

  // Of each of its two tables, which whole vectors are read from.
  int64_t table_size() const { return axis.output_size + kMostLanes; }

  void Run(const Machine& machine, const float* x, float* tables,
           float* out) const;

  ResizeAxis axis;
  int64_t outer = 1;
  int64_t inner = 1;
};

// The tables are filled in each run, since a kernel must stay small.
void Pass::Run(const Machine& machine, const float* x, float* tables,
               float* out) const {
  const int64_t from = axis.input_size;
  const int64_t to = axis.output_size;
  float* const weights = tables;
  auto* const indices = reinterpret_cast<int32_t*>(tables + table_size());
  for (int64_t i = 0; i < table_size(); ++i) {
    const ResizeAxis::Source source = axis.SourceOf(std::min(i, to - 1));
    indices[i] = static_cast<int32_t>(source.index);
    weights[i] = source.weight;
  }
  const PlaneLoops& loops = machine.simd.planes;
  if (inner == 1) {
    const bool mixes = axis.sampling == ResizeAxis::Sampling::kLinear;
    machine.Split(outer, to * kFloatBytes, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        loops.sample_row(x + row * from, from, indices,
                         mixes ? weights : nullptr, out + row * to, to);
      }
    });
    return;
  }
  machine.Split(
      outer * to, inner * kFloatBytes, [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
          const int64_t i = row % to;
          const float* near = x + (row / to * from + indices[i]) * inner;
          if (weights[i] == 0) {
            std::copy_n(near, inner, out + row * inner);
          } else {
            loops.mix_rows(near, near + inner, weights[i], out + row * inner,
                           inner);
          }
        }
      });
}

// At least one.
std::vector<Pass> PlanPasses(const std::vector<ResizeAxis>& axes) {
  std::vector<int64_t> dims;
  std::vector<size_t> order;
  for (const ResizeAxis& axis : axes) {
    if (!axis.is_identity()) order.push_back(dims.size());
    dims.push_back(axis.input_size);
  }
  std::ranges::stable_sort(order, {}, [&](size_t i) {
    if (i + 1 == axes.size()) return 0;
    return axes[i].output_size < axes[i].input_size ? -1 : 1;
  });
  const auto product = [&](size_t begin, size_t end) {
    return std::accumulate(dims.begin() + begin, dims.begin() + end, int64_t{1},
                           std::multiplies<>());
  };
  std::vector<Pass> passes;
  for (const size_t i : order) {
    passes.push_back({axes[i], product(0, i), product(i + 1, dims.size())});
    dims[i] = axes[i].output_size;
  }
  if (passes.empty()) passes.push_back({.inner = product(0, dims.size())});
  return passes;
}

}  // namespace

absl::StatusOr<Kernel> MakeResize(const BoundOp& operation,
                                  const Machine& machine) {
  STRAKE_ASSIGN_OR_RETURN(const ResizeGeometry g,
                          ResolveResize(operation.op, operation.input_types()));
  for (const ResizeAxis& axis : g.axes) {
    if (axis.mapping == ResizeAxis::Mapping::kTfCrop ||
        axis.input_size > std::numeric_limits<int32_t>::max()) {
      return Declined();
    }
  }
  const std::vector<Pass> passes = PlanPasses(g.axes);
  CheckedInt floats = 0;
  for (const Pass& pass : passes) {
    floats += CheckedInt(pass.table_size()) * 2;
    if (&pass != &passes.back()) floats += pass.output_count();
  }
  if (!(floats * 2 * kFloatBytes).value()) return Declined();
  const auto body = [passes, machine](Operands operands, std::byte* scratch) {
    const float* x = AsFloats(operands[0]);
    float* unused = AsFloats(scratch);
    for (const Pass& pass : passes) {
      float* const out = &pass == &passes.back()
                             ? AsFloats(operands[1])
                             : unused + 2 * pass.table_size();
      pass.Run(machine, x, unused, out);
      x = out;
      unused = out + pass.output_count();
    }
    return absl::OkStatus();
  };
  return Kernel{.description = "resampling",
                .scratch_bytes = *floats.value() * kFloatBytes,
                .body = body};
}

}  // namespace strake::host

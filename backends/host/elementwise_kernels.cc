// The output is cut into the longest rows along which each input either runs or
// stays put, and the rows into pieces that fit the first-level cache. So a
// Sum's partial results and the zeroing of padding cost no further trip to
// memory.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/host/direct_kernels.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/host/simd.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op_geometry.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::host {
namespace {

constexpr int64_t kPieceBytes = int64_t{8} << 10;

// One loop over the output, and each input's step along it, in elements.
struct Loop {
  int64_t size;
  std::vector<int64_t> strides;
};

struct Elementwise {
  absl::Status operator()(Operands operands, std::byte* scratch) const;
  RowOperand Locate(Operands operands, size_t input, int64_t row,
                    int64_t first) const;

  Machine machine;
  RowFunction function = nullptr;
  Row prototype;     // With the coefficients.
  size_t arity = 1;  // The function's. Further inputs join its result in turn.
  std::vector<int64_t> element_bytes;  // For each operand.
  std::vector<Loop> loops;  // The row, then those round it from the inside out.
  int64_t row_count = 0;
  int64_t piece_size = 0;

  // Where there is padding: a piece with zeros for it, for the last of every
  // `mask_period` rows.
  std::vector<uint8_t> mask;
  int64_t mask_period = 1;
};

RowOperand Elementwise::Locate(Operands operands, size_t input, int64_t row,
                               int64_t first) const {
  const int64_t step = loops[0].strides[input];
  int64_t offset = first * step;
  for (size_t i = 1; i < loops.size(); ++i) {
    offset += row % loops[i].size * loops[i].strides[input];
    row /= loops[i].size;
  }
  return {operands[input] + offset * element_bytes[input], step == 0};
}

absl::Status Elementwise::operator()(Operands operands, std::byte*) const {
  const size_t input_count = operands.size() - 1;
  const int64_t row_size = loops[0].size;
  const int64_t pieces = CeilDiv(row_size, piece_size);
  const int64_t out_bytes = element_bytes.back();
  const auto run = [&](int64_t begin, int64_t end) {
    Row piece = prototype;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = i / pieces;
      const int64_t first = i % pieces * piece_size;
      piece.count = std::min(piece_size, row_size - first);
      piece.out = operands.back() + (row * row_size + first) * out_bytes;
      for (size_t input = 0; input < arity; ++input) {
        piece.inputs[input] = Locate(operands, input, row, first);
      }
      function(piece);
      for (size_t input = arity; input < input_count; ++input) {
        piece.inputs = {{{piece.out}, Locate(operands, input, row, first)}};
        function(piece);
      }
      if (!mask.empty() && (row + 1) % mask_period == 0) {
        machine.simd.rows.apply_mask(mask.data(), piece.out,
                                     piece.count * out_bytes);
      }
    }
  };
  machine.Split(row_count * pieces, std::min(piece_size, row_size) * out_bytes,
                run);
  return absl::OkStatus();
}

// Merges neighbouring axes that every input steps through evenly.
std::vector<Loop> BroadcastLoops(const BoundOp& operation) {
  const Layout& output = operation.outputs[0];
  std::vector<std::vector<int64_t>> strides;
  strides.reserve(operation.inputs.size());
  for (const Layout& input : operation.inputs) {
    strides.push_back(BroadcastStrides(input.dims(), output.rank()));
  }
  std::vector<Loop> loops;
  for (int axis = output.rank() - 1; axis >= 0; --axis) {
    Loop loop = {output.dims()[axis]};
    if (loop.size == 1) continue;
    bool merges = !loops.empty();
    for (size_t i = 0; i < strides.size(); ++i) {
      loop.strides.push_back(strides[i][axis]);
      merges = merges &&
               loop.strides[i] == loops.back().strides[i] * loops.back().size;
    }
    if (merges) {
      loops.back().size *= loop.size;
    } else {
      loops.push_back(std::move(loop));
    }
  }
  if (loops.empty()) loops.push_back({1, std::vector<int64_t>(strides.size())});
  return loops;
}

// Each block of channels is a row, and only an image's last has padding.
void PlanChannelBlocks(const BoundOp& operation, Elementwise& plan) {
  const Layout& layout = operation.outputs[0];
  const int64_t block = layout.block_size(1);
  const int64_t row_size = layout.dims()[2] * layout.dims()[3] * block;
  const size_t inputs = operation.inputs.size();
  plan.row_count = layout.padded_element_count() / row_size;
  plan.loops = {{row_size, std::vector<int64_t>(inputs, 1)},
                {plan.row_count, std::vector<int64_t>(inputs, row_size)}};
  plan.piece_size = CeilDiv(plan.piece_size, block) * block;
  plan.mask_period = CeilDiv(layout.dims()[1], block);
  const int64_t used = layout.dims()[1] % block;
  const int64_t bytes = plan.element_bytes.back();
  plan.mask.resize(plan.piece_size * bytes);
  for (int64_t i = 0; i < plan.piece_size; i += block) {
    std::fill_n(&plan.mask[i * bytes], used * bytes, 0xFF);
  }
}

}  // namespace

bool LieAlike(const BoundOp& operation) {
  const Layout& first = operation.outputs[0];
  if (!std::all_of(operation.inputs.begin(), operation.inputs.end(),
                   [&](const Layout& layout) { return layout == first; })) {
    return false;
  }
  if (!first.has_padding()) return first.is_dense();
  if (first.rank() != 4) return false;
  const auto blocked = ChannelBlocked(first, first.block_size(1));
  return blocked.ok() && *blocked == first;
}

absl::StatusOr<Kernel> MakeElementwise(RowFunction function,
                                       const BoundOp& operation,
                                       const Machine& machine) {
  const Layout& output = operation.outputs[0];
  STRAKE_ASSIGN_OR_RETURN(const OpSchema* schema,
                          OpSet::Standard().Find(operation.op.name()));
  const size_t arity =
      schema->max_inputs == OpSchema::kMany ? 2 : schema->max_inputs;
  const Coefficients given = CoefficientsOf(operation.op);
  Elementwise plan = {.machine = machine,
                      .function = function,
                      .prototype = {.alpha = static_cast<float>(given.alpha),
                                    .beta = static_cast<float>(given.beta),
                                    .approximate = given.approximate},
                      .arity = arity};
  for (const Layout& layout : operation.operands()) {
    plan.element_bytes.push_back(BitWidth(layout.dtype()) / 8);
  }
  plan.piece_size = kPieceBytes / std::ranges::max(plan.element_bytes);
  if (output.has_padding()) {
    PlanChannelBlocks(operation, plan);
  } else {
    // Operands in one dense layout pair up just as row-major ones do.
    plan.loops = BroadcastLoops(operation);
    plan.row_count = output.element_count() / plan.loops[0].size;
  }
  return Kernel{.description = "element-wise",
                .in_place = operation.inputs.size() == arity,
                .body = std::move(plan)};
}

absl::StatusOr<Kernel> MakeBatchNormalization(const BoundOp& operation,
                                              const Machine& machine) {
  STRAKE_ASSIGN_OR_RETURN(
      const BatchNormalizationGeometry geometry,
      ResolveBatchNormalization(operation.op, operation.input_types()));
  const auto body = [geometry, machine](Operands operands, std::byte*) {
    const AxisGeometry& channels = geometry.channels;
    const float* scale = AsFloats(operands[1]);
    const float* bias = AsFloats(operands[2]);
    const float* mean = AsFloats(operands[3]);
    const float* variance = AsFloats(operands[4]);
    const auto run = [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) {
        const int64_t c = plane % channels.size;
        const int64_t offset = plane * channels.inner;
        const auto gain = static_cast<float>(
            scale[c] / std::sqrt(variance[c] + geometry.epsilon));
        machine.simd.rows.normalize(
            AsFloats(operands[0]) + offset, mean[c], gain, bias[c],
            AsFloats(operands[5]) + offset, channels.inner);
      }
    };
    machine.Split(channels.outer * channels.size, channels.inner * kFloatBytes,
                  run);
    return absl::OkStatus();
  };
  return Kernel{.description = "normalisation", .in_place = true, .body = body};
}

}  // namespace strake::host

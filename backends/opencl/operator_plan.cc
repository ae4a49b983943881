// Each Plan function appends the fields of its program's `Shape` struct, in
// order. It is called only for an output that has elements.

#include "strake/backends/opencl/operator_plan.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op_geometry.h"
#include "strake/backends/opencl/kernels/sources.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::opencl {
namespace {

using Ints = absl::Span<const int64_t>;

// Kernels index with ints, which many devices are much faster at. This leaves
// room to round up to a whole tile or group.
constexpr int64_t kMaxIndex = int64_t{1} << 30;

constexpr OperatorProgram kElementwise = {"elementwise", sources::elementwise,
                                          /*tiled=*/false, /*in_place=*/true};
constexpr OperatorProgram kMatMul = {"matmul", sources::matmul, /*tiled=*/true};
constexpr OperatorProgram kTiledConv = {"tiled_conv", sources::tiled_conv,
                                        /*tiled=*/true};
constexpr OperatorProgram kDirectConv = {"direct_conv", sources::direct_conv};
constexpr OperatorProgram kMaxPool = {"max_pool", sources::max_pool};
constexpr OperatorProgram kReorder = {"reorder", sources::reorder};

static_assert(kMaxRank == 12 && kMaxBlocks == 12,
              "prelude.cl and reorder.cl have arrays of these sizes");

// As elementwise.cl's enum.
enum Function : uint8_t { kAdd, kSub, kMul, kRelu };

constexpr int64_t kVectorLanes = 8;

// With fewer output channels in a group, gathering a tile costs more than the
// tile saves.
constexpr int64_t kMinTiledChannels = 4;

absl::Status TooLarge() {
  return absl::UnimplementedError("it needs an index beyond 2^30");
}

int64_t CeilDiv(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

absl::Status CheckOperands(const BoundOp& operation) {
  for (const Layout& layout : operation.operands()) {
    if (layout.dtype() != DType::kF32) {
      return absl::UnimplementedError(
          absl::StrCat("an operand is ", layout.dtype(), ", expected f32"));
    }
    if (layout.is_opaque()) {
      return absl::UnimplementedError("an operand has an opaque layout");
    }
    if (std::max(layout.element_span(), layout.padded_element_count()) >
        kMaxIndex) {
      return TooLarge();
    }
  }
  return operation.CheckShapes();
}

struct BroadcastAxis {
  int64_t size = 1;
  int64_t a_stride = 0;
  int64_t b_stride = 0;
};

// Innermost first, with neighbours merged wherever both operands allow.
std::vector<BroadcastAxis> MergeAxes(Ints dims, Ints a_strides,
                                     Ints b_strides) {
  std::vector<BroadcastAxis> axes;
  for (size_t i = dims.size(); i-- > 0;) {
    if (dims[i] == 1) continue;
    if (!axes.empty() &&
        a_strides[i] == axes.back().a_stride * axes.back().size &&
        b_strides[i] == axes.back().b_stride * axes.back().size) {
      axes.back().size *= dims[i];
    } else {
      axes.push_back({dims[i], a_strides[i], b_strides[i]});
    }
  }
  return axes;
}

class Planner {
 public:
  Planner(const BoundOp& operation, int side)
      : operation_(operation), output_(operation.outputs[0]), side_(side) {}

  absl::StatusOr<OperatorPlan> Plan() {
    struct Operator {
      std::string_view name;
      absl::Status (Planner::*plan)();
    };
    static constexpr Operator kOperators[] = {
        {"Add", &Planner::PlanElementwise<kAdd>},
        {"Conv", &Planner::PlanConv},
        {"MatMul", &Planner::PlanMatMul},
        {"MaxPool", &Planner::PlanMaxPool},
        {"Mul", &Planner::PlanElementwise<kMul>},
        {"Relu", &Planner::PlanElementwise<kRelu>},
        {"Reorder", &Planner::PlanReorder},
        {"Sub", &Planner::PlanElementwise<kSub>},
    };
    STRAKE_ASSIGN_OR_RETURN(
        const Operator* row,
        sdk::FindOperator(kOperators, operation_.op.name()));
    STRAKE_RETURN_IF_ERROR(CheckOperands(operation_));
    if (output_.empty()) {
      plan_.program = kElementwise;  // Any will do, since it never runs.
    } else {
      STRAKE_RETURN_IF_ERROR((this->*row->plan)());
    }
    for (const int64_t value : plan_.shape) {
      if (value < -kMaxIndex || value > kMaxIndex) return TooLarge();
    }
    return plan_;
  }

 private:
  void Append(std::initializer_list<int64_t> values) {
    plan_.shape.insert(plan_.shape.end(), values);
  }

  void AppendItemCount(int64_t count) {
    Append({count});
    plan_.group_count = CeilDiv(count, side_ * side_);
  }

  void AppendBroadcast(absl::Span<const BroadcastAxis> axes) {
    Append({std::ssize(axes)});
    for (const BroadcastAxis& axis : axes) {
      Append({axis.size, axis.a_stride, axis.b_stride});
    }
  }

  // The output is a run of (m, n) matrices.
  void AppendProduct(int64_t m, int64_t n, int64_t k) {
    const int64_t tile = kVectorLanes * side_;
    const int64_t tile_count = CeilDiv(m, tile) * CeilDiv(n, tile);
    Append({m, n, k, tile_count});
    plan_.group_count = output_.element_count() / (m * n) * tile_count;
  }

  absl::Status AppendWindow(const std::array<WindowAxis, 3>& axes) {
    for (const WindowAxis& axis : axes) {
      const int64_t last =
          axis.InputIndex(axis.output_size - 1, axis.kernel_size - 1);
      if (last > kMaxIndex - axis.pad_begin) return TooLarge();
      Append({axis.input_size, axis.output_size, axis.kernel_size, axis.stride,
              axis.dilation, axis.pad_begin});
    }
    return absl::OkStatus();
  }

  template <Function kFunction>
  absl::Status PlanElementwise() {
    const int rank = output_.rank();
    std::vector<BroadcastAxis> axes =
        MergeAxes(output_.dims(),
                  BroadcastStrides(operation_.inputs.front().dims(), rank),
                  BroadcastStrides(operation_.inputs.back().dims(), rank));
    if (axes.empty()) axes.emplace_back();
    const BroadcastAxis& row = axes.front();

    plan_.program = kElementwise;
    Append({kFunction});
    AppendItemCount(output_.element_count() / row.size *
                    CeilDiv(row.size, kVectorLanes));
    Append({row.size, row.a_stride, row.b_stride});
    AppendBroadcast(absl::MakeConstSpan(axes).subspan(1));
    return absl::OkStatus();
  }

  absl::Status PlanMatMul() {
    STRAKE_ASSIGN_OR_RETURN(
        const MatMulGeometry product,
        ResolveMatMul(operation_.op, operation_.input_types()));
    plan_.program = kMatMul;
    AppendProduct(product.m, product.n, product.k);
    AppendBroadcast(MergeAxes(product.batch_dims, product.a_batch_strides,
                              product.b_batch_strides));
    return absl::OkStatus();
  }

  absl::Status PlanConv() {
    STRAKE_ASSIGN_OR_RETURN(
        const ConvGeometry conv,
        ResolveConv(operation_.op, operation_.input_types()));
    const int64_t group_inputs = conv.input_channels / conv.groups;
    const int64_t group_outputs = conv.output_channels / conv.groups;
    if (conv.axes.size() <= 2 && group_outputs >= kMinTiledChannels) {
      plan_.program = kTiledConv;
      AppendProduct(
          group_outputs,
          output_.element_count() / (conv.batch * conv.output_channels),
          operation_.inputs[1].element_count() / conv.output_channels);
      Append({conv.groups, group_inputs});
    } else {
      plan_.program = kDirectConv;
      AppendItemCount(output_.element_count());
      Append({conv.output_channels, group_outputs, group_inputs});
    }
    return AppendWindow(AsThreeAxes(conv.axes));
  }

  absl::Status PlanMaxPool() {
    STRAKE_ASSIGN_OR_RETURN(
        const PoolGeometry pool,
        ResolvePool(operation_.op, operation_.input_types()));
    plan_.program = kMaxPool;
    AppendItemCount(output_.element_count());
    return AppendWindow(AsThreeAxes(pool.axes));
  }

  absl::Status PlanReorder() {
    // Neighbouring items should write neighbouring elements.
    std::vector<int> axes;
    for (int axis = 0; axis < output_.rank(); ++axis) {
      if (output_.padded_dims()[axis] > 1) axes.push_back(axis);
    }
    std::ranges::sort(axes, {}, [&](int axis) {
      return std::abs(output_.AxisOffset(axis, 1));
    });

    plan_.program = kReorder;
    AppendItemCount(output_.padded_element_count());
    Append({std::ssize(axes)});
    std::vector<Layout::Block> blocks;
    for (const int axis : axes) {
      Append({output_.dims()[axis], output_.padded_dims()[axis]});
      for (const Layout& layout : operation_.operands()) {
        const absl::Span<const Layout::Block> own = layout.blocks(axis);
        Append({layout.strides()[axis], std::ssize(blocks), std::ssize(own)});
        blocks.insert(blocks.end(), own.rbegin(), own.rend());
      }
    }
    constexpr size_t kIntsPerAxis = 8;
    plan_.shape.resize(plan_.shape.size() +
                       (kMaxRank - axes.size()) * kIntsPerAxis);
    for (const Layout::Block& block : blocks) {
      Append({block.size, block.stride});
    }
    return absl::OkStatus();
  }

  const BoundOp& operation_;
  const Layout& output_;
  const int64_t side_;
  OperatorPlan plan_;
};

}  // namespace

std::string OperatorProgram::Source() const {
  return absl::StrCat(sources::prelude, tiled ? sources::tiled_product : "",
                      text);
}

absl::StatusOr<OperatorPlan> PlanOperator(const BoundOp& operation, int side) {
  if (operation.outputs.empty())
    return absl::UnimplementedError("it has no output");
  return Planner(operation, side).Plan();
}

}  // namespace strake::opencl

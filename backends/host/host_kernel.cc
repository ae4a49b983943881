// Chooses an implementation: a copy plan if the operator is a copy, else a
// direct kernel, staged if its operands do not suit it, else the reference.

#include "strake/backends/host/host_kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/host/direct_kernels.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op.h"
#include "strake/backends/reference.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"

namespace strake::host {
namespace {

// The kernels for f32. The element-wise operators have a table of their own, in
// simd_rows.cc. Any other runs as a copy, or through the reference.
struct Direct {
  std::string_view name;
  absl::StatusOr<Kernel> (*make)(const BoundOp&, const Machine&);
};

constexpr Direct kDirect[] = {
    {"ArgMax", MakeArgMax},
    {"AveragePool", MakeAveragePool},
    {"BatchNormalization", MakeBatchNormalization},
    {"Conv", MakeConv},
    {"ConvTranspose", MakeConvTranspose},
    {"Gemm", MakeMatMul},
    {"GlobalAveragePool", MakeMean},
    {"GlobalMaxPool", MakeMaximum},
    {"LayerNormalization", MakeLayerNormalization},
    {"LogSoftmax", MakeSoftmax},
    {"MatMul", MakeMatMul},
    {"MaxPool", MakeMaxPool},
    {"ReduceMax", MakeMaximum},
    {"ReduceMean", MakeMean},
    {"ReduceSum", MakeSum},
    {"Resize", MakeResize},
    {"Softmax", MakeSoftmax},
};

// Element (0, ..., 0) starts a byte, so the lowest one may not.
bool StartsMidByte(const Layout& layout) {
  return BitWidth(layout.dtype()) == 4 && layout.min_offset() % 2 != 0;
}

absl::StatusOr<CopyPlan> PlanCopy(const Layout& from, const Layout& to,
                                  const Machine& machine) {
  return CopyPlan::Create(
      from, to,
      {.source_starts_mid_byte = StartsMidByte(from),
       .destination_starts_mid_byte = StartsMidByte(to),
       .cache_sizes = {.core_bytes = machine.core_cache_bytes}});
}

absl::Status RunCopy(const CopyPlan& plan, const std::byte* from, std::byte* to,
                     ParallelFor* parallel_for) {
  return plan.Run(std::span(from, plan.source_bytes()),
                  std::span(to, plan.destination_bytes()), parallel_for);
}

bool IsCopy(const BoundOp& operation) {
  const std::string& name = operation.op.name();
  const DType to = operation.outputs[0].dtype();
  return name == "Reorder" ||
         ((name == "Sum" || name == "Max" || name == "Min") &&
          operation.inputs.size() == 1) ||
         (name == "Cast" &&
          (!IsInteger(to) || to == operation.inputs[0].dtype()));
}

absl::StatusOr<Kernel> MakeCopy(const BoundOp& operation,
                                const Machine& machine) {
  STRAKE_ASSIGN_OR_RETURN(
      const CopyPlan plan,
      PlanCopy(operation.inputs[0], operation.outputs[0], machine));
  return Kernel{.description = absl::StrCat("copy plan, ", plan.simd_target()),
                .body = [plan, threads = machine.parallel_for](
                            Operands operands, std::byte*) {
                  return RunCopy(plan, operands[0], operands[1], threads);
                }};
}

// Leaves room for Run() to align the scratch.
Kernel WithScratchSlack(Kernel kernel) {
  if (kernel.scratch_bytes > 0) kernel.scratch_bytes += kScratchAlignment;
  return kernel;
}

absl::Status ScratchOverflows(const BoundOp& operation) {
  return absl::OutOfRangeError(absl::StrCat(
      operation.op.name(), ": the size of its scratch overflows 64 bits"));
}

absl::StatusOr<Kernel> MakeReference(const BoundOp& operation) {
  STRAKE_ASSIGN_OR_RETURN(
      const int64_t bytes,
      ReferenceScratchBytes(operation.op, operation.input_types(),
                            operation.output_types()));
  if (!(CheckedInt(bytes) + kScratchAlignment).value()) {
    return ScratchOverflows(operation);
  }
  const auto body = [operation, bytes](Operands operands, std::byte* scratch) {
    std::vector<ReferenceInput> inputs;
    inputs.reserve(operation.inputs.size());
    for (const Layout& layout : operation.inputs) {
      inputs.push_back(
          {layout, std::span(operands[inputs.size()], layout.byte_size())});
    }
    const Layout& output = operation.outputs[0];
    return RunReference(
        operation.op, inputs,
        {{output, std::span(operands.back(), output.byte_size())}},
        std::span(scratch, bytes));
  };
  return WithScratchSlack({.description = "reference",
                           .scratch_bytes = bytes,
                           .in_place = true,
                           .body = body});
}

DType ComputeType(DType dtype) {
  return dtype == DType::kF16 || dtype == DType::kBF16 ? DType::kF32 : dtype;
}

// Null if there is none for its types.
RowFunction FindRowFunction(const BoundOp& operation, const Machine& machine) {
  const std::string& name = operation.op.name();
  const size_t first_value = name == "Where" ? 1 : 0;
  if (operation.inputs.size() <= first_value) return nullptr;
  const DType dtype = ComputeType(operation.inputs[first_value].dtype());
  if (operation.inputs.back().dtype() == DType::kF64 && dtype != DType::kF64) {
    return nullptr;
  }
  return machine.simd.rows.find(name, dtype);
}

// Pow's exponent may be an integer, and is computed with as its base is.
DType StagedType(const BoundOp& operation, size_t operand) {
  return ComputeType(
      operation.operand(operation.op.name() == "Pow" ? 0 : operand).dtype());
}

// An operand that is converted to or from a place in the scratch.
struct Stage {
  size_t operand;
  int64_t scratch_offset;
  CopyPlan plan;
};

// `direct`, after the stages of the inputs and before that of the output.
Kernel WithStages(Kernel direct, std::vector<Stage> stages,
                  int64_t staging_bytes, ParallelFor* threads) {
  Kernel staged = {.description = direct.description + ", staged",
                   .scratch_bytes = staging_bytes + direct.scratch_bytes,
                   .in_place = direct.in_place};
  staged.body = [direct = std::move(direct), stages = std::move(stages),
                 staging_bytes, threads](Operands given, std::byte* scratch) {
    absl::InlinedVector<std::byte*, 6> operands(given.begin(), given.end());
    const size_t output = given.size() - 1;
    for (const auto& [i, offset, plan] : stages) {
      operands[i] = scratch + offset;
      if (i == output) break;
      STRAKE_RETURN_IF_ERROR(RunCopy(plan, given[i], operands[i], threads));
    }
    STRAKE_RETURN_IF_ERROR(direct.Run(operands, scratch + staging_bytes));
    if (stages.back().operand != output) return absl::OkStatus();
    return RunCopy(stages.back().plan, operands[output], given[output],
                   threads);
  };
  return staged;
}

absl::StatusOr<Kernel> MakeStaged(BoundOp operation, const Machine& machine) {
  const RowFunction function = FindRowFunction(operation, machine);
  const Direct* row =
      sdk::FindOperator(kDirect, operation.op.name()).value_or(nullptr);
  for (const Layout& input : operation.inputs) {
    if (input.empty() ||
        (function == nullptr &&
         (row == nullptr || ComputeType(input.dtype()) != DType::kF32))) {
      return Declined();
    }
  }
  const bool as_they_lie =
      function != nullptr && LieAlike(operation) &&
      StagedType(operation, 0) == operation.inputs[0].dtype();
  std::vector<Stage> stages;
  CheckedInt bytes = 0;
  for (size_t i = 0; i < operation.operand_count() && !as_they_lie; ++i) {
    Layout& layout = operation.operand(i);
    STRAKE_ASSIGN_OR_RETURN(
        Layout plain,
        Layout::RowMajor(StagedType(operation, i), layout.dims()));
    if (layout == plain) continue;
    STRAKE_ASSIGN_OR_RETURN(CopyPlan plan,
                            i < operation.inputs.size()
                                ? PlanCopy(layout, plain, machine)
                                : PlanCopy(plain, layout, machine));
    stages.push_back({i, bytes.value().value_or(0), std::move(plan)});
    bytes += CheckedInt(plain.byte_size()).RoundUpTo(kScratchAlignment);
    layout = std::move(plain);
  }

  STRAKE_ASSIGN_OR_RETURN(Kernel direct,
                          function != nullptr
                              ? MakeElementwise(function, operation, machine)
                              : row->make(operation, machine));
  for (const Layout& layout : operation.operands()) {
    direct.operand_alignments.push_back(BitWidth(layout.dtype()) / 8);
  }
  absl::StrAppend(&direct.description, ", ", machine.simd.target);
  direct = WithScratchSlack(std::move(direct));
  if (stages.empty()) return direct;
  if (!(bytes + direct.scratch_bytes + kScratchAlignment).value()) {
    return ScratchOverflows(operation);
  }
  return WithScratchSlack(WithStages(std::move(direct), std::move(stages),
                                     *bytes.value(), machine.parallel_for));
}

}  // namespace

absl::Status Kernel::Run(Operands operands, std::byte* scratch) const {
  for (size_t i = 0; i < operand_alignments.size(); ++i) {
    const int64_t alignment = operand_alignments[i];
    if ((reinterpret_cast<uintptr_t>(operands[i]) & (alignment - 1)) != 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "operand ", i, " is not aligned to ", alignment, " bytes"));
    }
  }
  const uintptr_t slack =
      -reinterpret_cast<uintptr_t>(scratch) % kScratchAlignment;
  return body(operands, scratch_bytes > 0 ? scratch + slack : nullptr);
}

absl::StatusOr<Kernel> MakeKernel(const BoundOp& operation,
                                  const Machine& machine) {
  STRAKE_RETURN_IF_ERROR(operation.CheckShapes());
  if (operation.outputs[0].empty()) {
    return Kernel{.description = "empty", .body = [](Operands, std::byte*) {
                    return absl::OkStatus();
                  }};
  }
  if (IsCopy(operation)) return MakeCopy(operation, machine);
  absl::StatusOr<Kernel> direct = MakeStaged(operation, machine);
  return direct.status() == Declined() ? MakeReference(operation)
                                       : std::move(direct);
}

bool TakesAnyLayout(const BoundOp& operation, const Machine& machine) {
  const auto is_like_output = [&](const Layout& input) {
    return input.dtype() == operation.outputs[0].dtype();
  };
  return FindRowFunction(operation, machine) != nullptr &&
         std::ranges::all_of(operation.inputs, is_like_output);
}

absl::StatusOr<Layout> ChannelBlocked(const Layout& like, int64_t block) {
  return Layout::FromTag(like.dtype(), like.dims(),
                         absl::StrCat("aBcd", block, "b"));
}

}  // namespace strake::host

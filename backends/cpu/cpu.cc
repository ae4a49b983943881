// The cpu backend: every operator, synchronously, on host memory. It chooses
// layouts here, and computes in //backends/host.

#include "strake/backends/cpu/cpu.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/host/block_sizes.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/host/simd.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

class CpuKernel final : public sdk::Kernel {
 public:
  explicit CpuKernel(host::Kernel kernel)
      : Kernel({kernel.scratch_bytes, kernel.in_place, kernel.description}),
        kernel_(std::move(kernel)) {}

  absl::StatusOr<std::unique_ptr<sdk::Event>> Start(
      const sdk::Launch& launch) override {
    absl::InlinedVector<std::byte*, 8> operands;
    for (const sdk::Argument& argument : launch.arguments)
      operands.push_back(argument.host_bytes());
    STRAKE_RETURN_IF_ERROR(kernel_.Run(operands, launch.scratch.host_bytes()));
    return nullptr;
  }

 private:
  host::Kernel kernel_;
};

// An element-wise operator runs as fast in any layout. So it stays row-major
// beside a row-major neighbour, and asks for blocks only on images of one size:
// if the caller would like blocks too, or the inputs need a copy anyway.
bool WantsChannelBlocks(const BoundOp& operation,
                        const host::Machine& machine) {
  const Layout& output = operation.outputs[0];
  if (output.rank() != 4 || !host::TakesAnyLayout(operation, machine))
    return false;
  bool any_needs_copy = false;
  bool any_saves_copy = false;
  for (size_t i = 0; i < operation.inputs.size(); ++i) {
    const Layout& input = operation.operand(i);
    if (input.dims() != output.dims()) return false;
    if (!input.is_contiguous()) {
      any_needs_copy = true;
    } else if (!operation.constant_inputs.contains(i)) {
      any_saves_copy = true;
    }
  }
  return output.is_blocked() || (any_needs_copy && !any_saves_copy);
}

class CpuDevice final : public sdk::Device {
 public:
  CpuDevice(const host::Machine& machine, host::BlockSizes blocks)
      : Device({.name = "Host processor",
                .driver = absl::StrCat("Highway, ", machine.simd.target)}),
        machine_(machine),
        blocks_(std::move(blocks)) {}

  absl::Status ChooseLayouts(BoundOp& operation) override {
    // All that the host lets through and the rules do not is another operator,
    // or a mix of float types.
    if (const absl::Status shapes = operation.CheckShapes(); !shapes.ok()) {
      return absl::UnimplementedError(shapes.message());
    }
    if (operation.op.name() == "Reorder") return absl::OkStatus();
    if (!WantsChannelBlocks(operation, machine_))
      return operation.MakeRowMajor();

    const DType dtype = operation.outputs[0].dtype();
    const int64_t block = blocks_.Channels(dtype).value_or(
        host::ElementsInVector(machine_.simd.vector_bytes, dtype));
    for (Layout& layout : operation.operands()) {
      STRAKE_ASSIGN_OR_RETURN(layout, host::ChannelBlocked(layout, block));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<sdk::Kernel>> LoadKernel(
      const KernelSpec& spec, std::string_view binary) override {
    STRAKE_RETURN_IF_ERROR(CheckDefaultBinary(spec, binary));
    STRAKE_ASSIGN_OR_RETURN(host::Kernel kernel,
                            host::MakeKernel(*spec.op, machine_));
    return std::make_unique<CpuKernel>(std::move(kernel));
  }

 private:
  host::Machine machine_;
  host::BlockSizes blocks_;
};

absl::StatusOr<host::SimdLoops> FindSimdTarget(const sdk::Settings& settings,
                                               std::string_view target) {
  std::vector<std::string_view> names;
  for (const host::SimdLoops& loops : host::AvailableSimdLoops()) {
    if (absl::EqualsIgnoreCase(loops.target, target)) return loops;
    names.push_back(loops.target);
  }
  return settings.BadOption("simd_target",
                            "one of " + absl::StrJoin(names, ", "));
}

absl::StatusOr<sdk::Devices> Create(const sdk::Settings& settings) {
  STRAKE_RETURN_IF_ERROR(settings.CheckOptionKeys({"simd_target"}));
  host::Machine machine = {.parallel_for = settings.parallel_for};
  if (const auto target = settings.Option("simd_target")) {
    STRAKE_ASSIGN_OR_RETURN(machine.simd, FindSimdTarget(settings, *target));
  }
  STRAKE_ASSIGN_OR_RETURN(const std::optional<int64_t> cache_bytes,
                          settings.PlatformCount("Host", "l2_cache_bytes"));
  if (cache_bytes > 0) machine.core_cache_bytes = *cache_bytes;
  STRAKE_ASSIGN_OR_RETURN(host::BlockSizes blocks,
                          host::BlockSizes::Read(settings));
  sdk::Devices devices;
  devices.push_back(std::make_unique<CpuDevice>(machine, std::move(blocks)));
  return devices;
}

}  // namespace
}  // namespace strake

STRAKE_DEFINE_PLUGIN(strake::CpuPluginEntry, "cpu", "1.0", strake::Create)

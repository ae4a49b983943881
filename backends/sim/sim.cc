// The sim backend: an accelerator shaped by a platform description. It models
// behaviour, not timing. Kernels see only the device's side of an incoherent
// memory, run on the queue's thread, and compute in //backends/host.

#include "strake/backends/sim/sim.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/backends/sim/chip.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/sim_memory.h"

namespace strake::sim {
namespace {

constexpr const char* kVersion = "1.0";

class SimKernel final : public sdk::Kernel {
 public:
  SimKernel(host::Kernel kernel, SimMemory& memory)
      : Kernel({.in_place = kernel.in_place, .description = "simulated"}),
        kernel_(std::move(kernel)),
        memory_(memory) {}

  absl::StatusOr<std::unique_ptr<sdk::Event>> Start(
      const sdk::Launch& launch) override {
    std::vector<std::byte*> operands;
    for (const sdk::Argument& argument : launch.arguments) {
      STRAKE_ASSIGN_OR_RETURN(operands.emplace_back(), DeviceBytes(argument));
    }
    return static_cast<sdk::WorkQueue*>(launch.queue)
        ->Submit([this, operands = std::move(operands)] {
          // The simulator's working memory is no part of the chip's.
          const auto scratch = std::make_unique_for_overwrite<std::byte[]>(
              kernel_.scratch_bytes);
          return kernel_.Run(operands, scratch.get());
        });
  }

 private:
  absl::StatusOr<std::byte*> DeviceBytes(const sdk::Argument& argument) {
    if (argument.layout->empty()) return nullptr;
    const uint64_t address =
        memory_.DeviceAddress(argument.buffer).value_or(0) +
        argument.bytes.offset;
    STRAKE_ASSIGN_OR_RETURN(const std::span<std::byte> bytes,
                            memory_.DeviceBytes(address, argument.bytes.size));
    return bytes.data();
  }

  host::Kernel kernel_;
  SimMemory& memory_;
};

class SimDevice final : public sdk::Device {
 public:
  SimDevice(Chip chip, const std::shared_ptr<SimMemory>& memory,
            const host::Machine& machine, std::string failing_op)
      : Device({.name = absl::StrCat("Simulated ", chip.name()),
                .driver = "simulator of behaviour, not of timing",
                .memory_bytes = chip.memory_bytes(),
                .memory = memory,
                .memory_is_incoherent = true,
                .memory_has_addresses = true,
                .memory_copies = true,
                .has_queues = true}),
        chip_(std::move(chip)),
        memory_(*memory),
        machine_(machine),
        failing_op_(std::move(failing_op)) {}

  absl::Status ChooseLayouts(BoundOp& operation) override {
    return chip_.ChooseLayouts(operation);
  }

  // A binary is text that says what it was compiled for. So a runtime's caches
  // get real work, and one that mixes up two kernels is caught at the load.
  absl::StatusOr<KernelBinary> Compile(const KernelSpec& spec) override {
    if (!spec.op) return Device::Compile(spec);
    return sdk::CacheableBinary(BinaryOf(*spec.op));
  }

  absl::StatusOr<std::unique_ptr<sdk::Kernel>> LoadKernel(
      const KernelSpec& spec, std::string_view binary) override {
    if (!spec.op) return Device::Compile(spec).status();
    if (binary != BinaryOf(*spec.op)) {
      return absl::InvalidArgumentError(
          absl::StrCat("the binary was not compiled for ", spec.op->ToString(),
                       " on ", chip_.name()));
    }
    STRAKE_ASSIGN_OR_RETURN(host::Kernel kernel,
                            host::MakeKernel(*spec.op, machine_));
    if (spec.kernel_name() == failing_op_) {
      kernel.body = [this](host::Operands, std::byte*) {
        return absl::InternalError(absl::StrCat(
            "simulated fault in ", failing_op_, ", as option failing_op asks"));
      };
    }
    return std::make_unique<SimKernel>(std::move(kernel), memory_);
  }

  absl::StatusOr<std::unique_ptr<sdk::Queue>> CreateQueue() override {
    return std::make_unique<sdk::WorkQueue>();
  }

 private:
  std::string BinaryOf(const BoundOp& op) const {
    return absl::StrCat("sim ", kVersion, "\n", chip_.name(), "\n", op.op, ": ",
                        absl::StrJoin(op.inputs, ", "), " -> ",
                        absl::StrJoin(op.outputs, ", "), "\n");
  }

  Chip chip_;
  SimMemory& memory_;  // Owned by traits().
  host::Machine machine_;
  std::string failing_op_;
};

absl::StatusOr<sdk::Devices> Create(const sdk::Settings& settings) {
  STRAKE_RETURN_IF_ERROR(settings.CheckOptionKeys(
      {"failing_op", "matrix_block", "matrix_types", "memory_size"}));
  const std::optional<std::string_view> failing_op =
      settings.Option("failing_op");
  if (failing_op) {
    if (const absl::Status known = CheckOperatorName(*failing_op);
        !known.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("option failing_op: ", known.message()));
    }
  }
  STRAKE_ASSIGN_OR_RETURN(Chip chip, Chip::Read(settings));
  STRAKE_ASSIGN_OR_RETURN(
      const std::shared_ptr<SimMemory> memory,
      SimMemory::Create({.capacity_bytes = chip.memory_bytes()}));
  sdk::Devices devices;
  devices.push_back(std::make_unique<SimDevice>(
      std::move(chip), memory,
      host::Machine{.parallel_for = settings.parallel_for},
      std::string(failing_op.value_or(""))));
  return devices;
}

}  // namespace
}  // namespace strake::sim

STRAKE_DEFINE_PLUGIN(strake::SimPluginEntry, "sim", strake::sim::kVersion,
                     strake::sim::Create)

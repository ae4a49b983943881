// The sim backend: an accelerator shaped by a platform description. It models
// behaviour, not timing. Kernels see only the device's side of an incoherent
// memory, run on the queue's thread, and compute in //backends/internal/host.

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
#include "strake/backends/internal/host/host_kernel.h"
#include "strake/backends/internal/host/machine.h"
#include "strake/backends/internal/plugin/plugin.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/sim/chip.h"
#include "strake/backends/sim/work_queue.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/sim_memory.h"

namespace strake::sim {
namespace {

constexpr const char* kVersion = "1.0";

class SimKernel final : public plugin::Kernel {
 public:
  SimKernel(host::Kernel kernel, std::vector<Layout> layouts, SimMemory& memory)
      : Kernel({.in_place = kernel.in_place, .description = "simulated"}),
        kernel_(std::move(kernel)),
        layouts_(std::move(layouts)),
        memory_(memory) {}

  absl::StatusOr<std::unique_ptr<plugin::Event>> Launch(
      const StrakeLaunch& launch, plugin::Queue* queue) override {
    std::vector<std::byte*> operands(layouts_.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      STRAKE_ASSIGN_OR_RETURN(operands[i],
                              DeviceBytes(*launch.arguments[i], layouts_[i]));
    }
    return static_cast<WorkQueue*>(queue)->Submit(
        [this, operands = std::move(operands)] {
          // The simulator's working memory is no part of the chip's.
          const auto scratch = std::make_unique_for_overwrite<std::byte[]>(
              kernel_.scratch_bytes);
          return kernel_.Run(operands, scratch.get());
        });
  }

 private:
  absl::StatusOr<std::byte*> DeviceBytes(const StrakeArgument& argument,
                                         const Layout& layout) {
    if (layout.empty()) return nullptr;
    const uint64_t address =
        memory_.DeviceAddress(argument.buffer).value_or(0) +
        plugin::FirstByteOffset(argument, layout);
    STRAKE_ASSIGN_OR_RETURN(const std::span<std::byte> bytes,
                            memory_.DeviceBytes(address, layout.byte_size()));
    return bytes.data();
  }

  host::Kernel kernel_;
  std::vector<Layout> layouts_;
  SimMemory& memory_;
};

class SimDevice final : public plugin::Device {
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

  absl::Status ChooseLayouts(plugin::Operation& operation) override {
    return chip_.ChooseLayouts(operation);
  }

  // A binary is text that says what it was compiled for. So a runtime's caches
  // get real work, and one that mixes up two kernels is caught at the load.
  absl::StatusOr<plugin::Binary> Compile(
      const plugin::KernelSpec& spec) override {
    if (!spec.operation) return Device::Compile(spec);
    return plugin::Binary{
        .bytes = absl::StrCat("sim ", kVersion, "\n", chip_.name(), "\n",
                              spec.operation->ToString(), "\n"),
        .cacheable = true};
  }

  absl::StatusOr<std::unique_ptr<plugin::Kernel>> LoadKernel(
      const plugin::KernelSpec& spec, std::string_view binary) override {
    STRAKE_ASSIGN_OR_RETURN(const plugin::Binary expected, Compile(spec));
    if (binary != expected.bytes) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the binary was not compiled for ", spec.operation->ToString(),
          " on ", Printable(chip_.name())));
    }
    STRAKE_ASSIGN_OR_RETURN(host::Kernel kernel,
                            host::MakeKernel(*spec.operation, machine_));
    if (spec.name == failing_op_) {
      kernel.body = [this](host::Operands, std::byte*) {
        return absl::InternalError(absl::StrCat(
            "simulated fault in ", failing_op_, ", as option failing_op asks"));
      };
    }
    return std::make_unique<SimKernel>(std::move(kernel),
                                       spec.operation->operands, memory_);
  }

  absl::StatusOr<std::unique_ptr<plugin::Queue>> CreateQueue() override {
    return std::make_unique<WorkQueue>();
  }

 private:
  Chip chip_;
  SimMemory& memory_;  // Owned by traits().
  host::Machine machine_;
  std::string failing_op_;
};

absl::StatusOr<plugin::Devices> Create(const plugin::Settings& settings) {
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
  plugin::Devices devices;
  devices.push_back(std::make_unique<SimDevice>(
      std::move(chip), memory,
      host::Machine{.parallel_for = settings.parallel_for()},
      std::string(failing_op.value_or(""))));
  return devices;
}

constexpr plugin::Definition kSim = {"sim", kVersion, Create};

}  // namespace
}  // namespace strake::sim

STRAKE_DEFINE_PLUGIN_ENTRY(strake::SimPluginEntry, strake::sim::kSim)

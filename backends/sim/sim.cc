// The sim backend: an accelerator shaped by a platform description. It models
// behaviour, and only such times as its options give. Kernels and transfers see
// only the device's side of an incoherent memory, and run on the queue's
// thread. Kernels compute in //backends/host.

#include "strake/backends/sim/sim.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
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
#include "strake/backends/sim/int8_product.h"
#include "strake/backends/sim/timing.h"
#include "strake/backends/sim/top_k.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/sim_memory.h"

namespace strake::sim {
namespace {

constexpr const char* kVersion = "1.0";

constexpr int64_t kMaxDevices = 64;

// Four axes with 16-bit counts, which is what many accelerators have.
constexpr TransferLimits kEngine = {.max_loops = 3, .max_count = 65535};

SimMemory& MemoryOf(const sdk::Device& device) {
  return static_cast<SimMemory&>(*device.traits().memory);
}

// The first of the device's bytes in a range of an allocation.
absl::StatusOr<std::byte*> DeviceBytes(SimMemory& memory, MemoryHandle buffer,
                                       ByteRange range) {
  if (range.empty()) return nullptr;
  STRAKE_ASSIGN_OR_RETURN(
      const std::span<std::byte> bytes,
      memory.DeviceBytes(
          memory.DeviceAddress(buffer).value_or(0) + range.offset, range.size));
  return bytes.data();
}

// A side whose memory is null is the host's.
absl::Status MoveNest(const Transfer& transfer, const CopyNest& nest,
                      SimMemory* from_memory, SimMemory* to_memory) {
  const auto first_byte =
      [&](SimMemory* memory, MemoryHandle handle, int64_t offset,
          int64_t CopyLoop::* stride) -> absl::StatusOr<std::byte*> {
    if (memory == nullptr) return static_cast<std::byte*>(handle) + offset;
    ByteRange span = {offset, nest.run_bytes};
    for (const CopyLoop& loop : nest.loops) {
      span.size += (loop.count - 1) * loop.*stride;
    }
    return DeviceBytes(*memory, handle, span);
  };
  const std::byte* from = nullptr;
  if (!nest.fill) {
    STRAKE_ASSIGN_OR_RETURN(
        from, first_byte(from_memory, transfer.from, nest.from_offset,
                         &CopyLoop::from_stride));
  }
  STRAKE_ASSIGN_OR_RETURN(
      std::byte* const to,
      first_byte(to_memory, transfer.to, nest.to_offset, &CopyLoop::to_stride));
  return ForEachRun(nest, [&](int64_t from_at, int64_t to_at, int64_t size) {
    std::byte* const run = to + (to_at - nest.to_offset);
    if (nest.fill) {
      std::memset(run, 0, size);
    } else {
      std::memcpy(run, from + (from_at - nest.from_offset), size);
    }
    return absl::OkStatus();
  });
}

class SimQueue final : public sdk::WorkQueue {
 public:
  SimQueue(SimMemory& memory, Engines& engines)
      : memory_(memory), engines_(engines) {}

  absl::StatusOr<std::unique_ptr<sdk::Event>> StartTransfer(
      const Transfer& transfer, const sdk::Peers& peers) override {
    const auto side = [&](sdk::Device* peer, Transfer::Kind on_host) {
      if (transfer.kind == on_host) return static_cast<SimMemory*>(nullptr);
      return peer == nullptr ? &memory_ : &MemoryOf(*peer);
    };
    SimMemory* const from = side(peers.from, Transfer::Kind::kUpload);
    SimMemory* const to = side(peers.to, Transfer::Kind::kDownload);
    return Submit(transfer,
                  [&engines = engines_, from, to](const Transfer& kept) {
                    return engines.Move(kept, [&] {
                      for (const CopyNest& nest : kept.nests) {
                        STRAKE_RETURN_IF_ERROR(MoveNest(kept, nest, from, to));
                      }
                      return absl::OkStatus();
                    });
                  });
  }

 private:
  SimMemory& memory_;
  Engines& engines_;
};

class SimKernel final : public sdk::Kernel {
 public:
  SimKernel(host::Kernel kernel, SimMemory& memory, Engines& engines)
      : Kernel({.in_place = kernel.in_place, .description = "simulated"}),
        kernel_(std::move(kernel)),
        memory_(memory),
        engines_(engines) {}

  absl::StatusOr<std::unique_ptr<sdk::Event>> Start(
      const sdk::Launch& launch) override {
    std::vector<std::byte*> operands;
    for (const sdk::Argument& argument : launch.arguments) {
      STRAKE_ASSIGN_OR_RETURN(
          operands.emplace_back(),
          DeviceBytes(memory_, argument.buffer, argument.bytes));
    }
    return static_cast<sdk::WorkQueue*>(launch.queue)
        ->Submit([this, operands = std::move(operands)] {
          // The simulator's working memory is no part of the chip's.
          const auto scratch = std::make_unique_for_overwrite<std::byte[]>(
              kernel_.scratch_bytes);
          return engines_.Compute(
              [&] { return kernel_.Run(operands, scratch.get()); });
        });
  }

 private:
  host::Kernel kernel_;
  SimMemory& memory_;
  Engines& engines_;
};

class SimDevice final : public sdk::Device {
 public:
  SimDevice(Chip chip, const std::shared_ptr<SimMemory>& memory,
            const host::Machine& machine, const TimeModel& times,
            std::string failing_op)
      : Device({.name = absl::StrCat("Simulated ", chip.name()),
                .driver = "simulator of behaviour, not of timing",
                .memory_bytes = chip.memory_bytes(),
                .memory = memory,
                .memory_is_incoherent = memory->kind() == MemoryKind::kShared,
                .memory_has_addresses = true,
                .memory_copies = true,
                .engine = kEngine,
                .pinned_memory = HostMemory(),
                .has_queues = true,
                .claims_subgraphs = !chip.int8_pairs().empty()}),
        chip_(std::move(chip)),
        machine_(machine),
        engines_(times),
        failing_op_(std::move(failing_op)) {}

  absl::Status ChooseLayouts(BoundOp& operation) override {
    if (operation.op.name() == kTopK) return operation.MakeRowMajor();
    return chip_.ChooseLayouts(operation);
  }

  std::vector<SubgraphClaim> ChooseClaims(const Subgraph& run) override {
    return ClaimInt8Products(run, chip_.int8_pairs());
  }

  std::vector<OpSchema> Schemas() override { return {TopKSchema()}; }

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
    STRAKE_ASSIGN_OR_RETURN(
        host::Kernel kernel,
        spec.op->subgraph != nullptr  ? MakeInt8Product(*spec.op, machine_)
        : spec.kernel_name() == kTopK ? MakeTopK(*spec.op)
                                      : host::MakeKernel(*spec.op, machine_));
    if (spec.kernel_name() == failing_op_) {
      kernel.body = [this](host::Operands, std::byte*) {
        return absl::InternalError(absl::StrCat(
            "simulated fault in ", failing_op_, ", as option failing_op asks"));
      };
    }
    return std::make_unique<SimKernel>(std::move(kernel), MemoryOf(*this),
                                       engines_);
  }

  absl::StatusOr<std::unique_ptr<sdk::Queue>> CreateQueue() override {
    return std::make_unique<SimQueue>(MemoryOf(*this), engines_);
  }

  bool WaitsFor(const Device& /*other*/) const override { return true; }
  bool CopiesWith(const Device& /*other*/) const override { return true; }

 private:
  std::string BinaryOf(const BoundOp& op) const {
    return absl::StrCat("sim ", kVersion, "\n", chip_.name(), "\n", op.op, ": ",
                        absl::StrJoin(op.inputs, ", "), " -> ",
                        absl::StrJoin(op.outputs, ", "), "\n");
  }

  Chip chip_;
  host::Machine machine_;
  Engines engines_;
  std::string failing_op_;
};

absl::StatusOr<sdk::Devices> Create(const sdk::Settings& settings) {
  STRAKE_RETURN_IF_ERROR(settings.CheckOptionKeys(
      {"devices", "failing_op", "launch_us", "matrix_block", "matrix_types",
       "memory", "memory_size", "transfer_mb_per_s", "transfer_us"}));
  const std::optional<std::string_view> failing_op =
      settings.Option("failing_op");
  if (failing_op) {
    if (const absl::Status known = CheckOperatorName(*failing_op);
        !known.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("option failing_op: ", known.message()));
    }
  }
  const std::string_view mode = settings.Option("memory").value_or("auto");
  if (mode != "auto" && mode != "transfer") {
    return settings.BadOption("memory", "auto or transfer");
  }
  STRAKE_ASSIGN_OR_RETURN(const std::optional<int64_t> given_count,
                          settings.OptionCount("devices"));
  const int64_t count = given_count.value_or(1);
  if (count < 1 || count > kMaxDevices) {
    return settings.BadOption("devices", absl::StrCat("1 to ", kMaxDevices));
  }
  STRAKE_ASSIGN_OR_RETURN(const Chip chip, Chip::Read(settings));
  STRAKE_ASSIGN_OR_RETURN(const TimeModel times, TimeModel::Read(settings));
  sdk::Devices devices;
  while (std::ssize(devices) < count) {
    STRAKE_ASSIGN_OR_RETURN(
        const std::shared_ptr<SimMemory> memory,
        SimMemory::Create(
            {.kind = mode == "auto" ? MemoryKind::kShared : MemoryKind::kDevice,
             .capacity_bytes = chip.memory_bytes()}));
    devices.push_back(std::make_unique<SimDevice>(
        chip, memory, host::Machine{.parallel_for = settings.parallel_for},
        times, std::string(failing_op.value_or(""))));
  }
  return devices;
}

}  // namespace
}  // namespace strake::sim

STRAKE_DEFINE_PLUGIN(strake::SimPluginEntry, "sim", strake::sim::kVersion,
                     strake::sim::Create)

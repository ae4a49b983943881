// A whole backend on the SDK, for an imaginary accelerator. It computes in f16
// on tiles, in memory that the host cannot map, behind a 3-D DMA engine and a
// queue. Put your driver in place of namespace `driver`, and keep the rest.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/reference.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace {

using namespace strake;  // NOLINT(google-build-using-namespace)

// Stands for the hardware. Each call blocks until its work is done.
namespace driver {

constexpr int64_t kMemoryBytes = int64_t{1} << 30;

// Planes of rows of bytes. A null source writes zeros.
struct Descriptor {
  const std::byte* from;
  std::byte* to;
  int64_t row_bytes;
  CopyLoop rows = {};
  CopyLoop planes = {};
};

void Dma(const Descriptor& d) {
  for (int64_t p = 0; p < d.planes.count; ++p) {
    for (int64_t r = 0; r < d.rows.count; ++r) {
      std::byte* to = d.to + p * d.planes.to_stride + r * d.rows.to_stride;
      const int64_t from = p * d.planes.from_stride + r * d.rows.from_stride;
      if (d.from == nullptr) std::memset(to, 0, d.row_bytes);
      if (d.from != nullptr) std::memcpy(to, d.from + from, d.row_bytes);
    }
  }
}

absl::Status Execute(const BoundOp& op, bool then_relu,
                     const std::vector<std::span<std::byte>>& operands) {
  std::vector<ReferenceInput> inputs(op.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = {op.inputs[i], operands[i]};
  }
  const ReferenceOutput result = {op.outputs[0], operands.back()};
  STRAKE_RETURN_IF_ERROR(RunReference(op.op, inputs, {result}));
  if (!then_relu) return absl::OkStatus();
  return RunReference(Op("Relu"), {{result.layout, result.bytes}}, {result});
}

}  // namespace driver

std::byte* At(MemoryHandle handle, int64_t offset) {
  return static_cast<std::byte*>(handle) + offset;
}

class NpuMemory final : public MemorySpace {
 public:
  NpuMemory() : MemorySpace("npu", MemoryKind::kDevice, /*line_bytes=*/64) {}

  absl::StatusOr<MemoryHandle> Allocate(int64_t size, int64_t) override {
    void* memory = size <= driver::kMemoryBytes ? std::malloc(size) : nullptr;
    if (memory != nullptr) return memory;
    return absl::ResourceExhaustedError("out of device memory");
  }
  void Free(MemoryHandle handle, int64_t) override { std::free(handle); }

  // For plain ranges, and whatever is misaligned for the engine.
  absl::Status Upload(std::span<const std::byte> from, MemoryHandle to,
                      int64_t offset) override {
    std::memcpy(At(to, offset), from.data(), from.size());
    return absl::OkStatus();
  }
  absl::Status Download(MemoryHandle from, int64_t offset,
                        std::span<std::byte> to) override {
    std::memcpy(to.data(), At(from, offset), to.size());
    return absl::OkStatus();
  }

  // Strake has cut each nest to the engine's limits, so it is one descriptor.
  absl::StatusOr<TransferWait> StartTransfer(const Transfer& work) override {
    for (const CopyNest& nest : work.nests) {
      driver::Descriptor descriptor = {
          nest.fill ? nullptr : At(work.from, nest.from_offset),
          At(work.to, nest.to_offset), nest.run_bytes};
      if (!nest.loops.empty()) descriptor.rows = nest.loops.back();
      if (nest.loops.size() == 2) descriptor.planes = nest.loops.front();
      driver::Dma(descriptor);
    }
    return TransferWait();  // It has finished.
  }
};

class NpuKernel final : public sdk::Kernel {
 public:
  // A claimed Conv and Relu have the Conv's inputs.
  explicit NpuKernel(BoundOp op)
      : op_(std::move(op)), fused_(op_.subgraph != nullptr) {
    if (fused_) op_.op = op_.subgraph->nodes()[0].op;
  }

  absl::StatusOr<std::unique_ptr<sdk::Event>> Start(
      const sdk::Launch& launch) override {
    std::vector<std::span<std::byte>> operands;
    for (const sdk::Argument& argument : launch.arguments) {
      operands.emplace_back(At(argument.buffer, argument.bytes.offset),
                            argument.bytes.size);
    }
    // The default queue is a thread, which may block in the driver.
    auto& queue = static_cast<sdk::WorkQueue&>(*launch.queue);
    return queue.Submit(
        [this, operands] { return driver::Execute(op_, fused_, operands); });
  }

 private:
  BoundOp op_;
  bool fused_;
};

struct Operator {
  std::string_view name;
};
constexpr Operator kOperators[] = {{"Add"},     {"Conv"}, {"MatMul"},
                                   {"MaxPool"}, {"Relu"}, {kSubgraphOp}};

// Matrices lie in tiles of 16x16, and images with 16 channels innermost.
absl::StatusOr<Layout> Tiled(const Layout& like) {
  if (like.rank() != 2 && like.rank() != 4) {
    return Layout::RowMajor(DType::kF16, like.dims());
  }
  return Layout::FromTag(DType::kF16, like.dims(),
                         like.rank() == 2 ? "AB16a16b" : "aBcd16b");
}

class Npu final : public sdk::Device {
 public:
  Npu()
      : Device({.name = "Example NPU",
                .driver = "imaginary 1.0",
                .memory_bytes = driver::kMemoryBytes,
                .memory = std::make_shared<NpuMemory>(),
                .engine = TransferLimits{.max_loops = 2,
                                         .max_count = 65535,
                                         .max_run_bytes = 65534,
                                         .alignment = 2},
                .has_queues = true,
                .claims_subgraphs = true}) {}

  // Its convolution can end in a Relu for free.
  std::vector<SubgraphClaim> ChooseClaims(const Subgraph& run) override {
    std::vector<SubgraphClaim> claims;
    for (int conv = 0; conv < std::ssize(run.nodes()); ++conv) {
      if (run.nodes()[conv].op.name() != "Conv") continue;
      const int relu = run.Follower(conv, "Relu");
      if (relu != Subgraph::kNone) claims.push_back({{conv, relu}});
    }
    return claims;
  }

  // It asks for f16 in place of f32, which is for the caller to allow or not.
  absl::Status ChooseLayouts(BoundOp& op) override {
    STRAKE_RETURN_IF_ERROR(
        sdk::FindOperator(kOperators, op.op.name()).status());
    for (Layout& layout : op.operands()) {
      if (layout.dtype() != DType::kF16 && layout.dtype() != DType::kF32) {
        return absl::UnimplementedError("it computes in f16 only");
      }
      STRAKE_ASSIGN_OR_RETURN(layout, Tiled(layout));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<sdk::Kernel>> LoadKernel(
      const KernelSpec& spec, std::string_view binary) override {
    STRAKE_RETURN_IF_ERROR(CheckDefaultBinary(spec, binary));
    return std::make_unique<NpuKernel>(*spec.op);
  }
};

absl::StatusOr<sdk::Devices> Create(const sdk::Settings& settings) {
  STRAKE_RETURN_IF_ERROR(settings.CheckOptionKeys({}));
  sdk::Devices devices;
  devices.push_back(std::make_unique<Npu>());
  return devices;
}

}  // namespace

STRAKE_DEFINE_PLUGIN(NpuPluginEntry, "npu", "1.0", Create)

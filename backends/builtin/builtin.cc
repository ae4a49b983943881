// The device and its one operator. The control flow is in control_flow.cc.

#include "strake/backends/builtin/builtin.h"

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

class PermuteKernel final : public Kernel {
 public:
  PermuteKernel(const Device& device, const KernelSpec& spec)
      : Kernel(device, spec, {.description = "copy"}) {}
};

class PermuteQueue final : public Queue {
 public:
  PermuteQueue(const Device& device, ParallelFor* parallel_for)
      : Queue(device), parallel_for_(parallel_for) {}

 private:
  absl::StatusOr<Event> Submit(const std::shared_ptr<const Kernel>& /*kernel*/,
                               absl::Span<const Argument> arguments,
                               const LaunchOptions& /*options*/) override {
    const std::lock_guard lock(mutex_);
    STRAKE_RETURN_IF_ERROR(Copy(*arguments[0].tensor(), *arguments[1].tensor(),
                                {}, {.parallel_for = parallel_for_}));
    return Event();
  }

  ParallelFor* parallel_for_;  // Owned by the device.
  std::mutex mutex_;           // Launches on one queue take turns.
};

class BuiltinDevice final : public Device {
 public:
  explicit BuiltinDevice(std::shared_ptr<ParallelFor> parallel_for)
      : Device({.backend = "builtin",
                .backend_version = "1.0",
                .name = "Host processor",
                .driver = "Strake"},
               HostMemory()),
        parallel_for_(std::move(parallel_for)) {}

  absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() const override {
    return std::make_unique<PermuteQueue>(*this, parallel_for_.get());
  }

 private:
  absl::StatusOr<BoundOp> DoChooseLayouts(BoundOp op) const override {
    const std::string& name = op.op.name();
    if (name != "Permute" && name != "Reorder") {
      return absl::UnimplementedError(absl::StrCat(
          "builtin has no kernel for ", Printable(name), ", only for Permute"));
    }
    if (!op.op.attributes().empty() || op.inputs.size() != 1 ||
        op.outputs.size() != 1 || op.inputs[0].dims() != op.outputs[0].dims()) {
      return absl::InvalidArgumentError(absl::StrCat(
          op.ToString(),
          ": expected no attributes, and one input and one output of the same "
          "dims"));
    }
    return op;
  }

  absl::StatusOr<KernelBinary> DoCompile(
      const KernelSpec& spec) const override {
    if (spec.op) return KernelBinary{.cacheable = false};
    return absl::UnimplementedError(
        absl::StrCat(Printable(spec.name), ": builtin runs operators only"));
  }

  absl::StatusOr<std::shared_ptr<const Kernel>> DoLoadKernel(
      const KernelSpec& spec, std::vector<std::byte> binary) const override {
    STRAKE_RETURN_IF_ERROR(DoCompile(spec).status());
    if (!binary.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat(spec.kernel_name(), ": the binary has ", binary.size(),
                       " bytes, expected 0"));
    }
    return std::make_shared<PermuteKernel>(*this, spec);
  }

  std::shared_ptr<ParallelFor> parallel_for_;
};

}  // namespace

BuiltinBackend::BuiltinBackend(std::shared_ptr<ParallelFor> parallel_for)
    : Backend({std::make_shared<BuiltinDevice>(parallel_for)}),
      parallel_for_(std::move(parallel_for)) {}

absl::Status BuiltinBackend::Permute(const Tensor& from, const Tensor& to,
                                     const CopyOptions& options) const {
  return Copy(from, to, options, {.parallel_for = parallel_for_.get()});
}

}  // namespace strake

#include "strake/backends/conformance/trial.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/operand.h"
#include "strake/backends/conformance/values.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::conformance {

absl::StatusOr<Trial> Trial::Create(std::shared_ptr<const Kernel> kernel,
                                    const TrialOptions& options) {
  Trial trial;
  trial.kernel_ = std::move(kernel);
  trial.options_ = options;
  const Device& device = trial.kernel_->device();

  std::vector<Layout> layouts = trial.op().inputs;
  layouts.push_back(trial.op().outputs[0]);
  int64_t shift = 0;  // In elements, and another for each operand.
  for (const Layout& layout : layouts) {
    if (options.awkward) shift += 67;
    STRAKE_ASSIGN_OR_RETURN(
        Operand operand,
        Operand::Allocate(device, layout,
                          shift * CeilDiv(BitWidth(layout.dtype()), 8)));
    trial.operands_.push_back(std::move(operand));
  }
  if (const int64_t bytes = trial.kernel_->traits().scratch_bytes; bytes > 0) {
    STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                            Layout::RowMajor(DType::kU8, {bytes}));
    const int64_t line = std::max<int64_t>(device.memory()->line_bytes(), 64);
    STRAKE_ASSIGN_OR_RETURN(
        trial.scratch_,
        Operand::Allocate(device, layout, options.awkward ? line : 0));
  }
  STRAKE_RETURN_IF_ERROR(trial.RefillInputs(options.seed));
  if (options.in_place) {
    trial.operands_.back() = trial.operands_[*options.in_place];
  }
  return trial;
}

absl::Status Trial::RefillInputs(uint64_t seed) {
  std::vector<Values> inputs = MakeInputs(op(), options_.data, seed);
  if (options_.nans) SprinkleNaNs(inputs[0]);
  for (size_t i = 0; i < inputs.size(); ++i) {
    STRAKE_RETURN_IF_ERROR(WithContext(
        operands_[i].Write(inputs[i], options_.awkward
                                          ? Operand::Padding::kJunk
                                          : Operand::Padding::kZero),
        absl::StrCat("input ", i)));
  }
  STRAKE_ASSIGN_OR_RETURN(expected_, ExpectedOutput(op(), inputs));
  return absl::OkStatus();
}

absl::StatusOr<Event> Trial::LaunchInto(Queue& queue,
                                        const Tensor& output) const {
  std::vector<Argument> arguments;
  for (size_t i = 0; i + 1 < operands_.size(); ++i) {
    arguments.push_back(Argument::In(operands_[i].tensor()));
  }
  arguments.push_back(Argument::Out(output));
  if (!scratch_) return queue.Launch(kernel_, arguments);
  const Tensor& guarded = scratch_->tensor();
  STRAKE_ASSIGN_OR_RETURN(const Buffer scratch,
                          guarded.buffer().SubBuffer(guarded.byte_range()));
  return queue.Launch(kernel_, arguments, {.scratch = &scratch});
}

absl::Status Trial::Verify() const {
  const absl::StatusOr<Values> actual = output().Read();
  STRAKE_RETURN_IF_ERROR(WithContext(actual.status(), "the output"));
  STRAKE_RETURN_IF_ERROR(CompareOutput(op(), *actual, expected_));
  for (size_t i = 0; i + 1 < operands_.size(); ++i) {
    if (i == options_.in_place) continue;
    STRAKE_RETURN_IF_ERROR(
        WithContext(operands_[i].ExpectUnchanged(), absl::StrCat("input ", i)));
  }
  if (!scratch_) return absl::OkStatus();
  return WithContext(scratch_->ExpectWithinBounds(), "the scratch");
}

absl::Status Trial::Run(Queue& queue) const {
  STRAKE_ASSIGN_OR_RETURN(const Event event, Launch(queue));
  STRAKE_RETURN_IF_ERROR(event.Wait());
  return Verify();
}

}  // namespace strake::conformance

// One launch of an operator's kernel: its operands, and the right result.

#ifndef STRAKE_BACKENDS_CONFORMANCE_TRIAL_H_
#define STRAKE_BACKENDS_CONFORMANCE_TRIAL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/operand.h"
#include "strake/backends/conformance/values.h"
#include "strake/tensor/tensor.h"

namespace strake::conformance {

struct TrialOptions {
  Data data = Data::kOrdinary;
  uint64_t seed = 0;

  // As awkward as the ABI allows: operands at offsets that are aligned for one
  // element only, with junk in the inputs' padding.
  bool awkward = false;

  // Some elements of the first input, which must hold floats, are NaN.
  bool nans = false;

  // The input whose memory is also the output's.
  std::optional<size_t> in_place;
};

class Trial {
 public:
  static absl::StatusOr<Trial> Create(std::shared_ptr<const Kernel> kernel,
                                      const TrialOptions& options = {});

  absl::StatusOr<Event> Launch(Queue& queue) const {
    return LaunchInto(queue, output().tensor());
  }
  absl::StatusOr<Event> LaunchInto(Queue& queue, const Tensor& output) const;

  // A fault unless the output is right and nothing else has changed.
  absl::Status Verify() const;

  // Launch(), a wait, and Verify().
  absl::Status Run(Queue& queue) const;

  // Puts other values into the same buffers, and leaves the output alone.
  absl::Status RefillInputs(uint64_t seed);

  // Makes this trial write where `other` does, to show which ran last.
  void ShareOutputOf(const Trial& other) { operands_.back() = other.output(); }

  const Operand& output() const { return operands_.back(); }
  const Values& expected() const { return expected_; }

 private:
  Trial() = default;

  const BoundOp& op() const { return *kernel_->op(); }

  std::shared_ptr<const Kernel> kernel_;
  TrialOptions options_;
  std::vector<Operand> operands_;  // The inputs, then the output.
  std::optional<Operand> scratch_;
  Values expected_;
};

}  // namespace strake::conformance

#endif  // STRAKE_BACKENDS_CONFORMANCE_TRIAL_H_

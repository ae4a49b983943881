#include "strake/backends/conformance/probe.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/op_cases.h"
#include "strake/backends/conformance/trial.h"
#include "strake/backends/op.h"
#include "strake/platform/status_macros.h"

namespace strake::conformance {
namespace {

// The first case that the device takes, if its result depends on its inputs.
std::optional<BoundOp> FindClaim(const Device& device, std::string_view name) {
  for (const OpCase& op_case : CasesOf(name)) {
    for (BoundOp& offer : OffersOf(name, op_case)) {
      if (offer.inputs[0].empty()) break;
      offer.constant_inputs.clear();
      absl::StatusOr<BoundOp> chosen = device.ChooseLayouts(offer);
      if (chosen.ok()) return *std::move(chosen);
    }
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::optional<Probe>> Probe::Find(const Context& context) {
  const Device& device = context.device();
  std::optional<Probe> first;
  for (const std::string_view name : KnownOpNames()) {
    const std::optional<BoundOp> op = FindClaim(device, name);
    if (!op) continue;
    context.Step("running " + op->ToString());
    absl::StatusOr<std::shared_ptr<const Kernel>> kernel =
        device.BuildKernel({.op = op});
    if (!kernel.ok()) continue;  // The operator's own check reports it.
    Probe probe = {*std::move(kernel)};
    if (probe.RunOnce().ok()) return probe;
    if (!first) first = std::move(probe);
  }
  return first;
}

absl::StatusOr<std::vector<Trial>> Probe::NewTrials(int count) const {
  std::vector<Trial> trials;
  for (int seed = 0; seed < count; ++seed) {
    STRAKE_ASSIGN_OR_RETURN(Trial trial, NewTrial(seed));
    trials.push_back(std::move(trial));
  }
  return trials;
}

absl::Status Probe::RunOnce(uint64_t seed) const {
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          kernel->device().CreateQueue());
  STRAKE_ASSIGN_OR_RETURN(const Trial trial, NewTrial(seed));
  return trial.Run(*queue);
}

}  // namespace strake::conformance

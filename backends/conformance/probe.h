// A kernel for the checks that need something to launch, whatever it computes.

#ifndef STRAKE_BACKENDS_CONFORMANCE_PROBE_H_
#define STRAKE_BACKENDS_CONFORMANCE_PROBE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/trial.h"

namespace strake::conformance {

inline constexpr const char* kNothingToLaunch =
    "the device builds no operator, so there is nothing to launch";

// It holds nothing of a device but the kernel.
struct Probe {
  // The first operator that the device gets right, so that a wrong one fails
  // its own check alone; failing that, the first that it builds. Empty if it
  // builds none.
  static absl::StatusOr<std::optional<Probe>> Find(const Context& context);

  const BoundOp& op() const { return *kernel->op(); }

  // Each seed gives other inputs. The second uses seeds from 0 up.
  absl::StatusOr<Trial> NewTrial(uint64_t seed) const {
    return Trial::Create(kernel, {.seed = seed});
  }
  absl::StatusOr<std::vector<Trial>> NewTrials(int count) const;

  // One trial, on a queue of its own.
  absl::Status RunOnce(uint64_t seed = 0) const;

  std::shared_ptr<const Kernel> kernel;
};

template <absl::Status (*kCheck)(Context&, const Probe&)>
absl::Status WithProbe(Context& context) {
  const absl::StatusOr<std::optional<Probe>> probe = Probe::Find(context);
  if (!probe.ok()) return probe.status();
  return *probe ? kCheck(context, **probe) : context.Skip(kNothingToLaunch);
}

}  // namespace strake::conformance

#endif  // STRAKE_BACKENDS_CONFORMANCE_PROBE_H_

// The optional model of how long the simulated chip takes.

#ifndef STRAKE_BACKENDS_SIM_TIMING_H_
#define STRAKE_BACKENDS_SIM_TIMING_H_

#include <array>
#include <cstdint>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/sdk/plugin.h"

namespace strake::sim {

// The options launch_us, transfer_us and transfer_mb_per_s. 0 takes no time.
struct TimeModel {
  static absl::StatusOr<TimeModel> Read(const sdk::Settings& settings);

  int64_t launch_us = 0;
  int64_t transfer_us = 0;
  int64_t transfer_mb_per_s = 0;
};

// One device's compute unit, and its DMA engine for each kind of transfer. Each
// does one thing at a time, whatever the queue, and takes at least as long as
// the model says. Thread-safe.
class Engines {
 public:
  using Work = absl::FunctionRef<absl::Status()>;

  explicit Engines(const TimeModel& model) : model_(model) {}

  absl::Status Compute(Work work);
  absl::Status Move(const Transfer& transfer, Work work);

 private:
  const TimeModel model_;
  std::mutex compute_;
  std::array<std::mutex, 3> movers_;  // By Transfer::Kind.
};

}  // namespace strake::sim

#endif  // STRAKE_BACKENDS_SIM_TIMING_H_

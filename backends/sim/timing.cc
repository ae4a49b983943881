#include "strake/backends/sim/timing.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/status_macros.h"

namespace strake::sim {
namespace {

constexpr int64_t kHourUs = 3'600'000'000;

absl::Status Occupy(std::mutex& engine, int64_t microseconds,
                    Engines::Work work) {
  if (microseconds == 0) return work();
  const std::lock_guard lock(engine);
  const auto end = std::chrono::steady_clock::now() +
                   std::chrono::microseconds(std::min(microseconds, kHourUs));
  absl::Status status = work();
  std::this_thread::sleep_until(end);
  return status;
}

}  // namespace

absl::StatusOr<TimeModel> TimeModel::Read(const sdk::Settings& settings) {
  TimeModel model;
  for (const auto& [key, value] :
       {std::pair("launch_us", &model.launch_us),
        std::pair("transfer_us", &model.transfer_us),
        std::pair("transfer_mb_per_s", &model.transfer_mb_per_s)}) {
    STRAKE_ASSIGN_OR_RETURN(const std::optional<int64_t> count,
                            settings.OptionCount(key));
    *value = count.value_or(0);
    if (*value > kHourUs) return settings.BadOption(key, "at most 3600000000");
  }
  return model;
}

absl::Status Engines::Compute(Work work) {
  return Occupy(compute_, model_.launch_us, work);
}

absl::Status Engines::Move(const Transfer& transfer, Work work) {
  int64_t microseconds = model_.transfer_us;
  if (model_.transfer_mb_per_s > 0) {
    int64_t bytes = 0;
    for (const CopyNest& nest : transfer.nests) bytes += nest.byte_count();
    microseconds += bytes / model_.transfer_mb_per_s;
  }
  return Occupy(movers_[static_cast<size_t>(transfer.kind)], microseconds,
                work);
}

}  // namespace strake::sim

#ifndef STRAKE_PLATFORM_TESTING_RECORDING_OBSERVER_H_
#define STRAKE_PLATFORM_TESTING_RECORDING_OBSERVER_H_

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "strake/platform/observer.h"

namespace strake {

// Keeps each event as "ACTIVITY[ NAME][ BYTES][ queued][ failed]".
class RecordingObserver final : public Observer {
 public:
  void Observe(const Observation& what) override {
    std::string event(ActivityName(what.activity));
    if (!what.name.empty()) absl::StrAppend(&event, " ", what.name);
    if (what.bytes != 0) absl::StrAppend(&event, " ", what.bytes);
    if (what.queue != 0) event += " queued";
    if (what.failed) event += " failed";
    if (what.end < what.start) event += " backwards";
    const std::lock_guard lock(mutex_);
    events_.push_back(std::move(event));
  }

  // Those since the last call.
  std::vector<std::string> Take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(events_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> events_;
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_TESTING_RECORDING_OBSERVER_H_

// Shows what Strake does, and how long it takes. Implement Observer for your
// own profiler or metrics, or use one from trace_observer.h or line_observer.h.
//
// There is no global observer. You hand one to each component that you want to
// see; docs/observing.md lists them. Null means none, and costs one branch.

#ifndef STRAKE_PLATFORM_OBSERVER_H_
#define STRAKE_PLATFORM_OBSERVER_H_

#include <chrono>
#include <cstdint>
#include <string_view>

namespace strake {

// Later releases may add more.
enum class Activity : uint8_t {
  kCopy,  // Between tensors. Its transfers are reported too, by their space.
  kUpload,
  kDownload,
  kDeviceCopy,
  kWriteBack,
  kInvalidate,
  kAllocate,
  kFree,
  kLaunch,
  kCompile,
  kRegistryHit,  // A kernel was loaded already.
  kDiskHit,      // A kernel was loaded from the disk cache.
  kStep,         // Of a model's plan.
};

// "copy", "write-back", "disk-hit" and so on.
std::string_view ActivityName(Activity activity);

// One thing that has ended. The texts are valid only during the call.
struct Observation {
  using Clock = std::chrono::steady_clock;

  Activity activity = Activity::kCopy;
  std::string_view place;   // The memory space or the backend.
  std::string_view name;    // Of the kernel or step, if it is about one.
  std::string_view detail;  // For people: layouts, a copy's plan.
  int64_t bytes = 0;
  bool failed = false;

  Clock::time_point start;
  Clock::time_point end;

  // Tells apart the queues of asynchronous devices. 0 if the calling thread did
  // the work.
  uint64_t queue = 0;
};

class Observer {
 public:
  virtual ~Observer() = default;

  // Called from any thread, from several at once, from destructors and under
  // locks. So it must not throw, nor call into what it observes.
  virtual void Observe(const Observation& observation) = 0;
};

// Calls `work`, which returns a Status or a StatusOr, and reports it as `what`
// with its times and outcome.
template <typename Work>
auto Observed(Observer* observer, Observation what, Work work) {
  if (observer == nullptr) return work();
  what.start = Observation::Clock::now();
  auto result = work();
  what.end = Observation::Clock::now();
  what.failed = !result.ok();
  observer->Observe(what);
  return result;
}

}  // namespace strake

#endif  // STRAKE_PLATFORM_OBSERVER_H_

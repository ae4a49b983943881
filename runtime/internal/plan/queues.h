// A context's queues, and which of its buffers their work is using. So a step
// waits only for work that touches its own buffers, and is not on its queue.

#ifndef STRAKE_RUNTIME_INTERNAL_PLAN_QUEUES_H_
#define STRAKE_RUNTIME_INTERNAL_PLAN_QUEUES_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "strake/backends/backend.h"
#include "strake/platform/observer.h"
#include "strake/runtime/internal/plan/program.h"

namespace strake::plan_internal {

class Queues {
 public:
  // `program` outlives this.
  explicit Queues(const Program& program) : program_(program) {}

  absl::Status Open();

  Queue& of(int backend) { return *lanes_[backend].queue; }

  // Before and after a step is started, on its backend's queue or the host.
  absl::Status MakeWayFor(const Step& step) {
    return in_flight_ == 0 ? absl::OkStatus() : WaitForConflicts(step);
  }
  void NoteInFlight(const Step& step);

  // Tells the program's observer of the work that `event` ends: later, with the
  // device's own times, or if it keeps none after waiting now. The texts of
  // `what` must last until then.
  absl::Status Report(int backend, const Event& event, Observation what);

  absl::Status FinishAll();

 private:
  struct Lane {
    std::unique_ptr<Queue> queue;
    uint64_t finish_count = 0;
    int in_flight = 0;
    bool has_times = false;
    std::vector<std::pair<Event, Observation>> unreported;
  };

  // It lapses when that lane is next finished.
  struct Use {
    int lane = kNone;
    uint64_t finish_count = 0;
  };

  template <typename Visit>
  void ForEachUse(const Step& step, Visit visit);
  absl::Status WaitForConflicts(const Step& step);
  absl::Status Finish(Lane& lane);

  const Program& program_;
  std::vector<Lane> lanes_;  // For each backend.
  std::vector<Use> slots_;
  std::vector<Use> scratch_;  // For each space.
  int in_flight_ = 0;
};

}  // namespace strake::plan_internal

#endif  // STRAKE_RUNTIME_INTERNAL_PLAN_QUEUES_H_

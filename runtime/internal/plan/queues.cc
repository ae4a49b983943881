#include "strake/runtime/internal/plan/queues.h"

#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/platform/observer.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/plan_options.h"
#include "strake/runtime/plan_step.h"

namespace strake::plan_internal {
namespace {

// Each launch in flight holds accesses that the next is checked against.
constexpr int kMaxInFlight = 64;

}  // namespace

absl::Status Queues::Open() {
  for (const PlanBackend& backend : program_.options.backends) {
    STRAKE_ASSIGN_OR_RETURN(lanes_.emplace_back().queue,
                            backend.kernels->device()->CreateQueue());
  }
  slots_.resize(program_.slots.size());
  scratch_.resize(program_.spaces.size());
  return absl::OkStatus();
}

template <typename Visit>
void Queues::ForEachUse(const Step& step, Visit visit) {
  const auto visit_slots = [&](const ValueRefs& values) {
    for (const ValueRef value : values) {
      const int block = value == kNone ? kNone : program_.values[value].block;
      const int slot = block == kNone ? kNone : program_.blocks[block].slot;
      if (slot != kNone) visit(slots_[slot]);
    }
  };
  visit_slots(step.inputs);
  visit_slots(step.outputs);
  // The caller's tensor may be an output of the last run.
  if (step.kind == StepKind::kInput && step.backend != kNone) {
    visit_slots(program_.outputs);
  }
  if (step.kernel != nullptr && step.kernel->traits().scratch_bytes > 0) {
    visit(scratch_[program_.space_of_backend[step.backend]]);
  }
}

absl::Status Queues::WaitForConflicts(const Step& step) {
  if (step.control != nullptr) return FinishAll();
  absl::Status status;
  ForEachUse(step, [&](const Use& use) {
    if (use.lane != kNone && use.lane != step.backend &&
        use.finish_count == lanes_[use.lane].finish_count) {
      status.Update(Finish(lanes_[use.lane]));
    }
  });
  if (step.backend != kNone && lanes_[step.backend].in_flight == kMaxInFlight) {
    status.Update(Finish(lanes_[step.backend]));
  }
  return status;
}

void Queues::NoteInFlight(const Step& step) {
  Lane& lane = lanes_[step.backend];
  ++lane.in_flight;
  ++in_flight_;
  ForEachUse(step, [&](Use& use) { use = {step.backend, lane.finish_count}; });
}

absl::Status Queues::Report(int backend, const Event& event, Observation what) {
  Lane& lane = lanes_[backend];
  what.queue = reinterpret_cast<uintptr_t>(&lane);
  lane.unreported.emplace_back(event, what);
  return lane.has_times ? absl::OkStatus() : Finish(lane);
}

absl::Status Queues::Finish(Lane& lane) {
  in_flight_ -= std::exchange(lane.in_flight, 0);
  ++lane.finish_count;
  absl::Status status = lane.queue->Finish();
  for (auto& [event, what] : lane.unreported) {
    const absl::StatusOr<EventTimes> times = event.Times();
    lane.has_times = times.ok();
    what.failed = !event.Wait().ok();
    what.end = times.ok() ? times->end : Observation::Clock::now();
    if (times.ok()) what.start = times->start;
    program_.options.observer->Observe(what);
  }
  lane.unreported.clear();
  return status;
}

absl::Status Queues::FinishAll() {
  absl::Status status;
  for (Lane& lane : lanes_) status.Update(Finish(lane));
  return status;
}

}  // namespace strake::plan_internal

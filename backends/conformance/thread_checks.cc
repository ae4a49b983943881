// Several threads in the backend at once. A race shows here only if it bites,
// so these checks find more under ThreadSanitizer.

#include <latch>
#include <memory>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/checks.h"
#include "strake/backends/conformance/probe.h"
#include "strake/backends/conformance/trial.h"
#include "strake/backends/conformance/witness.h"
#include "strake/platform/status_macros.h"

namespace strake::conformance {
namespace {

constexpr int kThreadCount = 4;
constexpr int kRounds = 16;

// Starts the threads together, and returns the first one's error.
absl::Status OnThreads(absl::FunctionRef<absl::Status(int thread)> work) {
  std::vector<absl::Status> results(kThreadCount);
  std::latch start(kThreadCount);
  std::vector<std::thread> threads;
  threads.reserve(kThreadCount);
  for (int i = 0; i < kThreadCount; ++i) {
    threads.emplace_back([&, i] {
      start.arrive_and_wait();
      results[i] = work(i);
    });
  }
  absl::Status status;
  for (int i = 0; i < kThreadCount; ++i) {
    threads[i].join();
    status.Update(results[i]);
  }
  return WithContext(status, "on one of several threads");
}

absl::Status Memory(Context& context) {
  return OnThreads([&](int thread) {
    for (int round = 0; round < 4 * kRounds; ++round) {
      const auto witness = Witness::Allocate(context.memory(), 1000 + round,
                                             round * kThreadCount + thread);
      STRAKE_RETURN_IF_ERROR(witness.status());
      STRAKE_RETURN_IF_ERROR(witness->buffer.WriteBack());
      STRAKE_RETURN_IF_ERROR(witness->Verify("in a buffer of its own"));
    }
    return absl::OkStatus();
  });
}

absl::Status Builds(Context& context, const Probe& probe) {
  std::vector<Probe> built(kThreadCount);
  STRAKE_RETURN_IF_ERROR(OnThreads([&](int thread) -> absl::Status {
    STRAKE_ASSIGN_OR_RETURN(built[thread].kernel,
                            context.device().BuildKernel({.op = probe.op()}));
    return absl::OkStatus();
  }));
  for (const Probe& each : built) {
    STRAKE_RETURN_IF_ERROR(
        WithContext(each.RunOnce(), "a kernel that was built beside others"));
  }
  return OnThreads([&](int thread) {
    built[thread].kernel.reset();
    return absl::OkStatus();
  });
}

// One kernel, on a queue for each thread.
absl::Status Launches(Context& context, const Probe& probe) {
  STRAKE_ASSIGN_OR_RETURN(const auto trials, probe.NewTrials(kThreadCount));
  return OnThreads([&](int thread) -> absl::Status {
    STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                            context.device().CreateQueue());
    for (int round = 0; round < kRounds; ++round) {
      STRAKE_RETURN_IF_ERROR(trials[thread].Run(*queue));
    }
    return absl::OkStatus();
  });
}

// One queue for all, and then one event.
absl::Status Waits(Context& context, const Probe& probe) {
  STRAKE_ASSIGN_OR_RETURN(const auto trials, probe.NewTrials(kThreadCount));
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          context.device().CreateQueue());
  STRAKE_RETURN_IF_ERROR(
      OnThreads([&](int thread) { return trials[thread].Run(*queue); }));
  Event last;
  for (int i = 0; i < kRounds * kThreadCount; ++i) {
    STRAKE_ASSIGN_OR_RETURN(last, trials[i % kThreadCount].Launch(*queue));
  }
  return OnThreads([&](int thread) {
    STRAKE_RETURN_IF_ERROR(last.Wait());
    return trials[thread].Verify();
  });
}

}  // namespace

std::vector<Check> ThreadChecks() {
  return {{"threads/memory", Memory},
          {"threads/builds", WithProbe<Builds>},
          {"threads/launches", WithProbe<Launches>},
          {"threads/waits", WithProbe<Waits>}};
}

}  // namespace strake::conformance

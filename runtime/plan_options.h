// How a graph is prepared. Part of executor.h.

#ifndef STRAKE_RUNTIME_PLAN_OPTIONS_H_
#define STRAKE_RUNTIME_PLAN_OPTIONS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "strake/platform/observer.h"
#include "strake/platform/parallel_for.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"

namespace strake {

struct PlanBackend {
  // Names the device. Plans that share a provider share its kernels.
  std::shared_ptr<KernelProvider> kernels;

  // Whether it may compute an f32 operator in f16, where it offers no more.
  bool allow_f16 = false;

  // Whether it may claim several nodes as one kernel; see subgraph.h.
  bool allow_subgraphs = true;
};

// Where a plan holds one of the graph's inputs or outputs.
struct PlanPort {
  // That of one of the backends' devices. Null: the host's.
  std::shared_ptr<MemorySpace> memory;

  // Not opaque, and with the value's dims. It may have f16 for f32. Empty:
  // row-major.
  std::optional<Layout> layout;
};

struct PlanOptions {
  // Each operator goes to the first that supports it. `builtin` needs no entry.
  std::vector<PlanBackend> backends;

  // For copies. Null: the calling thread.
  std::shared_ptr<ParallelFor> parallel_for;

  // Of kind kHost. Null: HostMemory().
  std::shared_ptr<MemorySpace> host_memory;

  // The most that the plan and one context allocate, in all spaces together:
  // converted and folded constants, activations, scratch and loops' values.
  int64_t byte_limit = int64_t{8} << 30;

  // The most trips in one run, of all loops together.
  int64_t trip_limit = 1'000'000;

  // The most operators that come of unrolling loops, which is done only where a
  // shape or a slice differs from trip to trip.
  int64_t unroll_limit = 100'000;

  // Each is empty, or has a port for every input or output. With none, an input
  // is held on the device where Prepare()'s example lies, and all else on the
  // host.
  std::vector<PlanPort> inputs;
  std::vector<PlanPort> outputs;

  // Told of each step that runs, and of the copies that the host makes for the
  // plan. A step on a queue has its event's times, and is waited for only if
  // there are none. BackendOptions and ProviderOptions take one for the rest.
  std::shared_ptr<Observer> observer;
};

}  // namespace strake

#endif  // STRAKE_RUNTIME_PLAN_OPTIONS_H_

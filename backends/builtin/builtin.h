// The backend that is always there: control flow, and copies between any two
// memory spaces. Branches and bodies are your callables, so it serves any graph
// format.
//
//   BuiltinBackend builtin;
//   absl::StatusOr<LoopResult> result = builtin.While(
//       {zero},
//       [](int64_t trip, const Tensors&) { return trip < 3; },
//       [](int64_t, const Tensors& x) {
//         return LoopTrip{.carried = {PlusOne(x[0])}, .emitted = x};
//       });
//   // result->carried[0] is 3, and result->emitted[0] is [0, 1, 2].
//
// Its one device has the operator Permute, also under the name Reorder. As a
// kernel, too, it takes tensors in any memory space.

#ifndef STRAKE_BACKENDS_BUILTIN_BUILTIN_H_
#define STRAKE_BACKENDS_BUILTIN_BUILTIN_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {

using Tensors = std::vector<Tensor>;

// What a loop's body returns. Its launches must have ended by then, unless the
// loop copies nothing.
struct LoopTrip {
  // As many as it was given. Each may have a new shape, type and memory space.
  Tensors carried;

  // The same count, types and dims on every trip.
  Tensors emitted;
};

struct LoopResult {
  // After the last trip; the initial values themselves if there was none.
  Tensors carried;

  // Each emitted value of all the trips, along a new first axis, row-major in
  // host memory.
  Tensors emitted;

  int64_t trips = 0;
};

struct LoopOptions {
  // A loop that wants more trips than this returns ResourceExhausted.
  int64_t trip_limit = 1'000'000;

  // Read before each trip. Once any thread sets it, the loop returns Cancelled.
  const std::atomic<bool>* cancelled = nullptr;

  // By default the loop copies each carried value to memory of its own, in the
  // same space if that can allocate. So a body may return the same buffers on
  // every trip, and must not keep what it is given. Turn this off for a body
  // that never writes over a value which it has returned and still needs.
  bool copy_carried = true;

  // What each trip emits. Without this the first trip decides, and a loop of no
  // trips has no emitted tensors instead of empty ones.
  std::optional<std::vector<TensorType>> emitted_types;

  // Where the loop gets its memory, for a pool or a budget. By default,
  // Tensor::Allocate().
  std::function<absl::StatusOr<Tensor>(const std::shared_ptr<MemorySpace>&,
                                       const Layout&)>
      allocate;

  // The trips that the condition is known to allow, such as the count of a loop
  // that cannot stop early. Past `trip_limit`, the loop fails before its first.
  int64_t certain_trips = 0;
};

// Thread-safe. Callables run on the calling thread, and may use the backend
// themselves, so loops nest. Their errors are returned with the same code.
class BuiltinBackend final : public Backend {
 public:
  using Branch = absl::FunctionRef<absl::StatusOr<Tensors>()>;
  using Condition = absl::FunctionRef<absl::StatusOr<bool>(
      int64_t trip, const Tensors& carried)>;
  using Body = absl::FunctionRef<absl::StatusOr<LoopTrip>(
      int64_t trip, const Tensors& carried)>;

  // Large copies are split over `parallel_for`.
  explicit BuiltinBackend(std::shared_ptr<ParallelFor> parallel_for = nullptr);

  // Copies between any two layouts that are not opaque, in any two spaces, as
  // Copy() in copy.h does.
  absl::Status Permute(const Tensor& from, const Tensor& to,
                       const CopyOptions& options = {}) const;

  // Calls exactly one branch, unless IsTrue() fails.
  absl::StatusOr<Tensors> If(const Tensor& condition, Branch then_branch,
                             Branch else_branch) const;

  // Asks `condition` before each trip, counting from 0, and runs `body` while
  // it holds. Never writes to `initial`. Returns InvalidArgument for a trip
  // that breaks a rule of LoopTrip.
  absl::StatusOr<LoopResult> While(Tensors initial, Condition condition,
                                   Body body,
                                   const LoopOptions& options = {}) const;

  // Reads a condition from any memory space. Returns InvalidArgument unless it
  // is exactly one bool.
  static absl::StatusOr<bool> IsTrue(const Tensor& condition);

 private:
  std::shared_ptr<ParallelFor> parallel_for_;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_BUILTIN_BUILTIN_H_

// A prepared graph: one flat list of steps over values whose layouts and places
// are all known. Bodies lie in the same list, so they read outer values as any
// other step does.

#ifndef STRAKE_RUNTIME_INTERNAL_PLAN_PROGRAM_H_
#define STRAKE_RUNTIME_INTERNAL_PLAN_PROGRAM_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/runtime/plan_options.h"
#include "strake/runtime/plan_step.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/layout_manager.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {

inline constexpr int kNone = -1;

// The first of Program::spaces. It stands for every space of kind kHost.
inline constexpr int kHostSpace = 0;

// The memory of one result, which its views share.
struct Block {
  int space = kHostSpace;
  int64_t byte_size = 0;

  // The backend whose Reorder can read it, if its layout is opaque.
  int owner = kNone;

  // A constant has its memory here. Any other block gets a slot.
  std::optional<Buffer> constant;
  int slot = kNone;

  // It holds an output of the graph, and so shares its slot with no other.
  bool is_output = false;
};

// A buffer of each context, which blocks use in turn.
struct Slot {
  int space = kHostSpace;
  int64_t byte_size = 0;
};

// An index into Program::values, or kNone.
using ValueRef = int32_t;
using ValueRefs = std::vector<ValueRef>;

// Some of the graph's inputs, as numbered by a Provenance while preparing.
using InputSet = size_t;
inline constexpr InputSet kNoInputs = 0;

struct Value {
  // kNone for a scan output of open length, which its loop allocates.
  int block = kNone;
  LayoutId layout;
  int64_t byte_offset = 0;

  // As the graph sees it. The layout has f16 where a backend narrowed f32.
  DType dtype = DType::kF32;

  // The inputs that it is computed from.
  InputSet sources = kNoInputs;
};

// If: the input is the condition, and each branch ends by writing the outputs.
// Loop: the inputs are the trip count or kNone, the condition and the carried
// values; the outputs are the carried values and the scans.
struct Control {
  size_t else_begin = 0;
  size_t end = 0;  // The first step after the bodies.

  // A loop body's inputs and outputs, all row-major on the host.
  ValueRefs parameters;
  ValueRefs results;
  std::vector<TensorType> scan_types;  // Of one trip.
  bool obeys_condition = false;

  // Whether the body's condition can end a loop that has begun.
  bool may_stop_early = false;

  // The trips, inner loops' included, that are certain in each of its own; and
  // in the whole loop, from what is known while preparing.
  CheckedInt trips_per_trip = 1;
  CheckedInt certain_trips = 0;
};

// An operator that the executor computes itself. It is given the step's inputs
// and then its outputs, all row-major on the host.
using Routine = std::function<absl::Status(absl::Span<const Tensor* const>)>;

struct Step {
  StepKind kind;
  std::string op;
  std::string name;
  // An input step has one only if the plan is fixed to its values.
  ValueRefs inputs;
  ValueRefs outputs;

  // Whose queue runs the kernel or copy: an index into PlanOptions::backends.
  int backend = kNone;
  std::shared_ptr<const Kernel> kernel;
  Routine routine;
  std::unique_ptr<const CopyOptions> scaling;
  std::unique_ptr<Control> control;
};

struct Program {
  const Layout& LayoutOf(ValueRef value) const {
    return *layouts.Resolve(values[value].layout);
  }

  int SpaceOf(ValueRef value) const {
    return blocks[values[value].block].space;
  }
  const Device& DeviceOf(int backend) const {
    return *options.backends[backend].kernels->device();
  }

  // An index into `spaces`, or kNone.
  int FindSpace(const MemorySpace* space) const {
    if (space == nullptr || space->kind() == MemoryKind::kHost)
      return kHostSpace;
    for (int i = 0; i < std::ssize(spaces); ++i) {
      if (spaces[i].get() == space) return i;
    }
    return kNone;
  }

  PlanOptions options;
  std::vector<std::shared_ptr<MemorySpace>> spaces;
  std::vector<int> space_of_backend;
  std::vector<int> backend_of_space;   // The first; kNone for the host.
  std::vector<int64_t> scratch_bytes;  // For each space.

  LayoutManager layouts;
  std::vector<Block> blocks;
  std::vector<Slot> slots;
  std::vector<Value> values;

  // Step i is that of input i.
  std::vector<Step> steps;
  size_t input_count = 0;
  ValueRefs outputs;

  PlanMemory memory;
  std::set<PlanRefusal> refusals;
};

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

}  // namespace strake::plan_internal

#endif  // STRAKE_RUNTIME_INTERNAL_PLAN_PROGRAM_H_

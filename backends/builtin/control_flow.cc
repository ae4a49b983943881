// A loop keeps two sets of carried values and fills them in turn, so the values
// of one trip are never written over those that they were made from: a body may
// swap them or hand them back as they are. Emitted values are copied at once,
// to a stack that doubles when it is full.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/builtin/builtin.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

class Loop {
 public:
  Loop(const BuiltinBackend& builtin, const LoopOptions& options,
       Tensors initial)
      : builtin_(builtin),
        options_(options),
        emitted_types_(options.emitted_types),
        result_{.carried = std::move(initial)} {}

  int64_t trips() const { return result_.trips; }

  // Runs one more trip, or returns false if the loop has ended.
  absl::StatusOr<bool> Step(BuiltinBackend::Condition condition,
                            BuiltinBackend::Body body) {
    if (options_.cancelled != nullptr && *options_.cancelled) {
      return absl::CancelledError("the loop was cancelled");
    }
    STRAKE_ASSIGN_OR_RETURN(const bool go, condition(trips(), result_.carried));
    if (!go) return false;
    if (trips() >= options_.trip_limit) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the loop has not ended within the limit of ",
                       options_.trip_limit, " trips"));
    }
    STRAKE_ASSIGN_OR_RETURN(LoopTrip trip, body(trips(), result_.carried));
    STRAKE_RETURN_IF_ERROR(Emit(trip.emitted));
    STRAKE_RETURN_IF_ERROR(Carry(std::move(trip.carried)));
    ++result_.trips;
    return true;
  }

  absl::StatusOr<LoopResult> Finish() {
    if (trips() == 0 && emitted_types_) STRAKE_RETURN_IF_ERROR(GrowStacks(0));
    for (Tensor& stack : result_.emitted) {
      STRAKE_ASSIGN_OR_RETURN(stack, stack.Slice(0, 0, trips()));
    }
    return std::move(result_);
  }

 private:
  const std::shared_ptr<MemorySpace>& host_memory() const {
    return builtin_.devices()[0]->memory();
  }

  absl::StatusOr<Tensor> Allocate(const std::shared_ptr<MemorySpace>& space,
                                  const Layout& layout) const {
    return options_.allocate ? options_.allocate(space, layout)
                             : Tensor::Allocate(space, layout);
  }

  absl::Status Carry(Tensors values) {
    if (values.size() != result_.carried.size()) {
      return absl::InvalidArgumentError(
          absl::StrCat("the body carries ", values.size(), " values, expected ",
                       result_.carried.size()));
    }
    if (options_.copy_carried) {
      Tensors& own = own_carried_[trips() % 2];
      own.resize(values.size());
      for (size_t i = 0; i < values.size(); ++i) {
        STRAKE_RETURN_IF_ERROR(Keep(values[i], own[i]));
      }
      values = own;
    }
    result_.carried = std::move(values);
    return absl::OkStatus();
  }

  // Copies `value` to `own`, which is replaced unless it fits. A view with gaps
  // or repeats becomes row-major.
  absl::Status Keep(const Tensor& value, Tensor& own) const {
    const std::shared_ptr<MemorySpace>& space = value.buffer().space();
    if (space == nullptr) {
      return absl::InvalidArgumentError("a carried value has no buffer");
    }
    Layout layout = value.layout();
    if (!layout.is_dense() && !layout.is_opaque()) {
      STRAKE_ASSIGN_OR_RETURN(layout,
                              Layout::RowMajor(value.dtype(), value.dims()));
    }
    if (own.buffer().space() != space || own.layout() != layout) {
      absl::StatusOr<Tensor> fresh = Allocate(space, layout);
      // Some spaces, such as that of a file descriptor, only import.
      if (absl::IsUnimplemented(fresh.status())) {
        fresh = Allocate(host_memory(), layout);
      }
      STRAKE_ASSIGN_OR_RETURN(own, std::move(fresh));
    }
    return builtin_.Permute(value, own);
  }

  absl::Status Emit(const Tensors& values) {
    std::vector<TensorType> types;
    types.reserve(values.size());
    for (const Tensor& value : values) {
      types.push_back(
          {value.dtype(), {value.dims().begin(), value.dims().end()}});
    }
    if (!emitted_types_) emitted_types_ = types;
    if (types != *emitted_types_) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the body emits (", absl::StrJoin(types, ", "), "), expected (",
          absl::StrJoin(*emitted_types_, ", "), ")"));
    }
    if (trips() == capacity_) {
      STRAKE_RETURN_IF_ERROR(GrowStacks(std::max<int64_t>(2 * capacity_, 1)));
    }
    for (size_t i = 0; i < values.size(); ++i) {
      STRAKE_ASSIGN_OR_RETURN(
          Tensor slot, result_.emitted[i].Slice(0, trips(), trips() + 1));
      STRAKE_ASSIGN_OR_RETURN(slot, slot.Reshape(values[i].dims()));
      STRAKE_RETURN_IF_ERROR(builtin_.Permute(values[i], slot));
    }
    return absl::OkStatus();
  }

  // Requires: the stacks are full.
  absl::Status GrowStacks(int64_t capacity) {
    result_.emitted.resize(emitted_types_->size());
    for (size_t i = 0; i < result_.emitted.size(); ++i) {
      auto [dtype, dims] = (*emitted_types_)[i];
      dims.insert(dims.begin(), capacity);
      STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                              Layout::RowMajor(dtype, dims));
      STRAKE_ASSIGN_OR_RETURN(Tensor stack, Allocate(host_memory(), layout));
      if (trips() > 0) {
        STRAKE_ASSIGN_OR_RETURN(const Tensor start, stack.Slice(0, 0, trips()));
        STRAKE_RETURN_IF_ERROR(builtin_.Permute(result_.emitted[i], start));
      }
      result_.emitted[i] = std::move(stack);
    }
    capacity_ = capacity;
    return absl::OkStatus();
  }

  const BuiltinBackend& builtin_;
  const LoopOptions& options_;
  std::optional<std::vector<TensorType>> emitted_types_;
  std::array<Tensors, 2> own_carried_;
  int64_t capacity_ = 0;  // Of each stack in `result_.emitted`, in trips.
  LoopResult result_;
};

}  // namespace

absl::StatusOr<bool> BuiltinBackend::IsTrue(const Tensor& condition) {
  const Layout& layout = condition.layout();
  if (layout.dtype() != DType::kBool || layout.element_count() != 1 ||
      layout.is_opaque()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the condition is ", layout, ", expected one bool"));
  }
  std::byte value{};
  STRAKE_RETURN_IF_ERROR(condition.buffer().Download(std::span(&value, 1),
                                                     condition.byte_offset()));
  return value != std::byte{0};
}

absl::StatusOr<Tensors> BuiltinBackend::If(const Tensor& condition,
                                           Branch then_branch,
                                           Branch else_branch) const {
  const absl::StatusOr<bool> holds = IsTrue(condition);
  if (!holds.ok()) return WithContext(holds.status(), "If");
  return *holds ? then_branch() : else_branch();
}

absl::StatusOr<LoopResult> BuiltinBackend::While(
    Tensors initial, Condition condition, Body body,
    const LoopOptions& options) const {
  if (options.certain_trips > std::max<int64_t>(options.trip_limit, 0)) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "While: ", options.certain_trips, " trips would pass the limit of ",
        options.trip_limit, " trips"));
  }
  Loop loop(*this, options, std::move(initial));
  while (true) {
    const absl::StatusOr<bool> ran = loop.Step(condition, body);
    if (!ran.ok()) {
      return WithContext(ran.status(),
                         absl::StrCat("While, trip ", loop.trips()));
    }
    if (!*ran) return loop.Finish();
  }
}

}  // namespace strake

// The routes are those of Copy(), planned for one slice and shifted to the
// others. Slices are accessed one at a time, so where there are several, each
// access is first tried: a conflict must not leave the copy half done.

#include "strake/tensor/internal/mover.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/observer.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_indices.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/device_copy.h"
#include "strake/tensor/internal/sliced_tensor.h"
#include "strake/tensor/internal/slices.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::copy_internal {
namespace {

using memory_internal::DeviceCopy;
using memory_internal::IsMappable;

class IdleMover final : public Mover {
 public:
  explicit IdleMover(const Steps& steps) : Mover(steps) {}

 private:
  absl::Status Move(const CopyIndices& /*indices*/,
                    int64_t /*count*/) override {
    return absl::OkStatus();
  }
};

class ObservedMover final : public Mover {
 public:
  ObservedMover(std::unique_ptr<Mover> inner, Observer& observer,
                std::string detail, const Tensor& to)
      : Mover(inner->steps()),
        inner_(std::move(inner)),
        observer_(observer),
        detail_(std::move(detail)),
        place_(to.buffer().space()->name()),
        slice_bytes_(memory_internal::WrittenBytes(
            Slices(to.layout(), steps().axis().axis, false).layout())) {
    const std::string plan = inner_->DescribePlan();
    if (!plan.empty()) detail_ += ": " + plan;
  }

 private:
  absl::Status Move(const CopyIndices& indices, int64_t count) override {
    Observation what = {
        .activity = Activity::kCopy, .place = place_, .detail = detail_};
    for (int64_t i = 0; i < count; ++i) {
      if ((indices.from[i] | indices.to[i]) >= 0) what.bytes += slice_bytes_;
    }
    return Observed(&observer_, what, [&] { return inner_->Run(indices); });
  }

  std::unique_ptr<Mover> inner_;
  Observer& observer_;
  std::string detail_;
  std::string place_;
  int64_t slice_bytes_;
};

// Between two tensors that the host can map.
class MappedMover final : public Mover {
 public:
  MappedMover(const Tensor& from, const Tensor& to, const Steps& steps,
              SlicePlans plans, ParallelFor* parallel_for)
      : Mover(steps),
        from_(from, steps.axis().axis, Access::kRead),
        to_(to, steps.axis().axis, Access::kWrite),
        plans_(std::move(plans)),
        parallel_for_(parallel_for) {}

  std::string DescribePlan() const override {
    return plans_.For(from_.slices().At(0), to_.slices().At(0)).Describe();
  }

 private:
  absl::Status Move(const CopyIndices& indices, int64_t count) override {
    if (count != 1) return MoveMany(indices, count);
    const int64_t from_index = indices.from[0];
    const int64_t to_index = indices.to[0];
    if ((from_index | to_index) < 0) return absl::OkStatus();
    const Slices::Place from = from_.slices().At(from_index);
    const Slices::Place to = to_.slices().At(to_index);
    absl::StatusOr<HostMapping> source = from_.Map(from);
    if (!source.ok()) return source.status();
    absl::StatusOr<HostMapping> target = to_.Map(to);
    if (!target.ok()) return target.status();
    STRAKE_RETURN_IF_ERROR(plans_.For(from, to).Run(
        source->bytes(), target->mutable_bytes(), parallel_for_));
    STRAKE_RETURN_IF_ERROR(target->Unmap());
    return source->Unmap();
  }

  // A side without a list is mapped once for all steps.
  absl::Status MoveMany(const CopyIndices& indices, int64_t count) const {
    const IndexedAxis& lists = steps().axis();
    HostMapping source;
    HostMapping target;
    if (!lists.from) {
      STRAKE_ASSIGN_OR_RETURN(source, from_.MapWhole());
    }
    if (!lists.to) {
      STRAKE_ASSIGN_OR_RETURN(target, to_.MapWhole());
    }
    STRAKE_RETURN_IF_ERROR(
        ForEachStep(indices, 0, count, [&](int64_t from, int64_t to) {
          if (lists.from) STRAKE_RETURN_IF_ERROR(from_.Try(from));
          return lists.to ? to_.Try(to) : absl::OkStatus();
        }));
    STRAKE_RETURN_IF_ERROR(ShareOutSteps(
        indices, count, to_.slices().layout(), parallel_for_,
        [&](int64_t begin, int64_t end, ParallelFor* threads) {
          return ForEachStep(
              indices, begin, end, [&](int64_t from, int64_t to) {
                return MoveSlice(source, from_.slices().At(from), target,
                                 to_.slices().At(to), threads);
              });
        }));
    STRAKE_RETURN_IF_ERROR(target.Unmap());
    return source.Unmap();
  }

  absl::Status MoveSlice(const HostMapping& whole_source, Slices::Place from,
                         const HostMapping& whole_target, Slices::Place to,
                         ParallelFor* threads) const {
    const IndexedAxis& lists = steps().axis();
    absl::StatusOr<HostMapping> source =
        lists.from ? from_.Map(from) : HostMapping();
    if (!source.ok()) return source.status();
    absl::StatusOr<HostMapping> target = lists.to ? to_.Map(to) : HostMapping();
    if (!target.ok()) return target.status();
    STRAKE_RETURN_IF_ERROR(plans_.For(from, to).Run(
        lists.from ? source->bytes() : whole_source.bytes().subspan(from.byte),
        lists.to ? target->mutable_bytes()
                 : whole_target.mutable_bytes().subspan(to.byte),
        threads));
    STRAKE_RETURN_IF_ERROR(target->Unmap());
    return source->Unmap();
  }

  SlicedTensor from_;
  SlicedTensor to_;
  SlicePlans plans_;
  ParallelFor* parallel_for_;
};

// With kDevice memory on either side.
class DeviceMover final : public Mover {
 public:
  DeviceMover(const Tensor& from, const Tensor& to, const Steps& steps)
      : Mover(steps),
        from_(from, steps.axis().axis, Access::kRead),
        to_(to, steps.axis().axis, Access::kWrite) {}

  absl::Status Plan(const CopyOptions& options,
                    const CopyResources& resources) {
    for (const bool from_mid : {false, true}) {
      for (const bool to_mid : {false, true}) {
        if (!from_.slices().IndexStarting(from_mid) ||
            !to_.slices().IndexStarting(to_mid)) {
          continue;
        }
        STRAKE_ASSIGN_OR_RETURN(
            copies_[from_mid][to_mid],
            DeviceCopy::Create(from_.Example(from_mid), to_.Example(to_mid),
                               options,
                               {resources.staging_bytes, resources.parallel_for,
                                /*runs_often=*/true}));
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Move(const CopyIndices& indices, int64_t count) override {
    if (count > 1) {
      STRAKE_RETURN_IF_ERROR(
          ForEachStep(indices, 0, count, [&](int64_t from, int64_t to) {
            STRAKE_RETURN_IF_ERROR(from_.Try(from));
            return to_.Try(to);
          }));
    }
    return ForEachStep(
        indices, 0, count, [&](int64_t from_index, int64_t to_index) {
          const Slices::Place from = from_.slices().At(from_index);
          const Slices::Place to = to_.slices().At(to_index);
          return copies_[from.mid_byte][to.mid_byte]->Run(from_.ShiftTo(from),
                                                          to_.ShiftTo(to));
        });
  }

  SlicedTensor from_;
  SlicedTensor to_;
  std::array<std::array<std::optional<DeviceCopy>, 2>, 2> copies_;
};

// Between tensors that overlap: reads every slice into a temporary first.
class TwoStageMover final : public Mover {
 public:
  TwoStageMover(Tensor from, Tensor to, const Steps& steps, CopyOptions options,
                const CopyResources& resources)
      : Mover(steps),
        from_(std::move(from)),
        to_(std::move(to)),
        options_(std::move(options)),
        resources_(resources) {}

  absl::Status Reserve(int64_t count) {
    const int axis = steps().axis().axis;
    STRAKE_ASSIGN_OR_RETURN(const Tensor temporary, Allocate(count));
    Steps gather;
    Steps scatter;
    if (axis != kNoAxis) {
      gather = *Steps::Create(from_.dims(), temporary.dims(),
                              IndexedAxis::Gather(axis));
      scatter = *Steps::Create(temporary.dims(), to_.dims(),
                               IndexedAxis::Scatter(axis));
    }
    STRAKE_ASSIGN_OR_RETURN(std::unique_ptr<Mover> read,
                            NewMover(from_, temporary, gather, {}, resources_));
    STRAKE_ASSIGN_OR_RETURN(
        write_, NewMover(temporary, to_, scatter, options_, resources_));
    read_ = std::move(read);
    from_indices_.resize(count);
    to_indices_.resize(count);
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Tensor> Allocate(int64_t count) const {
    const int axis = steps().axis().axis;
    if (axis == kNoAxis) return memory_internal::AllocateTemporary(from_, to_);
    DimVector dims(from_.dims().begin(), from_.dims().end());
    dims[axis] = count;
    STRAKE_ASSIGN_OR_RETURN(Layout layout,
                            Layout::RowMajor(from_.dtype(), dims));
    return Tensor::Allocate(memory_internal::SpaceForTemporary(from_, to_),
                            std::move(layout));
  }

  absl::Status Move(const CopyIndices& indices, int64_t count) override {
    if (steps().axis().axis == kNoAxis) {
      STRAKE_RETURN_IF_ERROR(read_->Run({}));
      return write_->Run({});
    }
    if (count > std::ssize(from_indices_)) {
      STRAKE_RETURN_IF_ERROR(Reserve(count));
    }
    size_t taken = 0;
    ForEachStep(indices, 0, count, [&](int64_t from, int64_t to) {
      from_indices_[taken] = from;
      to_indices_[taken++] = to;
      return absl::OkStatus();
    }).IgnoreError();
    STRAKE_RETURN_IF_ERROR(
        read_->Run({.from = std::span(from_indices_.data(), taken)}));
    return write_->Run({.to = std::span(to_indices_.data(), taken)});
  }

  Tensor from_;
  Tensor to_;
  CopyOptions options_;
  CopyResources resources_;
  std::unique_ptr<Mover> read_;
  std::unique_ptr<Mover> write_;
  std::vector<int64_t> from_indices_;
  std::vector<int64_t> to_indices_;
};

}  // namespace

std::unique_ptr<Mover> Observe(std::unique_ptr<Mover> mover, Observer& observer,
                               std::string detail, const Tensor& to) {
  return std::make_unique<ObservedMover>(std::move(mover), observer,
                                         std::move(detail), to);
}

std::unique_ptr<Mover> NewIdleMover(const Steps& steps) {
  return std::make_unique<IdleMover>(steps);
}

absl::StatusOr<std::unique_ptr<Mover>> NewMover(
    const Tensor& from, const Tensor& to, const Steps& steps,
    const CopyOptions& options, const CopyResources& resources) {
  const int axis = steps.axis().axis;
  const auto slices = [axis](const Tensor& tensor) {
    return Slices(tensor.layout(), axis,
                  memory_internal::SpanStartsMidByte(tensor));
  };
  STRAKE_ASSIGN_OR_RETURN(
      SlicePlans plans,
      SlicePlans::Create(slices(from), slices(to), axis, options));
  if (from.layout().empty() || to.layout().empty()) return NewIdleMover(steps);

  if (memory_internal::VisiblyOverlap(from, to)) {
    auto mover =
        std::make_unique<TwoStageMover>(from, to, steps, options, resources);
    STRAKE_RETURN_IF_ERROR(mover->Reserve(1));
    return mover;
  }
  if (IsMappable(from) && IsMappable(to)) {
    return std::make_unique<MappedMover>(from, to, steps, std::move(plans),
                                         resources.parallel_for);
  }
  auto mover = std::make_unique<DeviceMover>(from, to, steps);
  STRAKE_RETURN_IF_ERROR(mover->Plan(options, resources));
  return mover;
}

}  // namespace strake::copy_internal

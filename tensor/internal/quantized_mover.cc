// A plan for one slice runs on mappings of its parts. A part that cannot be
// mapped as the plan needs it has a stand-in on the host, which a plain mover
// fills before the plan runs, or empties afterwards.

#include "strake/tensor/internal/quantized_mover.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_indices.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/mover.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quantized_slices.h"
#include "strake/tensor/internal/sliced_tensor.h"
#include "strake/tensor/internal/slices.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_layout.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"

namespace strake::copy_internal {
namespace {

using memory_internal::VisiblyOverlap;
using quant_internal::At;
using quant_internal::LayoutOf;

// One part of one side.
struct Port {
  int64_t IndexFor(int64_t from, int64_t to) const {
    const int64_t index = is_source ? from : to;
    return sharing == 1 ? index : index / sharing;
  }

  // Moves a slice between the part and its stand-in.
  absl::Status Relay(int64_t index) const {
    if (!is_indexed) return relay->Run({});
    return is_written ? relay->Run({.to = {index}})
                      : relay->Run({.from = {index}});
  }

  absl::StatusOr<HostMapping> Map(int64_t index) const {
    return relay != nullptr ? stand_in.Map()
                            : tensor.Map(tensor.slices().At(index));
  }

  SlicedTensor tensor;
  Part part;
  int64_t sharing;
  bool is_source;
  bool is_written;
  bool is_indexed;
  memory_internal::SideAccess stand_in;
  std::unique_ptr<Mover> relay;
};

class QuantizedMover final : public Mover {
 public:
  QuantizedMover(const Steps& steps, std::vector<Port> ports,
                 QuantizedCopyPlan plan, std::array<float, 2> tensor_scales,
                 ParallelFor* parallel_for)
      : Mover(steps),
        ports_(std::move(ports)),
        plan_(std::move(plan)),
        source_{.tensor_scale = tensor_scales[0]},
        target_{.tensor_scale = tensor_scales[1]},
        parallel_for_(parallel_for) {
    for (const Port& port : ports_) has_relays_ |= port.relay != nullptr;
  }

  std::string DescribePlan() const override { return plan_.Describe(); }

 private:
  absl::Status Move(const CopyIndices& indices, int64_t count) override {
    if (count > 1 || has_relays_) {
      STRAKE_RETURN_IF_ERROR(
          ForEachStep(indices, 0, count, [&](int64_t from, int64_t to) {
            for (const Port& port : ports_) {
              STRAKE_RETURN_IF_ERROR(port.tensor.Try(port.IndexFor(from, to)));
            }
            return absl::OkStatus();
          }));
    }
    return ForEachStep(indices, 0, count, [&](int64_t from, int64_t to) {
      STRAKE_RETURN_IF_ERROR(RunRelays(/*written=*/false, from, to));
      STRAKE_RETURN_IF_ERROR(RunPlan(/*mapped=*/0, from, to));
      return RunRelays(/*written=*/true, from, to);
    });
  }

  absl::Status RunRelays(bool written, int64_t from, int64_t to) const {
    for (const Port& port : ports_) {
      if (port.relay == nullptr || port.is_written != written) continue;
      STRAKE_RETURN_IF_ERROR(port.Relay(port.IndexFor(from, to)));
    }
    return absl::OkStatus();
  }

  // Maps the ports after the first `mapped`, each for as long as its call
  // lasts.
  absl::Status RunPlan(size_t mapped, int64_t from, int64_t to) {
    if (mapped == ports_.size()) {
      return plan_.Run(source_, target_, parallel_for_);
    }
    const Port& port = ports_[mapped];
    absl::StatusOr<HostMapping> mapping = port.Map(port.IndexFor(from, to));
    if (!mapping.ok()) return mapping.status();
    At(port.is_source ? source_ : target_, port.part) =
        port.is_written ? PartBytes(mapping->mutable_bytes())
                        : PartBytes(mapping->bytes());
    STRAKE_RETURN_IF_ERROR(RunPlan(mapped + 1, from, to));
    return mapping->Unmap();
  }

  std::vector<Port> ports_;
  QuantizedCopyPlan plan_;
  QuantizedBytes source_;
  QuantizedBytes target_;
  ParallelFor* parallel_for_;
  bool has_relays_ = false;
};

// The first part of `other`, besides `except`, that `tensor` overlaps.
std::optional<Part> OverlappedPart(const Tensor& tensor,
                                   const QuantizedTensor& other,
                                   std::optional<Part> except) {
  for (const Part part : kParts) {
    if (part != except && LayoutOf(other.layout(), part) != nullptr &&
        VisiblyOverlap(tensor, At(other.parts(), part))) {
      return part;
    }
  }
  return std::nullopt;
}

absl::Status CheckWrittenParts(const QuantizedTensor& from,
                               const QuantizedTensor& to,
                               const QuantizedCopyOptions& options) {
  for (const Part part : kParts) {
    if (!LayoutOf(to.layout(), part) || !WritesPart(options, part)) continue;
    const Tensor& tensor = At(to.parts(), part);
    STRAKE_RETURN_IF_ERROR(
        memory_internal::CheckTensors(from.parts().codes, tensor));
    if (const auto read = OverlappedPart(tensor, from, /*except=*/{})) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the destination's ", NameOf(part), " overlap the source's ",
          NameOf(*read), "; bind each part as a plain tensor instead"));
    }
  }
  return absl::OkStatus();
}

class PortBuilder {
 public:
  PortBuilder(int axis, const QuantizedCopyOptions& options,
              const CopyResources& resources)
      : axis_(axis), options_(options), resources_(resources) {}

  // Returns the layout of the slice that the ports present.
  absl::StatusOr<QuantizedLayout> AddSide(const QuantizedTensor& side,
                                          bool is_source) {
    const QuantizedSlices slices(side.layout(), axis_);
    QuantizedLayout layout = slices.layout();
    for (const Part part : kParts) {
      if (!slices.part(part)) continue;
      const Tensor& tensor = At(side.parts(), part);
      const bool is_written = !is_source && WritesPart(options_, part);
      Port& port = ports.emplace_back(
          Port{{tensor, axis_, is_written ? Access::kWrite : Access::kRead},
               part,
               slices.Sharing(part),
               is_source,
               is_written,
               axis_ != kNoAxis});
      // The mappings of parts that interleave would conflict.
      if (!memory_internal::IsMappable(tensor) ||
          port.tensor.slices().IndexStarting(/*mid_byte=*/true) ||
          (!is_source && part != kCodes &&
           OverlappedPart(tensor, side, part))) {
        STRAKE_ASSIGN_OR_RETURN(const Layout plain, AddStandIn(tensor, port));
        *LayoutOf(layout, part) = plain;
      }
    }
    return layout;
  }

  std::vector<Port> ports;

 private:
  absl::StatusOr<Layout> AddStandIn(const Tensor& tensor, Port& port) const {
    STRAKE_ASSIGN_OR_RETURN(
        Layout layout,
        Layout::RowMajor(tensor.dtype(), port.tensor.slices().layout().dims()));
    STRAKE_ASSIGN_OR_RETURN(
        const Tensor stand_in,
        Tensor::Allocate(memory_internal::SpaceOf(tensor).staging_space(),
                         layout));
    const Tensor& from = port.is_written ? stand_in : tensor;
    const Tensor& to = port.is_written ? tensor : stand_in;
    Steps steps;
    if (port.is_indexed) {
      steps = *Steps::Create(from.dims(), to.dims(),
                             {axis_, !port.is_written, port.is_written});
    }
    STRAKE_ASSIGN_OR_RETURN(
        port.relay,
        NewMover(
            from, to, steps,
            {.padding_value = port.part == kCodes ? options_.padding_value : 0},
            resources_));
    port.stand_in = {stand_in,
                     port.is_written ? Access::kWrite : Access::kRead};
    return layout;
  }

  int axis_;
  const QuantizedCopyOptions& options_;
  const CopyResources& resources_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Mover>> NewQuantizedMover(
    const QuantizedTensor& from, const QuantizedTensor& to, const Steps& steps,
    const QuantizedCopyOptions& options, const CopyResources& resources) {
  const int axis = steps.axis().axis;
  STRAKE_RETURN_IF_ERROR(
      QuantizedCopyPlan::Create(QuantizedSlices(from.layout(), axis).layout(),
                                QuantizedSlices(to.layout(), axis).layout(),
                                options)
          .status());
  STRAKE_RETURN_IF_ERROR(CheckWrittenParts(from, to, options));
  if (from.layout().codes.empty() || to.layout().codes.empty()) {
    return NewIdleMover(steps);
  }
  PortBuilder builder(axis, options, resources);
  STRAKE_ASSIGN_OR_RETURN(const QuantizedLayout source,
                          builder.AddSide(from, /*is_source=*/true));
  STRAKE_ASSIGN_OR_RETURN(const QuantizedLayout target,
                          builder.AddSide(to, /*is_source=*/false));
  STRAKE_ASSIGN_OR_RETURN(QuantizedCopyPlan plan,
                          QuantizedCopyPlan::Create(source, target, options));
  return std::make_unique<QuantizedMover>(
      steps, std::move(builder.ports), std::move(plan),
      std::array{from.parts().tensor_scale, to.parts().tensor_scale},
      resources.parallel_for);
}

}  // namespace strake::copy_internal

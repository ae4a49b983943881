// A plan runs between mappings. Each part that cannot be mapped as it is has a
// stand-in in host memory, which Copy() of copy.h fills or empties. To keep
// those small, the tensors are halved until they fit.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/observer.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/layout_digits.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_layout.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using memory_internal::IsMappable;
using quant_internal::At;
using quant_internal::kCodes;
using quant_internal::kParts;
using quant_internal::LayoutOf;
using quant_internal::Part;

bool OverlapInOneHandle(const Tensor& a, const Tensor& b) {
  const auto range = [](const Tensor& tensor) {
    return ByteRange{
        tensor.buffer().handle_offset() + tensor.byte_range().offset,
        tensor.byte_range().size};
  };
  return a.buffer().space() == b.buffer().space() &&
         a.buffer().space() != nullptr &&
         a.buffer().handle() == b.buffer().handle() &&
         range(a).Overlaps(range(b));
}

// Two buffers may wrap the same host memory.
bool Overlap(const HostMapping& a, const HostMapping& b) {
  const auto a_start = reinterpret_cast<uintptr_t>(a.bytes().data());
  const auto b_start = reinterpret_cast<uintptr_t>(b.bytes().data());
  return a_start - b_start < b.bytes().size() ||
         b_start - a_start < a.bytes().size();
}

// One side of a copy, or of a piece of one.
struct Operand {
  QuantizedTensor tensor;
  int written = 0;  // So many of the first parts.

  const Tensor& operator[](Part part) const { return At(tensor.parts(), part); }
  bool Has(Part part) const {
    return LayoutOf(tensor.layout(), part) != nullptr;
  }
  bool IsWritten(Part part) const { return part < written && Has(part); }
  Access AccessTo(Part part) const {
    return IsWritten(part) ? Access::kWrite : Access::kRead;
  }

  absl::Status Name(const absl::Status& status, Part part) const {
    if (status.ok()) return status;
    return WithContext(
        status,
        absl::StrCat(written == 0 ? "source " : "destination ", NameOf(part)));
  }

  // A plan takes parts that start on a byte, and mappings that interleave with
  // a written one would conflict.
  bool NeedsStandIn(Part part) const {
    if (!Has(part)) return false;
    const Tensor& own = (*this)[part];
    const bool is_odd =
        BitWidth(own.dtype()) == 4 && own.layout().min_offset() % 2 != 0;
    bool is_needed = !IsMappable(own) || own.starts_mid_byte() != is_odd;
    for (int earlier = 0; earlier < part && earlier < written; ++earlier) {
      is_needed |= OverlapInOneHandle(own, (*this)[kParts[earlier]]);
    }
    return is_needed;
  }

  int64_t StagedBytes() const {
    int64_t bytes = 0;
    for (const Part part : kParts) {
      const Layout& layout = (*this)[part].layout();
      if (NeedsStandIn(part))
        bytes +=
            (layout.padded_element_count() * BitWidth(layout.dtype()) + 7) / 8;
    }
    return bytes;
  }

  // What a cut along `axis` must be a multiple of.
  int64_t Grain(int axis, bool measures) const {
    const QuantizedLayout& layout = tensor.layout();
    if (layout.blocks && axis == layout.codes.rank() - 1)
      return FindGgufType(*layout.blocks)->block_length;
    const int64_t dim = layout.codes.dims()[axis];
    int64_t grain = layout_internal::CutGrain(layout.codes, axis);
    for (const Part part : kParts) {
      if (part == kCodes || !Has(part)) continue;
      if (layout.group[axis] >= dim) return measures ? dim : grain;
      grain = std::lcm(
          grain, layout.group[axis] *
                     layout_internal::CutGrain((*this)[part].layout(), axis));
    }
    return grain;
  }
};

class Copier {
 public:
  Copier(const QuantizedCopyOptions& options, const CopyResources& resources)
      : options_(options), resources_(resources) {}

  absl::Status Run(const Operand& from, const Operand& to) const {
    STRAKE_ASSIGN_OR_RETURN(const QuantizedCopyPlan plan, Plan(from, to));
    if (to.tensor.layout().codes.empty()) return absl::OkStatus();
    for (const Part read : kParts) {
      for (const Part part : kParts) {
        if (to.IsWritten(part) && OverlapInOneHandle(from[read], to[part]))
          return RunFromTemporary(from, to);
      }
    }
    if (from.StagedBytes() + to.StagedBytes() == 0)
      return RunMapped(plan, from, to);
    STRAKE_RETURN_IF_ERROR(CheckAccesses(from));
    STRAKE_RETURN_IF_ERROR(CheckAccesses(to));
    return RunInPieces(from, to);
  }

 private:
  absl::StatusOr<QuantizedCopyPlan> Plan(const Operand& from,
                                         const Operand& to) const {
    return QuantizedCopyPlan::Create(from.tensor.layout(), to.tensor.layout(),
                                     options_);
  }

  // So that a conflict shows before the first piece is written.
  absl::Status CheckAccesses(const Operand& side) const {
    for (const Part part : kParts) {
      if (!side.Has(part)) continue;
      const Tensor& tensor = side[part];
      const Access access = side.AccessTo(part);
      STRAKE_RETURN_IF_ERROR(
          side.Name(IsMappable(tensor)
                        ? tensor.Map(access).status()
                        : tensor
                              .BeginDeviceAccess(
                                  access, {reinterpret_cast<uintptr_t>(this)})
                              .status(),
                    part));
    }
    return absl::OkStatus();
  }

  // With stand-ins for all parts, or for those that need one.
  absl::StatusOr<Operand> Staged(const Operand& side, bool all) const {
    QuantizedLayout layout = side.tensor.layout();
    QuantizedParts<Tensor> parts = side.tensor.parts();
    for (const Part part : kParts) {
      if (all ? !side.Has(part) : !side.NeedsStandIn(part)) continue;
      Layout& own = *LayoutOf(layout, part);
      if (!own.is_dense()) {
        STRAKE_ASSIGN_OR_RETURN(own, Layout::RowMajor(own.dtype(), own.dims()));
      }
      STRAKE_ASSIGN_OR_RETURN(At(parts, part),
                              Tensor::Allocate(HostMemory(), own));
      if (side.IsWritten(part)) continue;
      STRAKE_RETURN_IF_ERROR(Copy(side[part], At(parts, part), {}, resources_));
    }
    STRAKE_ASSIGN_OR_RETURN(
        QuantizedTensor staged,
        QuantizedTensor::Create(std::move(layout), std::move(parts)));
    return Operand{std::move(staged), side.written};
  }

  absl::Status RunFromTemporary(const Operand& from, const Operand& to) const {
    STRAKE_ASSIGN_OR_RETURN(const Operand temporary,
                            Staged(from, /*all=*/true));
    return Run(temporary, to);
  }

  absl::Status RunMapped(const QuantizedCopyPlan& plan, const Operand& from,
                         const Operand& to) const {
    QuantizedParts<HostMapping> mappings[2];
    QuantizedBytes bytes[2];
    for (const int i : {0, 1}) {
      const Operand& side = i == 0 ? from : to;
      bytes[i].tensor_scale = side.tensor.parts().tensor_scale;
      for (const Part part : kParts) {
        if (!side.Has(part)) continue;
        absl::StatusOr<HostMapping> mapping =
            side[part].Map(side.AccessTo(part));
        STRAKE_RETURN_IF_ERROR(side.Name(mapping.status(), part));
        At(bytes[i], part) = side.IsWritten(part)
                                 ? PartBytes(mapping->mutable_bytes())
                                 : PartBytes(mapping->bytes());
        At(mappings[i], part) = *std::move(mapping);
      }
    }
    bool overlap = false;
    for (const Part read : kParts) {
      for (const Part part : kParts) {
        overlap |= from.Has(read) && to.IsWritten(part) &&
                   Overlap(At(mappings[0], read), At(mappings[1], part));
      }
    }
    if (!overlap)
      STRAKE_RETURN_IF_ERROR(
          plan.Run(bytes[0], bytes[1], resources_.parallel_for));
    for (QuantizedParts<HostMapping>& side : mappings) {
      for (const Part part : kParts)
        STRAKE_RETURN_IF_ERROR(At(side, part).Unmap());
    }
    return overlap ? RunFromTemporary(from, to) : absl::OkStatus();
  }

  struct Cut {
    int axis;
    int64_t middle;
  };

  // Along the axis that is outermost in the side with more to stage.
  std::optional<Cut> FindCut(const Operand& from, const Operand& to) const {
    const bool measures = options_.scales != ScaleRule::kGiven &&
                          options_.scales != ScaleRule::kRepack;
    const Layout& codes =
        (from.StagedBytes() > to.StagedBytes() ? from : to)[kCodes].layout();
    const DimVector dims = to.tensor.dims();
    std::optional<Cut> best;
    for (int axis = 0; axis < codes.rank(); ++axis) {
      const int64_t grain =
          std::lcm(from.Grain(axis, false), to.Grain(axis, measures));
      if (grain >= dims[axis]) continue;
      if (best && std::abs(codes.strides()[axis]) <=
                      std::abs(codes.strides()[best->axis]))
        continue;
      best = {axis, std::max(dims[axis] / 2 / grain * grain, grain)};
    }
    return best;
  }

  absl::Status RunInPieces(const Operand& from, const Operand& to) const {
    const bool fits =
        from.StagedBytes() + to.StagedBytes() <= resources_.staging_bytes;
    if (const std::optional<Cut> cut =
            fits ? std::nullopt : FindCut(from, to)) {
      for (const auto& [begin, end] :
           {std::pair<int64_t, int64_t>(0, cut->middle),
            {cut->middle, to.tensor.dims()[cut->axis]}}) {
        STRAKE_ASSIGN_OR_RETURN(const QuantizedTensor source,
                                from.tensor.Slice(cut->axis, begin, end));
        STRAKE_ASSIGN_OR_RETURN(const QuantizedTensor target,
                                to.tensor.Slice(cut->axis, begin, end));
        STRAKE_RETURN_IF_ERROR(RunInPieces({source}, {target, to.written}));
      }
      return absl::OkStatus();
    }
    STRAKE_ASSIGN_OR_RETURN(const Operand source, Staged(from, /*all=*/false));
    STRAKE_ASSIGN_OR_RETURN(const Operand target, Staged(to, /*all=*/false));
    STRAKE_ASSIGN_OR_RETURN(const QuantizedCopyPlan plan, Plan(source, target));
    STRAKE_RETURN_IF_ERROR(RunMapped(plan, source, target));
    for (const Part part : kParts) {
      if (!to.IsWritten(part) || !to.NeedsStandIn(part)) continue;
      const CopyOptions filling = {
          .padding_value = part == kCodes ? options_.padding_value : 0};
      STRAKE_RETURN_IF_ERROR(Copy(target[part], to[part], filling, resources_));
    }
    return absl::OkStatus();
  }

  const QuantizedCopyOptions& options_;
  const CopyResources& resources_;
};

}  // namespace

absl::Status Copy(const QuantizedTensor& from, const QuantizedTensor& to,
                  const QuantizedCopyOptions& options,
                  const CopyResources& resources) {
  const Tensor& source = from.parts().codes;
  const Tensor& target = to.parts().codes;
  const bool is_plain = from.layout().is_plain() && to.layout().is_plain() &&
                        options.scales == ScaleRule::kGiven;
  // The plain copy also has the words for a tensor with no buffer.
  if (is_plain || source.buffer().space() == nullptr ||
      target.buffer().space() == nullptr) {
    const CopyOptions plain = {.padding_value = options.padding_value,
                               .cache_sizes = options.cache_sizes,
                               .simd_target = options.simd_target};
    return Copy(source, target, plain, resources);
  }
  const int written =
      options.scales == ScaleRule::kGiven ? 1 : std::ssize(kParts);
  CopyResources unobserved = resources;  // It hears of the whole.
  unobserved.observer = nullptr;
  const auto copy = [&] {
    return Copier(options, unobserved).Run({from}, {to, written});
  };
  if (resources.observer == nullptr) return copy();

  std::string detail =
      absl::StrCat(from.layout().ToString(), " -> ", to.layout().ToString());
  const absl::StatusOr<QuantizedCopyPlan> plan =
      QuantizedCopyPlan::Create(from.layout(), to.layout(), options);
  if (plan.ok()) absl::StrAppend(&detail, ": ", plan->Describe());
  return Observed(resources.observer,
                  {.activity = Activity::kCopy,
                   .place = target.buffer().space()->name(),
                   .detail = detail,
                   .bytes = memory_internal::WrittenBytes(target.layout())},
                  copy);
}

}  // namespace strake

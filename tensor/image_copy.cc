// Planes that the host can map are read where they lie. If anything is left
// over, the destination is cut into slabs of rows. For each, the frame's rows
// are downloaded and made into 8-bit pixels, and Copy() stores those.

#include "strake/tensor/image_copy.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/observer.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/image_plan.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/program.h"
#include "strake/tensor/internal/image/recipe.h"
#include "strake/tensor/internal/image/tiles.h"
#include "strake/tensor/internal/layout_digits.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using image_internal::Frame;
using image_internal::Plane;
using image_internal::Program;
using image_internal::Range;
using image_internal::Recipe;
using image_internal::RowAxis;
using memory_internal::IsMappable;
using memory_internal::SideAccess;

// A plane's bytes, or the destination.
struct Side {
  // Keeps a mapping. In kDevice memory it only shows that an access is allowed,
  // and each transfer has its own.
  absl::Status Open(Access access) {
    if (!IsMappable(tensor)) return SideAccess(tensor, access).Try();
    STRAKE_ASSIGN_OR_RETURN(mapping, memory_internal::MapSide(tensor, access));
    return absl::OkStatus();
  }

  // Two buffers may wrap the same host memory, which shows once both are open.
  bool Overlaps(const Side& other) const {
    const auto mine = reinterpret_cast<uintptr_t>(mapping.bytes().data());
    const auto its = reinterpret_cast<uintptr_t>(other.mapping.bytes().data());
    return memory_internal::VisiblyOverlap(tensor, other.tensor) ||
           mine - its < other.mapping.bytes().size() ||
           its - mine < mapping.bytes().size();
  }

  Tensor tensor;
  HostMapping mapping;
};

using Planes = std::array<Side, kMaxImagePlanes>;

absl::Status FindPlanes(const Frame& frame, absl::Span<const FramePlane> parts,
                        Planes& planes) {
  STRAKE_RETURN_IF_ERROR(frame.CheckPartCount(std::ssize(parts)));
  const bool is_joined = parts.size() == 1;
  for (int i = 0; i < frame.plane_count(); ++i) {
    const auto& [buffer, offset] = parts[is_joined ? 0 : i];
    if (offset < 0 || offset > buffer.byte_size()) {
      return absl::InvalidArgumentError(
          absl::StrCat("plane ", i, " starts at byte ", offset,
                       ", outside its buffer of ", buffer.byte_size()));
    }
    STRAKE_RETURN_IF_ERROR(
        frame.CheckPartSize(is_joined, i, buffer.byte_size() - offset));
    const Plane& plane = frame.plane(i);
    STRAKE_ASSIGN_OR_RETURN(Layout bytes,
                            Layout::RowMajor(DType::kU8, {plane.byte_size()}));
    STRAKE_ASSIGN_OR_RETURN(
        planes[i].tensor,
        Tensor::Create(buffer, std::move(bytes),
                       offset + (is_joined ? plane.joined_offset : 0)));
  }
  return absl::OkStatus();
}

absl::Status OpenAll(std::span<Side> planes, Side& to) {
  const auto check_apart = [&] {
    for (size_t i = 0; i < planes.size(); ++i) {
      if (!planes[i].Overlaps(to)) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("plane ", i, " overlaps the destination"));
    }
    return absl::OkStatus();
  };
  STRAKE_RETURN_IF_ERROR(check_apart());
  for (Side& plane : planes) STRAKE_RETURN_IF_ERROR(plane.Open(Access::kRead));
  STRAKE_RETURN_IF_ERROR(to.Open(Access::kWrite));
  return check_apart();
}

class SlabCopier {
 public:
  SlabCopier(const Recipe& recipe, const CopyOptions& options,
             std::span<const Side> planes, const Tensor& to,
             const CopyResources& resources)
      : recipe_(recipe),
        options_(options),
        planes_(planes),
        to_(to),
        resources_(resources) {
    resources_.staging_bytes /= 2;  // Ours, and as much for Copy().
    resources_.observer = nullptr;  // It hears of the whole.
  }

  absl::Status Run() const {
    const int axis = RowAxis(to_.layout());
    const int64_t height = to_.dims()[axis];
    const int64_t grain = layout_internal::CutGrain(to_.layout(), axis);
    for (Range rows; rows.end < height;) {
      rows = {rows.end, height};
      while (rows.size() > grain &&
             StagedBytes(rows) > resources_.staging_bytes) {
        rows.end = rows.begin + CeilDiv(rows.size(), 2 * grain) * grain;
      }
      STRAKE_RETURN_IF_ERROR(CopySlab(rows));
    }
    return absl::OkStatus();
  }

 private:
  // The part of a plane to download for these rows of the destination.
  ByteRange PartToFetch(int index, Range rows) const {
    const Range own = recipe_.PictureRows(rows);
    if (own.empty() || index >= recipe_.group_count ||
        IsMappable(planes_[index].tensor)) {
      return {};
    }
    // The groups of one plane have the same rows.
    const Range read =
        recipe_.SourceRows(recipe_.frame.traits().groups[index], own);
    const Plane& plane = recipe_.frame.plane(index);
    const int64_t first = plane.RowOffset(read.begin);
    const int64_t last = plane.RowOffset(read.end - 1);
    return {std::min(first, last), std::abs(last - first) + plane.row_bytes};
  }

  int64_t StagedBytes(Range rows) const {
    int64_t bytes = recipe_.channel_count * rows.size() * to_.dims().back();
    for (int i = 0; i < std::ssize(planes_); ++i) {
      bytes += PartToFetch(i, rows).size;
    }
    return bytes;
  }

  absl::StatusOr<HostMapping> Fetch(const Tensor& plane,
                                    ByteRange range) const {
    STRAKE_ASSIGN_OR_RETURN(const Tensor part,
                            plane.Slice(0, range.offset, range.end()));
    STRAKE_ASSIGN_OR_RETURN(const Tensor staging,
                            Tensor::Allocate(HostMemory(), part.layout()));
    STRAKE_RETURN_IF_ERROR(Copy(part, staging, {}, resources_));
    return staging.Map(Access::kRead);
  }

  absl::Status Render(Range rows, const Tensor& pixels) const {
    std::array<HostMapping, kMaxImagePlanes> fetched;
    image_internal::Source source;
    for (int i = 0; i < std::ssize(planes_); ++i) {
      const ByteRange range = PartToFetch(i, rows);
      if (!range.empty()) {
        STRAKE_ASSIGN_OR_RETURN(fetched[i], Fetch(planes_[i].tensor, range));
      }
      const Plane& plane = recipe_.frame.plane(i);
      source[i] = {
          (range.empty() ? planes_[i].mapping : fetched[i]).bytes().data(),
          plane.RowOffset(0) - range.offset, plane.pitch};
    }
    Recipe shifted = recipe_;
    shifted.placement.picture.y -= rows.begin;
    STRAKE_ASSIGN_OR_RETURN(
        const Program program,
        Program::Create(shifted, pixels.layout(),
                        {.simd_target = options_.simd_target}));
    STRAKE_ASSIGN_OR_RETURN(HostMapping mapping, pixels.Map(Access::kWrite));
    program.Run(source, mapping.mutable_bytes(), resources_.parallel_for);
    return mapping.Unmap();
  }

  absl::Status CopySlab(Range rows) const {
    const int axis = RowAxis(to_.layout());
    STRAKE_ASSIGN_OR_RETURN(const Tensor slab,
                            to_.Slice(axis, rows.begin, rows.end));
    STRAKE_ASSIGN_OR_RETURN(Layout layout,
                            Layout::RowMajor(DType::kU8, slab.dims()));
    STRAKE_ASSIGN_OR_RETURN(const Tensor pixels,
                            Tensor::Allocate(HostMemory(), std::move(layout)));
    STRAKE_RETURN_IF_ERROR(Render(rows, pixels));
    CopyOptions options = options_;
    image_internal::NarrowScaling(to_.layout(), axis, rows, options);
    return Copy(pixels, slab, options, resources_);
  }

  const Recipe& recipe_;
  const CopyOptions& options_;
  std::span<const Side> planes_;
  const Tensor& to_;
  CopyResources resources_;
};

absl::Status Route(const ImagePlan& plan, absl::Span<const FramePlane> planes,
                   const Tensor& to, const CopyResources& resources) {
  if (to.layout() != plan.destination()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the destination is ", to.layout(),
                     ", but the plan is for ", plan.destination()));
  }
  STRAKE_ASSIGN_OR_RETURN(const Frame frame, Frame::Create(plan.frame()));
  Planes found;
  STRAKE_RETURN_IF_ERROR(FindPlanes(frame, planes, found));
  const std::span<Side> sources = std::span(found).first(frame.plane_count());
  Side target = {to};
  STRAKE_RETURN_IF_ERROR(OpenAll(sources, target));

  const CopyOptions& options = plan.options().copy;
  bool is_direct = IsMappable(to) && memory_internal::SpanStartsMidByte(to) ==
                                         options.destination_starts_mid_byte;
  std::array<std::span<const std::byte>, kMaxImagePlanes> bytes;
  for (size_t i = 0; i < sources.size(); ++i) {
    is_direct &= IsMappable(sources[i].tensor);
    bytes[i] = sources[i].mapping.bytes();
  }
  if (is_direct) {
    STRAKE_RETURN_IF_ERROR(plan.Run(absl::MakeSpan(bytes).first(sources.size()),
                                    target.mapping.mutable_bytes(),
                                    resources.parallel_for));
  }
  STRAKE_RETURN_IF_ERROR(target.mapping.Unmap());
  if (!is_direct) {
    STRAKE_ASSIGN_OR_RETURN(
        const Recipe recipe,
        Recipe::Create(plan.frame(), to.layout(), plan.options()));
    STRAKE_RETURN_IF_ERROR(
        SlabCopier(recipe, options, sources, to, resources).Run());
  }
  for (Side& source : sources) STRAKE_RETURN_IF_ERROR(source.mapping.Unmap());
  return absl::OkStatus();
}

}  // namespace

absl::Status CopyImage(const ImagePlan& plan,
                       absl::Span<const FramePlane> planes, const Tensor& to,
                       const CopyResources& resources) {
  if (to.buffer().space() == nullptr) {
    return absl::InvalidArgumentError(
        "the destination is default-constructed or has been moved from");
  }
  if (resources.observer == nullptr) return Route(plan, planes, to, resources);
  const std::string detail =
      absl::StrCat("frame of ", plan.frame().width, "x", plan.frame().height,
                   " -> ", to.layout());
  return Observed(resources.observer,
                  {.activity = Activity::kCopy,
                   .place = to.buffer().space()->name(),
                   .detail = detail,
                   .bytes = memory_internal::WrittenBytes(to.layout())},
                  [&] { return Route(plan, planes, to, resources); });
}

}  // namespace strake

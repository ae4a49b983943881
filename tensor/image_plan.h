// Makes a network's input from a camera's frame in one pass over raw memory:
// crops, resizes, converts the colours, and then ends as a CopyPlan does, in
// any layout and type. Plan once, then run for each frame.
//
//   const FrameFormat frame = {PixelFormat::kNv12, 1920, 1080};
//   const Layout input = *Layout::RowMajor(DType::kF32, {1, 3, 640, 640});
//   ImageOptions options = {.fit = ImageFit::kLetterbox, .fill = {114}};
//   options.copy.source_scaling = {.scales = {1 / 255.0f}};
//   auto plan = ImagePlan::Create(frame, input, options);
//   if (!plan.ok()) return plan.status();
//   absl::Status status = plan->Run({y_bytes, uv_bytes}, input_bytes, &pool);
//   ImageBox in_frame = plan->placement().ToFrame(detection);
//
// Numbers:
// - Each pixel of the frame takes the chroma sample that covers it.
// - The resized pixel is clamped to 0..255 and rounded to a whole level, which
//   is within 0.75 of the result in real numbers. The scaling steps follow.
// - Every SIMD target and thread count gives the same bits.

#ifndef STRAKE_TENSOR_IMAGE_PLAN_H_
#define STRAKE_TENSOR_IMAGE_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/image_options.h"  // IWYU pragma: export
#include "strake/tensor/layout.h"

namespace strake {

// Takes "nv12", "bgra", "grey" and so on, in any letter case. Returns
// InvalidArgument, with the list, for anything else.
absl::StatusOr<PixelFormat> ParsePixelFormat(std::string_view name);

// Immutable, so threads may share it. Copies of a plan are cheap and share
// their state. A plan that was moved from may only be assigned or destroyed.
class ImagePlan {
 public:
  // `to` has the dims 1xCxHxW or CxHxW, whatever its order in memory. For one
  // image of a batch, give that image's layout here and its bytes to Run().
  //
  // Keeps no reference to its arguments. Returns InvalidArgument for a size
  // below 1 or above kMaxImageSide, a pitch shorter than its row, a crop or
  // target that is empty or sticks out, other dims, or whatever
  // CopyPlan::Create() refuses.
  static absl::StatusOr<ImagePlan> Create(const FrameFormat& frame,
                                          const Layout& to,
                                          const ImageOptions& options = {});

  // Takes a span for each plane, or one in which the planes follow each other,
  // each taking its pitch times its rows. A span begins at its lowest byte,
  // needs no alignment, and may be longer than needed. The gaps between rows
  // are not read.
  //
  // Writes all of the destination, as CopyPlan::Run() does. Takes no lock and
  // does not allocate. Large images are split over `parallel_for`.
  //
  // Returns InvalidArgument, and writes nothing, if a span is missing or too
  // short. Requires: no plane shares a byte with the destination.
  absl::Status Run(absl::Span<const std::span<const std::byte>> planes,
                   std::span<std::byte> to,
                   ParallelFor* parallel_for = nullptr) const;
  absl::Status Run(std::span<const std::byte> frame, std::span<std::byte> to,
                   ParallelFor* parallel_for = nullptr) const {
    return Run(absl::MakeConstSpan(&frame, 1), to, parallel_for);
  }

  // The scale and offset that Run() applies, and the way back.
  const ImagePlacement& placement() const;

  // The least sizes of Run()'s spans: of each plane, of the planes in one span,
  // and of the destination. None counts the gap after the last row.
  absl::Span<const int64_t> plane_bytes() const;
  int64_t frame_bytes() const;
  int64_t destination_bytes() const;

  // As given to Create(), with each plane's pitch filled in.
  const FrameFormat& frame() const;
  const Layout& destination() const;
  const ImageOptions& options() const;

 private:
  struct State;

  explicit ImagePlan(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_IMAGE_PLAN_H_

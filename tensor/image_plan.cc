// Checks the arguments of an image plan. The engine is in internal/image:
// tiles.h cuts the destination, strip.h makes each tile's pixels, and a copy
// plan stores them. See docs/images.md.

#include "strake/tensor/image_plan.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/image_options.h"
#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/program.h"
#include "strake/tensor/internal/image/recipe.h"
#include "strake/tensor/layout.h"

namespace strake {

using image_internal::FormatTraits;
using image_internal::Frame;
using image_internal::Program;
using image_internal::Recipe;

absl::StatusOr<PixelFormat> ParsePixelFormat(std::string_view name) {
  for (const FormatTraits& traits : image_internal::AllFormats()) {
    if (absl::EqualsIgnoreCase(name, traits.name)) return traits.format;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "the pixel format is \"", name, "\", expected one of ",
      absl::StrJoin(image_internal::AllFormats(), ", ",
                    [](std::string* text, const FormatTraits& traits) {
                      absl::StrAppend(text, traits.name);
                    })));
}

struct ImagePlan::State {
  Layout to;
  ImageOptions options;
  Program program;
  std::array<int64_t, kMaxImagePlanes> plane_bytes;

  const Frame& frame() const { return program.recipe().frame; }
};

ImagePlan::ImagePlan(std::shared_ptr<const State> state)
    : state_(std::move(state)) {}

absl::StatusOr<ImagePlan> ImagePlan::Create(const FrameFormat& frame,
                                            const Layout& to,
                                            const ImageOptions& options) {
  STRAKE_ASSIGN_OR_RETURN(const Recipe recipe,
                          Recipe::Create(frame, to, options));
  STRAKE_ASSIGN_OR_RETURN(Program program,
                          Program::Create(recipe, to, options.copy));
  State state = {to, options, std::move(program)};
  for (int i = 0; i < recipe.frame.plane_count(); ++i) {
    state.plane_bytes[i] = recipe.frame.plane(i).byte_size();
  }
  return ImagePlan(std::make_shared<const State>(std::move(state)));
}

absl::Status ImagePlan::Run(absl::Span<const std::span<const std::byte>> planes,
                            std::span<std::byte> to,
                            ParallelFor* parallel_for) const {
  const Frame& frame = state_->frame();
  STRAKE_RETURN_IF_ERROR(frame.CheckPartCount(std::ssize(planes)));
  const bool is_joined = planes.size() == 1;
  for (int i = 0; i < std::ssize(planes); ++i) {
    STRAKE_RETURN_IF_ERROR(
        frame.CheckPartSize(is_joined, i, std::ssize(planes[i])));
  }
  if (std::ssize(to) < destination_bytes()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the destination has ", to.size(),
                     " bytes, expected at least ", destination_bytes()));
  }
  image_internal::Source source;
  for (int i = 0; i < frame.plane_count(); ++i) {
    const image_internal::Plane& plane = frame.plane(i);
    source[i] = {
        is_joined ? planes[0].data() + plane.joined_offset : planes[i].data(),
        plane.RowOffset(0), plane.pitch};
  }
  state_->program.Run(source, to, parallel_for);
  return absl::OkStatus();
}

const ImagePlacement& ImagePlan::placement() const {
  return state_->program.recipe().placement;
}

absl::Span<const int64_t> ImagePlan::plane_bytes() const {
  return absl::MakeConstSpan(state_->plane_bytes)
      .first(state_->frame().plane_count());
}

int64_t ImagePlan::frame_bytes() const {
  return state_->frame().joined_bytes();
}

int64_t ImagePlan::destination_bytes() const {
  return state_->program.recipe().destination_bytes;
}

const FrameFormat& ImagePlan::frame() const { return state_->frame().format(); }

const Layout& ImagePlan::destination() const { return state_->to; }

const ImageOptions& ImagePlan::options() const { return state_->options; }

}  // namespace strake

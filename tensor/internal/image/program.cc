#include "strake/tensor/internal/image/program.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/image_options.h"
#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/recipe.h"
#include "strake/tensor/internal/image/strip.h"
#include "strake/tensor/internal/image/tiles.h"
#include "strake/tensor/layout.h"

namespace strake::image_internal {
namespace {

// Fewer pixels than this do not pay for bringing in another thread.
constexpr int64_t kLeastTaskPixels = 16 << 10;

// The pixels of work in one row of the destination. Only the area filter's
// grows with the frame.
int64_t RowWork(const Recipe& recipe, const Layout& to) {
  const auto& [crop, picture] = recipe.placement;
  const int64_t read = recipe.filter == ImageFilter::kArea
                           ? crop.width * crop.height / picture.height
                           : 0;
  return to.dims()[ColumnAxis(to)] + read;
}

std::span<const Cut> ShareOf(std::span<const Cut> bands, int64_t task,
                             int64_t task_count) {
  const int64_t begin = std::ssize(bands) * task / task_count;
  return bands.subspan(begin,
                       std::ssize(bands) * (task + 1) / task_count - begin);
}

}  // namespace

absl::StatusOr<Program> Program::Create(const Recipe& recipe, const Layout& to,
                                        const CopyOptions& options) {
  // Tasks take whole bands, so a band is not much more than the least task.
  const int64_t row_work = RowWork(recipe, to);
  STRAKE_ASSIGN_OR_RETURN(
      Tiles tiles, Tiles::Create(recipe, to, options,
                                 CeilDiv(4 * kLeastTaskPixels, row_work)));
  const int64_t rows_of_a_task = CeilDiv(kLeastTaskPixels, row_work);
  return Program(recipe, std::move(tiles),
                 to.dims()[RowAxis(to)] / rows_of_a_task);
}

Program::Program(const Recipe& recipe, Tiles tiles, int64_t max_tasks)
    : recipe_(recipe),
      tiles_(std::move(tiles)),
      picture_bands_(
          std::ranges::count(tiles_.bands(), Content::kPicture, &Cut::content)),
      max_tasks_(
          tiles_.is_divisible()
              ? std::clamp<int64_t>(max_tasks, 1, std::ssize(tiles_.bands()))
              : 1) {
  strips_.reserve(tiles_.strips().size());
  for (const Cut& cut : tiles_.strips())
    strips_.emplace_back(recipe, cut.range);
}

void Program::Run(const Source& source, std::span<std::byte> to,
                  ParallelFor* parallel_for) const {
  const int64_t task_count =
      std::min<int64_t>(ConcurrencyOf(parallel_for), max_tasks_);
  RunTasks(parallel_for, task_count,
           [&](int64_t task) { RunTask(source, to, task, task_count); });
}

// The picture costs more than the fill, so each task takes a share of both.
void Program::RunTask(const Source& source, std::span<std::byte> to,
                      int64_t task, int64_t task_count) const {
  const std::span<const Cut> bands = tiles_.bands();
  TilePixels pixels;
  for (size_t i = 0; i < strips_.size(); ++i) {
    const Cut& strip = tiles_.strips()[i];
    RecentRows recent;
    for (const Cut& band :
         ShareOf(bands.first(picture_bands_), task, task_count)) {
      if (strip.content == Content::kPicture) {
        strips_[i].Render(recipe_, source, band.range, recent, pixels);
      }
      tiles_.Store(band, strip, pixels, to);
    }
    for (const Cut& band :
         ShareOf(bands.subspan(picture_bands_), task, task_count)) {
      tiles_.Store(band, strip, pixels, to);
    }
  }
}

}  // namespace strake::image_internal

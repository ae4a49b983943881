// What an ImagePlan holds: the tiles of the destination, and the strips that
// make their pixels.

#ifndef STRAKE_TENSOR_INTERNAL_IMAGE_PROGRAM_H_
#define STRAKE_TENSOR_INTERNAL_IMAGE_PROGRAM_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/recipe.h"
#include "strake/tensor/internal/image/strip.h"
#include "strake/tensor/internal/image/tiles.h"
#include "strake/tensor/layout.h"

namespace strake::image_internal {

class Program {
 public:
  // The picture may reach above and below `to`, which then gets a part of it.
  static absl::StatusOr<Program> Create(const Recipe& recipe, const Layout& to,
                                        const CopyOptions& options);

  // Requires: `source` has the rows that are needed, and `to` is long enough.
  void Run(const Source& source, std::span<std::byte> to,
           ParallelFor* parallel_for) const;

  const Recipe& recipe() const { return recipe_; }

 private:
  Program(const Recipe& recipe, Tiles tiles, int64_t max_tasks);

  void RunTask(const Source& source, std::span<std::byte> to, int64_t task,
               int64_t task_count) const;

  Recipe recipe_;
  Tiles tiles_;
  std::vector<Strip> strips_;  // One for each of the tiles' strips.
  int64_t picture_bands_;
  int64_t max_tasks_;
};

}  // namespace strake::image_internal

#endif  // STRAKE_TENSOR_INTERNAL_IMAGE_PROGRAM_H_

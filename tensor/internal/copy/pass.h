// One loop nest, cut into tiles and ready to run.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_PASS_H_
#define STRAKE_TENSOR_INTERNAL_COPY_PASS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "strake/platform/parallel_for.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/moves.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/route.h"
#include "strake/tensor/internal/copy/stages.h"
#include "strake/tensor/internal/copy/tiling.h"

namespace strake::copy_internal {

class Pass {
 public:
  // Uses `nest` up. Its offsets count elements. If it is a fill, `elements`
  // must have the destination's type on both sides.
  Pass(const Elements& elements, Nest& nest, Reach reach);

  // A fill's source is its one element.
  void Run(const Operands& operands, ParallelFor* parallel_for) const {
    if (tiling_.walk.empty()) return RunTile(tiling_.start, {}, operands);
    RunWalk(operands, parallel_for);
  }

  // Runs one tile of the usual size.
  void RunTile(const Offsets& start, const Hints& hints,
               const Operands& operands) const {
    if (route_ != nullptr) return route_->Run(start, hints, operands);
    move_.Run(elements_.source_bytes - start.from, hints,
              operands.from + start.from, operands.to + start.to);
  }

  bool is_fill() const { return is_fill_; }

  std::string Describe() const;

 private:
  class Walk;

  void RunWalk(const Operands& operands, ParallelFor* parallel_for) const;
  // For all columns of the rows and planes of `loops`.
  void RunSeams(const TileLoops& loops, const Offsets& start,
                const Hints& hints, const Operands& operands) const;
  void RunTiles(const Walk& walk, int64_t begin, int64_t end,
                const Operands& operands) const;
  // Of the usual tile, which has none unless it ends its rows.
  int64_t UsualPadding() const;
  Move PlanMove(const TileLoops& loops, int64_t padding) const;

  bool is_fill_;
  Elements elements_;
  Tiling tiling_;
  // For the usual tile. Others are planned when they are met.
  std::unique_ptr<const Route> route_;
  Move move_;  // If there is no route.
};

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_PASS_H_

// One loop nest, cut into tiles and ready to run.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_PASS_H_
#define STRAKE_TENSOR_INTERNAL_COPY_PASS_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "strake/platform/parallel_for.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/route.h"
#include "strake/tensor/internal/copy/tiling.h"

namespace strake::copy_internal {

class Pass {
 public:
  // Uses `nest` up. Its offsets count elements. If it is a fill, `elements`
  // must have the destination's type on both sides.
  Pass(const Elements& elements, Nest& nest, Reach reach);

  // `from` and `to` are the starts of the two spans. A fill's source is its one
  // element.
  void Run(const std::byte* from, std::byte* to,
           ParallelFor* parallel_for) const {
    if (tiling_.walk.empty()) return route_.RunWhole(tiling_.start, from, to);
    RunWalk(from, to, parallel_for);
  }

  // Runs the first tile as if it began at `start`.
  void RunAt(const Offsets& start, const std::byte* from, std::byte* to) const {
    route_.Run({tiling_.last_counts, start}, from, to);
  }

  bool is_fill() const { return is_fill_; }

  std::string Describe() const;

 private:
  void RunWalk(const std::byte* from, std::byte* to,
               ParallelFor* parallel_for) const;
  void RunTiles(int64_t begin, int64_t end, const std::byte* from,
                std::byte* to) const;

  bool is_fill_;
  Tiling tiling_;
  Route route_;
};

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_PASS_H_

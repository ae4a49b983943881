// The way that one tile takes from the source to the destination.
// It runs the stages that stages.h chose. A copy that needs no buffer and
// converts nothing is a single Move, with no Route.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_ROUTE_H_
#define STRAKE_TENSOR_INTERNAL_COPY_ROUTE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "strake/tensor/internal/copy/converter.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/moves.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/stages.h"

namespace strake::copy_internal {

MoveShape ShapeOf(const TileLoops& loops, int64_t element_bytes,
                  int64_t padding = 0, uint64_t padding_pattern = 0);

// The operands of one run of a copy. The pointers are the starts of the spans.
struct Operands {
  const std::byte* from;
  std::byte* to;
  const Factors& factors;
};

class Route {
 public:
  // For tiles of exactly these loops, which must fit the buffers.
  Route(const Elements& elements, const Stages& chosen, const TileLoops& loops,
        int64_t padding);

  void Run(const Offsets& start, const Hints& hints,
           const Operands& operands) const;

  std::string Describe() const;

 private:
  int64_t source_bytes_;
  Nibbles unpacked_;
  bool converts_from_nibbles_;
  bool converts_to_nibbles_;
  int64_t second_buffer_;  // Where it begins. The stages use the two in turn.
  TileLoops lines_;        // Of the conversion, merged.
  std::optional<TileLoops> fused_;
  std::optional<Move> unpack_;
  std::optional<Move> gather_;
  std::optional<Converter> converter_;
  std::optional<Move> scatter_;
  std::optional<Move> pack_;
};

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_ROUTE_H_

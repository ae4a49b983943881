// The way that one tile takes from the source to the destination.
//
// A route has up to three stages: gather, convert and scatter. Conversion needs
// contiguous lines, so a side that has none is reached through a buffer on the
// stack, which stays in the first-level cache. A copy that converts nothing is
// a single scatter.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_ROUTE_H_
#define STRAKE_TENSOR_INTERNAL_COPY_ROUTE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/converter.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/moves.h"
#include "strake/tensor/internal/copy/nest.h"

namespace strake::copy_internal {

// The elements of a copy, and the code that handles them.
struct Elements {
  const Kernels* kernels;
  const Converter* converter;  // Null if the bits stay as they are.
  DType from;
  DType to;
  int64_t source_bytes;
  uint64_t padding_pattern;  // One destination element, repeated.

  // From here on, offsets count bytes, or half bytes on a four-bit side. Either
  // way these are the steps of contiguous elements.
  int64_t from_size() const { return (BitWidth(from) + 7) / 8; }
  int64_t to_size() const { return (BitWidth(to) + 7) / 8; }
};

// The axes of a tile, as in kernels.h.
enum TileAxis : uint8_t { kColumns, kRows, kPlanes };
using TileLoops = std::array<Loop, 3>;
using TileCounts = std::array<int64_t, 3>;

// Which sides of the conversion have a buffer.
struct Buffers {
  bool source = false;
  bool destination = false;

  bool any() const { return source || destination; }
  int64_t BytesPerElement(const Elements& elements) const {
    return (source ? elements.from_size() : 0) +
           (destination ? elements.to_size() : 0);
  }
};

// What a route's buffers hold in all.
inline constexpr int64_t kBufferBytes = 36 << 10;

// The cheapest way for tiles cut from `loops`. If one transpose is needed, it
// is done in the narrower type. With `avoids_crowding`, it reads from a buffer
// if the source's columns would evict each other from the cache.
Buffers ChooseBuffers(const Elements& elements, const TileLoops& loops,
                      int64_t padding, bool avoids_crowding);

// One tile of a pass.
struct TilePlace {
  TileCounts counts;
  Offsets start;
  bool ends_rows = true;  // The padding follows.
  Hints hints;
};

class Route {
 public:
  // For tiles up to the size of `loops`, which must fit the buffers. The first
  // is at `start`.
  Route(const Elements& elements, const TileLoops& loops, const Offsets& start,
        int64_t padding, Buffers buffers);

  // `from` and `to` are the starts of the two spans.
  void Run(const TilePlace& place, const std::byte* from, std::byte* to) const {
    if (!is_one_move_) return RunStages(place, from, to);
    scatter_.move.kernel(
        scatter_.TileAt(place, elements_.source_bytes - place.start.from),
        from + place.start.from, to + place.start.to);
  }

  // Run() for a first tile that is the whole of `loops`, with less to work out.
  void RunWhole(const Offsets& start, const std::byte* from,
                std::byte* to) const {
    if (!is_one_move_) {
      return RunStages(
          {{middle_[0].count, middle_[1].count, middle_[2].count}, start}, from,
          to);
    }
    scatter_.move.kernel(scatter_.tile, from + start.from, to + start.to);
  }

  std::string Describe() const;

 private:
  using AxisOrder = std::array<TileAxis, 3>;

  struct MoveStage {
    Move move;
    AxisOrder axes;  // Which of the pass's axes the kernel sees as which.
    Tile tile;

    Tile TileAt(const TilePlace& place, int64_t readable_bytes) const {
      Tile part = tile;
      part.columns.count = place.counts[axes[kColumns]];
      part.rows.count = place.counts[axes[kRows]];
      part.planes.count = place.counts[axes[kPlanes]];
      part.padding = place.ends_rows ? tile.padding : 0;
      part.readable_bytes = readable_bytes;
      part.hints = place.hints;
      return part;
    }
  };

  void PlanMove(const TileLoops& loops, TileAxis columns, int64_t element_bytes,
                MoveStage& stage) const;
  void RunStages(const TilePlace& place, const std::byte* from,
                 std::byte* to) const;
  void Convert(const TilePlace& place, const Hints& hints,
               const std::byte* from, std::byte* to) const;

  Elements elements_;
  Buffers buffers_;
  bool is_one_move_;
  int64_t source_buffer_bytes_ = 0;
  AxisOrder order_;   // Of the buffers and the conversion, innermost first.
  TileLoops middle_;  // The steps between the gather and the scatter.
  MoveStage gather_;
  MoveStage scatter_;
};

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_ROUTE_H_

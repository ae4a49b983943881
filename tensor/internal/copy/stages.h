// Chooses the stages that take a tile from the source to the destination.
//
// A tile takes up to five stages: unpack, gather, convert, scatter and pack.
// Conversion needs contiguous lines, so a side that has none is reached through
// a buffer on the stack, which stays in the first-level cache. Only bytes can
// be gathered and scattered, so four-bit elements are unpacked if that parts
// their pairs.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_STAGES_H_
#define STRAKE_TENSOR_INTERNAL_COPY_STAGES_H_

#include <array>
#include <cstdint>

#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/converter.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/moves.h"
#include "strake/tensor/internal/copy/nest.h"

namespace strake::copy_internal {

// The elements of a pass, and the code that handles them.
struct Elements {
  const Kernels* kernels;
  Conversion conversion;
  int64_t source_bytes;
  uint64_t padding_pattern;  // One destination element, repeated.
  // If not 0, nothing is converted: each byte of the destination is a four-bit
  // element and its partner, which lies this far on in the source.
  int64_t partner = 0;

  bool converts() const { return !conversion.IsIdentity() && partner == 0; }
  bool from_is_packed() const { return BitWidth(conversion.from) == 4; }
  bool to_is_packed() const { return BitWidth(conversion.to) == 4; }

  // From here on, offsets count bytes, or half bytes on a four-bit side. Either
  // way these are the steps of contiguous elements.
  int64_t from_size() const { return (BitWidth(conversion.from) + 7) >> 3; }
  int64_t to_size() const { return (BitWidth(conversion.to) + 7) >> 3; }
};

// Whether each step of the loop gives the same result.
inline bool IsConstant(const Loop& loop) {
  return loop.step == Offsets{.to = loop.step.to};
}

using Side = int64_t Offsets::*;
inline constexpr Side kFrom = &Offsets::from;
inline constexpr Side kTo = &Offsets::to;

using TileLoops = PerAxis<Loop>;
using TileCounts = PerAxis<int64_t>;

// Which stages a route has.
struct Stages {
  bool unpack = false;
  bool gather = false;
  bool convert = false;
  bool scatter = false;
  bool pack = false;
  // The scatter repeats what the source does, which is converted only once.
  bool broadcasts = false;
  // One kernel tries to do both the conversion and the scatter.
  bool fuses = false;
  // The gather rotates whole pixels, and the scatter splits them into planes.
  bool turns_pixels = false;
  // Of the conversion and the buffers beside it, innermost first.
  PerAxis<TileAxis> order = kTileAxes;

  bool is_one_move() const { return !(unpack || gather || convert || pack); }
  bool has_buffers() const {
    return unpack || gather || pack || (convert && scatter);
  }
  // What an element takes in each of the two buffers.
  std::array<int64_t, 2> BufferedBytes(const Elements& elements) const;
};

// What a route's buffers hold in all.
inline constexpr int64_t kBufferBytes = 36 << 10;

// What else decides the stages of a tile.
struct TileTraits {
  int64_t padding = 0;
  // A four-bit side has whole bytes along its densest axis, in every tile.
  bool from_has_whole_bytes = false;
  bool to_has_whole_bytes = false;
  // The source's columns would evict each other from the cache.
  bool is_crowded = false;
  // Those of a narrowing transpose would not, and nothing is streamed.
  bool may_fuse = false;
};

// The cheapest stages for tiles cut from `loops`. A transpose is fused with the
// conversion if it can be, and otherwise done in the narrower type.
Stages ChooseStages(const Elements& elements, const TileLoops& loops,
                    const TileTraits& traits);

// `loops`, with the steps that they have between the unpacking and the packing.
TileLoops AsBytes(TileLoops loops, const Stages& stages);

// From those, the steps between the gather and the scatter.
TileLoops InMiddle(TileLoops loops, const Elements& elements,
                   const Stages& stages);

// From those, the converter's: in `order`, and merged where they continue each
// other.
TileLoops Merged(const Conversion& conversion, const TileLoops& loops,
                 const PerAxis<TileAxis>& order);

// The conversion needs only the order of the axes within its lines. A buffer
// gets the rest as the other end of its move has them, so that they merge
// there.
Stages WithBufferOrder(Stages stages, const TileLoops& loops);

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_STAGES_H_

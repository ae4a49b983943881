#include "strake/tensor/internal/copy/stages.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/converter.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/moves.h"
#include "strake/tensor/internal/copy/nest.h"

namespace strake::copy_internal {
namespace {

using AxisOrder = PerAxis<TileAxis>;

// Fewer elements than this do not make up for a call of the converter.
constexpr int64_t kLeastConverted = 1024;

// Joining short lines into one this long makes up for the stage that does it.
constexpr int64_t kLeastJoinedLength = 4 * kMaxBlockLength;

// Converting a source that repeats this often is more work than another stage.
constexpr int64_t kLeastRepeats = 16;

// The axes by rising key. Ties keep their order.
AxisOrder OrderBy(const PerAxis<uint64_t>& keys) {
  AxisOrder order = kTileAxes;
  for (const int i : {0, 1, 0, 2, 1, 0}) {
    if (keys[order[i + 1]] < keys[order[i]]) std::swap(order[i], order[i + 1]);
  }
  return order;
}

// Densest first, and those that never move last. Counts must not matter: a tile
// needs the same order as the loops it is from.
AxisOrder OrderOn(Side side, const TileLoops& loops) {
  PerAxis<uint64_t> keys;
  for (const TileAxis axis : kTileAxes)
    keys[axis] = std::abs(loops[axis].step.*side) - 1;
  return OrderBy(keys);
}

AxisOrder LongestFirst(const TileLoops& loops) {
  PerAxis<uint64_t> keys;
  for (const TileAxis axis : kTileAxes) keys[axis] = -loops[axis].count;
  return OrderBy(keys);
}

// Gives one side the steps of a dense buffer.
void PutInBuffer(Side side, const AxisOrder& order, int64_t step,
                 TileLoops& loops) {
  for (const TileAxis axis : order) {
    loops[axis].step.*side = step;
    step *= loops[axis].count;
  }
}

TileLoops ConvertedLoops(const Elements& elements, const TileLoops& loops,
                         const Stages& stages) {
  return Merged(elements.conversion,
                InMiddle(AsBytes(loops, stages), elements, stages),
                stages.order);
}

// Whether the conversion finds lines that are worth its while.
bool HasGoodLines(const Elements& elements, const TileLoops& loops,
                  const Stages& stages) {
  const TileLoops merged = ConvertedLoops(elements, loops, stages);
  const Loop& line = merged[0];
  return line.step.from == elements.from_size() &&
         line.step.to == elements.to_size() &&
         (merged[1].count == 1 || Converter::IsEfficient(line, merged[1]));
}

// Whether the conversion would have to start anew after each few short lines.
bool ChangesFactorsOften(const Elements& elements, const TileLoops& loops,
                         const Stages& stages) {
  const TileLoops merged = ConvertedLoops(elements, loops, stages);
  return merged[0].count < kMinLineLength &&
         (merged[2].step.source_factor | merged[2].step.destination_factor) !=
             0;
}

// Whether pixels are both turned and split into planes. Their few channels
// would leave a transpose's blocks mostly empty, so they are split first.
bool TransposesPixels(const Elements& elements, const TileLoops& loops) {
  const auto& [columns, channels, pixels, others] = loops;
  const int64_t size = elements.from_size();
  return channels.step.from == size &&
         channels.count * size < kPieceBytes / 2 &&
         std::abs(pixels.step.from) <= kMaxChannels * size &&
         pixels.step.from != 0 && pixels.count >= kLineBytes &&
         columns.count * size >= kLineBytes &&
         std::abs(columns.step.from) >= kLineBytes;
}

// Whether unpacking gives the result.
bool OnlyWidens(const Conversion& conversion) {
  using enum DType;
  return !conversion.IsScaled() &&
         (conversion.from == kS4 || conversion.from == kU4) &&
         (conversion.to == kS8 ||
          (conversion.to == kU8 && conversion.from == kU4));
}

// Whether lines are much cheaper if long: they are then looked up in a table,
// or share the calls of a wide type's stage.
bool WantsLongLines(const Conversion& conversion) {
  const int bits = BitWidth(conversion.from);
  return IsWide(conversion.from) || IsWide(conversion.to) ||
         (BitWidth(conversion.to) <= 16 &&
          (bits == 4 || (bits == 8 && IsFloat(conversion.from))));
}

// Whether the moves keep four-bit elements with their partners, and so can take
// them as bytes.
bool KeepsPairs(const Elements& elements, const TileLoops& loops) {
  return loops[kColumns].step.from == elements.from_size() &&
         OrderOn(kFrom, loops)[0] == kColumns;
}

// A conversion with these moves, and what four-bit elements then need.
Stages AroundConversion(const Elements& elements, const TileLoops& loops,
                        const TileTraits& traits, bool gather, bool scatter,
                        bool keeps_pairs) {
  return {.unpack = elements.from_is_packed() &&
                    ((gather && !keeps_pairs) || !traits.from_has_whole_bytes),
          .gather = gather,
          .convert = true,
          .scatter = scatter,
          .pack = elements.to_is_packed() &&
                  ((scatter && !keeps_pairs) || !traits.to_has_whole_bytes ||
                   traits.padding != 0),
          .order = OrderOn(scatter && !gather ? kFrom : kTo, loops)};
}

// Whether a narrowing transpose suits. Its last strip repeats some columns.
bool Fuses(const Elements& elements, const TileLoops& loops,
           const TileTraits& traits) {
  const int64_t columns = loops[kColumns].count;
  const int64_t repeated = -columns & (kLongLineLength - 1);
  return traits.may_fuse && traits.padding == 0 && 4 * repeated < columns &&
         loops[kRows].count >= kMinLineLength &&
         Converter::CanTranspose(*elements.kernels, elements.conversion,
                                 loops[kColumns], loops[kRows]);
}

}  // namespace

TileLoops AsBytes(TileLoops loops, const Stages& stages) {
  if (stages.unpack) PutInBuffer(kFrom, OrderOn(kFrom, loops), 1, loops);
  if (stages.pack) PutInBuffer(kTo, OrderOn(kTo, loops), 1, loops);
  return loops;
}

TileLoops InMiddle(TileLoops loops, const Elements& elements,
                   const Stages& stages) {
  for (Loop& loop : loops) {
    if (stages.broadcasts && IsConstant(loop)) loop.count = 1;
  }
  if (stages.gather)
    PutInBuffer(kFrom, stages.order, elements.from_size(), loops);
  if (stages.scatter) PutInBuffer(kTo, stages.order, elements.to_size(), loops);
  return loops;
}

TileLoops Merged(const Conversion& conversion, const TileLoops& loops,
                 const AxisOrder& order) {
  TileLoops merged = {loops[order[0]]};
  size_t last = 0;
  for (const TileAxis axis : {order[1], order[2], order[3]}) {
    if (loops[axis].count == 1) continue;
    if (merged[last].IsContinuedBy(loops[axis])) {
      merged[last].count *= loops[axis].count;
    } else {
      merged[++last] = loops[axis];
    }
  }
  // The converter needs enough for each call of its kernel.
  if (Converter::TakesPlanes(conversion, merged)) return merged;
  for (const size_t other : {2, 3}) {
    if (merged[0].count * merged[1].count < kLeastConverted &&
        merged[other].count > merged[1].count &&
        Converter::IsEfficient(merged[0], merged[other])) {
      std::swap(merged[1], merged[other]);
    }
  }
  return merged;
}

Stages WithBufferOrder(Stages stages, const TileLoops& loops) {
  if (!stages.convert || stages.gather == stages.scatter) return stages;
  const Side lined = stages.gather ? kTo : kFrom;
  const Side moved = stages.gather ? kFrom : kTo;
  PerAxis<uint64_t> keys;
  for (const TileAxis axis : kTileAxes)
    keys[axis] = keys.size() + std::abs(loops[axis].step.*moved);
  const int64_t size = loops[stages.order[0]].step.*lined;
  int64_t length = 1;
  for (size_t i = 0; i < keys.size(); ++i) {
    const TileAxis axis = stages.order[i];
    if (loops[axis].step.*lined != size * length) break;
    length *= loops[axis].count;
    keys[axis] = i;
  }
  if (length >= kLongLineLength) stages.order = OrderBy(keys);
  return stages;
}

std::array<int64_t, 2> Stages::BufferedBytes(const Elements& elements) const {
  std::array<int64_t, 2> bytes = {};
  size_t turn = 0;
  int64_t pending = 0;  // The last stage writes no buffer.
  for (const auto& [is_present, size] : {std::pair<bool, int64_t>(unpack, 1),
                                         {gather, elements.from_size()},
                                         {convert, elements.to_size()},
                                         {scatter, elements.to_size()},
                                         {pack, 0}}) {
    if (!is_present) continue;
    if (pending != 0) {
      bytes[turn] = std::max(bytes[turn], pending);
      turn ^= 1;
    }
    pending = size;
  }
  return bytes;
}

Stages ChooseStages(const Elements& elements, const TileLoops& loops,
                    const TileTraits& traits) {
  const bool from_packed = elements.from_is_packed();
  const bool to_packed = elements.to_is_packed();
  if (!elements.converts()) {
    if (!from_packed && TransposesPixels(elements, loops)) {
      return {.gather = true,
              .scatter = true,
              .order = {kPlanes, kRows, kColumns, kVolumes}};
    }
    const bool gathers = traits.is_crowded && !from_packed;
    return {.unpack = from_packed,
            .gather = gathers,
            .scatter = true,
            .pack = to_packed,
            .order = gathers ? OrderOn(kFrom, loops) : kTileAxes};
  }
  const auto with = [&](bool gather, bool scatter) {
    return AroundConversion(elements, loops, traits, gather, scatter,
                            KeepsPairs(elements, loops));
  };
  int64_t repeats = 1;
  for (const Loop& loop : loops) repeats *= IsConstant(loop) ? loop.count : 1;
  if (OnlyWidens(elements.conversion) &&
      !(KeepsPairs(elements, loops) && traits.from_has_whole_bytes))
    return {.unpack = true, .scatter = true};
  if (repeats >= kLeastRepeats && !from_packed) {
    Stages stages = AroundConversion(elements, loops, traits, /*gather=*/true,
                                     /*scatter=*/true, /*keeps_pairs=*/false);
    stages.broadcasts = true;
    return stages;
  }
  if (!from_packed && !to_packed && traits.padding == 0 &&
      TransposesPixels(elements, loops)) {
    Stages stages = with(true, true);
    stages.turns_pixels = true;
    stages.order = {kRows, kColumns, kPlanes, kVolumes};
    return stages;
  }
  if (Fuses(elements, loops, traits)) {
    Stages stages = with(false, true);
    stages.fuses = true;
    return stages;
  }
  const bool must_scatter = traits.padding != 0 && !to_packed;
  const bool scatters_first = elements.to_size() < elements.from_size() ||
                              traits.is_crowded || traits.from_has_whole_bytes;
  for (const auto& [gather, scatter] : {std::pair(false, false),
                                        {!scatters_first, scatters_first},
                                        {scatters_first, !scatters_first},
                                        {true, true}}) {
    if (must_scatter && !scatter) continue;
    const Stages stages = with(gather, scatter);
    if (!HasGoodLines(elements, loops, stages)) continue;
    if (!gather && !scatter && WantsLongLines(elements.conversion) &&
        ConvertedLoops(elements, loops, stages)[0].count <= kLongLineLength) {
      for (const bool scatters : {scatters_first, !scatters_first}) {
        const Stages other = with(!scatters, scatters);
        if (HasGoodLines(elements, loops, other) &&
            ConvertedLoops(elements, loops, other)[0].count >=
                kLeastJoinedLength)
          return other;
      }
    }
    if (scatter && !gather && !must_scatter &&
        ChangesFactorsOften(elements, loops, stages)) {
      const Stages other = with(true, false);
      if (HasGoodLines(elements, loops, other)) return other;
    }
    return stages;
  }
  Stages stages = AroundConversion(elements, loops, traits, /*gather=*/true,
                                   /*scatter=*/true, /*keeps_pairs=*/false);
  stages.order = LongestFirst(loops);
  return stages;
}

}  // namespace strake::copy_internal

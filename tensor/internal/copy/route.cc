#include "strake/tensor/internal/copy/route.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <limits>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/converter.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/moves.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/scalar_moves.h"

namespace strake::copy_internal {
namespace {

using AxisOrder = std::array<TileAxis, 3>;

bool IsPacked(DType dtype) { return BitWidth(dtype) == 4; }

// The axes by rising `key`. Ties keep their order.
template <typename Key>
AxisOrder OrderBy(const TileLoops& loops, Key key) {
  AxisOrder order = {kColumns, kRows, kPlanes};
  for (const int i : {0, 1, 0}) {
    if (key(loops[order[i + 1]]) < key(loops[order[i]])) {
      std::swap(order[i], order[i + 1]);
    }
  }
  return order;
}

AxisOrder SourceOrder(const TileLoops& loops) {
  // Counts must not matter: a tile needs the same order as the loops it is
  // from.
  return OrderBy(loops, [](const Loop& loop) {
    return loop.step.from == 0 ? std::numeric_limits<int64_t>::max()
                               : std::abs(loop.step.from);
  });
}

AxisOrder DestinationOrder(const TileLoops& loops) {
  AxisOrder order = {kColumns, kRows, kPlanes};
  if (loops[kPlanes].count > 1 &&
      std::abs(loops[kPlanes].step.to) < std::abs(loops[kRows].step.to)) {
    std::swap(order[1], order[2]);
  }
  return order;
}

// `loops` with the steps of a dense buffer on each side that has one.
TileLoops InBuffers(TileLoops loops, const AxisOrder& order,
                    const Elements& elements, Buffers buffers) {
  int64_t step = 1;
  for (const TileAxis axis : order) {
    Loop& loop = loops[axis];
    if (buffers.source) loop.step.from = step * elements.from_size();
    if (buffers.destination) loop.step.to = step * elements.to_size();
    step *= loop.count;
  }
  return loops;
}

// `loops` in `order`, merged where they continue each other.
TileLoops Merged(const TileLoops& loops, const AxisOrder& order) {
  TileLoops merged = {loops[order[0]]};
  size_t last = 0;
  for (const TileAxis axis : {order[1], order[2]}) {
    if (loops[axis].count == 1) continue;
    if (merged[last].IsContinuedBy(loops[axis])) {
      merged[last].count *= loops[axis].count;
    } else {
      merged[++last] = loops[axis];
    }
  }
  return merged;
}

// Whether conversion in this order finds lines that are worth its while.
bool HasGoodLines(const Elements& elements, const TileLoops& loops,
                  const AxisOrder& order, Buffers buffers) {
  const TileLoops merged =
      Merged(InBuffers(loops, order, elements, buffers), order);
  const Loop& line = merged[0];
  return line.step.from == elements.from_size() &&
         line.step.to == elements.to_size() &&
         (merged[1].count == 1 ||
          elements.converter->IsEfficient(line, merged[1]));
}

AxisOrder ChooseOrder(const Elements& elements, const TileLoops& loops,
                      Buffers buffers) {
  if (elements.converter == nullptr ||
      (buffers.destination && !buffers.source)) {
    return SourceOrder(loops);
  }
  const AxisOrder order = DestinationOrder(loops);
  if (!buffers.destination || HasGoodLines(elements, loops, order, buffers)) {
    return order;
  }
  return OrderBy(loops, [](const Loop& loop) { return -loop.count; });
}

// Whether a transpose would lose the source's lines between its four visits to
// each. The first-level cache repeats every 4 KiB and has 8 ways or a few more.
bool CrowdsCacheSets(const Elements& elements, const TileLoops& loops) {
  constexpr int64_t kSets = 64;
  constexpr int64_t kWays = 8;
  const int64_t count =
      std::min(loops[kColumns].count, kLineBytes / elements.from_size());
  const int64_t stride = std::abs(loops[kColumns].step.from);
  if (count <= kWays || stride < kWays * kLineBytes ||
      loops[kRows].step.from != elements.from_size() ||
      loops[kRows].count * elements.from_size() < kLineBytes) {
    return false;
  }
  std::array<uint8_t, kSets> lines_in_set = {};
  for (int64_t x = 0; x < count; ++x) {
    if (++lines_in_set[x * stride / kLineBytes % kSets] == kWays) return true;
  }
  return false;
}

Extent ExtentOf(const Loop& loop) {
  return {loop.count, loop.step.from, loop.step.to};
}

}  // namespace

Buffers ChooseBuffers(const Elements& elements, const TileLoops& loops,
                      int64_t padding, bool avoids_crowding) {
  constexpr Buffers kBoth = {true, true};
  const bool needs_gather = IsPacked(elements.from);
  const bool needs_scatter = IsPacked(elements.to) || padding != 0;
  const bool crowded = avoids_crowding && CrowdsCacheSets(elements, loops);
  if (elements.converter == nullptr) return {needs_gather || crowded, false};
  const auto works = [&](Buffers buffers) {
    return (buffers.source || !needs_gather) &&
           (buffers.destination || !needs_scatter) &&
           HasGoodLines(elements, loops, ChooseOrder(elements, loops, buffers),
                        buffers);
  };
  const bool narrows = elements.to_size() < elements.from_size() || crowded;
  for (const Buffers buffers :
       {Buffers{}, Buffers{!narrows, narrows}, Buffers{narrows, !narrows}}) {
    if (works(buffers)) return buffers;
  }
  return kBoth;
}

Route::Route(const Elements& elements, const TileLoops& loops,
             const Offsets& start, int64_t padding, Buffers buffers)
    : elements_(elements),
      buffers_(buffers),
      is_one_move_(elements.converter == nullptr && !buffers.source &&
                   !IsPacked(elements.to)) {
  scatter_.tile.padding = padding;
  scatter_.tile.padding_pattern = elements.padding_pattern;
  if (is_one_move_) {
    scatter_.tile.readable_bytes = elements.source_bytes - start.from;
    PlanMove(loops, kColumns, elements.to_size(), scatter_);
    return;
  }
  order_ = ChooseOrder(elements, loops, buffers);
  middle_ = InBuffers(loops, order_, elements, buffers);
  TileLoops in = loops;
  TileLoops out = loops;
  for (const TileAxis axis : order_) {
    in[axis].step.to = middle_[axis].step.from;
    out[axis].step.from = elements.converter != nullptr
                              ? middle_[axis].step.to
                              : middle_[axis].step.from;
  }
  PlanMove(in, order_[0], elements.from_size(), gather_);
  PlanMove(out, kColumns, elements.to_size(), scatter_);
  if (buffers.source) {
    const Loop& outermost = middle_[order_[2]];
    source_buffer_bytes_ = outermost.count * outermost.step.from;
  }
}

void Route::PlanMove(const TileLoops& loops, TileAxis columns,
                     int64_t element_bytes, MoveStage& stage) const {
  TileAxis rows = columns == kRows ? kColumns : kRows;
  TileAxis planes = columns == kPlanes ? kColumns : kPlanes;
  if (columns == kPlanes) std::swap(rows, planes);
  // Only a transpose cares, and otherwise the destination's order is better.
  if (loops[columns].step.from != element_bytes &&
      SourceDistance(loops[planes]) < SourceDistance(loops[rows])) {
    std::swap(rows, planes);
  }
  // Rows that a kernel cannot use are better left to its outermost loop.
  if (loops[planes].count == 1 && loops[columns].step.from > element_bytes &&
      loops[rows].step.from != element_bytes) {
    std::swap(rows, planes);
  }
  stage.axes = {columns, rows, planes};
  stage.tile.columns = ExtentOf(loops[columns]);
  stage.tile.rows = ExtentOf(loops[rows]);
  stage.tile.planes = ExtentOf(loops[planes]);
  stage.tile.element_bytes = element_bytes;
  stage.move = ChooseMove(*elements_.kernels, stage.tile);
}

void Route::RunStages(const TilePlace& place, const std::byte* from,
                      std::byte* to) const {
  alignas(kLineBytes) std::byte buffer[kBufferBytes + kLineBytes];
  const Hints reading = {.from_ahead = place.hints.from_ahead};
  const Hints writing = {.stream = place.hints.stream};
  int64_t readable_bytes = elements_.source_bytes - place.start.from;

  const std::byte* data = buffer;
  if (!buffers_.source) {
    data = from + place.start.from;
  } else {
    Tile tile = gather_.TileAt(place, readable_bytes);
    tile.hints = reading;
    if (IsPacked(elements_.from)) {
      UnpackNibbles(tile, from, place.start.from,
                    IsSignedInteger(elements_.from), buffer);
    } else {
      gather_.move.kernel(tile, from + place.start.from, buffer);
    }
    readable_bytes = std::ssize(buffer);
  }

  if (elements_.converter != nullptr) {
    Hints hints = buffers_.destination ? Hints{} : writing;
    if (!buffers_.source) hints.from_ahead = reading.from_ahead;
    if (!buffers_.destination) {
      return Convert(place, hints, data, to + place.start.to);
    }
    std::byte* const result = buffer + (source_buffer_bytes_ + kLineBytes - 1) /
                                           kLineBytes * kLineBytes;
    Convert(place, hints, data, result);
    data = result;
    readable_bytes = std::end(buffer) - result;
  }

  Tile tile = scatter_.TileAt(place, readable_bytes);
  tile.hints = writing;
  if (IsPacked(elements_.to)) {
    PackNibbles(tile, data, to, place.start.to);
  } else {
    scatter_.move.kernel(tile, data, to + place.start.to);
  }
}

void Route::Convert(const TilePlace& place, const Hints& hints,
                    const std::byte* from, std::byte* to) const {
  TileLoops loops = middle_;
  for (const TileAxis axis : order_) loops[axis].count = place.counts[axis];
  loops = Merged(loops, order_);
  for (int64_t z = 0; z < loops[2].count; ++z) {
    const Offsets offsets = loops[2].step * z;
    elements_.converter->Run(loops[0], loops[1], place.start + offsets, hints,
                             from + offsets.from, to + offsets.to);
  }
}

std::string Route::Describe() const {
  std::string text;
  const auto add = [&text](const auto&... stage) {
    absl::StrAppend(&text, text.empty() ? "" : ", then ", stage...);
  };
  if (buffers_.source) {
    add(IsPacked(elements_.from) ? "unpack" : gather_.move.name);
  }
  if (elements_.converter != nullptr) {
    add("convert (", elements_.converter->Describe(), ")");
  }
  if (elements_.converter == nullptr || buffers_.destination) {
    add(IsPacked(elements_.to) ? "pack" : scatter_.move.name);
  }
  return text;
}

}  // namespace strake::copy_internal

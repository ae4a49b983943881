#include "strake/tensor/internal/copy/route.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/converter.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/moves.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/stages.h"

namespace strake::copy_internal {
namespace {

// A move of four-bit elements as the bytes that hold their pairs.
MoveShape InPairs(MoveShape shape) {
  for (const TileAxis axis : {kRows, kPlanes, kVolumes}) {
    shape.axes[axis].from_stride /= 2;
    shape.axes[axis].to_stride /= 2;
  }
  shape.axes[kColumns].count /= 2;
  return shape;
}

// From side `in` of one set of loops to side `out` of another, whose counts it
// has.
TileLoops Between(const TileLoops& first, Side in, const TileLoops& second,
                  Side out) {
  TileLoops loops;
  for (const TileAxis axis : kTileAxes) {
    loops[axis] = {second[axis].count,
                   {first[axis].step.*in, second[axis].step.*out}};
  }
  return loops;
}

}  // namespace

MoveShape ShapeOf(const TileLoops& loops, int64_t element_bytes,
                  int64_t padding, uint64_t padding_pattern) {
  const auto extent = [&](TileAxis axis) {
    return Extent{loops[axis].count, loops[axis].step.from,
                  loops[axis].step.to};
  };
  return {{extent(kColumns), extent(kRows), extent(kPlanes), extent(kVolumes)},
          element_bytes,
          padding,
          padding_pattern};
}

Route::Route(const Elements& elements, const Stages& chosen,
             const TileLoops& loops, int64_t padding)
    : source_bytes_(elements.source_bytes),
      converts_from_nibbles_(elements.from_is_packed() && !chosen.unpack),
      converts_to_nibbles_(elements.to_is_packed() && !chosen.pack) {
  const Kernels& kernels = *elements.kernels;
  const TileLoops bytes = AsBytes(loops, chosen);
  const Stages stages = WithBufferOrder(chosen, bytes);
  const TileLoops middle = InMiddle(bytes, elements, stages);
  int64_t size = stages.BufferedBytes(elements)[0];
  for (const Loop& loop : stages.pack ? loops : middle) size *= loop.count;
  second_buffer_ = (size + kLineBytes - 1) / kLineBytes * kLineBytes;

  if (stages.unpack) {
    using enum Nibbles::HighHalf;
    unpacked_ = {.high_half = elements.partner != 0 ? kPartner
                              : IsSignedInteger(elements.conversion.from)
                                  ? kSign
                                  : kZero,
                 .partner = elements.partner};
    unpack_ = Move::Unpacking(kernels,
                              ShapeOf(Between(loops, kFrom, bytes, kFrom), 1));
  }
  if (stages.gather) {
    const MoveShape shape =
        ShapeOf(Between(bytes, kFrom, middle, kFrom), elements.from_size());
    gather_.emplace(kernels, converts_from_nibbles_ ? InPairs(shape) : shape);
  }
  if (stages.convert) {
    converter_.emplace(kernels, elements.conversion, stages.unpack,
                       stages.pack);
    lines_ = Merged(elements.conversion, middle, stages.order);
    if (stages.fuses &&
        Converter::CanTranspose(kernels, elements.conversion, loops[kColumns],
                                loops[kRows])) {
      fused_ = loops;
    }
  }
  if (stages.scatter) {
    TileLoops scattered =
        Between(middle, stages.convert ? kTo : kFrom, bytes, kTo);
    for (const TileAxis axis : kTileAxes) {
      if (middle[axis].count == 1) scattered[axis].step.from = 0;
    }
    const MoveShape shape =
        ShapeOf(scattered, elements.to_size(), stages.pack ? 0 : padding,
                elements.padding_pattern);
    scatter_.emplace(kernels, converts_to_nibbles_ ? InPairs(shape) : shape);
  }
  if (stages.pack) {
    pack_ = Move::Packing(kernels, ShapeOf(Between(bytes, kTo, loops, kTo), 1,
                                           padding, elements.padding_pattern));
  }
}

void Route::Run(const Offsets& start, const Hints& hints,
                const Operands& operands) const {
  if (fused_ && converter_->TryTransposing(*fused_, start, operands.factors,
                                           operands.from + start.from,
                                           operands.to + start.to)) {
    return;
  }
  // Loads may overhang the data by a vector.
  alignas(kLineBytes) std::byte buffers[kBufferBytes + 2 * kLineBytes];
  std::byte* next = buffers;
  std::byte* other = buffers + second_buffer_;
  const int from_shift = converts_from_nibbles_ ? 1 : 0;
  const int to_shift = converts_to_nibbles_ ? 1 : 0;
  const std::byte* data = operands.from;
  int64_t readable_bytes = source_bytes_ - (start.from >> from_shift);
  Hints reading = {.from_ahead = hints.from_ahead >> from_shift};
  const auto advance = [&] {
    data = next;
    readable_bytes = std::end(buffers) - next;
    reading = {};
    std::swap(next, other);
  };
  const auto last = [&] { return Hints{reading.from_ahead, hints.stream}; };

  if (unpack_) {
    unpack_->Unpack({start.from, unpacked_.high_half, unpacked_.partner,
                     hints.from_ahead / 2},
                    data, next);
    advance();
  } else {
    data += start.from >> from_shift;
  }
  if (gather_) {
    gather_->Run(readable_bytes, reading, data, next);
    advance();
  }
  if (converter_) {
    const bool is_last = !scatter_ && !pack_;
    std::byte* const to = is_last ? operands.to + (start.to >> to_shift) : next;
    converter_->Run(lines_, start, operands.factors, is_last ? last() : reading,
                    data, to);
    advance();
  }
  if (scatter_) {
    if (!pack_)
      return scatter_->Run(readable_bytes, last(), data,
                           operands.to + (start.to >> to_shift));
    scatter_->Run(readable_bytes, reading, data, next);
    advance();
  }
  if (pack_) pack_->Pack({start.to}, data, operands.to);
}

std::string Route::Describe() const {
  if (fused_) return "narrowing transpose";
  std::string text;
  const auto add = [&text](std::string_view stage) {
    absl::StrAppend(&text, text.empty() ? "" : ", then ", stage);
  };
  if (unpack_) add(unpack_->name());
  if (gather_) add(gather_->name());
  if (converter_) add(converter_->Describe(lines_[0], lines_[1]));
  if (scatter_) add(scatter_->name());
  if (pack_) add(pack_->name());
  return text;
}

}  // namespace strake::copy_internal

#include "strake/tensor/internal/copy/moves.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/scalar_moves.h"

namespace strake::copy_internal {
namespace {

// Fewer pixels than this do not pay for working out a shuffle.
constexpr int64_t kLeastShuffledPixels = 16;

// Rows this few spend more on their loop than on their runs.
constexpr int64_t kFewRows = 4;

bool Continues(const Extent& inner, const Extent& outer) {
  return outer.from_stride == inner.from_stride * inner.count &&
         outer.to_stride == inner.to_stride * inner.count;
}

// The widest kernels, up to `widest`, whose vectors `bytes` fill; or null.
const Kernels* Filled(const Kernels& widest, int64_t bytes) {
  for (const Kernels& kernels : SupportedKernels()) {
    if (kernels.vector_bytes <= std::min(bytes, widest.vector_bytes))
      return &kernels;
  }
  return nullptr;
}

}  // namespace

Move::Move(const Kernels& kernels, const MoveShape& shape) {
  Simplify(shape);
  // A run of up to eight bytes is one element.
  const Extent& columns = tile_.columns;
  const auto run_bytes =
      static_cast<uint64_t>(columns.count * tile_.element_bytes);
  if (run_bytes <= 8 && std::has_single_bit(run_bytes) && tile_.padding == 0 &&
      tile_.rows.count > 1 && columns.from_stride == tile_.element_bytes &&
      columns.to_stride == tile_.element_bytes) {
    tile_.element_bytes = static_cast<int64_t>(run_bytes);
    DropColumns();
  }
  Choose(kernels);
  if (kernel_ != kernels.ragged_transpose) calls_ = tile_.volumes.count;
}

void Move::RunVolumes(Visit visit, const std::byte* from, std::byte* to) const {
  const Extent volumes = tile_.volumes;
  for (int64_t i = 0; i < volumes.count; ++i) {
    kernel_(tile_, visit, from + i * volumes.from_stride,
            to + i * volumes.to_stride);
    visit.readable_bytes -= volumes.from_stride;
  }
}

Move Move::Unpacking(const Kernels& kernels, const MoveShape& shape) {
  Move move;
  move.Simplify(shape);
  Extent& columns = move.tile_.columns;
  const bool has_runs = columns.from_stride == 1 && columns.to_stride == 1 &&
                        columns.count >= kMinLineLength;
  move.nibble_kernel_ = has_runs ? kernels.unpack : UnpackStrided;
  move.name_ = has_runs ? "unpack" : "unpack (scalar)";
  return move;
}

Move Move::Packing(const Kernels& kernels, const MoveShape& shape) {
  Move move = Unpacking(kernels, shape);
  const bool has_runs = move.nibble_kernel_ == kernels.unpack;
  move.nibble_kernel_ = has_runs ? kernels.pack : PackStrided;
  move.name_ = has_runs ? "pack" : "pack (scalar)";
  return move;
}

void Move::Unpack(Nibbles nibbles, const std::byte* from, std::byte* to) const {
  nibbles.start += from_start_;
  for (int64_t i = 0; i < tile_.volumes.count; ++i) {
    nibble_kernel_(tile_, nibbles, from,
                   to + (to_start_ + i * tile_.volumes.to_stride));
    nibbles.start += tile_.volumes.from_stride;
  }
}

void Move::Pack(Nibbles nibbles, const std::byte* from, std::byte* to) const {
  nibbles.start += to_start_;
  for (int64_t i = 0; i < tile_.volumes.count; ++i) {
    nibble_kernel_(tile_, nibbles,
                   from + (from_start_ + i * tile_.volumes.from_stride), to);
    nibbles.start += tile_.volumes.to_stride;
  }
}

// Makes the destination's strides rise, and merges the axes that continue.
void Move::Simplify(const MoveShape& shape) {
  const size_t fixed = shape.padding != 0 ? 1 : 0;
  PerAxis<Extent> axes;
  size_t count = 0;
  for (const Extent& axis : shape.axes) {
    if (axis.count == 1 && count >= fixed) continue;
    size_t i = count++;
    for (; i > fixed && axes[i - 1].to_stride > std::abs(axis.to_stride); --i) {
      axes[i] = axes[i - 1];
    }
    axes[i] = axis;
    if (axis.to_stride < 0) Reverse(axes[i]);
  }
  for (size_t i = count; i-- > fixed + 1;) {
    if (!Continues(axes[i - 1], axes[i])) continue;
    axes[i - 1].count *= axes[i].count;
    std::shift_left(axes.begin() + i, axes.end(), 1);
    axes.back() = {};
  }
  if (axes[0].count == 1)
    axes[0] = {1, shape.element_bytes, shape.element_bytes};
  tile_ = {axes[0],
           axes[1],
           axes[2],
           axes[3],
           shape.element_bytes,
           shape.padding,
           shape.padding_pattern};
}

void Move::Reverse(Extent& axis) {
  from_start_ += (axis.count - 1) * axis.from_stride;
  to_start_ += (axis.count - 1) * axis.to_stride;
  axis = {axis.count, -axis.from_stride, -axis.to_stride};
}

void Move::DropColumns() {
  tile_.columns = std::exchange(
      tile_.rows,
      std::exchange(tile_.planes, std::exchange(tile_.volumes, {})));
}

bool Move::Use(MoveKernel kernel, const char* name) {
  kernel_ = kernel;
  name_ = name;
  return true;
}

void Move::Choose(const Kernels& kernels) {
  const int64_t element = tile_.element_bytes;
  const int64_t stride = tile_.columns.from_stride;
  const int64_t row_bytes = (tile_.columns.count + tile_.padding) * element;
  const bool is_padded = tile_.padding != 0;
  Use(MoveStrided, "strided (scalar)");
  if (tile_.columns.to_stride != element) return;
  // A shuffle would take one element from each place that a transpose reads
  // once.
  const bool has_dense_axis =
      std::abs(stride) > element && (tile_.planes.from_stride == element ||
                                     tile_.volumes.from_stride == element);
  if (!has_dense_axis && TryShuffle(kernels)) return;
  if (stride == element) {
    if (tile_.rows.count <= kFewRows && tile_.planes.count > tile_.rows.count) {
      std::swap(tile_.rows, tile_.planes);
    }
    if (!is_padded)
      Use(Filled(kernels, std::max(row_bytes, kLineBytes / 2))->runs, "runs");
    if (is_padded && row_bytes % 4 == 0)
      Use(kernels.padded_runs, "padded runs");
  } else if (stride == 0 && !is_padded && row_bytes >= 8) {
    Use(kernels.broadcast, "broadcast");
  } else if (const Kernels* filled = stride == -element && !is_padded
                                         ? Filled(kernels, row_bytes)
                                         : nullptr) {
    Use(filled->reverse[SizeIndex(tile_)], "reverse");
  } else if (!TryTransposes(kernels) && !is_padded &&
             tile_.volumes.count == 1) {
    // Each element may still be a pixel.
    Move pixels = *this;
    pixels.tile_.columns = {1, element, element};
    pixels.tile_.rows = tile_.columns;
    pixels.tile_.planes = tile_.rows;
    pixels.tile_.volumes = tile_.planes;
    if (element < 8 && pixels.TryShuffle(kernels)) *this = pixels;
  }
}

bool Move::TryShuffle(const Kernels& kernels) {
  const int64_t pixel_bytes =
      (tile_.columns.count + tile_.padding) * tile_.element_bytes;
  const bool is_one_run = pixel_bytes == kPieceBytes && tile_.padding == 0 &&
                          tile_.columns.from_stride == tile_.element_bytes;
  return pixel_bytes <= kPieceBytes && tile_.rows.to_stride == pixel_bytes &&
         tile_.rows.count >= kLeastShuffledPixels &&
         kernels.shuffle != nullptr && RowWindowBytes(tile_) <= kPieceBytes &&
         !is_one_run && Use(kernels.shuffle, "shuffle");
}

// The rows may, alone or with an axis that continues them in the source, which
// then becomes the planes.
bool Move::TryFillingBlockVectors() {
  constexpr int64_t kBytes = 2 * kPieceBytes;
  const int64_t bytes = tile_.rows.count * tile_.element_bytes;
  if (bytes >= kBytes) return true;
  if (bytes != kPieceBytes && bytes != kPieceBytes / 2) return false;
  const auto continues = [&](const Extent& axis) {
    return axis.from_stride == bytes && axis.count * bytes >= kBytes;
  };
  if (continues(tile_.volumes)) std::swap(tile_.planes, tile_.volumes);
  return continues(tile_.planes);
}

// The transposing kernels need rows that are contiguous in the source.
bool Move::TryTransposes(const Kernels& kernels) {
  const int64_t element = tile_.element_bytes;
  const Extent& columns = tile_.columns;
  Extent& rows = tile_.rows;
  for (Extent* axis : {&tile_.planes, &tile_.volumes}) {
    if (std::abs(axis->from_stride) != element ||
        std::abs(rows.from_stride) == element)
      continue;
    std::swap(rows, *axis);
    if (axis == &tile_.volumes) std::swap(tile_.planes, tile_.volumes);
  }
  if (rows.from_stride == -element) Reverse(rows);
  const bool transposes = rows.from_stride == element;
  const int size = SizeIndex(tile_);
  const int64_t width = columns.count + tile_.padding;
  const int64_t row_bytes = width * element;
  const bool adjoin = rows.to_stride == row_bytes;
  if (const Kernels* filled =
          transposes && width > 1 && width <= kMaxChannels && adjoin &&
                  rows.count * element >=
                      (element <= 2 && width != 3 ? 1 : 2) * kPieceBytes
              ? Filled(kernels, rows.count * element)
              : nullptr) {
    if (tile_.volumes.count > 1 && std::abs(tile_.volumes.from_stride) <
                                       std::abs(tile_.planes.from_stride)) {
      std::swap(tile_.planes, tile_.volumes);
    }
    return Use(filled->interleave[size], "interleave");
  }
  if (transposes && columns.count <= kMaxChannels && element <= 4 &&
      row_bytes % (2 * kPieceBytes) == 0 &&
      rows.count * element >= 2 * kPieceBytes &&
      kernels.interleave_padded[size] != nullptr) {
    return Use(kernels.interleave_padded[size], "padded interleave");
  }
  if (transposes && adjoin && (width == 8 || width == 16) &&
      row_bytes <= kPieceBytes && kernels.interleave_block[0] != nullptr &&
      TryFillingBlockVectors()) {
    return Use(kernels.interleave_block[row_bytes == 8 ? 0 : width / 8],
               "interleave");
  }
  const int64_t pitch = std::abs(columns.from_stride) >> size;
  if (tile_.padding == 0 && pitch > 1 && pitch <= kMaxChannels &&
      pitch * element == std::abs(columns.from_stride) &&
      (columns.count - 1) * element >= 2 * kPieceBytes) {
    if (!transposes && tile_.volumes.count == 1) {
      tile_.volumes = std::exchange(tile_.planes, std::exchange(rows, {}));
    }
    if (rows.count == 1 || (transposes && rows.count <= pitch)) {
      return Use(
          Filled(kernels, (columns.count - 1) * element)->deinterleave[size],
          "deinterleave");
    }
  }
  if (!transposes) return false;
  // A block is one piece of each column, and 16, 32 or 64 bytes of each row.
  const bool folds = PlanesContinueRows(tile_);
  const bool narrow = row_bytes < kPieceBytes ||
                      (row_bytes < 2 * kPieceBytes &&
                       (folds || (row_bytes > kPieceBytes && adjoin)));
  if (tile_.padding == 0 && rows.count * element >= kPieceBytes && !narrow) {
    return Use(kernels.transpose[size], "transpose");
  }
  const int64_t folded_bytes = row_bytes * (folds ? tile_.planes.count : 1);
  if (folded_bytes < kPieceBytes && rows.to_stride != folded_bytes)
    return false;
  return Use(kernels.ragged_transpose, "ragged transpose");
}

}  // namespace strake::copy_internal

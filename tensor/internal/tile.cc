#include "strake/tensor/internal/tile.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/tensor/copy_nest.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {

Tile::Tile(const Tensor& view, int64_t min_gap_bytes)
    : layout_(view.layout()),
      bit_width_(BitWidth(view.dtype())),
      first_bit_(view.byte_range().offset * 8 +
                 (SpanStartsMidByte(view) ? 4 : 0)) {
  int source = 0;
  const auto add_digit = [&](int64_t count, int64_t stride) {
    if (count > 1) {
      digits_.push_back({count, std::abs(stride), std::abs(stride), source});
    }
    ++source;
  };
  for (int axis = 0; axis < layout_.rank(); ++axis) {
    add_digit(layout_.padded_dims()[axis] / layout_.block_size(axis),
              layout_.strides()[axis]);
  }
  for (const Layout::Block& block : layout_.blocks()) {
    add_digit(block.size, block.stride);
  }
  std::sort(digits_.begin(), digits_.end(),
            [](const Digit& a, const Digit& b) { return a.stride < b.stride; });
  Pack(min_gap_bytes);
}

void Tile::Pack(int64_t min_gap_bytes) {
  const bool four_bit = bit_width_ < 8;

  // Runs must share no byte, or writing one back would undo another. So a digit
  // whose steps interleave takes all the smaller ones into the run with it.
  run_digits_ = digits_.size();
  int64_t span = 1;
  for (size_t i = 0; i < digits_.size(); ++i) {
    const int64_t gap = digits_[i].stride - span;
    if (gap < (four_bit ? 1 : 0)) {
      run_digits_ = digits_.size();
    } else if (gap * bit_width_ / 8 >= min_gap_bytes) {
      run_digits_ = std::min(run_digits_, i);
    }
    span += (digits_[i].count - 1) * digits_[i].stride;
  }

  const bool splits_bytes = starts_mid_byte() || !is_one_nest();
  for (size_t i = 0; i < digits_.size(); ++i) {
    Digit& digit = digits_[i];
    if (i < run_digits_) {
      has_gaps_ = has_gaps_ || digit.stride != run_span_;
      run_span_ += (digit.count - 1) * digit.stride;
    } else {
      run_count_ *= digit.count;
      digit.packed_stride = packed_span_;
      if (splits_bytes || (four_bit && run_span_ % 2 != 0)) {
        // Each run gets bytes of its own, and keeps its half of the first.
        digit.packed_stride += 1 + ((packed_span_ + 1 + digit.stride) & 1);
      }
    }
    packed_span_ += (digit.count - 1) * digit.packed_stride;
  }
  has_gaps_ = has_gaps_ || splits_bytes || run_span_ * bit_width_ % 8 != 0;
}

absl::StatusOr<Layout> Tile::PackedLayout() const {
  DimVector strides(layout_.strides().begin(), layout_.strides().end());
  absl::InlinedVector<Layout::Block, 3> blocks(layout_.blocks().begin(),
                                               layout_.blocks().end());
  for (const Digit& digit : digits_) {
    int64_t& stride = digit.source < layout_.rank()
                          ? strides[digit.source]
                          : blocks[digit.source - layout_.rank()].stride;
    stride = stride < 0 ? -digit.packed_stride : digit.packed_stride;
  }
  return Layout::Blocked(layout_.dtype(), layout_.dims(), strides, blocks);
}

int64_t Tile::packed_bytes() const {
  return CeilDiv(first_bit_ % 8 + packed_span_ * bit_width_, 8);
}

bool Tile::is_one_nest() const {
  return std::all_of(
      digits_.begin() + run_digits_, digits_.end(),
      [&](const Digit& digit) { return digit.stride * bit_width_ % 8 == 0; });
}

std::vector<CopyNest> Tile::Nests(Transfer::Kind direction) const {
  // An upload, which counts bits.
  CopyNest bits = {first_bit_ % 8, first_bit_ % 8, run_span_ * bit_width_};
  for (size_t i = run_digits_; i < digits_.size(); ++i) {
    const CopyLoop loop = {digits_[i].count,
                           digits_[i].packed_stride * bit_width_,
                           digits_[i].stride * bit_width_};
    CopyLoop* const inner = bits.loops.empty() ? nullptr : &bits.loops.front();
    if (inner != nullptr && loop.to_stride == inner->to_stride * inner->count &&
        loop.from_stride == inner->from_stride * inner->count) {
      inner->count *= loop.count;
    } else {
      bits.loops.insert(bits.loops.begin(), loop);
    }
  }
  CopyNest nest;
  if (is_one_nest()) std::swap(nest.loops, bits.loops);
  const bool is_download = direction == Transfer::Kind::kDownload;
  for (CopyLoop& loop : nest.loops) {
    loop = {loop.count, loop.from_stride / 8, loop.to_stride / 8};
    if (is_download) std::swap(loop.from_stride, loop.to_stride);
  }
  std::vector<CopyNest> nests;
  ForEachRun(bits, [&](int64_t from, int64_t to, int64_t size) {
    if (is_download) std::swap(from, to);
    nests.push_back({from / 8, to / 8, CeilDiv(to % 8 + size, 8), nest.loops});
    return absl::OkStatus();
  }).IgnoreError();
  return nests;
}

}  // namespace strake::memory_internal

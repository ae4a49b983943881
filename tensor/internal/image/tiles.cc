#include "strake/tensor/internal/image/tiles.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/image_options.h"
#include "strake/tensor/internal/image/kernels.h"
#include "strake/tensor/internal/image/recipe.h"
#include "strake/tensor/internal/image/strip.h"
#include "strake/tensor/internal/layout_digits.h"
#include "strake/tensor/layout.h"

namespace strake::image_internal {
namespace {

// The fill needs no buffer, so its bands are this many times as high.
constexpr int64_t kFillFactor = 8;

// Calls `use` with each scaling list that runs along `axis`.
template <typename Options, typename Function>
void ForEachListAlong(const Layout& to, int axis, Options& options,
                      Function use) {
  const auto visit = [&](int own_axis, auto& list) {
    if (list.size() > 1 && (own_axis + to.rank()) % to.rank() == axis)
      use(list);
  };
  if (auto& step = options.source_scaling) {
    visit(step->axis, step->scales);
    visit(step->axis, step->offsets);
  }
  if (auto& step = options.destination_scaling) {
    visit(step->axis, step->scales);
    visit(step->axis, step->zero_points);
  }
}

// The rows or columns of a destination, cut so that each part has a layout. A
// part keeps the blocks that fit it, and lies within one of any larger block.
class CutAxis {
 public:
  CutAxis(const Layout& to, int axis, int64_t max_size, Range picture,
          const CopyOptions& options)
      : axis_(axis), stride_(to.strides()[axis]) {
    const int64_t dim = to.dims()[axis];
    const int64_t padded_dim = to.padded_dims()[axis];
    int64_t period = padded_dim;
    int64_t grain = to.block_size(axis);
    for (const Layout::Block& block : to.blocks(axis)) {
      if (grain <= max_size) {
        blocks_.push_back(block);
      } else {
        period = grain;
        grain /= block.size;
        stride_ = block.stride;
      }
    }
    bool has_own_factors = false;
    ForEachListAlong(to, axis, options,
                     [&](const auto&) { has_own_factors = true; });
    const int64_t odd_mask = BitWidth(to.dtype()) == 4 ? 1 : 0;

    picture = {picture.begin / grain * grain,
               std::min(CeilDiv(picture.end, grain) * grain, dim)};
    std::map<std::tuple<int64_t, Content, int64_t, int64_t>, int> shape_of;
    for (int64_t begin = 0; begin < padded_dim;) {
      const bool meets = begin >= picture.begin && begin < picture.end;
      const int64_t most = max_size / grain * grain * (meets ? 1 : kFillFactor);
      const int64_t part_end = begin < picture.begin ? picture.begin
                               : meets               ? picture.end
                               : begin < dim         ? dim
                                                     : padded_dim;
      const Range range = {
          begin,
          std::min({begin + most, (begin / period + 1) * period, part_end})};
      Cut cut = {range,
                 begin >= dim ? Content::kPadding
                 : meets      ? Content::kPicture
                              : Content::kFill,
                 to.AxisOffset(axis, begin)};
      const auto [entry, is_new] = shape_of.try_emplace(
          {range.size(), cut.content, cut.offset & odd_mask,
           has_own_factors ? begin : 0},
          shapes.size());
      cut.shape = entry->second;
      if (is_new) shapes.push_back(cut);
      cuts.push_back(cut);
      begin = CeilDiv(range.end, grain) * grain;
    }
  }

  // Makes a layout's parts those of one cut.
  void Narrow(const Cut& cut, DimVector& dims, DimVector& strides,
              std::vector<Layout::Block>& blocks) const {
    dims[axis_] = cut.range.size();
    strides[axis_] = stride_;
    std::erase_if(blocks,
                  [&](const auto& block) { return block.axis == axis_; });
    blocks.insert(blocks.end(), blocks_.begin(), blocks_.end());
  }

  std::vector<Cut> cuts;
  std::vector<Cut> shapes;  // The first cut of each.

 private:
  int axis_;
  int64_t stride_;
  std::vector<Layout::Block> blocks_;
};

absl::StatusOr<Layout> TileLayout(const Layout& to, const CutAxis& rows,
                                  const Cut& band, const CutAxis& columns,
                                  const Cut& strip) {
  DimVector dims(to.dims().begin(), to.dims().end());
  DimVector strides(to.strides().begin(), to.strides().end());
  std::vector<Layout::Block> blocks(to.blocks().begin(), to.blocks().end());
  rows.Narrow(band, dims, strides, blocks);
  columns.Narrow(strip, dims, strides, blocks);
  return Layout::Blocked(to.dtype(), dims, strides, blocks);
}

// The fill and the padding are broadcast, so that they are converted once.
absl::StatusOr<CopyPlan> PlanTile(const Layout& tile, const Cut& band,
                                  const Cut& strip, CopyOptions options) {
  const Content content = std::max(band.content, strip.content);
  DimVector strides(tile.rank(), 0);
  if (content == Content::kPadding) {
    options.source_scaling.reset();
    options.destination_scaling.reset();
  } else if (content == Content::kFill) {
    strides[ChannelAxis(tile)] = 1;
  } else {
    strides[ChannelAxis(tile)] = TilePixels::kPlaneBytes;
    strides[RowAxis(tile)] = strip.range.size();
    strides[ColumnAxis(tile)] = 1;
  }
  NarrowScaling(tile, RowAxis(tile), band.range, options);
  NarrowScaling(tile, ColumnAxis(tile), strip.range, options);
  const DType dtype = content == Content::kPadding ? DType::kF64 : DType::kU8;
  STRAKE_ASSIGN_OR_RETURN(const Layout from,
                          Layout::Strided(dtype, tile.dims(), strides));
  return CopyPlan::Create(from, tile, options);
}

// Whether no byte holds four-bit elements of two rows. That is so if the rows,
// and all that lies outside them, step by whole bytes past what lies inside.
bool RowsOwnTheirBytes(const Layout& to, bool starts_mid_byte) {
  const layout_internal::Digits digits = layout_internal::DigitsByStride(to);
  int64_t inner_span = starts_mid_byte ? 2 : 1;
  int64_t outer_step = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    if (outer_step == 0 && digit->axis != RowAxis(to)) {
      inner_span += (digit->size - 1) * std::abs(digit->stride);
    } else {
      outer_step = std::gcd(outer_step, digit->stride);
    }
  }
  return outer_step % 2 == 0 && inner_span <= outer_step;
}

}  // namespace

void NarrowScaling(const Layout& to, int axis, Range range,
                   CopyOptions& options) {
  ForEachListAlong(to, axis, options, [&](auto& list) {
    list.erase(list.begin(), list.begin() + range.begin);
    list.resize(range.size());
    list.shrink_to_fit();
  });
}

absl::StatusOr<Tiles> Tiles::Create(const Recipe& recipe, const Layout& to,
                                    const CopyOptions& options,
                                    int64_t max_rows) {
  // Strips of about one width, in whole vectors.
  const int64_t width = to.dims()[ColumnAxis(to)];
  const int64_t max_columns =
      CeilDiv(width, CeilDiv(width, kMaxStripWidth) * kOverhang) * kOverhang;
  max_rows = std::min(max_rows, kMaxTilePixels / std::min(width, max_columns));
  const int64_t height = to.dims()[RowAxis(to)];
  const PixelRect& picture = recipe.placement.picture;
  CutAxis rows(to, RowAxis(to), max_rows,
               {std::clamp<int64_t>(picture.y, 0, height),
                std::clamp<int64_t>(picture.y + picture.height, 0, height)},
               options);
  // The fill beside the picture goes with it, which keeps the rows whole.
  CutAxis columns(to, ColumnAxis(to), max_columns, {0, width}, options);

  Tiles tiles;
  tiles.element_bits_ = BitWidth(to.dtype());
  const bool is_packed = tiles.element_bits_ == 4;
  const bool starts_mid_byte = options.destination_starts_mid_byte;
  CopyOptions tile_options = options;
  // If the whole outgrows the caches, each tile should be written past them.
  if (int64_t& shared_bytes = tile_options.cache_sizes.shared_bytes;
      to.padded_element_count() * tiles.element_bits_ / 8 > shared_bytes) {
    shared_bytes = 0;
  }
  for (const Cut& band : rows.shapes) {
    for (const Cut& strip : columns.shapes) {
      STRAKE_ASSIGN_OR_RETURN(const Layout tile,
                              TileLayout(to, rows, band, columns, strip));
      const int64_t origin =
          (starts_mid_byte ? 1 : 0) - to.min_offset() + tile.min_offset();
      tile_options.destination_starts_mid_byte =
          is_packed && (origin + band.offset + strip.offset) % 2 != 0;
      STRAKE_ASSIGN_OR_RETURN(CopyPlan plan,
                              PlanTile(tile, band, strip, tile_options));
      tiles.steps_.push_back({std::move(plan), origin});
    }
  }
  tiles.strip_shapes_ = std::ssize(columns.shapes);
  tiles.bands_ = std::move(rows.cuts);
  tiles.strips_ = std::move(columns.cuts);
  std::ranges::sort(tiles.bands_, {}, [](const Cut& band) {
    return std::pair(band.content, band.range.begin);
  });
  tiles.is_divisible_ = !is_packed || RowsOwnTheirBytes(to, starts_mid_byte);
  tiles.fill_ = recipe.fill;
  tiles.padding_value_ = options.padding_value;
  return tiles;
}

void Tiles::Store(const Cut& band, const Cut& strip, const TilePixels& pixels,
                  std::span<std::byte> to) const {
  const Step& step = steps_[band.shape * strip_shapes_ + strip.shape];
  const Content content = std::max(band.content, strip.content);
  std::span<const std::byte> from = std::as_bytes(std::span(&pixels, 1));
  if (content == Content::kFill) from = std::as_bytes(std::span(fill_));
  if (content == Content::kPadding)
    from = std::as_bytes(std::span(&padding_value_, 1));
  const int64_t lowest = step.origin + band.offset + strip.offset;
  // It fails only for a short span.
  step.plan.Run(from, to.subspan(lowest * element_bits_ / 8)).IgnoreError();
}

}  // namespace strake::image_internal

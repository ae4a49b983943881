#include "strake/tensor/internal/image/strip.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "strake/tensor/image_options.h"
#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/kernels.h"
#include "strake/tensor/internal/image/recipe.h"
#include "strake/tensor/internal/image/sampling.h"

namespace strake::image_internal {

Strip::Strip(const Recipe& recipe, Range columns) : width_(columns.size()) {
  const Range own = recipe.PictureColumns(columns);
  if (own.empty()) return;
  const int64_t shift = recipe.placement.picture.x - columns.begin;
  picture_ = {own.begin + shift, own.end + shift};
  filters_.reserve(recipe.group_count);
  for (int i = 0; i < recipe.group_count; ++i) {
    filters_.emplace_back(recipe, recipe.frame.traits().groups[i], own);
  }
}

std::array<RowPair, kMaxComponents> Strip::Resize(const Recipe& recipe,
                                                  const Source& source,
                                                  int64_t y,
                                                  RecentRows& recent) const {
  std::array<RowPair, kMaxComponents> components;
  for (int i = 0, first = 0; i < recipe.group_count; ++i) {
    const Group& group = recipe.frame.traits().groups[i];
    const PlaneRows& plane = source[group.plane];
    const AxisScale scale = recipe.Rows(group);
    Taps taps = {};
    if (recipe.filter == ImageFilter::kArea) {
      filters_[i].Average(scale.Area(y), plane, &recent.rows[0][first]);
    } else {
      taps = recipe.TapsAt(scale, y);
      // The processor cannot foresee which rows are skipped.
      const Taps next = recipe.TapsAt(scale, std::min(y + 1, scale.count - 1));
      for (const auto& [row, next_row] :
           {std::pair(taps.first, next.first), {taps.second, next.second}}) {
        if (std::exchange(recent.numbers[row & 1][i], row) == row) continue;
        filters_[i].Interpolate(plane[row], (next_row - row) * plane.pitch,
                                &recent.rows[row & 1][first]);
      }
    }
    for (const int end = first + group.count; first < end; ++first) {
      components[first] = {recent.rows[taps.first & 1][first].values,
                           recent.rows[taps.second & 1][first].values,
                           static_cast<int16_t>(taps.second_weight)};
    }
  }
  return components;
}

void Strip::Render(const Recipe& recipe, const Source& source, Range rows,
                   RecentRows& recent, TilePixels& tile) const {
  const PixelRect& picture = recipe.placement.picture;
  // Pixels overhang, so the fill after them is written later: all of it up to
  // the next pixels at once.
  int64_t done = 0;
  const auto fill_to = [&](int64_t end) {
    for (int i = 0; done < end && i < recipe.channel_count; ++i) {
      std::fill(tile.planes[i] + done, tile.planes[i] + end, recipe.fill[i]);
    }
  };
  const Range own = picture_.empty() ? Range() : recipe.PictureRows(rows);
  for (int64_t y = own.begin; y < own.end; ++y) {
    const int64_t at = (y + picture.y - rows.begin) * width_ + picture_.begin;
    fill_to(at);
    const auto components = Resize(recipe, source, y, recent);
    PixelRow row = {picture_.size(), recipe.channel_count};
    for (int i = 0; i < kMaxComponents; ++i) {
      row.components[i] = components[recipe.inputs[i]];
      row.channels[i] = tile.planes[recipe.outputs[i]] + at;
    }
    recipe.kernels.make_pixels(recipe.mix, row);
    done = at + picture_.size();
  }
  fill_to(rows.size() * width_);
}

}  // namespace strake::image_internal

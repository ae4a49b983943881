// Eight results need sixteen bytes from anywhere in the row. They are covered
// greedily with windows of sixteen bytes: one when enlarging, two for a Y plane
// shrunk to a third, and at worst about one for each result. So one kernel
// serves every format and scale.

#include "strake/tensor/internal/image/column_filter.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "strake/platform/internal/checked_math.h"
#include "strake/tensor/image_options.h"
#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/kernels.h"
#include "strake/tensor/internal/image/recipe.h"
#include "strake/tensor/internal/image/sampling.h"

namespace strake::image_internal {
namespace {

constexpr int64_t kPieceTaps = kWindowBytes / 2;
constexpr uint8_t kAbsent = 0x80;

ColumnTap TapOf(const Group& group, Taps taps) {
  // The lighter sample is the far one, so that the other weight stays positive.
  if (taps.second_weight > kWholeWeight / 2) {
    taps = {taps.second, taps.first, kWholeWeight - taps.second_weight};
  }
  const int64_t far = taps.second_weight;
  return {static_cast<int32_t>(group.first_byte + taps.first * group.step),
          static_cast<int32_t>(group.first_byte + taps.second * group.step),
          static_cast<uint16_t>(kWholeWeight - far - (far + 128) / 256),
          static_cast<uint16_t>(far)};
}

// The windows from which sixteen bytes of pairs are picked.
struct Piece {
  Piece(std::span<const ColumnTap> taps, int sample_bytes, int64_t row_bytes) {
    std::array<int32_t, kWindowBytes> wanted;
    for (int i = 0; i < kPieceTaps; ++i) {
      wanted[2 * i] = taps[i].near_byte;
      wanted[2 * i + 1] = taps[i].far_byte;
    }
    for (auto& window : indices) window.fill(kAbsent);
    constexpr int32_t kFound = INT32_MAX;
    for (int32_t lowest = 0; (lowest = std::ranges::min(wanted)) != kFound;) {
      const auto start = static_cast<int32_t>(
          std::min<int64_t>(lowest, row_bytes - kWindowBytes));
      for (int i = 0; i < kWindowBytes; ++i) {
        if (wanted[i] - start > kWindowBytes - sample_bytes) continue;
        indices[window_count][i] = std::exchange(wanted[i], kFound) - start;
      }
      starts[window_count++] = start;
    }
    // Other pieces may need more windows. Ours then pick nothing.
    std::fill(starts.begin() + window_count, starts.end(), starts[0]);
  }

  int64_t window_count = 0;
  std::array<int32_t, kWindowBytes> starts;
  std::array<std::array<uint8_t, kWindowBytes>, kWindowBytes> indices;
};

}  // namespace

ColumnFilter::ColumnFilter(const Recipe& recipe, const Group& group,
                           Range columns)
    : kernels_(recipe.kernels), group_(group) {
  const AxisScale scale = recipe.Columns(group);
  if (recipe.filter == ImageFilter::kArea) {
    covers_.resize(columns.size());
    for (int64_t x = 0; x < columns.size(); ++x) {
      covers_[x] = scale.Area(columns.begin + x);
    }
    return;
  }
  taps_.resize(columns.size());
  for (int64_t x = 0; x < columns.size(); ++x) {
    taps_[x] = TapOf(group, recipe.TapsAt(scale, columns.begin + x));
  }
  const int64_t row_bytes = recipe.frame.plane(group.plane).row_bytes;
  if (kernels_.shuffle_columns != nullptr && row_bytes >= kWindowBytes) {
    PlanShuffles(row_bytes);
  }
}

void ColumnFilter::PlanShuffles(int64_t row_bytes) {
  const int64_t vector_bytes = kernels_.vector_bytes;
  const int64_t block_pieces = vector_bytes / kWindowBytes;
  std::vector<ColumnTap> taps = std::exchange(taps_, {});
  block_count_ = CeilDiv(std::ssize(taps), block_pieces * kPieceTaps);
  taps.resize(block_count_ * block_pieces * kPieceTaps, ColumnTap(taps.back()));

  std::vector<Piece> pieces;
  pieces.reserve(block_count_ * block_pieces);
  for (size_t first = 0; first < taps.size(); first += kPieceTaps) {
    pieces.emplace_back(std::span(taps).subspan(first), group_.sample_bytes(),
                        row_bytes);
    window_count_ = std::max(window_count_, pieces.back().window_count);
  }

  const int64_t block_bytes = (2 + window_count_) * vector_bytes;
  vectors_.resize(CeilDiv(block_count_ * block_bytes, sizeof(CacheLine)));
  window_starts_.resize(pieces.size() * window_count_);
  for (int64_t i = 0; i < std::ssize(pieces); ++i) {
    const int64_t block = i / block_pieces;
    const int64_t place = i % block_pieces;
    uint8_t* const part = reinterpret_cast<uint8_t*>(vectors_.data()) +
                          block * block_bytes + place * kWindowBytes;
    for (int64_t x = 0; x < kPieceTaps; ++x) {
      const ColumnTap& tap = taps[i * kPieceTaps + x];
      std::memcpy(part + 2 * x, &tap.near_weight, 2);
      std::memcpy(part + vector_bytes + 2 * x, &tap.far_weight, 2);
    }
    for (int64_t window = 0; window < window_count_; ++window) {
      std::ranges::copy(pieces[i].indices[window],
                        part + (2 + window) * vector_bytes);
      window_starts_[(block * window_count_ + window) * block_pieces + place] =
          pieces[i].starts[window];
    }
  }
}

void ColumnFilter::Interpolate(const uint8_t* row, int64_t ahead,
                               ComponentRow* to) const {
  if (!taps_.empty()) return kernels_.pick_columns(group_, taps_, row, to);
  const ShuffleTable table = {
      block_count_, window_count_, window_starts_.data(),
      reinterpret_cast<const uint8_t*>(vectors_.data())};
  kernels_.shuffle_columns(group_, table, row, ahead, to);
}

}  // namespace strake::image_internal

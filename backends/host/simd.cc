// The product keeps a tile of C in registers, kStripRows rows by one panel,
// while it runs along the depth: each step loads a row of the panel and
// broadcasts one value from each row of A. So A is read where it lies.

#include "strake/backends/host/simd.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

#define STRAKE_SIMD_WITH_AVX512
#include "strake/tensor/internal/copy/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/host/simd.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace strake::host::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using FloatVector = hn::Vec<Floats>;

constexpr int64_t kLanes = hn::MaxLanes(Floats());

// A tile takes 24 of 32 registers, or 12 of 16.
constexpr int kPanelVectors = HWY_ARCH_ARM_A64 || kLanes == 16 ? 4 : 2;
constexpr int64_t kPanelColumns = kPanelVectors * kLanes;

template <int kRows>
void AddScaled(const float* const* rows, const float* scales, float* y,
               int64_t count) {
  const Floats d;
  const float* row[kRows];
  FloatVector scale[kRows];
  HWY_UNROLL(8)
  for (int r = 0; r < kRows; ++r) {
    row[r] = rows[r];
    scale[r] = hn::Set(d, scales[r]);
  }
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    FloatVector sum = hn::LoadU(d, y + i);
    HWY_UNROLL(8)
    for (int r = 0; r < kRows; ++r) {
      sum = hn::MulAdd(hn::LoadU(d, row[r] + i), scale[r], sum);
    }
    hn::StoreU(sum, d, y + i);
  }
  if (i == count) return;
  FloatVector sum = hn::LoadN(d, y + i, count - i);
  HWY_UNROLL(8)
  for (int r = 0; r < kRows; ++r) {
    sum = hn::MulAdd(hn::LoadN(d, row[r] + i, count - i), scale[r], sum);
  }
  hn::StoreN(sum, d, y + i, count - i);
}

void AddScaledRows(std::span<const float* const> rows, const float* scales,
                   float* y, int64_t count) {
  if (std::ssize(rows) == kGroupRows) {
    AddScaled<kGroupRows>(rows.data(), scales, y, count);
    return;
  }
  for (const float* row : rows) AddScaled<1>(&row, scales++, y, count);
}

void DotRows(const float* const* rows, const float* x, int64_t count,
             float* dots) {
  const Floats d;
  FloatVector sums[kGroupRows];
  HWY_UNROLL(8)
  for (FloatVector& sum : sums) sum = hn::Zero(d);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const FloatVector values = hn::LoadU(d, x + i);
    HWY_UNROLL(8)
    for (int r = 0; r < kGroupRows; ++r) {
      sums[r] = hn::MulAdd(hn::LoadU(d, rows[r] + i), values, sums[r]);
    }
  }
  const FloatVector rest = hn::LoadN(d, x + i, count - i);
  HWY_UNROLL(8)
  for (int r = 0; r < kGroupRows; ++r) {
    dots[r] = hn::ReduceSum(
        d, hn::MulAdd(hn::LoadN(d, rows[r] + i, count - i), rest, sums[r]));
  }
}

void PackRow(const float* row, int64_t columns, int64_t depth,
             float* packed_row) {
  const Floats d;
  for (; columns >= kPanelColumns; columns -= kPanelColumns) {
    HWY_UNROLL(4)
    for (int64_t i = 0; i < kPanelColumns; i += kLanes) {
      hn::Store(hn::LoadU(d, row + i), d, packed_row + i);
    }
    row += kPanelColumns;
    packed_row += depth * kPanelColumns;
  }
  for (int64_t i = 0; i < columns; i += kLanes) {
    hn::Store(hn::LoadN(d, row + i, std::min(kLanes, columns - i)), d,
              packed_row + i);
  }
}

// The tile of `strip` from `first_column`, which is kVectors wide. A missing
// last row is computed as a repeat of the one before, and dropped.
template <int kRows, int kVectors>
HWY_NOINLINE void MultiplyTile(const Strip& strip, int64_t first_column) {
  const Floats d;
  const float* b = strip.packed_b + first_column * strip.depth;
  float* const c = strip.c + first_column;
  const int64_t rows = strip.rows;
  const int64_t c_row_stride = strip.c_row_stride;
  const float* a[kRows];
  FloatVector sums[kRows][kVectors];
  HWY_UNROLL(6)
  for (int r = 0; r < kRows; ++r) {
    const int64_t row = std::min<int64_t>(r, rows - 1);
    a[r] = strip.a + row * strip.a_row_stride;
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      sums[r][v] = hn::Zero(d);
      __builtin_prefetch(c + row * c_row_stride + v * kLanes, /*rw=*/1);
    }
  }

  for (int64_t p = 0; p < strip.depth; ++p, b += kPanelColumns) {
    FloatVector b_row[kVectors];
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) b_row[v] = hn::Load(d, b + v * kLanes);
    HWY_UNROLL(6)
    for (int r = 0; r < kRows; ++r) {
      const FloatVector a_value = hn::Set(d, a[r][p]);
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = hn::MulAdd(a_value, b_row[v], sums[r][v]);
      }
    }
  }

  const FloatVector alpha = hn::Set(d, strip.alpha);
  const bool accumulate = strip.accumulate;
  const int64_t last_lanes =
      std::min(kLanes, strip.columns - first_column - (kVectors - 1) * kLanes);
  HWY_UNROLL(6)
  for (int r = 0; r < kRows; ++r) {
    if (r == kRows - 1 && r == rows) break;
    const FloatVector start = hn::Set(d, strip.starts[r]);
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      float* out = c + r * c_row_stride + v * kLanes;
      if (v < kVectors - 1 || last_lanes == kLanes) {
        const FloatVector old = accumulate ? hn::LoadU(d, out) : start;
        hn::StoreU(hn::MulAdd(sums[r][v], alpha, old), d, out);
      } else {
        const FloatVector old =
            accumulate ? hn::LoadN(d, out, last_lanes) : start;
        hn::StoreN(hn::MulAdd(sums[r][v], alpha, old), d, out, last_lanes);
      }
    }
  }
}

// Whole tiles of kVectors, then a narrower one for what is left.
template <int kRows, int kVectors = kPanelVectors>
void MultiplyTiles(const Strip& strip, int64_t column = 0) {
  for (; strip.columns - column > (kVectors - 1) * kLanes;
       column += kPanelColumns) {
    MultiplyTile<kRows, kVectors>(strip, column);
  }
  if constexpr (kVectors > 1) MultiplyTiles<kRows, kVectors - 1>(strip, column);
}

void MultiplyStrip(const Strip& strip) {
  static_assert(kStripRows == 6);
  if (strip.rows > 4) {
    MultiplyTiles<6>(strip);
  } else if (strip.rows > 2) {
    MultiplyTiles<4>(strip);
  } else {
    MultiplyTiles<2>(strip);
  }
}

SimdLoops Loops() {
  return {.target = hwy::TargetName(HWY_TARGET),
          .vector_bytes = std::min<int64_t>(kLanes * sizeof(float), 32),
          .panel_columns = kPanelColumns,
          .rows = RowLoopsOf(HWY_TARGET),
          .lines = LineLoopsOf(HWY_TARGET),
          .planes = PlaneLoopsOf(HWY_TARGET),
          .add_scaled_rows = AddScaledRows,
          .dot_rows = DotRows,
          .pack_row = PackRow,
          .multiply_strip = MultiplyStrip};
}

}  // namespace
}  // namespace strake::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::host {

HWY_EXPORT(Loops);

std::vector<SimdLoops> AvailableSimdLoops() {
  std::vector<SimdLoops> loops;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    loops.push_back(ForTarget(HWY_DISPATCH_TABLE(Loops), target)());
  }
  return loops;
}

}  // namespace strake::host
#endif

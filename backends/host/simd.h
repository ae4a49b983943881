// The inner loops of the host's kernels, compiled for each instruction set.
// Nothing here needs more than its element's alignment, unless it says so.

#ifndef STRAKE_BACKENDS_HOST_SIMD_H_
#define STRAKE_BACKENDS_HOST_SIMD_H_

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "strake/platform/dtype.h"

namespace strake::host {

// No instruction set here has more floats in a vector.
inline constexpr int64_t kMostLanes = 16;

// One input of an element-wise loop: a row, or one value for all of it.
struct RowOperand {
  const void* data = nullptr;
  bool repeats = false;
};

// At least one element of an element-wise operator, with its coefficients.
// `out` may be an input of its type.
struct Row {
  std::array<RowOperand, 3> inputs;
  void* out = nullptr;
  int64_t count = 0;
  float alpha = 0;
  float beta = 0;
  bool approximate = false;
};
using RowFunction = void (*)(const Row& row);

struct RowLoops {
  // For an operator on values of `dtype`, or null. One that takes any number of
  // inputs has the function of two.
  RowFunction (*find)(std::string_view name, DType dtype);

  // bytes[i] &= mask[i].
  void (*apply_mask)(const uint8_t* mask, void* bytes, int64_t count);

  // out[i] = (x[i] - mean) * scale + bias.
  void (*normalize)(const float* x, float mean, float scale, float bias,
                    float* out, int64_t count);
};

// `count` lines of `size` values that lie `stride` apart. The lines follow each
// other if that is 1, and otherwise lie side by side.
struct Lines {
  const float* x;
  int64_t size;
  int64_t stride;
  int64_t count;
};

// A NaN counts as the largest value.
struct LineLoops {
  // These give one result for each line. An index fits in 31 bits.
  void (*sum)(const Lines& lines, double divisor, float* out);
  void (*maximum)(const Lines& lines, float* out);
  void (*arg_max)(const Lines& lines, bool last, int64_t* out);

  // `out` is laid out as the lines are, and may be them.
  void (*softmax)(const Lines& lines, bool log, float* out);

  // LayerNormalization. `bias` may be null, and `out` overlaps nothing.
  void (*normalize_row)(const float* x, int64_t size, double epsilon,
                        const float* scale, const float* bias, float* out);
};

// to[r][c] = from[r][c * step].
struct PlaneCopy {
  const float* from = nullptr;
  int64_t from_row_stride = 0;
  int64_t step = 1;
  float* to = nullptr;
  int64_t to_row_stride = 0;
  int64_t rows = 1;
  int64_t columns = 0;
};

inline constexpr int64_t kWindowRows = 8;

// out[r][c], which has no gaps, comes of `initial` and the values at `offsets`
// from source[r][c]. The source can be read for kWindowRows more rows and
// kMostLanes more columns.
struct PlaneWindow {
  const float* source = nullptr;
  int64_t source_row_stride = 0;
  std::span<const int64_t> offsets;
  const float* weights = nullptr;
  float initial = 0;
  float* out = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
};

struct PlaneLoops {
  void (*copy)(const PlaneCopy& copy);
  void (*convolve)(const PlaneWindow& window);
  void (*maximum)(const PlaneWindow& window);

  // out[i] = (1 - weight) * a[i] + weight * b[i].
  void (*mix_rows)(const float* a, const float* b, float weight, float* out,
                   int64_t count);

  // out[i] = x[indices[i]], mixed with the next unless `weights` is null. Both
  // lists have kMostLanes more entries, and the indices never fall.
  void (*sample_row)(const float* x, int64_t size, const int32_t* indices,
                     const float* weights, float* out, int64_t count);
};

// A product with a vector reads this many rows of its matrix side by side,
// which keeps more loads in flight than one row can.
inline constexpr int64_t kGroupRows = 8;

inline constexpr int64_t kStripRows = 6;

// C = alpha * A * B, or C += that, for at most kStripRows rows of A and C.
//
// B is packed: panels of `panel_columns` columns follow each other, each of
// them `depth` rows stored one after another, from an address aligned to 64
// bytes. The last panel is filled up with zeros to a whole number of vectors.
struct Strip {
  const float* a;
  int64_t a_row_stride;
  const float* packed_b;
  float* c;
  int64_t c_row_stride;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  float alpha;
  bool accumulate;
  // Unless it accumulates, each row of C starts from its value here.
  std::array<float, kStripRows> starts = {};
};

struct SimdLoops {
  std::string_view target;
  int64_t vector_bytes;  // Of the element-wise loops.
  int64_t panel_columns;

  RowLoops rows;
  LineLoops lines;
  PlaneLoops planes;

  // y[i] += scales[r] * rows[r][i], for each r in turn.
  void (*add_scaled_rows)(std::span<const float* const> rows,
                          const float* scales, float* y, int64_t count);

  // dots[r] = the sum of x[i] * rows[r][i], for kGroupRows rows.
  void (*dot_rows)(const float* const* rows, const float* x, int64_t count,
                   float* dots);

  // Spreads a row of B over the panels. `packed_row` is its place in the first.
  void (*pack_row)(const float* row, int64_t columns, int64_t depth,
                   float* packed_row);
  void (*multiply_strip)(const Strip& strip);
};

// For each instruction set that this build has and this machine runs, fastest
// first. Never empty.
std::vector<SimdLoops> AvailableSimdLoops();

// Its parts, for the best Highway target up to this one. Only the products gain
// enough from AVX-512 to be compiled for it.
RowLoops RowLoopsOf(int64_t target);
LineLoops LineLoopsOf(int64_t target);
PlaneLoops PlaneLoopsOf(int64_t target);

}  // namespace strake::host

#endif  // STRAKE_BACKENDS_HOST_SIMD_H_

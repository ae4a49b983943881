// The inner loops of the host's kernels, compiled for each instruction set.
// Nothing here needs more than its element's alignment, unless it says so.

#ifndef STRAKE_BACKENDS_HOST_SIMD_H_
#define STRAKE_BACKENDS_HOST_SIMD_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "strake/platform/dtype.h"

namespace strake::host {

enum class Arithmetic : uint8_t { kAdd, kSub, kMul, kRelu };

// One side of an element-wise loop: a row, or one value for all of it.
struct RowOperand {
  const void* data;
  bool repeats;
};

// out[i] = a[i] OP b[i] for count >= 1 elements. Relu ignores the values of
// `b`. `out` may be `a` or `b`.
using RowFunction = void (*)(RowOperand a, RowOperand b, void* out,
                             int64_t count);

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
};

struct SimdLoops {
  std::string_view target;
  int64_t vector_bytes;
  int64_t panel_columns;

  // Null for a type that C++ lacks, and for bool. Integers wrap.
  RowFunction (*find_row_function)(Arithmetic arithmetic, DType dtype);

  // bytes[i] &= mask[i].
  void (*apply_mask)(const uint8_t* mask, void* bytes, int64_t count);

  // out[i] = (x[i] - mean) * scale + bias.
  void (*normalize)(const float* x, float mean, float scale, float bias,
                    float* out, int64_t count);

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

}  // namespace strake::host

#endif  // STRAKE_BACKENDS_HOST_SIMD_H_

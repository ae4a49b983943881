// Add, Sub, Mul and Relu. The result is cut into rows along which each input is
// either consecutive or constant, and an item computes eight values of a row.

enum { kAdd, kSub, kMul, kRelu };

typedef struct {
  int function;
  int item_count;
  BroadcastAxis row;  // Its strides are 0 or 1.
  Broadcast rows;
} Shape;

// For scalars and vectors alike. Relu keeps a NaN.
#define APPLY(function, a, b)       \
  ((function) == kAdd   ? (a) + (b) \
   : (function) == kSub ? (a) - (b) \
   : (function) == kMul ? (a) * (b) \
                        : ((a) < 0.0f ? 0.0f : (a)))

float8 LoadEight(__global const float* first, int stride) {
  return stride == 0 ? (float8)(*first) : vload8(0, first);
}

OPERATOR void elementwise(__constant Shape* shape,  //
                          __global float* result, ulong result_start,
                          __global const float* a, ulong a_start,
                          __global const float* b, ulong b_start) {
  const uint item = get_global_id(0);
  if (item >= shape->item_count) return;
  if (shape->function == kRelu) {
    b = a;
    b_start = a_start;
  }
  const BroadcastAxis row = shape->row;
  const uint items_per_row = (row.size + 7) / 8;
  const int row_index = item / items_per_row;
  const int column = item % items_per_row * 8;
  const int2 offsets = BroadcastOffsets(&shape->rows, row_index);
  a += a_start + offsets.x + column * row.a_stride;
  b += b_start + offsets.y + column * row.b_stride;
  result += result_start + row_index * row.size + column;

  if (column + 8 <= row.size) {
    const float8 x = LoadEight(a, row.a_stride);
    const float8 y = LoadEight(b, row.b_stride);
    vstore8(APPLY(shape->function, x, y), 0, result);
    return;
  }
  for (int i = 0; i < row.size - column; ++i) {
    const float x = a[i * row.a_stride];
    const float y = b[i * row.b_stride];
    result[i] = APPLY(shape->function, x, y);
  }
}

// The matrix product under MatMul and Conv. A group computes one square tile of
// the result. It stages DEPTH columns of the left matrix and DEPTH rows of the
// right one in local memory at a time, and each item keeps an 8 by 8 block of
// sums in registers.

#define TILE (8 * SIDE)
#define DEPTH 16

// The program that follows this file says what the right matrix is.
typedef struct Right Right;
float LoadRight(const Right* right, uint row, uint column);

// (m, k) times (k, n), in `tile_count` tiles.
typedef struct {
  int m, n, k, tile_count;
} Product;

typedef struct {
  float left[TILE][DEPTH];
  float right[DEPTH][TILE];
} Staging;

// Copies the tile's share of both matrices from `first_k` on, with zeros for
// what lies outside them.
void Stage(__constant Product* size, int top, int first_column, int first_k,
           __global const float* left, const Right* right,
           __local Staging* staging) {
  const int depth = min(DEPTH, size->k - first_k);
  const int rows = min(TILE, size->m - top);
  // Items skip blocks that lie below the result.
  const int used_rows = (rows + 7) / 8 * 8;
  for (uint i = get_local_id(0); i < used_rows * DEPTH; i += GROUP_SIZE) {
    const int row = i / DEPTH;
    const int p = i % DEPTH;
    staging->left[row][p] = row < rows && p < depth
                                ? left[(top + row) * size->k + first_k + p]
                                : 0.0f;
  }
  for (int i = get_local_id(0); i < TILE; i += GROUP_SIZE) {
    const int column = first_column + i;
    const int loaded = column < size->n ? depth : 0;
    for (int p = 0; p < loaded; ++p) {
      staging->right[p][i] = LoadRight(right, first_k + p, column);
    }
    for (int p = loaded; p < DEPTH; ++p) staging->right[p][i] = 0.0f;
  }
}

// Stores the first `count` values, or all eight.
void StoreUpTo(float8 values, int count, __global float* to) {
  if (count >= 8) {
    vstore8(values, 0, to);
    return;
  }
  float lanes[8];
  vstore8(values, 0, lanes);
  for (int i = 0; i < count; ++i) to[i] = lanes[i];
}

// Every item of the group must call this. `left` and `result` are row-major,
// and `bias` is null or has a value for each row.
void MultiplyTile(__constant Product* size, int tile,
                  __global const float* left, const Right* right,
                  __global const float* bias, __global float* result,
                  __local Staging* staging) {
  const int tiles_across = (size->n + TILE - 1) / TILE;
  const int top = tile / tiles_across * TILE;
  const int first_column = tile % tiles_across * TILE;
  const int block_row = get_local_id(0) / SIDE * 8;
  const int block_column = get_local_id(0) % SIDE * 8;
  const int row = top + block_row;
  const int column = first_column + block_column;
  const bool in_result = row < size->m && column < size->n;

  float8 sums[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) sums[i] = 0.0f;

  for (int first_k = 0; first_k < size->k; first_k += DEPTH) {
    Stage(size, top, first_column, first_k, left, right, staging);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (in_result) {
      for (int p = 0; p < DEPTH; ++p) {
        const float8 across = vload8(0, &staging->right[p][block_column]);
#pragma unroll
        for (int i = 0; i < 8; ++i) {
          sums[i] += staging->left[block_row + i][p] * across;
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

#pragma unroll
  for (int i = 0; i < 8; ++i) {
    if (in_result && row + i < size->m) {
      StoreUpTo(sums[i] + (bias ? bias[row + i] : 0.0f), size->n - column,
                result + (row + i) * size->n + column);
    }
  }
}

// Products of f32 matrices: C = alpha * A * B + beta * addend.

#ifndef STRAKE_BACKENDS_HOST_GEMM_H_
#define STRAKE_BACKENDS_HOST_GEMM_H_

#include <cstddef>
#include <cstdint>
#include <functional>

#include "absl/functional/function_ref.h"
#include "strake/backends/host/machine.h"

namespace strake::host {

struct Matrix {
  const float* data = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 0;

  const float* At(int64_t row, int64_t column) const {
    return data + row * row_stride + column * column_stride;
  }
  Matrix Transposed() const { return {data, column_stride, row_stride}; }
};

// The operands of one product. C is row-major with no gaps, and overlaps none
// of the others. The addend may be null.
struct Product {
  Matrix a;
  Matrix b;
  Matrix addend;
  float* c = nullptr;
};

// `count` products of one size. Requires: every size is at least 1.
struct GemmShape {
  int64_t count = 1;
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  float alpha = 1;
  float beta = 1;

  // For a B that is not stored as a matrix: writes `count` values of one row,
  // from column `first`, to `out`. `source` is Product::b.data.
  std::function<void(const float* source, int64_t row, int64_t first,
                     int64_t count, float* out)>
      gather_b;
};

// Immutable. The result has the same bits with any number of threads.
class Gemm {
 public:
  Gemm(GemmShape shape, const Machine& machine);

  int64_t scratch_bytes() const;

  // `scratch` is aligned to 64 bytes.
  void Run(absl::FunctionRef<Product(int64_t index)> product_at,
           std::byte* scratch) const;

 private:
  // A rectangle of one product's C, which one thread computes.
  struct Tile {
    Product product;
    int64_t first_row;
    int64_t end_row;
    int64_t first_column;
    int64_t columns;
  };

  void RunPacked(const Tile& tile, float* scratch) const;
  void RunThin(const Tile& tile, float* scratch) const;
  void RunRowByColumns(const Tile& tile, int64_t row) const;
  void RunRowByRows(const Tile& tile, int64_t row, float* scratch) const;
  void Pack(const Tile& tile, int64_t first, int64_t depth, float* packed,
            float* row_buffer) const;
  const float* RowOfB(const Tile& tile, int64_t row, float* buffer) const;
  float* StartRowOfC(const Tile& tile, int64_t row) const;

  GemmShape shape_;
  Machine machine_;
  bool transposed_;  // One column is computed as one row.
  bool thin_;        // Too few rows to repay packing.
  int64_t block_depth_;
  int64_t tile_rows_;
  int64_t tile_columns_;
  int64_t workers_;
  int64_t worker_floats_;
};

}  // namespace strake::host

#endif  // STRAKE_BACKENDS_HOST_GEMM_H_

// A block of B is packed to fill about half of a core's cache, and strips of A,
// which stay in the first-level cache, sweep across it. Only B is packed, so a
// convolution, whose A is its weights, pays nothing for them, and gathers its B
// straight into the block.
//
// Each worker owns one such block in the scratch, and takes tiles of C from a
// counter. A sum's order depends only on k, never on the tiles.

#include "strake/backends/host/gemm.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

#include "absl/functional/function_ref.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/host/simd.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/parallel_for.h"

namespace strake::host {
namespace {

constexpr int64_t kMaxDepth = 384;
constexpr int64_t kMaxThinColumns = 2048;
// A shallow product writes more than it packs, and is slower in wider tiles.
constexpr int64_t kMaxPackedColumns = 512;
constexpr int64_t kMaxThinRows = 2;
constexpr int64_t kFloatBytes = sizeof(float);
constexpr int64_t kLineFloats = 16;

// Waking a thread costs about this many multiply-adds, and reading a value of B
// as much as using it in this many rows.
constexpr double kWorkerCost = 1 << 20;
constexpr double kReadCostInRows = 16;

int64_t RoundUp(int64_t value, int64_t multiple) {
  return CeilDiv(value, multiple) * multiple;
}

// For a B whose rows are not contiguous. It goes a cache line's depth at a
// time, so that both sides stay in the cache.
void PackColumns(const Matrix& b, int64_t depth, int64_t columns,
                 int64_t panel_columns, float* packed) {
  for (int64_t first = 0; first < columns; first += panel_columns) {
    float* panel = packed + first * depth;
    const int64_t width = std::min(panel_columns, columns - first);
    if (width < panel_columns) std::fill_n(panel, panel_columns * depth, 0);
    for (int64_t top = 0; top < depth; top += kLineFloats) {
      const int64_t bottom = std::min(depth, top + kLineFloats);
      for (int64_t j = 0; j < width; ++j) {
        for (int64_t p = top; p < bottom; ++p) {
          panel[p * panel_columns + j] = *b.At(p, first + j);
        }
      }
    }
  }
}

}  // namespace

Gemm::Gemm(GemmShape shape, const Machine& machine)
    : shape_(std::move(shape)),
      machine_(machine),
      transposed_(shape_.n == 1 && !shape_.gather_b) {
  if (transposed_) std::swap(shape_.m, shape_.n);
  const int64_t m = shape_.m;
  const int64_t n = shape_.n;
  const int64_t k = shape_.k;
  const int64_t panel = machine.simd.panel_columns;
  thin_ = m <= kMaxThinRows;
  block_depth_ = CeilDiv(k, CeilDiv(k, kMaxDepth));
  // A group of rows to gather into, or the packed block and one such row.
  const int64_t scratch_rows = thin_ ? kGroupRows : block_depth_ + 1;

  const double work = static_cast<double>(shape_.count) *
                      static_cast<double>(n) * static_cast<double>(k) *
                      (static_cast<double>(m) + kReadCostInRows);
  workers_ = static_cast<int64_t>(std::clamp<double>(
      work / kWorkerCost, 1, ConcurrencyOf(machine.parallel_for)));

  // Cut each product into a multiple of `parts` tiles. Cutting between rows
  // packs B again, so the columns go first unless they are the shorter side.
  const int64_t parts = CeilDiv(workers_, shape_.count);
  const int64_t widest =
      std::clamp(machine.core_cache_bytes / 2 / (scratch_rows * kFloatBytes),
                 panel, thin_ ? kMaxThinColumns : kMaxPackedColumns);
  int64_t across = CeilDiv(n, widest);
  if (n >= m) across = RoundUp(across, parts);
  tile_columns_ = RoundUp(CeilDiv(n, across), panel);
  across = CeilDiv(n, tile_columns_);
  const int64_t down = across < 4 * parts ? parts / std::gcd(parts, across) : 1;
  tile_rows_ = RoundUp(CeilDiv(m, down), kStripRows);

  worker_floats_ = RoundUp(scratch_rows * tile_columns_, kLineFloats);
}

int64_t Gemm::scratch_bytes() const {
  return workers_ * worker_floats_ * kFloatBytes;
}

void Gemm::Run(absl::FunctionRef<Product(int64_t)> product_at,
               std::byte* scratch) const {
  const int64_t down = CeilDiv(shape_.m, tile_rows_);
  const int64_t across = CeilDiv(shape_.n, tile_columns_);
  std::atomic<int64_t> next = 0;
  RunTasks(machine_.parallel_for, workers_, [&](int64_t worker) {
    float* own = reinterpret_cast<float*>(scratch) + worker * worker_floats_;
    for (int64_t i = next++; i < shape_.count * down * across; i = next++) {
      Product product = product_at(i / (down * across));
      if (transposed_) {
        product = {product.b.Transposed(), product.a.Transposed(),
                   product.addend.Transposed(), product.c};
      }
      const int64_t row = i % down * tile_rows_;
      const int64_t column = i / down % across * tile_columns_;
      const Tile tile = {product, row, std::min(shape_.m, row + tile_rows_),
                         column, std::min(tile_columns_, shape_.n - column)};
      if (thin_) {
        RunThin(tile, own);
      } else {
        RunPacked(tile, own);
      }
    }
  });
}

// Sets the tile's part of a row to the addend's term, or to zero.
float* Gemm::StartRowOfC(const Tile& tile, int64_t row) const {
  const Matrix& addend = tile.product.addend;
  float* c = tile.product.c + row * shape_.n + tile.first_column;
  if (addend.data == nullptr || addend.column_stride == 0) {
    std::fill_n(c, tile.columns,
                addend.data == nullptr ? 0 : shape_.beta * *addend.At(row, 0));
    return c;
  }
  for (int64_t j = 0; j < tile.columns; ++j) {
    c[j] = shape_.beta * *addend.At(row, tile.first_column + j);
  }
  return c;
}

// The tile's part of a row, where it lies or else in `buffer`.
const float* Gemm::RowOfB(const Tile& tile, int64_t row, float* buffer) const {
  const Matrix& b = tile.product.b;
  if (shape_.gather_b) {
    shape_.gather_b(b.data, row, tile.first_column, tile.columns, buffer);
    return buffer;
  }
  if (b.column_stride == 1) return b.At(row, tile.first_column);
  for (int64_t j = 0; j < tile.columns; ++j) {
    buffer[j] = *b.At(row, tile.first_column + j);
  }
  return buffer;
}

void Gemm::Pack(const Tile& tile, int64_t first, int64_t depth, float* packed,
                float* row_buffer) const {
  const int64_t panel = machine_.simd.panel_columns;
  Matrix b = tile.product.b;
  if (!shape_.gather_b && b.column_stride != 1) {
    b.data = b.At(first, tile.first_column);
    PackColumns(b, depth, tile.columns, panel, packed);
    return;
  }
  for (int64_t p = 0; p < depth; ++p) {
    machine_.simd.pack_row(RowOfB(tile, first + p, row_buffer), tile.columns,
                           depth, packed + p * panel);
  }
}

void Gemm::RunPacked(const Tile& tile, float* scratch) const {
  const Matrix& a = tile.product.a;
  const Matrix& addend = tile.product.addend;
  std::array<float, kStripRows * kMaxDepth> a_rows;
  for (int64_t first = 0; first < shape_.k; first += block_depth_) {
    const int64_t depth = std::min(block_depth_, shape_.k - first);
    Pack(tile, first, depth, scratch, scratch + block_depth_ * tile_columns_);
    for (int64_t row = tile.first_row; row < tile.end_row; row += kStripRows) {
      Strip strip = {.a = a.At(row, first),
                     .a_row_stride = a.row_stride,
                     .packed_b = scratch,
                     .c = tile.product.c + row * shape_.n + tile.first_column,
                     .c_row_stride = shape_.n,
                     .rows = std::min(kStripRows, tile.end_row - row),
                     .columns = tile.columns,
                     .depth = depth,
                     .alpha = shape_.alpha,
                     .accumulate = first > 0};
      for (int64_t r = 0;
           first == 0 && addend.data != nullptr && r < strip.rows; ++r) {
        if (addend.column_stride == 0) {
          strip.starts[r] = shape_.beta * *addend.At(row + r, 0);
        } else {
          StartRowOfC(tile, row + r);
          strip.accumulate = true;
        }
      }
      if (a.column_stride != 1) {
        for (int64_t p = 0; p < depth; ++p) {
          for (int64_t r = 0; r < strip.rows; ++r) {
            a_rows[r * kMaxDepth + p] = *a.At(row + r, first + p);
          }
        }
        strip.a = a_rows.data();
        strip.a_row_stride = kMaxDepth;
      }
      machine_.simd.multiply_strip(strip);
    }
  }
}

// Reads B in the order that it is stored in: by columns or by rows.
void Gemm::RunThin(const Tile& tile, float* scratch) const {
  const bool by_columns = !shape_.gather_b && shape_.k > 1 &&
                          tile.product.b.row_stride == 1 &&
                          tile.product.a.column_stride == 1;
  for (int64_t row = tile.first_row; row < tile.end_row; ++row) {
    if (by_columns) {
      RunRowByColumns(tile, row);
    } else {
      RunRowByRows(tile, row, scratch);
    }
  }
}

void Gemm::RunRowByColumns(const Tile& tile, int64_t row) const {
  float* c = StartRowOfC(tile, row);
  std::array<const float*, kGroupRows> columns;
  std::array<float, kGroupRows> dots;
  for (int64_t first = 0; first < tile.columns; first += kGroupRows) {
    // A short group repeats its last column.
    const int64_t size = std::min(kGroupRows, tile.columns - first);
    for (int64_t j = 0; j < kGroupRows; ++j) {
      columns[j] = tile.product.b.At(
          0, tile.first_column + first + std::min(j, size - 1));
    }
    machine_.simd.dot_rows(columns.data(), tile.product.a.At(row, 0), shape_.k,
                           dots.data());
    for (int64_t j = 0; j < size; ++j) c[first + j] += shape_.alpha * dots[j];
  }
}

void Gemm::RunRowByRows(const Tile& tile, int64_t row, float* scratch) const {
  float* c = StartRowOfC(tile, row);
  std::array<const float*, kGroupRows> rows;
  std::array<float, kGroupRows> scales;
  for (int64_t first = 0; first < shape_.k; first += kGroupRows) {
    const int64_t size = std::min(kGroupRows, shape_.k - first);
    for (int64_t p = 0; p < size; ++p) {
      rows[p] = RowOfB(tile, first + p, scratch + p * tile_columns_);
      scales[p] = shape_.alpha * *tile.product.a.At(row, first + p);
    }
    machine_.simd.add_scaled_rows(std::span(rows).first(size), scales.data(), c,
                                  tile.columns);
  }
}

}  // namespace strake::host

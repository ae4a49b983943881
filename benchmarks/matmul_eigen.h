// Eigen's matrix product. It is a library of its own because Eigen chooses its
// instruction set when it is compiled.

#ifndef STRAKE_BENCHMARKS_MATMUL_EIGEN_H_
#define STRAKE_BENCHMARKS_MATMUL_EIGEN_H_

#include <cstdint>

namespace strake {

// Row-major, with `stride` elements from one row to the next.
struct MatrixView {
  float* data;
  int64_t rows;
  int64_t columns;
  int64_t stride;
};

// c = a * b, on the calling thread. Built for this processor.
void MultiplyWithEigen(const MatrixView& a, const MatrixView& b,
                       const MatrixView& c);

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_MATMUL_EIGEN_H_

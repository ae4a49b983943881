#include "strake/benchmarks/matmul_eigen.h"

#include <Eigen/Core>

namespace strake {
namespace {

using Matrix =
    Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixMap = Eigen::Map<Matrix, Eigen::Unaligned, Eigen::OuterStride<>>;

MatrixMap MapOf(const MatrixView& view) {
  return {view.data, view.rows, view.columns,
          Eigen::OuterStride<>(view.stride)};
}

}  // namespace

void MultiplyWithEigen(const MatrixView& a, const MatrixView& b,
                       const MatrixView& c) {
  MapOf(c).noalias() = MapOf(a) * MapOf(b);
}

}  // namespace strake

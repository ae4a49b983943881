// The kernels that work on their operands where they lie. Each requires that
// the shape rules hold and no operand is empty, and that every operand is
// row-major f32 unless it says otherwise.

#ifndef STRAKE_BACKENDS_HOST_DIRECT_KERNELS_H_
#define STRAKE_BACKENDS_HOST_DIRECT_KERNELS_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/kernel.h"

namespace strake::host {

// Add, Sub, Mul, Relu, and Sum of two or more, in any dtype that has a
// RowFunction. The operands are row-major, or LieAlike().
absl::StatusOr<Kernel> MakeElementwise(Arithmetic arithmetic,
                                       const BoundOp& operation,
                                       const Machine& machine);

// Whether all the operands have one layout that has no gaps, and no padding but
// that of ChannelBlocked().
bool LieAlike(const BoundOp& operation);

absl::StatusOr<Kernel> MakeBatchNormalization(const BoundOp& operation,
                                              const Machine& machine);

// MatMul and Gemm.
absl::StatusOr<Kernel> MakeMatMul(const BoundOp& operation,
                                  const Machine& machine);

absl::StatusOr<Kernel> MakeConv(const BoundOp& operation,
                                const Machine& machine);

absl::StatusOr<Kernel> MakeMaxPool(const BoundOp& operation,
                                   const Machine& machine);

// AveragePool and GlobalAveragePool.
absl::StatusOr<Kernel> MakeAveragePool(const BoundOp& operation,
                                       const Machine& machine);

inline float* AsFloats(std::byte* bytes) {
  return reinterpret_cast<float*>(bytes);
}

}  // namespace strake::host

#endif  // STRAKE_BACKENDS_HOST_DIRECT_KERNELS_H_

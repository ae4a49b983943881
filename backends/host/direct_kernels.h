// The kernels that work on their operands where they lie. Each requires that
// the shape rules hold and no operand is empty, and that every operand is
// row-major f32 unless it says otherwise.

#ifndef STRAKE_BACKENDS_HOST_DIRECT_KERNELS_H_
#define STRAKE_BACKENDS_HOST_DIRECT_KERNELS_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/host/simd.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op_geometry.h"

namespace strake::host {

// What a function here returns for operands that it leaves to the reference.
inline absl::Status Declined() { return absl::UnimplementedError("declined"); }

// An element-wise operator, in the types of its `function`. The operands are
// row-major, or LieAlike().
absl::StatusOr<Kernel> MakeElementwise(RowFunction function,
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

absl::StatusOr<Kernel> MakeAveragePool(const BoundOp& operation,
                                       const Machine& machine);

absl::StatusOr<Kernel> MakeConvTranspose(const BoundOp& operation,
                                         const Machine& machine);

// What MakeConv() and MakeMaxPool() try first.
std::optional<Kernel> MakeDepthwiseConv(const ConvGeometry& g,
                                        const Machine& machine);
std::optional<Kernel> MakePlaneMaxPool(const PoolGeometry& g,
                                       const Machine& machine);

// The reductions and the global pools. ArgMax's output is s64.
absl::StatusOr<Kernel> MakeSum(const BoundOp& operation,
                               const Machine& machine);
absl::StatusOr<Kernel> MakeMean(const BoundOp& operation,
                                const Machine& machine);
absl::StatusOr<Kernel> MakeMaximum(const BoundOp& operation,
                                   const Machine& machine);
absl::StatusOr<Kernel> MakeArgMax(const BoundOp& operation,
                                  const Machine& machine);

// Softmax and LogSoftmax.
absl::StatusOr<Kernel> MakeSoftmax(const BoundOp& operation,
                                   const Machine& machine);

absl::StatusOr<Kernel> MakeLayerNormalization(const BoundOp& operation,
                                              const Machine& machine);

absl::StatusOr<Kernel> MakeResize(const BoundOp& operation,
                                  const Machine& machine);

inline constexpr int64_t kFloatBytes = sizeof(float);

inline float* AsFloats(std::byte* bytes) {
  return reinterpret_cast<float*>(bytes);
}

}  // namespace strake::host

#endif  // STRAKE_BACKENDS_HOST_DIRECT_KERNELS_H_

// QuantizeLinear and DequantizeLinear with a `block_size`. Scales and zero
// points are read in each run, so they need not be known.

#ifndef STRAKE_RUNTIME_INTERNAL_PLAN_BLOCKED_QUANTIZATION_H_
#define STRAKE_RUNTIME_INTERNAL_PLAN_BLOCKED_QUANTIZATION_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/program_builder.h"

namespace strake::plan_internal {

struct BlockFactors {
  ValueRef scales = kNone;
  ValueRef zero_points = kNone;  // Optional.
  int64_t axis = 0;
  int64_t block_size = 0;
};

// Both return InvalidArgument unless there is one factor for each block. The
// quotient is rounded to `precision` before it becomes a code.
absl::StatusOr<ValueRef> QuantizeBlocks(ProgramBuilder& builder, ValueRef value,
                                        BlockFactors factors, DType precision,
                                        DType dtype);
absl::StatusOr<ValueRef> DequantizeBlocks(ProgramBuilder& builder,
                                          ValueRef codes,
                                          const BlockFactors& factors,
                                          DType dtype);

}  // namespace strake::plan_internal

#endif  // STRAKE_RUNTIME_INTERNAL_PLAN_BLOCKED_QUANTIZATION_H_

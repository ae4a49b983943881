// Test data on the host, what the reference makes of it, and how close a
// backend must come.

#ifndef STRAKE_BACKENDS_CONFORMANCE_VALUES_H_
#define STRAKE_BACKENDS_CONFORMANCE_VALUES_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"

namespace strake::conformance {

// An operand's elements in row-major order.
struct Values {
  DType dtype = DType::kF32;
  std::vector<ElementBits> elements;

  Values As(DType to) const;
};

// Which floats to make. Integers are always a mix of small and full-width ones.
enum class Data : uint8_t {
  kOrdinary,  // Of either sign, and between 1/16 and 1.
  kNegative,
  kLarge,       // Too large for exp() without subtracting the maximum.
  kCastable,    // With fractions, and in the range of every signed integer.
  kUnsigned,    // Likewise for every unsigned one.
  kInfinities,  // Also zeros, ties and values outside the 8-bit integers.
  kNaNs,        // All of those, and NaN.
};

// Constant inputs do not depend on `seed`.
std::vector<Values> MakeInputs(const BoundOp& op, Data data, uint64_t seed);

// Makes a few of these floats NaN, the first among them.
void SprinkleNaNs(Values& values);

absl::StatusOr<Values> ExpectedOutput(const BoundOp& op,
                                      const std::vector<Values>& inputs);

// A fault that names the first element that is too far off.
absl::Status CompareOutput(const BoundOp& op, const Values& actual,
                           const Values& expected);

}  // namespace strake::conformance

#endif  // STRAKE_BACKENDS_CONFORMANCE_VALUES_H_

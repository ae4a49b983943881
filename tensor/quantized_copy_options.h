// The options of QuantizedCopyPlan, and of a quantised Copy().

#ifndef STRAKE_TENSOR_QUANTIZED_COPY_OPTIONS_H_
#define STRAKE_TENSOR_QUANTIZED_COPY_OPTIONS_H_

#include <cstdint>
#include <string>

#include "strake/tensor/copy_plan.h"

namespace strake {

// Where the destination's scales and zero points or offsets come from. All but
// the first rule write them.
//
// A computed scale has a float type. It is rounded to that type, and kept
// finite, before the codes are found. NaNs do not count. Q is the largest code
// less the base zero point.
enum class ScaleRule : uint8_t {
  // Run() reads them. GGUF blocks compute their own.
  kGiven,
  // max|x| / Q. For a layout with no zero points or offsets.
  kLargestMagnitude,
  // 2^(floor(log2 max|x|) - floor(log2 Q)), as in the MX formats. Likewise.
  kPowerOfTwo,
  // Spreads the codes from the least value to the greatest, which takes offsets
  // or zero points. With zero points that range includes 0, as in ONNX's
  // DynamicQuantizeLinear.
  kMinMax,
  // Moves the source's codes and factors without dequantising, so that no value
  // changes. The groups must be the same, and each of the destination's types
  // must hold all that the source's may. Integer codes shift with the base zero
  // point, so Q4_0 becomes s4.
  kRepack,
};

struct QuantizedCopyOptions {
  ScaleRule scales = ScaleRule::kGiven;

  // Fills the padding of the destination's codes, as a code. That of any other
  // part that is written becomes 0.
  double padding_value = 0;

  CopyCacheSizes cache_sizes;

  // One of CopyPlan::SimdTargets(). Empty chooses the fastest.
  std::string simd_target;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_QUANTIZED_COPY_OPTIONS_H_

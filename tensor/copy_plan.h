// Copies, reorders and converts between two layouts of one shape, in one pass
// over raw memory. Plan once, then run as often as you like.
//
//   // An interleaved 8-bit image becomes normalised f32 planes.
//   CopyOptions options;
//   options.source_scaling = {.scales = {1 / 58.4f, 1 / 57.1f, 1 / 57.4f},
//                             .offsets = {123.7f, 116.3f, 103.5f},
//                             .axis = 1};
//   auto plan = CopyPlan::Create(nhwc_u8, nchw_f32, options);
//   if (!plan.ok()) return plan.status();
//   return plan->Run(image_bytes, input_bytes, &thread_pool);
//
// Numbers:
// - The same type moves bit for bit, unless it is scaled.
// - To a float type: round once, to nearest even. NaN stays NaN, subnormals are
//   kept, and overflow gives infinity. Floats of 4 and 8 bits saturate
//   instead, infinities included; number.h has the edges of f4e2m1 and f8e8m0.
// - To an integer type: round to nearest even and saturate. NaN gives 0.
// - To bool: anything but zero is true.
// - Every SIMD target and thread count gives the same bits, NaN payloads aside,
//   in the default floating-point environment.

#ifndef STRAKE_TENSOR_COPY_PLAN_H_
#define STRAKE_TENSOR_COPY_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/layout.h"

namespace strake {

// In both scaling steps, a list holds one value for the whole tensor, or one
// for each index along `axis`. A negative axis counts from the last, and the
// axis is ignored if both lists hold one value. The arithmetic is in f32,
// without fused multiply-add.

// The first step, (x - offset) * scale: dequantises, or normalises an image.
struct SourceScaling {
  std::vector<float> scales = {1};   // Finite.
  std::vector<float> offsets = {0};  // Finite.
  int axis = 0;
};

// The second step: saturate(round(x / scale) + zero_point) for an integer type,
// and x / scale for any other. A scale of 0 gives the zero point for every x.
struct DestinationScaling {
  std::vector<float> scales = {1};  // Finite.
  // Within the range of an integer type, and 0 for any other.
  std::vector<int32_t> zero_points = {0};
  int axis = 0;
};

// These steer speed only. The defaults suit current servers and desktops.
struct CopyCacheSizes {
  // The largest cache that a core has to itself. Larger copies prefetch.
  int64_t core_bytes = int64_t{1} << 20;
  // The part of the last cache that a copy can count on. Larger copies write
  // past the caches.
  int64_t shared_bytes = int64_t{24} << 20;
};

struct CopyOptions {
  std::optional<SourceScaling> source_scaling;
  std::optional<DestinationScaling> destination_scaling;

  // Fills the padding of a blocked destination. It is converted to the
  // destination's type, but not scaled.
  double padding_value = 0;

  // Four-bit types only: the lowest-addressed element is the high half of the
  // span's first byte, as in a view with an odd start offset.
  bool source_starts_mid_byte = false;
  bool destination_starts_mid_byte = false;

  CopyCacheSizes cache_sizes;

  // One of CopyPlan::SimdTargets(). Empty chooses the fastest.
  std::string simd_target;
};

// Immutable, so threads may share it. Copies of a plan are cheap and share
// their state. A plan that was moved from may only be assigned or destroyed.
class CopyPlan {
 public:
  // Takes under a microsecond for common layouts, and keeps no reference to its
  // arguments. Returns InvalidArgument if the dims differ, a layout is opaque,
  // `to` overlaps itself, or an option breaks its rule above.
  static absl::StatusOr<CopyPlan> Create(const Layout& from, const Layout& to,
                                         const CopyOptions& options = {});

  // Each span begins at the lowest-addressed byte of its layout. That is where
  // element (0, 0, ...) lies unless a stride is negative: dims (3,4) with
  // strides (4,-1) have it three elements into the span. Spans need no
  // alignment, though 64 bytes is fastest, and may be longer than needed.
  //
  // Writes the destination's elements and padding. Gaps between its strides,
  // the other half of a byte included, keep their values. Bytes between the
  // source's elements may be loaded, but never affect the result. Nothing
  // outside source_bytes() and destination_bytes() is touched.
  //
  // Takes no lock and does not allocate. Large copies are split over
  // `parallel_for`; small ones stay on the calling thread.
  //
  // Returns InvalidArgument, and writes nothing, if a span is too short.
  // Requires: no element of the source shares a byte with the destination's
  // elements or padding. Copy() in copy.h lifts that condition.
  absl::Status Run(std::span<const std::byte> from, std::span<std::byte> to,
                   ParallelFor* parallel_for = nullptr) const;

  // The least sizes of Run()'s spans. Both are 0 for an empty tensor.
  int64_t source_bytes() const;
  int64_t destination_bytes() const;

  // The instruction set that Run() uses. Valid while this code is loaded.
  std::string_view simd_target() const;

  // The loops and kernels that Run() uses, in lines for people to read. A stage
  // that works without vectors is marked "scalar".
  std::string Describe() const;

  // The targets that this build has and this machine runs, fastest first.
  // Never empty.
  static std::vector<std::string_view> SimdTargets();

 private:
  struct State;

  explicit CopyPlan(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_COPY_PLAN_H_

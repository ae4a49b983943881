// Dequantises, reorders and quantises in one pass over raw memory. Either side
// may be plain or quantised. Plan once, then run as often as you like.
//
//   // Per-row dynamic int8.
//   auto plan = QuantizedCopyPlan::Create(
//       {f32_rows}, *GroupedLayout(DType::kS8, {rows, length}, {1, length}),
//       {.scales = ScaleRule::kLargestMagnitude});
//   if (!plan.ok()) return plan.status();
//   return plan->Run({input}, {.codes = codes, .scales = scales});
//
// quantized_layout.h defines the value x of a code. The code of a value is
// (x - m) / (s * t) + z, all in f32, converted as in copy_plan.h. For integer
// codes and zero points, the quotient is rounded before z is added. If s * t is
// 0, so is the quotient. GGUF blocks follow ggml's rules instead.
//
// Every SIMD target and thread count gives the same bits, NaN payloads aside.

#ifndef STRAKE_TENSOR_QUANTIZED_COPY_PLAN_H_
#define STRAKE_TENSOR_QUANTIZED_COPY_PLAN_H_

#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/quantized_copy_options.h"  // IWYU pragma: export
#include "strake/tensor/quantized_layout.h"

namespace strake {

// A span of bytes that remembers whether it was const.
class PartBytes {
 public:
  PartBytes() = default;

  template <std::convertible_to<std::span<const std::byte>> Bytes>
  PartBytes(Bytes&& bytes)  // NOLINT(google-explicit-constructor)
      : bytes_(std::forward<Bytes>(bytes)),
        is_writable_(std::convertible_to<Bytes, std::span<std::byte>>) {}

  std::span<const std::byte> bytes() const { return bytes_; }
  bool is_writable() const { return is_writable_; }

 private:
  std::span<const std::byte> bytes_;
  bool is_writable_ = false;
};

// Each span begins at the lowest-addressed byte of its layout, as in
// CopyPlan::Run(), and needs no alignment.
using QuantizedBytes = QuantizedParts<PartBytes>;

// Immutable, so threads may share it. Copies of a plan are cheap and share
// their state. A plan that was moved from may only be assigned or destroyed.
class QuantizedCopyPlan {
 public:
  // Takes microseconds, whatever the number of groups, and keeps no reference
  // to its arguments. Returns what Validate() does; InvalidArgument if the dims
  // differ, a part to be written overlaps itself, or the rule does not suit the
  // layouts; and Unimplemented for blocks that Strake cannot write, or for
  // destination codes that are integers of over 16 bits.
  static absl::StatusOr<QuantizedCopyPlan> Create(
      const QuantizedLayout& from, const QuantizedLayout& to,
      const QuantizedCopyOptions& options = {});

  // Writes the elements and padding of the destination's codes, and of its
  // other parts if the rule says so. Gaps keep their values, so parts may
  // interleave.
  //
  // Does not allocate. Large copies are split over `parallel_for`.
  //
  // Returns InvalidArgument, and writes nothing, if a span is shorter than its
  // layout's byte_size(), one to be written is const, or a tensor scale breaks
  // its rule. Requires: no element that is written shares a byte with an
  // element of another part. Copy() in quantized_tensor.h lifts that for the
  // source.
  absl::Status Run(const QuantizedBytes& from, const QuantizedBytes& to,
                   ParallelFor* parallel_for = nullptr) const;

  const QuantizedLayout& source() const;
  const QuantizedLayout& destination() const;

  // The tiles and stages that Run() uses, for people to read.
  std::string Describe() const;

 private:
  struct State;

  explicit QuantizedCopyPlan(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_QUANTIZED_COPY_PLAN_H_

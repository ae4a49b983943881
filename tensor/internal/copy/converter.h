// Changes the type of contiguous lines of elements, and scales them.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_CONVERTER_H_
#define STRAKE_TENSOR_INTERNAL_COPY_CONVERTER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/nest.h"

namespace strake::copy_internal {

// What a copy does to each number. A step that is absent has no scales. The
// other lists hold one value, or as many as the step has entries.
struct Conversion {
  DType from;
  DType to;
  std::span<const float> source_scales;
  std::span<const float> source_offsets;
  std::span<const float> destination_scales;
  std::span<const int32_t> zero_points;

  bool IsScaled() const {
    return !source_scales.empty() || !destination_scales.empty();
  }
  bool IsIdentity() const { return from == to && !IsScaled(); }
};

// Four-bit elements take a byte each here, and signed ones arrive extended.
class Converter {
 public:
  // Copies the tables.
  Converter(const Kernels& kernels, const Conversion& conversion);

  // Converts `line` for each step of `lines`. The steps of `from` and `to`
  // count bytes, and `line` must be contiguous on both sides. Of `start`, only
  // the places in the tables count.
  void Run(const Loop& line, const Loop& lines, const Offsets& start,
           const Hints& hints, const std::byte* from, std::byte* to) const;

  // Whether Run() can fill its vectors with these.
  bool IsEfficient(const Loop& line, const Loop& lines) const;

  std::string Describe() const;

 private:
  // Runs the one kernel there is, or both by way of the stack.
  void RunKernels(const Loop& line, const Loop& lines, const Offsets& start,
                  const Hints& hints, const std::byte* from,
                  std::byte* to) const;
  // Whether short lines adjoin, and each goes through the same whole tables.
  // They then run as long ones.
  bool Repeats(const Loop& line, const Loop& lines) const;
  void RunRepeating(const Loop& line, const Loop& lines, const Offsets& start,
                    const Hints& hints, const std::byte* from,
                    std::byte* to) const;
  void RunShortLines(const Loop& line, const Loop& lines, const Offsets& start,
                     const std::byte* from, std::byte* to) const;

  DType from_;
  DType to_;
  // At least one is set. With both, f32 passes between them.
  NumberKernel first_ = nullptr;   // Takes the source step.
  NumberKernel second_ = nullptr;  // Takes the destination step.
  bool exact_reciprocals_ = false;
  int64_t source_entries_;
  int64_t destination_entries_;
  // Each goes on cyclically past its entries, for Repeats() and for the vectors
  // that overhang a short line.
  std::vector<float> source_scales_;
  std::vector<float> source_offsets_;
  std::vector<float> destination_scales_;
  std::vector<int32_t> zero_points_;
};

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_CONVERTER_H_

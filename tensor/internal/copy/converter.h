// Changes the type of contiguous lines of elements, and scales them.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_CONVERTER_H_
#define STRAKE_TENSOR_INTERNAL_COPY_CONVERTER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/base/attributes.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/nest.h"

namespace strake::copy_internal {

// What a copy does to each number: all that is known when it is planned.
struct Conversion {
  DType from;
  DType to;
  bool has_source_step = false;
  bool has_destination_step = false;
  bool has_zero_points = false;

  bool IsScaled() const { return has_source_step || has_destination_step; }
  bool IsIdentity() const { return from == to && !IsScaled(); }
};

// The element at place i of its step, as LayoutPair counts, uses
// data[i * stride]. Nothing else is read.
template <typename T>
struct Operand {
  const T* data = nullptr;
  int64_t stride = 0;
};

// The values that a copy is given when it runs. Each is there if the Conversion
// has it; the offsets may be left out of a source step.
struct Factors {
  Operand<float> source_scales;
  Operand<float> source_offsets;
  Operand<float> destination_scales;
  Operand<int32_t> zero_points;
};

class Converter {
 public:
  // A four-bit side that is `unpacked` has a byte for each element, and a
  // signed source arrives extended. Any other starts and ends each line with a
  // byte.
  Converter(const Kernels& kernels, const Conversion& conversion,
            bool from_unpacked, bool to_unpacked);

  // Converts the line loops[0] for each step of the others. The steps count
  // bytes, or half bytes on a four-bit side, and the line must be contiguous on
  // both sides. Of `start`, only the places of the factors count.
  void Run(const std::array<Loop, 4>& loops, const Offsets& start,
           const Factors& factors, const Hints& hints, const std::byte* from,
           std::byte* to) const;

  // Whether TryTransposing() takes tiles of these.
  static bool CanTranspose(const Kernels& kernels, const Conversion& conversion,
                           const Loop& columns, const Loop& rows);

  // Does both the conversion and the transpose of a tile, whose columns and
  // rows come first. If it returns false, the tile is still to do.
  bool TryTransposing(const std::array<Loop, 4>& loops, const Offsets& start,
                      const Factors& factors, const std::byte* from,
                      std::byte* to) const;

  // Whether Run() can fill its vectors with these.
  static bool IsEfficient(const Loop& line, const Loop& lines);

  // Whether one call of a kernel may cover loops[2] as well.
  static bool TakesPlanes(const Conversion& conversion,
                          const std::array<Loop, 4>& loops);

  std::string Describe(const Loop& line, const Loop& lines) const;

 private:
  struct Stage {
    NumberKernel kernel;
    NumberKernel long_kernel;
    Cast cast;

    NumberKernel For(int64_t length) const {
      return length < kLongLineLength ? kernel : long_kernel;
    }
  };

  // This and RunRepeating() change `job`, but not its planes or hints.
  void RunStages(Lines& job, const std::byte* from, std::byte* to) const;
  // The rest are not inlined, so that their buffers take stack only if used.
  ABSL_ATTRIBUTE_NOINLINE void RunInChunks(const Lines& job,
                                           const std::byte* from,
                                           std::byte* to) const;
  // Joins short lines that adjoin and share their factors.
  ABSL_ATTRIBUTE_NOINLINE void RunRepeating(Lines& job, const std::byte* from,
                                            std::byte* to) const;
  // Takes anything, by way of the stack.
  ABSL_ATTRIBUTE_NOINLINE void RunGathered(const Lines& job,
                                           const std::byte* from,
                                           std::byte* to) const;

  const Kernels* kernels_;
  Conversion conversion_;
  // Wide types have a stage of their own, before or after the one that scales.
  std::array<Stage, 3> stages_;
  int stage_count_ = 0;
  int scaling_stage_ = -1;
  int from_bits_;
  int to_bits_;
};

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_CONVERTER_H_

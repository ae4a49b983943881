// Reduces a pair of layouts to nests of loops with constant strides.
//
// Blocks become loops of their own. Where a dim ends inside a block, or the two
// sides' blocks do not line up, an axis is cut into pieces, and there is one
// nest for each combination of pieces. Loops are then sorted by the
// destination's stride and merged where they continue each other, so layouts
// that differ only in their notation give the same nests.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_NEST_H_
#define STRAKE_TENSOR_INTERNAL_COPY_NEST_H_

#include <cstdint>
#include <cstdlib>
#include <limits>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "strake/tensor/layout.h"

namespace strake::copy_internal {

// A place, or a step, in both tensors and in the factors of both scaling steps.
struct Offsets {
  int64_t from = 0;
  int64_t to = 0;
  int64_t source_factor = 0;
  int64_t destination_factor = 0;

  friend bool operator==(const Offsets&, const Offsets&) = default;
  friend Offsets operator+(const Offsets& a, const Offsets& b) {
    return {a.from + b.from, a.to + b.to, a.source_factor + b.source_factor,
            a.destination_factor + b.destination_factor};
  }
  friend Offsets operator*(const Offsets& a, int64_t times) {
    return {a.from * times, a.to * times, a.source_factor * times,
            a.destination_factor * times};
  }
};

struct Loop {
  int64_t count = 1;
  Offsets step;

  // Whether `outer` takes up where this loop ends.
  bool IsContinuedBy(const Loop& outer) const {
    return outer.step == step * count;
  }
};

// Orders loops by how densely they read. Those that never move come last.
inline int64_t SourceDistance(const Loop& loop) {
  return loop.count == 1 || loop.step.from == 0
             ? std::numeric_limits<int64_t>::max()
             : std::abs(loop.step.from);
}

// Every loop at least doubles an element count that fits 63 bits.
inline constexpr int kMaxLoops = 66;

using Loops = absl::InlinedVector<Loop, 6>;

struct Nest {
  Offsets start;
  Loops loops;  // Innermost first; never empty.
  // Elements of padding that directly follow each run of the innermost loop.
  int64_t padding = 0;
  // The whole nest is padding, and has no source.
  bool is_fill = false;

  // Makes `loop` visit the same places from the other end.
  void Reverse(Loop& loop) {
    start = start + loop.step * (loop.count - 1);
    loop.step = loop.step * -1;
  }
};

// Two layouts of the same dims, neither empty nor opaque.
struct LayoutPair {
  const Layout& from;
  const Layout& to;
  Offsets origin;  // Of element (0, 0, ...).
  // For each scaling step, how far each axis moves through its factors. Empty
  // if they are the same everywhere.
  absl::Span<const int64_t> source_factor_strides;
  absl::Span<const int64_t> destination_factor_strides;

  // The places of the factors that `index` along `axis` adds.
  Offsets FactorsAt(int axis, int64_t index) const {
    const auto at = [&](absl::Span<const int64_t> strides) {
      return strides.empty() ? 0 : strides[axis] * index;
    };
    return {0, 0, at(source_factor_strides), at(destination_factor_strides)};
  }
};

inline constexpr int64_t kMaxNests = 1024;

// Calls `use` with nests that write each element and each padding position of
// the destination once. Offsets count elements. Returns false, with no call, if
// that would take more than kMaxNests.
bool ForEachNest(const LayoutPair& layouts, absl::FunctionRef<void(Nest&)> use);

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_NEST_H_

// An operator made ready to run on memory that the host can address. This is
// the arithmetic of both the cpu and the sim backend.

#ifndef STRAKE_BACKENDS_HOST_HOST_KERNEL_H_
#define STRAKE_BACKENDS_HOST_HOST_KERNEL_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op.h"
#include "strake/tensor/layout.h"

namespace strake::host {

inline constexpr int64_t kScratchAlignment = 64;

// The lowest-addressed byte of each input, and then of the output.
using Operands = absl::Span<std::byte* const>;

// Immutable, so threads may run one at once, each with scratch of its own.
struct Kernel {
  // `scratch` needs no alignment. Returns InvalidArgument for an operand that
  // is not aligned to its element, where that matters.
  absl::Status Run(Operands operands, std::byte* scratch) const;

  // For people: which implementation this is.
  std::string description;

  int64_t scratch_bytes = 0;
  std::vector<int64_t> operand_alignments;  // Empty if none matters.

  // Whether the output may be an input that has the same layout.
  bool in_place = false;

  // What Run() calls, with the scratch aligned to kScratchAlignment.
  std::function<absl::Status(Operands, std::byte* scratch)> body;
};

// Takes every operator of op.h, in any layouts that are not opaque. It is
// fastest on row-major f32, and stages other layouts and the 16-bit floats
// through the scratch. Returns what the shape rules do.
absl::StatusOr<Kernel> MakeKernel(const BoundOp& operation,
                                  const Machine& machine);

// Whether it is element-wise, with one dtype throughout, and has vector loops:
// and so runs as fast in blocks of channels as row-major.
bool TakesAnyLayout(const BoundOp& operation, const Machine& machine);

// The dims and dtype of `like`, a rank-4 layout, as "aBcd16b" for a block
// of 16.
absl::StatusOr<Layout> ChannelBlocked(const Layout& like, int64_t block);

}  // namespace strake::host

#endif  // STRAKE_BACKENDS_HOST_HOST_KERNEL_H_

// oneDNN's maximum drops a NaN, and its pooling starts from the lowest finite
// number. So a launch of Relu or MaxPool first looks through its input, and
// gives the rare one that holds such a value to the reference.

#ifndef STRAKE_BACKENDS_ONEDNN_EXACT_MAXIMUM_H_
#define STRAKE_BACKENDS_ONEDNN_EXACT_MAXIMUM_H_

#include <cstddef>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/tensor/layout.h"

namespace strake::onednn {

class ExactMaximum {
 public:
  // `operation` has the layouts of its call, and the primitive is right for
  // values from `least` up. Unimplemented if only oneDNN can read an operand.
  static absl::StatusOr<ExactMaximum> Create(const BoundOp& operation,
                                             float least);

  bool IsNeededFor(const std::byte* input) const;
  absl::Status Run(const std::byte* input, std::byte* output) const;

 private:
  ExactMaximum() = default;

  Op op_;
  Layout input_;
  Layout output_;
  float least_ = 0;
};

}  // namespace strake::onednn

#endif  // STRAKE_BACKENDS_ONEDNN_EXACT_MAXIMUM_H_

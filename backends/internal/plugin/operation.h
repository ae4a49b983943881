#ifndef STRAKE_BACKENDS_INTERNAL_PLUGIN_OPERATION_H_
#define STRAKE_BACKENDS_INTERNAL_PLUGIN_OPERATION_H_

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/tensor/layout.h"

namespace strake::plugin {

// An operator with its operands' layouts, as a plugin sees it.
struct Operation {
  Op op;
  std::vector<Layout> operands;  // The inputs, then the outputs.
  size_t input_count = 0;
  std::set<size_t> constant_inputs;

  absl::Span<const Layout> inputs() const {
    return absl::MakeConstSpan(operands).first(input_count);
  }
  absl::Span<const Layout> outputs() const {
    return absl::MakeConstSpan(operands).subspan(input_count);
  }

  // For the functions of op_geometry.h.
  std::vector<TensorType> input_types() const;

  // Unimplemented if the operator has no shape rules, or else their verdict.
  absl::Status CheckShapes() const;

  // Gives every operand the row-major layout of its dtype and dims.
  absl::Status MakeRowMajor();

  // "Relu: f32[2x3] ab -> f32[2x3] ab".
  std::string ToString() const;
};

}  // namespace strake::plugin

#endif  // STRAKE_BACKENDS_INTERNAL_PLUGIN_OPERATION_H_

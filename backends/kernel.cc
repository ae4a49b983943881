#include "strake/backends/kernel.h"

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/device.h"
#include "strake/backends/op.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake {

std::string BoundOp::ToString() const {
  std::vector<std::string> described;
  described.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    described.push_back(
        absl::StrCat(constant_inputs.contains(i) ? "const " : "", inputs[i]));
  }
  return absl::StrCat(op, "(", absl::StrJoin(described, ", "), ") -> ",
                      absl::StrJoin(outputs, ", "));
}

absl::StatusOr<BoundOp> BindOp(Op op, std::vector<Layout> inputs) {
  std::vector<TensorType> input_types;
  input_types.reserve(inputs.size());
  for (const Layout& input : inputs) {
    input_types.push_back(
        {input.dtype(), {input.dims().begin(), input.dims().end()}});
  }
  STRAKE_ASSIGN_OR_RETURN(const std::vector<TensorType> output_types,
                          InferOutputTypes(op, input_types));
  BoundOp bound = {.op = std::move(op), .inputs = std::move(inputs)};
  for (const TensorType& type : output_types) {
    STRAKE_ASSIGN_OR_RETURN(bound.outputs.emplace_back(),
                            Layout::RowMajor(type.dtype, type.dims));
  }
  return bound;
}

Kernel::Kernel(const Device& device, const KernelSpec& spec,
               KernelTraits traits)
    : device_(device.shared_from_this()),
      name_(spec.kernel_name()),
      op_(spec.op),
      traits_(std::move(traits)) {}

}  // namespace strake

#include "strake/backends/kernel.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/device.h"
#include "strake/backends/op.h"
#include "strake/backends/reference.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

std::vector<TensorType> TypesOf(const std::vector<Layout>& layouts) {
  std::vector<TensorType> types(layouts.size());
  std::ranges::transform(layouts, types.begin(), TypeOf);
  return types;
}

}  // namespace

std::vector<std::reference_wrapper<Layout>> BoundOp::operands() {
  std::vector<std::reference_wrapper<Layout>> all(inputs.begin(), inputs.end());
  all.insert(all.end(), outputs.begin(), outputs.end());
  return all;
}

std::vector<std::reference_wrapper<const Layout>> BoundOp::operands() const {
  const auto all = const_cast<BoundOp*>(this)->operands();
  return {all.begin(), all.end()};
}

std::vector<TensorType> BoundOp::input_types() const { return TypesOf(inputs); }

std::vector<TensorType> BoundOp::output_types() const {
  return TypesOf(outputs);
}

absl::Status BoundOp::CheckShapes() const {
  return CheckOperandTypes(op, input_types(), output_types());
}

absl::Status BoundOp::MakeRowMajor() {
  for (Layout& layout : operands()) {
    STRAKE_ASSIGN_OR_RETURN(layout,
                            Layout::RowMajor(layout.dtype(), layout.dims()));
  }
  return absl::OkStatus();
}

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
  BoundOp bound = {.op = std::move(op), .inputs = std::move(inputs)};
  STRAKE_ASSIGN_OR_RETURN(const std::vector<TensorType> output_types,
                          InferOutputTypes(bound.op, bound.input_types()));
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
      traits_(std::move(traits)) {
  if (op_) op_->subgraph.reset();
}

}  // namespace strake

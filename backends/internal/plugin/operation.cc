#include "strake/backends/internal/plugin/operation.h"

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/reference.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::plugin {
namespace {

std::vector<TensorType> TypesOf(absl::Span<const Layout> layouts) {
  std::vector<TensorType> types;
  types.reserve(layouts.size());
  for (const Layout& layout : layouts) types.push_back(TypeOf(layout));
  return types;
}

}  // namespace

std::vector<TensorType> Operation::input_types() const {
  return TypesOf(inputs());
}

absl::Status Operation::CheckShapes() const {
  return CheckOperandTypes(op, input_types(), TypesOf(outputs()));
}

absl::Status Operation::MakeRowMajor() {
  for (Layout& layout : operands) {
    STRAKE_ASSIGN_OR_RETURN(layout,
                            Layout::RowMajor(layout.dtype(), layout.dims()));
  }
  return absl::OkStatus();
}

std::string Operation::ToString() const {
  return absl::StrCat(op, ": ", absl::StrJoin(inputs(), ", "), " -> ",
                      absl::StrJoin(outputs(), ", "));
}

}  // namespace strake::plugin

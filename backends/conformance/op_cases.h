// The attributes and shapes on which each operator is tried.

#ifndef STRAKE_BACKENDS_CONFORMANCE_OP_CASES_H_
#define STRAKE_BACKENDS_CONFORMANCE_OP_CASES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "strake/backends/backend.h"
#include "strake/backends/conformance/values.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"

namespace strake::conformance {

// What a case is offered in, beyond row-major and the first dtype that is
// taken.
enum class Sweep : uint8_t { kNothing, kDTypes, kLayouts, kDTypesAndLayouts };

struct OpCase {
  std::vector<std::vector<int64_t>> input_dims;
  Op::Attributes attributes;
  Data data = Data::kOrdinary;
  Sweep sweep = Sweep::kNothing;
  std::set<size_t> constant_inputs;
  std::optional<DType> output_dtype;  // For Reorder.
};

// The first is typical. Empty for an operator that is not in op.h's table.
std::vector<OpCase> CasesOf(std::string_view name);

// The case in row-major, once for each dtype that the shape rules allow, the
// commonest first.
std::vector<BoundOp> OffersOf(std::string_view name, const OpCase& op_case);

}  // namespace strake::conformance

#endif  // STRAKE_BACKENDS_CONFORMANCE_OP_CASES_H_

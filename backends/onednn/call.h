// An operator as one call of a oneDNN primitive.

#ifndef STRAKE_BACKENDS_ONEDNN_CALL_H_
#define STRAKE_BACKENDS_ONEDNN_CALL_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "absl/status/statusor.h"
#include "oneapi/dnnl/dnnl.hpp"
#include "strake/backends/onednn/exact_maximum.h"
#include "strake/backends/onednn/format.h"
#include "strake/backends/onednn/fusion.h"
#include "strake/backends/sdk/plugin.h"

namespace strake::onednn {

struct Binding {
  int argument;  // DNNL_ARG_*.
  size_t operand;
  Desc desc;
};

enum class InPlace : uint8_t {
  kNo,
  kYes,
  // oneDNN overwrites only its first source, but the first two bindings may
  // trade places.
  kCommuting,
};

struct Call {
  dnnl::primitive_desc_base primitive;
  std::vector<Binding> bindings;
  InPlace in_place = InPlace::kNo;
  std::optional<ExactMaximum> exact;
  std::optional<Fusion> fusion;

  // Takes the same arguments, and must be run if `primitive` raises FE_INVALID.
  std::optional<dnnl::primitive_desc_base> after_invalid;
};

// Gives `operation` the layouts that the call needs, or returns Unimplemented.
// The same layouts come back if it is asked again. The primitive takes its
// scratchpad from the caller, so threads may run it at once.
absl::StatusOr<Call> PlanCall(const dnnl::engine& engine, BoundOp& operation);

// The arguments that a call takes besides its bindings: a fusion's weights and
// bias, in memory of their own.
using Arguments = std::unordered_map<int, dnnl::memory>;
Arguments BakeConstants(const Call& call, const BoundOp& operation);

}  // namespace strake::onednn

#endif  // STRAKE_BACKENDS_ONEDNN_CALL_H_

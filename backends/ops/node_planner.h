// What an executor offers to OpSchema::lower, while it plans one node. Part of
// op_set.h.

#ifndef STRAKE_BACKENDS_OPS_NODE_PLANNER_H_
#define STRAKE_BACKENDS_OPS_NODE_PLANNER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake {

class NodePlanner {
 public:
  // A tensor of the plan, which has a type and as yet no memory.
  using Value = int32_t;
  using Values = std::vector<Value>;
  static constexpr Value kAbsent = -1;

  virtual const Op& op() const = 0;
  virtual const Values& inputs() const = 0;
  virtual size_t output_count() const = 0;
  virtual TensorType TypeOf(Value value) const = 0;

  // kAbsent for one that the node leaves out.
  Value input(size_t i) const {
    return i < inputs().size() ? inputs()[i] : kAbsent;
  }

  // From that input, whose values must be known by now, or else from the
  // attribute `name`. Empty if there is neither.
  virtual absl::StatusOr<std::optional<Op::Ints>> IntegerList(
      size_t input, std::string_view name, int64_t longest = kMaxRank) = 0;
  virtual absl::StatusOr<std::optional<Op::Reals>> RealList(
      size_t input, std::string_view name) = 0;

  // New values. A view is taken of a row-major copy if the value's own layout
  // cannot express it.
  virtual absl::StatusOr<Value> Scalar(DType dtype, double number) = 0;
  virtual absl::StatusOr<Value> Integers(absl::Span<const int64_t> list) = 0;
  virtual absl::StatusOr<Value> View(
      Value value,
      absl::FunctionRef<absl::StatusOr<Tensor>(const Tensor&)> view) = 0;
  virtual absl::StatusOr<Value> Reshape(Value value,
                                        absl::Span<const int64_t> dims) = 0;
  virtual absl::StatusOr<Value> Concat(const Values& parts, int64_t axis) = 0;
  virtual absl::StatusOr<Value> Gather(Value value, Value indices,
                                       int64_t axis) = 0;

  // A kernel's outputs, or just its first. They are constants if it folds.
  virtual absl::StatusOr<Values> ComputeAll(const Op& op,
                                            const Values& inputs) = 0;
  absl::StatusOr<Value> Compute(const Op& op, const Values& inputs) {
    const absl::StatusOr<Values> outputs = ComputeAll(op, inputs);
    if (!outputs.ok()) return outputs.status();
    return outputs->front();
  }

  // The whole node, for the operators that only an executor can make.
  virtual absl::StatusOr<Values> If() = 0;
  virtual absl::StatusOr<Values> Loop() = 0;
  virtual absl::StatusOr<Value> Quantize() = 0;
  virtual absl::StatusOr<Value> Dequantize() = 0;

 protected:
  ~NodePlanner() = default;
};

// An axis in [-rank, rank), counted from the front; or InvalidArgument.
absl::StatusOr<int> WrapAxis(int64_t axis, size_t rank);

}  // namespace strake

#endif  // STRAKE_BACKENDS_OPS_NODE_PLANNER_H_

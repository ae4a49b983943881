// Gather is a view if it takes one known slice, and otherwise an indexed copy,
// which reads the indices in each run.

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/plan/lowering.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/tensor/indexed_copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {
namespace {

absl::StatusOr<int64_t> WrapIndex(int64_t index, int64_t size) {
  if (index >= -size && index < size) return index < 0 ? index + size : index;
  return Invalid("Gather: index ", index, " is outside an axis of ", size);
}

// Writes each of `indices` to `list`, counted from the front.
absl::Status WrapIndices(const Tensor& indices, int64_t size,
                         std::span<int64_t> list) {
  STRAKE_ASSIGN_OR_RETURN(const HostMapping given, indices.Map(Access::kRead));
  const DType dtype = indices.dtype();
  for (int64_t i = 0; i < std::ssize(list); ++i) {
    STRAKE_ASSIGN_OR_RETURN(
        list[i],
        WrapIndex(ToInt64(dtype, LoadElement(dtype, given.bytes().data(), i)),
                  size));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ValueRef> Lowering::Gather(ValueRef value, ValueRef indices,
                                          int64_t given_axis) {
  const TensorType from = builder_.TypeOf(value);
  const TensorType list = builder_.TypeOf(indices);
  STRAKE_ASSIGN_OR_RETURN(const int axis,
                          WrapAxis(given_axis, from.dims.size()));
  if (list.dtype != DType::kS32 && list.dtype != DType::kS64) {
    return Invalid("Gather: the indices are ", list, ", expected s32 or s64");
  }
  const int64_t size = from.dims[axis];
  const int64_t count = builder_.LayoutOf(indices).element_count();
  std::vector<int64_t> dims = from.dims;
  dims.insert(dims.erase(dims.begin() + axis), list.dims.begin(),
              list.dims.end());

  if (count == 1 && builder_.IsConstant(indices) && BitWidth(from.dtype) >= 8) {
    STRAKE_ASSIGN_OR_RETURN(const std::vector<int64_t> known,
                            KnownIntegers(indices, "the index"));
    STRAKE_ASSIGN_OR_RETURN(const int64_t index, WrapIndex(known[0], size));
    STRAKE_ASSIGN_OR_RETURN(value,
                            builder_.View(value, [&](const Tensor& whole) {
                              return whole.Slice(axis, index, index + 1);
                            }));
    return builder_.Reshape(value, dims);
  }

  TensorType to = from;
  to.dims[axis] = count;
  STRAKE_ASSIGN_OR_RETURN(const Layout source,
                          Layout::RowMajor(from.dtype, from.dims));
  STRAKE_ASSIGN_OR_RETURN(const Layout target,
                          Layout::RowMajor(to.dtype, to.dims));
  STRAKE_ASSIGN_OR_RETURN(
      const IndexedCopyPlan plan,
      IndexedCopyPlan::Create(source, target, IndexedAxis::Gather(axis)));
  // The second output is room for the wrapped indices.
  const auto routine =
      [plan, size, count,
       threads = builder_.program().options.parallel_for.get()](
          absl::Span<const Tensor* const> operands) -> absl::Status {
    STRAKE_ASSIGN_OR_RETURN(const HostMapping data,
                            operands[0]->Map(Access::kRead));
    STRAKE_ASSIGN_OR_RETURN(const HostMapping result,
                            operands[2]->Map(Access::kWrite));
    STRAKE_ASSIGN_OR_RETURN(const HostMapping room,
                            operands[3]->Map(Access::kWrite));
    const std::span<int64_t> wrapped(
        reinterpret_cast<int64_t*>(room.mutable_bytes().data()), count);
    STRAKE_RETURN_IF_ERROR(WrapIndices(*operands[1], size, wrapped));
    return plan.Run(data.bytes(), result.mutable_bytes(), {.from = wrapped},
                    threads);
  };
  STRAKE_ASSIGN_OR_RETURN(
      const ValueRefs outputs,
      builder_.Call(routine, {value, indices}, {to, {DType::kS64, {count}}}));
  return builder_.Reshape(outputs[0], dims);
}

}  // namespace strake::plan_internal

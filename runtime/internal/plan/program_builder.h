// Appends values and steps to a program, and gets a value into the layout and
// space that its reader wants. A copy or a Reorder to a constant is run at
// once, and leaves no step.

#ifndef STRAKE_RUNTIME_INTERNAL_PLAN_PROGRAM_BUILDER_H_
#define STRAKE_RUNTIME_INTERNAL_PLAN_PROGRAM_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/plan_step.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/layout_manager.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {

enum class Storage : uint8_t { kActivation, kConstant };

// What new steps and values are for. The text outlives the builder.
struct Origin {
  std::string_view op;
  std::string_view name;
  InputSet sources = kNoInputs;
};

// ResourceExhausted, naming the limit, unless `more` bytes fit beside the
// constants.
absl::Status CheckByteLimit(const Program& program, int64_t more);

class ProgramBuilder {
 public:
  using ViewFunction = absl::FunctionRef<absl::StatusOr<Tensor>(const Tensor&)>;

  // `program` has its options, and nothing else yet.
  explicit ProgramBuilder(Program& program);

  Program& program() const { return program_; }
  Origin& origin() { return origin_; }

  const Layout& LayoutOf(ValueRef value) const {
    return program_.LayoutOf(value);
  }
  absl::Span<const int64_t> DimsOf(ValueRef value) const {
    return LayoutOf(value).dims();
  }
  DType DTypeOf(ValueRef value) const { return program_.values[value].dtype; }
  TensorType TypeOf(ValueRef value) const;
  bool IsConstant(ValueRef value) const;

  // kConstant if all of `values` are.
  Storage StorageOf(absl::Span<const ValueRef> values) const;

  // A constant's own tensor. For any other value, one with no memory behind it.
  absl::StatusOr<Tensor> TensorOf(ValueRef value) const;

  // Requires: `tensor` is in host memory.
  absl::StatusOr<ValueRef> AddConstant(const Tensor& tensor);

  // Values with a block of their own, and no content yet.
  absl::StatusOr<ValueRef> NewValue(const Layout& layout, DType dtype,
                                    int space, Storage storage);
  absl::StatusOr<ValueRef> NewHostValue(const TensorType& type,
                                        Storage storage);
  ValueRef NewOpenValue(DType dtype, InputSet sources);

  // What `view` makes of `value`, or of a row-major copy if it has to.
  absl::StatusOr<ValueRef> View(ValueRef value, ViewFunction view);
  absl::StatusOr<ValueRef> Reshape(ValueRef value,
                                   absl::Span<const int64_t> dims);

  // `value` itself if it is as wanted, or an earlier conversion if there is
  // one.
  absl::StatusOr<ValueRef> ForBackend(ValueRef value, const Layout& layout,
                                      int backend);
  absl::StatusOr<ValueRef> ToHostRowMajor(ValueRef value);
  // Requires: `layout` is not opaque.
  absl::StatusOr<ValueRef> ToSpace(ValueRef value, const Layout& layout,
                                   int space) {
    return Convert(value, layout, space, kNone);
  }

  // Requires: the host can map `to`, and it is not opaque.
  absl::Status CopyInto(ValueRef from, ValueRef to,
                        StepKind kind = StepKind::kCopy,
                        const CopyOptions* scaling = nullptr);

  // Runs `kernel` on inputs that are as it wants them, and returns its outputs,
  // which the graph sees as `output_types`.
  absl::StatusOr<ValueRefs> Launch(StepKind kind, int backend,
                                   std::shared_ptr<const Kernel> kernel,
                                   ValueRefs inputs,
                                   absl::Span<const TensorType> output_types);

  // The same for a routine, on any inputs. It is run at once on constants.
  absl::StatusOr<ValueRefs> Call(Routine routine, ValueRefs inputs,
                                 absl::Span<const TensorType> output_types);

  // The reference is valid until the next step is added.
  Step& AddStep(StepKind kind, ValueRefs inputs, ValueRefs outputs);

  // A body may not run, so what it converts must be forgotten at its end.
  size_t ConversionCount() const { return conversion_log_.size(); }
  void ForgetConversionsSince(size_t count);

 private:
  using ConversionKey = std::tuple<ValueRef, LayoutId, int>;

  void Remember(const ConversionKey& key, ValueRef converted);
  int SpaceOf(ValueRef value) const { return program_.SpaceOf(value); }
  bool IsMappable(int space) const;
  absl::StatusOr<ValueRef> AddValue(int block, const Layout& layout,
                                    int64_t byte_offset, DType dtype);
  absl::StatusOr<ValueRef> Convert(ValueRef value, const Layout& layout,
                                   int space, int backend);
  absl::StatusOr<ValueRef> Permute(ValueRef value, const Layout& layout,
                                   int space);
  absl::StatusOr<ValueRef> ToRowMajor(ValueRef value);
  // kNone if the value's device cannot do it by itself.
  absl::StatusOr<ValueRef> PermuteOnDevice(ValueRef value,
                                           const Layout& layout);
  absl::StatusOr<ValueRef> Transfer(ValueRef value, int space);
  absl::StatusOr<ValueRef> Reorder(ValueRef value, const Layout& layout,
                                   int backend);
  absl::StatusOr<ValueRef> WithoutOpaqueLayout(ValueRef value);
  absl::StatusOr<ValueRef> Mappable(ValueRef value);
  absl::Status AddCopy(ValueRef from, ValueRef to, StepKind kind,
                       const CopyOptions* scaling);
  int QueueOfCopy(ValueRef from, ValueRef to) const;
  absl::Status RunNow(int backend, const std::shared_ptr<const Kernel>& kernel,
                      ValueRef from, ValueRef to);

  Program& program_;
  Origin origin_;
  std::shared_ptr<MemorySpace> no_memory_;
  std::map<ConversionKey, ValueRef> conversions_;
  std::vector<ConversionKey> conversion_log_;  // Constants aside.
};

}  // namespace strake::plan_internal

#endif  // STRAKE_RUNTIME_INTERNAL_PLAN_PROGRAM_BUILDER_H_

// The route from one layout and space to another. At its longest: the owner's
// Reorder out of an opaque layout, a download, a Permute, an upload, and the
// reader's Reorder into its own. Memory that the host cannot map is moved as
// plain bytes, through a planned block, so that a run needs no staging.
//
// Within one device's memory, its Reorder or else its DMA engine does the work.

#include <cstddef>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/plan/placement.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/program_builder.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/runtime/plan_step.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/layout_manager.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {

bool ProgramBuilder::IsMappable(int space) const {
  return program_.spaces[space]->kind() != MemoryKind::kDevice;
}

absl::StatusOr<ValueRef> ProgramBuilder::ForBackend(ValueRef value,
                                                    const Layout& layout,
                                                    int backend) {
  return Convert(value, layout, program_.space_of_backend[backend], backend);
}

absl::StatusOr<ValueRef> ProgramBuilder::ToHostRowMajor(ValueRef value) {
  STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                          Layout::RowMajor(DTypeOf(value), DimsOf(value)));
  return Convert(value, layout, kHostSpace, kNone);
}

absl::StatusOr<ValueRef> ProgramBuilder::Convert(ValueRef value,
                                                 const Layout& layout,
                                                 int space, int backend) {
  STRAKE_ASSIGN_OR_RETURN(const LayoutId id, program_.layouts.Intern(layout));
  if (program_.values[value].layout == id && SpaceOf(value) == space) {
    return value;
  }
  const ConversionKey key = {value, id, space};
  if (const auto known = conversions_.find(key); known != conversions_.end()) {
    return known->second;
  }
  STRAKE_ASSIGN_OR_RETURN(const ValueRef converted,
                          layout.is_opaque() ? Reorder(value, layout, backend)
                                             : Permute(value, layout, space));
  Remember(key, converted);
  return converted;
}

void ProgramBuilder::Remember(const ConversionKey& key, ValueRef converted) {
  conversions_[key] = converted;
  if (!IsConstant(converted)) conversion_log_.push_back(key);
}

// In the dtype that it is stored in, and on its device if that can do it.
absl::StatusOr<ValueRef> ProgramBuilder::ToRowMajor(ValueRef value) {
  STRAKE_ASSIGN_OR_RETURN(
      const Layout layout,
      Layout::RowMajor(LayoutOf(value).dtype(), DimsOf(value)));
  STRAKE_ASSIGN_OR_RETURN(const LayoutId id, program_.layouts.Intern(layout));
  const ConversionKey key = {value, id, SpaceOf(value)};
  if (program_.values[value].layout == id || LayoutOf(value).is_opaque() ||
      conversions_.contains(key)) {
    return ToSpace(value, layout, SpaceOf(value));
  }
  STRAKE_ASSIGN_OR_RETURN(const ValueRef permuted,
                          PermuteOnDevice(value, layout));
  if (permuted == kNone) return ToSpace(value, layout, kHostSpace);
  Remember(key, permuted);
  return permuted;
}

absl::StatusOr<ValueRef> ProgramBuilder::PermuteOnDevice(ValueRef value,
                                                         const Layout& layout) {
  const int backend = program_.backend_of_space[SpaceOf(value)];
  if (backend == kNone || IsConstant(value)) return kNone;
  KernelProvider& provider = *program_.options.backends[backend].kernels;
  const BoundOp reorder = {Op("Reorder"), {LayoutOf(value)}, {layout}};
  const absl::StatusOr<BoundOp> chosen =
      provider.device()->ChooseLayouts(reorder);
  if (chosen.ok() && *chosen == reorder) {
    STRAKE_ASSIGN_OR_RETURN(auto kernel, provider.Get({.op = reorder}));
    STRAKE_ASSIGN_OR_RETURN(
        const ValueRefs outputs,
        Launch(StepKind::kReorder, backend, std::move(kernel), {value},
               {TypeOf(value)}));
    return outputs[0];
  }
  STRAKE_ASSIGN_OR_RETURN(
      const ValueRef permuted,
      NewValue(layout, DTypeOf(value), SpaceOf(value), Storage::kActivation));
  if (QueueOfCopy(value, permuted) == kNone) return kNone;
  STRAKE_RETURN_IF_ERROR(AddCopy(value, permuted, StepKind::kPermute, nullptr));
  return permuted;
}

void ProgramBuilder::ForgetConversionsSince(size_t count) {
  for (; conversion_log_.size() > count; conversion_log_.pop_back()) {
    conversions_.erase(conversion_log_.back());
  }
}

// To a layout that is not opaque.
absl::StatusOr<ValueRef> ProgramBuilder::Permute(ValueRef value,
                                                 const Layout& layout,
                                                 int space) {
  STRAKE_ASSIGN_OR_RETURN(value, WithoutOpaqueLayout(value));
  if (LayoutOf(value) == layout && SpaceOf(value) == space) return value;
  if (SpaceOf(value) == space) {
    STRAKE_ASSIGN_OR_RETURN(const ValueRef permuted,
                            PermuteOnDevice(value, layout));
    if (permuted != kNone) return permuted;
  }
  STRAKE_ASSIGN_OR_RETURN(value, Mappable(value));
  if (LayoutOf(value) != layout) {
    STRAKE_ASSIGN_OR_RETURN(
        const ValueRef permuted,
        NewValue(layout, DTypeOf(value), IsMappable(space) ? space : kHostSpace,
                 StorageOf({value})));
    STRAKE_RETURN_IF_ERROR(
        AddCopy(value, permuted, StepKind::kPermute, nullptr));
    value = permuted;
  }
  return SpaceOf(value) == space ? value : Transfer(value, space);
}

// The same layout in another space.
absl::StatusOr<ValueRef> ProgramBuilder::Transfer(ValueRef value, int space) {
  const Layout& layout = LayoutOf(value);
  STRAKE_ASSIGN_OR_RETURN(
      const ValueRef moved,
      NewValue(layout, DTypeOf(value), space, StorageOf({value})));
  ValueRef from = value;
  ValueRef to = moved;
  if (!layout.is_dense() || layout.has_padding()) {
    const auto as_bytes = [](const Tensor& tensor) -> absl::StatusOr<Tensor> {
      const ByteRange range = tensor.byte_range();
      STRAKE_ASSIGN_OR_RETURN(Layout bytes,
                              Layout::RowMajor(DType::kU8, {range.size}));
      return Tensor::Create(tensor.buffer(), std::move(bytes), range.offset);
    };
    STRAKE_ASSIGN_OR_RETURN(from, View(from, as_bytes));
    STRAKE_ASSIGN_OR_RETURN(to, View(to, as_bytes));
  }
  STRAKE_RETURN_IF_ERROR(AddCopy(from, to, StepKind::kPermute, nullptr));
  return moved;
}

// One of the two layouts is an opaque one of `backend`. The backend may choose
// the other.
absl::StatusOr<ValueRef> ProgramBuilder::Reorder(ValueRef value,
                                                 const Layout& layout,
                                                 int backend) {
  KernelProvider& provider = *program_.options.backends[backend].kernels;
  const auto choose = [&](const Layout& from) -> absl::StatusOr<BoundOp> {
    STRAKE_ASSIGN_OR_RETURN(
        BoundOp chosen,
        provider.device()->ChooseLayouts({Op("Reorder"), {from}, {layout}}));
    const Layout& input = chosen.inputs[0];
    const Layout& output = chosen.outputs[0];
    if ((input == from || !input.is_opaque()) &&
        (layout.is_opaque() ? output == layout : !output.is_opaque()) &&
        input.dtype() == from.dtype() && output.dtype() == layout.dtype()) {
      return chosen;
    }
    return absl::UnimplementedError(
        absl::StrCat(provider.device()->info().backend, " cannot reorder ",
                     from, " to ", layout));
  };
  const Layout& present = LayoutOf(value);
  const bool is_own =
      program_.blocks[program_.values[value].block].owner == backend;
  absl::StatusOr<BoundOp> bound = absl::UnimplementedError("");
  if (present.is_opaque() ? is_own : present.is_dense()) {
    bound = choose(present);
  }
  if (layout.is_opaque() && absl::IsUnimplemented(bound.status())) {
    STRAKE_ASSIGN_OR_RETURN(const Layout row_major,
                            Layout::RowMajor(layout.dtype(), layout.dims()));
    bound = choose(row_major);
  }
  STRAKE_RETURN_IF_ERROR(bound.status());
  if (!layout.is_opaque() && bound->inputs[0] != present) {
    return absl::UnimplementedError(absl::StrCat(
        provider.device()->info().backend, " cannot reorder its ", present));
  }
  STRAKE_ASSIGN_OR_RETURN(const ValueRef input,
                          ForBackend(value, bound->inputs[0], backend));
  STRAKE_ASSIGN_OR_RETURN(std::shared_ptr<const Kernel> kernel,
                          provider.Get({.op = *std::move(bound)}));
  STRAKE_ASSIGN_OR_RETURN(const ValueRefs outputs,
                          Launch(StepKind::kReorder, backend, std::move(kernel),
                                 {input}, {TypeOf(value)}));
  return outputs[0];
}

absl::StatusOr<ValueRef> ProgramBuilder::WithoutOpaqueLayout(ValueRef value) {
  const Layout& layout = LayoutOf(value);
  if (!layout.is_opaque()) return value;
  STRAKE_ASSIGN_OR_RETURN(const Layout row_major,
                          Layout::RowMajor(layout.dtype(), layout.dims()));
  return Reorder(value, row_major,
                 program_.blocks[program_.values[value].block].owner);
}

// Requires: the layout is not opaque.
absl::StatusOr<ValueRef> ProgramBuilder::Mappable(ValueRef value) {
  return IsMappable(SpaceOf(value)) ? value : Transfer(value, kHostSpace);
}

absl::Status ProgramBuilder::CopyInto(ValueRef from, ValueRef to, StepKind kind,
                                      const CopyOptions* scaling) {
  if (LayoutOf(from).is_opaque() || !IsMappable(SpaceOf(from))) {
    STRAKE_ASSIGN_OR_RETURN(from, ToHostRowMajor(from));
  }
  return AddCopy(from, to, kind, scaling);
}

absl::Status ProgramBuilder::AddCopy(ValueRef from, ValueRef to, StepKind kind,
                                     const CopyOptions* scaling) {
  const CopyOptions options = scaling != nullptr ? *scaling : CopyOptions();
  if (IsConstant(to)) {
    STRAKE_ASSIGN_OR_RETURN(const Tensor source, TensorOf(from));
    STRAKE_ASSIGN_OR_RETURN(const Tensor target, TensorOf(to));
    return Copy(source, target, options,
                {.parallel_for = program_.options.parallel_for.get(),
                 .observer = program_.options.observer.get()});
  }
  STRAKE_RETURN_IF_ERROR(
      CopyPlan::Create(LayoutOf(from), LayoutOf(to), options).status());
  Step& step = AddStep(kind, {from}, {to});
  if (scaling != nullptr) {
    step.scaling = std::make_unique<CopyOptions>(options);
    return absl::OkStatus();
  }
  step.backend = QueueOfCopy(from, to);
  if (step.backend != kNone && kind == StepKind::kPermute &&
      SpaceOf(from) != SpaceOf(to)) {
    step.op = SpaceOf(to) == kHostSpace ? "Download" : "Upload";
  }
  return absl::OkStatus();
}

// The backend whose engine can do the copy with no staging, or kNone.
int ProgramBuilder::QueueOfCopy(ValueRef from, ValueRef to) const {
  const int source = SpaceOf(from);
  const int target = SpaceOf(to);
  const int backend =
      program_.backend_of_space[target == kHostSpace ? source : target];
  const bool is_plain_transfer =
      (source == kHostSpace || target == kHostSpace) &&
      LayoutOf(from) == LayoutOf(to) && LayoutOf(to).is_dense() &&
      !LayoutOf(to).has_padding();
  if (backend == kNone || (source != target && !is_plain_transfer))
    return kNone;
  const absl::StatusOr<Tensor> a = TensorOf(from);
  const absl::StatusOr<Tensor> b = TensorOf(to);
  return a.ok() && b.ok() && EngineTakes(program_.DeviceOf(backend), *a, *b)
             ? backend
             : kNone;
}

}  // namespace strake::plan_internal

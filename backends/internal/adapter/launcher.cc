#include "strake/backends/internal/adapter/launcher.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/argument.h"
#include "strake/backends/device.h"
#include "strake/backends/internal/adapter/abi_values.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/internal/adapter/plugin_error.h"
#include "strake/backends/internal/adapter/plugin_table.h"
#include "strake/backends/kernel.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::adapter {
namespace {

constexpr int64_t kUnitStride = 1;

// Out of line, so that building a message costs a good launch nothing.
template <typename... Parts>
[[gnu::cold, gnu::noinline]] absl::Status Refuse(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

[[gnu::cold, gnu::noinline]] absl::Status AboutArgument(
    const absl::Status& status, const Kernel& kernel, size_t index) {
  return WithContext(status, absl::StrCat(kernel.name(), ": argument ", index));
}

StrakeArgument DescribeValue(const Argument& argument) {
  const bool is_scalar = argument.kind() == Argument::Kind::kScalar;
  return {
      .struct_size = sizeof(StrakeArgument),
      .kind = is_scalar ? STRAKE_ARGUMENT_SCALAR : STRAKE_ARGUMENT_LOCAL,
      .value = is_scalar ? argument.value() : nullptr,
      .value_size = argument.value_size(),
      .dtype = static_cast<int32_t>(argument.dtype().value_or(DType{})),
  };
}

}  // namespace

Launcher::Launcher(const Device& device, const DeviceEntries& entries,
                   void* queue)
    : device_(device),
      entries_(entries),
      queue_(queue),
      memory_(device.memory().get()),
      uses_host_memory_(memory_->kind() == MemoryKind::kHost) {}

void Launcher::Grow(size_t slot_count) {
  slots_.resize(slot_count);
  pointers_.clear();
  for (const Slot& slot : slots_) pointers_.push_back(&slot.argument);
  accesses_.reserve(slot_count);
}

inline absl::Status Launcher::DescribeBuffer(const Argument& argument,
                                             Slot& slot) const {
  const Buffer& buffer = argument.buffer();
  if (buffer.space().get() != memory_) {
    STRAKE_RETURN_IF_ERROR(device_.CheckMemory(buffer));
  }
  slot.argument = {
      .struct_size = sizeof(StrakeArgument),
      .kind = STRAKE_ARGUMENT_BUFFER,
      .access = static_cast<uint32_t>(argument.access()),
      .buffer = buffer.handle(),
      .byte_offset = buffer.handle_offset(),
      .layout = &slot.layout,
  };
  const Tensor* tensor = argument.tensor();
  if (tensor == nullptr) {
    slot.byte_size = buffer.byte_size();
    slot.layout = {.struct_size = sizeof(StrakeLayout),
                   .kind = STRAKE_LAYOUT_ROW_MAJOR,
                   .dtype = STRAKE_DTYPE_U8,
                   .rank = 1,
                   .dims = &slot.byte_size,
                   .strides = &kUnitStride,
                   .byte_size = slot.byte_size};
    return absl::OkStatus();
  }

  const Layout& layout = tensor->layout();
  if (layout.is_opaque() && layout.opaque_owner() != device_.info().backend) {
    return Refuse("its format belongs to ", layout.opaque_owner(), ", not ",
                  device_.info().backend);
  }
  STRAKE_RETURN_IF_ERROR(CheckKnown(layout.dtype(), *entries_.plugin));
  slot.layout = ToAbi(layout);
  slot.argument.byte_offset += tensor->byte_offset();
  const uintptr_t start =
      (uses_host_memory_ ? reinterpret_cast<uintptr_t>(slot.argument.buffer)
                         : 0) +
      static_cast<uintptr_t>(slot.argument.byte_offset);
  const auto alignment_mask =
      static_cast<uintptr_t>(BitWidth(layout.dtype()) - 1) / 8;
  if ((tensor->starts_mid_byte() || (start & alignment_mask) != 0) &&
      !layout.empty()) {
    return Refuse("its first element is not aligned for ", layout.dtype());
  }
  return absl::OkStatus();
}

absl::Status Launcher::BindBuffer(const Argument& argument, Slot& slot,
                                  QueuePosition position,
                                  std::span<const QueuePosition> after) {
  STRAKE_RETURN_IF_ERROR(DescribeBuffer(argument, slot));
  absl::StatusOr<DeviceAccess> access = argument.buffer().BeginDeviceAccess(
      argument.access(), argument.byte_range(), position, after);
  if (!access.ok()) return std::move(access).status();
  accesses_.push_back(*std::move(access));
  return absl::OkStatus();
}

absl::Status Launcher::Launch(const Kernel& kernel,
                              absl::Span<const Argument> arguments,
                              const LaunchOptions& options,
                              QueuePosition position,
                              std::span<const QueuePosition> after,
                              void*& event) {
  const size_t count = arguments.size();
  if (pointers_.size() <= count) Grow(count + 1);  // The last is the scratch.
  for (size_t i = 0; i < count; ++i) {
    if (arguments[i].kind() != Argument::Kind::kBuffer) {
      STRAKE_RETURN_IF_ERROR(CheckKnown(
          arguments[i].dtype().value_or(DType::kU8), *entries_.plugin));
      slots_[i].argument = DescribeValue(arguments[i]);
    } else if (const absl::Status bound =
                   BindBuffer(arguments[i], slots_[i], position, after);
               !bound.ok()) {
      return AboutArgument(bound, kernel, i);
    }
  }
  const bool needs_scratch = kernel.traits().scratch_bytes > 0;
  if (needs_scratch) {
    if (const absl::Status bound = BindBuffer(Argument::InOut(*options.scratch),
                                              slots_[count], position, after);
        !bound.ok()) {
      return WithContext(bound, absl::StrCat(kernel.name(), ": the scratch"));
    }
  }

  const StrakeLaunch launch = {
      .struct_size = sizeof(StrakeLaunch),
      .kernel = static_cast<const PluginKernel&>(kernel).handle(),
      .queue = queue_,
      .argument_count = count,
      .arguments = pointers_.data(),
      .scratch = needs_scratch ? pointers_[count] : nullptr,
      .work_rank = options.work_size.size(),
      .work_size = options.work_size.data(),
      .group_size =
          options.group_size.empty() ? nullptr : options.group_size.data(),
  };
  PluginError error;
  return error.ToStatus(
      entries_.plugin->launch(entries_.handle, &launch, &event, &error),
      kernel.name());
}

}  // namespace strake::adapter

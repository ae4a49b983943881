// The checks of a launch that hold for every backend.

#include "strake/backends/queue.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/argument.h"
#include "strake/backends/device.h"
#include "strake/backends/kernel.h"
#include "strake/platform/observer.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"

namespace strake {
namespace {

// Out of line, so that building a message costs a good launch nothing.
template <typename... Parts>
[[gnu::cold, gnu::noinline]] absl::Status Refuse(const Kernel& kernel,
                                                 const Parts&... parts) {
  return absl::InvalidArgumentError(
      absl::StrCat(kernel.name(), ": ", parts...));
}

// Where an argument's bytes lie. Host memory goes by address, since the same
// bytes may have been wrapped twice; any other goes by allocation.
struct Place {
  explicit Place(const Argument& argument) : buffer(argument.buffer()) {
    const MemorySpace* space = buffer.space().get();
    on_host = space != nullptr && space->kind() == MemoryKind::kHost;
    const ByteRange range = argument.byte_range();
    begin = (on_host ? reinterpret_cast<uintptr_t>(buffer.handle()) : 0) +
            static_cast<uint64_t>(buffer.handle_offset() + range.offset);
    end = begin + static_cast<uint64_t>(range.size);
  }

  bool Overlaps(const Place& other) const {
    return std::max(begin, other.begin) < std::min(end, other.end) &&
           ((on_host && other.on_host) ||
            buffer.SharesAllocationWith(other.buffer));
  }

  const Buffer& buffer;
  bool on_host;
  uint64_t begin;
  uint64_t end;
};

absl::Status CheckOperands(const Kernel& kernel, const BoundOp& op,
                           absl::Span<const Argument> arguments) {
  const size_t input_count = op.inputs.size();
  if (arguments.size() != input_count + op.outputs.size()) {
    return Refuse(kernel, "got ", arguments.size(), " arguments, expected ",
                  input_count + op.outputs.size(),
                  ": the inputs and then the outputs");
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    const bool is_input = i < input_count;
    const Layout& wanted =
        is_input ? op.inputs[i] : op.outputs[i - input_count];
    if (argument.tensor() == nullptr) {
      return Refuse(kernel, "argument ", i, " is no tensor, expected ", wanted);
    }
    if (argument.tensor()->layout() != wanted) {
      return Refuse(kernel, "argument ", i, " is ", argument.tensor()->layout(),
                    ", expected ", wanted);
    }
    if (argument.access() == (is_input ? Access::kWrite : Access::kRead)) {
      return Refuse(kernel, "argument ", i,
                    is_input ? " is an input, but was passed with Out()"
                             : " is an output, but was passed with In()");
    }
    if (is_input) continue;
    const Place output(argument);
    for (size_t other = 0; other < i; ++other) {
      const Place place(arguments[other]);
      if (!output.Overlaps(place)) continue;
      if (!kernel.traits().in_place || other >= input_count ||
          place.begin != output.begin || op.inputs[other] != wanted) {
        return Refuse(kernel, "argument ", i,
                      " is an output, and overlaps argument ", other);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status CheckScratch(const Kernel& kernel, const Buffer* scratch,
                          absl::Span<const Argument> arguments) {
  const int64_t needed = kernel.traits().scratch_bytes;
  if (scratch == nullptr || scratch->byte_size() < needed) {
    return Refuse(kernel, "got ", scratch == nullptr ? 0 : scratch->byte_size(),
                  " bytes of scratch, expected at least ", needed);
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].kind() == Argument::Kind::kBuffer &&
        Place(Argument::InOut(*scratch)).Overlaps(Place(arguments[i]))) {
      return Refuse(kernel, "the scratch overlaps argument ", i);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckWorkSize(const Kernel& kernel, const LaunchOptions& options) {
  if (kernel.op()) return Refuse(kernel, "an operator takes no work size");
  if (!options.group_size.empty() &&
      options.group_size.size() != options.work_size.size()) {
    return Refuse(kernel, "the group size has ", options.group_size.size(),
                  " axes, expected the work size's ", options.work_size.size());
  }
  for (const int64_t items : options.work_size) {
    if (items < 0) {
      return Refuse(kernel, "a work size is ", items, ", expected at least 0");
    }
  }
  for (const int64_t items : options.group_size) {
    if (items < 1) {
      return Refuse(kernel, "a group size is ", items, ", expected at least 1");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<EventTimes> Event::State::DeviceTimes() {
  return absl::UnimplementedError("the event has no timestamps");
}

absl::StatusOr<void*> Event::State::NativeHandle() {
  return absl::UnimplementedError("the event has no native handle");
}

absl::StatusOr<EventTimes> Event::Times() const {
  if (state_ == nullptr) {
    return absl::UnimplementedError("synchronous work has no timestamps");
  }
  STRAKE_RETURN_IF_ERROR(state_->Wait());
  return state_->DeviceTimes();
}

absl::StatusOr<void*> Event::NativeHandle() const {
  if (state_ != nullptr) return state_->NativeHandle();
  return absl::UnimplementedError("synchronous work has no native event");
}

absl::StatusOr<void*> Queue::NativeHandle() const {
  return absl::UnimplementedError(absl::StrCat(
      "a queue of ", device_->info().backend, " has no native handle"));
}

Queue::Queue(const Device& device) : device_(device.shared_from_this()) {}

absl::StatusOr<Event> Queue::Launch(const std::shared_ptr<const Kernel>& kernel,
                                    absl::Span<const Argument> arguments,
                                    const LaunchOptions& options) {
  if (kernel == nullptr) {
    return absl::InvalidArgumentError("the kernel to launch is null");
  }
  if (&kernel->device() != device_.get()) {
    return Refuse(*kernel, "the kernel was loaded on another device (",
                  kernel->device().info().name, ") than the queue's (",
                  device_->info().name, ")");
  }
  if (const auto& op = kernel->op()) {
    STRAKE_RETURN_IF_ERROR(CheckOperands(*kernel, *op, arguments));
  }
  if (kernel->traits().scratch_bytes > 0) {
    STRAKE_RETURN_IF_ERROR(CheckScratch(*kernel, options.scratch, arguments));
  }
  if (!options.work_size.empty() || !options.group_size.empty()) {
    STRAKE_RETURN_IF_ERROR(CheckWorkSize(*kernel, options));
  }
  const DeviceInfo& info = device_->info();
  if (info.observer == nullptr) return Submit(kernel, arguments, options);

  Observation what = {.activity = Activity::kLaunch,
                      .place = info.backend,
                      .name = kernel->name(),
                      .detail = kernel->traits().description,
                      .start = Observation::Clock::now()};
  absl::StatusOr<Event> event = Submit(kernel, arguments, options);
  // Work that is still running is reported by whoever sees it end.
  if (!event.ok() || event->state() == nullptr) {
    what.end = Observation::Clock::now();
    what.failed = !event.ok();
    info.observer->Observe(what);
  }
  return event;
}

absl::Status Queue::Run(const std::shared_ptr<const Kernel>& kernel,
                        absl::Span<const Argument> arguments,
                        const LaunchOptions& options) {
  const absl::StatusOr<Event> event = Launch(kernel, arguments, options);
  return event.ok() ? event->Wait() : event.status();
}

}  // namespace strake

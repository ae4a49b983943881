// A nest is one command: plain if it has no loops, and else a rectangle. Where
// OpenCL has no such command, the bytes go packed through a temporary. That is
// host memory between two devices, which have a context each, and for the zeros
// of a rectangle; and a buffer within one cl_mem, whose two rectangles would
// need equal pitches.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/opencl/queue.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::opencl {
namespace {

using Kind = Transfer::Kind;

// One side of a nest. Pitches of 0 are packed.
struct Side {
  static Side Of(MemoryHandle handle, int64_t offset, const CopyNest& nest,
                 int64_t CopyLoop::* stride) {
    Side side = {handle, {static_cast<size_t>(offset)}};
    if (!nest.loops.empty()) side.row_pitch = nest.loops.back().*stride;
    if (nest.loops.size() == 2) side.slice_pitch = nest.loops.front().*stride;
    return side;
  }

  cl_mem buffer() const { return static_cast<cl_mem>(handle); }
  std::byte* address() const {
    return static_cast<std::byte*>(handle) + origin[0];
  }

  MemoryHandle handle;
  std::array<size_t, 3> origin = {};
  size_t row_pitch = 0;
  size_t slice_pitch = 0;
};

Side Source(const Transfer& transfer, const CopyNest& nest) {
  return Side::Of(transfer.from, nest.from_offset, nest,
                  &CopyLoop::from_stride);
}

Side Target(const Transfer& transfer, const CopyNest& nest) {
  return Side::Of(transfer.to, nest.to_offset, nest, &CopyLoop::to_stride);
}

std::array<size_t, 3> RegionOf(const CopyNest& nest) {
  std::array<size_t, 3> region = {static_cast<size_t>(nest.run_bytes), 1, 1};
  if (!nest.loops.empty()) region[1] = nest.loops.back().count;
  if (nest.loops.size() == 2) region[2] = nest.loops.front().count;
  return region;
}

// Enqueues the commands of one transfer, and collects what they need.
class Recorder {
 public:
  absl::Status OnOneDevice(cl_command_queue queue, const Transfer& transfer) {
    for (const CopyNest& nest : transfer.nests) {
      const Side from = Source(transfer, nest);
      const Side to = Target(transfer, nest);
      STRAKE_RETURN_IF_ERROR(
          nest.fill                          ? Fill(queue, nest, to)
          : transfer.kind == Kind::kUpload   ? Write(queue, nest, from, to)
          : transfer.kind == Kind::kDownload ? Read(queue, nest, from, to)
          : from.handle != to.handle || nest.loops.empty()
              ? Copy(queue, nest, from, to)
              : CopyWithin(queue, nest, from, to));
    }
    return Check("clFlush", clFlush(queue));
  }

  // `own` is one of the other two, and has the first and the last command.
  absl::Status BetweenDevices(cl_command_queue own, cl_command_queue source,
                              cl_command_queue target,
                              const Transfer& transfer) {
    STRAKE_RETURN_IF_ERROR(Handover(own, source));
    std::vector<Side> packed(transfer.nests.size());
    for (size_t i = 0; i < packed.size(); ++i) {
      const CopyNest& nest = transfer.nests[i];
      if (nest.fill) continue;
      STRAKE_ASSIGN_OR_RETURN(packed[i], Zeros(nest));
      STRAKE_RETURN_IF_ERROR(
          Read(source, nest, Source(transfer, nest), packed[i]));
    }
    STRAKE_RETURN_IF_ERROR(Handover(source, target));
    for (size_t i = 0; i < packed.size(); ++i) {
      const CopyNest& nest = transfer.nests[i];
      const Side to = Target(transfer, nest);
      STRAKE_RETURN_IF_ERROR(nest.fill ? Fill(target, nest, to)
                                       : Write(target, nest, packed[i], to));
    }
    STRAKE_RETURN_IF_ERROR(Handover(target, own));
    return Handover(own, own);
  }

  // Requires: one of the above has succeeded.
  std::unique_ptr<Event> Finish() && {
    OwnedEvent last = std::move(prelude_.commands.back());
    prelude_.commands.pop_back();
    return std::make_unique<Event>(std::move(last), std::move(prelude_));
  }

  // After a failure, nothing may be left running.
  ~Recorder() {
    for (const OwnedEvent& command : prelude_.commands) {
      WaitForCommand(command.get()).IgnoreError();
    }
  }

 private:
  // The last three parameters of `enqueue` are the usual wait list and event.
  template <typename Function, typename... Arguments>
  absl::Status Enqueue(std::string_view call, Function enqueue,
                       Arguments... arguments) {
    OwnedEvent& slot = prelude_.commands.emplace_back();
    cl_event started = nullptr;
    const cl_int code = enqueue(arguments..., 0, nullptr, &started);
    if (code == CL_SUCCESS) {
      slot.reset(started);
    } else {
      prelude_.commands.pop_back();
    }
    return Check(call, code);
  }

  // Marks and flushes the work of `from`, and has `to` go on after that.
  absl::Status Handover(cl_command_queue from, cl_command_queue to) {
    STRAKE_RETURN_IF_ERROR(Enqueue("clEnqueueMarkerWithWaitList",
                                   clEnqueueMarkerWithWaitList, from));
    STRAKE_RETURN_IF_ERROR(Check("clFlush", clFlush(from)));
    if (from == to) return absl::OkStatus();
    return Follow(to, prelude_.commands.back().get());
  }

  absl::StatusOr<Side> Zeros(const CopyNest& nest) {
    HostBytes bytes(static_cast<std::byte*>(std::calloc(nest.byte_count(), 1)),
                    std::free);
    if (!bytes) return absl::ResourceExhaustedError("out of host memory");
    return Side{prelude_.memory.emplace_back(std::move(bytes)).get()};
  }

  absl::Status Write(cl_command_queue queue, const CopyNest& nest,
                     const Side& from, const Side& to) {
    if (nest.loops.empty()) {
      return Enqueue("clEnqueueWriteBuffer", clEnqueueWriteBuffer, queue,
                     to.buffer(), CL_FALSE, to.origin[0], nest.run_bytes,
                     from.address());
    }
    return Enqueue("clEnqueueWriteBufferRect", clEnqueueWriteBufferRect, queue,
                   to.buffer(), CL_FALSE, to.origin.data(), kCorner.data(),
                   RegionOf(nest).data(), to.row_pitch, to.slice_pitch,
                   from.row_pitch, from.slice_pitch, from.address());
  }

  absl::Status Read(cl_command_queue queue, const CopyNest& nest,
                    const Side& from, const Side& to) {
    if (nest.loops.empty()) {
      return Enqueue("clEnqueueReadBuffer", clEnqueueReadBuffer, queue,
                     from.buffer(), CL_FALSE, from.origin[0], nest.run_bytes,
                     to.address());
    }
    return Enqueue("clEnqueueReadBufferRect", clEnqueueReadBufferRect, queue,
                   from.buffer(), CL_FALSE, from.origin.data(), kCorner.data(),
                   RegionOf(nest).data(), from.row_pitch, from.slice_pitch,
                   to.row_pitch, to.slice_pitch, to.address());
  }

  absl::Status Copy(cl_command_queue queue, const CopyNest& nest,
                    const Side& from, const Side& to) {
    if (nest.loops.empty()) {
      return Enqueue("clEnqueueCopyBuffer", clEnqueueCopyBuffer, queue,
                     from.buffer(), to.buffer(), from.origin[0], to.origin[0],
                     nest.run_bytes);
    }
    return Enqueue("clEnqueueCopyBufferRect", clEnqueueCopyBufferRect, queue,
                   from.buffer(), to.buffer(), from.origin.data(),
                   to.origin.data(), RegionOf(nest).data(), from.row_pitch,
                   from.slice_pitch, to.row_pitch, to.slice_pitch);
  }

  absl::Status CopyWithin(cl_command_queue queue, const CopyNest& nest,
                          const Side& from, const Side& to) {
    InfoReader info("clGetCommandQueueInfo", clGetCommandQueueInfo, queue);
    cl_int code = CL_SUCCESS;
    // The driver keeps it until the commands have ended.
    const OwnedBuffer packed(
        clCreateBuffer(info.Value<cl_context>(CL_QUEUE_CONTEXT),
                       CL_MEM_READ_WRITE, nest.byte_count(), nullptr, &code));
    STRAKE_RETURN_IF_ERROR(Check("clCreateBuffer", code));
    STRAKE_RETURN_IF_ERROR(Copy(queue, nest, from, {packed.get()}));
    return Copy(queue, nest, {packed.get()}, to);
  }

  absl::Status Fill(cl_command_queue queue, const CopyNest& nest,
                    const Side& to) {
    if (nest.loops.empty()) {
      const std::byte zero = {};
      return Enqueue("clEnqueueFillBuffer", clEnqueueFillBuffer, queue,
                     to.buffer(), &zero, 1, to.origin[0], nest.run_bytes);
    }
    STRAKE_ASSIGN_OR_RETURN(const Side zeros, Zeros(nest));
    return Write(queue, nest, zeros, to);
  }

  static constexpr std::array<size_t, 3> kCorner = {};

  Prelude prelude_ = {std::chrono::steady_clock::now()};
};

}  // namespace

absl::StatusOr<cl_command_queue> Queue::QueueOn(sdk::Device* peer) {
  if (peer == nullptr) return queue_.get();
  OwnedQueue& helper = helpers_[peer];
  if (helper == nullptr) {
    const auto find = [&](std::string_view name) {
      return const_cast<void*>(peer->FindExtension(name));
    };
    STRAKE_ASSIGN_OR_RETURN(
        helper,
        CreateCommandQueue(static_cast<cl_context>(find("opencl.context")),
                           static_cast<cl_device_id>(find("opencl.device")),
                           /*timed=*/false));
  }
  return helper.get();
}

absl::StatusOr<std::unique_ptr<sdk::Event>> Queue::StartTransfer(
    const Transfer& transfer, const sdk::Peers& peers) {
  STRAKE_ASSIGN_OR_RETURN(cl_command_queue source, QueueOn(peers.from));
  STRAKE_ASSIGN_OR_RETURN(cl_command_queue target, QueueOn(peers.to));
  Recorder recorder;
  STRAKE_RETURN_IF_ERROR(
      source == target
          ? recorder.OnOneDevice(queue_.get(), transfer)
          : recorder.BetweenDevices(queue_.get(), source, target, transfer));
  return std::move(recorder).Finish();
}

}  // namespace strake::opencl

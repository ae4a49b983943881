// Mapping and unmapping are OpenCL's own coherence operations, so most buffers
// need no write-back or invalidate. Lent host memory is the exception. Its
// owner writes to it with no mapping, and a driver may keep a copy, which a
// mapping would put over those writes. So the host uses it in place, and
// writing back and invalidating are transfers between the buffer and its own
// address.
//
// Every primitive waits for its command's event. A "blocking" write may return
// before the bytes are in the buffer, where a launch on another queue would
// miss them, and Rusticl's blocking map returns early if another thread has
// flushed.

#include "strake/backends/opencl/memory.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/opencl/context.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/opencl/queue.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::opencl {
namespace {

cl_mem BufferOf(MemoryHandle handle) { return static_cast<cl_mem>(handle); }

// Enqueues a command, whose last three parameters are the usual wait list and
// event, and waits for it.
template <typename Enqueue, typename... Arguments>
absl::Status RunCommand(std::string_view call, Enqueue enqueue,
                        Arguments... arguments) {
  cl_event started = nullptr;
  STRAKE_RETURN_IF_ERROR(
      Check(call, enqueue(arguments..., 0, nullptr, &started)));
  const OwnedEvent event(started);
  return WaitForCommand(started);
}

absl::StatusOr<HostBytes> AllocateHost(int64_t byte_size, int64_t alignment) {
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max<size_t>(alignment, sizeof(void*)),
                     byte_size) != 0) {
    return absl::ResourceExhaustedError("out of host memory");
  }
  return HostBytes(static_cast<std::byte*>(memory), std::free);
}

class Memory final : public MemorySpace {
 public:
  Memory(std::shared_ptr<Context> context, MemoryKind kind)
      : MemorySpace("opencl", kind, context->device().alignment_bytes,
                    DeviceClaim::kAllocation),
        context_(std::move(context)) {}

  absl::StatusOr<MemoryHandle> Allocate(int64_t byte_size,
                                        int64_t alignment) override {
    const uint64_t limit = context_->device().max_buffer_bytes;
    if (std::cmp_greater(byte_size, limit)) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "a buffer of ", byte_size, " bytes is over the device's limit of ",
          limit, " (CL_DEVICE_MAX_MEM_ALLOC_SIZE)"));
    }
    if (kind() == MemoryKind::kDevice) {
      return CreateBuffer(CL_MEM_READ_WRITE, byte_size);
    }
    if (alignment > line_bytes()) return AllocateAligned(byte_size, alignment);
    return CreateBuffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, byte_size);
  }

  void Free(MemoryHandle handle, int64_t /*byte_size*/) override {
    {
      const std::lock_guard lock(mutex_);
      loans_.extract(handle);
    }
    clReleaseMemObject(BufferOf(handle));
  }

  absl::StatusOr<MemoryHandle> Import(const ExternalMemory& memory) override {
    if (memory.type == ExternalMemory::Type::kDriverObject) {
      return ImportBuffer(BufferOf(memory.pointer), memory.byte_size);
    }
    if (memory.type != ExternalMemory::Type::kHostPointer) {
      return absl::UnimplementedError(
          "OpenCL 1.2 cannot import a file descriptor");
    }
    if (kind() != MemoryKind::kShared) {
      return absl::UnimplementedError(
          "memory that is transferred cannot import a host address");
    }
    if (reinterpret_cast<uintptr_t>(memory.pointer) % line_bytes() != 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the address to import is not a multiple of ", line_bytes()));
    }
    const cl_mem_flags use =
        memory.read_only ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    STRAKE_ASSIGN_OR_RETURN(MemoryHandle handle,
                            CreateBuffer(use | CL_MEM_USE_HOST_PTR,
                                         memory.byte_size, memory.pointer));
    const std::lock_guard lock(mutex_);
    loans_.emplace(handle, Loan{static_cast<std::byte*>(memory.pointer),
                                memory.read_only});
    return handle;
  }

  absl::StatusOr<std::byte*> BeginHostAccess(MemoryHandle handle,
                                             ByteRange range,
                                             Access access) override {
    if (const auto loan = LoanOf(handle)) return loan->bytes + range.offset;

    // Not CL_MAP_WRITE_INVALIDATE_REGION: a write keeps the other bytes.
    const cl_map_flags flags =
        Writes(access) ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ;
    cl_int code = CL_SUCCESS;
    cl_event started = nullptr;
    auto* bytes = static_cast<std::byte*>(clEnqueueMapBuffer(
        queue(), BufferOf(handle), CL_FALSE, flags, range.offset, range.size, 0,
        nullptr, &started, &code));
    // Intel's driver counts a write that ends where a live mapping begins as
    // overlapping it.
    if (code == CL_INVALID_OPERATION && Writes(access)) {
      return BeginStandIn(handle, range);
    }
    STRAKE_RETURN_IF_ERROR(Check("clEnqueueMapBuffer", code));
    const OwnedEvent event(started);
    STRAKE_RETURN_IF_ERROR(WaitForCommand(started));
    return bytes;
  }

  absl::Status EndHostAccess(MemoryHandle handle, ByteRange range,
                             Access /*access*/, std::byte* pointer) override {
    std::unique_lock lock(mutex_);
    if (loans_.contains(handle)) return absl::OkStatus();
    const auto stand_in = stand_ins_.extract(pointer);
    lock.unlock();
    if (stand_in) {
      return Upload({pointer, static_cast<size_t>(range.size)}, handle,
                    range.offset);
    }
    return RunCommand("clEnqueueUnmapMemObject", clEnqueueUnmapMemObject,
                      queue(), BufferOf(handle), pointer);
  }

  absl::Status WriteBack(MemoryHandle handle, ByteRange lines) override {
    const std::optional<Loan> loan = LoanOf(handle);
    if (!loan) return absl::OkStatus();
    if (loan->read_only) return UploadWhatDiffers(*loan, handle, lines);
    return Upload(loan->Part(lines), handle, lines.offset);
  }

  absl::Status Invalidate(MemoryHandle handle, ByteRange lines) override {
    const std::optional<Loan> loan = LoanOf(handle);
    if (!loan || loan->read_only) return absl::OkStatus();
    return Download(handle, lines.offset, loan->Part(lines));
  }

  absl::Status Upload(std::span<const std::byte> from, MemoryHandle to,
                      int64_t to_offset) override {
    return RunCommand("clEnqueueWriteBuffer", clEnqueueWriteBuffer, queue(),
                      BufferOf(to), CL_FALSE, to_offset, from.size(),
                      from.data());
  }

  absl::Status Download(MemoryHandle from, int64_t from_offset,
                        std::span<std::byte> to) override {
    return RunCommand("clEnqueueReadBuffer", clEnqueueReadBuffer, queue(),
                      BufferOf(from), CL_FALSE, from_offset, to.size(),
                      to.data());
  }

  absl::Status CopyOnDevice(MemoryHandle from, ByteRange from_range,
                            MemoryHandle to, int64_t to_offset) override {
    return RunCommand("clEnqueueCopyBuffer", clEnqueueCopyBuffer, queue(),
                      BufferOf(from), BufferOf(to), from_range.offset,
                      to_offset, from_range.size);
  }

 private:
  // Host memory that has been imported by its address.
  struct Loan {
    std::byte* bytes;
    bool read_only;

    std::span<std::byte> Part(ByteRange range) const {
      return {bytes + range.offset, static_cast<size_t>(range.size)};
    }
  };

  cl_command_queue queue() const { return context_->memory_queue(); }

  std::optional<Loan> LoanOf(MemoryHandle handle) {
    const std::lock_guard lock(mutex_);
    const auto found = loans_.find(handle);
    if (found == loans_.end()) return std::nullopt;
    return found->second;
  }

  // Where the driver works in the lent pages themselves, an upload may copy
  // them onto themselves, and fault if they are write-protected. Such a driver
  // never differs from them, so only one with a copy gets an upload.
  absl::Status UploadWhatDiffers(const Loan& loan, MemoryHandle handle,
                                 ByteRange lines) {
    constexpr int64_t kStepBytes = 1 << 20;
    std::vector<std::byte> held;
    for (int64_t at = lines.offset; at < lines.end(); at += kStepBytes) {
      const std::span<const std::byte> lent =
          loan.Part({at, std::min(kStepBytes, lines.end() - at)});
      held.resize(lent.size());
      STRAKE_RETURN_IF_ERROR(Download(handle, at, held));
      if (std::memcmp(held.data(), lent.data(), lent.size()) != 0) {
        return Upload(loan.Part({at, lines.end() - at}), handle, at);
      }
    }
    return absl::OkStatus();
  }

  // A copy in place of a mapping, and aligned as that would be.
  absl::StatusOr<std::byte*> BeginStandIn(MemoryHandle handle,
                                          ByteRange range) {
    const int64_t lead = range.offset % line_bytes();
    STRAKE_ASSIGN_OR_RETURN(HostBytes storage,
                            AllocateHost(lead + range.size, line_bytes()));
    std::byte* bytes = storage.get() + lead;
    STRAKE_RETURN_IF_ERROR(Download(handle, range.offset,
                                    {bytes, static_cast<size_t>(range.size)}));
    const std::lock_guard lock(mutex_);
    stand_ins_.emplace(bytes, std::move(storage));
    return bytes;
  }

  absl::StatusOr<MemoryHandle> CreateBuffer(cl_mem_flags flags,
                                            int64_t byte_size,
                                            void* host_memory = nullptr) {
    STRAKE_ASSIGN_OR_RETURN(cl_context context, context_->Open());
    cl_int code = CL_SUCCESS;
    MemoryHandle buffer =
        clCreateBuffer(context, flags, byte_size, host_memory, &code);
    STRAKE_RETURN_IF_ERROR(Check("clCreateBuffer", code));
    return buffer;
  }

  // OpenCL takes no alignment, but maps lent memory at its own address.
  absl::StatusOr<MemoryHandle> AllocateAligned(int64_t byte_size,
                                               int64_t alignment) {
    STRAKE_ASSIGN_OR_RETURN(HostBytes memory,
                            AllocateHost(byte_size, alignment));
    STRAKE_ASSIGN_OR_RETURN(
        MemoryHandle handle,
        CreateBuffer(CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, byte_size,
                     memory.get()));
    OwnedBuffer buffer(BufferOf(handle));
    STRAKE_RETURN_IF_ERROR(
        Check("clSetMemObjectDestructorCallback",
              clSetMemObjectDestructorCallback(
                  buffer.get(), [](cl_mem, void* bytes) { std::free(bytes); },
                  memory.get())));
    std::ignore = memory.release();
    return MemoryHandle{buffer.release()};
  }

  absl::StatusOr<MemoryHandle> ImportBuffer(cl_mem buffer, int64_t byte_size) {
    STRAKE_ASSIGN_OR_RETURN(cl_context context, context_->Open());
    InfoReader info("clGetMemObjectInfo", clGetMemObjectInfo, buffer);
    const bool is_ours =
        info.Value<cl_mem_object_type>(CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER &&
        info.Value<cl_context>(CL_MEM_CONTEXT) == context;
    const auto size = info.Value<size_t>(CL_MEM_SIZE);
    STRAKE_RETURN_IF_ERROR(info.status());
    if (!is_ours) {
      return absl::InvalidArgumentError(
          "the cl_mem is not a buffer of this device's context");
    }
    if (std::cmp_less(size, byte_size)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the cl_mem has ", size, " bytes, expected at least ", byte_size));
    }
    STRAKE_RETURN_IF_ERROR(
        Check("clRetainMemObject", clRetainMemObject(buffer)));
    if (const std::optional<Loan> loan = LoanOf(buffer)) {
      const std::lock_guard lock(mutex_);
      loans_.emplace(buffer, *loan);
    }
    return MemoryHandle{buffer};
  }

  std::shared_ptr<Context> context_;
  std::mutex mutex_;
  std::multimap<MemoryHandle, Loan> loans_;    // An entry for each import.
  std::map<std::byte*, HostBytes> stand_ins_;  // By the address given out.
};

}  // namespace

std::shared_ptr<MemorySpace> CreateMemory(std::shared_ptr<Context> context,
                                          MemoryKind kind) {
  return std::make_shared<Memory>(std::move(context), kind);
}

absl::Status CheckKernelAccess(const sdk::Argument& argument) {
  if (argument.bytes.empty()) return absl::OkStatus();
  cl_mem_flags flags = 0;
  STRAKE_RETURN_IF_ERROR(
      Check("clGetMemObjectInfo",
            clGetMemObjectInfo(BufferOf(argument.buffer), CL_MEM_FLAGS,
                               sizeof(flags), &flags, nullptr)));
  if (Writes(argument.access) && (flags & CL_MEM_READ_ONLY) != 0) {
    return absl::InvalidArgumentError(
        "it is written, and its cl_mem is CL_MEM_READ_ONLY");
  }
  if (argument.access != Access::kWrite && (flags & CL_MEM_WRITE_ONLY) != 0) {
    return absl::InvalidArgumentError(
        "it is read, and its cl_mem is CL_MEM_WRITE_ONLY");
  }
  return absl::OkStatus();
}

}  // namespace strake::opencl

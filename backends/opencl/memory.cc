// Mapping and unmapping are OpenCL's own coherence operations, so this space
// needs no write-back or invalidate. Every primitive waits for its command's
// event: even a "blocking" write may return before the bytes are in the buffer,
// where a launch on another queue would miss them.

#include "strake/backends/opencl/memory.h"

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/opencl/context.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/opencl/queue.h"
#include "strake/platform/internal/status_macros.h"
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
    if (kind() == MemoryKind::kDevice) return CreateBuffer(0, byte_size);
    if (alignment > line_bytes()) return AllocateAligned(byte_size, alignment);
    return CreateBuffer(CL_MEM_ALLOC_HOST_PTR, byte_size);
  }

  void Free(MemoryHandle handle, int64_t byte_size) override {
    // The driver may cache lent memory. A mapping brings it up to date.
    InfoReader info("clGetMemObjectInfo", clGetMemObjectInfo, BufferOf(handle));
    if ((info.Value<cl_mem_flags>(CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) != 0) {
      const ByteRange all = {0, byte_size};
      if (const auto bytes = BeginHostAccess(handle, all, Access::kRead);
          bytes.ok()) {
        EndHostAccess(handle, all, Access::kRead, *bytes).IgnoreError();
      }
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
    return CreateBuffer(CL_MEM_USE_HOST_PTR, memory.byte_size, memory.pointer);
  }

  absl::StatusOr<std::byte*> BeginHostAccess(MemoryHandle handle,
                                             ByteRange range,
                                             Access access) override {
    // Not CL_MAP_WRITE_INVALIDATE_REGION: a write keeps the other bytes.
    const cl_map_flags flags =
        Writes(access) ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ;
    cl_int code = CL_SUCCESS;
    void* bytes = clEnqueueMapBuffer(queue(), BufferOf(handle), CL_TRUE, flags,
                                     range.offset, range.size, 0, nullptr,
                                     nullptr, &code);
    STRAKE_RETURN_IF_ERROR(Check("clEnqueueMapBuffer", code));
    return static_cast<std::byte*>(bytes);
  }

  absl::Status EndHostAccess(MemoryHandle handle, ByteRange /*range*/,
                             Access /*access*/, std::byte* pointer) override {
    return RunCommand("clEnqueueUnmapMemObject", clEnqueueUnmapMemObject,
                      queue(), BufferOf(handle), pointer);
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
  cl_command_queue queue() const { return context_->memory_queue(); }

  absl::StatusOr<MemoryHandle> CreateBuffer(cl_mem_flags flags,
                                            int64_t byte_size,
                                            void* host_memory = nullptr) {
    STRAKE_ASSIGN_OR_RETURN(cl_context context, context_->Open());
    cl_int code = CL_SUCCESS;
    MemoryHandle buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | flags,
                                         byte_size, host_memory, &code);
    STRAKE_RETURN_IF_ERROR(Check("clCreateBuffer", code));
    return buffer;
  }

  // OpenCL takes no alignment, but maps lent memory at its own address.
  absl::StatusOr<MemoryHandle> AllocateAligned(int64_t byte_size,
                                               int64_t alignment) {
    void* memory = nullptr;
    if (posix_memalign(&memory, alignment, byte_size) != 0) {
      return absl::ResourceExhaustedError("out of host memory");
    }
    absl::StatusOr<MemoryHandle> buffer =
        CreateBuffer(CL_MEM_USE_HOST_PTR, byte_size, memory);
    if (buffer.ok()) {
      const cl_int code = clSetMemObjectDestructorCallback(
          BufferOf(*buffer), [](cl_mem, void* bytes) { std::free(bytes); },
          memory);
      if (code == CL_SUCCESS) return buffer;
      clReleaseMemObject(BufferOf(*buffer));
      buffer = DriverError("clSetMemObjectDestructorCallback", code);
    }
    std::free(memory);
    return buffer;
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
    return MemoryHandle{buffer};
  }

  std::shared_ptr<Context> context_;
};

}  // namespace

std::shared_ptr<MemorySpace> CreateMemory(std::shared_ptr<Context> context,
                                          MemoryKind kind) {
  return std::make_shared<Memory>(std::move(context), kind);
}

}  // namespace strake::opencl

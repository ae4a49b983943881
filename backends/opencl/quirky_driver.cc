#include "strake/backends/opencl/quirky_driver.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "strake/backends/opencl/driver.h"

// The ICD loader's function of that name.
#define STRAKE_REAL(function) \
  reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace strake::opencl {

Quirks& DriverQuirks() {
  static Quirks quirks;
  return quirks;
}

namespace {

struct Copied {
  std::byte* host;
  size_t size;
  cl_mem_flags flags;
};

struct Mapping {
  cl_mem buffer;
  size_t offset;
  size_t size;
  bool writes;
  void* address;
};

std::map<cl_mem, Copied> copies;
std::vector<Mapping> mappings;

cl_int Answer(const void* answer, size_t size, void* value, size_t* size_out) {
  if (value != nullptr) std::memcpy(value, answer, size);
  if (size_out != nullptr) *size_out = size;
  return CL_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info key, size_t capacity,
                       void* value, size_t* size) {
  const Quirks& quirks = DriverQuirks();
  const auto number = [&](auto answer) {
    return Answer(&answer, sizeof(answer), value, size);
  };
  const auto text = [&](const std::string& answer) {
    return Answer(answer.c_str(), answer.size() + 1, value, size);
  };
  if (key == CL_DEVICE_HOST_UNIFIED_MEMORY) return number(cl_bool{CL_TRUE});
  if (key == CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE) {
    return number(cl_ulong{Quirks::kMaxConstantBytes});
  }
  if (key == CL_DEVICE_PROFILE && quirks.embedded_extensions) {
    return text("EMBEDDED_PROFILE");
  }
  if (key == CL_DEVICE_EXTENSIONS && quirks.embedded_extensions) {
    return text(*quirks.embedded_extensions);
  }
  if (key == CL_DEVICE_COMPILER_AVAILABLE && quirks.lacks_compiler) {
    return number(cl_bool{CL_FALSE});
  }
  if (key == CL_DEVICE_SINGLE_FP_CONFIG && quirks.lacks_infinity) {
    return number(cl_device_fp_config{CL_FP_ROUND_TO_NEAREST});
  }
  return STRAKE_REAL(clGetDeviceInfo)(device, key, capacity, value, size);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size,
                      void* host, cl_int* code) {
  const auto real = STRAKE_REAL(clCreateBuffer);
  if (!DriverQuirks().copies_lent_memory ||
      (flags & CL_MEM_USE_HOST_PTR) == 0) {
    return real(context, flags, size, host, code);
  }
  cl_mem buffer =
      real(context, (flags ^ CL_MEM_USE_HOST_PTR) | CL_MEM_COPY_HOST_PTR, size,
           host, code);
  copies[buffer] = {static_cast<std::byte*>(host), size, flags};
  return buffer;
}

cl_int clReleaseMemObject(cl_mem buffer) {
  if (const auto copy = copies.extract(buffer);
      copy && (copy.mapped().flags & CL_MEM_READ_ONLY) == 0) {
    volatile std::byte* first = copy.mapped().host;
    *first = *copy.mapped().host;
  }
  return STRAKE_REAL(clReleaseMemObject)(buffer);
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                         cl_map_flags flags, size_t offset, size_t size,
                         cl_uint wait_count, const cl_event* waits,
                         cl_event* event, cl_int* code) {
  Mapping mapping = {buffer, offset, size, flags != CL_MAP_READ};
  if (DriverQuirks().refuses_touching_maps && mapping.writes &&
      std::ranges::any_of(mappings, [&](const Mapping& live) {
        return live.buffer == buffer && offset < live.offset + live.size &&
               offset + size >= live.offset;
      })) {
    *code = CL_INVALID_OPERATION;
    return nullptr;
  }
  if (const auto copy = copies.find(buffer); copy != copies.end()) {
    mapping.address = copy->second.host + offset;
    *code = clEnqueueReadBuffer(queue, buffer, blocks, offset, size,
                                mapping.address, wait_count, waits, event);
  } else {
    mapping.address =
        STRAKE_REAL(clEnqueueMapBuffer)(queue, buffer, blocks, flags, offset,
                                        size, wait_count, waits, event, code);
  }
  if (*code == CL_SUCCESS) mappings.push_back(mapping);
  return mapping.address;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer,
                               void* address, cl_uint wait_count,
                               const cl_event* waits, cl_event* event) {
  const auto found = std::ranges::find(mappings, address, &Mapping::address);
  if (found == mappings.end()) return CL_INVALID_VALUE;
  const Mapping mapping = *found;
  mappings.erase(found);
  if (!copies.contains(buffer)) {
    return STRAKE_REAL(clEnqueueUnmapMemObject)(queue, buffer, address,
                                                wait_count, waits, event);
  }
  if (!mapping.writes) {
    return clEnqueueMarkerWithWaitList(queue, wait_count, waits, event);
  }
  return clEnqueueWriteBuffer(queue, buffer, CL_FALSE, mapping.offset,
                              mapping.size, address, wait_count, waits, event);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size,
                      const void* value) {
  if (DriverQuirks().constant_parameter == index) {
    size_t buffer_size = 0;
    clGetMemObjectInfo(*static_cast<const cl_mem*>(value), CL_MEM_SIZE,
                       sizeof(buffer_size), &buffer_size, nullptr);
    if (buffer_size > Quirks::kMaxConstantBytes) return CL_OUT_OF_RESOURCES;
  }
  return STRAKE_REAL(clSetKernelArg)(kernel, index, size, value);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info key, size_t capacity,
                                void* value, size_t* size) {
  if (const auto& limit = DriverQuirks().kernel_group_size;
      limit && key == CL_KERNEL_WORK_GROUP_SIZE) {
    return Answer(&*limit, sizeof(*limit), value, size);
  }
  return STRAKE_REAL(clGetKernelWorkGroupInfo)(kernel, device, key, capacity,
                                               value, size);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                              cl_uint rank, const size_t* offset,
                              const size_t* items, const size_t* group,
                              cl_uint wait_count, const cl_event* waits,
                              cl_event* event) {
  if (const auto& limit = DriverQuirks().kernel_group_size;
      limit && group != nullptr && group[0] > *limit) {
    return CL_INVALID_WORK_GROUP_SIZE;
  }
  return STRAKE_REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, items,
                                             group, wait_count, waits, event);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace strake::opencl

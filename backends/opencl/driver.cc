#include "strake/backends/opencl/driver.h"

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace strake::opencl {
namespace {

std::string ErrorName(cl_int code) {
#define STRAKE_NAME(error) \
  case error:              \
    return #error
  switch (code) {
    STRAKE_NAME(CL_DEVICE_NOT_FOUND);
    STRAKE_NAME(CL_DEVICE_NOT_AVAILABLE);
    STRAKE_NAME(CL_COMPILER_NOT_AVAILABLE);
    STRAKE_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    STRAKE_NAME(CL_OUT_OF_RESOURCES);
    STRAKE_NAME(CL_OUT_OF_HOST_MEMORY);
    STRAKE_NAME(CL_PROFILING_INFO_NOT_AVAILABLE);
    STRAKE_NAME(CL_MEM_COPY_OVERLAP);
    STRAKE_NAME(CL_IMAGE_FORMAT_MISMATCH);
    STRAKE_NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED);
    STRAKE_NAME(CL_BUILD_PROGRAM_FAILURE);
    STRAKE_NAME(CL_MAP_FAILURE);
    STRAKE_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    STRAKE_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    STRAKE_NAME(CL_COMPILE_PROGRAM_FAILURE);
    STRAKE_NAME(CL_LINKER_NOT_AVAILABLE);
    STRAKE_NAME(CL_LINK_PROGRAM_FAILURE);
    STRAKE_NAME(CL_DEVICE_PARTITION_FAILED);
    STRAKE_NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    STRAKE_NAME(CL_INVALID_VALUE);
    STRAKE_NAME(CL_INVALID_DEVICE_TYPE);
    STRAKE_NAME(CL_INVALID_PLATFORM);
    STRAKE_NAME(CL_INVALID_DEVICE);
    STRAKE_NAME(CL_INVALID_CONTEXT);
    STRAKE_NAME(CL_INVALID_QUEUE_PROPERTIES);
    STRAKE_NAME(CL_INVALID_COMMAND_QUEUE);
    STRAKE_NAME(CL_INVALID_HOST_PTR);
    STRAKE_NAME(CL_INVALID_MEM_OBJECT);
    STRAKE_NAME(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    STRAKE_NAME(CL_INVALID_IMAGE_SIZE);
    STRAKE_NAME(CL_INVALID_SAMPLER);
    STRAKE_NAME(CL_INVALID_BINARY);
    STRAKE_NAME(CL_INVALID_BUILD_OPTIONS);
    STRAKE_NAME(CL_INVALID_PROGRAM);
    STRAKE_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
    STRAKE_NAME(CL_INVALID_KERNEL_NAME);
    STRAKE_NAME(CL_INVALID_KERNEL_DEFINITION);
    STRAKE_NAME(CL_INVALID_KERNEL);
    STRAKE_NAME(CL_INVALID_ARG_INDEX);
    STRAKE_NAME(CL_INVALID_ARG_VALUE);
    STRAKE_NAME(CL_INVALID_ARG_SIZE);
    STRAKE_NAME(CL_INVALID_KERNEL_ARGS);
    STRAKE_NAME(CL_INVALID_WORK_DIMENSION);
    STRAKE_NAME(CL_INVALID_WORK_GROUP_SIZE);
    STRAKE_NAME(CL_INVALID_WORK_ITEM_SIZE);
    STRAKE_NAME(CL_INVALID_GLOBAL_OFFSET);
    STRAKE_NAME(CL_INVALID_EVENT_WAIT_LIST);
    STRAKE_NAME(CL_INVALID_EVENT);
    STRAKE_NAME(CL_INVALID_OPERATION);
    STRAKE_NAME(CL_INVALID_GL_OBJECT);
    STRAKE_NAME(CL_INVALID_BUFFER_SIZE);
    STRAKE_NAME(CL_INVALID_MIP_LEVEL);
    STRAKE_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    STRAKE_NAME(CL_INVALID_PROPERTY);
    STRAKE_NAME(CL_INVALID_IMAGE_DESCRIPTOR);
    STRAKE_NAME(CL_INVALID_COMPILER_OPTIONS);
    STRAKE_NAME(CL_INVALID_LINKER_OPTIONS);
    STRAKE_NAME(CL_INVALID_DEVICE_PARTITION_COUNT);
    STRAKE_NAME(CL_PLATFORM_NOT_FOUND_KHR);
    default:
      return absl::StrCat("OpenCL error ", code);
  }
#undef STRAKE_NAME
}

absl::StatusCode StatusCodeOf(cl_int code) {
  switch (code) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
    case CL_OUT_OF_RESOURCES:
      return absl::StatusCode::kResourceExhausted;
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_DEVICE_NOT_FOUND:
    case CL_PLATFORM_NOT_FOUND_KHR:
      return absl::StatusCode::kUnavailable;
    case CL_COMPILER_NOT_AVAILABLE:
      return absl::StatusCode::kUnimplemented;
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_MISALIGNED_SUB_BUFFER_OFFSET:
      return absl::StatusCode::kInvalidArgument;
    default:  // The CL_INVALID_ codes are consecutive.
      return code <= CL_INVALID_VALUE &&
                     code >= CL_INVALID_DEVICE_PARTITION_COUNT
                 ? absl::StatusCode::kInvalidArgument
                 : absl::StatusCode::kInternal;
  }
}

}  // namespace

absl::Status DriverError(std::string_view what, cl_int code) {
  return {StatusCodeOf(code), absl::StrCat(what, ": ", ErrorName(code))};
}

std::vector<size_t> InfoReader::Sizes(cl_uint key) {
  std::vector<size_t> sizes(ByteSize(key) / sizeof(size_t));
  Get(key, sizes.size() * sizeof(size_t), sizes.data(), nullptr);
  return sizes;
}

std::string InfoReader::Text(cl_uint key) {
  std::string text(ByteSize(key) + 1, '\0');
  Get(key, text.size(), text.data(), nullptr);
  text.resize(text.find('\0'));
  absl::StripAsciiWhitespace(&text);
  return text;
}

void InfoReader::Get(cl_uint key, size_t capacity, void* value,
                     size_t* byte_size) {
  status_.Update(Check(call_, get_(key, capacity, value, byte_size)));
}

size_t InfoReader::ByteSize(cl_uint key) {
  size_t byte_size = 0;
  Get(key, 0, nullptr, &byte_size);
  return byte_size;
}

}  // namespace strake::opencl

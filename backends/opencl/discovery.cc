#include "strake/backends/opencl/discovery.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/opencl/driver.h"
#include "strake/platform/status_macros.h"

namespace strake::opencl {
namespace {

// For a `list(capacity, ids, count)` that may say `none` for an empty list.
template <typename Id, typename List>
absl::Status ListIds(std::string_view call, List list, cl_int none,
                     std::vector<Id>& ids) {
  cl_uint count = 0;
  const cl_int code = list(0, nullptr, &count);
  if (code != none) STRAKE_RETURN_IF_ERROR(Check(call, code));
  if (code == none || count == 0) return absl::OkStatus();
  ids.resize(count);
  return Check(call, list(count, ids.data(), nullptr));
}

Implementation ImplementationOf(std::string_view platform_text) {
  if (platform_text.starts_with("Oclgrind")) return Implementation::kOclgrind;
  if (platform_text.starts_with("rusticl")) return Implementation::kRusticl;
  return Implementation::kOther;
}

absl::StatusOr<DeviceProperties> Describe(cl_platform_id platform,
                                          std::string_view platform_text,
                                          cl_device_id id) {
  InfoReader info("clGetDeviceInfo", clGetDeviceInfo, id);
  constexpr cl_device_fp_config kIeee = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
  DeviceProperties device = {
      .platform = platform,
      .id = id,
      .name = info.Text(CL_DEVICE_NAME),
      .driver = absl::StrCat(platform_text, ", version ",
                             info.Text(CL_DRIVER_VERSION)),
      .implementation = ImplementationOf(platform_text),
      .is_cpu = (info.Value<cl_device_type>(CL_DEVICE_TYPE) &
                 CL_DEVICE_TYPE_CPU) != 0,
      .shares_host_memory =
          info.Value<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE,
      .memory_bytes = info.Value<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
      .max_buffer_bytes = info.Value<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .local_memory_bytes = info.Value<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE),
      .max_constant_bytes =
          info.Value<cl_ulong>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
      .alignment_bytes =
          std::bit_ceil(info.Value<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8),
      .max_group_size = info.Value<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
      .has_compiler =
          info.Value<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) != CL_FALSE,
      .has_int64 =
          info.Text(CL_DEVICE_PROFILE) != "EMBEDDED_PROFILE" ||
          absl::StrContains(info.Text(CL_DEVICE_EXTENSIONS), "cles_khr_int64"),
      .has_ieee_floats =
          (info.Value<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
           kIeee) == kIeee,
  };
  const std::vector<size_t> items = info.Sizes(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  const std::string version = info.Text(CL_DEVICE_VERSION);
  const bool available = info.Value<cl_bool>(CL_DEVICE_AVAILABLE) != CL_FALSE;
  const bool little_endian =
      info.Value<cl_bool>(CL_DEVICE_ENDIAN_LITTLE) != CL_FALSE;

  const auto unusable = [&](std::string_view reason) {
    return absl::UnavailableError(absl::StrCat(device.name, " ", reason));
  };
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    return unusable(absl::StrCat("has ", version, ", expected at least 1.2"));
  }
  STRAKE_RETURN_IF_ERROR(info.status());
  if (!available || items.empty()) return unusable("is not available");
  if (little_endian != (std::endian::native == std::endian::little)) {
    return unusable("does not have the host's byte order");
  }
  device.max_group_size = std::min(device.max_group_size, items[0]);
  return device;
}

// Appends what can be used to `devices`, and why the rest cannot to `reasons`.
void AddDevices(cl_platform_id platform, std::vector<DeviceProperties>& devices,
                std::string& reasons) {
  InfoReader info("clGetPlatformInfo", clGetPlatformInfo, platform);
  const std::string name = info.Text(CL_PLATFORM_NAME);
  const std::string text =
      absl::StrCat(name, " (", info.Text(CL_PLATFORM_VERSION), ")");
  const auto pass_over = [&](std::string_view reason) {
    absl::StrAppend(&reasons, "\n", name, ": ", reason);
  };

  std::vector<cl_device_id> ids;
  absl::Status status = info.status();
  status.Update(ListIds(
      "clGetDeviceIDs",
      [&](cl_uint capacity, cl_device_id* found, cl_uint* count) {
        return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, capacity, found,
                              count);
      },
      CL_DEVICE_NOT_FOUND, ids));
  if (!status.ok() || ids.empty()) {
    pass_over(status.ok() ? "it has no device" : status.message());
    return;
  }
  for (cl_device_id id : ids) {
    absl::StatusOr<DeviceProperties> device = Describe(platform, text, id);
    if (device.ok()) {
      devices.push_back(*std::move(device));
    } else {
      pass_over(device.status().message());
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<DeviceProperties>> FindDevices() {
  std::vector<cl_platform_id> platforms;
  STRAKE_RETURN_IF_ERROR(ListIds("clGetPlatformIDs", clGetPlatformIDs,
                                 CL_PLATFORM_NOT_FOUND_KHR, platforms));
  if (platforms.empty()) {
    return absl::UnavailableError(
        "no OpenCL platform is installed; install your GPU's OpenCL driver, or "
        "PoCL for the CPU");
  }
  std::vector<DeviceProperties> devices;
  std::string reasons;
  for (cl_platform_id platform : platforms) {
    AddDevices(platform, devices, reasons);
  }
  if (devices.empty()) {
    return absl::UnavailableError(
        absl::StrCat("no OpenCL platform has a usable device", reasons));
  }
  std::vector<DeviceProperties> cpus_last;
  for (const bool is_cpu : {false, true}) {
    for (const DeviceProperties& device : devices) {
      if (device.is_cpu == is_cpu) cpus_last.push_back(device);
    }
  }
  return cpus_last;
}

}  // namespace strake::opencl

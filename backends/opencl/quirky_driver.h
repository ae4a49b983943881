// Makes the installed OpenCL driver behave as others do, for tests. A program
// that links this defines some of the API itself, and so stands between every
// plugin that it loads and the ICD loader.

#ifndef STRAKE_BACKENDS_OPENCL_QUIRKY_DRIVER_H_
#define STRAKE_BACKENDS_OPENCL_QUIRKY_DRIVER_H_

#include <cstddef>
#include <optional>
#include <string>

namespace strake::opencl {

// Whatever the quirks, the device says that it shares the host's memory.
struct Quirks {
  // As Mali's: a buffer with CL_MEM_USE_HOST_PTR is a copy, which a map reads
  // and an unmap writes. Unless it is read-only, releasing it stores to the
  // host's pages.
  bool copies_lent_memory = false;

  // As Intel's: no write map may end where a live map begins.
  bool refuses_touching_maps = false;

  // The parameter that takes no buffer over kMaxConstantBytes.
  std::optional<unsigned> constant_parameter;
  static constexpr size_t kMaxConstantBytes = 64 << 10;

  // CL_KERNEL_WORK_GROUP_SIZE, which launches must then respect.
  std::optional<size_t> kernel_group_size;

  // Makes the profile the embedded one, with these extensions.
  std::optional<std::string> embedded_extensions;
  bool lacks_compiler = false;
  bool lacks_infinity = false;
};

// Those in force. Use the driver from one thread only.
Quirks& DriverQuirks();

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_QUIRKY_DRIVER_H_

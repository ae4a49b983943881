#ifndef STRAKE_BACKENDS_OPENCL_OPENCL_H_
#define STRAKE_BACKENDS_OPENCL_OPENCL_H_

#include <cstdint>

#include "strake/backends/plugin_abi.h"

namespace strake {

// For BackendLoader::LoadLinked(), in a program that links `:opencl_static`.
const StrakePlugin* OpenClPluginEntry(uint32_t host_abi_major,
                                      uint32_t host_abi_minor);

}  // namespace strake

#endif  // STRAKE_BACKENDS_OPENCL_OPENCL_H_

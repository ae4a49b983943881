#ifndef STRAKE_BACKENDS_ONEDNN_ONEDNN_H_
#define STRAKE_BACKENDS_ONEDNN_ONEDNN_H_

#include <cstdint>

#include "strake/backends/plugin_abi.h"

namespace strake {

// For BackendLoader::LoadLinked(), in a program that links `:onednn_static`.
const StrakePlugin* OneDnnPluginEntry(uint32_t host_abi_major,
                                      uint32_t host_abi_minor);

}  // namespace strake

#endif  // STRAKE_BACKENDS_ONEDNN_ONEDNN_H_

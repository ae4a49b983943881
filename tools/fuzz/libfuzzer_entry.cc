// libFuzzer's entry point, compiled once for each function in targets.h.

#include <cstddef>
#include <cstdint>

#include "strake/tools/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  strake::fuzz::STRAKE_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}

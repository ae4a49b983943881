#ifndef STRAKE_PLATFORM_INTERNAL_BYTE_SIZE_H_
#define STRAKE_PLATFORM_INTERNAL_BYTE_SIZE_H_

#include <cstdint>
#include <string>

namespace strake {

// A size for people to read, with at most two decimals: "512 B", "1.25 MiB".
std::string FormatByteSize(int64_t bytes);

}  // namespace strake

#endif  // STRAKE_PLATFORM_INTERNAL_BYTE_SIZE_H_

#ifndef STRAKE_PLATFORM_INTERNAL_PRINTABLE_H_
#define STRAKE_PLATFORM_INTERNAL_PRINTABLE_H_

#include <string>
#include <string_view>

namespace strake {

// `text` with its control characters escaped, so that what came from a file or
// a driver cannot steer the terminal.
std::string Printable(std::string_view text);

}  // namespace strake

#endif  // STRAKE_PLATFORM_INTERNAL_PRINTABLE_H_

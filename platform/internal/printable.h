#ifndef STRAKE_PLATFORM_INTERNAL_PRINTABLE_H_
#define STRAKE_PLATFORM_INTERNAL_PRINTABLE_H_

#include <string>
#include <string_view>

namespace strake {

// `text` with its control characters and any bytes that are not UTF-8 escaped,
// so that what came from a file or a driver cannot steer the terminal. The
// controls that a JSON string may hold, DEL and C1, get JSON's own escapes, so
// a line of JSON keeps its meaning.
std::string Printable(std::string_view text);

}  // namespace strake

#endif  // STRAKE_PLATFORM_INTERNAL_PRINTABLE_H_

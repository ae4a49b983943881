#ifndef STRAKE_PLATFORM_TESTING_RETYPE_H_
#define STRAKE_PLATFORM_TESTING_RETYPE_H_

#include <string>
#include <string_view>

namespace strake {

// A tidy platform description, typed again in every accepted way at once: with
// a byte-order mark, CRLF, indentation, spaces, comments, a very long line,
// names in capitals, entries reversed and repeated, each under a heading of its
// own, and no final newline.
std::string Retype(std::string_view description);

}  // namespace strake

#endif  // STRAKE_PLATFORM_TESTING_RETYPE_H_

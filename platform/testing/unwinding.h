#ifndef STRAKE_PLATFORM_TESTING_UNWINDING_H_
#define STRAKE_PLATFORM_TESTING_UNWINDING_H_

namespace strake {

// Whether the libraries were built with exceptions. If not, one that passes
// through them runs none of their destructors.
bool LibrariesUnwind();

}  // namespace strake

#endif  // STRAKE_PLATFORM_TESTING_UNWINDING_H_

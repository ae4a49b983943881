#ifndef STRAKE_BACKENDS_INTERNAL_SHARED_LIBRARY_H_
#define STRAKE_BACKENDS_INTERNAL_SHARED_LIBRARY_H_

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"

namespace strake {

// A handle for dlsym(), whose last owner closes the library. Its symbols are
// all bound now, and no other library sees them. Requires: `file` is absolute.
//
// Returns the system's error if the file cannot be read, InvalidArgument if it
// is no shared library for this machine or dlopen() would rewrite its path, and
// FailedPrecondition if a library or symbol that it needs is missing.
absl::StatusOr<std::shared_ptr<void>> OpenSharedLibrary(
    const std::filesystem::path& file);

}  // namespace strake

#endif  // STRAKE_BACKENDS_INTERNAL_SHARED_LIBRARY_H_

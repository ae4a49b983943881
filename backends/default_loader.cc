#include "strake/backends/default_loader.h"

#include <memory>

#include "strake/backends/builtin/builtin.h"
#include "strake/backends/loader.h"

namespace strake {

DefaultLoader::DefaultLoader(const LoaderOptions& options)
    : BackendLoader(options),
      builtin_(std::make_shared<BuiltinBackend>(options.parallel_for)) {
  Add(builtin_).IgnoreError();  // An empty loader has no name to clash with.
}

}  // namespace strake

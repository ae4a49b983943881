// A loader that holds `builtin` from the start, and no plugin.
//
//   DefaultLoader loader({.search_path = {"/opt/strake/lib"}});
//   absl::StatusOr<Tensors> result = loader.builtin()->If(flag, yes, no);
//   absl::StatusOr<std::shared_ptr<Backend>> cpu = loader.Load("cpu");

#ifndef STRAKE_BACKENDS_DEFAULT_LOADER_H_
#define STRAKE_BACKENDS_DEFAULT_LOADER_H_

#include <memory>

#include "strake/backends/builtin/builtin.h"  // IWYU pragma: export
#include "strake/backends/loader.h"           // IWYU pragma: export

namespace strake {

class DefaultLoader final : public BackendLoader {
 public:
  // `builtin` shares the options' parallel-for.
  explicit DefaultLoader(const LoaderOptions& options = {});

  // What Get("builtin") gives, with its own type. Never null, even after
  // Unload("builtin").
  const std::shared_ptr<BuiltinBackend>& builtin() const { return builtin_; }

 private:
  std::shared_ptr<BuiltinBackend> builtin_;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_DEFAULT_LOADER_H_

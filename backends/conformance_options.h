// How the conformance suite is run. Part of conformance.h.

#ifndef STRAKE_BACKENDS_CONFORMANCE_OPTIONS_H_
#define STRAKE_BACKENDS_CONFORMANCE_OPTIONS_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "strake/backends/backend.h"

namespace strake {

// A user's kernel named `scale`, for the device under test. It takes a
// row-major f32 tensor as InOut and an f32 scalar, and multiplies each element
// by the scalar. It is launched with one work item for each element.
struct ConformanceKernel {
  std::string source;  // If empty, `binary` is loaded as it is.
  std::string options;
  std::vector<std::byte> binary;
};

struct ConformanceOptions {
  // An index into Backend::devices(). By default a check runs on every device,
  // and is skipped only if it applies to none.
  std::optional<size_t> device;

  // How long to poll for a few small launches before giving up on them.
  absl::Duration patience = absl::Seconds(60);

  // Told what a check is about to try, on the thread that called Run().
  std::function<void(std::string_view step)> on_step;

  // Makes an instance as the suite's factory does, with one more entry in
  // BackendOptions::settings. Without it "arguments/option" is skipped.
  std::function<absl::StatusOr<std::shared_ptr<Backend>>(
      const std::string& key, const std::string& value)>
      open_with_setting;

  // For the "kernels" group. Without it the suite offers the kernel in OpenCL
  // C, and skips the group on a device that does not compile that.
  std::optional<ConformanceKernel> kernel;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_CONFORMANCE_OPTIONS_H_

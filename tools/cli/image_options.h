// The flags of `strake image`, and the plan that they stand for.

#ifndef STRAKE_TOOLS_CLI_IMAGE_OPTIONS_H_
#define STRAKE_TOOLS_CLI_IMAGE_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "strake/tensor/image_plan.h"

namespace strake::cli {

struct ImageFlags {
  std::string format;
  std::string size;
  std::optional<int64_t> pitch;
  std::string matrix = "bt601";
  bool full_range = false;

  std::optional<std::string> crop;
  std::optional<std::string> resize;
  std::string filter = "bilinear";
  std::optional<int64_t> letterbox;

  std::optional<std::string> mean;
  std::optional<std::string> deviation;
  std::string to = "nchw";
  std::string dtype = "f32";
};

// A value that cannot be read is a usage error that names its flag.
absl::StatusOr<ImagePlan> ToImagePlan(const ImageFlags& flags);

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_IMAGE_OPTIONS_H_

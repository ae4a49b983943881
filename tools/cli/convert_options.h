// The flags of `strake convert` that change values, and the CopyOptions that
// they stand for.

#ifndef STRAKE_TOOLS_CLI_CONVERT_OPTIONS_H_
#define STRAKE_TOOLS_CLI_CONVERT_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>

#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/copy_plan.h"

namespace strake::cli {

// One side's flags. A list is numbers between commas.
struct ScalingFlags {
  std::optional<std::string> scales;
  std::optional<std::string> shifts;  // Offsets, or zero points.
  std::optional<int64_t> axis;

  bool given() const { return scales || shifts || axis; }
};

struct ValueFlags {
  // The type of OUT chooses the side of these two.
  std::optional<double> scale;
  std::optional<int64_t> zero_point;

  ScalingFlags from;
  ScalingFlags to;
  std::optional<double> padding_value;

  bool given() const {
    return scale || zero_point || from.given() || to.given() || padding_value;
  }
};

// Errors name the flag. CopyPlan checks the lists against the dims.
absl::StatusOr<CopyOptions> ToCopyOptions(const ValueFlags& flags, DType from,
                                          DType to, std::ostream& warnings);

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_CONVERT_OPTIONS_H_

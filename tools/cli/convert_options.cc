#include "strake/tools/cli/convert_options.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tools/cli/command.h"

namespace strake::cli {
namespace {

// Whether it stays finite as an f32, and becomes 0 only if it is.
bool FitsF32(double value) {
  return std::abs(value) <= std::numeric_limits<float>::max() &&
         (value == 0 || static_cast<float>(value) != 0);
}

absl::Status ParseItem(std::string_view text, float& item) {
  double value = 0;
  if (!absl::SimpleAtod(text, &value) || !FitsF32(value)) {
    return absl::InvalidArgumentError("a number within the range of f32");
  }
  item = static_cast<float>(value);
  return absl::OkStatus();
}

absl::Status ParseItem(std::string_view text, int32_t& item) {
  if (absl::SimpleAtoi(text, &item)) return absl::OkStatus();
  return absl::InvalidArgumentError("a 32-bit integer");
}

// Leaves `list` alone if the flag is not given.
template <typename T>
absl::Status ParseList(std::string_view flag,
                       const std::optional<std::string>& text,
                       std::vector<T>& list) {
  if (!text) return absl::OkStatus();
  list.clear();
  for (const std::string_view item : absl::StrSplit(*text, ',')) {
    if (const absl::Status wanted = ParseItem(item, list.emplace_back());
        !wanted.ok()) {
      return UsageError(absl::StrCat(flag, " has \"", item, "\", expected ",
                                     wanted.message()));
    }
  }
  return absl::OkStatus();
}

// `side` is "--from" or "--to", and `shift` ends the name of its second list.
template <typename Scaling, typename Shift>
absl::StatusOr<std::optional<Scaling>> ParseSide(
    const ScalingFlags& flags, const std::string& side, const char* shift,
    std::vector<Shift> Scaling::* shifts) {
  if (!flags.given()) return std::nullopt;
  if (!flags.scales && !flags.shifts) {
    return UsageError(
        absl::StrCat(side, "-axis needs ", side, "-scale or ", side, shift));
  }
  Scaling scaling;
  STRAKE_RETURN_IF_ERROR(
      ParseList(side + "-scale", flags.scales, scaling.scales));
  STRAKE_RETURN_IF_ERROR(
      ParseList(side + shift, flags.shifts, scaling.*shifts));
  if (!flags.axis && scaling.scales.size() + (scaling.*shifts).size() > 2) {
    return UsageError(absl::StrCat("a list of values needs ", side, "-axis"));
  }
  const int64_t axis = flags.axis.value_or(0);
  if (axis < -kMaxRank || axis >= kMaxRank) {
    return UsageError(
        absl::StrCat(side, "-axis is ", axis, ", which no tensor has"));
  }
  scaling.axis = static_cast<int>(axis);
  return scaling;
}

absl::StatusOr<CopyOptions> ScalingBySide(const ValueFlags& flags) {
  CopyOptions options;
  STRAKE_ASSIGN_OR_RETURN(
      options.source_scaling,
      ParseSide(flags.from, "--from", "-offset", &SourceScaling::offsets));
  STRAKE_ASSIGN_OR_RETURN(options.destination_scaling,
                          ParseSide(flags.to, "--to", "-zero-point",
                                    &DestinationScaling::zero_points));
  return options;
}

// Quantises to an integer type, and dequantises to a float type.
absl::StatusOr<CopyOptions> ScalingByType(const ValueFlags& flags, DType from,
                                          DType to, std::ostream& warnings) {
  if (flags.from.given() || flags.to.given()) {
    return UsageError(
        "--scale and --zero-point do not go with the flags that name a side, "
        "such as --from-scale and --to-axis");
  }
  if (to == DType::kBool) {
    return UsageError("--scale and --zero-point do not apply to bool");
  }
  const double typed_scale = flags.scale.value_or(1);
  if (typed_scale == 0 || !FitsF32(typed_scale)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--scale is ", typed_scale, ", expected a finite f32 other than 0"));
  }
  const auto scale = static_cast<float>(typed_scale);
  const int64_t zero_point = flags.zero_point.value_or(0);
  if (!std::in_range<int32_t>(zero_point)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--zero-point is ", zero_point, ", expected a 32-bit integer"));
  }
  if (scale != 1 && (IsFloat(to) ? IsFloat(from) : IsInteger(from))) {
    warnings << "warning: --scale " << (IsFloat(to) ? "multiplies" : "divides")
             << " from " << from << " to " << to
             << ", and does so on the way back too; --to-scale divides, and "
                "--from-scale multiplies\n";
  }
  CopyOptions options;
  if (IsFloat(to)) {
    options.source_scaling = {{scale}, {static_cast<float>(zero_point)}};
  } else {
    options.destination_scaling = {{scale}, {static_cast<int32_t>(zero_point)}};
  }
  return options;
}

// The copy would round or saturate it without a word.
absl::Status CheckPaddingValue(double value, DType dtype) {
  if (IsFloat(dtype)) return absl::OkStatus();
  const double count = std::exp2(IsInteger(dtype) ? BitWidth(dtype) : 1);
  const double lowest = IsSignedInteger(dtype) ? -count / 2 : 0;
  if (value == std::trunc(value) && value >= lowest && value < lowest + count) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "--padding-value is ", value, ", which ", dtype, " cannot hold"));
}

}  // namespace

absl::StatusOr<CopyOptions> ToCopyOptions(const ValueFlags& flags, DType from,
                                          DType to, std::ostream& warnings) {
  STRAKE_ASSIGN_OR_RETURN(CopyOptions options,
                          flags.scale || flags.zero_point
                              ? ScalingByType(flags, from, to, warnings)
                              : ScalingBySide(flags));
  options.padding_value = flags.padding_value.value_or(0);
  STRAKE_RETURN_IF_ERROR(CheckPaddingValue(options.padding_value, to));
  return options;
}

}  // namespace strake::cli

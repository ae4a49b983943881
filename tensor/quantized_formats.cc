#include "strake/tensor/quantized_formats.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_layout.h"

namespace strake {
namespace {

using enum DType;

template <typename... Words>
absl::Status Invalid(const Words&... words) {
  return absl::InvalidArgumentError(absl::StrCat(words...));
}

absl::Status CheckMultiple(std::string_view name, int64_t size, int64_t grain) {
  if (size % grain == 0) return absl::OkStatus();
  return Invalid(name, " is ", size, ", expected a multiple of ", grain);
}

// The checked start of each packed format: n x k, with everything row-major.
absl::StatusOr<QuantizedLayout> AlongK(const PackedWeights& weights) {
  if (weights.codes != kU4 && weights.codes != kU8) {
    return Invalid("the codes are ", weights.codes, ", expected u4 or u8");
  }
  return GroupedLayout(weights.codes, {weights.n, weights.k},
                       {1, weights.group_size}, {.scales = weights.scales});
}

// n x `count`, stored as `count` rows of n.
absl::StatusOr<Layout> Transposed(DType dtype, int64_t n, int64_t count) {
  return Layout::Strided(dtype, {n, count}, {1, n});
}

}  // namespace

absl::StatusOr<QuantizedLayout> GroupedLayout(DType codes,
                                              absl::Span<const int64_t> dims,
                                              absl::Span<const int64_t> group,
                                              const FactorTypes& types) {
  QuantizedLayout layout = {.group = {group.begin(), group.end()}};
  STRAKE_ASSIGN_OR_RETURN(layout.codes, Layout::RowMajor(codes, dims));
  // Validate() reports a bad group before it looks at the factors' dims.
  const bool is_countable =
      group.size() == dims.size() &&
      std::ranges::all_of(group, [](int64_t extent) { return extent >= 1; });
  const DimVector counts =
      is_countable ? GroupCounts(dims, group) : DimVector();
  STRAKE_ASSIGN_OR_RETURN(layout.scales,
                          Layout::RowMajor(types.scales, counts));
  if (types.zero_points) {
    STRAKE_ASSIGN_OR_RETURN(layout.zero_points,
                            Layout::RowMajor(*types.zero_points, counts));
  }
  if (types.offsets) {
    STRAKE_ASSIGN_OR_RETURN(layout.offsets,
                            Layout::RowMajor(*types.offsets, counts));
  }
  STRAKE_RETURN_IF_ERROR(layout.Validate());
  return layout;
}

absl::StatusOr<QuantizedLayout> OnnxBlockedLayout(
    DType codes, absl::Span<const int64_t> dims, int axis, int64_t block_size,
    const FactorTypes& types) {
  const int64_t rank = std::ssize(dims);
  if (axis < -rank || axis >= rank)
    return Invalid("axis ", axis, " does not exist at rank ", rank);
  DimVector group(rank, 1);
  group[axis < 0 ? axis + rank : axis] = block_size;
  return GroupedLayout(codes, dims, group, types);
}

absl::StatusOr<QuantizedLayout> MatMulNBitsLayout(
    const PackedWeights& weights, std::optional<DType> zero_points) {
  STRAKE_ASSIGN_OR_RETURN(QuantizedLayout layout, AlongK(weights));
  const int64_t per_byte = 8 / BitWidth(weights.codes);
  STRAKE_RETURN_IF_ERROR(
      CheckMultiple("the group size", weights.group_size, per_byte));
  // A row of `count` elements, padded to a multiple of `grain`.
  const auto padded_rows = [&](DType dtype, int64_t count, int64_t grain) {
    return Layout::Blocked(dtype, {weights.n, count},
                           {CeilDiv(count, grain) * grain, grain},
                           {{1, grain, 1}});
  };
  STRAKE_ASSIGN_OR_RETURN(
      layout.codes, padded_rows(weights.codes, weights.k, weights.group_size));
  if (!zero_points) {
    layout.base_zero_point = 1 << (BitWidth(weights.codes) - 1);
    return layout;
  }
  if (*zero_points != weights.codes && !IsFloat(*zero_points)) {
    return Invalid("the zero points are ", *zero_points, ", expected ",
                   weights.codes, " or floats");
  }
  STRAKE_ASSIGN_OR_RETURN(layout.zero_points,
                          padded_rows(*zero_points, layout.scales->dims()[1],
                                      IsFloat(*zero_points) ? 1 : per_byte));
  return layout;
}

absl::StatusOr<QuantizedLayout> GptqLayout(const PackedWeights& weights,
                                           GptqVersion version) {
  STRAKE_ASSIGN_OR_RETURN(QuantizedLayout layout, AlongK(weights));
  const int64_t per_word = 32 / BitWidth(weights.codes);
  const int64_t groups = layout.scales->dims()[1];
  STRAKE_RETURN_IF_ERROR(CheckMultiple("k", weights.k, per_word));
  STRAKE_RETURN_IF_ERROR(CheckMultiple("n", weights.n, per_word));
  const int64_t row_of_words = weights.k == 0 ? 0 : weights.n * per_word;
  STRAKE_ASSIGN_OR_RETURN(
      layout.codes,
      Layout::Blocked(weights.codes, {weights.n, weights.k},
                      {per_word, row_of_words}, {{1, per_word, 1}}));
  STRAKE_ASSIGN_OR_RETURN(layout.scales,
                          Transposed(weights.scales, weights.n, groups));
  STRAKE_ASSIGN_OR_RETURN(layout.zero_points,
                          Transposed(weights.codes, weights.n, groups));
  layout.base_zero_point = version == GptqVersion::k1 ? 1 : 0;
  return layout;
}

absl::StatusOr<QuantizedLayout> AwqLayout(const PackedWeights& weights) {
  if (weights.codes != kU4)
    return Invalid("the codes are ", weights.codes, ", expected u4");
  STRAKE_ASSIGN_OR_RETURN(QuantizedLayout layout, AlongK(weights));
  const int64_t groups = layout.scales->dims()[1];
  STRAKE_RETURN_IF_ERROR(CheckMultiple("n", weights.n, 8));
  // A word holds columns 0, 2, 4, 6, 1, 3, 5, 7.
  const auto in_words = [&](int64_t count) {
    return Layout::Blocked(kU4, {weights.n, count}, {8, weights.n},
                           {{0, 4, 1}, {0, 2, 4}});
  };
  STRAKE_ASSIGN_OR_RETURN(layout.codes, in_words(weights.k));
  STRAKE_ASSIGN_OR_RETURN(layout.scales,
                          Transposed(weights.scales, weights.n, groups));
  STRAKE_ASSIGN_OR_RETURN(layout.zero_points, in_words(groups));
  return layout;
}

absl::StatusOr<QuantizedLayout> Fp8BlockLayout(absl::Span<const int64_t> dims) {
  if (dims.size() < 2)
    return Invalid("the rank is ", dims.size(), ", expected at least 2");
  DimVector group(dims.size() - 2, 1);
  group.insert(group.end(), 2, 128);
  return GroupedLayout(kF8E4M3FN, dims, group);
}

absl::StatusOr<QuantizedLayout> Mxfp4Layout(absl::Span<const int64_t> dims) {
  return OnnxBlockedLayout(kF4E2M1, dims, -1, 32, {.scales = kF8E8M0});
}

absl::StatusOr<QuantizedLayout> Nvfp4Layout(absl::Span<const int64_t> dims) {
  return OnnxBlockedLayout(kF4E2M1, dims, -1, 16, {.scales = kF8E4M3FN});
}

absl::StatusOr<QuantizedLayout> GgufLayout(GgufType type,
                                           absl::Span<const int64_t> dims) {
  const GgufTypeInfo* const info = FindGgufType(type);
  QuantizedLayout layout;
  // For blocks, this only checks the dims.
  STRAKE_ASSIGN_OR_RETURN(
      layout.codes,
      Layout::RowMajor(info != nullptr ? info->dtype.value_or(kU8) : kU8,
                       dims));
  if (info != nullptr && info->dtype) return layout;
  layout.blocks = type;
  if (info != nullptr && info->can_read) {
    if (dims.empty() || dims.back() % info->block_length != 0) {
      return Invalid("the dims are (", FormatDims(dims),
                     "), expected the last to be a multiple of ",
                     info->block_length, " for ", info->name);
    }
    DimVector bytes(dims.begin(), dims.end());
    bytes.back() =
        (CheckedInt(dims.back() / info->block_length) * info->block_bytes)
            .value()
            .value_or(-1);
    STRAKE_ASSIGN_OR_RETURN(layout.codes, Layout::RowMajor(kU8, bytes));
  }
  STRAKE_RETURN_IF_ERROR(layout.Validate());
  return layout;
}

}  // namespace strake

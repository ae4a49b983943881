// Inputs are made in the dtypes that the backend chose, so its result is judged
// by its arithmetic alone, and never by what a narrower type lost beforehand.

#include "strake/backends/conformance/values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/ops/op_set.h"
#include "strake/backends/reference.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::conformance {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr auto kSpecials = std::to_array<double>(
    {0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 300, -300, kInfinity, -kInfinity,
     std::numeric_limits<double>::quiet_NaN()});

double MakeReal(Data data, uint64_t word) {
  const double magnitude = (1 + 15 * std::ldexp(word >> 11, -53)) / 16;
  const double ordinary = word % 2 == 0 ? magnitude : -magnitude;
  switch (data) {
    case Data::kOrdinary:
      break;
    case Data::kNegative:
      return -magnitude;
    case Data::kLarge:
      return 1000 + 4 * ordinary;
    case Data::kCastable:
      return 7 * ordinary;
    case Data::kUnsigned:
      return 7 * magnitude;
    case Data::kInfinities:
    case Data::kNaNs:
      const size_t choices = kSpecials.size() - (data == Data::kNaNs ? 0 : 1);
      if (const size_t i = word / 2 % (2 * choices); i < choices) {
        return kSpecials[i];
      }
  }
  return ordinary;
}

ElementBits MakeElement(DType dtype, Data data, std::mt19937_64& random) {
  const uint64_t word = random();
  if (IsFloat(dtype)) return FromDouble(dtype, MakeReal(data, word));
  if (dtype == DType::kBool) return word % 2;
  if (word % 2 == 0) return random() >> (64 - BitWidth(dtype));
  return FromInt64(dtype, static_cast<int64_t>(word % 11) - 4);
}

// Requires: the operator is a standard one.
const OpSchema& SchemaOf(const BoundOp& op) {
  return **OpSet::Standard().Find(op.op.name());
}

// For a result that is rounded once, as a part of itself; and for one that sums
// in an order of its own, as a part of the largest result.
struct Tolerance {
  double rounded = 0;
  double summed = 0;
};

Tolerance ToleranceOf(DType dtype) {
  if (dtype == DType::kF64) return {0x1p-52, 1e-12};
  if (dtype == DType::kF32) return {0x1p-23, 1e-4};
  if (dtype == DType::kF16) return {0x1p-10, 1e-2};
  if (dtype == DType::kBF16) return {0x1p-7, 4e-2};
  return {};
}

// That of the coarsest operand, with the part that does not apply left zero.
Tolerance ToleranceOf(const BoundOp& op) {
  const Rounding rounding = SchemaOf(op).rounding;
  if (rounding == Rounding::kExact) return {};
  Tolerance coarsest = ToleranceOf(op.outputs[0].dtype());
  for (const Layout& input : op.inputs) {
    const Tolerance tolerance = ToleranceOf(input.dtype());
    if (tolerance.rounded > coarsest.rounded) coarsest = tolerance;
  }
  if (rounding == Rounding::kOnce) return {.rounded = coarsest.rounded};
  return {.summed = coarsest.summed};
}

std::string FormatElement(DType dtype, ElementBits bits) {
  if (IsFloat(dtype)) {
    return absl::StrFormat("%.*g", dtype == DType::kF64 ? 17 : 9,
                           ToDouble(dtype, bits));
  }
  return IsSignedInteger(dtype) ? absl::StrCat(ToInt64(dtype, bits))
                                : absl::StrCat(bits);
}

std::string FormatIndex(const Layout& layout, int64_t position) {
  std::vector<int64_t> index(layout.rank());
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    index[axis] = position % layout.dims()[axis];
    position /= layout.dims()[axis];
  }
  return absl::StrJoin(index, ", ");
}

}  // namespace

Values Values::As(DType to) const {
  Values converted = {to, elements};
  for (ElementBits& bits : converted.elements) bits = Convert(dtype, bits, to);
  return converted;
}

std::vector<Values> MakeInputs(const BoundOp& op, Data data, uint64_t seed) {
  constexpr size_t kVariance = 4;
  std::vector<Values> inputs;
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    std::mt19937_64 random(op.constant_inputs.contains(i) ? i
                                                          : (seed << 8) + i);
    const bool positive =
        op.op.name() == "BatchNormalization" && i == kVariance;
    Values& values = inputs.emplace_back();
    values.dtype = op.inputs[i].dtype();
    values.elements.resize(op.inputs[i].element_count());
    for (ElementBits& bits : values.elements) {
      bits =
          MakeElement(values.dtype, positive ? Data::kUnsigned : data, random);
    }
  }
  return inputs;
}

void SprinkleNaNs(Values& values) {
  // A prime, so that they meet every lane of a vector and tap of a window.
  constexpr size_t kSpacing = 53;
  for (size_t i = 0; i < values.elements.size(); i += kSpacing) {
    values.elements[i] = FromDouble(values.dtype, std::nan(""));
  }
}

absl::StatusOr<Values> ExpectedOutput(const BoundOp& op,
                                      const std::vector<Values>& inputs) {
  // A backend may mix float types, which the reference takes only as one.
  const auto plain = [&](const Layout& layout) {
    const bool widen =
        IsFloat(layout.dtype()) && SchemaOf(op).convert == nullptr;
    return Layout::RowMajor(widen ? DType::kF64 : layout.dtype(),
                            layout.dims());
  };
  std::vector<std::vector<std::byte>> storage(inputs.size());
  std::vector<ReferenceInput> operands;
  for (size_t i = 0; i < inputs.size(); ++i) {
    STRAKE_ASSIGN_OR_RETURN(const Layout layout, plain(op.inputs[i]));
    storage[i].resize(layout.byte_size());
    const Values values = inputs[i].As(layout.dtype());
    for (int64_t at = 0; at < layout.element_count(); ++at) {
      StoreElement(values.dtype, storage[i].data(), at, values.elements[at]);
    }
    operands.push_back({layout, storage[i]});
  }
  STRAKE_ASSIGN_OR_RETURN(const Layout layout, plain(op.outputs[0]));
  std::vector<std::byte> bytes(layout.byte_size());
  STRAKE_RETURN_IF_ERROR(RunReference(op.op, operands, {{layout, bytes}}));
  Values output = {layout.dtype()};
  for (int64_t at = 0; at < layout.element_count(); ++at) {
    output.elements.push_back(LoadElement(output.dtype, bytes.data(), at));
  }
  return output.As(op.outputs[0].dtype());
}

absl::Status CompareOutput(const BoundOp& op, const Values& actual,
                           const Values& expected) {
  const DType dtype = expected.dtype;
  const Tolerance tolerance = ToleranceOf(op);
  // Terms that cancel leave a small result with the error of a large one.
  double largest = op.op.name() == "Softmax" ? 0 : 1;
  // Winograd's method and padded filters carry a NaN past its own windows.
  bool nans_may_spread = false;
  for (const ElementBits bits : expected.elements) {
    const double value = std::abs(ToDouble(dtype, bits));
    if (std::isnan(value) && op.op.name() == "Conv") nans_may_spread = true;
    if (std::isfinite(value)) largest = std::max(largest, value);
  }
  const auto is_close = [&](double found, double wanted) {
    if (std::isnan(wanted)) return std::isnan(found);
    if (std::isnan(found)) return nans_may_spread;
    if (std::isinf(wanted)) return found == wanted;
    return std::abs(found - wanted) <=
           tolerance.rounded * std::abs(wanted) + tolerance.summed * largest;
  };
  for (int64_t i = 0; i < std::ssize(expected.elements); ++i) {
    const ElementBits found = actual.elements[i];
    const ElementBits wanted = expected.elements[i];
    if (found == wanted ||
        (IsFloat(dtype) &&
         is_close(ToDouble(dtype, found), ToDouble(dtype, wanted)))) {
      continue;
    }
    return Fault("element (", FormatIndex(op.outputs[0], i), ") is ",
                 FormatElement(dtype, found), ", expected ",
                 FormatElement(dtype, wanted));
  }
  return absl::OkStatus();
}

}  // namespace strake::conformance

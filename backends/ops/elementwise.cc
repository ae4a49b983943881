// The operators that work on each element alone.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/op.h"
#include "strake/backends/op_geometry.h"
#include "strake/backends/ops/schema.h"
#include "strake/backends/ops/standard.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace op_internal {
namespace {

absl::StatusOr<OpSchema::Types> Broadcast(const Op& op, Inputs inputs) {
  TensorType output = inputs[0];
  for (const TensorType& input : inputs.subspan(1)) {
    auto dims = BroadcastDims(output.dims, input.dims);
    if (!dims.ok()) return WithContext(dims.status(), op.name());
    output.dims = *std::move(dims);
  }
  return OpSchema::Types{std::move(output)};
}

template <typename T>
std::function<void(const ReferenceProblem<T>&)> OnEachElement(
    std::function<T(const ElementInputs<T>&)> function) {
  if (!function) return nullptr;
  return [function = std::move(function)](const ReferenceProblem<T>& problem) {
    const DimSpan dims = problem.output_types[0].dims;
    std::vector<std::vector<int64_t>> strides;
    for (const TensorType& input : problem.input_types) {
      strides.push_back(BroadcastStrides(input.dims, std::ssize(dims)));
    }
    std::vector<T> values(strides.size());
    T* out = problem.outputs[0].data();
    ForEachIndex(dims, [&](DimSpan index) {
      for (size_t i = 0; i < values.size(); ++i) {
        values[i] = problem.inputs[i][Dot(index, strides[i])];
      }
      *out++ = function({problem.op, problem.input_types[0].dtype, values});
    });
  };
}

// One function for floats and integers.
template <typename Function>
OpSchema OnNumbers(const char* name, size_t input_count, Rounding rounding,
                   Function function) {
  return OpSchema::Elementwise(name, input_count, DTypeRule::Numbers(),
                               rounding, function, function);
}

OpSchema Variadic(OpSchema schema) {
  schema.max_inputs = OpSchema::kMany;
  return schema;
}

OpSchema GivingBool(OpSchema schema) {
  schema.infer = [](const Op& op, Inputs inputs) {
    absl::StatusOr<OpSchema::Types> outputs = Broadcast(op, inputs);
    if (outputs.ok()) outputs->front().dtype = DType::kBool;
    return outputs;
  };
  return schema;
}

absl::StatusOr<DType> CastTarget(const Op& op) {
  const auto number = op.GetOr<int64_t>("to", 0);
  const std::optional<DType> dtype = DTypeFromOnnxNumber(number);
  if (!dtype) {
    return absl::UnimplementedError(
        absl::StrCat("Cast: ONNX type ", number, " is not supported"));
  }
  if (IsFloat(*dtype) && BitWidth(*dtype) == 8 &&
      op.GetOr<int64_t>("saturate", 1) == 0) {
    return absl::UnimplementedError("Cast: saturate=0 is not supported");
  }
  if (*dtype == DType::kF8E8M0 &&
      op.GetOr<std::string>("round_mode", "up") != "nearest") {
    return absl::UnimplementedError("Cast: f8e8m0 needs round_mode=nearest");
  }
  return *dtype;
}

absl::StatusOr<OpSchema::Types> InferCast(const Op& op, Inputs inputs) {
  return OpSchema::Types{{*CastTarget(op), inputs[0].dims}};
}

// ONNX rounds a float that becomes four bits, to even, and truncates any other.
// Either then wraps, and is 0 if it is not finite.
ElementBits Cast(DType from, ElementBits bits, DType to) {
  if (!IsInteger(to)) return Convert(from, bits, to);
  if (!IsFloat(from)) return Wrap(to, Widen(from, bits));
  double value = ToDouble(from, bits);
  if (!std::isfinite(value)) return 0;
  if (BitWidth(to) == 4) value = std::nearbyint(value);
  const auto magnitude =
      static_cast<uint64_t>(std::fmod(std::abs(value), 0x1p64));
  return Wrap(to, value < 0 ? 0 - magnitude : magnitude);
}

}  // namespace

Schemas ElementwiseSchemas() {
  using enum Rounding;
  return {
      OnNumbers("Add", 2, kOnce, [](auto& x) { return x[0] + x[1]; }),
      OnNumbers("Mul", 2, kOnce, [](auto& x) { return x[0] * x[1]; }),
      OnNumbers("Sub", 2, kOnce, [](auto& x) { return x[0] - x[1]; }),
      OnNumbers("Relu", 1, kExact,
                [](auto& x) { return Max(x.dtype, x[0], {}); }),
      GivingBool(
          OnNumbers("Less", 2, kExact,
                    [](auto& x) { return IsLess(x.dtype, x[0], x[1]); })),
      Variadic(OpSchema::Elementwise(
          "Sum", 1, DTypeRule::Floats(), kSummed,
          [](auto& x) {
            return std::accumulate(x.values.begin() + 1, x.values.end(), x[0]);
          })),
      {.name = "Cast",
       .attributes = {{"round_mode", kString},
                      {"saturate", kInt},
                      {"to", kInt, kRequired}},
       .check = [](const Op& op) { return CastTarget(op).status(); },
       .infer = InferCast,
       .rounding = kExact,
       .convert = Cast},
      {.name = "Reorder",
       .infer = Broadcast,
       .any_output_dtype = true,
       .rounding = kExact,
       .convert = Convert},
  };
}

}  // namespace op_internal

using namespace op_internal;  // NOLINT(google-build-using-namespace)

OpSchema OpSchema::Elementwise(
    std::string name, size_t input_count, DTypeRule dtypes, Rounding rounding,
    std::function<double(const ElementInputs<double>&)> reals,
    std::function<uint64_t(const ElementInputs<uint64_t>&)> integers) {
  return {.name = std::move(name),
          .min_inputs = input_count,
          .max_inputs = input_count,
          .dtypes = std::move(dtypes),
          .infer = Broadcast,
          .elementwise = true,
          .rounding = rounding,
          .reals = OnEachElement(std::move(reals)),
          .integers = OnEachElement(std::move(integers))};
}

absl::StatusOr<std::vector<int64_t>> BroadcastDims(DimSpan a, DimSpan b) {
  std::vector<int64_t> dims(std::max(a.size(), b.size()));
  for (size_t from_end = 1; from_end <= dims.size(); ++from_end) {
    const int64_t of_a = from_end <= a.size() ? a[a.size() - from_end] : 1;
    const int64_t of_b = from_end <= b.size() ? b[b.size() - from_end] : 1;
    if (of_a != of_b && of_a != 1 && of_b != 1) {
      return absl::InvalidArgumentError(absl::StrCat(
          "dims ", absl::StrJoin(a, "x"), " and ", absl::StrJoin(b, "x"),
          " do not broadcast: ", of_a, " meets ", of_b));
    }
    dims[dims.size() - from_end] = of_a == 1 ? of_b : of_a;
  }
  return dims;
}

std::vector<int64_t> BroadcastStrides(DimSpan dims, int rank) {
  std::vector<int64_t> strides(rank);
  int64_t stride = 1;
  for (size_t from_end = 1; from_end <= dims.size(); ++from_end) {
    const int64_t dim = dims[dims.size() - from_end];
    strides[rank - from_end] = dim == 1 ? 0 : stride;
    stride *= dim;
  }
  return strides;
}

}  // namespace strake

// The operators that work on each element alone.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numbers>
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

using RealInputs = ElementInputs<double>;
using IntegerInputs = ElementInputs<uint64_t>;

// A function of one float.
OpSchema OnFloats(const char* name, Rounding rounding,
                  double (*function)(const RealInputs&),
                  std::vector<AttributeRule> attributes = {}) {
  OpSchema schema =
      OpSchema::Elementwise(name, 1, DTypeRule::Floats(), rounding, function);
  schema.attributes = std::move(attributes);
  return schema;
}

// One function for floats and integers.
template <typename Function>
OpSchema OnNumbers(const char* name, size_t input_count, Rounding rounding,
                   Function function, DTypeRule dtypes = DTypeRule::Numbers()) {
  double (*const reals)(const RealInputs&) = function;
  uint64_t (*const integers)(const IntegerInputs&) = function;
  return OpSchema::Elementwise(name, input_count, std::move(dtypes), rounding,
                               reals, integers);
}

OpSchema Variadic(OpSchema schema) {
  schema.max_inputs = OpSchema::kMany;
  return schema;
}

template <typename Function>
OpSchema Comparison(const char* name, DTypeRule dtypes, Function function) {
  OpSchema schema = OpSchema::Elementwise(name, 2, std::move(dtypes),
                                          Rounding::kExact, function, function);
  schema.infer = [](const Op& op, Inputs inputs) {
    absl::StatusOr<OpSchema::Types> outputs = Broadcast(op, inputs);
    if (outputs.ok()) outputs->front().dtype = DType::kBool;
    return outputs;
  };
  return schema;
}

DTypeRule Bools() {
  return {[](DType dtype) { return dtype == DType::kBool; }, "bool"};
}

DTypeRule Mixed(DTypeRule rule) {
  rule.may_differ = true;
  return rule;
}

template <typename T>
bool IsNegative(const ElementInputs<T>& x) {
  return IsLess(x.dtype, x[0], T{0});
}

double Abs(const RealInputs& x) { return std::abs(x[0]); }
uint64_t Abs(const IntegerInputs& x) { return IsNegative(x) ? 0 - x[0] : x[0]; }

// The base may be an integer, and the result is then truncated.
double Power(const RealInputs& x) {
  const double power = std::pow(x[0], x[1]);
  return IsFloat(x.dtype) ? power : std::trunc(power);
}
uint64_t Power(const IntegerInputs& x) {
  uint64_t base = x[0];
  uint64_t power = 1;
  if (static_cast<int64_t>(x[1]) < 0 && Abs(x) != 1) return 0;
  for (uint64_t exponent = x[1]; exponent != 0; exponent /= 2) {
    if (exponent % 2 != 0) power *= base;
    base *= base;
  }
  return power;
}

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

double Gelu(const RealInputs& in) {
  const double x = in[0];
  if (!CoefficientsOf(in.op).approximate) {
    return x * std::erfc(-x / std::numbers::sqrt2) / 2;
  }
  return x *
         Sigmoid(std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x));
}

double HardSigmoid(double x, const Coefficients& line) {
  return std::clamp(line.alpha * x + line.beta, 0.0, 1.0);
}

// A node's bounds are optional inputs, or before opset 11 attributes.
absl::StatusOr<Value> LowerClip(NodePlanner& node) {
  NodePlanner::Values inputs = {node.inputs()[0]};
  const char* one_sided = nullptr;
  for (const bool is_upper : {false, true}) {
    Value bound = node.input(is_upper ? 2 : 1);
    if (const auto* real = node.op().Find<double>(is_upper ? "max" : "min");
        real != nullptr && bound == NodePlanner::kAbsent) {
      STRAKE_ASSIGN_OR_RETURN(bound,
                              node.Scalar(node.TypeOf(inputs[0]).dtype, *real));
    }
    if (bound == NodePlanner::kAbsent) continue;
    if (node.TypeOf(bound).dims == Op::Ints{1}) {
      STRAKE_ASSIGN_OR_RETURN(bound, node.Reshape(bound, {}));
    }
    inputs.push_back(bound);
    one_sided = is_upper ? "Min" : "Max";
  }
  if (inputs.size() == 1) return inputs[0];
  return node.Compute(Op(inputs.size() == 2 ? one_sided : "Clip"), inputs);
}

OpSchema AsClip(OpSchema schema) {
  schema.attributes = {{"max", kReal, kNodesOnly}, {"min", kReal, kNodesOnly}};
  schema.lower = One<LowerClip>;
  schema.check_counts = WithOptionalInputs<3>;
  return schema;
}

OpSchema AsGelu(OpSchema schema) {
  schema.check = [](const Op& op) {
    return Choice<bool>(op, "approximate", {{"none", false}, {"tanh", true}})
        .status();
  };
  return schema;
}

OpSchema AsWhere(OpSchema schema) {
  schema.infer = [](const Op& op,
                    Inputs inputs) -> absl::StatusOr<OpSchema::Types> {
    if (inputs[0].dtype != DType::kBool || inputs[1].dtype != inputs[2].dtype) {
      return Invalid(op, "the inputs are ", absl::StrJoin(inputs, ", "),
                     ", expected bool and two of one type");
    }
    STRAKE_ASSIGN_OR_RETURN(OpSchema::Types outputs, Broadcast(op, inputs));
    outputs[0].dtype = inputs[1].dtype;
    return outputs;
  };
  return schema;
}

template <typename T>
T Accumulate(const ElementInputs<T>& x, T (*combine)(DType, T, T)) {
  T result = x[0];
  for (const T value : x.values.subspan(1)) {
    result = combine(x.dtype, result, value);
  }
  return result;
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
      OnFloats("Erf", kSummed, [](auto& x) { return std::erf(x[0]); }),
      OnFloats("Exp", kSummed, [](auto& x) { return std::exp(x[0]); }),
      OnFloats("Floor", kExact, [](auto& x) { return std::floor(x[0]); }),
      AsGelu(OnFloats("Gelu", kSummed, Gelu, {{"approximate", kString}})),
      OnFloats("HardSigmoid", kSummed,
               [](auto& x) { return HardSigmoid(x[0], CoefficientsOf(x.op)); },
               {{"alpha", kReal}, {"beta", kReal}}),
      OnFloats(
          "HardSwish", kSummed,
          [](auto& x) { return x[0] * HardSigmoid(x[0], {1.0 / 6, 0.5}); }),
      OnFloats("LeakyRelu", kOnce,
               [](auto& x) {
                 return x[0] * (x[0] < 0 ? CoefficientsOf(x.op).alpha : 1);
               },
               {{"alpha", kReal}}),
      OnFloats("Log", kSummed, [](auto& x) { return std::log(x[0]); }),
      OnFloats("Reciprocal", kOnce, [](auto& x) { return 1 / x[0]; }),
      OnFloats("Sigmoid", kSummed, [](auto& x) { return Sigmoid(x[0]); }),
      OnFloats("Softplus", kSummed,
               [](auto& x) {
                 return std::max(x[0], 0.0) + std::log1p(std::exp(-Abs(x)));
               }),
      OnFloats("Sqrt", kOnce, [](auto& x) { return std::sqrt(x[0]); }),
      OnFloats("Tanh", kSummed, [](auto& x) { return std::tanh(x[0]); }),

      OnNumbers("Abs", 1, kExact, [](const auto& x) { return Abs(x); }),
      OnNumbers("Neg", 1, kExact, [](const auto& x) { return -x[0]; }),
      OnNumbers("Relu", 1, kExact,
                [](const auto& x) { return Max(x.dtype, x[0], {}); }),
      OnNumbers("Add", 2, kOnce, [](const auto& x) { return x[0] + x[1]; }),
      OnNumbers("Div", 2, kOnce,
                [](const auto& x) { return Divide(x.dtype, x[0], x[1]); }),
      OnNumbers("Mul", 2, kOnce, [](const auto& x) { return x[0] * x[1]; }),
      OnNumbers(
          "Pow", 2, kSummed, [](const auto& x) { return Power(x); },
          Mixed(DTypeRule::Numbers())),
      OnNumbers(
          "PRelu", 2, kOnce,
          [](const auto& x) { return IsNegative(x) ? x[0] * x[1] : x[0]; }),
      OnNumbers("Sub", 2, kOnce, [](const auto& x) { return x[0] - x[1]; }),
      AsClip(OnNumbers("Clip", 3, kExact,
                       [](const auto& x) {
                         return Min(x.dtype, Max(x.dtype, x[0], x[1]), x[2]);
                       })),
      Variadic(OnNumbers("Max", 1, kExact,
                         [](const auto& x) { return Accumulate(x, Max); })),
      Variadic(OnNumbers("Min", 1, kExact,
                         [](const auto& x) { return Accumulate(x, Min); })),
      Variadic(OnFloats("Sum", kSummed,
                        [](auto& x) {
                          return std::accumulate(x.values.begin() + 1,
                                                 x.values.end(), x[0]);
                        })),

      Comparison("Equal", NumbersOrBool(),
                 [](auto& x) { return x[0] == x[1]; }),
      Comparison("Greater", DTypeRule::Numbers(),
                 [](auto& x) { return IsLess(x.dtype, x[1], x[0]); }),
      Comparison("Less", DTypeRule::Numbers(),
                 [](auto& x) { return IsLess(x.dtype, x[0], x[1]); }),
      OpSchema::Elementwise("Not", 1, Bools(), kExact, nullptr,
                            [](auto& x) { return x[0] == 0; }),
      AsWhere(OnNumbers(
          "Where", 3, kExact,
          [](const auto& x) { return x[0] != 0 ? x[1] : x[2]; },
          Mixed(DTypeRule::Any()))),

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

Coefficients CoefficientsOf(const Op& op) {
  // ONNX's defaults are f32.
  return {op.GetOr<double>("alpha", op.name() == "LeakyRelu" ? 0.01F : 0.2F),
          op.GetOr("beta", 0.5),
          op.GetOr<std::string>("approximate", "") == "tanh"};
}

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

// Sizes are small, unequal and mostly prime, so that swapped axes, partial
// vectors and partial blocks all show. Many devices refuse all but square
// windows and whole blocks of channels, so those meet each attribute too.

#include "strake/backends/conformance/op_cases.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/values.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"

namespace strake::conformance {
namespace {

using Cases = std::vector<OpCase>;
using Ints = Op::Ints;
using enum Data;
using enum Sweep;

// Op::Attribute would take neither a plain int nor a plain literal.
int64_t Int(int64_t value) { return value; }
std::string Text(const char* text) { return text; }

Ints Image() { return {2, 19, 7, 9}; }
Ints LargeImage() { return {1, 17, 61, 67}; }
Ints RoundImage() { return {1, 16, 6, 8}; }
// Many libraries have loops for five axes at most.
Ints SixAxes() { return {2, 3, 2, 4, 3, 5}; }
Ints MostAxes() { return {2, 1, 1, 3, 1, 1, 2, 1, 1, 1, 2, 3}; }

// A case that is written with a single input.
OpCase On(Ints dims, Op::Attributes attributes = {}, Data data = kOrdinary,
          Sweep sweep = kNothing) {
  return {{std::move(dims)}, std::move(attributes), data, sweep};
}

Cases Binary() {
  return {
      {{Image(), Image()}, {}, kOrdinary, kDTypesAndLayouts},
      {{Image(), {19, 1, 1}}, {}, kOrdinary, kLayouts, {1}},
      {{{1, 19, 1, 1}, Image()}},
      {{{5, 1, 7}, {3, 1}}},
      {{{1, 1, 7, 1}, {1, 1, 1, 7}}},  // Equal sizes, and yet a broadcast.
      {{{3, 37}, {37}}},
      {{{67}, Ints{}}},
      {{Ints{}, Ints{}}},
      {{{2, 1, 3, 1, 2, 5}, {3, 1, 4, 2, 1}}},
      {{SixAxes(), SixAxes()}, {}, kOrdinary, kLayouts},
      {{MostAxes(), MostAxes()}},
      {{MostAxes(), {3, 1, 1, 1, 1, 1, 1, 2, 1}}},
      {{{257}, {257}}, {}, kNaNs},
      {{{0, 3}, {1, 3}}},
      {{LargeImage(), LargeImage()}},
  };
}

Cases Sum() {
  return {
      {{Image(), Image(), Image()}, {}, kOrdinary, kDTypesAndLayouts},
      {{Image(), Image()}, {}, kOrdinary, kLayouts},
      {{SixAxes(), SixAxes(), SixAxes()}},
      On({37}),
      {{{5, 1}, {7}, Ints{}, {2, 5, 7}}},
      {{{0, 3}, {0, 3}}},
  };
}

// Clip and Where.
Cases Ternary() {
  return {
      {{Image(), Ints{}, Ints{}}, {}, kOrdinary, kDTypes, {1, 2}},
      {{Image(), Image(), Image()}, {}, kOrdinary, kDTypesAndLayouts},
      {{SixAxes(), SixAxes(), SixAxes()}},
      {{{5, 1}, {37}, {2, 5, 37}}},
      {{{257}, {257}, {257}}, {}, kNaNs},
      {{{0, 3}, Ints{}, Ints{}}},
  };
}

Cases Unary() {
  return {On(Image(), {}, kOrdinary, kDTypesAndLayouts),
          On({257}, {}, kInfinities),
          On({}),
          On({3, 0}),
          On(SixAxes(), {}, kOrdinary, kLayouts),
          On(MostAxes()),
          On(LargeImage())};
}

// With the default attributes, and with `attributes`.
Cases UnaryWith(Op::Attributes attributes) {
  Cases cases = Unary();
  cases.push_back(On({257}, std::move(attributes), kInfinities));
  return cases;
}

Cases MatMul() {
  return {
      {{{19, 37}, {37, 23}}, {}, kOrdinary, kDTypesAndLayouts},
      {{{1, 256}, {256, 10}}, {}, kOrdinary, kNothing, {1}},
      {{{67, 131}, {131, 71}}, {}, kOrdinary, kNothing, {1}},
      {{{32, 16}, {16, 48}}},
      {{{5, 1}, {1, 7}}},
      {{{3, 5, 17}, {3, 17, 7}}},
      {{{2, 1, 5, 17}, {3, 17, 7}}, {}, kOrdinary, kLayouts},
      {{{3, 5, 17}, {17, 7}}},
      {{SixAxes(), {3, 1, 4, 5, 7}}},
      {{MostAxes(), {3, 1, 1, 2, 1, 1, 1, 3, 2}}},
      {{{17}, {2, 17, 7}}},
      {{{2, 5, 17}, {17}}},
      {{{17}, {17}}},
      {{{5, 0}, {0, 7}}},
      {{{0, 3}, {3, 7}}},
  };
}

Cases Gemm() {
  return {
      {{{19, 37}, {37, 23}, {23}}, {}, kOrdinary, kDTypesAndLayouts},
      {{{1, 131}, {71, 131}, {71}},
       {{"transB", Int(1)}},
       kOrdinary,
       kNothing,
       {1, 2}},
      {{{17, 5}, {17, 7}}, {{"transA", Int(1)}, {"alpha", -0.5}}},
      {{{17, 5}, {7, 17}, {5, 7}},
       {{"transA", Int(1)}, {"transB", Int(1)}, {"alpha", 2.0}, {"beta", 3.0}},
       kOrdinary,
       kLayouts},
      {{{5, 17}, {17, 7}, {5, 1}}, {{"alpha", 0.25}}},
      {{{5, 17}, {17, 7}, Ints{}}, {{"beta", -2.0}}},
      {{{5, 17}, {17, 7}, {1, 7}}, {{"beta", 0.0}}},
      {{{5, 0}, {0, 7}, {7}}},
  };
}

Cases Conv() {
  const Ints image = {1, 6, 10, 11};
  const Ints twos = {2, 2};
  const auto square = [](int64_t side, Op::Attributes attributes) {
    return OpCase{{RoundImage(), {16, 16, side, side}}, std::move(attributes)};
  };
  return {
      {{Image(), {21, 19, 3, 3}, {21}},
       {{"pads", Ints{1, 1, 1, 1}}},
       kOrdinary,
       kDTypesAndLayouts},
      {{{1, 32, 6, 7}, {48, 32, 1, 1}}, {}, kOrdinary, kNothing, {1}},
      {{{1, 3, 17, 20}, {16, 3, 7, 7}, {16}},
       {{"strides", twos},
        {"pads", Ints{3, 3, 3, 3}},
        {"kernel_shape", Ints{7, 7}}},
       kOrdinary,
       kNothing,
       {1, 2}},
      {{image, {5, 6, 1, 1}}, {{"strides", Ints{2, 3}}}},
      {{image, {5, 6, 3, 2}}, {{"pads", Ints{2, 0, 1, 1}}}},
      {{image, {5, 6, 2, 2}, {5}}, {{"pads", Ints{3, 0, 0, 4}}}},
      {{image, {5, 6, 3, 2}}, {{"dilations", Ints{2, 3}}}},
      {{image, {5, 6, 4, 2}}, {{"auto_pad", Text("SAME_UPPER")}}},
      {{image, {5, 6, 3, 2}},
       {{"auto_pad", Text("SAME_LOWER")}, {"strides", twos}}},
      {{image, {5, 6, 10, 11}}, {{"auto_pad", Text("VALID")}}},
      {{{2, 6, 5, 7}, {10, 3, 3, 3}, {10}}, {{"group", Int(2)}}},
      {{Image(), {19, 1, 3, 3}, {19}},
       {{"group", Int(19)}, {"pads", Ints{1, 1, 1, 1}}}},
      {{RoundImage(), {32, 1, 3, 3}}, {{"group", Int(16)}}},
      square(1, {{"pads", Ints{1, 1, 1, 1}}}),
      square(3, {}),
      square(3, {{"strides", twos}}),
      square(3, {{"dilations", twos}}),
      square(3, {{"pads", Ints{0, 0, 1, 1}}}),
      square(3, {{"auto_pad", Text("SAME_UPPER")}}),
      {{{2, 3, 23}, {5, 3, 4}}, {{"pads", Ints{1, 2}}, {"strides", Ints{2}}}},
      {{{1, 3, 4, 5, 7}, {5, 3, 2, 3, 2}, {5}},
       {{"pads", Ints{1, 0, 0, 0, 1, 1}}}},
      {{{0, 3, 5, 5}, {4, 3, 3, 3}}},
  };
}

Cases ConvTranspose() {
  const Ints image = {1, 6, 4, 5};
  const Ints twos = {2, 2};
  return {
      {{Image(), {19, 21, 3, 3}, {21}},
       {{"strides", twos}, {"pads", Ints{1, 1, 1, 1}}},
       kOrdinary,
       kDTypesAndLayouts},
      {{RoundImage(), {16, 16, 2, 2}},
       {{"strides", twos}},
       kOrdinary,
       kNothing,
       {1}},
      {{image, {6, 5, 3, 2}},
       {{"strides", Ints{3, 2}},
        {"output_padding", Ints{2, 1}},
        {"pads", Ints{2, 0, 1, 1}}}},
      {{image, {6, 5, 3, 2}}, {{"dilations", Ints{2, 3}}}},
      {{image, {6, 5, 3, 3}},
       {{"strides", twos}, {"auto_pad", Text("SAME_UPPER")}}},
      {{image, {6, 5, 3, 3}},
       {{"strides", twos}, {"output_shape", Ints{8, 12}}}},
      {{{2, 6, 4, 5}, {6, 2, 3, 3}, {6}}, {{"group", Int(3)}}},
      {{{2, 3, 23}, {3, 5, 4}}, {{"strides", Ints{2}}}},
      {{{1, 3, 2, 3, 4}, {3, 5, 2, 3, 2}}},
      {{{0, 3, 5, 5}, {3, 4, 3, 3}}},
  };
}

// What both windowed pools take. Negative data shows padding that is taken for
// zeros.
Cases Pool() {
  const Ints image = {1, 3, 10, 11};
  const auto window = [](Ints shape, Op::Attributes more = {}) {
    more["kernel_shape"] = std::move(shape);
    return more;
  };
  const Ints twos = {2, 2};
  return {
      On(Image(), window({3, 2}, {{"strides", twos}}), kOrdinary,
         kDTypesAndLayouts),
      On(image, window({3, 3}, {{"pads", Ints{1, 2, 0, 1}}}), kNegative),
      On(image, window({3, 2}, {{"strides", twos}, {"ceil_mode", Int(1)}}),
         kNegative),
      // The window that rounding up would add starts in the padding.
      On({1, 3, 5, 5},
         window(twos, {{"strides", twos},
                       {"pads", Ints{1, 1, 1, 1}},
                       {"ceil_mode", Int(1)}}),
         kNegative),
      On(image, window({2, 3}, {{"dilations", Ints{3, 2}}})),
      On(image,
         window({3, 3}, {{"dilations", twos}, {"pads", Ints{1, 1, 1, 1}}}),
         kNegative),
      On(image, window({2, 4}, {{"auto_pad", Text("SAME_UPPER")}}), kNegative),
      On(image,
         window({3, 2}, {{"auto_pad", Text("SAME_LOWER")}, {"strides", twos}})),
      On(image, window({2, 1}, {{"strides", Ints{3, 4}}})),
      On(RoundImage(), window(twos, {{"strides", twos}})),
      On(RoundImage(), window(twos, {{"dilations", twos}})),
      On(RoundImage(), window(twos, {{"auto_pad", Text("SAME_UPPER")}}),
         kNegative),
      On(RoundImage(),
         window({3, 3}, {{"strides", twos}, {"pads", Ints{1, 1, 1, 1}}}),
         kNegative),
      On({1, 16, 5, 7},
         window(twos, {{"strides", twos}, {"ceil_mode", Int(1)}}), kNegative),
      On({2, 3, 23}, window({4}, {{"strides", Ints{3}}})),
      On({1, 3, 4, 5, 7},
         window({2, 3, 2}, {{"pads", Ints{1, 0, 0, 0, 1, 1}}})),
      On({0, 3, 5, 5}, window(twos)),
  };
}

// The largest of nothing but -inf is not the lowest finite number.
Cases MaxPool() {
  Cases cases = Pool();
  cases.push_back(
      On(RoundImage(), {{"kernel_shape", Ints{1, 1}}}, kInfinities));
  return cases;
}

Cases AveragePool() {
  Cases cases = Pool();
  for (OpCase padded : Pool()) {
    if (padded.data != kNegative) continue;
    padded.attributes["count_include_pad"] = Int(1);
    cases.push_back(std::move(padded));
  }
  return cases;
}

Cases GlobalPool() {
  return {On(Image(), {}, kOrdinary, kDTypesAndLayouts), On({1, 5, 1, 1}),
          On({2, 3, 23}), On({1, 3, 4, 5, 7}, {}, kNegative), On({0, 3, 2, 2})};
}

Cases BatchNormalization() {
  const auto on = [](Ints dims, Op::Attributes attributes = {},
                     Sweep sweep = kNothing) {
    const Ints channels = {dims.size() > 1 ? dims[1] : 1};
    return OpCase{{std::move(dims), channels, channels, channels, channels},
                  std::move(attributes),
                  kOrdinary,
                  sweep};
  };
  OpCase constant = on({1, 32, 3, 5}, {{"epsilon", 0.75}});
  constant.constant_inputs = {1, 2, 3, 4};
  return {on(Image(), {}, kDTypesAndLayouts),
          constant,
          on({5, 7}),
          on({2, 3, 11}),
          on({2, 3, 2, 3, 5}),
          on(SixAxes(), {}, kLayouts),
          on({2, 3, 1, 3, 1, 1, 2, 1, 1, 1, 2, 3}),
          on({9}),
          on({0, 3, 2, 2})};
}

Cases LayerNormalization() {
  return {
      {{Image(), {9}, {9}}, {}, kOrdinary, kDTypesAndLayouts},
      {{{5, 131}, {131}, {131}},
       {{"epsilon", 0.75}},
       kOrdinary,
       kNothing,
       {1, 2}},
      {{{3, 5, 7}, {5, 7}}, {{"axis", Int(1)}}},
      {{{3, 5, 7}, {7}, {3, 1, 1}}, {{"axis", Int(-2)}}},
      {{SixAxes(), {5}}},
      {{{0, 3}, {3}}},
  };
}

Cases Softmax() {
  return {On(Image(), {{"axis", Int(1)}}, kOrdinary, kDTypesAndLayouts),
          On({3, 37}),
          On({3, 5, 7}, {{"axis", Int(0)}}),
          On({3, 5, 7}, {{"axis", Int(-2)}}),
          On(SixAxes(), {{"axis", Int(3)}}),
          On({3, 10}, {}, kLarge),
          On({5, 1}),
          On({0, 3})};
}

Cases Reduce() {
  const Ints dims = {3, 5, 7};
  return {On(Image(), {{"axes", Ints{1}}}, kOrdinary, kDTypesAndLayouts),
          On(dims),
          On(dims, {{"keepdims", Int(0)}}),
          On(dims, {{"axes", Ints{-1, 0}}, {"keepdims", Int(0)}}),
          On(dims, {{"noop_with_empty_axes", Int(1)}}),
          On(SixAxes(), {{"axes", Ints{1, 5}}}),
          On({3, 0}, {{"axes", Ints{1}}})};
}

Cases ArgMax() {
  return {On(Image(), {{"axis", Int(1)}}, kOrdinary, kDTypesAndLayouts),
          On({3, 37}, {{"axis", Int(-1)}, {"keepdims", Int(0)}}),
          On({37, 19}, {}, kInfinities),
          On({37, 19}, {{"select_last_index", Int(1)}}, kInfinities),
          On(SixAxes(), {{"axis", Int(3)}}),
          On({3, 0})};
}

Cases Resize() {
  const auto linear = [](const char* mapping) {
    return On(RoundImage(), {{"mode", Text("linear")},
                             {"coordinate_transformation_mode", Text(mapping)},
                             {"sizes", Ints{1, 16, 11, 5}}});
  };
  return {
      On(Image(), {{"scales", Op::Reals{1, 1, 2, 2}}}, kOrdinary,
         kDTypesAndLayouts),
      On(RoundImage(), {{"scales", Op::Reals{1, 1, 0.5, 2.5}},
                        {"coordinate_transformation_mode", Text("asymmetric")},
                        {"nearest_mode", Text("floor")}}),
      linear("half_pixel"),
      linear("pytorch_half_pixel"),
      linear("align_corners"),
      linear("asymmetric"),
      On(SixAxes(), {{"axes", Ints{-1, 1}}, {"sizes", Ints{7, 2}}}),
      On({0, 3}, {{"scales", Op::Reals{1, 2}}}),
  };
}

// ONNX leaves a float that is outside an integer's range undefined.
Cases Cast() {
  const auto to = [](DType dtype, Ints dims, Sweep sweep) {
    const Data data = !IsInteger(dtype)        ? kNaNs
                      : IsSignedInteger(dtype) ? kCastable
                                               : kUnsigned;
    Op::Attributes attributes = {{"to", OnnxTypeNumber(dtype)}};
    if (dtype == DType::kF8E8M0)
      attributes["round_mode"] = std::string("nearest");
    return On(std::move(dims), attributes, data, sweep);
  };
  Cases cases = {to(DType::kF16, Image(), kLayouts),
                 to(DType::kF32, {67}, kDTypes), to(DType::kS8, {67}, kDTypes),
                 to(DType::kF16, SixAxes(), kNothing),
                 to(DType::kS32, {0}, kNothing)};
  for (const DType dtype : kAllDTypes) cases.push_back(to(dtype, {131}, {}));
  return cases;
}

Cases Reorder() {
  Cases cases = {On(Image(), {}, kNaNs, kDTypesAndLayouts),
                 On({1, 32, 5, 3}, {}, kOrdinary, kLayouts),
                 On({19, 37}, {}, kOrdinary, kLayouts),
                 On(SixAxes(), {}, kOrdinary, kLayouts),
                 On(MostAxes(), {}, kOrdinary, kLayouts),
                 On({}),
                 On({0, 3})};
  for (const DType dtype : kAllDTypes) {
    const Sweep sweep = dtype == DType::kF32 ? kDTypes : kNothing;
    cases.push_back(On({131}, {}, kNaNs, sweep));
    cases.back().output_dtype = dtype;
  }
  return cases;
}

}  // namespace

std::vector<OpCase> CasesOf(std::string_view name) {
  static constexpr std::pair<std::string_view, Cases (*)()> kOwnCases[] = {
      {"ArgMax", ArgMax},
      {"AveragePool", AveragePool},
      {"BatchNormalization", BatchNormalization},
      {"Cast", Cast},
      {"Conv", Conv},
      {"ConvTranspose", ConvTranspose},
      {"Gelu", [] { return UnaryWith({{"approximate", Text("tanh")}}); }},
      {"Gemm", Gemm},
      {"GlobalAveragePool", GlobalPool},
      {"GlobalMaxPool", GlobalPool},
      {"HardSigmoid",
       [] { return UnaryWith({{"alpha", 0.75}, {"beta", 0.25}}); }},
      {"LayerNormalization", LayerNormalization},
      {"LeakyRelu", [] { return UnaryWith({{"alpha", 1.5}}); }},
      {"LogSoftmax", Softmax},
      {"MatMul", MatMul},
      {"MaxPool", MaxPool},
      {"ReduceMax", Reduce},
      {"ReduceMean", Reduce},
      {"ReduceSum", Reduce},
      {"Reorder", Reorder},
      {"Resize", Resize},
      {"Softmax", Softmax},
      {"Sum", Sum},
  };
  for (const auto& [known, cases] : kOwnCases) {
    if (known == name) return cases();
  }
  const OpSchema* schema = OpSet::Standard().Find(name).value_or(nullptr);
  if (schema == nullptr || !schema->elementwise) return {};
  if (schema->max_inputs == 3) return Ternary();
  return schema->max_inputs == 1 ? Unary() : Binary();
}

std::vector<BoundOp> OffersOf(std::string_view name, const OpCase& op_case) {
  std::vector<DType> dtypes = {DType::kF32, DType::kF16};
  for (const DType dtype : kAllDTypes) {
    if (dtype != DType::kF32 && dtype != DType::kF16) dtypes.push_back(dtype);
  }
  std::vector<BoundOp> offers;
  for (const DType dtype : dtypes) {
    std::vector<Layout> inputs;
    inputs.reserve(op_case.input_dims.size());
    for (const Ints& dims : op_case.input_dims) {
      const bool is_condition = name == "Where" && inputs.empty();
      inputs.push_back(
          *Layout::RowMajor(is_condition ? DType::kBool : dtype, dims));
    }
    absl::StatusOr<BoundOp> bound =
        BindOp(Op(std::string(name), op_case.attributes), std::move(inputs));
    if (!bound.ok()) continue;
    bound->constant_inputs = op_case.constant_inputs;
    if (op_case.output_dtype) {
      bound->outputs[0] = *bound->outputs[0].WithDType(*op_case.output_dtype);
    }
    offers.push_back(*std::move(bound));
  }
  return offers;
}

}  // namespace strake::conformance

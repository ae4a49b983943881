#include "strake/backends/op.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op_geometry.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Ints = Op::Ints;
using Types = std::vector<TensorType>;

constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();

TensorType F32(Ints dims) { return {DType::kF32, std::move(dims)}; }

// The output's type, or the error.
std::string Infer(const Op& op, const Types& inputs) {
  const absl::StatusOr<Types> outputs = InferOutputTypes(op, inputs);
  return outputs.ok() ? outputs->front().ToString()
                      : outputs.status().ToString();
}

Op Pool(int64_t kernel, Op::Attributes attributes = {}) {
  return Op("MaxPool", std::move(attributes)).Set("kernel_shape", Ints{kernel});
}

WindowAxis AxisOf(const Op& pool, int64_t size) {
  return ResolvePool(pool, {F32({1, 1, size})}).value().axes[0];
}

TEST(OpTest, FindsAttributesByNameAndKind) {
  const Op op("Mine", {{"count", 2}, {"gain", 0.5}, {"mode", "fast"}});
  EXPECT_EQ(op.GetOr<int64_t>("count", 7), 2);
  EXPECT_EQ(op.GetOr<int64_t>("absent", 7), 7);
  EXPECT_EQ(op.Find<int64_t>("gain"), nullptr);
  EXPECT_EQ(*op.Find<std::string>("mode"), "fast");
}

TEST(OpTest, PrintsAttributesInOrderWithTextEscaped) {
  EXPECT_EQ(Op("Relu").ToString(), "Relu");
  EXPECT_EQ(Op("X", {{"c", "a\"b"}, {"b", Ints{1, 2}}, {"a", 0.1}}).ToString(),
            R"(X(a=0.1, b=[1,2], c="a\"b"))");
  EXPECT_EQ(Op("a\n").ToString(), R"(a\n)");
  EXPECT_EQ(Op("a\n", {{"b\x1b", 1}}).ToString(), R"(a\n(b\x1b=1))");
}

TEST(OpTest, RealsAreEqualIfTheirBitsAre) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const auto with = [](Op::Attribute value) {
    return Op("A").Set("x", std::move(value));
  };
  EXPECT_EQ(with(kNan), with(kNan));
  EXPECT_EQ(with(Op::Reals{1, kNan}), with(Op::Reals{1, kNan}));
  EXPECT_NE(with(0.0), with(-0.0));
  EXPECT_NE(with(Op::Reals{0.0}), with(Op::Reals{-0.0}));
  EXPECT_NE(with(Op::Reals{1}), with(Op::Reals{1, 1}));
  EXPECT_NE(with(1.0), with(1));
  EXPECT_NE(with(1), with(2));
  EXPECT_NE(with(1), with(1).Set("y", 1));
  EXPECT_NE(with(1), Op("A", {{"y", 1}}));
  EXPECT_NE(with(1), Op("B", {{"x", 1}}));
}

TEST(OpTest, FingerprintCoversNamesKindsAndValues) {
  const std::vector<Op> ops = {
      Op("A"),
      Op("B"),
      Op("A", {{"x", 0}}),
      Op("A", {{"y", 0}}),
      Op("A", {{"x", 1}}),
      Op("A", {{"x", 0.0}}),
      Op("A", {{"x", ""}}),
      Op("A", {{"x", Ints{}}}),
      Op("A", {{"x", Ints{0}}}),
      Op("A", {{"x", Op::Reals{}}}),
      Op("A", {{"x", Op::Strings{"ab", "c"}}}),
      Op("A", {{"x", Op::Strings{"a", "bc"}}}),
  };
  std::set<uint64_t> fingerprints;
  for (const Op& op : ops) fingerprints.insert(op.fingerprint());
  EXPECT_EQ(fingerprints.size(), ops.size());
  EXPECT_EQ(Op("A").Set("y", 2).Set("x", 1).fingerprint(),
            Op("A", {{"x", 1}, {"y", 2}}).fingerprint());
}

TEST(OpTest, MapsEveryDTypeToOnnxAndBack) {
  for (const DType dtype : kAllDTypes) {
    EXPECT_EQ(DTypeFromOnnxNumber(OnnxTypeNumber(dtype)), dtype);
  }
  EXPECT_EQ(OnnxTypeNumber(DType::kF16), 10);
  EXPECT_EQ(DTypeFromOnnxNumber(8), std::nullopt);  // Strings.
}

TEST(ShapeRulesTest, ListsOperatorsInOrder) {
  const auto names = KnownOpNames();
  EXPECT_EQ(names.size(), 50);
  EXPECT_TRUE(std::is_sorted(names.begin(), names.end()));
}

TEST(ShapeRulesTest, Broadcasts) {
  EXPECT_EQ(Infer(Op("Add"), {F32({2, 1, 3}), F32({4, 1})}), "f32[2x4x3]");
  EXPECT_EQ(Infer(Op("Mul"), {F32({}), F32({0, 3})}), "f32[0x3]");
  EXPECT_EQ(Infer(Op("Less"), {F32({1}), F32({0})}), "bool[0]");
  EXPECT_EQ(Infer(Op("Sum"), {F32({3}), F32({2, 1}), F32({5, 1, 1})}),
            "f32[5x2x3]");
  EXPECT_THAT(BroadcastStrides({4, 1, 3}, 4), ElementsAre(0, 3, 0, 1));
}

TEST(ShapeRulesTest, MultipliesVectorsMatricesAndBatches) {
  const Op op("MatMul");
  EXPECT_EQ(Infer(op, {F32({3}), F32({3})}), "f32[]");
  EXPECT_EQ(Infer(op, {F32({3}), F32({5, 3, 4})}), "f32[5x4]");
  EXPECT_EQ(Infer(op, {F32({5, 2, 3}), F32({3})}), "f32[5x2]");
  EXPECT_EQ(Infer(op, {F32({7, 1, 2, 0}), F32({5, 0, 4})}), "f32[7x5x2x4]");
  EXPECT_EQ(Infer(Op("Gemm", {{"transA", 1}, {"transB", 1}}),
                  {F32({3, 2}), F32({4, 3}), F32({2, 1})}),
            "f32[2x4]");
}

TEST(ShapeRulesTest, ConvolvesInGroupsWithDilation) {
  const Op conv("Conv", {{"group", 2},
                         {"dilations", Ints{2, 1}},
                         {"strides", Ints{1, 2}},
                         {"pads", Ints{1, 0, 0, 2}}});
  EXPECT_EQ(Infer(conv, {F32({5, 4, 9, 8}), F32({6, 2, 3, 3}), F32({6})}),
            "f32[5x6x6x4]");
}

TEST(ShapeRulesTest, PoolsReducesAndCasts) {
  const Op pool("MaxPool",
                {{"kernel_shape", Ints{2, 2}}, {"strides", Ints{2, 2}}});
  EXPECT_EQ(Infer(pool, {F32({1, 8, 28, 28})}), "f32[1x8x14x14]");
  EXPECT_EQ(Infer(Op("GlobalAveragePool"), {F32({2, 3, 4, 5, 6})}),
            "f32[2x3x1x1x1]");
  const Types cube = {F32({2, 3, 4})};
  EXPECT_EQ(Infer(Op("ReduceSum"), cube), "f32[1x1x1]");
  EXPECT_EQ(Infer(Op("ReduceSum", {{"noop_with_empty_axes", 1}}), cube),
            "f32[2x3x4]");
  EXPECT_EQ(
      Infer(Op("ReduceSum", {{"axes", Ints{-1, 0}}, {"keepdims", 0}}), cube),
      "f32[3]");
  EXPECT_EQ(Infer(Op("Cast", {{"to", 3}}), cube), "s8[2x3x4]");
}

TEST(WindowTest, SamePutsTheOddPadAtTheNamedEnd) {
  const WindowAxis upper = AxisOf(Pool(4, {{"auto_pad", "SAME_UPPER"}}), 5);
  const WindowAxis lower = AxisOf(Pool(4, {{"auto_pad", "SAME_LOWER"}}), 5);
  EXPECT_EQ(upper.output_size, 5);
  EXPECT_THAT((Ints{upper.pad_begin, upper.pad_end}), ElementsAre(1, 2));
  EXPECT_THAT((Ints{lower.pad_begin, lower.pad_end}), ElementsAre(2, 1));
}

TEST(WindowTest, SameNeverPadsByLessThanNothing) {
  const WindowAxis axis =
      AxisOf(Pool(1, {{"auto_pad", "SAME_UPPER"}, {"strides", Ints{4}}}), 8);
  EXPECT_THAT((Ints{axis.output_size, axis.pad_begin, axis.pad_end}),
              ElementsAre(2, 0, 0));
}

TEST(WindowTest, CeilModeKeepsAPartWindowUnlessItStartsInPadding) {
  const Op::Attributes ceil = {{"ceil_mode", 1}, {"strides", Ints{2}}};
  const WindowAxis axis = AxisOf(Pool(3, ceil), 4);
  EXPECT_EQ(axis.output_size, 2);
  EXPECT_EQ(axis.Overhang(), 1);
  EXPECT_EQ(axis.PaddedTapCount(1), 2);
  EXPECT_EQ(AxisOf(Pool(1, ceil), 2).output_size, 1);
  EXPECT_EQ(AxisOf(Pool(2, ceil).Set("pads", Ints{1, 1}), 3).output_size, 2);
  EXPECT_EQ(AxisOf(Pool(3, ceil).Set("auto_pad", "VALID"), 4).output_size, 1);
}

TEST(WindowTest, TapsOnInputAreExactlyThoseInside) {
  for (int64_t dilation = 1; dilation <= 4; ++dilation) {
    const WindowAxis axis = AxisOf(
        Pool(3, {{"dilations", Ints{dilation}}, {"pads", Ints{9, 9}}}), 3);
    for (int64_t at = 0; at < axis.output_size; ++at) {
      const WindowAxis::Taps taps = axis.TapsOnInput(at);
      EXPECT_LE(taps.begin, taps.end);
      for (int64_t tap = 0; tap < 3; ++tap) {
        const int64_t index = axis.InputIndex(at, tap);
        EXPECT_EQ(tap >= taps.begin && tap < taps.end, index >= 0 && index < 3);
      }
    }
  }
}

TEST(ShapeRulesTest, NamesWhatIsWrong) {
  struct Case {
    Op op;
    Types inputs;
    std::string message;
  };
  const TensorType row = F32({1, 1, 4});
  const TensorType image = F32({1, 4, 5, 5});
  const TensorType weights = F32({2, 4, 3, 3});
  const std::vector<Case> cases = {
      {Op("Cosh"), {row}, "UNIMPLEMENTED: Cosh: unknown operator"},
      {Op("Relu", {{"alpha", 1.0}}), {row}, "unknown attribute alpha"},
      {Op("Softmax", {{"axis", 1.0}}), {row}, "a real, expected an integer"},
      {Op("MaxPool"), {row}, "kernel_shape is required"},
      {Op("Relu"), {}, "input count is 0, expected 1"},
      {Op("Sum"), {}, "expected 1 or more"},
      {Op("Relu"), {F32({-1})}, "a dim is -1"},
      {Op("Relu"), {F32({0, kHuge, 2})}, "OUT_OF_RANGE"},
      {Op("Add"), {F32({kHuge, 1}), F32({2})}, "OUT_OF_RANGE"},
      {Op("Add"), {F32({2}), F32({3})}, "Add: dims 2 and 3 do not broadcast"},
      {Op("Add"), {row, {DType::kF16, {}}}, "input 1 is f16, expected f32"},
      {Op("Softmax"), {{DType::kS32, {2}}}, "input 0 is s32"},
      {Op("Softmax", {{"axis", 3}}), {row}, "axis 3 is outside"},
      {Op("MatMul"), {F32({2, 3}), F32({4, 5})}, "inner sizes are 3 and 4"},
      {Op("MatMul"), {F32({}), F32({1})}, "at least rank 1"},
      {Op("Gemm"), {F32({1, 3}), F32({3, 5}), F32({2, 5})}, "broadcast to 1x5"},
      {Op("Conv", {{"group", 0}}), {image, weights}, "group is 0"},
      {Op("Conv", {{"group", 2}}), {image, weights}, "group, expected 2"},
      {Op("Conv"), {image, weights, F32({4})}, "the bias is f32[4]"},
      {Op("Conv"), {image, F32({2, 4, 0, 3})}, "a kernel size is 0"},
      {Op("Conv", {{"kernel_shape", Ints{1, 1}}}), {image, weights}, "' 3x3"},
      {Pool(5), {row}, "a window spans 5"},
      {Pool(2), {image}, "kernel_shape has 1 values, expected 2"},
      {Pool(2, {{"strides", Ints{0}}}), {row}, "strides holds 0"},
      {Pool(2, {{"pads", Ints{0, -1}}}), {row}, "pads holds -1"},
      {Pool(2, {{"pads", Ints{kHuge, 1}}}), {row}, "OUT_OF_RANGE"},
      {Pool(3, {{"dilations", Ints{kHuge}}}), {row}, "OUT_OF_RANGE"},
      {Pool(2, {{"auto_pad", "SAME"}}), {row}, "auto_pad is \"SAME\""},
      {Pool(2, {{"auto_pad", "VALID"}, {"pads", Ints{1, 0}}}), {row}, "both"},
      {Op("ReduceSum", {{"axes", Ints{2, -1}}}), {row}, "listed twice"},
      {Op("Cast", {{"to", 8}}), {row}, "UNIMPLEMENTED: Cast: ONNX type 8"},
      {Op("Cast", {{"to", 17}, {"saturate", 0}}), {row}, "saturate=0"},
      {Op("BatchNormalization", {{"training_mode", 1}}), {}, "training mode"},
      {Op("BatchNormalization"), {image, row, row, row, row}, "4 channels"},
  };
  for (const auto& [op, inputs, message] : cases) {
    EXPECT_THAT(Infer(op, inputs), HasSubstr(message)) << op;
  }
}

TEST(ShapeRulesTest, EscapesTheCallersText) {
  const Types row = {F32({1, 1, 4})};
  const std::string text = "\x1b[2J";
  const auto is_escaped = HasSubstr("\\x1b[2J");
  EXPECT_THAT(Infer(Op(text), row), is_escaped);
  EXPECT_THAT(Infer(Op("Relu", {{text, 1}}), row), is_escaped);
  EXPECT_THAT(Infer(Pool(2, {{"auto_pad", text}}), row), is_escaped);
  EXPECT_THAT(ResolvePool(Op(text), row).status().message(), is_escaped);
}

TEST(ShapeRulesTest, OnlyReorderMayChangeItsOutputsType) {
  const TensorType half = {DType::kF16, {2}};
  STRAKE_EXPECT_OK(CheckOperandTypes(Op("Reorder"), {F32({2})}, {half}));
  EXPECT_THAT(CheckOperandTypes(Op("Relu"), {F32({2})}, {half}),
              StatusIs(absl::StatusCode::kInvalidArgument,
                       "Relu: output 0 is f16[2], expected f32[2]"));
  EXPECT_THAT(CheckOperandTypes(Op("Reorder"), {F32({3})}, {half}),
              StatusIs(absl::StatusCode::kInvalidArgument));
}

}  // namespace
}  // namespace strake

#include "strake/backends/reference.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::HasSubstr;
using ::testing::NanSensitiveDoubleNear;
using ::testing::Pointwise;
using Ints = Op::Ints;
using Values = std::vector<double>;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct Array {
  Ints dims;
  Values values;
  DType dtype = DType::kF32;
};

Array Counting(const Ints& dims) {
  Values values(Layout::RowMajor(DType::kF32, dims)->element_count());
  std::iota(values.begin(), values.end(), 1);
  return {dims, values};
}

Values Evaluate(const Op& op, const std::vector<Array>& arrays) {
  std::vector<std::vector<std::byte>> storage(arrays.size());
  std::vector<ReferenceInput> inputs;
  std::vector<TensorType> types;
  for (const auto& [dims, values, dtype] : arrays) {
    const Layout layout = Layout::RowMajor(dtype, dims).value();
    std::vector<std::byte>& bytes = storage[inputs.size()];
    bytes.resize(layout.byte_size());
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      StoreElement(dtype, bytes.data(), i, FromDouble(dtype, values[i]));
    }
    inputs.push_back({layout, bytes});
    types.push_back(TypeOf(layout));
  }
  const auto [dtype, dims] = InferOutputTypes(op, types).value()[0];
  const Layout layout = Layout::RowMajor(dtype, dims).value();
  std::vector<std::byte> bytes(layout.byte_size(), std::byte{0xFF});
  STRAKE_EXPECT_OK(RunReference(op, inputs, {{layout, bytes}}));
  Values result(layout.element_count());
  for (int64_t i = 0; i < std::ssize(result); ++i) {
    result[i] = ToDouble(dtype, LoadElement(dtype, bytes.data(), i));
  }
  return result;
}

MATCHER(IsClose, "") {
  return ::testing::Value(std::get<0>(arg),
                          NanSensitiveDoubleNear(std::get<1>(arg), 1e-6));
}

void Expect(const Op& op, const std::vector<Array>& inputs,
            const Values& expected) {
  EXPECT_THAT(Evaluate(op, inputs), Pointwise(IsClose(), expected)) << op;
}

Op CastTo(DType dtype) { return Op("Cast", {{"to", OnnxTypeNumber(dtype)}}); }

TEST(ReferenceTest, BroadcastsBothSides) {
  const Array column = {{2, 1}, {10, 20}};
  const Array row = Counting({3});
  Expect(Op("Add"), {column, row}, {11, 12, 13, 21, 22, 23});
  Expect(Op("Sub"), {row, column}, {-9, -8, -7, -19, -18, -17});
  Expect(Op("Mul"), {column, {{}, {0.5}}}, {5, 10});
  Expect(Op("Sum"), {row, column, row}, {12, 14, 16, 22, 24, 26});
  Expect(Op("Less"), {{{3}, {1, 2, kNan}}, {{}, {2}}}, {1, 0, 0});
}

TEST(ReferenceTest, IntegersWrapAndCompareByTheirSign) {
  const Array u8 = {{2}, {200, 3}, DType::kU8};
  const Array s8 = {{2}, {-100, 100}, DType::kS8};
  Expect(Op("Add"), {u8, u8}, {144, 6});
  Expect(Op("Mul"), {s8, s8}, {16, 16});
  Expect(Op("Relu"), {s8}, {0, 100});
  Expect(Op("Less"), {s8, {{}, {0}, DType::kS8}}, {1, 0});
  Expect(Op("Less"), {{{}, {1}, DType::kU64}, {{}, {0x1p63}, DType::kU64}},
         {1});
}

TEST(ReferenceTest, KeepsAll64BitsOfAnInteger) {
  const Layout scalar = *Layout::RowMajor(DType::kS64, {});
  std::array<int64_t, 1> value = {(int64_t{1} << 60) + 1};
  const auto bytes = std::as_writable_bytes(std::span(value));
  STRAKE_ASSERT_OK(RunReference(Op("Add"), {{scalar, bytes}, {scalar, bytes}},
                                {{scalar, bytes}}));
  EXPECT_EQ(value[0], (int64_t{1} << 61) + 2);
}

TEST(ReferenceTest, ReluAndMaxPoolPassNanOn) {
  Expect(Op("Relu"), {{{4}, {-kInf, -1, 2, kNan}}}, {0, 0, 2, kNan});
  Expect(Op("MaxPool", {{"kernel_shape", Ints{2}}}),
         {{{1, 1, 4}, {1, kNan, -3, -2}}}, {kNan, kNan, -2});
}

TEST(ReferenceTest, CastTruncatesAndWraps) {
  Expect(CastTo(DType::kS8), {{{7}, {1.9, -1.9, 200, -129, kNan, kInf, 1e30}}},
         {1, -1, -56, 127, 0, 0, 0});
  Expect(CastTo(DType::kU8), {{{2}, {-1, 257}, DType::kS32}}, {255, 1});
  Expect(CastTo(DType::kU64), {{{1}, {0x1.8p63}}}, {0x1.8p63});
  Expect(CastTo(DType::kS4), {{{3}, {7, 8, -9}}}, {7, -8, 7});
  Expect(CastTo(DType::kBool), {{{3}, {0, 0.25, kNan}}}, {0, 1, 1});
  Expect(CastTo(DType::kF16), {{{2}, {2049, 1e6}}}, {2048, kInf});
}

TEST(ReferenceTest, CastToFourBitsRoundsToEven) {
  Expect(CastTo(DType::kS4), {{{6}, {2.5, 3.5, -2.5, 1.6, -0.9, 6.7}}},
         {2, 4, -2, 2, -1, 7});
  Expect(CastTo(DType::kU4),
         {{{5}, {0.5, 1.5, 14.75, 15.5, kNan}, DType::kF16}}, {0, 2, 15, 0, 0});
}

TEST(ReferenceTest, MultipliesMatrices) {
  Expect(Op("MatMul"), {Counting({2, 3}), Counting({3, 2})}, {22, 28, 49, 64});
  Expect(Op("MatMul"), {Counting({2, 1, 1, 2}), Counting({2, 2, 1})},
         {5, 11, 11, 25});
  Expect(Op("MatMul"), {Counting({2, 0}), Counting({0})}, {0, 0});
  Expect(
      Op("Gemm", {{"transA", 1}, {"transB", 1}, {"alpha", 2.0}, {"beta", 0.5}}),
      {Counting({3, 2}), Counting({2, 3}), {{2, 1}, {2, 4}}},
      {45, 99, 58, 130});
  Expect(Op("Gemm", {{"beta", 0.0}}),
         {Counting({1, 2}), Counting({2, 1}), {{}, {kNan}}}, {5});
}

TEST(ReferenceTest, Convolves) {
  Expect(Op("Conv"), {Counting({1, 1, 3, 3}), Counting({1, 1, 2, 2})},
         {37, 47, 67, 77});
  Expect(Op("Conv", {{"pads", Ints{1, 1, 0, 0}}, {"strides", Ints{2, 2}}}),
         {Counting({1, 1, 3, 3}), Counting({1, 1, 2, 2}), {{1}, {100}}},
         {104, 118, 136, 177});
  Expect(Op("Conv", {{"group", 2}, {"dilations", Ints{2}}}),
         {Counting({2, 2, 3}), Counting({2, 1, 2})}, {7, 36, 25, 78});
}

TEST(ReferenceTest, MaxPoolIgnoresPadding) {
  const Op pool("MaxPool", {{"kernel_shape", Ints{2}}, {"pads", Ints{2, 1}}});
  Expect(pool, {{{1, 1, 2}, {-5, -7}}}, {-kInf, -5, -5, -7});
  Expect(pool, {{{1, 1, 2}, {-5, 7}, DType::kS8}}, {-128, -5, 7, 7});
  Expect(Op("MaxPool", {{"kernel_shape", Ints{2, 1, 2}}}),
         {Counting({1, 2, 2, 2, 2})}, {6, 8, 14, 16});
}

TEST(ReferenceTest, AHugeWindowOverNothingTakesNoTime) {
  constexpr int64_t kRows = int64_t{1} << 50;
  const Op::Attributes window = {{"kernel_shape", Ints{kRows, 1}},
                                 {"pads", Ints{0, 1, 0, 0}}};
  Expect(Op("MaxPool", window), {{{1, 1, kRows, 0}}}, {-kInf});
  Expect(Op("AveragePool", window), {{{1, 1, kRows, 0}}}, {kNan});
}

TEST(ReferenceTest, AverageCountsPaddingOnRequestButNeverTheOverhang) {
  Op pool("AveragePool", {{"kernel_shape", Ints{3}},
                          {"strides", Ints{2}},
                          {"pads", Ints{1, 0}},
                          {"ceil_mode", 1}});
  Expect(pool, {Counting({1, 1, 5})}, {1.5, 3, 4.5});
  Expect(pool.Set("count_include_pad", 1), {Counting({1, 1, 5})}, {1, 3, 4.5});
  Expect(Op("GlobalAveragePool"), {Counting({1, 2, 2, 2})}, {2.5, 6.5});
}

TEST(ReferenceTest, Normalises) {
  Expect(Op("BatchNormalization", {{"epsilon", 1.0}}),
         {Counting({2, 2, 1}),
          {{2}, {2, 3}},
          {{2}, {10, 20}},
          {{2}, {1, 0}},
          {{2}, {3, 8}, DType::kF64}},
         {10, 22, 12, 24});
  const Array logits = {{2, 2}, {1000, 0, 1000, std::log(3)}};
  Expect(Op("Softmax", {{"axis", 0}}), {logits}, {0.5, 0.25, 0.5, 0.75});
  Expect(Op("Softmax"), {logits}, {1, 0, 1, 0});
}

TEST(ReferenceTest, Reduces) {
  Expect(Op("ReduceSum", {{"axes", Ints{0, 2}}}), {Counting({2, 2, 2})},
         {14, 22});
  Expect(Op("ReduceSum", {{"axes", Ints{1}}}), {Counting({2, 0})}, {0, 0});
}

TEST(ReferenceTest, ReadsAnyStridesAndZeroesPadding) {
  const std::array<float, 3> from = {1.5, 2.5, 300};
  std::array<int8_t, 4> to = {9, 9, 9, 9};
  STRAKE_ASSERT_OK(RunReference(Op("Reorder"),
                                {{*Layout::Strided(DType::kF32, {3}, {-1}),
                                  std::as_bytes(std::span(from))}},
                                {{*Layout::FromTag(DType::kS8, {3}, "A4a"),
                                  std::as_writable_bytes(std::span(to))}}));
  EXPECT_THAT(to, ::testing::ElementsAre(127, 2, 2, 0));
}

TEST(ReferenceTest, RefusesBadOperands) {
  const Layout plain = *Layout::RowMajor(DType::kF32, {2});
  std::array<std::byte, 8> bytes{};
  const auto refuses = [&](const ReferenceOutput& output,
                           const std::string& message) {
    EXPECT_THAT(
        RunReference(Op("Relu"), {{plain, bytes}}, {output}),
        StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(message)));
  };
  refuses({plain, std::span(bytes).first(7)}, "7 bytes, expected at least 8");
  refuses({*Layout::Strided(DType::kF32, {2}, {0}), bytes}, "overlaps itself");
  refuses({*Layout::Opaque(DType::kF32, {2}, 8, "npu", ""), bytes}, "only npu");
  refuses({*Layout::RowMajor(DType::kF32, {1}), bytes}, "expected f32[2]");

  const Layout opaque = *Layout::Opaque(DType::kF32, {2}, 8, "a\n", "");
  refuses({opaque, bytes}, "only a\\n");
  EXPECT_THAT(RunReference(Op("b\n"), {{opaque, bytes}}, {}).message(),
              HasSubstr("b\\n"));
}

TEST(ReferenceTest, StaysWithinTheScratchThatItAsksFor) {
  const Op sum("ReduceSum");
  const Layout three = *Layout::RowMajor(DType::kF32, {3});
  const Layout one = *Layout::RowMajor(DType::kF32, {1});
  EXPECT_EQ(*ReferenceScratchBytes(sum, {TypeOf(three)}, {TypeOf(one)}), 32);

  const std::array<float, 3> x = {1, 2, 4};
  std::array<float, 1> y{};
  std::array<double, 5> scratch = {kNan, kNan, kNan, kNan, -1};
  const auto run = [&](size_t offset, size_t size) {
    return RunReference(
        sum, {{three, std::as_bytes(std::span(x))}},
        {{one, std::as_writable_bytes(std::span(y))}},
        std::as_writable_bytes(std::span(scratch)).subspan(offset, size));
  };
  STRAKE_ASSERT_OK(run(0, 32));
  EXPECT_EQ(y[0], 7);
  EXPECT_EQ(scratch.back(), -1);
  EXPECT_THAT(run(0, 31).message(), HasSubstr("expected at least 32"));
  EXPECT_THAT(run(4, 32).message(), HasSubstr("not aligned"));
}

TEST(ReferenceTest, ReportsThatItsCopiesDoNotFit) {
  std::array<std::byte, 1> byte{};
  const auto add_up = [&](int64_t count) {
    return RunReference(Op("ReduceSum"),
                        {{*Layout::Strided(DType::kU8, {count}, {0}), byte}},
                        {{*Layout::RowMajor(DType::kU8, {1}), byte}});
  };
  EXPECT_THAT(add_up(int64_t{1} << 58),
              StatusIs(absl::StatusCode::kResourceExhausted));
  EXPECT_THAT(add_up(int64_t{1} << 62),
              StatusIs(absl::StatusCode::kOutOfRange));
}

}  // namespace
}  // namespace strake

// What is particular to this backend. Its arithmetic is tested in
// //backends/host, and by the conformance suite.

#include <cstddef>
#include <iostream>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/backends/sdk/check_conformance.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::Each;
using ::testing::HasSubstr;

constexpr const char* kPlugin = "backends/cpu/libstrake_cpu.so";

Layout Parse(std::string_view text) { return Layout::Parse(text).value(); }

BackendOptions Describing(const std::string& sections) {
  return {.platform =
              PlatformInfo::Parse("[version]\nSoC_version=Test\n" + sections)
                  .value()};
}

absl::StatusOr<std::shared_ptr<Backend>> Load(const BackendOptions& options) {
  return BackendLoader().LoadFile(kPlugin, options);
}

// The layouts of all the operands.
std::vector<Layout> Choose(const BackendOptions& options, const BoundOp& op) {
  const std::shared_ptr<Device> device = Load(options).value()->devices()[0];
  BoundOp chosen = device->ChooseLayouts(op).value();
  EXPECT_EQ(device->ChooseLayouts(chosen).value(), chosen);
  chosen.inputs.push_back(chosen.outputs[0]);
  return chosen.inputs;
}

BoundOp Relu(std::string_view input) {
  return BindOp(Op("Relu"), {Parse(input)}).value();
}

TEST(CpuTest, Conforms) {
  STRAKE_EXPECT_OK(sdk::CheckConformance(
      std::cout, kPlugin,
      {"Add", "AveragePool", "BatchNormalization", "Cast", "Conv", "Gemm",
       "GlobalAveragePool", "Less", "MatMul", "MaxPool", "Mul", "ReduceSum",
       "Relu", "Reorder", "Softmax", "Sub", "Sum"}));
}

TEST(CpuTest, AHostsVectorGivesTheChannelBlock) {
  const BackendOptions host = Describing("[Host]\nvector_bytes=16");
  EXPECT_THAT(Choose(host, Relu("f32[1x3x5x5] nhwc")),
              Each(Parse("f32[1x3x5x5] aBcd4b")));
  EXPECT_THAT(Choose(host, Relu("s8[1x3x5x5] nhwc")),
              Each(Parse("s8[1x3x5x5] aBcd16b")));
}

TEST(CpuTest, AChipsMatrixUnitGivesTheChannelBlock) {
  const BackendOptions chip =
      Describing("[DtypeMKN]\nDefault=4,12,8\nDT_INT8=4,24,8");
  EXPECT_THAT(Choose(chip, Relu("f32[1x3x5x5] nhwc")),
              Each(Parse("f32[1x3x5x5] aBcd12b")));
  EXPECT_THAT(Choose(chip, Relu("s8[1x3x5x5] nhwc")),
              Each(Parse("s8[1x3x5x5] aBcd24b")));
}

TEST(CpuTest, AsksForBlocksOnlyWhereTheyCostNoFurtherCopy) {
  const BackendOptions host = Describing("[Host]\nvector_bytes=32");
  const Layout planes = Parse("f32[1x3x5x5]");
  const Layout pixels = Parse("f32[1x3x5x5] nhwc");
  const Layout blocks = Parse("f32[1x3x5x5] aBcd8b");
  EXPECT_THAT(Choose(host, {Op("Relu"), {planes}, {planes}}), Each(planes));
  EXPECT_THAT(Choose(host, {Op("Add"), {pixels, planes}, {planes}}),
              Each(planes));
  EXPECT_THAT(Choose(host, {Op("Softmax"), {pixels}, {pixels}}), Each(planes));
  EXPECT_THAT(Choose(host, {Op("Add"), {pixels, planes}, {planes}, {1}}),
              Each(blocks));
  EXPECT_THAT(
      Choose(host, {Op("Relu"), {planes}, {Parse("f32[1x3x5x5] nChw16c")}}),
      Each(blocks));
}

TEST(CpuTest, RefusesAnOperatorThatItLacks) {
  EXPECT_THAT((*Load({}))->devices()[0]->ChooseLayouts(
                  {Op("Det"), {Layout()}, {Layout()}}),
              StatusIs(StatusCode::kUnimplemented, HasSubstr("Det")));
}

TEST(CpuTest, LoadsOnlyOperatorsAndTakesNoBinary) {
  const std::shared_ptr<Device> device = (*Load({}))->devices()[0];
  EXPECT_THAT(device->LoadKernel({.name = "a\n"}, {}),
              StatusIs(StatusCode::kUnimplemented,
                       HasSubstr("a\\n: this backend runs operators only")));
  EXPECT_THAT(device->LoadKernel({.op = Relu("f32[9]")}, {std::byte{1}}),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("has 1 bytes")));
}

TEST(CpuTest, TakesAnAttributeThatIsNan) {
  const Op gemm("Gemm", {{"alpha", std::numeric_limits<double>::quiet_NaN()}});
  const Layout matrix = Parse("f32[2x2]");
  STRAKE_EXPECT_OK((*Load({}))->devices()[0]->BuildKernel(
      {.op = *BindOp(gemm, {matrix, matrix})}));
}

#ifdef __x86_64__
TEST(CpuTest, AnOptionForcesTheInstructionSet) {
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto cpu,
                              Load({.settings = {{"simd_target", "sse2"}}}));
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const auto relu, cpu->devices()[0]->BuildKernel({.op = Relu("f32[9]")}));
  EXPECT_EQ(relu->traits().description, "element-wise, SSE2");
}
#endif

TEST(CpuTest, BadSettingsAreNamed) {
  EXPECT_THAT(Load({.settings = {{"simd_target", "MMX"}}}),
              StatusIs(StatusCode::kInvalidArgument,
                       HasSubstr("simd_target is \"MMX\", expected one of")));
  EXPECT_THAT(Load({.settings = {{"simd_target", "\x1b"}}}).status().message(),
              HasSubstr("\\x1b"));
  EXPECT_THAT(Load({.settings = {{"threads", "2"}}}),
              StatusIs(StatusCode::kInvalidArgument,
                       HasSubstr("unknown option \"threads\"")));
  EXPECT_THAT(Load(Describing("[Host]\nvector_bytes=1000000")),
              StatusIs(StatusCode::kInvalidArgument,
                       HasSubstr("vector_bytes is 1000000")));
}

}  // namespace
}  // namespace strake

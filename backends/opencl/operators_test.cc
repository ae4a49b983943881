// The conformance suite checks the operators' edge cases. These are the shapes
// that matter to this backend: several tiles, ragged ones, and each program.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/backends/reference.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::HasSubstr;
using Ints = Op::Ints;

Layout F32(absl::Span<const int64_t> dims) {
  return *Layout::RowMajor(DType::kF32, dims);
}

class OperatorsTest : public testing::Test {
 protected:
  // One device for all, so that each program is built once.
  static void SetUpTestSuite() {
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const auto backend,
        BackendLoader().LoadFile("backends/opencl/libstrake_opencl.so"));
    device_ = backend->devices()[0];
  }
  static void TearDownTestSuite() { device_.reset(); }

  // The values are small whole numbers, so every sum is exact in any order.
  void ExpectMatchesReference(const BoundOp& op, const std::string& program) {
    SCOPED_TRACE(op.ToString());
    STRAKE_ASSERT_OK_AND_ASSIGN(const auto kernel,
                                device_->BuildKernel({.op = op}));
    EXPECT_EQ(kernel->traits().description, program);

    std::vector<Layout> layouts = op.inputs;
    layouts.push_back(op.outputs[0]);
    std::vector<std::vector<float>> values;
    std::vector<Tensor> tensors;
    for (const Layout& layout : layouts) {
      for (float& value : values.emplace_back(layout.element_span())) {
        value = static_cast<int>(random_() % 17) - 8;
      }
      STRAKE_ASSERT_OK_AND_ASSIGN(tensors.emplace_back(),
                                  Tensor::Allocate(device_->memory(), layout));
      STRAKE_ASSERT_OK(tensors.back().buffer().Upload(
          std::as_bytes(std::span(values.back()))));
    }
    std::vector<Argument> arguments;
    std::vector<ReferenceInput> inputs;
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      arguments.push_back(Argument::In(tensors[i]));
      inputs.push_back({layouts[i], std::as_bytes(std::span(values[i]))});
    }
    arguments.push_back(Argument::Out(tensors.back()));
    STRAKE_ASSERT_OK((*device_->CreateQueue())->Run(kernel, arguments));

    std::vector<float>& expected = values.back();
    std::vector<float> found(expected.size());
    STRAKE_ASSERT_OK(tensors.back().buffer().Download(
        std::as_writable_bytes(std::span(found))));
    STRAKE_ASSERT_OK(RunReference(
        op.op, inputs,
        {{layouts.back(), std::as_writable_bytes(std::span(expected))}}));
    EXPECT_EQ(found, expected);
  }

  void ExpectMatchesReference(const Op& op, const std::vector<Ints>& input_dims,
                              const std::string& program) {
    std::vector<Layout> inputs;
    inputs.reserve(input_dims.size());
    for (const Ints& dims : input_dims) inputs.push_back(F32(dims));
    STRAKE_ASSERT_OK_AND_ASSIGN(const BoundOp bound,
                                BindOp(op, std::move(inputs)));
    ExpectMatchesReference(bound, program);
  }

  static inline std::shared_ptr<Device> device_;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
  std::mt19937 random_{1};
};

TEST_F(OperatorsTest, BroadcastsAlongWholeAndPartialVectors) {
  const std::vector<Ints> cases[] = {
      {{}, {}},
      {{1003}, {1003}},
      {{2, 5, 3, 7}, {5, 1, 1}},
      {{4, 1, 1}, {3, 19}},
      {{2, 1, 3, 1, 2, 1}, {3, 1, 2, 1, 9}},
  };
  for (const std::vector<Ints>& dims : cases) {
    for (const char* name : {"Add", "Sub", "Mul"}) {
      ExpectMatchesReference(Op(name), dims, "elementwise");
    }
    ExpectMatchesReference(Op("Relu"), {dims[0]}, "elementwise");
  }
}

TEST_F(OperatorsTest, MultipliesWholeAndRaggedTiles) {
  const std::vector<Ints> cases[] = {
      {{64, 16}, {16, 64}}, {{130, 35}, {35, 77}}, {{2, 1, 9, 17}, {3, 17, 66}},
      {{40}, {2, 40, 3}},   {{40}, {40}},          {{3, 0}, {0, 5}},
  };
  for (const std::vector<Ints>& dims : cases) {
    ExpectMatchesReference(Op("MatMul"), dims, "matmul");
  }
}

TEST_F(OperatorsTest, ConvolvesInTiles) {
  const Op grouped("Conv", {{"group", int64_t{2}},
                            {"strides", Ints{2, 1}},
                            {"dilations", Ints{1, 2}},
                            {"pads", Ints{1, 2, 0, 3}}});
  ExpectMatchesReference(grouped, {{2, 6, 17, 13}, {140, 3, 3, 2}, {140}},
                         "tiled_conv");
  ExpectMatchesReference(Op("Conv"), {{1, 5, 90}, {4, 5, 4}}, "tiled_conv");
}

TEST_F(OperatorsTest, ConvolvesDepthwiseAndOnThreeAxesDirectly) {
  const Op depthwise("Conv",
                     {{"group", int64_t{5}}, {"pads", Ints{1, 1, 1, 1}}});
  ExpectMatchesReference(depthwise, {{2, 5, 9, 8}, {5, 1, 3, 3}, {5}},
                         "direct_conv");
  const Op volume("Conv",
                  {{"group", int64_t{2}}, {"pads", Ints{1, 0, 1, 0, 1, 1}}});
  ExpectMatchesReference(volume, {{2, 4, 4, 5, 6}, {6, 2, 2, 3, 2}},
                         "direct_conv");
}

TEST_F(OperatorsTest, PoolsOnThreeAxes) {
  const Op pool("MaxPool", {{"kernel_shape", Ints{2, 3, 2}},
                            {"strides", Ints{2, 2, 3}},
                            {"pads", Ints{1, 1, 0, 0, 1, 1}},
                            {"ceil_mode", int64_t{1}}});
  ExpectMatchesReference(pool, {{2, 3, 5, 8, 9}}, "max_pool");
}

TEST_F(OperatorsTest, ReordersBlocksAndStrides) {
  const auto tagged = [](const char* tag) {
    return *Layout::FromTag(DType::kF32, {5, 19, 2, 3}, tag);
  };
  const char* const tags[] = {"abcd", "aBcd16b", "ABcd2b4a4b",
                              "strides:-200,8,-4,1"};
  for (const char* from : tags) {
    for (const char* to : tags) {
      ExpectMatchesReference({Op("Reorder"), {tagged(from)}, {tagged(to)}},
                             "reorder");
    }
  }
}

TEST_F(OperatorsTest, SaysWhyItRefuses) {
  const auto expect_refusal = [](const Op& op, const Layout& input,
                                 const char* reason) {
    STRAKE_ASSERT_OK_AND_ASSIGN(const BoundOp bound, BindOp(op, {input}));
    EXPECT_THAT(device_->ChooseLayouts(bound).status(),
                StatusIs(absl::StatusCode::kUnimplemented, HasSubstr(reason)));
  };
  constexpr int64_t kLimit = int64_t{1} << 30;
  expect_refusal(Op("Softmax"), F32({3}), "is none of Add");
  expect_refusal(Op("Relu"), *Layout::RowMajor(DType::kF16, {3}), "f16");
  expect_refusal(Op("Relu"), F32({kLimit + 1}), "2^30");
  expect_refusal(
      Op("MaxPool", {{"kernel_shape", Ints{1}}, {"strides", Ints{kLimit * 4}}}),
      F32({1, 1, 4}), "2^30");
}

}  // namespace
}  // namespace strake

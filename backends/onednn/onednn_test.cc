#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <limits>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/onednn/call_times.h"
#include "strake/backends/op.h"
#include "strake/backends/reference.h"
#include "strake/backends/sdk/check_conformance.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using Ints = Op::Ints;

constexpr const char* kPlugin = "backends/onednn/libstrake_onednn.so";
constexpr auto kUnimplemented = absl::StatusCode::kUnimplemented;

Layout Plain(const Ints& dims) { return *Layout::RowMajor(DType::kF32, dims); }

Layout Opaque(const Ints& dims, int64_t byte_size, const std::string& data) {
  return *Layout::Opaque(DType::kF32, dims, byte_size, "onednn", data);
}

Op Window(const char* name, int64_t size, int64_t stride) {
  return Op(name, {{"kernel_shape", Ints{size, size}},
                   {"strides", Ints{stride, stride}},
                   {"pads", Ints(4, size / 2)}});
}

TEST(OneDnnConformanceTest, PassesTheSuite) {
  STRAKE_EXPECT_OK(sdk::CheckConformance(
      std::cout, kPlugin,
      {"Add", "AveragePool", "BatchNormalization", "Conv", "Gemm",
       "GlobalAveragePool", "MatMul", "MaxPool", "Relu", "Reorder", "Sum"}));
}

class OneDnnTest : public testing::Test {
 protected:
  void SetUp() override {
    STRAKE_ASSERT_OK_AND_ASSIGN(const auto backend,
                                BackendLoader().LoadFile(kPlugin));
    device_ = backend->devices()[0];
  }

  // Every input but the first is constant, unless the operator is a Sum.
  absl::StatusOr<BoundOp> Choose(const Op& op, std::vector<Layout> inputs) {
    BoundOp bound = BindOp(op, std::move(inputs)).value();
    for (size_t i = 1; i < bound.inputs.size() && op.name() != "Sum"; ++i) {
      bound.constant_inputs.insert(i);
    }
    return device_->ChooseLayouts(bound);
  }

  // Expects the operator to take its activations as they lie, and a Conv to
  // be optimised. Returns the output's layout.
  Layout Follow(const Op& op, const std::vector<Layout>& inputs) {
    const BoundOp chosen = Choose(op, inputs).value();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (chosen.constant_inputs.contains(i) || inputs[i].dims()[1] == 3) {
        continue;
      }
      EXPECT_EQ(chosen.inputs[i], inputs[i]) << op;
    }
    const auto kernel = device_->BuildKernel({.op = chosen}).value();
    if (op.name() == "Conv") {
      EXPECT_THAT(kernel->traits().description,
                  AllOf(HasSubstr(":"), Not(HasSubstr("ref"))))
          << chosen.ToString();
    }
    return chosen.outputs[0];
  }

  Tensor Filled(const Layout& layout, float value) {
    Tensor tensor = Tensor::Allocate(device_->memory(), layout).value();
    const std::vector<float> values(layout.byte_size() / 4, value);
    STRAKE_EXPECT_OK(tensor.buffer().Upload(std::as_bytes(std::span(values))));
    return tensor;
  }

  // Into memory that held NaNs.
  Tensor Launch(const BoundOp& op, const std::vector<Tensor>& inputs) {
    const auto kernel = device_->BuildKernel({.op = op}).value();
    Tensor output =
        Filled(op.outputs[0], std::numeric_limits<float>::quiet_NaN());
    std::vector<Argument> arguments;
    arguments.reserve(inputs.size() + 1);
    for (const Tensor& input : inputs) arguments.push_back(Argument::In(input));
    arguments.push_back(Argument::Out(output));
    const Buffer scratch =
        Buffer::Allocate(device_->memory(), kernel->traits().scratch_bytes)
            .value();
    STRAKE_EXPECT_OK(device_->CreateQueue().value()->Run(
        kernel, arguments, {.scratch = &scratch}));
    return output;
  }

  Tensor Reorder(const Tensor& from, const Layout& to) {
    return Launch({Op("Reorder"), {from.layout()}, {to}}, {from});
  }

  // With the reorders that it needs.
  Tensor Apply(const Op& op, std::vector<Tensor> inputs) {
    std::vector<Layout> layouts;
    layouts.reserve(inputs.size());
    for (const Tensor& input : inputs) layouts.push_back(input.layout());
    const BoundOp chosen = Choose(op, layouts).value();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (layouts[i] == chosen.inputs[i]) continue;
      inputs[i] = Reorder(inputs[i], chosen.inputs[i]);
    }
    return Launch(chosen, inputs);
  }

  static std::vector<float> Stored(const Tensor& tensor) {
    std::vector<float> values(tensor.layout().byte_size() / 4);
    STRAKE_EXPECT_OK(
        tensor.buffer().Download(std::as_writable_bytes(std::span(values))));
    return values;
  }

  std::shared_ptr<Device> device_;
};

TEST_F(OneDnnTest, ResNet50NeedsNoReorderAndNoReferenceCode) {
  int conv_count = 0;
  const auto conv = [&](const Layout& x, int64_t channels, int64_t size,
                        int64_t stride) {
    ++conv_count;
    const Layout y = Follow(Window("Conv", size, stride),
                            {x, Plain({channels, x.dims()[1], size, size})});
    EXPECT_TRUE(y.is_opaque()) << y;
    const Layout each = Plain({channels});
    return Follow(Op("BatchNormalization"), {y, each, each, each, each});
  };
  const auto relu = [&](const Layout& x) { return Follow(Op("Relu"), {x}); };

  Layout x = relu(conv(Plain({1, 3, 224, 224}), 64, 7, 2));
  x = Follow(Window("MaxPool", 3, 2), {x});
  int64_t width = 64;
  for (const int block_count : {3, 4, 6, 3}) {
    for (int block = 0; block < block_count; ++block) {
      const int64_t stride = block == 0 && width > 64 ? 2 : 1;
      const Layout narrow = relu(conv(x, width, 1, 1));
      const Layout y =
          conv(relu(conv(narrow, width, 3, stride)), 4 * width, 1, 1);
      if (block == 0) x = conv(x, 4 * width, 1, stride);
      x = relu(Follow(Op("Sum"), {y, x}));
    }
    width *= 2;
  }
  EXPECT_EQ(conv_count, 53);
  EXPECT_EQ(Follow(Op("GlobalAveragePool"), {x}).element_count(), 2048);
}

// oneDNN has a kernel for each corner of these attributes.
class OneDnnPropertyTest : public OneDnnTest {
 protected:
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }

  Ints Several(int64_t count, int64_t low, int64_t high) {
    Ints values(count);
    for (int64_t& value : values) value = Between(low, high);
    return values;
  }

  Ints WithSomeOnes(Ints dims) {
    for (int64_t& dim : dims) dim = Between(0, 2) == 0 ? 1 : dim;
    return dims;
  }

  static Ints Join(Ints front, const Ints& back) {
    front.insert(front.end(), back.begin(), back.end());
    return front;
  }

  Op RandomWindow(const char* name, const Ints& kernel) {
    const int64_t rank = std::ssize(kernel);
    return Op(name, {{"kernel_shape", kernel},
                     {"strides", Several(rank, 1, Between(1, 3))},
                     {"dilations", Several(rank, 1, Between(1, 3))},
                     {"pads", Several(2 * rank, 0, Between(0, 3))}});
  }

  // Unless the shape rules or the backend refuse it. An image arrives in one of
  // the three formats that convolutions leave on some processor.
  void ExpectReferenceResult(const Op& op, const std::vector<Ints>& dims) {
    std::vector<Layout> layouts;
    layouts.reserve(dims.size());
    for (const Ints& each : dims) layouts.push_back(Plain(each));
    if (!BindOp(op, layouts).ok() || !Choose(op, layouts).ok()) return;
    ++compared_;

    std::vector<std::vector<float>> values(dims.size());
    std::vector<ReferenceInput> operands;
    std::vector<Tensor> inputs;
    for (size_t i = 0; i < dims.size(); ++i) {
      // Small whole numbers, so that sums are exact.
      for (const int64_t value : Several(layouts[i].element_count(), -4, 3)) {
        values[i].push_back(static_cast<float>(value));
      }
      operands.push_back({layouts[i], std::as_bytes(std::span(values[i]))});
      inputs.push_back(Filled(layouts[i], 0));
      STRAKE_ASSERT_OK(inputs[i].buffer().Upload(operands[i].bytes));
    }
    if (const int64_t format = Between(0, 2);
        format > 0 && dims[0].size() == 4) {
      const char* tag = format == 1 ? "acdb" : "aBcd8b";
      const int64_t size =
          Layout::FromTag(DType::kF32, dims[0], tag)->byte_size();
      inputs[0] = Reorder(inputs[0], Opaque(dims[0], size, tag));
    }
    const Layout plain = BindOp(op, layouts)->outputs[0];
    std::vector<float> expected(plain.element_count());
    STRAKE_ASSERT_OK(RunReference(
        op, operands, {{plain, std::as_writable_bytes(std::span(expected))}}));
    const std::vector<float> actual = Stored(Reorder(Apply(op, inputs), plain));
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_NEAR(actual[i], expected[i], 1e-3)
          << BindOp(op, layouts)->ToString() << " from " << inputs[0].layout();
    }
  }

  void TearDown() override { EXPECT_GT(compared_, kRounds / 4); }

  static constexpr int kRounds = 100;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
  std::mt19937_64 random_{1};
  int compared_ = 0;
};

TEST_F(OneDnnPropertyTest, Convolutions) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t rank = Between(1, 3);
    const int64_t groups = Between(0, 1) == 0 ? 1 : Between(2, 9);
    const Ints channels = Several(2, 1, groups == 1 ? 35 : Between(1, 9));
    const Ints kernel = Several(rank, 1, Between(1, 4));
    std::vector<Ints> dims = {
        Join({Between(1, 2), groups * channels[0]},
             Several(rank, 1, 24 / rank)),
        Join({groups * channels[1], channels[0]}, kernel)};
    if (Between(0, 1) == 0) dims.push_back({groups * channels[1]});
    ExpectReferenceResult(RandomWindow("Conv", kernel).Set("group", groups),
                          dims);
  }
}

TEST_F(OneDnnPropertyTest, Pools) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t rank = Between(1, 3);
    const bool average = Between(0, 1) == 0;
    Op pool =
        RandomWindow(average ? "AveragePool" : "MaxPool", Several(rank, 1, 5));
    pool.Set("ceil_mode", Between(0, 1));
    if (average) pool.Set("count_include_pad", Between(0, 1));
    ExpectReferenceResult(pool, {Join({Between(1, 2), Between(1, 20)},
                                      Several(rank, 1, 30 / rank))});
  }
}

TEST_F(OneDnnPropertyTest, Broadcasts) {
  for (int round = 0; round < kRounds; ++round) {
    const Ints dims = Several(Between(0, 4), 1, 11);
    const Ints tail(dims.begin() + Between(0, std::ssize(dims)), dims.end());
    ExpectReferenceResult(
        Op("Add"),
        {Between(0, 1) == 0 ? dims : WithSomeOnes(dims), WithSomeOnes(tail)});
  }
}

TEST_F(OneDnnPropertyTest, HighRanks) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t rank = Between(5, kMaxRank);
    const Ints batch = WithSomeOnes(Several(rank - 2, 2, rank < 8 ? 3 : 2));
    const Ints dims = Join(batch, Several(2, 1, 9));
    ExpectReferenceResult(Op("Relu"), {dims});
    ExpectReferenceResult(Op("Sum"), {dims, dims, dims});
    ExpectReferenceResult(
        Op("Add"),
        {Between(0, 1) == 0 ? dims : WithSomeOnes(dims), WithSomeOnes(dims)});
    ExpectReferenceResult(
        Op("MatMul"),
        {dims, Join(WithSomeOnes(batch), {dims.back(), Between(1, 9)})});
    const Ints each = {dims[1]};
    ExpectReferenceResult(Op("BatchNormalization", {{"epsilon", 5.0}}),
                          {dims, each, each, each, each});
  }
}

TEST_F(OneDnnPropertyTest, Products) {
  for (int round = 0; round < kRounds; ++round) {
    const Ints sizes = WithSomeOnes(Several(3, 1, 40));
    Ints a = {sizes[0], sizes[1]};
    Ints b = {sizes[1], sizes[2]};
    if (Between(0, 1) == 0) {
      const Ints batch = Several(Between(0, 2), 1, 3);
      ExpectReferenceResult(Op("MatMul"), {Join(WithSomeOnes(batch), a),
                                           Join(WithSomeOnes(batch), b)});
      continue;
    }
    const Ints flags = Several(4, 0, 1);
    if (flags[0] == 1) std::swap(a[0], a[1]);
    if (flags[1] == 1) std::swap(b[0], b[1]);
    ExpectReferenceResult(Op("Gemm", {{"transA", flags[0]},
                                      {"transB", flags[1]},
                                      {"alpha", flags[2] == 1 ? 1 : -0.5},
                                      {"beta", flags[3] == 1 ? 1 : -0.5}}),
                          {a, b, WithSomeOnes({sizes[0], sizes[2]})});
  }
}

// oneDNN's kernels multiply the padding of a block along with its channels.
TEST_F(OneDnnTest, PaddingStaysZeroAlongAChain) {
  const Layout blocked = Opaque({1, 3, 2, 2}, 128, "aBcd8b");
  const Tensor ones = Filled(Plain({3}), 1);
  Tensor x = Reorder(Filled(Plain({1, 3, 2, 2}), 2), blocked);
  const auto expect_stored = [&](float value) {
    ASSERT_EQ(x.layout(), blocked);
    const std::vector<float> stored = Stored(x);
    for (size_t i = 0; i < stored.size(); ++i) {
      ASSERT_EQ(stored[i], i % 8 < 3 ? value : 0) << "at " << i;
    }
  };
  expect_stored(2);
  const auto normalise = [&](double epsilon) {
    return Apply(Op("BatchNormalization", {{"epsilon", epsilon}}),
                 {x, ones, ones, ones, ones});
  };
  EXPECT_THAT(Stored(normalise(0)), testing::Each(2.0F));  // Not blocked.
  x = normalise(1e-20);
  expect_stored(2);
  x = Apply(Op("Add"), {x, Filled(Plain({}), 1)});
  expect_stored(3);
  x = Apply(Op("Sum"), {x, x, x});
  expect_stored(9);
  for (const Op& op :
       {Op("Relu"), Window("MaxPool", 3, 1), Window("AveragePool", 3, 1)}) {
    x = Apply(op, {x});
    expect_stored(9);
  }
}

TEST_F(OneDnnTest, TakesAPlainLayoutThatIsTheFormatItWants) {
  const Layout nhwc = *Layout::FromTag(DType::kF32, {1, 8, 5, 5}, "nhwc");
  EXPECT_EQ(Follow(Op("Relu"), {nhwc}), nhwc);
}

TEST_F(OneDnnTest, RefusesToReorderAFormatThatItDidNotMake) {
  const Ints dims = {2, 3, 2, 2};
  const auto reorder = [&](int64_t byte_size, const std::string& data) {
    return device_->ChooseLayouts(
        {Op("Reorder"), {Opaque(dims, byte_size, data)}, {Plain(dims)}});
  };
  STRAKE_EXPECT_OK(reorder(256, "aBcd8b"));
  EXPECT_THAT(reorder(96, "aBcd8b"), StatusIs(kUnimplemented));
  for (const char* data :
       {"", "any", "aBc8b", "aBcd7b", "aBcd8b/0", "aBcd8b/-2", "abCde8c/3"}) {
    EXPECT_THAT(reorder(256, data),
                StatusIs(kUnimplemented, HasSubstr("has no format")))
        << data;
  }
}

TEST_F(OneDnnTest, RefusesWhatItWouldGetWrong) {
  const Layout image = Plain({1, 8, 5, 5});
  EXPECT_THAT(Choose(Window("MaxPool", 1, 1).Set("pads", Ints(4, 1)), {image}),
              StatusIs(kUnimplemented, HasSubstr("wholly in the padding")));
  EXPECT_THAT(
      Choose(Window("Conv", 1, int64_t{1} << 32), {image, Plain({8, 8, 1, 1})}),
      StatusIs(kUnimplemented, HasSubstr("too large")));
  EXPECT_THAT(Choose(Op("Gemm", {{"beta", 1e-42}}),
                     {Plain({2, 2}), Plain({2, 2}), Plain({2})}),
              StatusIs(kUnimplemented, HasSubstr("too far apart")));
}

TEST_F(OneDnnTest, RefusesToNormaliseMoreThanFiveAxes) {
  for (const Ints& dims : {Ints{1, 2, 1, 1, 1, 4096}, {1, 4, 8, 8, 8, 16}}) {
    const Layout each = Plain({dims[1]});
    EXPECT_THAT(
        Choose(Op("BatchNormalization"), {Plain(dims), each, each, each, each}),
        StatusIs(kUnimplemented, HasSubstr("rank is 6")));
  }
}

// Wherever it lies in an image that is large enough for threads to share.
TEST_F(OneDnnTest, MaximaKeepALoneNanOrInfinity) {
  device_ = BackendLoader()
                .LoadFile(kPlugin, {.settings = {{"threads", "3"}}})
                .value()
                ->devices()[0];
  const Layout plain = Plain({1, 8, 47, 47});
  const Layout blocked = Opaque({1, 8, 47, 47}, plain.byte_size(), "aBcd8b");
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const int64_t count = plain.element_count();
  for (const int64_t at : {int64_t{0}, count / 2, count - 1}) {
    const auto expect_kept = [&](const Op& op, float value) {
      std::vector<float> values(count, 1);
      values[at] = value;
      const Tensor x = Filled(plain, 0);
      STRAKE_ASSERT_OK(x.buffer().Upload(std::as_bytes(std::span(values))));
      EXPECT_THAT(Stored(Reorder(Apply(op, {Reorder(x, blocked)}), plain)),
                  testing::Pointwise(testing::NanSensitiveFloatEq(), values))
          << op << " at " << at;
    };
    expect_kept(Op("Relu"), std::nanf(""));
    expect_kept(Window("MaxPool", 1, 1), std::nanf(""));
    expect_kept(Window("MaxPool", 1, 1), -kInfinity);
  }
}

TEST_F(OneDnnTest, CountsReordersApartFromOtherCalls) {
  const auto* times = static_cast<const onednn::CallTimes*>(
      device_->FindExtension(onednn::kCallTimesExtension));
  ASSERT_NE(times, nullptr);
  const Tensor x = Reorder(Filled(Plain({1, 8, 2, 2}), 1),
                           Opaque({1, 8, 2, 2}, 128, "acdb"));
  const int64_t reorder_ns = times->reorder_ns;
  EXPECT_GT(reorder_ns, 0);
  EXPECT_EQ(times->compute_ns, 0);
  Apply(Op("Relu"), {x});
  EXPECT_GT(times->compute_ns, 0);
  EXPECT_EQ(times->reorder_ns, reorder_ns);
}

TEST_F(OneDnnTest, RefusesBadOptions) {
  for (const auto& [key, value] :
       {std::pair{"threads", "0"}, {"threads", "many"}, {"thread", "2"}}) {
    EXPECT_THAT(BackendLoader().LoadFile(kPlugin, {.settings = {{key, value}}}),
                StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(key)));
  }
}

}  // namespace
}  // namespace strake

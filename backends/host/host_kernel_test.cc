// Every kernel against the reference, on each instruction set that this machine
// runs. Inputs are small whole numbers wherever that makes sums exact, so that
// a wrong element cannot hide in a tolerance.

#include "strake/backends/host/host_kernel.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/host/simd.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op.h"
#include "strake/backends/reference.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/thread_pool.h"
#include "strake/tensor/layout.h"

namespace strake::host {
namespace {

using ::absl_testing::StatusIs;
using ::testing::HasSubstr;
using Bytes = std::vector<std::byte>;
using Ints = Op::Ints;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// What gaps, padding and fresh outputs hold: a NaN in every float type.
constexpr std::byte kPoison{0xFF};

Layout Plain(const Ints& dims, DType dtype = DType::kF32) {
  return Layout::RowMajor(dtype, dims).value();
}

Layout Parse(std::string_view text) { return Layout::Parse(text).value(); }

// The output is row-major unless there is a tag.
BoundOp Bind(const Op& op, const std::vector<Layout>& inputs,
             std::string_view output_tag = "") {
  BoundOp operation = BindOp(op, inputs).value();
  Layout& output = operation.outputs[0];
  if (!output_tag.empty())
    output = Layout::FromTag(output.dtype(), output.dims(), output_tag).value();
  return operation;
}

class HostKernelTest : public ::testing::TestWithParam<SimdLoops> {
 protected:
  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }

  // Each input drawn from `values_`, and a poisoned output.
  std::vector<Bytes> MakeOperands(const BoundOp& operation) {
    std::vector<Bytes> operands;
    operands.reserve(operation.operand_count());
    for (const Layout& layout : operation.operands()) {
      operands.emplace_back(layout.byte_size(), kPoison);
    }
    for (size_t i = 0; i < operation.inputs.size(); ++i) {
      const Layout& layout = operation.operand(i);
      const Layout plain = Plain(TypeOf(layout).dims, layout.dtype());
      Bytes drawn(plain.byte_size());
      for (int64_t at = 0; at < plain.element_count(); ++at) {
        const double value = values_[random_() % values_.size()];
        StoreElement(plain.dtype(), drawn.data(), at,
                     FromDouble(plain.dtype(), value));
      }
      if (layout == plain) {
        operands[i] = drawn;
        continue;
      }
      // The reference zeroes padding. Reordering all ones shows where it is.
      Bytes elements(layout.byte_size());
      const Bytes ones(plain.byte_size(), kPoison);
      STRAKE_EXPECT_OK(RunReference(Op("Reorder"), {{plain, drawn}},
                                    {{layout, operands[i]}}));
      STRAKE_EXPECT_OK(
          RunReference(Op("Reorder"), {{plain, ones}}, {{layout, elements}}));
      for (size_t at = 0; at < elements.size(); ++at) {
        operands[i][at] |= ~elements[at];
      }
    }
    return operands;
  }

  static std::vector<std::byte*> Pointers(std::vector<Bytes>& operands) {
    std::vector<std::byte*> pointers(operands.size());
    std::transform(operands.begin(), operands.end(), pointers.begin(),
                   [](Bytes& bytes) { return bytes.data(); });
    return pointers;
  }

  static Bytes Run(const Kernel& kernel, std::vector<Bytes> operands,
                   bool in_place = false) {
    std::vector<std::byte*> pointers = Pointers(operands);
    if (in_place) pointers.back() = pointers.front();
    Bytes scratch(kernel.scratch_bytes + 1, kPoison);
    STRAKE_EXPECT_OK(kernel.Run(pointers, scratch.data() + 1));
    return in_place ? operands.front() : operands.back();
  }

  // Also checks the output's gaps and padding, that threads change no bit, and
  // that the kernel works in place if it says so.
  void Check(const BoundOp& operation, std::string_view implementation) {
    SCOPED_TRACE(operation.ToString());
    const std::vector<Bytes> operands = MakeOperands(operation);
    const Layout& output = operation.outputs[0];
    std::vector<ReferenceInput> inputs;
    inputs.reserve(operation.inputs.size());
    for (const Layout& layout : operation.inputs) {
      inputs.push_back({layout, operands[inputs.size()]});
    }
    Bytes expected = operands.back();
    STRAKE_ASSERT_OK(RunReference(operation.op, inputs, {{output, expected}}));

    STRAKE_ASSERT_OK_AND_ASSIGN(const Kernel kernel,
                                MakeKernel(operation, machine_));
    EXPECT_THAT(kernel.description, HasSubstr(std::string(implementation)));
    const Bytes found = Run(kernel, operands);
    for (int64_t i = 0; i < output.element_span(); ++i) {
      const ElementBits is = LoadElement(output.dtype(), found.data(), i);
      const ElementBits wanted =
          LoadElement(output.dtype(), expected.data(), i);
      if (is == wanted) continue;
      const double a = ToDouble(output.dtype(), is);
      const double b = ToDouble(output.dtype(), wanted);
      ASSERT_TRUE(IsFloat(output.dtype()) &&
                  (std::abs(a - b) <=
                       tolerance_ + share_ * std::min(std::abs(b), 1e300) ||
                   (std::isnan(a) && std::isnan(b))))
          << "position " << i << " is " << a << ", expected " << b;
    }

    Machine threaded = machine_;
    threaded.parallel_for = &threads_;
    EXPECT_TRUE(Run(MakeKernel(operation, threaded).value(), operands) ==
                found);
    if (kernel.in_place && output == operation.inputs[0]) {
      EXPECT_TRUE(Run(kernel, operands, /*in_place=*/true) == found);
    }
  }

  // A small cache makes several tiles of small products.
  Machine machine_ = {.simd = GetParam(), .core_cache_bytes = 32 << 10};
  std::vector<double> values_ = {-3, -2, -1, 0, 1, 2, 3, 4};
  double tolerance_ = 0;
  double share_ = 0;  // Of the expected value, on top of that.

 private:
  ThreadPool threads_{3};
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed)
};

TEST_P(HostKernelTest, ElementwiseTakesEveryNumberTypeAndTail) {
  values_ = {-1e30, -100, -1, 0, 0.5, 3, 100, 200, 1e30, kInf, kNan};
  for (const DType dtype : kAllDTypes) {
    if (!InferOutputTypes(Op("Relu"), {{dtype, {}}}).ok()) continue;
    for (const int64_t size : {1, 7, 32, 67}) {
      const Layout row = Plain({size}, dtype);
      for (const char* name : {"Abs", "Neg", "Relu"}) {
        Check(Bind(Op(name), {row}), "element-wise");
      }
      for (const char* name : {"Add", "Equal", "Greater", "Less", "Max", "Min",
                               "Mul", "PRelu", "Sub"}) {
        Check(Bind(Op(name), {row, row}), "element-wise");
      }
      const Layout one = Plain({}, dtype);
      const Layout bools = Plain({size}, DType::kBool);
      Check(Bind(Op("Clip"), {row, one, row}), "element-wise");
      Check(Bind(Op("Where"), {bools, row, one}), "element-wise");
      Check(Bind(Op("Not"), {bools}), "element-wise");
    }
  }
}

TEST_P(HostKernelTest, FunctionsHoldOverTheWholeRange) {
  values_ = {0, kInf, kNan, 1e-40, 1e-20, 1,   2,
             3, 0.5,  87,   88.5,  89,    110, 3e38};
  for (int i = 0; i < 153; ++i) values_.push_back(1e-3 * std::pow(1.07, i));
  for (const double x : std::vector(values_)) values_.push_back(-x);
  const Layout row = Plain({5003});
  share_ = 1e-6;
  tolerance_ = 1e-38;
  for (const char* name :
       {"Erf", "Exp", "Floor", "LeakyRelu", "Log", "Reciprocal", "Sigmoid",
        "Softplus", "Sqrt", "Tanh"}) {
    Check(Bind(Op(name), {row}), "element-wise");
  }
  Check(Bind(Op("Div"), {row, row}), "element-wise");
  share_ = 2e-5;  // The logarithm's error grows with the result's exponent.
  Check(Bind(Op("Pow"), {Plain({50'003}), Plain({50'003})}), "element-wise");
  Check(Bind(Op("Pow"), {row, Plain({5003}, DType::kS8)}), "element-wise");
  share_ = 1e-6;
  tolerance_ = 5e-7;
  for (const Op& op : {Op("Gelu"), Op("Gelu", {{"approximate", "tanh"}}),
                       Op("HardSwish"), Op("HardSigmoid", {{"beta", 0.25}})}) {
    Check(Bind(op, {row}), "element-wise");
  }
}

TEST_P(HostKernelTest, LinesRunAlongAnyAxes) {
  for (int trial = 0; trial < 60; ++trial) {
    Ints dims(Between(1, 5));
    Ints axes;
    for (int64_t& dim : dims) {
      dim = Between(1, 4);
      if (Between(0, 1) == 1) axes.push_back(&dim - dims.data());
    }
    const int64_t axis = Between(0, std::ssize(dims) - 1);
    dims[Between(0, std::ssize(dims) - 1)] =
        trial % 10 == 0 ? 2100 : Between(1, 70);
    const Layout x = Plain(dims);
    const Op::Attributes reduced = {{"axes", axes},
                                    {"noop_with_empty_axes", trial % 2}};
    values_ = {-3, -2, -1, 0, 1, 2, 3, 4};
    tolerance_ = 0;
    Check(Bind(Op("ReduceSum", reduced), {x}), "reduction");
    tolerance_ = 2e-5;
    Check(Bind(Op("ReduceMean", reduced), {x}), "reduction");
    const Layout row = Plain({dims.begin() + axis, dims.end()});
    Check(Bind(Op("LayerNormalization", {{"axis", axis}}), {x, row, row}),
          "normalisation");
    if (trial % 3 == 0) values_ = {-kInf, -kInf, -kInf, 1, 1000, kNan};
    Check(Bind(Op("Softmax", {{"axis", axis}}), {x}), "normalisation");
    Check(Bind(Op("LogSoftmax", {{"axis", axis}}), {x}), "normalisation");
    Check(Bind(Op("ReduceMax", reduced), {x}), "reduction");
    Check(Bind(Op("ArgMax", {{"axis", axis}, {"select_last_index", trial % 2}}),
               {x}),
          "reduction");
  }
}

TEST_P(HostKernelTest, ResizeShrinksAndEnlargesAnyAxes) {
  tolerance_ = 1e-5;
  const char* const mappings[] = {"half_pixel", "align_corners", "asymmetric"};
  for (int trial = 0; trial < 60; ++trial) {
    Ints dims(Between(1, 3));
    Ints sizes;
    for (int64_t& dim : dims) {
      const int64_t most = &dim == &dims.back() ? 50 : 6;
      dim = Between(1, most);
      sizes.push_back(Between(0, 2) == 0 ? dim : Between(1, 2 * most));
    }
    if (trial == 50) values_.push_back(kInf);
    Check(Bind(Op("Resize",
                  {{"sizes", sizes},
                   {"mode", trial % 2 == 0 ? "nearest" : "linear"},
                   {"coordinate_transformation_mode", mappings[trial % 3]}}),
               {Plain(dims)}),
          "resampling");
  }
}

TEST_P(HostKernelTest, ElementwiseBroadcasts) {
  for (int trial = 0; trial < 150; ++trial) {
    Ints dims(Between(0, 4));
    for (int64_t& dim : dims) dim = Between(1, 9);
    std::vector<Layout> inputs(Between(2, 4));
    for (Layout& input : inputs) {
      Ints own(dims.begin() + Between(0, std::ssize(dims)) / 2, dims.end());
      for (int64_t& dim : own) dim = Between(0, 2) == 0 ? 1 : dim;
      input = Plain(own);
    }
    Check(Bind(Op(inputs.size() == 2 ? "Sub" : "Sum"), inputs), "element-wise");
  }
  Check(Bind(Op("Mul"), {Plain({3, 50001}), Plain({3, 1})}), "element-wise");
}

TEST_P(HostKernelTest, ElementwiseIgnoresPaddingAndWritesItAsZero) {
  for (const char* text : {"f32[2x3x5x7] aBcd8b", "f32[2x19x17x17] aBcd16b",
                           "u8[1x3x60x60] aBcd3b", "s32[2x7x20x20] aBcd5b",
                           "f32[1x5x1x1] aBcd8b", "f32[2x3x4x5] acdb"}) {
    const Layout image = Parse(text);
    const BoundOp add = Bind(Op("Add"), {image, image}, image.Tag());
    Check(add, "element-wise");
    EXPECT_EQ(MakeKernel(add, machine_)->scratch_bytes, 0) << text;
  }
}

TEST_P(HostKernelTest, OtherLayoutsAndHalfFloatsAreStaged) {
  const Layout tiles = Parse("f32[5x18] BA16a16b");
  Check(Bind(Op("Relu"), {tiles}, "BA16a16b"), "staged");
  Check(Bind(Op("Add"), {Parse("f32[3x4] strides:4,-1"), Plain({4})},
             "strides:16,2"),
        "staged");
  Check(Bind(Op("MatMul"), {tiles, Parse("f32[18x3] ba")}), "staged");
  Check(Bind(Op("Conv", {{"pads", Ints{1, 1, 1, 1}}}),
             {Parse("f16[2x5x6x7] aBcd16b"), Parse("f16[18x5x3x3] BcdA16a16b"),
              Parse("f16[18] A16a")},
             "aBcd16b"),
        "staged");
  Check(Bind(Op("MaxPool", {{"kernel_shape", Ints{2, 2}}}),
             {Parse("bf16[1x3x4x4] acdb")}),
        "staged");
}

TEST_P(HostKernelTest, MatMulCoversEveryEdgeOfATile) {
  for (int64_t m = 1; m <= 13; ++m) {
    for (const int64_t n : {1, 3, 8, 9, 16, 23, 41}) {
      const int64_t k = Between(1, 40);
      Check(Bind(Op("MatMul"), {Plain({m, k}), Plain({k, n})}), "product");
    }
  }
}

TEST_P(HostKernelTest, MatMulSplitsLargeProductsAndBatches) {
  const std::vector<std::vector<Ints>> cases = {{{50, 801}, {801, 70}},
                                                {{700, 90}, {90, 60}},
                                                {{1, 203}, {203, 4500}},
                                                {{900, 300}, {300}},
                                                {{37}, {37}},
                                                {{9}, {2, 9, 5}},
                                                {{2, 3, 4, 5}, {5, 6}},
                                                {{2, 1, 7, 5}, {3, 5, 6}},
                                                {{5, 40, 99}, {5, 99, 99}}};
  for (const std::vector<Ints>& dims : cases) {
    Check(Bind(Op("MatMul"), {Plain(dims[0]), Plain(dims[1])}), "product");
  }
}

TEST_P(HostKernelTest, GemmTransposesScalesAndAdds) {
  for (int trial = 0; trial < 150; ++trial) {
    const int64_t m = Between(1, trial % 2 == 0 ? 2 : 15);
    const int64_t n = trial % 5 == 0 ? 1 : Between(1, 45);
    const int64_t k = trial % 25 == 1 ? 400 : Between(1, 45);
    const int64_t transpose_a = Between(0, 1);
    const int64_t transpose_b = Between(0, 1);
    const std::vector<Ints> addends = {{}, {n}, {m, 1}, {m, n}};
    std::vector<Layout> inputs = {
        Plain(transpose_a == 1 ? Ints{k, m} : Ints{m, k}),
        Plain(transpose_b == 1 ? Ints{n, k} : Ints{k, n})};
    if (trial % 3 != 0) inputs.push_back(Plain(addends[Between(0, 3)]));
    Check(Bind(Op("Gemm", {{"alpha", 0.5},
                           {"beta", static_cast<double>(Between(-2, 1))},
                           {"transA", transpose_a},
                           {"transB", transpose_b}}),
               inputs),
          "product");
  }
}

TEST_P(HostKernelTest, RoundedSumsAreTheSameOnAnyNumberOfThreads) {
  values_ = {-0.7, -0.31, 0.013, 0.29, 0.77};
  tolerance_ = 1e-4;
  Check(Bind(Op("MatMul"), {Plain({61, 500}), Plain({500, 131})}), "product");
  Check(Bind(Op("MatMul"), {Plain({2, 501}), Plain({501, 333})}), "product");
  Check(Bind(Op("Gemm", {{"transB", int64_t{1}}}),
             {Plain({1, 501}), Plain({333, 501})}),
        "product");
}

TEST_P(HostKernelTest, WindowsSlideAlongOneToThreeAxes) {
  for (int trial = 0; trial < 120; ++trial) {
    const int64_t groups = Between(1, 3);
    const int64_t channels = Between(1, 3);
    const int64_t filters = groups * Between(1, 8);
    const int64_t axes = Between(1, 3);
    Ints image = {Between(1, 2), groups * channels};
    Ints weights = {filters, channels};
    Ints strides, dilations, pads;
    for (int64_t axis = 0; axis < axes; ++axis) {
      image.push_back(Between(5, axes == 3 ? 6 : 20));
      weights.push_back(trial % 4 == 0 ? 1 : Between(1, 3));
      strides.push_back(trial % 8 == 0 ? 1 : Between(1, 3));
      dilations.push_back(Between(1, 2));
      for (int end = 0; end < 2; ++end) {
        pads.push_back(trial % 16 == 0 ? 0 : Between(0, 2));
      }
    }
    Op::Attributes window = {
        {"dilations", dilations},
        {"kernel_shape", Ints(weights.begin() + 2, weights.end())},
        {"pads", pads},
        {"strides", strides}};
    std::vector<Layout> inputs = {Plain(image), Plain(weights)};
    if (trial % 3 != 0) inputs.push_back(Plain({filters}));
    Check(Bind(Op("Conv", window).Set("group", groups), inputs), "convolution");
    weights[0] = groups * channels;
    weights[1] = filters / groups;
    inputs[1] = Plain(weights);
    const auto transposed =
        BindOp(Op("ConvTranspose", window).Set("group", groups), inputs);
    STRAKE_ASSERT_OK(transposed);
    Check(*transposed, transposed->outputs[0].empty() ? "empty" : "transposed");

    window["ceil_mode"] = Between(0, 1);
    Check(Bind(Op("MaxPool", window), {inputs[0]}), "pool");
    window["count_include_pad"] = Between(0, 1);
    Check(Bind(Op("AveragePool", window), {inputs[0]}), "pool");
    Check(Bind(Op("GlobalAveragePool"), {inputs[0]}), "reduction");
    Check(Bind(Op("GlobalMaxPool"), {inputs[0]}), "reduction");
  }
}

TEST_P(HostKernelTest, LargeImagesAreSplit) {
  const Op::Attributes same = {{"auto_pad", "SAME_UPPER"},
                               {"kernel_shape", Ints{3, 3}}};
  Check(Bind(Op("Conv", same), {Plain({1, 45, 19, 23}), Plain({14, 45, 3, 3})}),
        "convolution");
  for (const int64_t stride : {1, 2}) {
    Check(Bind(Op("Conv", same)
                   .Set("group", 24)
                   .Set("strides", Ints{stride, stride}),
               {Plain({2, 24, 37, 43}), Plain({48, 1, 3, 3}), Plain({48})}),
          "depthwise");
  }
  Check(Bind(Op("MaxPool", same).Set("strides", Ints{4, 4}),
             {Plain({1, 5, 130, 130})}),
        "pool");
}

TEST_P(HostKernelTest, MaxPoolKeepsNanAndInfinity) {
  values_ = {-kInf, -kInf, -1, 2, kInf, kNan};
  Check(Bind(Op("MaxPool", {{"kernel_shape", Ints{2}}}), {Plain({1, 2, 99})}),
        "pool");
}

TEST_P(HostKernelTest, WindowsTakeTheLargestAttributes) {
  constexpr int64_t kFar = int64_t{1} << 59;
  const std::vector<Op::Attributes> windows = {
      {{"kernel_shape", Ints{1}},
       {"dilations", Ints{std::numeric_limits<int64_t>::max()}},
       {"pads", Ints{3, 3}}},
      {{"kernel_shape", Ints{2}},
       {"dilations", Ints{kFar}},
       {"pads", Ints{kFar, 0}}},
      {{"kernel_shape", Ints{2}},
       {"strides", Ints{kFar}},
       {"pads", Ints{kFar, kFar}}}};
  const Layout image = Plain({1, 2, 5});
  for (const Op::Attributes& window : windows) {
    const int64_t taps = std::get<Ints>(window.at("kernel_shape"))[0];
    Check(Bind(Op("Conv", window), {image, Plain({3, 2, taps})}),
          "convolution");
    Check(Bind(Op("MaxPool", window), {image}), "pool");
    Check(Bind(Op("AveragePool", window).Set("count_include_pad", 1), {image}),
          "pool");
  }
}

// A runtime makes the kernel before it checks the output against its limit.
TEST_P(HostKernelTest, AKernelIsSmallHoweverLargeItsOutput) {
  const Op::Attributes window = {{"kernel_shape", Ints{2}},
                                 {"pads", Ints{1 << 20, 0}}};
  const Layout pair = Plain({1, 1, 2});
  for (const BoundOp& operation : {Bind(Op("MaxPool", window), {pair}),
                                   Bind(Op("Conv", window), {pair, pair})}) {
    const int64_t before = CountHeap().live_bytes;
    STRAKE_ASSERT_OK_AND_ASSIGN(const Kernel kernel,
                                MakeKernel(operation, machine_));
    EXPECT_LT(CountHeap().live_bytes - before, 1 << 16) << kernel.description;
  }
}

TEST_P(HostKernelTest, BatchNormalizationTakesAnyRank) {
  values_ = {0.25, 1, 2.5, 3};
  tolerance_ = 1e-5;
  for (const Ints& dims : {Ints{5}, Ints{4, 3}, Ints{2, 3, 5, 7}}) {
    const Layout each = Plain({dims.size() == 1 ? 1 : dims[1]});
    Check(Bind(Op("BatchNormalization"), {Plain(dims), each, each, each, each}),
          "normalisation");
  }
}

TEST_P(HostKernelTest, CopiesUseAPlan) {
  values_ = {-300, -2.5, 0, 0.5, 70000, kNan};
  const Layout matrix = Plain({3, 5});
  Check(Bind(Op("Sum"), {matrix}), "copy");
  Check(Bind(Op("Cast", {{"to", OnnxTypeNumber(DType::kF16)}}), {matrix}),
        "copy");
  Check({Op("Reorder"), {matrix}, {Parse("s8[3x5] Ba4b")}}, "copy");
}

TEST_P(HostKernelTest, TheRestFallsToTheReference) {
  const Layout matrix = Plain({3, 3});
  const Layout integers = Plain({3, 3}, DType::kS32);
  Check(Bind(Op("Exp"), {Plain({3}, DType::kF64)}), "reference");
  Check(Bind(Op("ReduceSum"), {integers}), "reference");
  Check(Bind(Op("LayerNormalization"), {matrix, Plain({3, 1})}), "reference");
  Check(Bind(Op("Cast", {{"to", OnnxTypeNumber(DType::kU8)}}), {matrix}),
        "reference");
  Check(Bind(Op("MatMul"), {integers, integers}), "reference");
  Check(Bind(Op("MatMul"), {Plain({2, 0}), Plain({0, 3})}), "reference");
  Check(Bind(Op("Add"), {Plain({0, 3}), Plain({3})}), "empty");
}

TEST_P(HostKernelTest, TheReferenceKeepsItsCopiesInTheScratch) {
  const BoundOp softmax = Bind(Op("Softmax"), {Plain({1000}, DType::kF64)});
  const Kernel kernel = MakeKernel(softmax, machine_).value();
  std::vector<Bytes> operands = MakeOperands(softmax);
  Bytes scratch(kernel.scratch_bytes, kPoison);
  STRAKE_ASSERT_OK(kernel.Run(Pointers(operands), scratch.data()));
  EXPECT_GT(
      std::ssize(scratch) - std::count(scratch.begin(), scratch.end(), kPoison),
      2 * 1000 * 7);  // A byte of an f64 may be the poison by chance.
}

TEST_P(HostKernelTest, ARunDoesNotAllocate) {
  const Layout image = Plain({1, 4, 6, 6});
  for (const BoundOp& operation :
       {Bind(Op("Add"), {image, Plain({6})}, "aBcd8b"),
        Bind(Op("Conv"), {image, Plain({5, 4, 3, 3})}),
        Bind(Op("GlobalAveragePool"), {image})}) {
    const Kernel kernel = MakeKernel(operation, machine_).value();
    std::vector<Bytes> operands = MakeOperands(operation);
    const std::vector<std::byte*> pointers = Pointers(operands);
    Bytes scratch(kernel.scratch_bytes);
    const int64_t before = CountHeap().allocations;
    const absl::Status status = kernel.Run(pointers, scratch.data());
    EXPECT_EQ(CountHeap().allocations, before) << operation.ToString();
    STRAKE_EXPECT_OK(status);
  }
}

TEST_P(HostKernelTest, RefusesAMisalignedOperand) {
  const Kernel relu = *MakeKernel(Bind(Op("Relu"), {Plain({2})}), machine_);
  Bytes bytes(32);
  EXPECT_THAT(relu.Run({bytes.data(), bytes.data() + 17}, nullptr),
              StatusIs(absl::StatusCode::kInvalidArgument,
                       HasSubstr("operand 1 is not aligned to 4 bytes")));
}

INSTANTIATE_TEST_SUITE_P(EachTarget, HostKernelTest,
                         ::testing::ValuesIn(AvailableSimdLoops()),
                         [](const ::testing::TestParamInfo<SimdLoops>& loops) {
                           return std::string(loops.param.target);
                         });

}  // namespace
}  // namespace strake::host

#include "strake/benchmarks/resnet50.h"

#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/runtime/graph.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

struct Image {
  std::string name;
  int64_t channels;
};

Op::Attributes Window(int64_t size, int64_t stride) {
  return {{"kernel_shape", Op::Ints(2, size)},
          {"strides", Op::Ints(2, stride)},
          {"pads", Op::Ints(4, size / 2)}};
}

class ResNet {
 public:
  Graph Build() && {
    builder_.AddInput("image");
    Image x = Relu(Convolve({"image", 3}, 64, 7, 2));
    x.name = Add(Op("MaxPool", Window(3, 2)), {x.name});
    int64_t width = 64;
    for (const int blocks : {3, 4, 6, 3}) {
      for (int block = 0; block < blocks; ++block) {
        x = Bottleneck(x, width, block == 0 && width > 64 ? 2 : 1);
      }
      width *= 2;
    }
    const std::string features = Add(
        Op("Flatten"),
        {Add(Op("AveragePool", {{"kernel_shape", Op::Ints{7, 7}}}), {x.name})});
    const std::string scores =
        Add(Op("Gemm", {{"transB", int64_t{1}}}),
            {features, Constant({1000, x.channels}, -0.05F, 0.05F),
             Constant({1000}, -1, 1)});
    builder_.AddOutput(scores).AddOutput(Add(Op("Softmax"), {scores}));
    return std::move(builder_).Build().value();
  }

 private:
  std::string Constant(absl::Span<const int64_t> dims, float low, float high) {
    std::string name = absl::StrCat("weights", count_++);
    builder_.AddConstant(name, RandomTensor(dims, low, high, random_));
    return name;
  }

  std::string Add(Op op, std::vector<std::string> inputs) {
    std::string name = absl::StrCat(op.name(), count_++);
    builder_.AddNode(std::move(op), std::move(inputs), {name});
    return name;
  }

  Image Relu(const Image& x) { return {Add(Op("Relu"), {x.name}), x.channels}; }

  // With its normalisation. The weights keep the activations near 1.
  Image Convolve(const Image& x, int64_t channels, int64_t size,
                 int64_t stride) {
    const float bound =
        std::sqrt(3 / static_cast<float>(x.channels * size * size));
    const std::string product = Add(
        Op("Conv", Window(size, stride)),
        {x.name, Constant({channels, x.channels, size, size}, -bound, bound)});
    return {Add(Op("BatchNormalization"),
                {product, Constant({channels}, 0.8F, 1.2F),
                 Constant({channels}, -0.1F, 0.1F),
                 Constant({channels}, -0.1F, 0.1F),
                 Constant({channels}, 0.8F, 1.2F)}),
            channels};
  }

  Image Bottleneck(const Image& x, int64_t width, int64_t stride) {
    Image y = Relu(Convolve(x, width, 1, 1));
    y = Relu(Convolve(y, width, 3, stride));
    y = Convolve(y, 4 * width, 1, 1);
    const Image shortcut =
        x.channels == y.channels ? x : Convolve(x, y.channels, 1, stride);
    return Relu({Add(Op("Sum"), {y.name, shortcut.name}), y.channels});
  }

  GraphBuilder builder_;
  std::minstd_rand random_{50};  // NOLINT(bugprone-random-generator-seed)
  int count_ = 0;
};

}  // namespace

Tensor RandomTensor(absl::Span<const int64_t> dims, float low, float high,
                    std::minstd_rand& random) {
  Tensor tensor = Tensor::Allocate(HostMemory(),
                                   Layout::RowMajor(DType::kF32, dims).value())
                      .value();
  std::uniform_real_distribution<float> numbers(low, high);
  const Elements<float> elements = tensor.Write<float>().value();
  for (float& element : elements.span()) element = numbers(random);
  return tensor;
}

Graph MakeResNet50() { return ResNet().Build(); }

}  // namespace strake

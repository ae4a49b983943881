#ifndef STRAKE_BENCHMARKS_RESNET50_H_
#define STRAKE_BENCHMARKS_RESNET50_H_

#include <cstdint>
#include <random>

#include "absl/types/span.h"
#include "strake/runtime/graph.h"
#include "strake/tensor/tensor.h"

namespace strake {

// f32 numbers, evenly spread between `low` and `high`.
Tensor RandomTensor(absl::Span<const int64_t> dims, float low, float high,
                    std::minstd_rand& random);

// ResNet-50 with random weights: 4.1 billion multiply-adds, in the operators of
// ONNX's model zoo, none fused. It takes f32[1x3x224x224], and gives the scores
// before and after Softmax.
Graph MakeResNet50();

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_RESNET50_H_

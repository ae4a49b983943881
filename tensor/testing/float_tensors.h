// Small tensors for tests, with their layouts as text.

#ifndef STRAKE_TENSOR_TESTING_FLOAT_TENSORS_H_
#define STRAKE_TENSOR_TESTING_FLOAT_TENSORS_H_

#include <cstddef>
#include <memory>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake::float_tensors {

using Space = std::shared_ptr<MemorySpace>;
using Floats = std::vector<float>;

inline Layout Of(std::string_view text) { return Layout::Parse(text).value(); }

inline std::shared_ptr<SimMemory> Sim(MemoryKind kind) {
  return SimMemory::Create({.kind = kind}).value();
}

inline Tensor New(const Space& space, std::string_view layout) {
  return Tensor::Allocate(space, Of(layout)).value();
}

// `values` are in memory order.
inline Tensor Holding(const Space& space, std::string_view layout,
                      const Floats& values) {
  Tensor tensor = New(space, layout);
  STRAKE_EXPECT_OK(tensor.buffer().Upload(std::as_bytes(std::span(values))));
  return tensor;
}

inline Floats Stored(const Tensor& tensor) {
  Floats values(tensor.buffer().byte_size() / sizeof(float));
  STRAKE_EXPECT_OK(
      tensor.buffer().Download(std::as_writable_bytes(std::span(values))));
  return values;
}

inline Floats Iota(size_t count, float first = 0) {
  Floats values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

}  // namespace strake::float_tensors

#endif  // STRAKE_TENSOR_TESTING_FLOAT_TENSORS_H_

// Turns two interleaved 8-bit RGB pixels into f32 planes, with one target of
// Strake.

#include <array>
#include <cstdint>
#include <iostream>
#include <span>

#include "strake/tensor/copy_plan.h"

int main() {
  using strake::CopyPlan;
  using strake::DType;
  using strake::Layout;

  const std::array<uint8_t, 6> pixels = {10, 20, 30, 11, 21, 31};
  std::array<float, 6> planes;

  const auto from = Layout::FromTag(DType::kU8, {1, 3, 1, 2}, "nhwc");
  const auto to = Layout::FromTag(DType::kF32, {1, 3, 1, 2}, "nchw");
  const auto plan = CopyPlan::Create(from.value(), to.value());
  const auto status =
      plan.value().Run(std::as_bytes(std::span(pixels)),
                       std::as_writable_bytes(std::span(planes)));

  std::cout << status << " with " << plan->simd_target() << "\n";
  const std::array<float, 6> expected = {10, 11, 20, 21, 30, 31};
  return status.ok() && planes == expected ? 0 : 1;
}

// Describes an image whose channels lie in blocks of 16, and finds an element.
//
//   tools/bazel run //examples/basics:layouts

#include <cstdint>
#include <iostream>

#include "absl/status/status.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

absl::Status Run() {
  STRAKE_ASSIGN_OR_RETURN(
      Layout image, Layout::FromTag(DType::kF32, {1, 24, 56, 56}, "nChw16c"));
  STRAKE_ASSIGN_OR_RETURN(int64_t offset, image.Offset({0, 17, 0, 1}));
  std::cout << image << "\n";                   // f32[1x24x56x56] aBcd16b
  std::cout << image.padded_dims()[1] << "\n";  // 32
  std::cout << offset << "\n";                  // 50193
  return absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main() {
  const absl::Status status = strake::Run();
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}

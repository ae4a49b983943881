// Takes one tensor from a weight file, of whatever type, and saves it as f16.
//
//   tools/bazel run //examples:weights -- $PWD/MODEL NAME $PWD/OUT.safetensors

#include <iostream>
#include <string>

#include "absl/status/status.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/tensor_file.h"

namespace strake {
namespace {

absl::Status SaveAsF16(const std::string& in, const std::string& name,
                       const std::string& out) {
  STRAKE_ASSIGN_OR_RETURN(TensorFile file, TensorFile::Open(in));
  STRAKE_ASSIGN_OR_RETURN(QuantizedTensor weights, file.MapQuantized(name));
  STRAKE_ASSIGN_OR_RETURN(Layout layout,
                          Layout::RowMajor(DType::kF16, weights.dims()));
  STRAKE_ASSIGN_OR_RETURN(Tensor half, Tensor::Allocate(HostMemory(), layout));
  STRAKE_RETURN_IF_ERROR(Copy(weights, half));
  return WriteSafetensors(out, {{name, half}});
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: weights MODEL NAME OUT.safetensors\n";
    return 2;
  }
  const absl::Status status = strake::SaveAsF16(argv[1], argv[2], argv[3]);
  if (!status.ok()) std::cerr << "weights: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

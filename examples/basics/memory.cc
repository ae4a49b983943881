// Hands a tensor from the host to a device whose memory is not coherent.
//
//   tools/bazel run //examples/basics:memory

#include "strake/tensor/memory.h"

#include <iostream>

#include "absl/status/status.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

absl::Status Run() {
  STRAKE_ASSIGN_OR_RETURN(auto space, SimMemory::Create());
  STRAKE_ASSIGN_OR_RETURN(MemoryPool pool, MemoryPool::Create(space));
  STRAKE_ASSIGN_OR_RETURN(Layout layout, Layout::Parse("f32[4x16]"));
  STRAKE_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(pool, layout));
  {
    STRAKE_ASSIGN_OR_RETURN(Elements<float> elements, tensor.Write<float>());
    for (float& element : elements.span()) element = 1;
  }
  // Hold this from before the device's work is submitted until it completes.
  STRAKE_ASSIGN_OR_RETURN(
      DeviceAccess work, tensor.BeginDeviceAccess(Access::kRead, {.queue = 1}));
  std::cout << space->stats().written_back_bytes << "\n";  // 256
  std::cout << tensor.Write<float>().status() << "\n";     // A conflict.
  return absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main() {
  const absl::Status status = strake::Run();
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}

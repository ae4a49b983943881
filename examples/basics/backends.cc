// Loads a plugin, and runs one operator on its first device.
//
//   tools/bazel run //examples/basics:backends -- backends/sim/libstrake_sim.so

#include <filesystem>
#include <iostream>
#include <span>

#include "absl/status/status.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

absl::Status Run(const std::filesystem::path& plugin) {
  STRAKE_ASSIGN_OR_RETURN(auto backend, BackendLoader().LoadFile(plugin));
  const Device& device = *backend->devices()[0];
  STRAKE_ASSIGN_OR_RETURN(Layout layout, Layout::Parse("f32[3]"));
  STRAKE_ASSIGN_OR_RETURN(BoundOp op, BindOp(Op("Relu"), {layout}));
  STRAKE_ASSIGN_OR_RETURN(op, device.ChooseLayouts(op));
  STRAKE_ASSIGN_OR_RETURN(auto relu, device.BuildKernel({.op = op}));

  float values[] = {-1, 2, -3};
  const auto bytes = std::as_writable_bytes(std::span(values));
  STRAKE_ASSIGN_OR_RETURN(Buffer buffer, Buffer::WrapHost(bytes));
  STRAKE_ASSIGN_OR_RETURN(Tensor host, Tensor::Create(buffer, layout));
  const auto& memory = device.memory();
  STRAKE_ASSIGN_OR_RETURN(Tensor x, Tensor::Allocate(memory, op.inputs[0]));
  STRAKE_ASSIGN_OR_RETURN(Tensor y, Tensor::Allocate(memory, op.outputs[0]));

  STRAKE_ASSIGN_OR_RETURN(auto queue, device.CreateQueue());
  STRAKE_RETURN_IF_ERROR(Copy(host, x));
  STRAKE_RETURN_IF_ERROR(queue->Run(relu, {Argument::In(x), Argument::Out(y)}));
  STRAKE_RETURN_IF_ERROR(Copy(y, host));
  for (const float value : values) std::cout << value << " ";  // 0 2 0
  return absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? strake::Run(argv[1])
                : absl::InvalidArgumentError("usage: backends PLUGIN_FILE");
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}

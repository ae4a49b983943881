// Streams f32 frames through the NPU from one host thread. With a queue for
// each stage, one frame travels while another is computed. Exits with 1 if a
// result is wrong.

#include <algorithm>
#include <iostream>
#include <vector>

#include "absl/status/status.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

constexpr int kFrames = 8;

absl::Status StreamFrames(const char* plugin_file) {
  STRAKE_ASSIGN_OR_RETURN(const auto backend,
                          BackendLoader().LoadFile(plugin_file));
  const Device& device = *backend->devices()[0];
  STRAKE_ASSIGN_OR_RETURN(const Layout image, Layout::Parse("f32[1x3x64x64]"));
  STRAKE_ASSIGN_OR_RETURN(BoundOp op, BindOp(Op("Relu"), {image}));
  STRAKE_ASSIGN_OR_RETURN(op, device.ChooseLayouts(op));
  STRAKE_ASSIGN_OR_RETURN(const auto relu, device.BuildKernel({.op = op}));

  STRAKE_ASSIGN_OR_RETURN(const auto uploads, device.CreateQueue());
  STRAKE_ASSIGN_OR_RETURN(const auto launches, device.CreateQueue());
  STRAKE_ASSIGN_OR_RETURN(const auto downloads, device.CreateQueue());
  // A tensor goes back to the pool once the work on it is known to have ended.
  STRAKE_ASSIGN_OR_RETURN(MemoryPool pool, MemoryPool::Create(device.memory()));
  std::vector<Tensor> frames(kFrames);
  for (int i = 0; i < kFrames; ++i) {
    STRAKE_ASSIGN_OR_RETURN(frames[i], Tensor::Allocate(HostMemory(), image));
    STRAKE_ASSIGN_OR_RETURN(const auto pixels, frames[i].Write<float>());
    std::ranges::fill(pixels.span(), i - 3);
  }

  for (const Tensor& frame : frames) {
    STRAKE_ASSIGN_OR_RETURN(const Tensor x,
                            Tensor::Allocate(pool, op.inputs[0]));
    STRAKE_ASSIGN_OR_RETURN(const Tensor y,
                            Tensor::Allocate(pool, op.outputs[0]));
    STRAKE_ASSIGN_OR_RETURN(const Event uploaded, uploads->StartCopy(frame, x));
    STRAKE_RETURN_IF_ERROR(launches->OrderAfter(uploaded));
    STRAKE_ASSIGN_OR_RETURN(
        const Event computed,
        launches->Launch(relu, {Argument::In(x), Argument::Out(y)}));
    STRAKE_RETURN_IF_ERROR(downloads->OrderAfter(computed));
    STRAKE_RETURN_IF_ERROR(downloads->StartCopy(y, frame).status());
  }
  STRAKE_RETURN_IF_ERROR(downloads->Finish());

  for (int i = 0; i < kFrames; ++i) {
    STRAKE_ASSIGN_OR_RETURN(const auto pixels, frames[i].Read<float>());
    if (std::ranges::count(pixels.span(), std::max(i - 3, 0)) !=
        image.element_count()) {
      return absl::InternalError("a frame has the wrong result");
    }
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const absl::Status status = strake::StreamFrames(argv[1]);
  std::cout << status << "\n";
  return status.ok() ? 0 : 1;
}

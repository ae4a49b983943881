// Watches a copy into a device's memory: prints a line for each event or, given
// a path, writes a trace for Perfetto.
//
//   tools/bazel run //examples:observe [-- /tmp/trace.json]

#include <iostream>
#include <memory>
#include <span>

#include "absl/status/status.h"
#include "strake/platform/line_observer.h"
#include "strake/platform/observer.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/trace_observer.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/observed_memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

absl::Status Work(const std::shared_ptr<Observer>& observer) {
  static const float kPixels[3][32][32] = {};
  STRAKE_ASSIGN_OR_RETURN(const Buffer pixels,
                          Buffer::WrapHost(std::as_bytes(std::span(kPixels))));
  const Tensor image =
      *Tensor::Create(pixels, *Layout::Parse("f32[1x3x32x32]"));
  const Layout wanted = *Layout::Parse("f16[1x3x32x32] nhwc");
  STRAKE_ASSIGN_OR_RETURN(const auto device, SimMemory::Create());

  const std::shared_ptr<MemorySpace> space = ObserveMemory(device, observer);
  STRAKE_ASSIGN_OR_RETURN(const Tensor input, Tensor::Allocate(space, wanted));
  STRAKE_RETURN_IF_ERROR(Copy(image, input, {}, {.observer = observer.get()}));
  return input.buffer().WriteBack();
}

absl::Status Trace(const char* path) {
  const auto trace = std::make_shared<TraceObserver>();
  STRAKE_RETURN_IF_ERROR(Work(trace));
  return trace->Write(path);
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  const absl::Status status =
      argc > 1
          ? strake::Trace(argv[1])
          : strake::Work(std::make_shared<strake::LineObserver>(std::cout));
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}

// Doubles a number three times in a loop of the `builtin` backend.
//
//   tools/bazel run //examples/basics:loop

#include <cstdint>
#include <iostream>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/builtin/builtin.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

absl::StatusOr<Tensor> Number(float value) {
  STRAKE_ASSIGN_OR_RETURN(Layout layout, Layout::Parse("f32[1]"));
  STRAKE_ASSIGN_OR_RETURN(Tensor made, Tensor::Allocate(HostMemory(), layout));
  STRAKE_ASSIGN_OR_RETURN(Elements<float> elements, made.Write<float>());
  elements.span()[0] = value;
  return made;
}

absl::Status Run() {
  const auto goes_on = [](int64_t trip, const Tensors&) { return trip < 3; };
  const auto body = [](int64_t, const Tensors& x) -> absl::StatusOr<LoopTrip> {
    STRAKE_ASSIGN_OR_RETURN(auto value, x[0].Read<float>());
    STRAKE_ASSIGN_OR_RETURN(Tensor twice, Number(2 * value.span()[0]));
    return LoopTrip{.carried = {twice}, .emitted = x};
  };
  STRAKE_ASSIGN_OR_RETURN(Tensor one, Number(1));
  STRAKE_ASSIGN_OR_RETURN(LoopResult result,
                          BuiltinBackend().While({one}, goes_on, body));
  STRAKE_ASSIGN_OR_RETURN(auto emitted, result.emitted[0].Read<float>());
  for (const float value : emitted.span()) std::cout << value << " ";  // 1 2 4
  return absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main() {
  const absl::Status status = strake::Run();
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}

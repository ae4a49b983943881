// Passes a layout through an interface that has room for one integer.
//
//   tools/bazel run //examples/basics:layout_manager

#include "strake/tensor/layout_manager.h"

#include <cstdint>
#include <iostream>

#include "absl/status/status.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

absl::Status Run() {
  LayoutManager manager;
  STRAKE_ASSIGN_OR_RETURN(Layout image, Layout::Parse("f32[1x3x8x8] nhwc"));
  STRAKE_ASSIGN_OR_RETURN(LayoutId id, manager.Intern(image));
  const uint64_t integer = id.ToInteger();

  if (const Layout* found = manager.Resolve(LayoutId::FromInteger(integer))) {
    std::cout << *found << "\n";  // f32[1x3x8x8] acdb
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main() {
  const absl::Status status = strake::Run();
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}

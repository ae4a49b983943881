// Sizes a tile of weights from a chip's description.
//
//   tools/bazel run //examples/basics:platform

#include <cstdint>
#include <iostream>
#include <optional>

#include "absl/status/status.h"
#include "strake/platform/dtype.h"
#include "strake/platform/platform_catalog.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

absl::Status Run() {
  STRAKE_ASSIGN_OR_RETURN(auto catalog,
                          PlatformCatalog::Load("examples/platform"));
  STRAKE_ASSIGN_OR_RETURN(PlatformInfo chip, catalog.Find("Kestrel2"));

  const std::optional<int64_t> l1_bytes = chip.spec().ai_core.l1_bytes;
  const std::optional<MatrixBlock> block = chip.MatrixBlockFor(DType::kS8);
  if (!l1_bytes || !block) return absl::NotFoundError("sizes are not stated");
  std::cout << *l1_bytes / (block->k * block->n) << " blocks of s8 fit L1\n";
  return absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main() {
  const absl::Status status = strake::Run();
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}

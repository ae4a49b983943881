#include "strake/tensor/internal/quant/kernels.h"

#include <span>
#include <vector>

#include "strake/tensor/internal/copy/kernels.h"

namespace strake::quant_internal {

std::span<const Kernels> SupportedKernels() {
  static const auto& kTable = *[] {
    auto* const table = new std::vector<Kernels>;
    for (const auto& engine : copy_internal::SupportedKernels()) {
      Kernels& kernels = table->emplace_back(Kernels{engine.target});
      AddDecodeKernels(engine.highway_target, kernels);
      AddEncodeKernels(engine.highway_target, kernels);
    }
    return table;
  }();
  return kTable;
}

}  // namespace strake::quant_internal

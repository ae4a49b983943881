#include "strake/tensor/internal/quant/kernels.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/targets.h"
// clang-format on
#include "strake/tensor/internal/copy/kernels.h"

namespace strake::quant_internal {

std::span<const Kernels> SupportedKernels() {
  constexpr int64_t kBuiltTargets = HWY_TARGETS;
  const auto engines = copy_internal::SupportedKernels();
  static const auto kTable = [&] {
    std::array<Kernels, std::popcount(uint64_t{kBuiltTargets})> table = {};
    for (size_t i = 0; i < engines.size(); ++i) {
      int64_t target = 1;
      while (engines[i].target != hwy::TargetName(target)) target <<= 1;
      table[i].target = engines[i].target;
      AddDecodeKernels(target, table[i]);
      AddEncodeKernels(target, table[i]);
    }
    return table;
  }();
  return {kTable.data(), engines.size()};
}

}  // namespace strake::quant_internal

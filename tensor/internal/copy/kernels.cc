#include "strake/tensor/internal/copy/kernels.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/cache_control.h"
#include "hwy/targets.h"
// clang-format on

namespace strake::copy_internal {
namespace {

constexpr int64_t kBuiltTargets = HWY_TARGETS;

struct KernelTable {
  std::array<Kernels, std::popcount(uint64_t{kBuiltTargets})> entries;
  size_t size;
};

KernelTable MakeTable() {
  KernelTable table = {};
  // Highway gives better targets lower bits.
  for (int64_t targets =
           (hwy::SupportedTargets() & kBuiltTargets) | HWY_STATIC_TARGET;
       targets != 0; targets &= targets - 1) {
    const int64_t target = targets & -targets;
    Kernels& kernels = table.entries[table.size++];
    kernels.target = hwy::TargetName(target);
    AddMoveKernels(target, kernels);
    AddNumberKernels(target, kernels);
  }
  return table;
}

}  // namespace

std::span<const Kernels> SupportedKernels() {
  // A constant of the machine. Asking the processor takes microseconds in a VM.
  static const KernelTable kTable = MakeTable();
  return {kTable.entries.data(), kTable.size};
}

void FinishStreaming() { hwy::FlushStream(); }

}  // namespace strake::copy_internal

#include "strake/tensor/internal/copy/kernels.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#define STRAKE_SIMD_WITH_AVX512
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
  const auto targets = static_cast<uint64_t>(
      (hwy::SupportedTargets() & kBuiltTargets) | HWY_STATIC_TARGET);
  table.size = std::popcount(targets);
  // Highway gives better targets lower bits. Each starts from the kernels of
  // the one below it, and replaces those that it does better.
  Kernels kernels = {};
  for (uint64_t left = targets; left != 0; left -= std::bit_floor(left)) {
    kernels.highway_target = static_cast<int64_t>(std::bit_floor(left));
    kernels.target = hwy::TargetName(kernels.highway_target);
    AddMoveKernels(kernels.highway_target, kernels);
    AddNumberKernels(kernels.highway_target, kernels);
    table.entries[std::popcount(left) - 1] = kernels;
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

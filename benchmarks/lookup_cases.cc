#include "strake/benchmarks/lookup_cases.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <random>
#include <vector>

namespace strake {

std::vector<uint32_t> RandomOrder(int count) {
  std::vector<uint32_t> order(std::bit_ceil(std::max(1U << 16, 2U * count)));
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
  std::mt19937 random(1);
  for (uint32_t& index : order) index = random() % count;
  return order;
}

}  // namespace strake

#include "strake/runtime/internal/kernel_name.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "gtest/gtest.h"

namespace strake::registry_internal {
namespace {

TEST(KernelNameTest, EveryByteAndTheLengthCount) {
  std::unordered_set<size_t> hashes;
  for (size_t size = 0; size <= 160; ++size) {
    // Exactly sized, so that a sanitizer sees a read past the end.
    const std::vector<char> bytes(size, 'k');
    const std::string_view name(bytes.data(), size);
    std::string other(name);
    ASSERT_TRUE(SameName(name, other));
    ASSERT_FALSE(SameName(name, other + 'k'));
    ASSERT_EQ(HashName(name), HashName(other));
    ASSERT_TRUE(hashes.insert(HashName(name)).second);
    for (char& byte : other) {
      byte = 'j';
      ASSERT_FALSE(SameName(name, other)) << other;
      ASSERT_TRUE(hashes.insert(HashName(other)).second) << other;
      byte = 'k';
    }
  }
}

TEST(KernelNameTest, NumberedNamesSpreadEvenly) {
  constexpr int kBuckets = 256;
  constexpr int kMean = 100;
  for (const size_t position : {0, 13, 30, 59}) {
    // KernelIndex uses the low six bits and those above them separately.
    for (const int shift : {0, 6, 14}) {
      std::vector<int> counts(kBuckets);
      for (int i = 0; i < kBuckets * kMean; ++i) {
        const std::string name =
            std::string(59, 'k').insert(position, std::to_string(100000 + i));
        ++counts[(HashName(name) >> shift) % kBuckets];
      }
      // Five standard deviations.
      EXPECT_LT(*std::max_element(counts.begin(), counts.end()), kMean + 50);
      EXPECT_GT(*std::min_element(counts.begin(), counts.end()), kMean - 50);
    }
  }
}

// All the digits fall into one of the two sums.
TEST(KernelNameTest, ScatteredDigitsDoNotCollide) {
  std::unordered_set<size_t> hashes;
  std::string name(128, 'k');
  for (int i = 0; i < 10000; ++i) {
    for (int digit = 0, rest = i; digit < 4; ++digit, rest /= 10) {
      name[16 * digit] = static_cast<char>('0' + rest % 10);
    }
    hashes.insert(HashName(name));
  }
  EXPECT_EQ(hashes.size(), 10000U);
}

}  // namespace
}  // namespace strake::registry_internal

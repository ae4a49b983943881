#include "strake/runtime/internal/kernel_index.h"

#include <random>
#include <set>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "strake/runtime/internal/kernel_entry.h"

namespace strake::registry_internal {
namespace {

TEST(KernelIndexTest, AgreesWithAPlainSetAsItGrowsAndShrinks) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
  std::mt19937 random(1);
  std::vector<const KernelEntry*> entries;
  entries.reserve(300);
  for (int i = 0; i < 300; ++i) {
    const std::string name = std::string(i % 150, 'k') + std::to_string(i);
    entries.push_back(KernelEntry::Create(nullptr, name, {}));
  }

  KernelIndex index;
  std::set<const KernelEntry*> model;
  for (const unsigned percent_present : {3, 90, 0, 10, 50, 0}) {
    for (int step = 0; step < 2000; ++step) {
      const KernelEntry* entry = entries[random() % entries.size()];
      if (random() % 100 < percent_present) {
        if (model.insert(entry).second) index.Insert(entry);
      } else if (model.erase(entry) > 0) {
        index.Erase(entry);
        for (const KernelEntry* other : entries) {
          ASSERT_EQ(index.Find(other->name),
                    model.contains(other) ? other : nullptr);
        }
      }
    }
    const std::vector<const KernelEntry*> listed = index.Entries();
    EXPECT_EQ(listed.size(), model.size());
    EXPECT_TRUE(std::set(listed.begin(), listed.end()) == model);
  }
  for (const KernelEntry* entry : entries) KernelEntry::Destroy(entry);
}

}  // namespace
}  // namespace strake::registry_internal

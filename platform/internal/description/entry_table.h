// The generic view: sections and entries in the file's order, found by name in
// constant time.

#ifndef STRAKE_PLATFORM_INTERNAL_DESCRIPTION_ENTRY_TABLE_H_
#define STRAKE_PLATFORM_INTERNAL_DESCRIPTION_ENTRY_TABLE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "strake/platform/internal/description/schema.h"
#include "strake/platform/platform_text.h"

namespace strake::platform_internal {

// A fingerprint of what a value says, however it is written. Nothing if the
// value is not stated.
using Meaning = std::optional<uint64_t>;

// Sections go by their number in sections(). Names match in any letter case,
// and two spellings of a field or of a matrix block's type are one key.
class EntryTable {
 public:
  // Valid until the table next changes.
  struct Found {
    const PlatformEntry* entry = nullptr;  // Null if there is no such key.
    Meaning meaning;
  };

  // Returns the section's number, adding it if it is new.
  int OpenSection(std::string_view name, int line);

  // Adds the entry, or fills in one whose value is empty. If its key is stated
  // already, changes nothing and returns that earlier entry.
  std::optional<Found> Add(int section, PlatformEntry entry, Meaning meaning);

  std::span<const PlatformSection> sections() const { return sections_; }
  const SectionSchema& schema(int section) const { return *schemas_[section]; }

  std::optional<int> FindSection(std::string_view name) const;
  Found Find(int section, std::string_view key) const;
  Found Find(std::string_view section, std::string_view key) const;

  // Of the stated entries, in whatever order they came.
  uint64_t fingerprint() const;

 private:
  using Key = std::pair<int, std::string>;
  struct Slot {
    int position;  // In its section's entries.
    Meaning meaning;
  };

  Key KeyOf(int section, std::string_view key) const;

  std::vector<PlatformSection> sections_;
  std::vector<const SectionSchema*> schemas_;
  std::vector<uint64_t> name_fingerprints_;
  // Abseil's own tables cannot be destroyed once they have failed to grow.
  std::unordered_map<std::string, int, absl::Hash<std::string>>
      section_numbers_;
  std::unordered_map<Key, Slot, absl::Hash<Key>> slots_;

  // A sum ignores order with no need to sort.
  uint64_t sum_of_fingerprints_ = 0;
};

}  // namespace strake::platform_internal

#endif  // STRAKE_PLATFORM_INTERNAL_DESCRIPTION_ENTRY_TABLE_H_

#include "strake/platform/internal/description/entry_table.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/internal/description/schema.h"
#include "strake/platform/internal/description/type_names.h"
#include "strake/platform/platform_text.h"

namespace strake::platform_internal {

int EntryTable::OpenSection(std::string_view name, int line) {
  const auto [numbered, is_new] = section_numbers_.try_emplace(
      absl::AsciiStrToLower(name), static_cast<int>(sections_.size()));
  if (is_new) {
    const SectionSchema& schema = SchemaOf(name);
    sections_.push_back(
        {.name = std::string(name),
         .line = line,
         .is_intrinsic_map =
             schema.content == SectionSchema::Content::kIntrinsics});
    schemas_.push_back(&schema);
    name_fingerprints_.push_back(Fingerprint(numbered->first));
  }
  return numbered->second;
}

std::optional<EntryTable::Found> EntryTable::Add(int section,
                                                 PlatformEntry entry,
                                                 Meaning meaning) {
  std::vector<PlatformEntry>& entries = sections_[section].entries;
  const auto [keyed, is_new] =
      slots_.try_emplace(KeyOf(section, entry.key),
                         Slot{.position = static_cast<int>(entries.size())});
  Slot& slot = keyed->second;
  if (slot.meaning) return Found{&entries[slot.position], slot.meaning};

  if (is_new) {
    entries.push_back(std::move(entry));
  } else if (meaning) {
    entries[slot.position].value = std::move(entry.value);
    entries[slot.position].line = entry.line;
  }
  if (meaning) {
    slot.meaning = meaning;
    sum_of_fingerprints_ +=
        Fingerprinter()
            .AddInteger(static_cast<int64_t>(name_fingerprints_[section]))
            .AddText(keyed->first.second)
            .AddInteger(static_cast<int64_t>(*meaning))
            .Finish();
  }
  return std::nullopt;
}

std::optional<int> EntryTable::FindSection(std::string_view name) const {
  const auto numbered = section_numbers_.find(absl::AsciiStrToLower(name));
  if (numbered == section_numbers_.end()) return std::nullopt;
  return numbered->second;
}

EntryTable::Found EntryTable::Find(int section, std::string_view key) const {
  const auto keyed = slots_.find(KeyOf(section, key));
  if (keyed == slots_.end()) return {};
  const Slot& slot = keyed->second;
  return {&sections_[section].entries[slot.position], slot.meaning};
}

EntryTable::Found EntryTable::Find(std::string_view section,
                                   std::string_view key) const {
  const std::optional<int> number = FindSection(section);
  return number ? Find(*number, key) : Found{};
}

uint64_t EntryTable::fingerprint() const {
  return Fingerprinter()
      .AddText("platform")
      .AddInteger(static_cast<int64_t>(sum_of_fingerprints_))
      .Finish();
}

EntryTable::Key EntryTable::KeyOf(int section, std::string_view key) const {
  if (schema(section).content == SectionSchema::Content::kMatrixBlocks) {
    if (const std::optional<DType> dtype = DTypeOfBlockKey(key)) {
      return {section, absl::StrCat("dt_", *dtype)};
    }
  }
  const Field* field = schema(section).FindField(key);
  return {section, absl::AsciiStrToLower(field != nullptr ? field->key : key)};
}

}  // namespace strake::platform_internal

#include "strake/platform/internal/description/slips.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/platform/internal/description/entry_table.h"
#include "strake/platform/internal/description/near_names.h"
#include "strake/platform/internal/description/problem_log.h"
#include "strake/platform/internal/description/schema.h"
#include "strake/platform/internal/description/type_names.h"
#include "strake/platform/internal/description/values.h"
#include "strake/platform/platform_text.h"

namespace strake::platform_internal {
namespace {

using Names = std::vector<std::string_view>;

// Whether the two could be members of one series, as `l2_size` and `l3_size`.
bool DifferOnlyInDigits(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) {
    return absl::ascii_tolower(x) == absl::ascii_tolower(y) ||
           (absl::ascii_isdigit(x) && absl::ascii_isdigit(y));
  });
}

// The shorter the name, the more honest neighbours it has: vendors' `bt_size`
// is two edits from `ub_size`, and `Cost` is one from `Host`.
std::optional<std::string_view> Nearest(std::string_view name,
                                        const Names& known) {
  if (name.size() < 5) return std::nullopt;
  const Names near = NearNames(name, known, name.size() < 9 ? 1 : 2);
  if (near.empty() || DifferOnlyInDigits(name, near.front())) {
    return std::nullopt;
  }
  return near.front();
}

Names KeysOf(const SectionSchema& schema) {
  if (schema.content == SectionSchema::Content::kMatrixBlocks) {
    return {CustomaryBlockKeys().begin(), CustomaryBlockKeys().end()};
  }
  Names keys;
  for (const Field& field : schema.fields) {
    keys.push_back(field.key);
    if (!field.other_key.empty()) keys.push_back(field.other_key);
  }
  return keys;
}

// Nobody types the host's keys, so they belong nowhere.
Names SectionsThatHave(std::string_view key) {
  Names sections;
  for (const SectionSchema& schema : KnownSections()) {
    if (schema.name != kHostSection && schema.FindField(key) != nullptr) {
      sections.push_back(schema.name);
    }
  }
  return sections;
}

std::string BelongsIn(const Names& sections) {
  return absl::StrCat("it belongs in [", absl::StrJoin(sections, "] or ["),
                      "]");
}

// What to say of a key that a known section lacks. Empty if it may well be new.
std::string AdviceOn(std::string_view key, const SectionSchema& schema,
                     const Names& known) {
  if (const Names homes = SectionsThatHave(key); !homes.empty()) {
    return BelongsIn(homes);
  }
  if (const std::optional<std::string_view> nearest = Nearest(key, known)) {
    return absl::StrCat("did you mean ", *nearest, "?");
  }
  if (schema.content == SectionSchema::Content::kMatrixBlocks) {
    return "no type will use it, expected Default or a key such as DT_FLOAT16";
  }
  return "";
}

void CheckKnownSection(const PlatformSection& section,
                       const SectionSchema& schema, ProblemLog& log) {
  const Names known = KeysOf(schema);
  const bool holds_blocks =
      schema.content == SectionSchema::Content::kMatrixBlocks;
  for (const PlatformEntry& entry : section.entries) {
    if (log.is_full_of_warnings()) return;
    const bool is_known =
        std::any_of(known.begin(), known.end(), [&](std::string_view key) {
          return absl::EqualsIgnoreCase(key, entry.key);
        });
    if (is_known || (holds_blocks && DTypeOfBlockKey(entry.key))) continue;
    if (const std::string advice = AdviceOn(entry.key, schema, known);
        !advice.empty()) {
      log.Warning(entry.line, entry.key,
                  absl::StrCat("unknown key in [", schema.name, "]; ", advice));
    }
  }
}

// Whether any chip's description might have this key, whoever wrote it.
bool IsEverydayKey(std::string_view key) {
  constexpr std::string_view kBeginnings[] = {
      "core_", "ddr_", "l1_size", "l2_", "memory_", "vector_reg_"};
  return std::ranges::any_of(kBeginnings, [key](std::string_view beginning) {
    return absl::StartsWithIgnoreCase(key, beginning);
  });
}

// A vendor's own section may reuse a known key, so that is a slip only if the
// key is peculiar to this format and its field is left unstated.
void CheckOwnSection(const PlatformSection& section, const EntryTable& entries,
                     ProblemLog& log) {
  for (const PlatformEntry& entry : section.entries) {
    if (log.is_full_of_warnings()) return;
    if (IsEverydayKey(entry.key)) continue;
    const Names homes = SectionsThatHave(entry.key);
    const bool is_accounted_for =
        std::any_of(homes.begin(), homes.end(), [&](std::string_view home) {
          return entries.Find(home, entry.key).meaning.has_value();
        });
    if (homes.empty() || is_accounted_for) continue;
    log.Warning(entry.line, entry.key,
                absl::StrCat("known key in the unknown section [",
                             Excerpt(section.name), "]; ", BelongsIn(homes)));
  }
}

// `[NPUCache]` is no slip for `[CPUCache]` if it has only keys of its own.
bool CouldBe(const PlatformSection& section, const SectionSchema& schema) {
  return section.entries.empty() || schema.fields.empty() ||
         std::ranges::any_of(section.entries, [&](const PlatformEntry& entry) {
           return schema.FindField(entry.key) != nullptr;
         });
}

void CheckIntrinsics(const PlatformSection& section, const EntryTable& entries,
                     ProblemLog& log) {
  const int number = *entries.FindSection(section.name);
  for (const PlatformEntry& entry : section.entries) {
    if (log.is_full_of_warnings()) return;
    const EntryTable::Found prefixed =
        entries.Find(number, absl::StrCat(kIntrinsicPrefix, entry.key));
    if (prefixed.meaning &&
        prefixed.meaning != entries.Find(number, entry.key).meaning) {
      log.Warning(
          entry.line, entry.key,
          absl::StrCat("differs from ", Excerpt(prefixed.entry->key),
                       " on line ", prefixed.entry->line, ", which is used"));
    }
  }
}

}  // namespace

void WarnOfSlips(const EntryTable& entries, ProblemLog& log) {
  Names known;
  for (const SectionSchema& schema : KnownSections()) {
    known.push_back(schema.name);
  }
  for (const PlatformSection& section : entries.sections()) {
    if (log.is_full_of_warnings()) return;
    const SectionSchema& schema = SchemaOf(section.name);
    if (section.is_intrinsic_map) {
      CheckIntrinsics(section, entries, log);
    } else if (!schema.name.empty()) {
      CheckKnownSection(section, schema, log);
    } else if (const auto nearest = Nearest(section.name, known);
               nearest && CouldBe(section, SchemaOf(*nearest))) {
      log.Warning(section.line, "",
                  absl::StrCat("unknown section [", Excerpt(section.name),
                               "]; did you mean [", *nearest, "]?"));
    } else {
      CheckOwnSection(section, entries, log);
    }
  }
}

}  // namespace strake::platform_internal

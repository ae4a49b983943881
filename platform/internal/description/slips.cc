#include "strake/platform/internal/description/slips.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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

// Short names get one edit only: vendors' `bt_size` is two from `ub_size`.
std::optional<std::string_view> Nearest(std::string_view name,
                                        const Names& known) {
  const Names near = NearNames(name, known, name.size() < 9 ? 1 : 2);
  if (near.empty()) return std::nullopt;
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

Names SectionsThatHave(std::string_view key) {
  Names sections;
  for (const SectionSchema& schema : KnownSections()) {
    if (schema.FindField(key) != nullptr) sections.push_back(schema.name);
  }
  return sections;
}

void CheckKeys(const PlatformSection& section, const SectionSchema& schema,
               ProblemLog& log) {
  const Names known = KeysOf(schema);
  for (const PlatformEntry& entry : section.entries) {
    const bool is_known =
        std::any_of(known.begin(), known.end(), [&](std::string_view key) {
          return absl::EqualsIgnoreCase(key, entry.key);
        });
    if (is_known || DTypeOfBlockKey(entry.key)) continue;
    if (const Names homes = SectionsThatHave(entry.key); !homes.empty()) {
      log.Warning(
          entry.line, entry.key,
          absl::StrCat("unknown key in [", schema.name, "]; it belongs in [",
                       absl::StrJoin(homes, "] or ["), "]"));
    } else if (const auto nearest = Nearest(entry.key, known)) {
      log.Warning(entry.line, entry.key,
                  absl::StrCat("unknown key in [", schema.name,
                               "]; did you mean ", *nearest, "?"));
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
    if (section.is_intrinsic_map) continue;
    const SectionSchema& schema = SchemaOf(section.name);
    if (!schema.name.empty()) {
      CheckKeys(section, schema, log);
    } else if (const auto nearest = Nearest(section.name, known)) {
      log.Warning(section.line, "",
                  absl::StrCat("unknown section [", Excerpt(section.name),
                               "]; did you mean [", *nearest, "]?"));
    }
  }
}

}  // namespace strake::platform_internal

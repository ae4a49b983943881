#include "strake/tools/cli/platform_report.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/internal/description/field_value.h"
#include "strake/platform/internal/description/schema.h"
#include "strake/platform/internal/description/values.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/platform_info.h"

namespace strake::cli {
namespace {

using platform_internal::Kind;
using platform_internal::SchemaOf;
using platform_internal::SectionSchema;
using platform_internal::SplitList;
using platform_internal::Value;

using Row = std::vector<std::string>;

// A longer cell pushes its own row out of line, and not the whole table.
constexpr size_t kMaxColumnWidth = 48;

std::string FormatTable(const std::vector<Row>& rows, std::string_view indent) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(row.size());
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(row[i].size(), kMaxColumnWidth));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    text += indent;
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      text += Printable(row[i]);
      text.append(widths[i] - std::min(widths[i], row[i].size()) + 2, ' ');
    }
    absl::StrAppend(&text, Printable(row.back()), "\n");
  }
  return text;
}

std::string FormatSection(std::string_view name, const std::vector<Row>& rows) {
  return absl::StrCat("\n[", Printable(name), "]\n", FormatTable(rows, "  "));
}

bool HoldsIntrinsics(const SectionSchema& schema) {
  return schema.content == SectionSchema::Content::kIntrinsics;
}

// `text` is as PlatformInfo::GetText gives it.
std::string FormatValue(const SectionSchema& schema, std::string_view key,
                        std::optional<std::string_view> text) {
  if (!text) return "not stated";
  const std::optional<Kind> kind = schema.KindOf(key);
  if (HoldsIntrinsics(schema) || kind == Kind::kWords) {
    const std::vector<std::string_view> items = SplitList(*text).items;
    return items.empty() ? "no items" : absl::StrJoin(items, ", ");
  }
  if (!kind) return std::string(*text);
  const Value value = *ParseValue(*kind, *text);
  std::string shown = DisplayText(*kind, value);
  // A size with a prefix may have been rounded.
  if (kind == Kind::kBytes && std::get<int64_t>(value) >= 1024) {
    absl::StrAppend(&shown, " (", std::get<int64_t>(value), ")");
  }
  return shown;
}

// The items of `list` that `other` lacks, each after `sign`.
void AppendMissing(std::string_view list, std::string_view other,
                   std::string_view sign, std::vector<std::string>& changes) {
  const std::vector<std::string_view> others = SplitList(other).items;
  std::set<std::string_view> seen(others.begin(), others.end());
  for (const std::string_view item : SplitList(list).items) {
    if (seen.insert(item).second) changes.push_back(absl::StrCat(sign, item));
  }
}

std::string FormatChange(const PlatformInfo::Difference& difference) {
  const auto& [section, key, before, after] = difference;
  const SectionSchema& schema = SchemaOf(section);
  if (HoldsIntrinsics(schema) && before && after) {
    std::vector<std::string> changes;
    AppendMissing(*before, *after, "-", changes);
    AppendMissing(*after, *before, "+", changes);
    return absl::StrJoin(changes, " ");
  }
  return absl::StrCat(FormatValue(schema, key, before), " -> ",
                      FormatValue(schema, key, after));
}

std::string CountCell(std::optional<int64_t> count) {
  return count ? absl::StrCat(*count) : "-";
}

std::string SizeCell(std::optional<int64_t> bytes) {
  return bytes ? FormatByteSize(*bytes) : "-";
}

}  // namespace

std::string FormatPlatform(const PlatformInfo& platform) {
  std::string text =
      absl::StrCat(Printable(platform.name()), ", fingerprint ",
                   FingerprintToHex(platform.fingerprint()), "\n");
  for (const PlatformSection& section : platform.sections()) {
    const SectionSchema& schema = SchemaOf(section.name);
    std::vector<Row> rows;
    for (const PlatformEntry& entry : section.entries) {
      std::optional<std::string_view> value;
      if (section.is_intrinsic_map || !entry.value.empty()) value = entry.value;
      rows.push_back({entry.key, FormatValue(schema, entry.key, value)});
    }
    text += FormatSection(section.name, rows);
  }
  return text;
}

std::string FormatPlatformList(std::span<const PlatformInfo> platforms) {
  std::vector<Row> rows = {
      {"Name", "Family", "AI cores", "Vector cores", "L2", "Memory", "File"}};
  for (const PlatformInfo& platform : platforms) {
    const PlatformSpec::Soc& soc = platform.spec().soc;
    const std::string& family = platform.spec().version.family;
    rows.push_back({platform.name(), family.empty() ? "-" : family,
                    CountCell(soc.ai_core_count ? soc.ai_core_count
                                                : platform.spec().core_count),
                    CountCell(soc.vector_core_count), SizeCell(soc.l2_bytes),
                    SizeCell(soc.memory_bytes),
                    std::filesystem::path(platform.file()).filename()});
  }
  return FormatTable(rows, "");
}

std::string FormatPlatformDiff(const PlatformInfo& a, const PlatformInfo& b) {
  const std::vector<PlatformInfo::Difference> differences = a.Diff(b);
  if (differences.empty()) return "no differences\n";

  std::vector<std::string_view> sections;
  std::map<std::string, std::vector<Row>> rows_by_section;  // In lower case.
  std::vector<Row>* rows = nullptr;
  const char* current_section = nullptr;
  for (const PlatformInfo::Difference& difference : differences) {
    // Once for each run of entries, since a section's name may be very long.
    if (difference.section.data() != current_section) {
      current_section = difference.section.data();
      rows = &rows_by_section[absl::AsciiStrToLower(difference.section)];
      if (rows->empty()) sections.push_back(difference.section);
    }
    rows->push_back({std::string(difference.key), FormatChange(difference)});
  }
  std::string text =
      absl::StrCat(Printable(a.file()), " -> ", Printable(b.file()), "\n");
  for (const std::string_view section : sections) {
    text +=
        FormatSection(section, rows_by_section[absl::AsciiStrToLower(section)]);
  }
  return text;
}

}  // namespace strake::cli

// Loading, writing and comparing. The questions that callers ask of a
// description are in platform_info_queries.cc.

#include "strake/platform/platform_info.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/internal/description/entry_table.h"
#include "strake/platform/internal/description/parser.h"
#include "strake/platform/internal/description/problem_log.h"
#include "strake/platform/internal/description/slips.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

using platform_internal::Description;
using platform_internal::EntryTable;
using platform_internal::ParseDescription;
using platform_internal::ProblemLog;

std::optional<PlatformProblem> CheckSize(std::string_view text,
                                         std::string_view file) {
  if (std::ssize(text) <= PlatformInfo::kMaxTextBytes) return std::nullopt;
  return PlatformProblem{
      .file = std::string(file),
      .message = absl::StrCat("found ", text.size(),
                              " bytes, expected at most the limit of ",
                              FormatByteSize(PlatformInfo::kMaxTextBytes))};
}

absl::Status FirstError(const ProblemLog& log) {
  const int others = log.error_count() - 1;
  std::string message = log.first_error().ToString();
  if (log.is_full_of_errors()) {
    absl::StrAppend(&message, " (and at least ", ProblemLog::kMaxPerSeverity,
                    " more errors)");
  } else if (others > 0) {
    absl::StrAppend(&message, " (and ", others,
                    others == 1 ? " more error)" : " more errors)");
  }
  return absl::InvalidArgumentError(message);
}

// Calls `visit(section, entry, counterpart)` for each stated entry of `ours`
// that `theirs` does not match. The counterpart is null if they do not state
// it.
template <typename Visit>
void ForEachUnmatched(const EntryTable& ours, const EntryTable& theirs,
                      const Visit& visit) {
  for (int number = 0; number < std::ssize(ours.sections()); ++number) {
    const PlatformSection& section = ours.sections()[number];
    const std::optional<int> their_number = theirs.FindSection(section.name);
    for (const PlatformEntry& entry : section.entries) {
      const EntryTable::Found mine = ours.Find(number, entry.key);
      const EntryTable::Found other =
          their_number ? theirs.Find(*their_number, entry.key)
                       : EntryTable::Found{};
      if (mine.meaning && mine.meaning != other.meaning) {
        visit(section, entry, other.meaning ? other.entry : nullptr);
      }
    }
  }
}

}  // namespace

PlatformInfo::PlatformInfo(std::shared_ptr<const Description> description)
    : description_(std::move(description)) {}

absl::StatusOr<PlatformInfo> PlatformInfo::Parse(std::string_view text,
                                                 std::string_view file) {
  if (const std::optional<PlatformProblem> problem = CheckSize(text, file)) {
    return absl::ResourceExhaustedError(problem->ToString());
  }
  ProblemLog log(file);
  auto description = std::make_shared<Description>(ParseDescription(text, log));
  if (log.error_count() > 0) return FirstError(log);
  description->file = file;
  description->warnings = std::move(log).Finish();
  return PlatformInfo(std::move(description));
}

absl::StatusOr<PlatformInfo> PlatformInfo::Load(
    const std::filesystem::path& path) {
  STRAKE_ASSIGN_OR_RETURN(const std::string text,
                          ReadFile(path, kMaxTextBytes));
  return Parse(text, path.string());
}

std::vector<PlatformProblem> PlatformInfo::Check(std::string_view text,
                                                 std::string_view file) {
  if (const std::optional<PlatformProblem> problem = CheckSize(text, file)) {
    return {*problem};
  }
  ProblemLog log(file);
  platform_internal::WarnOfSlips(ParseDescription(text, log).entries, log);
  return std::move(log).Finish();
}

std::vector<PlatformProblem> PlatformInfo::CheckFile(
    const std::filesystem::path& path) {
  const absl::StatusOr<std::string> text = ReadFile(path, kMaxTextBytes);
  if (text.ok()) return Check(*text, path.string());
  const std::string_view cause =
      absl::StripPrefix(text.status().message(), path.string() + ": ");
  return {{.file = path.string(), .message = std::string(cause)}};
}

const std::string& PlatformInfo::file() const { return description_->file; }

std::span<const PlatformProblem> PlatformInfo::warnings() const {
  return description_->warnings;
}

const PlatformSpec& PlatformInfo::spec() const { return description_->spec; }

std::span<const PlatformSection> PlatformInfo::sections() const {
  return description_->entries.sections();
}

uint64_t PlatformInfo::fingerprint() const { return description_->fingerprint; }

std::string PlatformInfo::ToText() const {
  std::string text;
  for (const PlatformSection& section : sections()) {
    absl::StrAppend(&text, text.empty() ? "[" : "\n[", section.name, "]\n");
    int index = 0;
    for (const PlatformEntry& entry : section.entries) {
      if (section.is_intrinsic_map) {
        absl::StrAppend(&text, index++, "=", entry.key, "|",
                        entry.value.empty() ? "\"\"" : entry.value, "\n");
      } else {
        absl::StrAppend(&text, entry.key, "=", entry.value, "\n");
      }
    }
  }
  return text;
}

std::vector<PlatformInfo::Difference> PlatformInfo::Diff(
    const PlatformInfo& other) const {
  std::vector<Difference> differences;
  ForEachUnmatched(
      description_->entries, other.description_->entries,
      [&](const PlatformSection& section, const PlatformEntry& here,
          const PlatformEntry* there) {
        differences.push_back({section.name, here.key, here.value});
        if (there != nullptr) differences.back().there = there->value;
      });
  ForEachUnmatched(other.description_->entries, description_->entries,
                   [&](const PlatformSection& section,
                       const PlatformEntry& there, const PlatformEntry* here) {
                     if (here != nullptr) return;
                     differences.push_back(
                         {section.name, there.key, std::nullopt, there.value});
                   });
  return differences;
}

}  // namespace strake

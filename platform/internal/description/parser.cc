// One pass over the lines. Each value is reduced to a fingerprint of its
// meaning as it is read, so that comparing a repeated key with its first value
// costs the same however long that value is.

#include "strake/platform/internal/description/parser.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/internal/description/entry_table.h"
#include "strake/platform/internal/description/field_value.h"
#include "strake/platform/internal/description/line.h"
#include "strake/platform/internal/description/problem_log.h"
#include "strake/platform/internal/description/schema.h"
#include "strake/platform/internal/description/values.h"
#include "strake/platform/platform_spec.h"

namespace strake::platform_internal {
namespace {

// An unknown key may hold a list, so spaces round its commas mean nothing.
uint64_t MeaningOfText(std::string_view text) {
  if (text.find(',') == std::string_view::npos) return Fingerprint(text);
  return Fingerprint(absl::StrJoin(
      absl::StrSplit(text, ','), ",",
      [](std::string* out, std::string_view item) { *out += Trim(item); }));
}

// An intrinsic's items are a set, so order and repeats mean nothing.
uint64_t MeaningOfItems(const List& list) {
  std::vector<uint64_t> items;
  items.reserve(list.items.size());
  for (const std::string_view item : list.items) {
    items.push_back(Fingerprint(item));
  }
  std::sort(items.begin(), items.end());
  return std::accumulate(items.begin(), std::unique(items.begin(), items.end()),
                         uint64_t{0});
}

bool IsQuoted(std::string_view text) {
  return text.starts_with('"') || text.starts_with('\'');
}

// Such an item matches no query. A Chinese keyboard types the wide comma.
bool IsSeveralWords(std::string_view item) {
  return item.find_first_of(" \t;|") != std::string_view::npos ||
         absl::StrContains(item, "\uFF0C");
}

bool IsText(const Value& value) {
  return std::holds_alternative<std::string>(value) ||
         std::holds_alternative<std::vector<std::string>>(value);
}

class Parser {
 public:
  explicit Parser(ProblemLog& log) : log_(log) {}

  Description Parse(std::string_view text) && {
    while (!text.empty() && !log_.is_full_of_errors()) {
      ++line_number_;
      Line line = ConsumeLine(text);
      if (!line.error.empty()) {
        log_.Error(line_number_, "", std::move(line.error));
      }
      if (line.kind == Line::Kind::kSection) {
        section_ = result_.entries.OpenSection(line.name, line_number_);
      } else if (line.kind == Line::Kind::kEntry) {
        ReadEntry(line.name, line.value);
      }
    }
    if (result_.spec.version.soc.empty()) ReportMissingName();
    result_.fingerprint = result_.entries.fingerprint();
    return std::move(result_);
  }

 private:
  static constexpr int kNoSection = -1;

  void ReadEntry(std::string_view key, std::string_view text) {
    if (section_ == kNoSection) {
      log_.Error(line_number_, key,
                 "found an entry above the first section, expected a "
                 "[section] line before it");
      return;
    }
    const SectionSchema& schema = result_.entries.schema(section_);
    if (schema.content == SectionSchema::Content::kIntrinsics) {
      if (!text.empty()) ReadIntrinsic(key, text);
    } else if (text.empty()) {
      Add(key, text, std::nullopt);
    } else if (const std::optional<Kind> kind = schema.KindOf(key)) {
      ReadTyped(schema.FindField(key), *kind, key, text);
    } else {
      Add(key, text, MeaningOfText(text));
    }
  }

  // `field` is null for a matrix block.
  void ReadTyped(const Field* field, Kind kind, std::string_view key,
                 std::string_view text) {
    const std::optional<Value> value = ParseValue(kind, text);
    if (!value) {
      log_.Error(line_number_, key, FoundAndExpected(text, Expectation(kind)));
      return;
    }
    if (kind == Kind::kWords) {
      WarnOfItems(key, SplitList(text));
    } else {
      WarnOfQuotes(key, text);
    }
    const std::string canonical = CanonicalText(kind, *value);
    // Plugins parse this text themselves, and may know only decimal.
    if (!IsText(*value) && HasHexadecimalMark(text)) text = canonical;
    if (!Add(key, text, Fingerprint(canonical))) return;
    if (field != nullptr) {
      field->set(result_.spec, *value);
    } else {
      result_.spec.matrix_blocks.push_back(
          {std::string(key), std::get<MatrixBlock>(*value)});
    }
  }

  void ReadIntrinsic(std::string_view index, std::string_view text) {
    const size_t bar = text.find('|');
    if (bar == std::string_view::npos || bar == 0) {
      log_.Error(line_number_, index,
                 FoundAndExpected(text, "name|item,item,..."));
      return;
    }
    const std::string_view name = Trim(text.substr(0, bar));
    const List list = SplitList(Trim(text.substr(bar + 1)));
    WarnOfQuotes(index, text);
    WarnOfItems(name, list);
    Add(name, absl::StrJoin(list.items, ","), MeaningOfItems(list));
  }

  // Returns false if an earlier line has stated the key.
  bool Add(std::string_view key, std::string_view text, Meaning meaning) {
    const std::optional<EntryTable::Found> first = result_.entries.Add(
        section_, {std::string(key), std::string(text), line_number_}, meaning);
    if (first && meaning && meaning != first->meaning &&
        !log_.is_full_of_warnings()) {
      log_.Warning(line_number_, key,
                   absl::StrCat("'", Excerpt(text), "' on line ", line_number_,
                                " differs from '", Excerpt(first->entry->value),
                                "' on line ", first->entry->line,
                                "; the first is used"));
    }
    return !first;
  }

  // Other INI dialects drop quotes. Here they would become part of a name.
  void WarnOfQuotes(std::string_view key, std::string_view text) {
    if (IsQuoted(text) && !log_.is_full_of_warnings()) {
      log_.Warning(line_number_, key,
                   FoundAndExpected(text, "no quotes; they are kept as text"));
    }
  }

  void WarnOfItems(std::string_view key, const List& list) {
    if (log_.is_full_of_warnings()) return;
    if (const auto quoted = std::ranges::find_if(list.items, IsQuoted);
        quoted != list.items.end()) {
      WarnOfQuotes(key, *quoted);
    }
    if (const auto joined = std::ranges::find_if(list.items, IsSeveralWords);
        joined != list.items.end()) {
      log_.Warning(line_number_, key,
                   FoundAndExpected(*joined,
                                    "commas between items; this is "
                                    "kept as one"));
    }
    if (list.had_empty_item) {
      log_.Warning(line_number_, key, "dropped an empty item from the list");
    }
  }

  // Points at the empty key, or else its section, or else the file's end.
  void ReportMissingName() {
    const EntryTable& entries = result_.entries;
    int line = std::max(line_number_, 1);
    if (const std::optional<int> section =
            entries.FindSection(kVersionSection)) {
      const PlatformEntry* empty = entries.Find(*section, kSocNameKey).entry;
      line = empty != nullptr ? empty->line : entries.sections()[*section].line;
    }
    log_.Error(line, kSocNameKey,
               "found no value, expected the SoC's name in [version]");
  }

  ProblemLog& log_;
  Description result_;
  int line_number_ = 0;
  int section_ = kNoSection;
};

}  // namespace

Description ParseDescription(std::string_view text, ProblemLog& log) {
  // A program or a UTF-16 file gets one error, and not one for each line.
  if (const size_t nul = text.find('\0'); nul != std::string_view::npos) {
    const std::string_view before = text.substr(0, nul);
    const auto line = 1 + std::max(std::ranges::count(before, '\n'),
                                   std::ranges::count(before, '\r'));
    log.Error(static_cast<int>(line), "",
              "found a NUL byte, as in a binary or UTF-16 file; expected UTF-8 "
              "text");
    return {};
  }
  return Parser(log).Parse(text);
}

}  // namespace strake::platform_internal

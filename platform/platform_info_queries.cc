#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/description/entry_table.h"
#include "strake/platform/internal/description/parser.h"
#include "strake/platform/internal/description/schema.h"
#include "strake/platform/internal/description/type_names.h"
#include "strake/platform/internal/description/values.h"
#include "strake/platform/platform_info.h"

namespace strake {
namespace {

using platform_internal::Description;
using platform_internal::EntryTable;
using platform_internal::Excerpt;
using platform_internal::kIntrinsicPrefix;
using platform_internal::SplitList;

// An intrinsic has one answer, whether or not the file or the caller gives its
// prefix. The table keeps the two spellings apart, because fingerprints do.
EntryTable::Found FindEntry(const EntryTable& entries, std::string_view section,
                            std::string_view key) {
  const std::optional<int> number = entries.FindSection(section);
  if (!number) return {};
  if (entries.sections()[*number].is_intrinsic_map) {
    if (absl::StartsWithIgnoreCase(key, kIntrinsicPrefix)) {
      key.remove_prefix(kIntrinsicPrefix.size());
    }
    const EntryTable::Found prefixed =
        entries.Find(*number, absl::StrCat(kIntrinsicPrefix, key));
    if (prefixed.meaning) return prefixed;
  }
  return entries.Find(*number, key);
}

template <typename T>
absl::StatusOr<T> GetAs(const Description& description,
                        std::string_view section, std::string_view key,
                        std::optional<T> (*parse)(std::string_view),
                        std::string_view expected) {
  const EntryTable::Found found = FindEntry(description.entries, section, key);
  if (!found.meaning) {
    return absl::NotFoundError(absl::StrCat(description.file, ": ",
                                            Excerpt(key), " is not stated in [",
                                            Excerpt(section), "]"));
  }
  if (std::optional<T> value = parse(found.entry->value)) {
    return *std::move(value);
  }
  const PlatformProblem problem = {
      .file = description.file,
      .line = found.entry->line,
      .key = Excerpt(found.entry->key),
      .message =
          platform_internal::FoundAndExpected(found.entry->value, expected)};
  return absl::InvalidArgumentError(problem.ToString());
}

std::optional<bool> ParseBool(std::string_view text) {
  const std::optional<int64_t> number = platform_internal::ParseInteger(text);
  if (number == 0 || number == 1) return number == 1;
  const std::string word = absl::AsciiStrToLower(text);
  if (word == "yes" || word == "on") return true;
  if (word == "no" || word == "off") return false;
  return platform_internal::ParseTrueOrFalse(text);
}

std::optional<std::vector<std::string>> ParseList(std::string_view text) {
  const std::vector<std::string_view> items = SplitList(text).items;
  return std::vector<std::string>(items.begin(), items.end());
}

std::vector<std::string_view> ItemsOf(const PlatformInfo& platform,
                                      CoreType core,
                                      std::string_view intrinsic) {
  const std::string_view section = platform_internal::IntrinsicSectionOf(core);
  return SplitList(platform.GetText(section, intrinsic).value_or("")).items;
}

}  // namespace

std::optional<std::string_view> PlatformInfo::GetText(
    std::string_view section, std::string_view key) const {
  const EntryTable::Found found =
      FindEntry(description_->entries, section, key);
  if (!found.meaning) return std::nullopt;
  return found.entry->value;
}

absl::StatusOr<int64_t> PlatformInfo::GetInteger(std::string_view section,
                                                 std::string_view key) const {
  return GetAs(*description_, section, key, platform_internal::ParseInteger,
               "a whole number that fits 64 bits");
}

absl::StatusOr<double> PlatformInfo::GetReal(std::string_view section,
                                             std::string_view key) const {
  return GetAs(*description_, section, key, platform_internal::ParseReal,
               "a number such as 12.5, or a/b with a divisor that is not zero");
}

absl::StatusOr<bool> PlatformInfo::GetBool(std::string_view section,
                                           std::string_view key) const {
  return GetAs(*description_, section, key, ParseBool,
               "true, false, yes, no, on, off, 1 or 0");
}

absl::StatusOr<std::vector<std::string>> PlatformInfo::GetList(
    std::string_view section, std::string_view key) const {
  return GetAs(*description_, section, key, ParseList, "a list");
}

bool PlatformInfo::IntrinsicTakes(CoreType core, std::string_view intrinsic,
                                  DType dtype) const {
  const std::vector<std::string_view> items = ItemsOf(*this, core, intrinsic);
  return std::any_of(items.begin(), items.end(), [&](std::string_view item) {
    return platform_internal::ItemTakes(item, dtype);
  });
}

bool PlatformInfo::IntrinsicTakes(CoreType core, std::string_view intrinsic,
                                  std::string_view item) const {
  if (const absl::StatusOr<DType> dtype = ParseDType(item); dtype.ok()) {
    return IntrinsicTakes(core, intrinsic, *dtype);
  }
  const std::vector<std::string_view> items = ItemsOf(*this, core, intrinsic);
  return std::any_of(items.begin(), items.end(), [&](std::string_view listed) {
    return absl::EqualsIgnoreCase(listed, item);
  });
}

std::optional<MatrixBlock> PlatformInfo::MatrixBlockFor(DType dtype) const {
  std::optional<MatrixBlock> fallback;
  for (const auto& [type, block] : spec().matrix_blocks) {
    if (platform_internal::DTypeOfBlockKey(type) == dtype) return block;
    if (absl::EqualsIgnoreCase(type, platform_internal::kDefaultBlockKey)) {
      fallback = block;
    }
  }
  return fallback;
}

absl::StatusOr<CompileOptions> PlatformInfo::Resolve(
    CompileOptions options) const {
  const auto refuse = [this](const auto&... words) {
    return absl::InvalidArgumentError(
        absl::StrCat("compile options for ", Excerpt(name()), ": ", words...));
  };
  if (!options.soc.empty() && !absl::EqualsIgnoreCase(options.soc, name())) {
    return refuse("they name another SoC, '", Excerpt(options.soc), "'");
  }
  options.soc = name();

  const std::string_view type = CoreTypeName(options.core_type);
  const std::optional<int64_t> host_cores = spec().host.core_count;
  std::optional<int64_t> available;
  if (options.core_type == CoreType::kAiCore) {
    available = spec().soc.ai_core_count;
    if (!available) available = spec().core_count;
    if (!available) available = host_cores;
  } else if (options.core_type == CoreType::kVectorCore) {
    available = spec().soc.vector_core_count;
    if (!available && host_cores) available = 0;
  } else {
    return refuse("core type is ", type, ", expected AICore or VectorCore");
  }
  if (available == 0) return refuse("it has no core of type ", type);

  if (!options.core_count) {
    options.core_count = available;
  } else if (*options.core_count < 1 ||
             (available && *options.core_count > *available)) {
    return refuse("core count is ", *options.core_count, ", expected 1 ",
                  available ? absl::StrCat("to ", *available) : "or more",
                  " for type ", type);
  }
  return options;
}

}  // namespace strake

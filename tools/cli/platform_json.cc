// Objects are sorted by key: nlohmann's ordered_json scans on each insertion,
// which is quadratic in a section's size.

#include "strake/tools/cli/platform_json.h"

#include <iomanip>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "strake/platform/internal/description/field_value.h"
#include "strake/platform/internal/description/schema.h"
#include "strake/platform/internal/description/values.h"
#include "strake/platform/platform_info.h"

namespace strake::cli {
namespace {

using Json = nlohmann::json;
using platform_internal::Field;
using platform_internal::Kind;
using platform_internal::Value;

Json ToJson(const MatrixBlock& block) {
  return {{"m", block.m}, {"k", block.k}, {"n", block.n}};
}

Json FieldToJson(const Field& field, const PlatformSpec& spec) {
  const std::optional<Value> value = field.get(spec);
  if (!value) return nullptr;
  if (field.kind == Kind::kMemoryType || field.kind == Kind::kL2Type) {
    return DisplayText(field.kind, *value);
  }
  return std::visit(
      []<typename T>(const T& held) -> Json {
        if constexpr (std::is_same_v<T, MatrixBlock>) {
          return ToJson(held);
        } else {
          return held;
        }
      },
      *value);
}

// The names are ours and not the file's, so that a script can rely on them.
Json TypedView(const PlatformSpec& spec) {
  Json typed;
  for (const auto& section : platform_internal::KnownSections()) {
    for (const Field& field : section.fields) {
      Json* member = &typed;
      for (const std::string_view step : absl::StrSplit(field.member, '.')) {
        member = &(*member)[std::string(step)];
      }
      *member = FieldToJson(field, spec);
    }
  }
  Json& blocks = typed["matrix_blocks"] = Json::object();
  for (const auto& [type, block] : spec.matrix_blocks) {
    constexpr std::string_view kDefault = platform_internal::kDefaultBlockKey;
    blocks[absl::EqualsIgnoreCase(type, kDefault)
               ? std::string(kDefault)
               : absl::AsciiStrToUpper(type)] = ToJson(block);
  }
  return typed;
}

// A Json allocates in order to destroy its children, and so would abort once
// memory has run out. Emptied from the leaves up, it has none.
void EmptyFromTheLeaves(Json& json) {
  if (!json.is_structured()) return;
  for (Json& child : json) EmptyFromTheLeaves(child);
  json.clear();
}

}  // namespace

void WritePlatformJson(const PlatformInfo& platform, std::ostream& out) {
  Json json;
  const absl::Cleanup empty = [&] { EmptyFromTheLeaves(json); };
  json["name"] = platform.name();
  json["typed"] = TypedView(platform.spec());
  Json& sections = json["sections"] = Json::object();
  Json& intrinsics = json["intrinsics"] = Json::object();
  for (const PlatformSection& section : platform.sections()) {
    Json& group = section.is_intrinsic_map ? intrinsics : sections;
    Json& entries = group[section.name] = Json::object();
    for (const PlatformEntry& entry : section.entries) {
      if (section.is_intrinsic_map) {
        entries[entry.key] = platform_internal::SplitList(entry.value).items;
      } else if (!entry.value.empty()) {
        entries[entry.key] = entry.value;
      }
    }
  }
  // The parser has refused anything but UTF-8, so this cannot throw.
  out << std::setw(2) << json << "\n";
}

}  // namespace strake::cli

// The one table of known sections and typed fields. Parsing, printing and
// checking all read it, so a new field is a member of PlatformSpec and a row in
// schema.cc.

#ifndef STRAKE_PLATFORM_INTERNAL_DESCRIPTION_SCHEMA_H_
#define STRAKE_PLATFORM_INTERNAL_DESCRIPTION_SCHEMA_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "strake/platform/compile_options.h"
#include "strake/platform/internal/description/field_value.h"
#include "strake/platform/platform_spec.h"

namespace strake::platform_internal {

struct Field {
  std::string_view key;
  Kind kind;
  std::string_view member;  // Its path in PlatformSpec: "ai_core.ub.bytes".
  void (*set)(PlatformSpec&, const Value&);
  std::optional<Value> (*get)(const PlatformSpec&);
  std::string_view other_key;  // A second spelling of the same key, if any.
};

struct SectionSchema {
  enum class Content : uint8_t { kFields, kMatrixBlocks, kIntrinsics };

  std::string_view name;
  std::span<const Field> fields;
  Content content = Content::kFields;

  // Null for an unknown key, and for a matrix block: those have no fixed list.
  const Field* FindField(std::string_view key) const;

  // Nothing for a key that only the generic view has.
  std::optional<Kind> KindOf(std::string_view key) const;
};

inline constexpr std::string_view kVersionSection = "version";
inline constexpr std::string_view kHostSection = "Host";
inline constexpr std::string_view kSocNameKey = "SoC_version";
inline constexpr std::string_view kDefaultBlockKey = "Default";
inline constexpr std::string_view kTypedBlockPrefix = "DT_";
inline constexpr std::string_view kIntrinsicPrefix = "Intrinsic_";

std::span<const SectionSchema> KnownSections();

// For an unknown name, a schema with no name and no fields.
const SectionSchema& SchemaOf(std::string_view section);

std::string_view IntrinsicSectionOf(CoreType core);

}  // namespace strake::platform_internal

#endif  // STRAKE_PLATFORM_INTERNAL_DESCRIPTION_SCHEMA_H_

// The kinds of typed field, and how a value of each is read and shown.

#ifndef STRAKE_PLATFORM_INTERNAL_DESCRIPTION_FIELD_VALUE_H_
#define STRAKE_PLATFORM_INTERNAL_DESCRIPTION_FIELD_VALUE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "strake/platform/platform_spec.h"

namespace strake::platform_internal {

enum class Kind : uint8_t {
  kText,
  kName,  // Text whose letter case means nothing.
  kWords,
  kTrueOrFalse,
  kZeroOrOne,
  kMemoryType,
  kL2Type,
  kCount,
  kElements,
  kMegahertz,
  kBytes,
  kRate,
  kMatrixBlock,
};

// An enumeration travels as its number.
using Value = std::variant<std::string, std::vector<std::string>, bool, int64_t,
                           double, MatrixBlock>;

// Gives nothing unless `text` is what Expectation(kind) describes.
std::optional<Value> ParseValue(Kind kind, std::string_view text);
std::string_view Expectation(Kind kind);

// One text for all the ways of writing a value. It is what a tidy file has, so
// that typing a key which used to be generic leaves its fingerprint alone.
std::string CanonicalText(Kind kind, const Value& value);

// For people: "768 KiB", "1200 MHz", "HBM".
std::string DisplayText(Kind kind, const Value& value);

}  // namespace strake::platform_internal

#endif  // STRAKE_PLATFORM_INTERNAL_DESCRIPTION_FIELD_VALUE_H_

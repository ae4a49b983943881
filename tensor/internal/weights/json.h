// The JSON of weight files. It is read as a stream, so that a bad header is
// refused at its first fault and no tree of it is ever built.

#ifndef STRAKE_TENSOR_INTERNAL_WEIGHTS_JSON_H_
#define STRAKE_TENSOR_INTERNAL_WEIGHTS_JSON_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "strake/tensor/tensor_file_info.h"

namespace strake::weights_internal {

// A scalar, or the start of an object or array.
struct JsonItem {
  enum class Kind : uint8_t { kObject, kArray, kNull, kScalar };

  // The keys that lead here from the root; an array's items have an empty one.
  std::span<const std::string> path;
  Kind kind;
  MetadataValue scalar;

  // Null unless it is a scalar of this type.
  template <typename T>
  const T* As() const {
    return kind == Kind::kScalar ? std::get_if<T>(&scalar.value) : nullptr;
  }

  // An error that gives the path, what is there, and `wanted`.
  absl::Status Unexpected(std::string_view wanted) const;

  absl::Status Require(Kind wanted) const;
};

// Visits everything in the order of the text, until `visit` returns an error.
absl::Status WalkJson(std::string_view text,
                      absl::FunctionRef<absl::Status(const JsonItem&)> visit);

bool IsUtf8(std::string_view text);

// Bytes that are not UTF-8 become U+FFFD, and numbers that are not finite null.
std::string ToJson(std::string_view text);
std::string ToJson(const MetadataValue& value);

// A value for a message, which stays short however large the value is.
std::string Describe(const MetadataValue& value);

}  // namespace strake::weights_internal

#endif  // STRAKE_TENSOR_INTERNAL_WEIGHTS_JSON_H_

// Passing an absl::Status up to the caller.
//
//   STRAKE_ASSIGN_OR_RETURN(const Layout layout, Layout::Parse(text));
//   STRAKE_RETURN_IF_ERROR(WithContext(Check(layout), "the input"));

#ifndef STRAKE_PLATFORM_STATUS_MACROS_H_
#define STRAKE_PLATFORM_STATUS_MACROS_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"

// Returns `expression`, an absl::Status, unless it is OK.
#define STRAKE_RETURN_IF_ERROR(expression)                                \
  do {                                                                    \
    if (absl::Status strake_status = (expression); !strake_status.ok()) { \
      return strake_status;                                               \
    }                                                                     \
  } while (false)

// Moves the value of `expression`, an absl::StatusOr, into `target`, or returns
// its error. `target` may be a declaration.
#define STRAKE_ASSIGN_OR_RETURN(target, expression)                        \
  STRAKE_INTERNAL_ASSIGN_OR_RETURN_AS(STRAKE_INTERNAL_UNIQUE_NAME, target, \
                                      expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define STRAKE_INTERNAL_ASSIGN_OR_RETURN_AS(result, target, expression) \
  auto result = (expression);                                           \
  if (!result.ok()) return std::move(result).status();                  \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define STRAKE_INTERNAL_UNIQUE_NAME \
  STRAKE_INTERNAL_CONCAT(strake_result_, __LINE__)
#define STRAKE_INTERNAL_CONCAT(a, b) STRAKE_INTERNAL_CONCAT_EXPANDED(a, b)
#define STRAKE_INTERNAL_CONCAT_EXPANDED(a, b) a##b

namespace strake {

// `status` with "CONTEXT: " before its message. OK stays OK.
absl::Status WithContext(const absl::Status& status, std::string_view context);

}  // namespace strake

#endif  // STRAKE_PLATFORM_STATUS_MACROS_H_

// Assertions and matchers for absl::Status, for every test.

#ifndef STRAKE_PLATFORM_TESTING_STATUS_H_
#define STRAKE_PLATFORM_TESTING_STATUS_H_

#include <utility>

#include "absl/status/status_matchers.h"  // IWYU pragma: export
#include "gmock/gmock.h"                  // IWYU pragma: export
#include "gtest/gtest.h"                  // IWYU pragma: export
#include "strake/platform/status_macros.h"

// For an absl::Status or an absl::StatusOr.
#define STRAKE_EXPECT_OK(expression) \
  EXPECT_PRED_FORMAT1(::strake::CheckOk, ::strake::StatusOf(expression))
#define STRAKE_ASSERT_OK(expression) \
  ASSERT_PRED_FORMAT1(::strake::CheckOk, ::strake::StatusOf(expression))

// Moves the value of an absl::StatusOr into `target`, or ends the test.
#define STRAKE_ASSERT_OK_AND_ASSIGN(target, expression)               \
  STRAKE_ASSERT_OK_AND_ASSIGN_AS(STRAKE_INTERNAL_UNIQUE_NAME, target, \
                                 expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define STRAKE_ASSERT_OK_AND_ASSIGN_AS(result, target, expression) \
  auto result = (expression);                                      \
  STRAKE_ASSERT_OK(result);                                        \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

namespace strake {

inline absl::Status StatusOf(absl::Status status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

inline ::testing::AssertionResult CheckOk(const char* expression,
                                          const absl::Status& status) {
  if (status.ok()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << expression << " is " << status;
}

}  // namespace strake

#endif  // STRAKE_PLATFORM_TESTING_STATUS_H_

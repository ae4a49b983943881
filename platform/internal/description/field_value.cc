#include "strake/platform/internal/description/field_value.h"

#include <array>
#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/internal/description/values.h"
#include "strake/platform/platform_spec.h"

namespace strake::platform_internal {
namespace {

using Words = std::vector<std::string>;

constexpr int64_t kMaxCount = std::numeric_limits<uint32_t>::max();
constexpr int64_t kMaxBytes = std::numeric_limits<int64_t>::max();

std::optional<int64_t> ParseInRange(std::string_view text, int64_t min,
                                    int64_t max) {
  const std::optional<int64_t> value = ParseInteger(text);
  if (!value || *value < min || *value > max) return std::nullopt;
  return value;
}

std::optional<bool> ParseZeroOrOne(std::string_view text) {
  const std::optional<int64_t> value = ParseInRange(text, 0, 1);
  if (!value) return std::nullopt;
  return *value == 1;
}

std::optional<double> ParseRate(std::string_view text) {
  const std::optional<double> value = ParseReal(text);
  if (!value || *value < 0) return std::nullopt;
  return *value == 0 ? 0 : *value;  // Never minus zero.
}

std::optional<MatrixBlock> ParseMatrixBlock(std::string_view text) {
  const List list = SplitList(text);
  if (list.had_empty_item || list.items.size() != 3) return std::nullopt;
  const std::optional<int64_t> m = ParseInRange(list.items[0], 1, kMaxCount);
  const std::optional<int64_t> k = ParseInRange(list.items[1], 1, kMaxCount);
  const std::optional<int64_t> n = ParseInRange(list.items[2], 1, kMaxCount);
  if (!m || !k || !n) return std::nullopt;
  return MatrixBlock{.m = *m, .k = *k, .n = *n};
}

// The shortest text that reads back as the same number.
std::string ExactText(double value) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

}  // namespace

std::optional<Value> ParseValue(Kind kind, std::string_view text) {
  switch (kind) {
    case Kind::kText:
    case Kind::kName:
      return std::string(text);
    case Kind::kWords: {
      const List list = SplitList(text);
      return Words(list.items.begin(), list.items.end());
    }
    case Kind::kTrueOrFalse:
      return ParseTrueOrFalse(text);
    case Kind::kZeroOrOne:
      return ParseZeroOrOne(text);
    case Kind::kMemoryType:
    case Kind::kL2Type:
      return ParseInRange(text, 0, 1);
    case Kind::kCount:
    case Kind::kElements:
    case Kind::kMegahertz:
      return ParseInRange(text, 0, kMaxCount);
    case Kind::kBytes:
      return ParseInRange(text, 0, kMaxBytes);
    case Kind::kRate:
      return ParseRate(text);
    case Kind::kMatrixBlock:
      return ParseMatrixBlock(text);
  }
  return std::nullopt;
}

std::string_view Expectation(Kind kind) {
  switch (kind) {
    case Kind::kText:
    case Kind::kName:
    case Kind::kWords:
      break;
    case Kind::kTrueOrFalse:
      return "true or false";
    case Kind::kZeroOrOne:
      return "0 or 1";
    case Kind::kMemoryType:
      return "0 (DDR) or 1 (HBM)";
    case Kind::kL2Type:
      return "0 (cache) or 1 (buffer)";
    case Kind::kCount:
    case Kind::kElements:
      return "a whole number from 0 to 4294967295";
    case Kind::kMegahertz:
      return "a whole number of MHz from 0 to 4294967295, with no unit";
    case Kind::kBytes:
      return "a whole number of bytes from 0 to 2^63-1, with no unit";
    case Kind::kRate:
      return "bytes per cycle, 0 or more: a number such as 12.5, or a/b with a "
             "divisor that is not zero";
    case Kind::kMatrixBlock:
      return "m,k,n: three whole numbers from 1 to 4294967295";
  }
  return "text";
}

std::string CanonicalText(Kind kind, const Value& value) {
  switch (kind) {
    case Kind::kText:
      return std::get<std::string>(value);
    case Kind::kName:
      return absl::AsciiStrToLower(std::get<std::string>(value));
    case Kind::kWords:
      return absl::StrJoin(std::get<Words>(value), ",");
    case Kind::kTrueOrFalse:
      return std::get<bool>(value) ? "true" : "false";
    case Kind::kZeroOrOne:
      return std::get<bool>(value) ? "1" : "0";
    case Kind::kRate:
      return ExactText(std::get<double>(value));
    case Kind::kMatrixBlock: {
      const auto& block = std::get<MatrixBlock>(value);
      return absl::StrCat(block.m, ",", block.k, ",", block.n);
    }
    default:
      return absl::StrCat(std::get<int64_t>(value));
  }
}

std::string DisplayText(Kind kind, const Value& value) {
  switch (kind) {
    case Kind::kName:
      return std::get<std::string>(value);
    case Kind::kTrueOrFalse:
    case Kind::kZeroOrOne:
      return std::get<bool>(value) ? "yes" : "no";
    case Kind::kMemoryType:
      return std::get<int64_t>(value) == 0 ? "DDR" : "HBM";
    case Kind::kL2Type:
      return std::get<int64_t>(value) == 0 ? "cache" : "buffer";
    case Kind::kElements:
      return absl::StrCat(std::get<int64_t>(value), " elements");
    case Kind::kMegahertz:
      return absl::StrCat(std::get<int64_t>(value), " MHz");
    case Kind::kBytes:
      return FormatByteSize(std::get<int64_t>(value));
    case Kind::kRate:
      return absl::StrCat(std::get<double>(value), " B/cycle");
    case Kind::kMatrixBlock: {
      const auto& block = std::get<MatrixBlock>(value);
      return absl::StrCat("m=", block.m, " k=", block.k, " n=", block.n);
    }
    default:
      return CanonicalText(kind, value);
  }
}

}  // namespace strake::platform_internal

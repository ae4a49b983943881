// An alias is a tag in another alphabet: `nChw16c` is `aBcd16b` in the alphabet
// "nchw". The set of letters picks the alphabet, so every order and blocking of
// an alias works without a list of them.

#include "strake/tensor/internal/layout_tag.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"

namespace strake::layout_internal {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kPlainAlphabet = "abcdefghijklmnopqrstuvwxyz";

// Each lists its axes in logical order.
constexpr auto kAliasAlphabets = std::to_array<std::string_view>(
    {// Activations, and an image without a batch.
     "x", "nc", "ncw", "nchw", "ncdhw", "chw",
     // Weights, and grouped ones.
     "oi", "oiw", "oihw", "oidhw", "goiw", "goihw", "goidhw",
     // Recurrent networks.
     "tn", "tnc", "ldnc", "ldio", "ldgo", "ldigo"});

bool IsPermutation(std::string_view a, std::string_view b) {
  return std::is_permutation(a.begin(), a.end(), b.begin(), b.end());
}

// Requires: `letters` is in lower case.
absl::StatusOr<std::string_view> FindAlphabet(std::string_view letters) {
  const std::string_view plain = kPlainAlphabet.substr(0, letters.size());
  if (IsPermutation(letters, plain)) return plain;
  for (const std::string_view alphabet : kAliasAlphabets) {
    if (IsPermutation(letters, alphabet)) return alphabet;
  }
  return absl::InvalidArgumentError(
      "expected each axis once, as in abcd, acdb, aBcd16b, nhwc or "
      "OIhw16i16o; or NC1HWC0, FRACTAL_NZ or strides:8,1");
}

// Reads the "4b16a" of a tag.
absl::StatusOr<std::vector<LayoutTag::Block>> ParseBlocks(
    std::string_view text, std::string_view alphabet) {
  std::vector<LayoutTag::Block> blocks;
  while (!text.empty()) {
    const size_t letter = text.find_first_not_of(kDigits);
    int64_t size = 0;
    if (letter == std::string_view::npos ||
        !absl::SimpleAtoi(text.substr(0, letter), &size) ||
        !absl::StrContains(alphabet, text[letter])) {
      return absl::InvalidArgumentError(absl::StrCat(
          "found '", absl::Utf8SafeCEscape(text),
          "', expected a block: a size and one of the letters ", alphabet));
    }
    const int axis = static_cast<int>(alphabet.find(text[letter]));
    if (size == 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "axis ", axis, ": block size is 0, expected at least 1"));
    }
    blocks.push_back({axis, size});
    text.remove_prefix(letter + 1);
  }
  return blocks;
}

bool HasBlock(const LayoutTag& tag, int axis) {
  return std::any_of(tag.blocks.begin(), tag.blocks.end(),
                     [axis](const auto& block) { return block.axis == axis; });
}

absl::StatusOr<LayoutTag> ParseLetters(std::string_view text) {
  const std::string_view outer = text.substr(0, text.find_first_of(kDigits));
  const std::string letters = absl::AsciiStrToLower(outer);
  STRAKE_ASSIGN_OR_RETURN(const std::string_view alphabet,
                          FindAlphabet(letters));
  LayoutTag tag;
  STRAKE_ASSIGN_OR_RETURN(tag.blocks,
                          ParseBlocks(text.substr(outer.size()), alphabet));

  // Outside oneDNN, plain aliases are written in capitals: NHWC.
  const bool is_capitalised_alias = tag.blocks.empty() &&
                                    !alphabet.starts_with('a') &&
                                    outer == absl::AsciiStrToUpper(outer);
  for (size_t i = 0; i < outer.size(); ++i) {
    const int axis = static_cast<int>(alphabet.find(letters[i]));
    const bool is_capital = outer[i] != letters[i] && !is_capitalised_alias;
    if (is_capital != HasBlock(tag, axis)) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", outer.substr(i, 1),
                       is_capital ? "' is a capital, but has no block"
                                  : "' has a block, but is no capital"));
    }
    tag.axes.push_back(axis);
  }
  return tag;
}

// Ascend's innermost block is 16 elements, or 32 bytes if that is more.
int64_t AscendBlockSize(DType dtype) {
  return std::max(16, 32 * 8 / BitWidth(dtype));
}

absl::StatusOr<LayoutTag> ParseAnyRank(std::string_view text, DType dtype,
                                       int rank) {
  if (absl::EqualsIgnoreCase(text, "NC1HWC0")) {
    return LayoutTag{{0, 1, 2, 3}, {{1, AscendBlockSize(dtype)}}};
  }
  if (!absl::EqualsIgnoreCase(text, "FRACTAL_NZ")) return ParseLetters(text);
  if (rank < 2) {
    return absl::InvalidArgumentError(
        absl::StrCat("the dims have rank ", rank, ", expected at least 2"));
  }
  const int row = rank - 2;
  const int column = rank - 1;
  LayoutTag tag{{}, {{row, 16}, {column, AscendBlockSize(dtype)}}};
  for (int axis = 0; axis < row; ++axis) tag.axes.push_back(axis);
  tag.axes.push_back(column);
  tag.axes.push_back(row);
  return tag;
}

}  // namespace

absl::StatusOr<LayoutTag> LayoutTag::Parse(std::string_view text, DType dtype,
                                           int rank) {
  absl::StatusOr<LayoutTag> tag =
      ParseAnyRank(absl::StripAsciiWhitespace(text), dtype, rank);
  if (tag.ok() && std::ssize(tag->axes) != rank) {
    return absl::InvalidArgumentError(absl::StrCat(
        "it has rank ", tag->axes.size(), ", but the dims have rank ", rank));
  }
  return tag;
}

std::string LayoutTag::ToString() const {
  std::string text;
  for (const int axis : axes) {
    text += static_cast<char>((HasBlock(*this, axis) ? 'A' : 'a') + axis);
  }
  for (const Block& block : blocks) {
    absl::StrAppend(&text, block.size, kPlainAlphabet.substr(block.axis, 1));
  }
  return text;
}

std::vector<int64_t> LayoutTag::StoredShape(
    absl::Span<const int64_t> dims) const {
  std::vector<int64_t> shape;
  for (const int axis : axes) {
    int64_t count = dims[axis];
    for (const Block& block : blocks) {
      if (block.axis == axis) count = CeilDiv(count, block.size);
    }
    shape.push_back(count);
  }
  for (const Block& block : blocks) shape.push_back(block.size);
  return shape;
}

}  // namespace strake::layout_internal

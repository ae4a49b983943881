// Reads the part of Python's literal syntax that headers use, whoever wrote
// them: either quote, any key order and spacing, trailing commas, and Python
// 2's long integers and unicode strings.

#include "strake/tensor/internal/npy_header.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"

namespace strake::npy_internal {
namespace {

struct ItemType {
  std::string_view code;  // The kind, then the size in bytes.
  std::optional<DType> dtype;

  int bytes() const { return code[1] - '0'; }

  bool IsSpelled(std::string_view text) const {
    int size = 0;
    return text.starts_with(code[0]) &&
           absl::SimpleAtoi(text.substr(1), &size) && size == bytes();
  }
};

constexpr auto kItemTypes = std::to_array<ItemType>({
    {"b1", DType::kBool},
    {"i1", DType::kS8},
    {"i2", DType::kS16},
    {"i4", DType::kS32},
    {"i8", DType::kS64},
    {"u1", DType::kU8},
    {"u2", DType::kU16},
    {"u4", DType::kU32},
    {"u8", DType::kU64},
    {"f2", DType::kF16},
    {"f4", DType::kF32},
    {"f8", DType::kF64},
    {"f1", std::nullopt},
    {"V1", std::nullopt},
    {"V2", std::nullopt},
    {"V4", std::nullopt},
    {"V8", std::nullopt},
});

// NumPy's letters and names for C's types. Their widths are this machine's, as
// they are in numpy.load().
struct CType {
  std::string_view spellings;  // Between spaces.
  DType dtype;
};

constexpr auto kCTypes = std::to_array<CType>({
    {"? bool bool_ bool8", DType::kBool},
    {"b byte", DType::kS8},
    {"B ubyte", DType::kU8},
    {"h short", DType::kS16},
    {"H ushort", DType::kU16},
    {"i intc", DType::kS32},
    {"I uintc", DType::kU32},
    {"l long n p int int_ intp int0", kDTypeOf<intptr_t>},
    {"L ulong N P uint uintp uint0", kDTypeOf<uintptr_t>},
    {"q longlong", DType::kS64},
    {"Q ulonglong", DType::kU64},
    {"e half", DType::kF16},
    {"f single", DType::kF32},
    {"d double float float_", DType::kF64},
});

// For a code that is not a kind and a size: "B", "double", "float32".
std::optional<DType> NamedType(std::string_view code) {
  for (const CType& type : kCTypes) {
    for (const std::string_view name : absl::StrSplit(type.spellings, ' ')) {
      if (name == code) return type.dtype;
    }
  }
  // Our own short names mean other things to NumPy: "f16" has 16 bytes.
  if (!absl::StrContains(code, "int") && !absl::StrContains(code, "float")) {
    return std::nullopt;
  }
  const absl::StatusOr<DType> dtype = ParseDType(code);
  return dtype.ok() ? std::optional(*dtype) : std::nullopt;
}

const ItemType& StoredItemType(DType dtype) {
  for (const ItemType& type : kItemTypes) {
    if (type.dtype == dtype) return type;
  }
  return StoredItemType(BitWidth(dtype) == 16 ? DType::kU16 : DType::kU8);
}

// The start of some text from the file, safe to print.
std::string Excerpt(std::string_view text) {
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, 24)), "\"");
}

std::string_view DescribeRefusedKind(std::string_view code) {
  if (code == "c") return "text";
  if (code.starts_with('c') || code == "F" || code == "D" || code == "G") {
    return "complex numbers";
  }
  for (const std::string_view wide :
       {"f12", "f16", "g", "longdouble", "float96", "float128"}) {
    if (code == wide) return "extended-precision floats";
  }
  if (code.starts_with('S') || code.starts_with('U')) return "text";
  if (code.starts_with('M') || code.starts_with('m')) return "dates or times";
  if (code.starts_with('O')) return "pickled Python objects";
  return "items of an unknown type";
}

absl::Status Unsupported(std::string_view what) {
  return absl::UnimplementedError(
      absl::StrCat("the array holds ", what,
                   ", expected bool, integers or floats of up to 64 bits"));
}

class DictParser {
 public:
  explicit DictParser(std::string_view text) : rest_(text) {}

  absl::StatusOr<NpyHeader> Parse() && {
    if (!Take("{")) return Expected("{");
    std::set<std::string_view> keys;
    while (!Take("}")) {
      STRAKE_ASSIGN_OR_RETURN(const std::string_view key, TakeString());
      if (!keys.insert(key).second) {
        return absl::InvalidArgumentError(
            absl::StrCat("the header repeats the key ", Excerpt(key)));
      }
      if (!Take(":")) return Expected("a colon");
      STRAKE_RETURN_IF_ERROR(TakeValue(key));
      if (!Take(",") && !rest_.starts_with('}')) {
        return Expected("a comma or }");
      }
    }
    if (!absl::StripAsciiWhitespace(rest_).empty()) return Expected("its end");
    for (const std::string_view key : {"descr", "fortran_order", "shape"}) {
      if (!keys.contains(key)) {
        return absl::InvalidArgumentError(
            absl::StrCat("the header lacks the key \"", key, "\""));
      }
    }
    return std::move(header_);
  }

 private:
  void SkipSpace() { rest_ = absl::StripLeadingAsciiWhitespace(rest_); }

  bool Take(std::string_view token) {
    SkipSpace();
    return absl::ConsumePrefix(&rest_, token);
  }

  absl::Status Expected(std::string_view what) const {
    return absl::InvalidArgumentError(
        absl::StrCat("the header has ", Excerpt(rest_), ", expected ", what));
  }

  absl::StatusOr<std::string_view> TakeString() {
    Take("u");
    const bool is_quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const size_t end =
        is_quoted ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) return Expected("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  absl::Status TakeValue(std::string_view key) {
    if (key == "descr") return TakeItemType();
    if (key == "shape") return TakeShape();
    if (key != "fortran_order") {
      return absl::InvalidArgumentError(
          absl::StrCat("the header has the unknown key ", Excerpt(key)));
    }
    header_.fortran_order = Take("True");
    if (header_.fortran_order || Take("False")) return absl::OkStatus();
    return Expected("True or False");
  }

  absl::Status TakeItemType() {
    if (Take("[") || Take("(")) return Unsupported("structured records");
    STRAKE_ASSIGN_OR_RETURN(const std::string_view descr, TakeString());
    std::string_view code = descr;
    header_.big_endian = code.starts_with('>');
    if (!code.empty() && absl::StrContains("<>|=", code[0])) {
      code.remove_prefix(1);
    }
    for (const ItemType& type : kItemTypes) {
      if (!type.IsSpelled(code)) continue;
      header_.dtype = type.dtype;
      header_.item_bytes = type.bytes();
      return absl::OkStatus();
    }
    if (const std::optional<DType> dtype = NamedType(code)) {
      header_.dtype = dtype;
      header_.item_bytes = StoredItemType(*dtype).bytes();
      return absl::OkStatus();
    }
    return Unsupported(
        absl::StrCat(DescribeRefusedKind(code), " (", Excerpt(descr), ")"));
  }

  absl::Status TakeShape() {
    if (!Take("(")) return Expected("a tuple of dims");
    while (!Take(")")) {
      const size_t length =
          std::min(rest_.find_first_not_of("0123456789"), rest_.size());
      if (!absl::SimpleAtoi(rest_.substr(0, length),
                            &header_.shape.emplace_back())) {
        return Expected("a dim from 0 to 2^63 - 1");
      }
      rest_.remove_prefix(length);
      Take("L");
      if (!Take(",") && !rest_.starts_with(')')) {
        return Expected("a comma or )");
      }
    }
    return absl::OkStatus();
  }

  std::string_view rest_;
  NpyHeader header_;
};

}  // namespace

absl::StatusOr<NpyHeader> NpyHeader::Parse(std::string_view dict) {
  return DictParser(dict).Parse();
}

NpyHeader NpyHeader::For(DType dtype, absl::Span<const int64_t> shape) {
  const ItemType& type = StoredItemType(dtype);
  NpyHeader header{.dtype = type.dtype,
                   .item_bytes = type.bytes(),
                   .shape = {shape.begin(), shape.end()}};
  if (BitWidth(dtype) != 4) return header;
  if (!shape.empty() && shape.back() % 2 == 0) {
    header.shape.back() /= 2;
  } else {
    header.shape = {CeilDiv(CheckedProduct(shape).value().value_or(0), 2)};
  }
  return header;
}

std::string NpyHeader::ToString() const {
  const std::string_view multibyte_order = big_endian ? ">" : "<";
  return absl::StrCat("{'descr': '", item_bytes == 1 ? "|" : multibyte_order,
                      StoredItemType(*dtype).code,
                      "', 'fortran_order': ", fortran_order ? "True" : "False",
                      ", 'shape': ", FormatShape(shape), ", }");
}

bool NumPyLacks(DType dtype) { return StoredItemType(dtype).dtype != dtype; }

std::string FormatShape(absl::Span<const int64_t> shape) {
  return absl::StrCat("(", absl::StrJoin(shape, ", "),
                      shape.size() == 1 ? ",)" : ")");
}

}  // namespace strake::npy_internal

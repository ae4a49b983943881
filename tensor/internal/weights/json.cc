#include "strake/tensor/internal/weights/json.h"

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "strake/tensor/internal/weights/header.h"
#include "strake/tensor/tensor_file_info.h"

namespace strake::weights_internal {
namespace {

using Json = nlohmann::json;
using Kind = JsonItem::Kind;

// nlohmann's SAX interface. Each function returns whether to go on.
class Walker {
 public:
  explicit Walker(absl::FunctionRef<absl::Status(const JsonItem&)> visit)
      : visit_(visit) {}

  const absl::Status& status() const { return status_; }

  bool null() { return Visit(Kind::kNull); }
  bool boolean(bool value) { return Visit(Kind::kScalar, {value}); }
  bool number_integer(int64_t value) { return Visit(Kind::kScalar, {value}); }
  bool number_unsigned(uint64_t value) {
    if (!std::in_range<int64_t>(value)) return Visit(Kind::kScalar, {value});
    return number_integer(static_cast<int64_t>(value));
  }
  bool number_float(double value, const std::string& /*text*/) {
    return Visit(Kind::kScalar, {value});
  }
  bool string(const std::string& text) { return Visit(Kind::kScalar, {text}); }
  bool binary(const Json::binary_t& /*never in text*/) { return true; }

  bool start_object(size_t /*size*/) { return Enter(Kind::kObject); }
  bool start_array(size_t /*size*/) { return Enter(Kind::kArray); }
  bool end_object() { return Leave(); }
  bool end_array() { return Leave(); }
  bool key(const std::string& text) {
    path_.back() = text;
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& error) {
    // What follows would repeat the token, which may be most of the file.
    std::string_view reason = error.what();
    reason = reason.substr(0, reason.find("; last read"));
    reason = reason.substr(0, reason.find(" parsing '"));
    reason.remove_prefix(reason.find("] ") + 2);
    status_ = absl::InvalidArgumentError(
        absl::StrCat("bad JSON at its byte ", position, ": ", reason));
    return false;
  }

 private:
  bool Visit(Kind kind, MetadataValue scalar = {}) {
    status_ = visit_({path_, kind, std::move(scalar)});
    return status_.ok();
  }
  bool Enter(Kind kind) {
    if (!Visit(kind)) return false;
    path_.emplace_back();
    status_ = kNesting.Check(path_.size());
    return status_.ok();
  }
  bool Leave() {
    path_.pop_back();
    return true;
  }

  absl::FunctionRef<absl::Status(const JsonItem&)> visit_;
  std::vector<std::string> path_;
  absl::Status status_;
};

std::string_view NameOf(Kind kind) {
  constexpr std::array<std::string_view, 4> kNames = {"an object", "an array",
                                                      "null", "a scalar"};
  return kNames[static_cast<size_t>(kind)];
}

std::string Dump(std::string_view text, Json::error_handler_t on_bad_bytes) {
  return Json(text).dump(-1, ' ', /*ensure_ascii=*/false, on_bad_bytes);
}

struct JsonWriter {
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(std::integral auto value) const {
    return absl::StrCat(value);
  }
  // The fewest digits that read back as this f32 or f64, and not as an integer.
  std::string operator()(std::floating_point auto value) const {
    if (!std::isfinite(value)) return "null";
    std::array<char, 32> digits;
    const std::string text(
        digits.data(),
        std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  std::string operator()(const std::string& text) const { return ToJson(text); }
  std::string operator()(const MetadataValue::Array& items) const {
    const auto append = [](std::string* out, const MetadataValue& item) {
      out->append(ToJson(item));
    };
    return absl::StrCat("[", absl::StrJoin(items, ", ", append), "]");
  }
};

}  // namespace

absl::Status JsonItem::Unexpected(std::string_view wanted) const {
  std::string place;
  for (const std::string& key : path) {
    absl::StrAppend(&place, place.empty() ? "" : ": ",
                    key.empty() ? "an item" : Quoted(key));
  }
  const std::string found =
      kind == Kind::kScalar ? Describe(scalar) : std::string(NameOf(kind));
  return absl::InvalidArgumentError(
      absl::StrCat(place.empty() ? "the JSON" : place, " is ", found,
                   ", expected ", wanted));
}

absl::Status JsonItem::Require(Kind wanted) const {
  return kind == wanted ? absl::OkStatus() : Unexpected(NameOf(wanted));
}

absl::Status WalkJson(std::string_view text,
                      absl::FunctionRef<absl::Status(const JsonItem&)> visit) {
  // The parser would take it for the end, and ignore the rest.
  if (const size_t nul = text.find('\0'); nul != std::string_view::npos) {
    return absl::InvalidArgumentError(
        absl::StrCat("bad JSON at its byte ", nul + 1, ": a NUL"));
  }
  Walker walker(visit);
  Json::sax_parse(text.begin(), text.end(), &walker);
  return walker.status();
}

bool IsUtf8(std::string_view text) {
  return Dump(text, Json::error_handler_t::ignore) == ToJson(text);
}

std::string ToJson(std::string_view text) {
  return Dump(text, Json::error_handler_t::replace);
}

std::string ToJson(const MetadataValue& value) {
  return std::visit(JsonWriter(), value.value);
}

std::string Describe(const MetadataValue& value) {
  if (const auto* text = std::get_if<std::string>(&value.value)) {
    return Quoted(*text);
  }
  if (const auto* items = std::get_if<MetadataValue::Array>(&value.value)) {
    return absl::StrCat("an array of ", items->size());
  }
  // JSON has no words for these.
  const auto* single = std::get_if<float>(&value.value);
  const auto* wide = std::get_if<double>(&value.value);
  const double number = single ? *single : wide ? *wide : 0;
  if (!std::isfinite(number)) return absl::StrCat(number);
  return ToJson(value);
}

}  // namespace strake::weights_internal

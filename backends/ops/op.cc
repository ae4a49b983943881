#include "strake/backends/op.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/platform/dtype.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/internal/printable.h"

namespace strake {
namespace {

void Add(Fingerprinter& hash, int64_t value) { hash.AddInteger(value); }

void Add(Fingerprinter& hash, double value) {
  hash.AddInteger(std::bit_cast<int64_t>(value));
}

void Add(Fingerprinter& hash, const std::string& value) { hash.AddText(value); }

template <typename T>
void Add(Fingerprinter& hash, const std::vector<T>& values) {
  hash.AddInteger(std::ssize(values));
  for (const T& value : values) Add(hash, value);
}

template <typename T>
bool IsSame(const T& a, const T& b) {
  return a == b;
}

bool IsSame(double a, double b) {
  return std::bit_cast<int64_t>(a) == std::bit_cast<int64_t>(b);
}

bool IsSame(const Op::Reals& a, const Op::Reals& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](double x, double y) { return IsSame(x, y); });
}

bool IsSame(const Op::Attribute& a, const Op::Attribute& b) {
  return std::visit(
      [&]<typename T>(const T& value) {
        const T* other = std::get_if<T>(&b);
        return other != nullptr && IsSame(value, *other);
      },
      a);
}

std::string Format(int64_t value) { return absl::StrCat(value); }

// The shortest text that reads back as the same value.
std::string Format(double value) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

std::string Format(const std::string& value) {
  return absl::StrCat("\"", absl::Utf8SafeCEscape(value), "\"");
}

template <typename T>
std::string Format(const std::vector<T>& values) {
  const auto append = [](std::string* out, const T& value) {
    out->append(Format(value));
  };
  return absl::StrCat("[", absl::StrJoin(values, ",", append), "]");
}

constexpr auto kOnnxNumbers = std::to_array<std::pair<DType, int64_t>>({
    {DType::kF32, 1},     {DType::kU8, 2},        {DType::kS8, 3},
    {DType::kU16, 4},     {DType::kS16, 5},       {DType::kS32, 6},
    {DType::kS64, 7},     {DType::kBool, 9},      {DType::kF16, 10},
    {DType::kF64, 11},    {DType::kU32, 12},      {DType::kU64, 13},
    {DType::kBF16, 16},   {DType::kF8E4M3FN, 17}, {DType::kF8E5M2, 19},
    {DType::kU4, 21},     {DType::kS4, 22},       {DType::kF4E2M1, 23},
    {DType::kF8E8M0, 24},
});
static_assert(kOnnxNumbers.size() == kAllDTypes.size());

}  // namespace

Op::Op(std::string name, Attributes attributes)
    : name_(std::move(name)), attributes_(std::move(attributes)) {}

Op& Op::Set(std::string name, Attribute value) {
  attributes_.insert_or_assign(std::move(name), std::move(value));
  return *this;
}

uint64_t Op::fingerprint() const {
  Fingerprinter hash;
  hash.AddText(name_);
  for (const auto& [name, attribute] : attributes_) {
    hash.AddText(name).AddInteger(static_cast<int64_t>(attribute.index()));
    std::visit([&](const auto& value) { Add(hash, value); }, attribute);
  }
  return hash.Finish();
}

std::string Op::ToString() const {
  if (attributes_.empty()) return Printable(name_);
  const auto append = [](std::string* out, const auto& entry) {
    absl::StrAppend(out, Printable(entry.first), "=",
                    std::visit([](const auto& value) { return Format(value); },
                               entry.second));
  };
  return absl::StrCat(Printable(name_), "(",
                      absl::StrJoin(attributes_, ", ", append), ")");
}

bool operator==(const Op& a, const Op& b) {
  return a.name_ == b.name_ &&
         std::equal(a.attributes_.begin(), a.attributes_.end(),
                    b.attributes_.begin(), b.attributes_.end(),
                    [](const auto& x, const auto& y) {
                      return x.first == y.first && IsSame(x.second, y.second);
                    });
}

std::ostream& operator<<(std::ostream& out, const Op& op) {
  return out << op.ToString();
}

std::string TensorType::ToString() const {
  return absl::StrCat(dtype, "[", absl::StrJoin(dims, "x"), "]");
}

std::ostream& operator<<(std::ostream& out, const TensorType& type) {
  return out << type.ToString();
}

int64_t OnnxTypeNumber(DType dtype) {
  for (const auto& [candidate, number] : kOnnxNumbers) {
    if (candidate == dtype) return number;
  }
  return 0;
}

std::optional<DType> DTypeFromOnnxNumber(int64_t number) {
  for (const auto& [dtype, candidate] : kOnnxNumbers) {
    if (candidate == number) return dtype;
  }
  return std::nullopt;
}

}  // namespace strake

#include "strake/benchmarks/copy_cases.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using Cells = std::vector<std::string>;

constexpr std::array<std::string_view, 6> kRequiredColumns = {
    "name", "dims", "src_dtype", "src_layout", "dst_dtype", "dst_layout"};

// Takes one row off the front of `text`. A quoted cell may hold separators,
// line ends and doubled quotes.
absl::StatusOr<Cells> TakeRow(std::string_view& text, char separator) {
  Cells cells(1);
  bool quoted = false;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    if (quoted) {
      quoted = c != '"' || absl::ConsumePrefix(&text, "\"");
      if (quoted) cells.back() += c;
    } else if (c == '\n') {
      break;
    } else if (c == separator) {
      cells.emplace_back();
    } else if (c == '"' && absl::StripAsciiWhitespace(cells.back()).empty()) {
      quoted = true;
    } else {
      cells.back() += c;
    }
  }
  if (quoted) return absl::InvalidArgumentError("a quote is never closed");
  for (std::string& cell : cells) absl::StripAsciiWhitespace(&cell);
  return cells;
}

struct Header {
  char separator;
  Cells columns;

  static std::optional<Header> Parse(std::string_view line) {
    for (const char separator : {'\t', ',', ';'}) {
      std::string_view rest = line;
      Cells columns = TakeRow(rest, separator).value_or(Cells());
      for (std::string& column : columns) {
        column = absl::StrReplaceAll(absl::AsciiStrToLower(column),
                                     {{" ", "_"}, {"-", "_"}});
      }
      if (std::ranges::all_of(kRequiredColumns, [&](std::string_view name) {
            return std::ranges::count(columns, name) == 1;
          })) {
        return Header{separator, std::move(columns)};
      }
    }
    return std::nullopt;
  }

  // Empty if the table or the row has no such column.
  std::string_view Cell(const Cells& row, std::string_view column) const {
    const size_t index = std::ranges::find(columns, column) - columns.begin();
    if (index >= std::min(row.size(), columns.size())) return {};
    return row[index];
  }
};

absl::StatusOr<Layout> ParseSide(const Header& header, const Cells& row,
                                 std::string_view side) {
  STRAKE_ASSIGN_OR_RETURN(const DimVector dims,
                          ParseDims(header.Cell(row, "dims")));
  STRAKE_ASSIGN_OR_RETURN(
      const DType dtype,
      ParseDType(header.Cell(row, absl::StrCat(side, "_dtype"))));
  return Layout::FromTag(dtype, dims,
                         header.Cell(row, absl::StrCat(side, "_layout")));
}

absl::StatusOr<CopyCase> ParseCase(const Header& header, const Cells& row) {
  for (size_t i = header.columns.size(); i < row.size(); ++i) {
    if (row[i].empty()) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(row.size(), " cells, expected ", header.columns.size(),
                     "; quote a cell that holds the separator"));
  }
  for (const std::string_view column : kRequiredColumns) {
    if (!header.Cell(row, column).empty()) continue;
    return absl::InvalidArgumentError(absl::StrCat(column, " is empty"));
  }
  CopyCase result = {.name = std::string(header.Cell(row, "name"))};
  if (result.name.find_first_of("/|\n") != std::string::npos) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the name \"", result.name, "\" holds a slash, a bar or a line end"));
  }
  STRAKE_ASSIGN_OR_RETURN(result.from, ParseSide(header, row, "src"));
  STRAKE_ASSIGN_OR_RETURN(result.to, ParseSide(header, row, "dst"));
  if (const std::string_view scale = header.Cell(row, "scale");
      !scale.empty() && scale != "-" &&
      !absl::SimpleAtof(scale, &result.scale.emplace())) {
    return absl::InvalidArgumentError(absl::StrCat(
        "scale is \"", scale, "\", expected a number such as 0.5, or -"));
  }
  if (const std::string_view axis = header.Cell(row, "scale_axis");
      !axis.empty() && axis != "-") {
    int& number = result.scale_axis.emplace();
    if (!absl::SimpleAtoi(axis, &number) || number < 0 ||
        number >= result.to.rank()) {
      return absl::InvalidArgumentError(
          absl::StrCat("scale_axis is \"", axis, "\", expected 0 to ",
                       result.to.rank() - 1, ", or -"));
    }
    if (!result.scale) {
      return absl::InvalidArgumentError("scale_axis is given without a scale");
    }
  }
  if (result.to.empty()) {
    return absl::InvalidArgumentError(
        "a dim is 0, so there is nothing to time");
  }
  STRAKE_RETURN_IF_ERROR(
      CopyPlan::Create(result.from, result.to, result.Options()).status());
  return result;
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

absl::Status ReadRow(const Header& header, std::string_view& text,
                     std::vector<CopyCase>& cases) {
  std::string_view rest = text;
  const std::string_view line = TakeLine(rest);
  // Joined tables repeat their header.
  const std::optional<Header> again = Header::Parse(line);
  if (line.starts_with('#') || line.starts_with("```") ||
      (again && again->columns == header.columns)) {
    text = rest;
    return absl::OkStatus();
  }
  STRAKE_ASSIGN_OR_RETURN(const Cells row, TakeRow(text, header.separator));
  if (row[0].starts_with('#') ||
      std::ranges::all_of(row, &std::string::empty)) {
    return absl::OkStatus();
  }
  STRAKE_ASSIGN_OR_RETURN(CopyCase next, ParseCase(header, row));
  if (std::ranges::count(cases, next.name, &CopyCase::name) != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("the name \"", next.name, "\" is used twice"));
  }
  cases.push_back(std::move(next));
  return absl::OkStatus();
}

}  // namespace

std::vector<float> CopyCase::Scales() const {
  if (!scale) return {};
  std::vector<float> scales(scale_axis ? to.dims()[*scale_axis] : 1);
  for (size_t i = 0; i < scales.size(); ++i) {
    scales[i] = *scale * (1 + static_cast<float>(i % 7) / 7);
  }
  return scales;
}

CopyOptions CopyCase::Options() const {
  CopyOptions options;
  if (!scale) return options;
  if (IsInteger(to.dtype())) {
    options.destination_scaling = {.scales = Scales(),
                                   .axis = scale_axis.value_or(0)};
  } else {
    options.source_scaling = {.scales = Scales(),
                              .axis = scale_axis.value_or(0)};
  }
  return options;
}

int64_t CopyCase::TrafficBytes() const {
  return std::min(from.element_count(), from.element_span()) *
             BitWidth(from.dtype()) / 8 +
         to.padded_element_count() * BitWidth(to.dtype()) / 8;
}

absl::StatusOr<std::vector<CopyCase>> ParseCopyCases(std::string_view table) {
  if (absl::StrContains(table, '\0')) {
    return absl::InvalidArgumentError("not UTF-8 text; save it as UTF-8");
  }
  const std::string clean = absl::StrReplaceAll(
      table, {{"\r\n", "\n"}, {"\r", "\n"}, {"\uFEFF", ""}, {"\u00A0", " "}});
  std::string_view text = clean;
  std::optional<Header> header;
  while (!header && !text.empty()) header = Header::Parse(TakeLine(text));
  if (!header) {
    return absl::InvalidArgumentError(absl::StrCat(
        "no header with the columns ", absl::StrJoin(kRequiredColumns, ", "),
        ", separated by tabs, commas or semicolons"));
  }
  std::vector<CopyCase> cases;
  while (!text.empty()) {
    const char* const start = text.data();
    if (absl::Status status = ReadRow(*header, text, cases); !status.ok()) {
      return WithContext(
          status,
          absl::StrCat("line ", 1 + std::count(clean.data(), start, '\n')));
    }
  }
  if (cases.empty()) return absl::InvalidArgumentError("no rows");
  return cases;
}

std::vector<CopyCase> DefaultCopyCases() {
  constexpr std::pair<std::string_view, std::string_view> kTables[] = {
#include "strake/benchmarks/copy_cases_text.h"
  };
  std::vector<CopyCase> all;
  for (const auto& [name, text] : kTables) {
    std::vector<CopyCase> cases = ParseCopyCases(text).value();
    for (CopyCase& what : cases) {
      what.group = name;
      all.push_back(std::move(what));
    }
  }
  return all;
}

}  // namespace strake

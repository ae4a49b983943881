#include "strake/tools/cli/plan_report.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "nlohmann/json.hpp"
#include "strake/runtime/executor.h"
#include "strake/tensor/layout.h"

namespace strake::cli {
namespace {

using Json = nlohmann::json;

// Bytes that are not UTF-8 become U+FFFD.
std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string ResultOf(const PlanStep& step) {
  if (!step.layout) return "";
  const Layout& layout = *step.layout;
  if (!layout.is_opaque()) return layout.ToString();
  return absl::StrCat(layout.dtype(), "[", FormatDims(layout.dims()),
                      "] opaque");
}

// One line of a label. Graphviz reads escapes and entities in it, and limits
// its length. It passes U+FFFE and U+FFFF on to SVG, which forbids them.
std::string DotText(std::string_view text) {
  constexpr size_t kMaxBytes = 500;
  auto line = Json::parse(Dump(text.substr(0, kMaxBytes))).get<std::string>();
  std::replace_if(line.begin(), line.end(), absl::ascii_iscntrl, ' ');
  return absl::StrReplaceAll(line, {{"\\", "\\\\"},
                                    {"\"", "\\\""},
                                    {"&", "&amp;"},
                                    {"\uFFFE", "\uFFFD"},
                                    {"\uFFFF", "\uFFFD"}});
}

// Numbers each backend, from 0, in the order in which they are asked about.
class BackendNumbers {
 public:
  size_t Of(const std::string& backend) {
    return numbers_.try_emplace(backend, numbers_.size()).first->second;
  }

 private:
  std::map<std::string, size_t> numbers_;
};

std::string DotStyle(const PlanStep& step, BackendNumbers& backends) {
  constexpr auto kColours = std::to_array<std::string_view>(
      {"#cfe2f8", "#d5ecd0", "#e6d8f2", "#f8d7da", "#d1f0ee"});
  switch (step.kind) {
    case StepKind::kInput:
    case StepKind::kOutput:
      return "fillcolor=\"#eeeeee\"";
    case StepKind::kPermute:
    case StepKind::kReorder:
      return "fillcolor=\"#fde7bd\"";
    case StepKind::kView:
      return "style=\"rounded,dashed\"";
    default:
      return absl::StrCat("fillcolor=\"",
                          kColours[backends.Of(step.backend) % kColours.size()],
                          "\"");
  }
}

}  // namespace

std::string FormatPlanTable(std::span<const PlanStep> steps) {
  using Row = std::array<std::string, 4>;
  std::vector<Row> rows = {{"OPERATOR", "BACKEND", "RESULT", "NODE"}};
  std::map<std::string, int> folded;
  for (const PlanStep& step : steps) {
    if (step.kind == StepKind::kFolded) {
      ++folded[step.op];
    } else if (step.kind != StepKind::kInput &&
               step.kind != StepKind::kOutput) {
      rows.push_back({std::string(2 * step.depth, ' ') + step.op,
                      step.kind == StepKind::kView ? "(view)" : step.backend,
                      ResultOf(step), absl::Utf8SafeCHexEscape(step.name)});
    }
  }
  std::array<int, 3> widths = {};
  for (const Row& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], static_cast<int>(row[i].size()));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    absl::StrAppendFormat(&text, "%-*s  %-*s  %-*s  %s\n", widths[0], row[0],
                          widths[1], row[1], widths[2], row[2], row[3]);
  }
  if (!folded.empty()) {
    absl::StrAppend(&text, "Folded while preparing: ",
                    absl::StrJoin(folded, ", ", absl::PairFormatter(" x")),
                    "\n");
  }
  return text;
}

std::string FormatPlanDot(std::span<const PlanStep> steps) {
  std::string text =
      "digraph plan {\n"
      "  graph [ranksep=0.2];\n"
      "  node [shape=box, style=\"rounded,filled\", color=\"#777777\", "
      "fontname=Helvetica, fontsize=10, height=0];\n"
      "  edge [color=\"#777777\", arrowsize=0.6];\n";
  BackendNumbers backends;
  int open_bodies = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    const PlanStep& step = steps[i];
    for (; open_bodies > step.depth; --open_bodies) text += "  }\n";
    if (step.kind == StepKind::kFolded) continue;
    if (step.kind == StepKind::kIf || step.kind == StepKind::kLoop) {
      absl::StrAppend(&text, "  subgraph cluster", i, " {\n");
      ++open_bodies;
    }
    std::vector<std::string> lines = {DotText(absl::StrCat(
        step.op, step.backend.empty() ? "" : " on ", step.backend))};
    if (step.kind != StepKind::kPermute && step.kind != StepKind::kReorder) {
      lines.push_back(DotText(step.name));
    }
    if (step.layout) lines.push_back(ResultOf(step));
    absl::StrAppend(&text, "  step", i, " [label=\"",
                    absl::StrJoin(lines, "\\n"), "\", ",
                    DotStyle(step, backends), "];\n");
  }
  for (; open_bodies > 0; --open_bodies) text += "  }\n";
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const size_t source :
         std::set(steps[i].sources.begin(), steps[i].sources.end())) {
      absl::StrAppend(&text, "  step", source, " -> step", i, ";\n");
    }
  }
  return text + "}\n";
}

}  // namespace strake::cli

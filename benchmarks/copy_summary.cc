#include "strake/benchmarks/copy_summary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "strake/benchmarks/copy_cases.h"
#include "strake/benchmarks/ratio_table.h"

namespace strake {
namespace {

using Cells = std::vector<std::string>;
using Seconds = std::map<std::string, double, std::less<>>;  // By contender.
using Results = std::map<std::string, Seconds>;              // By case.

constexpr std::string_view kFasterPeer = "faster peer";
constexpr std::array<std::string_view, 6> kColumns = {
    "memcpy", kFasterPeer, "onednn", "eigen", "naive", "strake_tensor"};

std::optional<double> Speedup(const Seconds& seconds, std::string_view theirs,
                              std::string_view ours = "strake") {
  const auto a = seconds.find(theirs);
  const auto b = seconds.find(ours);
  if (a == seconds.end() || b == seconds.end()) return std::nullopt;
  return a->second / b->second;
}

std::string RatioCell(std::optional<double> ratio) {
  return ratio ? absl::StrFormat("%.2f", *ratio) : "-";
}

std::string TimeCell(const Seconds& seconds, std::string_view contender) {
  const auto time = seconds.find(contender);
  return time == seconds.end() ? "-" : FormatTime(time->second);
}

std::string LargeCases(std::span<const CopyCase> cases, const Results& results,
                       int threads) {
  std::vector<Cells> lines = {{"Case", "strake", "GB/s"}};
  lines[0].insert(lines[0].end(), kColumns.begin(), kColumns.end());
  std::map<std::string_view, std::vector<double>> ratios;
  for (const CopyCase& what : cases) {
    const auto result = results.find(what.name);
    if (what.IsTiny() || result == results.end()) continue;
    const Seconds& seconds = result->second;
    if (!seconds.contains("strake")) continue;
    Cells& cells = lines.emplace_back(
        Cells{what.name, TimeCell(seconds, "strake"),
              absl::StrFormat("%.1f", static_cast<double>(what.TrafficBytes()) /
                                          seconds.at("strake") / 1e9)});
    for (const std::string_view column : kColumns) {
      const std::optional<double> ratio = Speedup(seconds, column);
      cells.push_back(RatioCell(ratio));
      if (ratio) ratios[column].push_back(*ratio);
    }
  }
  if (lines.size() == 1) return "";
  Cells means = {"Geometric mean", "", ""};
  Cells worst = {"Worst row", "", ""};
  for (const std::string_view column : kColumns) {
    const std::vector<double>& list = ratios[column];
    double log_mean = 0;
    for (const double ratio : list) {
      log_mean += std::log(ratio) / static_cast<double>(list.size());
    }
    means.push_back(list.empty() ? "-" : RatioCell(std::exp(log_mean)));
    worst.push_back(list.empty() ? "-" : RatioCell(std::ranges::min(list)));
  }
  lines.insert(lines.end(), {means, worst});
  return absl::StrCat("How many times as fast strake is on ", threads,
                      threads == 1 ? " thread" : " threads", ":\n\n",
                      FormatMarkdown(lines), "\n");
}

std::string TinyCases(std::span<const CopyCase> cases, const Results& results) {
  std::vector<Cells> lines = {{"Case", "Run", "onednn", "Ratio", "Plan and run",
                               "onednn", "Ratio", "strake_tensor"}};
  for (const CopyCase& what : cases) {
    const auto result = results.find(what.name);
    if (!what.IsTiny() || result == results.end()) continue;
    const Seconds& seconds = result->second;
    lines.push_back(
        {what.name, TimeCell(seconds, "strake"), TimeCell(seconds, "onednn"),
         RatioCell(Speedup(seconds, "onednn")),
         TimeCell(seconds, "strake_planning"),
         TimeCell(seconds, "onednn_planning"),
         RatioCell(Speedup(seconds, "onednn_planning", "strake_planning")),
         TimeCell(seconds, "strake_tensor")});
  }
  if (lines.size() == 1) return "";
  return absl::StrCat("Tiny copies:\n\n", FormatMarkdown(lines));
}

}  // namespace

std::string SummarizeCopies(std::span<const CopyCase> cases,
                            std::span<const Timing> timings) {
  std::map<int, Results> by_threads;
  for (const Timing& timing : timings) {
    const Cells parts = absl::StrSplit(timing.name, '/');
    int threads = 0;
    if (parts.size() < 3 || !absl::SimpleAtoi(parts[2].substr(1), &threads)) {
      continue;
    }
    Seconds& seconds = by_threads[threads][parts[0]];
    seconds[parts[1]] = timing.seconds;
    if (parts[1] == "onednn" || parts[1] == "eigen") {
      double& best = seconds.emplace(kFasterPeer, timing.seconds).first->second;
      best = std::min(best, timing.seconds);
    }
  }
  std::string text;
  for (const auto& [threads, results] : by_threads) {
    text += LargeCases(cases, results, threads);
  }
  if (by_threads.empty()) return text;
  return text + TinyCases(cases, by_threads.begin()->second);
}

}  // namespace strake

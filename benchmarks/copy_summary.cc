#include "strake/benchmarks/copy_summary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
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

constexpr std::string_view kBestPeer = "best peer";
constexpr std::array<std::string_view, 4> kPeers = {"onednn", "eigen", "opencv",
                                                    "libyuv"};
constexpr std::array<std::string_view, 8> kColumns = {
    "memcpy", kBestPeer, "onednn", "eigen",
    "opencv", "libyuv",  "naive",  "strake_tensor"};

// A case below this share of memcpy's speed has fallen off a cliff.
constexpr double kCliff = 0.15;

double GeometricMean(std::span<const double> ratios) {
  double log_sum = 0;
  for (const double ratio : ratios) log_sum += std::log(ratio);
  return std::exp(log_sum / static_cast<double>(ratios.size()));
}

std::string ThreadsText(int threads) {
  return absl::StrCat(threads, threads == 1 ? " thread" : " threads");
}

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
    means.push_back(list.empty() ? "-" : RatioCell(GeometricMean(list)));
    worst.push_back(list.empty() ? "-" : RatioCell(std::ranges::min(list)));
  }
  lines.insert(lines.end(), {means, worst});
  const std::string& group = cases.front().group;
  return absl::StrCat("How many times as fast strake is on ",
                      ThreadsText(threads), group.empty() ? "" : ", in ", group,
                      ":\n\n", FormatMarkdown(lines), "\n");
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

std::string SweptCases(std::span<const CopyCase> cases, const Results& results,
                       int threads) {
  constexpr size_t kCasesShown = 15;
  std::map<std::string, std::vector<double>> by_group;
  std::multimap<double, const CopyCase*> by_share;
  std::vector<double> all;
  for (const CopyCase& what : cases) {
    const auto result = results.find(what.name);
    if (result == results.end()) continue;
    if (const std::optional<double> share = Speedup(result->second, "memcpy")) {
      by_group[what.group].push_back(*share);
      by_share.emplace(*share, &what);
      all.push_back(*share);
    }
  }
  if (all.empty()) return "";
  const auto row = [](const std::string& name, std::span<const double> shares) {
    return Cells{name, absl::StrCat(shares.size()),
                 RatioCell(GeometricMean(shares)),
                 RatioCell(std::ranges::min(shares)),
                 absl::StrCat(std::ranges::count_if(
                     shares, [](double share) { return share < kCliff; }))};
  };
  std::multimap<double, Cells> by_mean;
  for (const auto& [group, shares] : by_group) {
    by_mean.emplace(GeometricMean(shares), row(group, shares));
  }
  std::vector<Cells> groups = {
      {"Class", "Cases", "Mean", "Worst", absl::StrCat("Below ", kCliff)}};
  for (const auto& [mean, cells] : by_mean) groups.push_back(cells);
  groups.push_back(row("All", all));
  std::vector<Cells> slowest = {
      {"Slowest cases", "From", "To", "Scale axis", "Share"}};
  for (const auto& [share, what] : by_share) {
    if (slowest.size() > kCasesShown) break;
    slowest.push_back({what->name, what->from.ToString(), what->to.ToString(),
                       what->scale_axis ? absl::StrCat(*what->scale_axis) : "-",
                       RatioCell(share)});
  }
  return absl::StrCat("Shares of memcpy's speed on ", ThreadsText(threads),
                      ":\n\n", FormatMarkdown(groups), "\n",
                      FormatMarkdown(slowest), "\n");
}

std::map<int, Results> ByThreads(std::span<const Timing> timings) {
  std::map<int, Results> by_threads;
  for (const Timing& timing : timings) {
    const Cells parts = absl::StrSplit(timing.name, '/');
    int threads = 0;
    if (parts.size() < 3 || !absl::SimpleAtoi(parts[2].substr(1), &threads)) {
      continue;
    }
    Seconds& seconds = by_threads[threads][parts[0]];
    seconds[parts[1]] = timing.seconds;
    if (std::ranges::count(kPeers, parts[1]) != 0) {
      double& best = seconds.emplace(kBestPeer, timing.seconds).first->second;
      best = std::min(best, timing.seconds);
    }
  }
  return by_threads;
}

}  // namespace

std::string SummarizeSweep(std::span<const CopyCase> cases,
                           std::span<const Timing> timings) {
  std::string text;
  for (const auto& [threads, results] : ByThreads(timings)) {
    text += SweptCases(cases, results, threads);
  }
  return text;
}

std::string SummarizeCopies(std::span<const CopyCase> cases,
                            std::span<const Timing> timings) {
  const std::map<int, Results> by_threads = ByThreads(timings);
  std::string text;
  for (auto first = cases.begin(); first != cases.end();) {
    const auto end = std::find_if(
        first, cases.end(),
        [&](const CopyCase& what) { return what.group != first->group; });
    for (const auto& [threads, results] : by_threads) {
      text += LargeCases({first, end}, results, threads);
    }
    first = end;
  }
  if (by_threads.empty()) return text;
  return text + TinyCases(cases, by_threads.begin()->second);
}

}  // namespace strake

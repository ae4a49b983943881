#include "strake/benchmarks/ratio_table.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace strake {
namespace {

constexpr std::string_view kOurs = "strake";

using Cells = std::vector<std::string>;

struct Row {
  std::string name;
  std::string threads;
  std::map<std::string, double> seconds;  // By contender.
};

// The rows that one geometric mean covers.
struct Group {
  std::string name;
  std::string threads;
  std::vector<const Row*> rows;
};

template <typename T>
T& FindOrAppend(std::vector<T>& list, const std::string& name,
                const std::string& threads) {
  for (T& item : list) {
    if (item.name == name && item.threads == threads) return item;
  }
  return list.emplace_back(T{.name = name, .threads = threads});
}

std::optional<double> Speedup(const Row& row, const std::string& peer) {
  const auto ours = row.seconds.find(std::string(kOurs));
  const auto theirs = row.seconds.find(peer);
  if (peer == kOurs || ours == row.seconds.end() ||
      theirs == row.seconds.end()) {
    return std::nullopt;
  }
  return theirs->second / ours->second;
}

std::string TimeCell(const Row& row, const std::string& contender) {
  const auto time = row.seconds.find(contender);
  if (time == row.seconds.end()) return "-";
  const std::optional<double> speedup = Speedup(row, contender);
  if (!speedup) return FormatTime(time->second);
  return absl::StrFormat("%s (%.2fx)", FormatTime(time->second), *speedup);
}

std::string MeanCell(const Group& group, const std::string& peer) {
  double log_sum = 0;
  int count = 0;
  for (const Row* row : group.rows) {
    if (const std::optional<double> speedup = Speedup(*row, peer)) {
      log_sum += std::log(*speedup);
      ++count;
    }
  }
  if (count == 0) return "-";
  return absl::StrFormat("%.2fx", std::exp(log_sum / count));
}

std::vector<Group> GroupRows(const std::vector<Row>& rows) {
  std::vector<Group> families;
  std::vector<Group> all;
  for (const Row& row : rows) {
    const std::string stem =
        row.name.substr(0, row.name.find_last_not_of("0123456789") + 1);
    const bool numbered = stem != row.name && stem.ends_with('_');
    FindOrAppend(families, numbered ? stem + "N" : row.name, row.threads)
        .rows.push_back(&row);
    FindOrAppend(all, "all", row.threads).rows.push_back(&row);
  }
  const auto is_single = [](const Group& g) { return g.rows.size() == 1; };
  std::erase_if(families, is_single);
  std::erase_if(all, is_single);
  return families.empty() ? all : families;
}

}  // namespace

std::string FormatTime(double seconds) {
  if (seconds < 1e-6) return absl::StrFormat("%.1f ns", seconds * 1e9);
  if (seconds < 1e-3) return absl::StrFormat("%.2f us", seconds * 1e6);
  return absl::StrFormat("%.2f ms", seconds * 1e3);
}

std::string FormatMarkdown(std::vector<Cells> lines) {
  std::vector<int> widths(lines.front().size());
  for (const Cells& cells : lines) {
    for (size_t i = 0; i < cells.size(); ++i) {
      widths[i] = std::max(widths[i], static_cast<int>(cells[i].size()));
    }
  }
  Cells rule;
  for (const int width : widths) {
    rule.push_back(std::string(width - 1, '-') + (rule.empty() ? '-' : ':'));
  }
  lines.insert(lines.begin() + 1, std::move(rule));

  std::string text;
  for (const Cells& cells : lines) {
    absl::StrAppendFormat(&text, "| %-*s |", widths[0], cells[0]);
    for (size_t i = 1; i < cells.size(); ++i) {
      absl::StrAppendFormat(&text, " %*s |", widths[i], cells[i]);
    }
    text += '\n';
  }
  return text;
}

std::string FormatRatios(std::span<const Timing> timings) {
  std::vector<Row> rows;
  Cells contenders = {std::string(kOurs)};
  for (const Timing& timing : timings) {
    const Cells parts = absl::StrSplit(timing.name, '/');
    if (parts.size() < 3) continue;
    const std::string threads(absl::StripPrefix(parts[2], "t"));
    FindOrAppend(rows, parts[0], threads).seconds[parts[1]] = timing.seconds;
    if (std::count(contenders.begin(), contenders.end(), parts[1]) == 0) {
      contenders.push_back(parts[1]);
    }
  }

  std::vector<Cells> lines = {{"Case", "Threads"}};
  lines[0].insert(lines[0].end(), contenders.begin(), contenders.end());
  for (const Row& row : rows) {
    Cells& cells = lines.emplace_back(Cells{row.name, row.threads});
    for (const std::string& name : contenders) {
      cells.push_back(TimeCell(row, name));
    }
  }
  for (const Group& group : GroupRows(rows)) {
    Cells& cells = lines.emplace_back(
        Cells{absl::StrCat(group.name, ", geometric mean"), group.threads});
    for (const std::string& name : contenders) {
      cells.push_back(MeanCell(group, name));
    }
  }
  return absl::StrCat("Median times, and how many times as fast ", kOurs,
                      " is:\n\n", FormatMarkdown(std::move(lines)));
}

}  // namespace strake

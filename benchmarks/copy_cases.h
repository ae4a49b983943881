// The table of cases that the copy benchmark runs.
//
// A table is UTF-8 text with the columns name, dims, src_dtype, src_layout,
// dst_dtype, dst_layout and, if wanted, scale and scale_axis; others are
// ignored. Cells are separated by tabs, commas or semicolons, and may be
// quoted. Lines above the header, empty lines and lines that begin with # are
// skipped.

#ifndef STRAKE_BENCHMARKS_COPY_CASES_H_
#define STRAKE_BENCHMARKS_COPY_CASES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"

namespace strake {

struct CopyCase {
  std::string name;
  Layout from;
  Layout to;
  // Quantises to an integer type, and dequantises to any other.
  std::optional<float> scale;
  // Each index along this axis has its own scale, from `scale` to twice that.
  std::optional<int> scale_axis;
  // The cases of a group share a mean: a table, or a class of the sweep.
  std::string group;

  // Empty if the case is not scaled.
  std::vector<float> Scales() const;
  CopyOptions Options() const;

  // Bytes read plus bytes written, with the destination's padding.
  int64_t TrafficBytes() const;

  // So small that it measures the cost of a call.
  bool IsTiny() const { return TrafficBytes() <= 8192; }
};

// An error names the line and the cause. Every case can be planned.
absl::StatusOr<std::vector<CopyCase>> ParseCopyCases(std::string_view table);

// The cases of copy_cases.tsv and copy_cases_hard.tsv, as two groups.
std::vector<CopyCase> DefaultCopyCases();

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_COPY_CASES_H_

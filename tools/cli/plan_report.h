// What `strake run` tells of a plan. Names from the model stay text in each
// format, whatever bytes they hold.

#ifndef STRAKE_TOOLS_CLI_PLAN_REPORT_H_
#define STRAKE_TOOLS_CLI_PLAN_REPORT_H_

#include <span>
#include <string>

#include "strake/runtime/executor.h"

namespace strake::cli {

// A row for each step that runs or is a view, and a line for the folded ones.
std::string FormatPlanTable(std::span<const PlanStep> steps);

// For Graphviz.
std::string FormatPlanDot(std::span<const PlanStep> steps);

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_PLAN_REPORT_H_

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/status/statusor.h"
#include "strake/platform/platform_info.h"
#include "strake/tools/fuzz/targets.h"

namespace strake::fuzz {

bool PlatformText(std::string_view input) {
  const absl::StatusOr<PlatformInfo> chip = PlatformInfo::Parse(input);
  const std::vector<PlatformProblem> problems = PlatformInfo::Check(input);
  ABSL_CHECK_EQ(chip.ok(),
                std::none_of(problems.begin(), problems.end(),
                             [](const PlatformProblem& problem) {
                               return problem.severity ==
                                      PlatformProblem::Severity::kError;
                             }));
  if (!chip.ok()) return false;

  const absl::StatusOr<PlatformInfo> again =
      PlatformInfo::Parse(chip->ToText());
  ABSL_CHECK_OK(again.status());
  ABSL_CHECK(*again == *chip && chip->Diff(*again).empty());

  for (const PlatformSection& section : chip->sections()) {
    for (const auto& entry : section.entries) {
      chip->GetInteger(section.name, entry.key).IgnoreError();
      chip->GetReal(section.name, entry.key).IgnoreError();
      chip->GetList(section.name, entry.key).IgnoreError();
    }
  }
  chip->Resolve({}).IgnoreError();
  return true;
}

}  // namespace strake::fuzz

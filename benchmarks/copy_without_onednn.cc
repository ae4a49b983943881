// Takes the place of copy_onednn.cc where oneDNN is not installed.

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/benchmarks/copy_contenders.h"

namespace strake {

absl::StatusOr<CopyRunner> PrepareOneDnn(const CopyJob& /*job*/) {
  return absl::UnimplementedError("oneDNN is not installed");
}

absl::StatusOr<CopyRunner> PrepareOneDnnWithPlanning(const CopyJob& job) {
  return PrepareOneDnn(job);
}

}  // namespace strake

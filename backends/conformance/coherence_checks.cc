// Whether the host and the device see each other's writes. The host decides
// when a write-back or invalidate is due; these check that each does its job.

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/checks.h"
#include "strake/backends/conformance/probe.h"
#include "strake/backends/conformance/trial.h"
#include "strake/backends/conformance/witness.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::conformance {
namespace {

constexpr int kLineCount = 8;

// For a check that is given a buffer of a few lines, clean and just read.
template <absl::Status (*kCheck)(Context&, Witness&, int64_t line_bytes)>
absl::Status OnSharedLines(Context& context) {
  if (context.memory()->kind() != MemoryKind::kShared) {
    return context.Skip("the device has no memory of its own that is mapped");
  }
  const int64_t line_bytes = context.memory()->line_bytes();
  STRAKE_ASSIGN_OR_RETURN(
      Witness witness,
      Witness::Allocate(context.memory(), kLineCount * line_bytes, 0));
  STRAKE_RETURN_IF_ERROR(witness.buffer.WriteBack());
  STRAKE_RETURN_IF_ERROR(witness.Verify("after a write-back"));
  return kCheck(context, witness, line_bytes);
}

absl::Status WriteBack(Context& context, Witness& witness, int64_t line_bytes) {
  const Buffer& buffer = witness.buffer;
  STRAKE_RETURN_IF_ERROR(witness.Write({2 * line_bytes, 3 * line_bytes}, 1));
  STRAKE_RETURN_IF_ERROR(buffer.WriteBack());
  STRAKE_RETURN_IF_ERROR(buffer.Invalidate({.force = true}));
  STRAKE_RETURN_IF_ERROR(witness.Verify("after a write-back and invalidate"));

  Bytes on_device(witness.expected.size());
  const absl::Status read =
      context.memory()->Download(buffer.handle(), 0, on_device);
  if (absl::IsUnimplemented(read)) return absl::OkStatus();
  STRAKE_RETURN_IF_ERROR(read);
  return ExpectBytes(on_device, witness.expected,
                     "in a download after a write-back");
}

// Changes `range` behind the host's cache, or returns Unimplemented.
absl::Status WriteOnDevice(Context& context, Witness& witness,
                           ByteRange range) {
  STRAKE_ASSIGN_OR_RETURN(const Witness source,
                          Witness::Allocate(context.memory(), range.size, 1));
  absl::Status copied =
      CopyOnDevice(source, {0, range.size}, witness, range.offset);
  if (!absl::IsUnimplemented(copied)) return copied;
  STRAKE_ASSIGN_OR_RETURN(
      const DeviceAccess access,
      witness.buffer.BeginDeviceAccess(Access::kWrite, range, {.queue = 1}));
  return context.memory()->Upload(witness.Plan(range, 1),
                                  witness.buffer.handle(), range.offset);
}

absl::Status Invalidate(Context& context, Witness& witness,
                        int64_t line_bytes) {
  const absl::Status written =
      WriteOnDevice(context, witness, {2 * line_bytes, 3 * line_bytes});
  if (absl::IsUnimplemented(written)) {
    return context.Skip("only a kernel can write to the device's memory");
  }
  STRAKE_RETURN_IF_ERROR(written);
  return witness.Verify("after the device wrote lines that the host had read");
}

absl::Status Lines(Context& /*context*/, Witness& witness, int64_t line_bytes) {
  STRAKE_ASSIGN_OR_RETURN(
      const Buffer middle,
      witness.buffer.SubBuffer({3 * line_bytes, line_bytes}));
  STRAKE_RETURN_IF_ERROR(witness.Write({2 * line_bytes, line_bytes}, 1));
  STRAKE_RETURN_IF_ERROR(witness.Write({4 * line_bytes, line_bytes}, 2));
  STRAKE_RETURN_IF_ERROR(middle.Invalidate({.force = true}));
  return witness.Verify("after a line between two dirty ones was invalidated");
}

absl::Status Launches(Context& context, const Probe& probe) {
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          context.device().CreateQueue());
  STRAKE_ASSIGN_OR_RETURN(Trial trial, probe.NewTrial(0));
  for (int round = 1; round <= 3; ++round) {
    STRAKE_RETURN_IF_ERROR(
        WithContext(trial.Run(*queue),
                    absl::StrCat("use ", round, " of one set of buffers")));
    STRAKE_RETURN_IF_ERROR(trial.RefillInputs(round));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Check> CoherenceChecks() {
  return {{"coherence/write-back", OnSharedLines<WriteBack>},
          {"coherence/invalidate", OnSharedLines<Invalidate>},
          {"coherence/lines", OnSharedLines<Lines>},
          {"coherence/launches", WithProbe<Launches>}};
}

}  // namespace strake::conformance

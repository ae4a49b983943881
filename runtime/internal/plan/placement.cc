#include "strake/runtime/internal/plan/placement.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/plan_options.h"
#include "strake/tensor/copy_nest_plan.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {
namespace {

// As in Queue::StartCopy(): more nests than this must be that long on average.
constexpr int64_t kFewNests = 1024;
constexpr int64_t kMinNestBytes = 64;

absl::Status Noted(absl::Status status, Program& program, int backend,
                   std::string_view title, bool needs_f16 = false) {
  if (absl::IsUnimplemented(status)) {
    program.refusals.insert({static_cast<size_t>(backend), std::string(title),
                             std::string(status.message()), needs_f16});
  }
  return status;
}

absl::Status CheckDTypes(const BoundOp& asked, const BoundOp& offered,
                         bool allow_f16) {
  for (size_t i = 0; i < asked.operand_count(); ++i) {
    const DType wanted = asked.operand(i).dtype();
    const DType found = offered.operand(i).dtype();
    if (found != wanted &&
        !(allow_f16 && wanted == DType::kF32 && found == DType::kF16)) {
      return absl::UnimplementedError(absl::StrCat(
          "it offers ", found, " for ", wanted, ", which is not allowed"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<BoundOp> GetOffer(Program& program, int backend,
                                 const BoundOp& asked, std::string_view title) {
  const PlanBackend& entry = program.options.backends[backend];
  absl::StatusOr<BoundOp> offered =
      entry.kernels->device()->ChooseLayouts(asked);
  if (!offered.ok()) return Noted(offered.status(), program, backend, title);
  absl::Status allowed = CheckDTypes(asked, *offered, entry.allow_f16);
  if (allowed.ok()) return offered;
  return Noted(std::move(allowed), program, backend, title,
               CheckDTypes(asked, *offered, /*allow_f16=*/true).ok());
}

absl::StatusOr<std::shared_ptr<const Kernel>> GetKernel(
    Program& program, int backend, const BoundOp& asked,
    std::string_view title) {
  STRAKE_ASSIGN_OR_RETURN(BoundOp offered,
                          GetOffer(program, backend, asked, title));
  auto kernel = program.options.backends[backend].kernels->Get(
      {.op = std::move(offered)});
  if (kernel.ok()) return kernel;
  return Noted(kernel.status(), program, backend, title);
}

bool EngineTakes(const Device& device, const Tensor& from, const Tensor& to) {
  if (!device.info().asynchronous_copies || from.dtype() != to.dtype()) {
    return false;
  }
  auto nests = PlanCopyNests(from.layout(), to.layout());
  if (!nests.ok()) return false;
  ShiftCopyNests(absl::MakeSpan(*nests), from.byte_range().offset,
                 to.byte_range().offset);
  const int64_t bytes = to.layout().element_count() * BitWidth(to.dtype()) / 8;
  return CutCopyNests(*nests, device.memory()->transfer_limits(),
                      std::max(kFewNests, bytes / kMinNestBytes))
      .ok();
}

}  // namespace strake::plan_internal

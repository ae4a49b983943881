#include "strake/backends/sdk/device.h"

#include <memory>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "strake/backends/kernel.h"
#include "strake/backends/queue.h"
#include "strake/backends/sdk/work_queue.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::sdk {

absl::StatusOr<EventTimes> Event::Times() {
  return absl::UnimplementedError("its events have no timestamps");
}

absl::StatusOr<std::unique_ptr<Event>> Queue::StartTransfer(
    const Transfer& /*transfer*/, const Peers& /*peers*/) {
  return absl::UnimplementedError("its queues take no transfers");
}

absl::StatusOr<KernelBinary> Device::Compile(const KernelSpec& spec) {
  if (spec.op) return KernelBinary{.cacheable = false};
  return absl::UnimplementedError(
      absl::StrCat(Printable(spec.name), ": this backend runs operators only"));
}

absl::Status Device::CheckDefaultBinary(const KernelSpec& spec,
                                        std::string_view binary) {
  STRAKE_RETURN_IF_ERROR(Device::Compile(spec).status());
  if (binary.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(Printable(spec.kernel_name()), ": the binary has ",
                   binary.size(), " bytes, expected 0"));
}

absl::StatusOr<std::unique_ptr<Queue>> Device::CreateQueue() {
  return std::make_unique<WorkQueue>(traits_.memory.get());
}

const void* Device::FindExtension(std::string_view /*name*/) { return nullptr; }

KernelBinary CacheableBinary(std::string_view bytes) {
  const auto raw = std::as_bytes(std::span(bytes));
  return {.bytes = {raw.begin(), raw.end()}};
}

absl::Status UnknownOperator(std::string_view name,
                             absl::Span<const std::string_view> known) {
  return absl::UnimplementedError(absl::StrCat(Printable(name), " is none of ",
                                               absl::StrJoin(known, ", ")));
}

}  // namespace strake::sdk

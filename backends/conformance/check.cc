#include "strake/backends/conformance/check.h"

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/platform/status_macros.h"

namespace strake::conformance {

absl::StatusOr<std::shared_ptr<Backend>> Context::Make() const {
  Step("starting the backend");
  STRAKE_ASSIGN_OR_RETURN(std::shared_ptr<Backend> backend, open_());
  if (backend == nullptr) return Fault("the factory gave a null backend");
  if (device_index_ >= backend->devices().size()) {
    return Fault("the device's index is ", device_index_, ", expected below ",
                 backend->devices().size());
  }
  Step("");
  return backend;
}

absl::Status Context::Open() {
  if (backend_ != nullptr) return absl::OkStatus();
  STRAKE_ASSIGN_OR_RETURN(backend_, Make());
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Device>> Context::OpenAnother() const {
  const absl::StatusOr<std::shared_ptr<Backend>> other = Make();
  if (!other.ok()) return WithContext(other.status(), "a second instance");
  if (*other == backend_) return nullptr;
  return (*other)->devices()[device_index_];
}

absl::Status ExpectReason(const absl::Status& status) {
  // The second is what the adapter says for a plugin that left the buffer
  // empty.
  if (!status.ok() && (status.message().empty() ||
                       status.message().ends_with("gave no reason"))) {
    return Fault("an error has no message: ", status.ToString());
  }
  return absl::OkStatus();
}

absl::Status ExpectError(const absl::Status& status, std::string_view what) {
  if (status.ok()) return Fault("it took ", what);
  return WithContext(ExpectReason(status), what);
}

absl::Status ExpectRefusal(const absl::Status& status, absl::StatusCode code) {
  if (status.code() == code) return ExpectReason(status);
  return Fault("expected ", absl::StatusCodeToString(code), ", got ",
               status.ToString());
}

}  // namespace strake::conformance

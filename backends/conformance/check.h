// What a conformance check is, and what it is given.

#ifndef STRAKE_BACKENDS_CONFORMANCE_CHECK_H_
#define STRAKE_BACKENDS_CONFORMANCE_CHECK_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance_options.h"
#include "strake/tensor/memory.h"

namespace strake::conformance {

// One run of one check on one device. It refers to the constructor's arguments.
class Context {
 public:
  using Factory = std::function<absl::StatusOr<std::shared_ptr<Backend>>()>;

  Context(const Factory& open, std::shared_ptr<Backend>& backend,
          size_t device_index, const ConformanceOptions& options)
      : open_(open),
        backend_(backend),
        device_index_(device_index),
        options_(options) {}

  // The suite's own instance, which is open when a check begins.
  absl::Status Open();
  void Close() { backend_.reset(); }
  const Device& device() const { return *backend_->devices()[device_index_]; }
  const std::shared_ptr<MemorySpace>& memory() const {
    return device().memory();
  }

  const std::vector<std::shared_ptr<Device>>& devices() const {
    return backend_->devices();
  }

  // The same device of a new instance, or null if the factory makes none.
  absl::StatusOr<std::shared_ptr<const Device>> OpenAnother() const;

  const ConformanceOptions& options() const { return options_; }
  absl::Duration patience() const { return options_.patience; }

  // Says what comes next, in case it crashes or hangs.
  void Step(std::string_view step) const {
    if (options_.on_step) options_.on_step(step);
  }

  // For a check to return.
  absl::Status Pass(std::string coverage) {
    note_ = std::move(coverage);
    return absl::OkStatus();
  }
  absl::Status Skip(std::string reason) {
    skipped_ = true;
    return Pass(std::move(reason));
  }

  bool skipped() const { return skipped_; }
  const std::string& note() const { return note_; }

 private:
  absl::StatusOr<std::shared_ptr<Backend>> Make() const;

  const Factory& open_;
  std::shared_ptr<Backend>& backend_;
  size_t device_index_;
  const ConformanceOptions& options_;
  bool skipped_ = false;
  std::string note_;
};

// Any error is a failure, whether it is the backend's or a Fault().
struct Check {
  std::string name;
  std::function<absl::Status(Context&)> run;
};

template <typename... Parts>
absl::Status Fault(const Parts&... parts) {
  return absl::InternalError(absl::StrCat(parts...));
}

// A fault if `status` is an error that does not explain itself.
absl::Status ExpectReason(const absl::Status& status);

// A fault unless `status`, the answer to `what`, is an error with a reason.
absl::Status ExpectError(const absl::Status& status, std::string_view what);

// A fault unless `status` is an error of this code, with a reason.
absl::Status ExpectRefusal(const absl::Status& status, absl::StatusCode code);

}  // namespace strake::conformance

#endif  // STRAKE_BACKENDS_CONFORMANCE_CHECK_H_

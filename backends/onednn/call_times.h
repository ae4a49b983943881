// How long the onednn backend has spent inside oneDNN, for telling a runtime's
// overhead from the library's work. Using it needs no oneDNN headers.
//
//   const auto* times = static_cast<const onednn::CallTimes*>(
//       device->FindExtension(onednn::kCallTimesExtension));
//   const int64_t before = times->compute_ns;
//   RunTheModel();
//   const int64_t inside = times->compute_ns - before;

#ifndef STRAKE_BACKENDS_ONEDNN_CALL_TIMES_H_
#define STRAKE_BACKENDS_ONEDNN_CALL_TIMES_H_

#include <atomic>
#include <cstdint>
#include <string_view>

namespace strake::onednn {

inline constexpr std::string_view kCallTimesExtension = "onednn.call_times";

// Running totals of wall time over all of a device's launches, on any thread.
struct CallTimes {
  // In convolutions, products, pooling, normalisation and element-wise calls.
  std::atomic<int64_t> compute_ns = 0;
  std::atomic<int64_t> reorder_ns = 0;
};

}  // namespace strake::onednn

#endif  // STRAKE_BACKENDS_ONEDNN_CALL_TIMES_H_

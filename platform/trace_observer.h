// Records what it observes as a trace that Perfetto and chrome://tracing open.
//
//   auto trace = std::make_shared<TraceObserver>();
//   RunWith(trace);
//   absl::Status written = trace->Write("trace.json");

#ifndef STRAKE_PLATFORM_TRACE_OBSERVER_H_
#define STRAKE_PLATFORM_TRACE_OBSERVER_H_

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "strake/platform/observer.h"

namespace strake {

// Thread-safe. Each thread and each device queue gets a track.
class TraceObserver final : public Observer {
 public:
  // Keeps the first `max_events`; a viewer opens few more than the default.
  explicit TraceObserver(int64_t max_events = 500'000);
  ~TraceObserver() override;

  void Observe(const Observation& observation) override;

  // The events that came past the limit, or when no heap was left.
  int64_t dropped_count() const;

  // All so far, in the Trace Event format, timed from the earliest. Bytes that
  // are not UTF-8 become U+FFFD.
  std::string ToJson() const;

  // Writes that, whole or not at all.
  absl::Status Write(const std::filesystem::path& path) const;

 private:
  struct Record;

  const int64_t max_events_;

  mutable std::mutex mutex_;
  Record* newest_ = nullptr;
  int64_t count_ = 0;
  int64_t dropped_count_ = 0;
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_TRACE_OBSERVER_H_

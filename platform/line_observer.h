// Prints a line for each event as it ends, as oneDNN's verbose mode does.
//
//   auto lines = std::make_shared<LineObserver>(std::cerr);
//
// The fields are parted by tabs: "strake", the activity, the place, the name,
// the bytes, the milliseconds, "ok" or "failed", and the detail.

#ifndef STRAKE_PLATFORM_LINE_OBSERVER_H_
#define STRAKE_PLATFORM_LINE_OBSERVER_H_

#include <iosfwd>
#include <mutex>

#include "absl/base/attributes.h"
#include "strake/platform/observer.h"

namespace strake {

// Thread-safe, if nothing else writes to the stream meanwhile. Control
// characters, tabs among them, and bytes that are not UTF-8 are escaped.
class LineObserver final : public Observer {
 public:
  explicit LineObserver(std::ostream& out ABSL_ATTRIBUTE_LIFETIME_BOUND)
      : out_(out) {}

  // Flushes, so that the last line before a crash is there.
  void Observe(const Observation& observation) override;

 private:
  std::mutex mutex_;
  std::ostream& out_;
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_LINE_OBSERVER_H_

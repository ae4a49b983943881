#include "strake/platform/line_observer.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <ostream>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/observer.h"

namespace strake {
namespace {

// Plain text needs no heap, of which there may be none left.
std::string_view Escaped(std::string_view text, std::string& storage) {
  if (std::all_of(text.begin(), text.end(), absl::ascii_isprint)) return text;
  return storage = Printable(text);
}

}  // namespace

void LineObserver::Observe(const Observation& observation) {
  const std::chrono::duration<double, std::milli> time =
      observation.end - observation.start;
  std::string place;
  std::string name;
  std::string detail;
  const std::lock_guard lock(mutex_);
  out_ << absl::StreamFormat("strake\t%s\t%s\t%s\t%d\t%.4f\t%s\t%s\n",
                             ActivityName(observation.activity),
                             Escaped(observation.place, place),
                             Escaped(observation.name, name), observation.bytes,
                             time.count(), observation.failed ? "failed" : "ok",
                             Escaped(observation.detail, detail))
       << std::flush;
}

}  // namespace strake

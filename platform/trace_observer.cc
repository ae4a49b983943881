// Observing only copies the event, so that it disturbs the times little. A
// record never changes once it is in the list, so formatting needs no lock.

#include "strake/platform/trace_observer.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <new>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"
#include "strake/platform/internal/file.h"
#include "strake/platform/observer.h"

namespace strake {
namespace {

std::string JsonText(std::string_view text) {
  return nlohmann::json(text).dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true,
                                   nlohmann::json::error_handler_t::replace);
}

double Microseconds(Observation::Clock::duration duration) {
  return std::chrono::duration<double, std::micro>(duration).count();
}

// Numbers the tracks. A thread's events nest, as a track's must. A queue's may
// overlap, so it gets as many tracks as that takes.
class Tracks {
 public:
  int Of(std::thread::id thread, const Observation& what) {
    std::vector<Track>& own = tracks_[{thread, what.queue}];
    auto free = std::find_if(own.begin(), own.end(), [&](const Track& track) {
      return what.queue == 0 || track.end <= what.start;
    });
    if (free == own.end()) {
      free = own.insert(free, {.number = ++count_});
      absl::StrAppendFormat(
          &names_,
          ",\n"
          R"({"ph":"M","name":"thread_name","pid":1,"tid":%d,)"
          R"("args":{"name":%s}})",
          count_,
          JsonText(what.queue == 0 ? absl::StrCat("thread ", ++thread_count_)
                                   : absl::StrCat(what.place, " queue")));
    }
    free->end = what.end;
    return free->number;
  }

  // The events that name them, each after a comma.
  const std::string& names() const { return names_; }

 private:
  struct Track {
    int number;
    Observation::Clock::time_point end;
  };

  std::map<std::pair<std::thread::id, uint64_t>, std::vector<Track>> tracks_;
  int count_ = 0;
  int thread_count_ = 0;
  std::string names_;
};

}  // namespace

// Its texts follow it in the same allocation.
struct TraceObserver::Record {
  Observation what;
  std::thread::id thread;  // None if a queue did the work.
  Record* older;
};

TraceObserver::TraceObserver(int64_t max_events) : max_events_(max_events) {}

TraceObserver::~TraceObserver() {
  while (newest_ != nullptr) {
    ::operator delete(std::exchange(newest_, newest_->older));
  }
}

void TraceObserver::Observe(const Observation& observation) {
  const std::lock_guard lock(mutex_);
  void* memory =
      count_ >= max_events_
          ? nullptr
          : ::operator new(sizeof(Record) + observation.place.size() +
                               observation.name.size() +
                               observation.detail.size(),
                           std::nothrow);
  if (memory == nullptr) {
    ++dropped_count_;
    return;
  }
  ++count_;
  newest_ = new (memory) Record{
      observation,
      observation.queue == 0 ? std::this_thread::get_id() : std::thread::id(),
      newest_};
  Observation& kept = newest_->what;
  char* next = static_cast<char*>(memory) + sizeof(Record);
  for (std::string_view* text : {&kept.place, &kept.name, &kept.detail}) {
    char* const end = std::copy(text->begin(), text->end(), next);
    *text = {std::exchange(next, end), end};
  }
}

int64_t TraceObserver::dropped_count() const {
  const std::lock_guard lock(mutex_);
  return dropped_count_;
}

std::string TraceObserver::ToJson() const {
  std::unique_lock lock(mutex_);
  const Record* newest = newest_;
  lock.unlock();
  std::vector<const Record*> records;
  auto origin = Observation::Clock::time_point::max();
  for (const Record* each = newest; each != nullptr; each = each->older) {
    records.push_back(each);
    origin = std::min(origin, each->what.start);
  }
  // Of two events with the same times, viewers take the first for the parent.
  std::reverse(records.begin(), records.end());
  std::stable_partition(records.begin(), records.end(), [](const Record* each) {
    return each->what.activity == Activity::kStep;
  });

  std::string events;
  Tracks tracks;
  for (const Record* record : records) {
    const Observation& what = record->what;
    const std::string_view activity = ActivityName(what.activity);
    absl::StrAppendFormat(
        &events,
        R"(%s{"ph":"X","name":%s,"cat":"%s","pid":1,"tid":%d,"ts":%.3f,)"
        R"("dur":%.3f,"args":{"place":%s,"detail":%s,"bytes":%d,"failed":%v}})",
        events.empty() ? "" : ",\n",
        JsonText(what.name.empty() ? activity : what.name), activity,
        tracks.Of(record->thread, what), Microseconds(what.start - origin),
        Microseconds(what.end - what.start), JsonText(what.place),
        JsonText(what.detail), what.bytes, what.failed);
  }
  return absl::StrCat("{\"traceEvents\": [\n", events, tracks.names(),
                      "\n]}\n");
}

absl::Status TraceObserver::Write(const std::filesystem::path& path) const {
  return WriteFileAtomically(path, ToJson());
}

}  // namespace strake

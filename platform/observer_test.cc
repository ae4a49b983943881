#include "strake/platform/observer.h"

#include <chrono>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "nlohmann/json.hpp"
#include "strake/platform/line_observer.h"
#include "strake/platform/testing/heap_failure.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/platform/trace_observer.h"

namespace strake {
namespace {

using ::std::chrono::microseconds;
using ::testing::MatchesRegex;

constexpr Observation::Clock::time_point kStart(std::chrono::hours(1));
constexpr Observation kUpload = {.activity = Activity::kUpload,
                                 .place = "npu",
                                 .bytes = 4096,
                                 .start = kStart,
                                 .end = kStart + microseconds(1500)};
constexpr Observation kLaunch = {.activity = Activity::kLaunch,
                                 .place = "npu",
                                 .name = "\"\\\n\té\xff\x1b",
                                 .detail = "f32[2] a",
                                 .failed = true,
                                 .start = kStart + microseconds(2000),
                                 .end = kStart + microseconds(2250),
                                 .queue = 7};

TEST(LineObserverTest, PrintsOneLineOfFieldsForEachEvent) {
  std::ostringstream out;
  LineObserver lines(out);
  lines.Observe(kUpload);
  lines.Observe(kLaunch);
  EXPECT_EQ(out.str(),
            "strake\tupload\tnpu\t\t4096\t1.5000\tok\t\n"
            "strake\tlaunch\tnpu\t\"\\\\n\\té\\xff\\x1b\t0\t0.2500\tfailed\t"
            "f32[2] a\n");
}

TEST(ObservedTest, ReportsTheOutcomeAndPassesItOn) {
  const auto fail = [] { return absl::InternalError("lost"); };
  std::ostringstream out;
  LineObserver lines(out);
  EXPECT_EQ(Observed(nullptr, {}, fail), fail());
  EXPECT_EQ(Observed(&lines, {.activity = Activity::kCompile}, fail), fail());
  EXPECT_THAT(out.str(),
              MatchesRegex("strake\tcompile\t\t\t0\t[0-9.]+\tfailed\t\n"));
}

TEST(TraceObserverTest, WritesEventsOnTracksAndKeepsTextAsText) {
  TraceObserver trace;
  EXPECT_TRUE(nlohmann::json::parse(trace.ToJson())["traceEvents"].empty());
  trace.Observe(kUpload);
  trace.Observe(kLaunch);
  const TempDir folder;
  STRAKE_ASSERT_OK(trace.Write(folder.path() / "trace.json"));
  EXPECT_EQ(nlohmann::json::parse(folder.Read("trace.json"))["traceEvents"],
            nlohmann::json::parse(R"([
    {"ph": "X", "name": "upload", "cat": "upload", "pid": 1, "tid": 1,
     "ts": 0, "dur": 1500,
     "args": {"place": "npu", "detail": "", "bytes": 4096, "failed": false}},
    {"ph": "X", "name": "\"\\\n\té\ufffd\u001b", "cat": "launch", "pid": 1,
     "tid": 2, "ts": 2000, "dur": 250,
     "args": {"place": "npu", "detail": "f32[2] a", "bytes": 0, "failed": true}},
    {"ph": "M", "name": "thread_name", "pid": 1, "tid": 1,
     "args": {"name": "thread 1"}},
    {"ph": "M", "name": "thread_name", "pid": 1, "tid": 2,
     "args": {"name": "npu queue"}}])"));
}

TEST(TraceObserverTest, AQueuesEventsThatOverlapGetTracksOfTheirOwn) {
  TraceObserver trace;
  for (const int start : {0, 5, 10}) {
    trace.Observe({.start = kStart + microseconds(start),
                   .end = kStart + microseconds(start + 10),
                   .queue = 1});
  }
  const auto events = nlohmann::json::parse(trace.ToJson())["traceEvents"];
  EXPECT_NE(events[0]["tid"], events[1]["tid"]);
  EXPECT_EQ(events[0]["tid"], events[2]["tid"]);
}

TEST(TraceObserverTest, ThreadsFillItToItsLimitAndNoFurther) {
  TraceObserver trace(/*max_events=*/150);
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 50; ++i) trace.Observe({.queue = 1});
      EXPECT_TRUE(nlohmann::json::accept(trace.ToJson()));
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(trace.dropped_count(), 50);
  EXPECT_EQ(nlohmann::json::parse(trace.ToJson())["traceEvents"].size(), 151);
}

TEST(TraceObserverTest, DropsAnEventWhenNoHeapIsLeft) {
  FailEachAllocation([](HeapTrial& trial) {
    TraceObserver trace;
    EXPECT_TRUE(trial.Run([&] { trace.Observe(kUpload); }));
    EXPECT_EQ(trace.dropped_count(), trial.met_failure() ? 1 : 0);
  });
}

}  // namespace
}  // namespace strake

#include "strake/benchmarks/comparison.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "strake/benchmarks/ratio_table.h"

namespace strake {
namespace {

// Passes runs on to Google Benchmark's own reporter, and keeps the medians.
class MedianReporter : public benchmark::BenchmarkReporter {
 public:
  explicit MedianReporter(TimingFormatter format)
      : format_(std::move(format)) {}

  bool ReportContext(const Context& context) override {
    return display_->ReportContext(context);
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    std::vector<Run> shown;
    for (const Run& run : runs) {
      const bool skipped = run.skipped != benchmark::internal::NotSkipped;
      const bool is_median =
          run.aggregate_name == "median" || run.repetitions == 1;
      failed_ |= run.skipped == benchmark::internal::SkippedWithError;
      if (is_median && !skipped) Record(run);
      if (is_median || skipped || !to_console()) shown.push_back(run);
    }
    if (!shown.empty()) display_->ReportRuns(shown);
  }

  void Finalize() override {
    display_->Finalize();
    std::vector<Timing> timings;
    timings.reserve(medians_.size());
    for (const auto& [order, timing] : medians_) timings.push_back(timing);
    (to_console() ? std::cout : std::cerr) << '\n' << format_(timings);
  }

  bool failed() const { return failed_; }

 private:
  bool to_console() const {
    return dynamic_cast<benchmark::ConsoleReporter*>(display_) != nullptr;
  }

  void Record(const Run& run) {
    medians_[{run.family_index, run.per_family_instance_index}] = {
        .name = run.benchmark_name(),
        .seconds = run.GetAdjustedRealTime() /
                   benchmark::GetTimeUnitMultiplier(run.time_unit)};
  }

  TimingFormatter format_;
  // Google Benchmark keeps ownership of it.
  BenchmarkReporter* display_ = benchmark::CreateDefaultDisplayReporter();
  std::map<std::pair<int64_t, int64_t>, Timing> medians_;  // As registered.
  bool failed_ = false;
};

}  // namespace

benchmark::internal::Benchmark* RegisterContender(
    std::string_view case_name, std::string_view contender, int threads,
    std::function<void(benchmark::State&)> run) {
  const std::string name =
      absl::StrCat(case_name, "/", contender, "/t", threads);
  return benchmark::RegisterBenchmark(name, std::move(run))->UseRealTime();
}

int RunComparison(int argc, char** argv) {
  return RunComparison(argc, argv, FormatRatios);
}

int RunComparison(int argc, char** argv, TimingFormatter format) {
  // The user's flags come last, and so override these.
  std::vector<std::string> defaults = {
      "--benchmark_enable_random_interleaving=true",
      "--benchmark_repetitions=5", "--benchmark_min_time=0.05s"};
  std::vector<char*> arguments = {argv[0]};
  for (std::string& flag : defaults) arguments.push_back(flag.data());
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

  MedianReporter reporter(std::move(format));
  const size_t matched = benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
  if (matched == 0) return 2;
  return reporter.failed() ? 1 : 0;
}

}  // namespace strake

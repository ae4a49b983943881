// Times the copy beside memcpy and other libraries. See docs/benchmarks.md.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <iostream>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "benchmark/benchmark.h"
#include "strake/benchmarks/comparison.h"
#include "strake/benchmarks/copy_cases.h"
#include "strake/benchmarks/copy_contenders.h"
#include "strake/benchmarks/copy_summary.h"
#include "strake/benchmarks/copy_sweep.h"
#include "strake/benchmarks/ratio_table.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/copy/copy_checker.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using copy_internal::GuardedBytes;

constexpr std::string_view kUsage =
    R"(copy [--cases=FILE | --sweep=COUNT [--seed=N]] [--threads=1,2]
     [--offset=BYTES] [benchmark flags]

  --cases    A table like benchmarks/copy_cases.tsv. The default is that table
             and copy_cases_hard.tsv.
  --sweep    Times this many random cases beside memcpy alone, on one thread by
             default, and prints the slowest classes.
  --seed     Chooses the sweep's cases.
  --threads  The thread counts to time.
  --offset   How far past a page boundary both sides start: a multiple of 16.

)";

struct Contender {
  enum class Kind : uint8_t { kOurs, kPeer, kMemcpy };
  enum class Runs : uint8_t { kAlways, kOnOneThread, kOnTinyCases };

  std::string_view name;
  absl::StatusOr<CopyRunner> (*prepare)(const CopyJob&);
  Kind kind;
  Runs runs = Runs::kAlways;
};

using Kind = Contender::Kind;
using Runs = Contender::Runs;

constexpr auto kContenders = std::to_array<Contender>({
    {"strake", PrepareStrake, Kind::kOurs},
    {"strake_tensor", PrepareStrakeTensor, Kind::kOurs},
    {"strake_planning", PrepareStrakeWithPlanning, Kind::kOurs,
     Runs::kOnTinyCases},
    {"memcpy", PrepareMemcpy, Kind::kMemcpy},
    {"onednn", PrepareOneDnn, Kind::kPeer},
    {"onednn_planning", PrepareOneDnnWithPlanning, Kind::kPeer,
     Runs::kOnTinyCases},
    {"eigen", PrepareEigen, Kind::kPeer},
#ifdef STRAKE_HEAVY_PEERS
    {"opencv", PrepareOpenCv, Kind::kPeer},
    {"libyuv", PrepareLibyuv, Kind::kPeer, Runs::kOnOneThread},
#endif
    {"naive", PrepareNaive, Kind::kOurs, Runs::kOnOneThread},
});

// The memory of one case, which all its contenders share.
class Workload {
 public:
  Workload(const CopyCase& what, int64_t offset)
      : what_(what),
        offset_(offset),
        from_(Room(what.from), GuardedBytes::End::kFront),
        to_(Room(what.to), GuardedBytes::End::kFront) {}

  absl::StatusOr<CopyJob> Job(int threads) {
    if (from_.bytes().empty() || to_.bytes().empty()) {
      return absl::ResourceExhaustedError("the case does not fit in memory");
    }
    const CopyJob job = {what_, from_.bytes().subspan(offset_),
                         to_.bytes().subspan(offset_), threads};
    if (expected_.empty()) {
      FillSource(job.from);
      expected_.assign(what_.to.byte_size(), kUnwritten);
      copy_internal::ReferenceCopy(what_.from, what_.to, what_.Options(),
                                   job.from, expected_);
    }
    return job;
  }

  bool GivesRightResult(const CopyJob& job, const CopyRunner& run,
                        Kind kind) const {
    std::ranges::fill(job.to, kUnwritten);
    run();
    const std::span<const std::byte> wanted =
        kind == Kind::kMemcpy ? job.from.first(what_.TrafficBytes() / 2)
                              : std::span<const std::byte>(expected_);
    return std::equal(wanted.begin(), wanted.end(), job.to.begin());
  }

 private:
  static constexpr std::byte kUnwritten{0x5A};

  int64_t Room(const Layout& layout) const {
    return offset_ + std::max(layout.byte_size(), what_.TrafficBytes() / 2);
  }

  // Ordinary numbers, with a prime period so that a misplaced one shows.
  void FillSource(std::span<std::byte> bytes) const {
    const DType dtype = what_.from.dtype();
    constexpr int64_t kPeriod = 2 * 10007;
    std::vector<std::byte> period(kPeriod * BitWidth(dtype) / 8);
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    std::normal_distribution<double> normal(0, 4);
    for (int64_t i = 0; i < kPeriod; ++i) {
      StoreElement(
          dtype, period.data(), i,
          IsInteger(dtype) ? random() : FromDouble(dtype, normal(random)));
    }
    for (size_t i = 0; i < bytes.size(); i += period.size()) {
      std::copy_n(period.begin(), std::min(period.size(), bytes.size() - i),
                  &bytes[i]);
    }
  }

  const CopyCase& what_;
  int64_t offset_;
  GuardedBytes from_;
  GuardedBytes to_;
  std::vector<std::byte> expected_;
};

absl::StatusOr<CopyRunner> Prepare(Workload& workload,
                                   const Contender& contender, int threads,
                                   bool& checked) {
  STRAKE_ASSIGN_OR_RETURN(const CopyJob job, workload.Job(threads));
  STRAKE_ASSIGN_OR_RETURN(CopyRunner run, contender.prepare(job));
  if (!checked && !workload.GivesRightResult(job, run, contender.kind)) {
    const bool converts =
        job.what.from.dtype() != job.what.to.dtype() || job.what.scale;
    return contender.kind == Kind::kPeer && converts
               ? absl::UnimplementedError("rounds by another rule")
               : absl::InternalError("wrong result");
  }
  checked = true;
  return run;
}

void Register(const CopyCase& what, Workload& workload,
              const Contender& contender, int threads) {
  const auto time = [&, threads,
                     checked = false](benchmark::State& state) mutable {
    const absl::StatusOr<CopyRunner> run =
        Prepare(workload, contender, threads, checked);
    if (!run.ok()) {
      const std::string reason(run.status().message());
      return absl::IsUnimplemented(run.status()) ? state.SkipWithMessage(reason)
                                                 : state.SkipWithError(reason);
    }
    // Warms the caches, and gives new threads time to find their cores.
    const auto warm =
        std::chrono::steady_clock::now() + std::chrono::milliseconds(3);
    while (std::chrono::steady_clock::now() < warm) (*run)();
    for ([[maybe_unused]] auto iteration : state) {
      (*run)();
      benchmark::ClobberMemory();
    }
    state.SetBytesProcessed(state.iterations() * what.TrafficBytes());
  };
  RegisterContender(what.name, contender.name, threads, time);
}

struct Flags {
  std::string cases_path;
  int sweep_count = 0;
  uint64_t seed = 1;
  std::vector<int> threads;
  int64_t offset = 0;
  std::vector<char*> others;  // For Google Benchmark.
};

absl::StatusOr<Flags> ParseFlags(std::span<char*> arguments) {
  Flags flags;
  for (char* const argument : arguments) {
    std::string_view value = argument;
    bool valid = true;
    if (absl::ConsumePrefix(&value, "--cases=")) {
      flags.cases_path = value;
      valid = !value.empty();
    } else if (absl::ConsumePrefix(&value, "--sweep=")) {
      valid = absl::SimpleAtoi(value, &flags.sweep_count) &&
              flags.sweep_count >= 1 && flags.sweep_count <= 2000;
    } else if (absl::ConsumePrefix(&value, "--seed=")) {
      valid = absl::SimpleAtoi(value, &flags.seed);
    } else if (absl::ConsumePrefix(&value, "--threads=")) {
      flags.threads.clear();
      for (const std::string_view count : absl::StrSplit(value, ',')) {
        valid &= absl::SimpleAtoi(count, &flags.threads.emplace_back()) &&
                 flags.threads.back() >= 1 && flags.threads.back() <= 1024;
      }
    } else if (absl::ConsumePrefix(&value, "--offset=")) {
      valid = absl::SimpleAtoi(value, &flags.offset) && flags.offset >= 0 &&
              flags.offset < 4096 && flags.offset % 16 == 0;
    } else {
      if (value == "--help") std::cout << kUsage;
      flags.others.push_back(argument);
    }
    if (!valid) {
      return absl::InvalidArgumentError(absl::StrCat("bad flag ", argument));
    }
  }
  const bool sweeps = flags.sweep_count > 0;
  if (sweeps && !flags.cases_path.empty()) {
    return absl::InvalidArgumentError("give --cases or --sweep, not both");
  }
  if (flags.threads.empty()) {
    flags.threads = sweeps ? std::vector{1} : std::vector{1, 2};
  }
  return flags;
}

absl::StatusOr<std::vector<CopyCase>> LoadCases(std::filesystem::path path) {
  if (path.empty()) return DefaultCopyCases();
  // `bazel run` starts the program in another folder.
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY")) {
    path = folder / path;
  }
  STRAKE_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, 1 << 20));
  absl::StatusOr<std::vector<CopyCase>> cases = ParseCopyCases(text);
  if (!cases.ok()) return WithContext(cases.status(), path.string());
  return cases;
}

int Main(std::span<char*> arguments) {
  absl::StatusOr<Flags> flags = ParseFlags(arguments);
  if (!flags.ok()) {
    std::cerr << flags.status().message() << "\n\n" << kUsage;
    return 2;
  }
  const bool sweeps = flags->sweep_count > 0;
  const absl::StatusOr<std::vector<CopyCase>> cases =
      sweeps ? RandomCopyCases(flags->sweep_count, flags->seed)
             : LoadCases(flags->cases_path);
  if (!cases.ok()) {
    std::cerr << cases.status().message() << '\n';
    return 1;
  }
  std::deque<Workload> workloads;
  for (const CopyCase& what : *cases) {
    Workload& workload = workloads.emplace_back(what, flags->offset);
    for (const int threads : flags->threads) {
      for (const Contender& contender : kContenders) {
        if (contender.runs != Runs::kAlways && threads != 1) continue;
        if (contender.runs == Runs::kOnTinyCases && !what.IsTiny()) continue;
        if (sweeps && contender.name != "strake" && contender.name != "memcpy")
          continue;
        Register(what, workload, contender, threads);
      }
    }
  }
  return RunComparison(static_cast<int>(flags->others.size()),
                       flags->others.data(),
                       [&](std::span<const Timing> timings) {
                         return sweeps ? SummarizeSweep(*cases, timings)
                                       : SummarizeCopies(*cases, timings);
                       });
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) { return strake::Main({argv, argv + argc}); }

// Times a 1080p frame on its way to a detector's input, on one thread.
//
//   tools/bazel run --config=peers //benchmarks:image
//
// 1920 to 640 is exactly 3:1, where bilinear is point sampling; 608 is not. A
// peer runs whichever of its chains is fastest here, and its result must be
// close to Strake's.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "benchmark/benchmark.h"
#include "strake/benchmarks/comparison.h"
#include "strake/benchmarks/image_contenders.h"
#include "strake/benchmarks/ratio_table.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/tensor/image_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"

namespace strake {
namespace {

constexpr int64_t kWidth = 1920;
constexpr int64_t kHeight = 1080;
constexpr float kDeviation = 58;
constexpr float kQuantum = 0.02F;

// The peers round between their steps, and resize chroma at half the size.
// libyuv also has weights of seven bits, and ends 9 levels away.
constexpr double kLevelsApart = 10;

std::vector<ImageRunner> Strake(const ImageJob& job) {
  return {[job] { ABSL_CHECK_OK(job.plan.Run(job.frame, job.to)); }};
}

// Moves as many bytes in all as the frame and the input have.
std::vector<ImageRunner> Memcpy(const ImageJob& job) {
  const size_t size = (job.frame.size() + job.to.size()) / 2;
  return {[from = std::vector<char>(size, 1),
           to = std::vector<char>(size)]() mutable {
    std::memcpy(to.data(), from.data(), to.size());
  }};
}

struct Contender {
  std::string_view name;
  std::vector<ImageRunner> (*chains)(const ImageJob&);
};

constexpr Contender kContenders[] = {
    {"strake", Strake},
    {"memcpy", Memcpy},
#ifdef STRAKE_HEAVY_PEERS
    {"opencv", OpenCvChains},
    {"libyuv", LibyuvChains},
#endif
};

ImagePlan PlanOf(PixelFormat pixels, int64_t side, DType dtype) {
  ImageOptions options = {.fit = ImageFit::kLetterbox, .fill = {114}};
  options.copy.source_scaling = {.scales = {1 / 58.4F, 1 / 57.1F, 1 / 57.4F},
                                 .offsets = {123.7F, 116.3F, 103.5F},
                                 .axis = 1};
  if (IsInteger(dtype)) options.copy.destination_scaling = {{kQuantum}};
  return ImagePlan::Create({pixels, kWidth, kHeight},
                           Layout::RowMajor(dtype, {1, 3, side, side}).value(),
                           options)
      .value();
}

HostMapping Allocate(int64_t byte_size) {
  return Buffer::Allocate(HostMemory(), byte_size)
      ->Map(Access::kReadWrite)
      .value();
}

// Gentle slopes, which differ between the channels. No contender's time depends
// on the values.
void Paint(const ImagePlan& plan, std::span<std::byte> frame) {
  const int64_t pitch = plan.frame().byte_pitches[0];
  for (int64_t i = 0; i < std::ssize(frame); ++i) {
    const int64_t x = i % pitch;
    const int64_t y = i / pitch;
    const int64_t channel =
        pitch > kWidth ? x % 3 : (y < kHeight ? 0 : 1 + x % 2);
    frame[i] = static_cast<std::byte>(60 + 20 * channel +
                                      std::abs((x / 8 + y / 4) % 160 - 80));
  }
}

// In grey levels.
double Distance(const ImageJob& job, std::span<const std::byte> expected) {
  const Layout& layout = job.plan.destination();
  const DType dtype = layout.dtype();
  double largest = 0;
  for (int64_t i = 0; i < layout.element_count(); ++i) {
    const double apart =
        std::abs(ToDouble(dtype, LoadElement(dtype, job.to.data(), i)) -
                 ToDouble(dtype, LoadElement(dtype, expected.data(), i)));
    if (std::isnan(apart)) return apart;
    largest = std::max(largest, apart);
  }
  return largest * kDeviation * (IsInteger(dtype) ? kQuantum : 1);
}

size_t Fastest(const std::vector<ImageRunner>& chains) {
  using Clock = std::chrono::steady_clock;
  std::pair<Clock::duration, size_t> best = {Clock::duration::max(), 0};
  for (size_t i = 0; i < chains.size(); ++i) {
    for (int run = 0; run < 10; ++run) {
      const Clock::time_point start = Clock::now();
      chains[i]();
      best = std::min(best, {Clock::now() - start, i});
    }
  }
  return best.second;
}

// One row of the table. Its contenders share the frame and the input.
class Case {
 public:
  Case(PixelFormat pixels, int64_t side, DType dtype)
      : plan_(PlanOf(pixels, side, dtype)),
        frame_(Allocate(plan_.frame_bytes())),
        to_(Allocate(plan_.destination_bytes())) {
    Paint(plan_, frame_.mutable_bytes());
  }

  // Prepares `chosen` the first time.
  void Time(const Contender& contender, ImageRunner& chosen,
            benchmark::State& state) const {
    if (!chosen) {
      const ImageJob job = {plan_, frame_.mutable_bytes(), to_.mutable_bytes()};
      const std::vector<ImageRunner> chains = contender.chains(job);
      const ImageRunner& fastest = chains[Fastest(chains)];
      std::vector<std::byte> expected(job.to.size());
      ABSL_CHECK_OK(plan_.Run(job.frame, expected));
      std::ranges::fill(job.to, std::byte{0x7F});
      fastest();
      if (const double levels = Distance(job, expected);
          contender.chains != Memcpy && !(levels <= kLevelsApart)) {
        return state.SkipWithError(
            absl::StrCat("the result is ", levels, " levels from Strake's"));
      }
      chosen = fastest;
    }
    for (auto _ : state) {
      chosen();
      benchmark::ClobberMemory();
    }
  }

 private:
  ImagePlan plan_;
  HostMapping frame_;
  HostMapping to_;
};

void Register(std::string_view source, int64_t side, DType dtype) {
  const auto row =
      std::make_shared<Case>(ParsePixelFormat(source).value(), side, dtype);
  for (const Contender& contender : kContenders) {
    RegisterContender(
        absl::StrCat(source, "_to_", side, "_", dtype), contender.name, 1,
        [row, &contender,
         chosen = ImageRunner()](benchmark::State& state) mutable {
          row->Time(contender, chosen, state);
        });
  }
}

// Adds a column for the faster of the two libraries on each row.
std::string FormatWithBestPeer(std::span<const Timing> timings) {
  std::map<std::string, double> best;
  for (const auto& [name, seconds] : timings) {
    const std::string alias = absl::StrReplaceAll(
        name, {{"/opencv/", "/best_peer/"}, {"/libyuv/", "/best_peer/"}});
    if (alias == name) continue;
    double& least = best.try_emplace(alias, seconds).first->second;
    least = std::min(least, seconds);
  }
  std::vector<Timing> all(timings.begin(), timings.end());
  for (const auto& [name, seconds] : best) all.push_back({name, seconds});
  return FormatRatios(all);
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  for (const char* source : {"nv12", "bgr"}) {
    for (const int64_t side : {608, 640}) {
      strake::Register(source, side, strake::DType::kF32);
      strake::Register(source, side, strake::DType::kS8);
    }
  }
  return strake::RunComparison(argc, argv, strake::FormatWithBestPeer);
}

// Quantised copies of 4096x4096 weights, beside a memcpy that reads and writes
// as many bytes in all, and under --config=peers beside ggml. See
// docs/quantization.md.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "strake/benchmarks/comparison.h"
#include "strake/platform/dtype.h"
#include "strake/platform/thread_pool.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/reference.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_formats.h"
#include "strake/tensor/quantized_layout.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"

#ifdef STRAKE_HEAVY_PEERS
#include "strake/benchmarks/peers/quantize_ggml.h"
#endif

namespace strake {
namespace {

using quant_internal::At;
using quant_internal::kParts;
using quant_internal::LayoutOf;
using quant_internal::Memory;
using quant_internal::Part;
using quant_internal::ReferenceValues;
using quant_internal::ReferenceWrite;
using enum DType;
using enum ScaleRule;
using Runner = std::function<void()>;

constexpr int64_t kSize = 4096;
constexpr int64_t kDims[] = {kSize, kSize};

// The reference is slow, so it checks the first and the last rows.
constexpr int64_t kCheckedRows = 128;

struct Format {
  std::string_view name;
  QuantizedLayout layout;
  ScaleRule rule = kGiven;  // For writing it.
};

Format Blocks(GgufType type) {
  return {FindGgufType(type)->name, *GgufLayout(type, kDims)};
}
Format Plain(DType dtype) {
  return {DTypeName(dtype), {*Layout::RowMajor(dtype, kDims)}};
}

// Host memory stays where it is after its mapping ends.
Memory MemoryOf(const QuantizedTensor& tensor) {
  Memory memory;
  for (const Part part : kParts) {
    if (LayoutOf(tensor.layout(), part) == nullptr) continue;
    At(memory, part) =
        At(tensor.parts(), part).Map(Access::kReadWrite)->mutable_bytes();
  }
  return memory;
}

QuantizedBytes BytesOf(const Memory& memory) {
  return {memory.codes, memory.scales, memory.zero_points, memory.offsets};
}

// The tensors of one format, made when they are first needed.
class Store {
 public:
  explicit Store(Format format) : format_(std::move(format)) {}

  const Format& format() const { return format_; }

  // Normally distributed weights, or for blocks that we cannot write, any bytes
  // that make no f16 infinite.
  const QuantizedTensor& Source() {
    if (source_) return *source_;
    source_ = *QuantizedTensor::Allocate(HostMemory(), format_.layout);
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    if (format_.layout.blocks &&
        !FindGgufType(*format_.layout.blocks)->can_write) {
      for (std::byte& byte : MemoryOf(*source_).codes)
        byte = static_cast<std::byte>(random() & 0xBF);
      return *source_;
    }
    // Rows overlap, an odd number apart.
    constexpr int64_t kRowStep = 97;
    std::vector<float> weights(kSize * (kRowStep + 1));
    std::normal_distribution<float> normal(0, 0.02f);
    for (float& weight : weights) weight = normal(random);
    ABSL_CHECK_OK(QuantizedCopyPlan::Create(
                      {*Layout::Strided(kF32, kDims, {kRowStep, 1})},
                      format_.layout, {.scales = format_.rule})
                      ->Run({std::as_bytes(std::span(weights))},
                            BytesOf(MemoryOf(*source_))));
    return *source_;
  }

  const QuantizedTensor& Destination() {
    if (!destination_)
      destination_ = *QuantizedTensor::Allocate(HostMemory(), format_.layout);
    return *destination_;
  }

 private:
  Format format_;
  std::optional<QuantizedTensor> source_;
  std::optional<QuantizedTensor> destination_;
};

struct Case {
  Store& from;
  Store& to;

  std::string Name() const {
    return absl::StrCat(from.format().name, "_to_", to.format().name);
  }
  QuantizedCopyOptions Options() const { return {.scales = to.format().rule}; }

  int64_t TrafficBytes() const {
    int64_t bytes = 0;
    for (const Store* store : {&from, &to}) {
      for (const Part part : kParts) {
        if (const Layout* layout = LayoutOf(store->format().layout, part))
          bytes += layout->byte_size();
      }
    }
    return bytes;
  }

  // Whether the reference would change nothing that `run` writes.
  bool GivesRightResult(const Runner& run) const {
    const Memory all = MemoryOf(to.Destination());
    for (const Part part : kParts)
      std::ranges::fill(At(all, part), std::byte{0x5A});
    run();
    for (const int64_t row : {int64_t{0}, kSize - kCheckedRows}) {
      const QuantizedTensor source =
          *from.Source().Slice(0, row, row + kCheckedRows);
      const QuantizedTensor target =
          *to.Destination().Slice(0, row, row + kCheckedRows);
      const Memory got = MemoryOf(target);
      QuantizedParts<std::vector<std::byte>> bytes;
      Memory wanted;
      for (const Part part : kParts) {
        At(bytes, part).assign(At(got, part).begin(), At(got, part).end());
        At(wanted, part) = At(bytes, part);
      }
      ReferenceWrite(ReferenceValues(source.layout(), MemoryOf(source)),
                     target.layout(), Options(), wanted);
      for (const Part part : kParts) {
        if (!std::ranges::equal(At(got, part), At(wanted, part))) return false;
      }
    }
    return true;
  }
};

void Time(benchmark::State& state, const Runner& run, int64_t traffic_bytes) {
  run();
  for ([[maybe_unused]] auto iteration : state) {
    run();
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * traffic_bytes);
}

void RegisterChecked(
    const Case& what, std::string_view contender, int threads,
    const std::function<Runner(const Memory&, const Memory&)>& prepare) {
  RegisterContender(what.Name(), contender, threads,
                    [=, checked = false](benchmark::State& state) mutable {
                      const Runner run =
                          prepare(MemoryOf(what.from.Source()),
                                  MemoryOf(what.to.Destination()));
                      if (!checked && !what.GivesRightResult(run))
                        return state.SkipWithError("wrong result");
                      checked = true;
                      Time(state, run, what.TrafficBytes());
                    });
}

void Register(const Case& what, Store& large) {
  const QuantizedLayout& from = what.from.format().layout;
  const QuantizedLayout& to = what.to.format().layout;
  for (const int threads : {1, 2}) {
    RegisterChecked(
        what, "strake", threads,
        [=](const Memory& source, const Memory& target) {
          return
              [=, plan = *QuantizedCopyPlan::Create(from, to, what.Options()),
               pool = std::make_shared<ThreadPool>(threads)] {
                ABSL_CHECK_OK(
                    plan.Run(BytesOf(source), BytesOf(target), pool.get()));
              };
        });
  }
  RegisterContender(
      what.Name(), "memcpy", 1, [what, &large](benchmark::State& state) {
        const std::byte* const source = MemoryOf(large.Source()).codes.data();
        std::byte* const target = MemoryOf(large.Destination()).codes.data();
        const int64_t bytes = what.TrafficBytes();
        Time(state, [=] { std::memcpy(target, source, bytes / 2); }, bytes);
      });
#ifdef STRAKE_HEAVY_PEERS
  if (!from.blocks && !to.blocks) return;
  RegisterChecked(what, "ggml", 1,
                  [=](const Memory& source, const Memory& target) {
                    return PrepareGgml(from, to, source.codes, target.codes);
                  });
#endif
}

void RegisterPlanning(const Case& what) {
  RegisterContender(absl::StrCat("plan_", what.Name()), "strake", 1,
                    [what](benchmark::State& state) {
                      for ([[maybe_unused]] auto iteration : state) {
                        ABSL_CHECK_OK(QuantizedCopyPlan::Create(
                            what.from.format().layout, what.to.format().layout,
                            what.Options()));
                      }
                    });
}

int Main(int argc, char** argv) {
  std::deque<Store> stores;
  const auto add = [&](Format format) -> Store& {
    return stores.emplace_back(std::move(format));
  };
  Store& f32 = add(Plain(kF32));
  Store& f16 = add(Plain(kF16));
  Store& q4_0 = add(Blocks(GgufType::kQ4_0));
  Store& s4g32 =
      add({"s4g32", *GroupedLayout(kS4, kDims, {1, 32}, {.scales = kF16}),
           kLargestMagnitude});
  for (Store* store : {&q4_0, &add(Blocks(GgufType::kQ8_0)),
                       &add(Blocks(GgufType::kMxfp4)), &s4g32}) {
    Register({*store, f32}, f32);
    Register({*store, f16}, f32);
    Register({f32, *store}, f32);
  }
  for (const GgufType type :
       {GgufType::kQ4_K, GgufType::kQ5_K, GgufType::kQ6_K})
    Register({add(Blocks(type)), f32}, f32);

  const PackedWeights weights = {.k = kSize, .n = kSize};
  Store& gptq = add({"gptq", *GptqLayout(weights, GptqVersion::k2), kMinMax});
  Register({gptq, f16}, f32);
  Register({add({"awq", *AwqLayout(weights), kMinMax}), f16}, f32);
  for (Store* store :
       {&add({"fp8_blocks", *Fp8BlockLayout(kDims), kLargestMagnitude}),
        &add({"nvfp4", *Nvfp4Layout(kDims), kLargestMagnitude}),
        &add({"ocp_mxfp4", *Mxfp4Layout(kDims), kPowerOfTwo}),
        &add({"s8_rows", *GroupedLayout(kS8, kDims, {1, kSize}),
              kLargestMagnitude})}) {
    Register({*store, f16}, f32);
    Register({f32, *store}, f32);
  }
  for (const Case& what : {Case{q4_0, f32}, {f32, s4g32}, {gptq, f16}})
    RegisterPlanning(what);
  return RunComparison(argc, argv);
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) { return strake::Main(argc, argv); }

// What a language model does for each token, by four routes.
//
//   append_TYPE  One token's 8 heads of 128 f32 go to the next slot of a paged
//                cache. The cache is small, so that the copy itself is quick.
//                s8 has a computed scale for each head.
//   lookup_N     N rows of 4096 f16 from an embedding table become f32.
//
//   strake   A BoundCopy. It fails if a run allocates.
//   raw      A plan for one slice, on addresses that were worked out
//   beforehand. indexed  An indexed plan on raw spans. copy     Copy() on a
//   view of each slice.
//
//   tools/bazel run //benchmarks:paged

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "strake/benchmarks/comparison.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/tensor/bound_copy.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/indexed_copy_plan.h"
#include "strake/tensor/indexed_quantized_copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_formats.h"
#include "strake/tensor/quantized_layout.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

constexpr int64_t kSlots = 64;
constexpr int64_t kPageSlots = 16;

Tensor Filled(const std::string& layout) {
  Tensor tensor =
      Tensor::Allocate(HostMemory(), Layout::Parse(layout).value()).value();
  const HostMapping mapping = tensor.Map(Access::kWrite).value();
  std::ranges::fill(mapping.mutable_bytes(), std::byte{0x3C});
  return tensor;
}

// Host memory stays where it is after the mapping has ended.
std::span<std::byte> BytesOf(const Tensor& tensor) {
  return {static_cast<std::byte*>(tensor.buffer().handle()),
          static_cast<size_t>(tensor.buffer().byte_size())};
}

// `step` takes a number that cycles through the slots.
template <typename Step>
void Register(const std::string& name, const std::string& contender,
              const Step& step) {
  RegisterContender(name, contender, 1, [=](benchmark::State& state) {
    bool ok = step(0).ok();
    int64_t next = 0;
    int64_t allocations = 0;
    for ([[maybe_unused]] auto iteration : state) {
      if (next == 0) allocations = CountHeap().allocations;
      ok &= step(next++ % kSlots).ok();
    }
    allocations = CountHeap().allocations - allocations;
    state.counters["allocations"] =
        static_cast<double>(allocations) / static_cast<double>(next);
    if (!ok) state.SkipWithError("a copy failed");
    if (contender == "strake" && allocations != 0) {
      state.SkipWithError("a run allocated");
    }
  });
}

void RegisterAppend(DType dtype) {
  const std::string name = absl::StrCat("append_", dtype);
  const Tensor token = Filled("f32[1x8x128]");
  // A page holds one head of all its slots after the other.
  const Tensor cache = Filled(
      absl::StrCat(dtype, "[", kSlots, "x8x128] AbC", kPageSlots, "a128c"));
  const IndexedAxis axis = IndexedAxis::Scatter(0);
  const std::span<std::byte> from = BytesOf(token);
  const std::span<std::byte> to = BytesOf(cache);

  const auto bound = std::make_shared<BoundCopy>(
      BoundCopy::Create(token, cache, axis).value());
  Register(name, "strake",
           [=](int64_t slot) { return bound->Run({.to = {slot}}); });

  const Layout slice =
      Layout::Strided(dtype, {1, 8, 128}, cache.layout().strides()).value();
  std::vector<int64_t> offsets(kSlots);
  for (int64_t slot = 0; slot < kSlots; ++slot) {
    offsets[slot] = cache.layout().AxisOffset(0, slot) * BitWidth(dtype) / 8;
  }
  const CopyPlan raw = CopyPlan::Create(token.layout(), slice).value();
  Register(name, "raw", [=](int64_t slot) {
    return raw.Run(from, to.subspan(offsets[slot]));
  });

  const IndexedCopyPlan indexed =
      IndexedCopyPlan::Create(token.layout(), cache.layout(), axis).value();
  Register(name, "indexed",
           [=](int64_t slot) { return indexed.Run(from, to, {.to = {slot}}); });
  Register(name, "copy", [=](int64_t slot) {
    return Copy(token, *Tensor::Create(cache.buffer(), slice, offsets[slot]));
  });
}

// Pages are row-major here, since GGUF blocks need whole rows.
void RegisterQuantizedAppend(const std::string& name,
                             const QuantizedLayout& layout, ScaleRule rule) {
  const Tensor token = Filled("f32[1x8x128]");
  const QuantizedTensor cache =
      QuantizedTensor::Allocate(HostMemory(), layout).value();
  const IndexedAxis axis = IndexedAxis::Scatter(0);
  const QuantizedCopyOptions options = {.scales = rule};
  const QuantizedBytes from = {BytesOf(token)};
  const std::span<std::byte> codes = BytesOf(cache.parts().codes);
  const std::span<std::byte> scales = BytesOf(cache.parts().scales);

  const auto bound = std::make_shared<BoundCopy>(
      BoundCopy::Create(token, cache, axis, options).value());
  Register(name, "strake",
           [=](int64_t slot) { return bound->Run({.to = {slot}}); });

  const QuantizedCopyPlan raw =
      QuantizedCopyPlan::Create({token.layout()},
                                cache.Slice(0, 0, 1)->layout(), options)
          .value();
  Register(name, "raw", [=](int64_t slot) {
    return raw.Run(from, {codes.subspan(codes.size() / kSlots * slot),
                          scales.subspan(scales.size() / kSlots * slot)});
  });

  const IndexedQuantizedCopyPlan indexed =
      IndexedQuantizedCopyPlan::Create({token.layout()}, layout, axis, options)
          .value();
  Register(name, "indexed", [=](int64_t slot) {
    return indexed.Run(from, {codes, scales}, {.to = {slot}});
  });
  Register(name, "copy", [=](int64_t slot) {
    return Copy(token, *cache.Slice(0, slot, slot + 1), options);
  });
}

void RegisterLookup(int64_t count) {
  constexpr int64_t kWidth = 4096;
  const std::string name = absl::StrCat("lookup_", count);
  const Tensor table = Filled("f16[1024x4096]");
  const Tensor rows = Filled(absl::StrCat("f32[", count, "x4096]"));
  const IndexedAxis axis = IndexedAxis::Gather(0);
  const std::span<std::byte> from = BytesOf(table);
  const std::span<std::byte> to = BytesOf(rows);
  std::vector<int32_t> ids(count);
  for (int64_t i = 0; i < count; ++i) ids[i] = (i + 1) * 389 % 1024;

  const auto bound =
      std::make_shared<BoundCopy>(BoundCopy::Create(table, rows, axis).value());
  Register(name, "strake", [=](int64_t) { return bound->Run({.from = ids}); });

  const CopyPlan raw = CopyPlan::Create(table.Slice(0, 0, 1)->layout(),
                                        rows.Slice(0, 0, 1)->layout())
                           .value();
  Register(name, "raw", [=](int64_t) {
    absl::Status status;
    for (int64_t i = 0; i < count; ++i) {
      status.Update(raw.Run(from.subspan(ids[i] * kWidth * 2),
                            to.subspan(i * kWidth * 4)));
    }
    return status;
  });

  const IndexedCopyPlan indexed =
      IndexedCopyPlan::Create(table.layout(), rows.layout(), axis).value();
  Register(name, "indexed",
           [=](int64_t) { return indexed.Run(from, to, {.from = ids}); });
  Register(name, "copy", [=](int64_t) {
    absl::Status status;
    for (int64_t i = 0; i < count; ++i) {
      status.Update(
          Copy(*table.Slice(0, ids[i], ids[i] + 1), *rows.Slice(0, i, i + 1)));
    }
    return status;
  });
}

void RegisterCases() {
  for (const DType dtype : {DType::kF32, DType::kF16, DType::kF8E4M3FN}) {
    RegisterAppend(dtype);
  }
  const DimVector dims = {kSlots, 8, 128};
  RegisterQuantizedAppend("append_s8",
                          GroupedLayout(DType::kS8, dims, {1, 1, 128}).value(),
                          ScaleRule::kLargestMagnitude);
  RegisterQuantizedAppend("append_q8_0",
                          GgufLayout(GgufType::kQ8_0, dims).value(),
                          ScaleRule::kGiven);
  RegisterLookup(1);
  RegisterLookup(512);
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  // glibc's locks skip their atomic instructions until a process starts its
  // first thread, and real programs have threads.
  std::thread([] {}).join();

  strake::RegisterCases();
  return strake::RunComparison(argc, argv);
}

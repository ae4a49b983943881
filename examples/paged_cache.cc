// Keeps the keys of two sequences in one paged cache, quantised to int8 with a
// scale for each token and head.
//
//   tools/bazel run //examples:paged_cache

#include <cstdint>
#include <iostream>
#include <map>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/bound_copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_layout.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

constexpr int64_t kPageSlots = 16;

absl::StatusOr<Tensor> NewTensor(const char* text) {
  STRAKE_ASSIGN_OR_RETURN(const Layout layout, Layout::Parse(text));
  return Tensor::Allocate(HostMemory(), layout);
}

// The dims are slots, heads and channels. In memory a page of 16 slots holds
// one head after the other, as attention kernels like it.
absl::StatusOr<QuantizedTensor> NewCache() {
  QuantizedLayout layout = {.group = {1, 1, 128}};
  STRAKE_ASSIGN_OR_RETURN(layout.codes,
                          Layout::Parse("s8[1024x8x128] AbC16a128c"));
  STRAKE_ASSIGN_OR_RETURN(layout.scales, Layout::Parse("f16[1024x8x1] Abc16a"));
  return QuantizedTensor::Allocate(HostMemory(), layout);
}

absl::Status Fill(const Tensor& key, float value) {
  STRAKE_ASSIGN_OR_RETURN(const Elements<float> elements, key.Write<float>());
  for (float& element : elements.span()) element = value;
  return absl::OkStatus();
}

absl::Status Run() {
  STRAKE_ASSIGN_OR_RETURN(const QuantizedTensor cache, NewCache());
  STRAKE_ASSIGN_OR_RETURN(const Tensor key, NewTensor("f32[1x8x128]"));
  STRAKE_ASSIGN_OR_RETURN(const Tensor history, NewTensor("f32[64x8x128]"));

  STRAKE_ASSIGN_OR_RETURN(
      BoundCopy append,
      BoundCopy::Create(key, cache, IndexedAxis::Scatter(0),
                        {.scales = ScaleRule::kLargestMagnitude}));
  STRAKE_ASSIGN_OR_RETURN(
      BoundCopy read,
      BoundCopy::Create(cache, history, IndexedAxis::Gather(0)));

  // The sequences take turns, and so do their pages.
  std::map<int, std::vector<int64_t>> slots_of;
  int64_t used_pages = 0;
  for (int token = 0; token < 40; ++token) {
    std::vector<int64_t>& slots = slots_of[token % 2];
    const int64_t slot = slots.size() % kPageSlots == 0
                             ? kPageSlots * used_pages++
                             : slots.back() + 1;
    STRAKE_RETURN_IF_ERROR(Fill(key, 127.0F * static_cast<float>(token)));
    STRAKE_RETURN_IF_ERROR(append.Run({.to = {slot}}));
    slots.push_back(slot);
  }

  for (const auto& [sequence, slots] : slots_of) {
    STRAKE_RETURN_IF_ERROR(read.Run({.from = slots}));
    STRAKE_ASSIGN_OR_RETURN(const Elements<const float> keys,
                            history.Read<float>());
    std::cout << "sequence " << sequence << " ends in slot " << slots.back()
              << " with " << keys(std::ssize(slots) - 1, 0, 0) << "\n";
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main() {
  const absl::Status status = strake::Run();
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}

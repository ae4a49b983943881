#include "strake/backends/onednn/exact_maximum.h"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/onednn/threads.h"
#include "strake/backends/reference.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::onednn {
namespace {

// Fewer are read sooner than threads can be called.
constexpr size_t kLeastSharedCount = 16 << 10;

// An opaque layout's data is a tag, which the host's notation shares.
absl::StatusOr<Layout> Readable(const Layout& layout) {
  if (!layout.is_opaque()) return layout;
  absl::StatusOr<Layout> tagged =
      Layout::FromTag(layout.dtype(), layout.dims(), layout.opaque_data());
  if (tagged.ok() && tagged->byte_size() == layout.byte_size()) return tagged;
  return absl::UnimplementedError(
      absl::StrCat("it would lose a NaN in ", layout));
}

// False for a NaN. Runs of a fixed length are what compilers vectorise.
bool AreAtLeast(std::span<const float> values, float least) {
  constexpr size_t kLanes = 16;
  std::array<int32_t, kLanes> passed;
  passed.fill(-1);
  size_t i = 0;
  for (; i + kLanes <= values.size(); i += kLanes) {
#pragma GCC unroll 16
    for (size_t lane = 0; lane < kLanes; ++lane) {
      passed[lane] &= values[i + lane] >= least ? -1 : 0;
    }
  }
  int32_t all = -1;
  for (; i < values.size(); ++i) all &= values[i] >= least ? -1 : 0;
  for (const int32_t lane : passed) all &= lane;
  return all != 0;
}

}  // namespace

absl::StatusOr<ExactMaximum> ExactMaximum::Create(const BoundOp& operation,
                                                  float least) {
  ExactMaximum exact;
  exact.op_ = operation.op;
  exact.least_ = least;
  STRAKE_ASSIGN_OR_RETURN(exact.input_, Readable(operation.inputs[0]));
  STRAKE_ASSIGN_OR_RETURN(exact.output_, Readable(operation.operand(1)));
  return exact;
}

// The layout has no gaps, and its padding is zero.
bool ExactMaximum::IsNeededFor(const std::byte* input) const {
  const std::span values(reinterpret_cast<const float*>(input),
                         input_.byte_size() / sizeof(float));
  if (values.size() < kLeastSharedCount) return !AreAtLeast(values, least_);
  std::atomic<bool> needed = false;
  OnEachThread([&](int index, int count) {
    const size_t begin = values.size() * index / count;
    const size_t end = values.size() * (index + 1) / count;
    if (!AreAtLeast(values.subspan(begin, end - begin), least_)) needed = true;
  });
  return needed;
}

absl::Status ExactMaximum::Run(const std::byte* input,
                               std::byte* output) const {
  return RunReference(op_, {{input_, std::span(input, input_.byte_size())}},
                      {{output_, std::span(output, output_.byte_size())}});
}

}  // namespace strake::onednn

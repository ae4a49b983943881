#include "strake/tensor/copy_nest_plan.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/copy_nest.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

// Appends `nest`, and the padding that it carries, still counting elements.
void Append(const copy_internal::Nest& nest, std::vector<CopyNest>& nests) {
  const copy_internal::Loop& line = nest.loops[0];
  CopyNest result = {nest.start.from, nest.start.to, 1, {}, nest.is_fill};
  CopyNest padding = {0, nest.start.to + line.count, nest.padding, {}, true};
  for (size_t i = nest.loops.size() - 1; i > 0; --i) {
    const copy_internal::Loop& loop = nest.loops[i];
    result.loops.push_back({loop.count, loop.step.from, loop.step.to});
    padding.loops.push_back({loop.count, 0, loop.step.to});
  }
  if (line.step.to == 1 && (nest.is_fill || line.step.from == 1)) {
    result.run_bytes = line.count;
  } else {
    result.loops.push_back({line.count, line.step.from, line.step.to});
  }
  nests.push_back(std::move(result));
  if (nest.padding > 0) nests.push_back(std::move(padding));
}

// Turns counts of elements into bytes. False if one is no whole number.
bool CountBytes(CopyNest& nest, int bit_width) {
  bool whole = true;
  const auto convert = [&](int64_t& count) {
    whole = whole && count * bit_width % 8 == 0;
    count = count * bit_width / 8;
  };
  convert(nest.from_offset);
  convert(nest.to_offset);
  convert(nest.run_bytes);
  for (CopyLoop& loop : nest.loops) {
    convert(loop.from_stride);
    convert(loop.to_stride);
  }
  return whole;
}

}  // namespace

absl::StatusOr<std::vector<CopyNest>> PlanCopyNests(const Layout& from,
                                                    const Layout& to) {
  const auto refuse = [&](absl::StatusCode code, const char* reason) {
    return absl::Status(
        code, absl::StrCat("no nests copy ", from, " to ", to, ": ", reason));
  };
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  if (from.dtype() != to.dtype()) return refuse(kInvalid, "the types differ");
  if (from.dims() != to.dims()) return refuse(kInvalid, "the dims differ");
  if ((from.is_opaque() || to.is_opaque()) && from != to) {
    return refuse(kInvalid, "only its owner can reorder an opaque layout");
  }
  if (to.OverlapsItself()) {
    return refuse(kInvalid, "the destination overlaps itself");
  }
  std::vector<CopyNest> nests;
  if (to.byte_size() == 0) return nests;
  if (to.is_opaque()) {
    nests.push_back({.run_bytes = to.byte_size()});
    return nests;
  }

  if (!copy_internal::ForEachNest(
          {from, to, {-from.min_offset(), -to.min_offset()}},
          [&](copy_internal::Nest& nest) { Append(nest, nests); })) {
    return refuse(absl::StatusCode::kUnimplemented,
                  "the blocks do not line up");
  }
  for (CopyNest& nest : nests) {
    if (CountBytes(nest, BitWidth(to.dtype()))) continue;
    return refuse(absl::StatusCode::kUnimplemented,
                  "the elements do not move in whole bytes");
  }
  std::stable_partition(nests.begin(), nests.end(),
                        [](const CopyNest& nest) { return !nest.fill; });
  return nests;
}

}  // namespace strake

// Starts from Strake's own reduction of the case to the fewest loops.

#include "strake/benchmarks/peers/image_copy.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/benchmarks/copy_cases.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/nest.h"

namespace strake {
namespace {

using copy_internal::Loop;
using copy_internal::Nest;
using enum ImageCopy::Kind;

constexpr int64_t kMaxChannels = 4;

std::optional<ImageCopy::Kind> Classify(const Loop& channels,
                                        const Loop& columns, const Loop& rows) {
  const int64_t pixel = channels.count;
  const int64_t across = columns.step.from;
  if (channels.step.from == -1) {
    if (pixel == 3 && across == 3) return kSwapChannels;
    return std::nullopt;
  }
  if (across == pixel) return kCopy;
  if (across == -pixel) return kMirror;
  if (pixel == 3 && across == 4) return kDropAlpha;
  if (across > 0 && rows.step.from == -pixel) return kRotateLeft;
  if (across <= 0 || rows.step.from != pixel) return std::nullopt;
  if (pixel == 1 && rows.count == across && across <= kMaxChannels)
    return kSplit;
  if (pixel == 1 && rows.step.to == columns.count &&
      columns.count <= kMaxChannels)
    return kMerge;
  return kTranspose;
}

}  // namespace

absl::StatusOr<ImageCopy> AsImageCopy(const CopyCase& what) {
  absl::Status no_image = absl::UnimplementedError("not a copy of pictures");
  std::vector<Nest> nests;
  copy_internal::ForEachNest(
      {what.from, what.to, {-what.from.min_offset(), -what.to.min_offset()}},
      [&](Nest& nest) { nests.push_back(nest); });
  const int64_t from_size = BitWidth(what.from.dtype()) / 8;
  const int64_t to_size = BitWidth(what.to.dtype()) / 8;
  if (nests.size() != 1 || what.to.has_padding() || !what.to.is_dense() ||
      what.scale_axis || from_size == 0 || to_size == 0 ||
      std::max(what.from.byte_size(), what.to.byte_size()) > INT32_MAX) {
    return no_image;
  }
  auto& loops = nests[0].loops;
  const auto take = [&](auto loop) {
    if (loop == loops.end()) return Loop{};
    const Loop taken = *loop;
    loops.erase(loop);
    return taken;
  };
  const bool has_pixels = loops.size() > 1 && loops[0].count <= kMaxChannels &&
                          std::abs(loops[0].step.from) == 1;
  const Loop channels = has_pixels ? take(loops.begin()) : Loop{1, {1, 1}};
  Loop columns = take(loops.begin());
  const auto dense = std::ranges::find_if(loops, [&](const Loop& loop) {
    return std::abs(loop.step.from) == channels.count;
  });
  const Loop rows = take(dense == loops.end() ? loops.begin() : dense);
  const std::optional<ImageCopy::Kind> kind = Classify(channels, columns, rows);
  if (!kind) return no_image;
  const bool turns =
      kind == kTranspose || kind == kRotateLeft || kind == kMerge;
  if (!turns && kind != kSplit && rows.count > 1 &&
      rows.step.from < columns.count * std::abs(columns.step.from)) {
    return no_image;
  }

  int64_t lowest = nests[0].start.from;
  for (const Loop& loop : {channels, columns, rows}) {
    lowest += std::min<int64_t>(loop.step.from, 0) * (loop.count - 1);
  }
  ImageCopy copy = {
      .kind = *kind,
      .channels = static_cast<int>(channels.count),
      .width = static_cast<int>(columns.count),
      .height = static_cast<int>(rows.count),
      .from_pitch =
          static_cast<int>((turns ? columns : rows).step.from * from_size),
      .to_pitch = static_cast<int>(rows.step.to * to_size),
      .pictures = {{lowest * from_size, nests[0].start.to * to_size}}};
  if (kind == kMerge) {
    copy.channels = std::exchange(copy.width, std::exchange(copy.height, 1));
  }
  for (const Loop& loop : loops) {
    const size_t inner = copy.pictures.size();
    for (size_t i = inner; i < inner * loop.count; ++i) {
      const ImageCopy::Start before = copy.pictures[i - inner];
      copy.pictures.push_back({before.from + loop.step.from * from_size,
                               before.to + loop.step.to * to_size});
    }
  }
  return copy;
}

}  // namespace strake

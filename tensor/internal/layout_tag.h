// A tag in oneDNN's notation, as it was spelled. A Layout forgets the spelling,
// but the shape of a blocked array in a file depends on it.

#ifndef STRAKE_TENSOR_INTERNAL_LAYOUT_TAG_H_
#define STRAKE_TENSOR_INTERNAL_LAYOUT_TAG_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"

namespace strake::layout_internal {

struct LayoutTag {
  struct Block {
    int axis;
    int64_t size;
  };

  // Takes letters and aliases. Ascend's names depend on the dtype and the rank.
  // Returns InvalidArgument unless the tag names each of `rank` axes once.
  static absl::StatusOr<LayoutTag> Parse(std::string_view text, DType dtype,
                                         int rank);

  // In the letters a, b, c, ...
  std::string ToString() const;

  // The dims of the row-major array that holds the layout: the outer axes in
  // the tag's order, then the blocks. Requires: a dim of at least 0 for each
  // axis.
  std::vector<int64_t> StoredShape(absl::Span<const int64_t> dims) const;

  // Both from outer to inner.
  std::vector<int> axes;
  std::vector<Block> blocks;
};

}  // namespace strake::layout_internal

#endif  // STRAKE_TENSOR_INTERNAL_LAYOUT_TAG_H_

// A view of part of a tensor: where it lies in the tensor's buffer, and how it
// packs into a staging buffer.

#ifndef STRAKE_TENSOR_INTERNAL_TILE_H_
#define STRAKE_TENSOR_INTERNAL_TILE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "strake/tensor/copy_nest.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {

// A tile's memory is cut at its large gaps into runs of one length, which
// transfers move whole. Packed, the runs follow each other. So a tile that is
// narrow in a wide tensor stages little more than its own elements.
class Tile {
 public:
  // No gap is this large, so the tile is one run, packed just as it lies.
  static constexpr int64_t kKeepGaps = int64_t{1} << 60;

  // Cuts at gaps of `min_gap_bytes` or more. Requires: the view is neither
  // opaque nor empty.
  Tile(const Tensor& view, int64_t min_gap_bytes);

  // The tile's lowest byte in the buffer, and whether it owns only the high
  // half of that byte. The packed form starts in the same half.
  int64_t byte_offset() const { return first_bit_ / 8; }
  bool starts_mid_byte() const { return first_bit_ % 8 != 0; }

  absl::StatusOr<Layout> PackedLayout() const;
  int64_t packed_bytes() const;
  int64_t run_count() const { return run_count_; }

  // Whether the runs may hold bits that are not the tile's.
  bool has_gaps() const { return has_gaps_; }

  // The runs, between the packed form and the tile's lowest byte on. They are
  // one nest, unless they start in different halves of a byte.
  bool is_one_nest() const;
  std::vector<CopyNest> Nests(Transfer::Kind direction) const;

 private:
  // An axis, counted in whole blocks, or one of its blocks. Strides count
  // elements and have no sign.
  struct Digit {
    int64_t count;
    int64_t stride;
    int64_t packed_stride;
    int source;  // An axis, or the rank plus an index into the blocks.
  };

  void Pack(int64_t min_gap_bytes);

  Layout layout_;
  int bit_width_;
  int64_t first_bit_;

  // By stride. The first `run_digits_` lie within a run.
  absl::InlinedVector<Digit, 8> digits_;
  size_t run_digits_ = 0;

  int64_t run_span_ = 1;
  int64_t packed_span_ = 1;
  int64_t run_count_ = 1;
  bool has_gaps_ = false;
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_TILE_H_

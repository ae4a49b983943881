// Reaches one part of a quantised tensor a tile at a time. The copy engine does
// all the reordering and converting, between the part and a dense buffer.

#ifndef STRAKE_TENSOR_INTERNAL_QUANT_PART_TILES_H_
#define STRAKE_TENSOR_INTERNAL_QUANT_PART_TILES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/quant/grid.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/side.h"
#include "strake/tensor/layout.h"

namespace strake::quant_internal {

// The tiles of one shape. It must not outlive its side.
class PartTiles {
 public:
  PartTiles(const Side& side, Part part, const Grid& grid, int shape);

  DType dtype() const { return box_.dtype(); }

  // Whether each tile lies just as a buffer would hold it, on whole bytes.
  bool is_dense() const;

  // Whether a buffer had better hold the elements as they are. Four-bit
  // integers get a byte each unless they move in their pairs.
  bool KeepsType() const;

  // Whether two threads can write different tiles. They cannot if four-bit
  // elements of two tiles might share a byte. Requires: this is shape 0.
  bool IsDivisible() const;

  // A tile's lowest byte.
  std::byte* Find(const Tile& tile, const Memory& memory) const {
    return ByteAt(LowestElement(tile), memory).data();
  }

  // Load() and Store() need these first. `lift` is what the buffer's numbers
  // exceed the part's by. Of `options`, the scalings must not be set.
  void PlanLoads(DType buffer, float lift, CopyOptions options);
  void PlanStores(DType buffer, float lift, CopyOptions options);

  void Load(const Tile& tile, const Memory& memory, void* buffer) const;
  void Store(const Tile& tile, const void* buffer, const Memory& memory) const;

 private:
  // For tiles that start on a byte, and for those that start in one.
  using Plans = std::array<std::optional<CopyPlan>, 2>;

  struct CutAxis {
    int axis;
    Side::Ratio ratio;
  };

  int64_t LowestElement(const Tile& tile) const;
  std::span<std::byte> ByteAt(int64_t element, const Memory& memory) const;

  const Layout* whole_;
  Part part_;
  Layout box_;
  absl::InlinedVector<CutAxis, 4> cut_axes_;
  bool may_start_mid_byte_ = false;
  Plans loads_;
  Plans stores_;
};

// Fills all the padding of a part, and with it the last block of each padded
// axis. Tiles reach only the padding that lies within them.
class PaddingFill {
 public:
  PaddingFill(const Layout& layout, Part part, const CopyOptions& options);

  void Run(const Memory& memory) const;

 private:
  struct Slab {
    CopyPlan plan;
    int64_t byte_offset;
  };

  Part part_;
  std::array<std::byte, 8> element_ = {};
  std::vector<Slab> slabs_;
};

}  // namespace strake::quant_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_PART_TILES_H_

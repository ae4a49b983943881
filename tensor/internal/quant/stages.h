// The two halves of a tile's way: a Reader turns the source into dense values,
// and a Writer turns those into the destination. Each works where the memory
// lies if that is dense, and otherwise through a buffer on the stack.

#ifndef STRAKE_TENSOR_INTERNAL_QUANT_STAGES_H_
#define STRAKE_TENSOR_INTERNAL_QUANT_STAGES_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "strake/platform/dtype.h"
#include "strake/tensor/internal/quant/grid.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/part_tiles.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/side.h"
#include "strake/tensor/internal/quant/tile_groups.h"
#include "strake/tensor/quantized_copy_options.h"

namespace strake::quant_internal {

struct Scratch {
  alignas(64) std::byte values[kMaxTileElements * sizeof(float)];
  // The blocks of Q8_0 take a little more than their codes.
  alignas(64) std::byte codes[kMaxTileElements + kMaxTileElements / 16];
  GroupValues source_factors;
  GroupValues destination_factors;
};

class Reader {
 public:
  // Gives values of the `wanted` type if a kernel does, or else f32.
  Reader(const Side& side, const Context& context, DType wanted);

  DType dtype() const { return dtype_; }

  // Whether Read() just points into the source.
  bool is_in_place() const { return decode_ == nullptr && !gathers_; }

  bool fills_buffer() const { return gathers_ || unpacks_; }

  // Returns the tile's values, which are at `room` unless they lie in place.
  const std::byte* Read(const Tile& tile, const Memory& from, Scratch& scratch,
                        std::byte* room, bool streams) const;

  // Takes GGUF blocks apart, into the scratch's codes and source factors.
  void Unpack(const Tile& tile, const Memory& from, Scratch& scratch) const;

  std::string Describe() const;

 private:
  const std::byte* Gather(const Tile& tile, const Memory& from,
                          std::byte* buffer) const;

  PartTiles codes_;
  TileGroups groups_;
  DType code_type_;  // As the kernel takes them.
  DType dtype_ = DType::kF32;
  bool gathers_ = false;
  bool unpacks_ = false;
  UnpackKernel unpack_ = nullptr;
  Kernel decode_ = nullptr;
};

class Writer {
 public:
  // For values of the type `values`, which is f32 unless the side is plain.
  Writer(const Side& side, const Context& context, DType values,
         const QuantizedCopyOptions& options);

  const TileGroups& groups() const { return groups_; }

  // Whether the values are the destination's elements, just as those lie.
  bool is_in_place() const { return encode_ == nullptr && !scatters_; }
  bool fills_buffer() const { return scatters_; }
  bool IsDivisible() const;

  // Where the Reader had best put the values.
  std::byte* Room(const Tile& tile, const Memory& to, Scratch& scratch) const {
    return is_in_place() ? codes_.Find(tile, to) : scratch.values;
  }

  // Whether Write() can take a rule.
  bool ComputesScales() const;

  // `ahead` and `rule` are as in a Job. With a rule, `factors` must be the
  // scratch's for the destination, and are written.
  void Write(const Tile& tile, const std::byte* values,
             const GroupValues& factors, int64_t ahead, Scratch& scratch,
             const Memory& to, const FactorRule* rule = nullptr) const;

  std::string Describe() const;

 private:
  PartTiles codes_;
  TileGroups groups_;
  DType code_type_;  // As the kernel gives them.
  bool rounds_;
  bool stores_factors_;
  bool scatters_ = false;
  Kernel encode_ = nullptr;
};

}  // namespace strake::quant_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_STAGES_H_

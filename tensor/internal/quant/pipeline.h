// Takes every tile of a quantised copy through its stages, and computes the
// destination's factors on the way.

#ifndef STRAKE_TENSOR_INTERNAL_QUANT_PIPELINE_H_
#define STRAKE_TENSOR_INTERNAL_QUANT_PIPELINE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/internal/quant/grid.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/part_tiles.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/side.h"
#include "strake/tensor/internal/quant/stages.h"
#include "strake/tensor/quantized_copy_options.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {

class Pipeline {
 public:
  // Requires: the arguments are valid and suit each other, the layouts are not
  // empty nor both plain, and the source of a repack is GGUF blocks.
  static absl::StatusOr<std::unique_ptr<const Pipeline>> Create(
      const Kernels& kernels, const QuantizedLayout& from,
      const QuantizedLayout& to, const QuantizedCopyOptions& options);

  // For Create(). The stages point into the result.
  Pipeline(const Kernels& kernels, Side from, Side to, Grid grid,
           const QuantizedCopyOptions& options);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  void Run(const Memory& from, const Memory& to,
           ParallelFor* parallel_for) const;

  std::string Describe() const;

 private:
  // For the tiles of one shape.
  struct Route {
    Reader reader;
    Writer writer;
    bool encoder_measures;
  };

  void RunTile(const Tile& tile, const Memory& from, const Memory& to,
               Scratch& scratch) const;
  // Reads its tiles twice: to measure them, and to quantise them.
  void RunLargeUnit(const Unit& unit, const Memory& from, const Memory& to,
                    ParallelFor* parallel_for) const;
  // Whether tiles could be larger than the buffers, and than the cache.
  bool IsUnbuffered() const;
  // A Job's `ahead`, if the values are the source's own.
  int64_t Ahead(const Route& route, int64_t elements) const;

  const Kernels& kernels_;
  Side from_;
  Side to_;
  Grid grid_;
  ScaleRule rule_;
  FactorRule factor_rule_;
  std::vector<Route> routes_;
  std::vector<PaddingFill> fills_;
  int64_t tile_elements_ = 1;
  bool is_divisible_;
  bool streams_;
  bool prefetches_;
};

}  // namespace strake::quant_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_PIPELINE_H_

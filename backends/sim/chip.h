// The simulated chip: what its description says, and so which operators it
// takes and in which layouts.

#ifndef STRAKE_BACKENDS_SIM_CHIP_H_
#define STRAKE_BACKENDS_SIM_CHIP_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/host/block_sizes.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/backends/sim/int8_product.h"
#include "strake/platform/dtype.h"

namespace strake::sim {

// Unimplemented, with a list, unless every chip has an operator of this name.
absl::Status CheckOperatorName(std::string_view name);

// What runs an operator, which decides its types and layouts.
enum class Unit : uint8_t { kVector, kMatMul, kConv, kMover };

class Chip {
 public:
  // Reads the description and, for what it leaves unstated, the options
  // memory_size, matrix_block and matrix_types.
  static absl::StatusOr<Chip> Read(const sdk::Settings& settings);

  const std::string& name() const { return name_; }
  int64_t memory_bytes() const { return memory_bytes_; }

  const Int8Pairs& int8_pairs() const { return int8_pairs_; }

  // As sdk::Device::ChooseLayouts().
  absl::Status ChooseLayouts(BoundOp& operation) const;

 private:
  absl::StatusOr<DType> ChooseDType(Unit unit, const BoundOp& operation) const;
  std::string ChooseTag(Unit unit, const BoundOp& operation, size_t operand,
                        DType dtype) const;
  absl::Status ChooseInt8Layouts(BoundOp& operation) const;

  std::string name_;
  int64_t memory_bytes_ = 0;
  host::BlockSizes blocks_;
  std::optional<host::MatrixTile> tile_option_;
  std::set<DType> matrix_types_;
  Int8Pairs int8_pairs_;
};

}  // namespace strake::sim

#endif  // STRAKE_BACKENDS_SIM_CHIP_H_

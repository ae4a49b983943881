// The block sizes that a platform description gives each dtype.

#ifndef STRAKE_BACKENDS_HOST_BLOCK_SIZES_H_
#define STRAKE_BACKENDS_HOST_BLOCK_SIZES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/dtype.h"

namespace strake::host {

// The matrix unit multiplies m x k by k x n.
struct MatrixTile {
  int64_t m = 16;
  int64_t k = 16;
  int64_t n = 16;
};

// Reads "m,k,n". `name` says where the text is from, for the error.
absl::StatusOr<MatrixTile> ParseMatrixTile(std::string_view name,
                                           std::string_view text);

class BlockSizes {
 public:
  static constexpr int64_t kMaxBlock = 4096;

  // InvalidArgument for a size that is 0 or above kMaxBlock.
  static absl::StatusOr<BlockSizes> Read(const sdk::Settings& settings);

  // The type's entry in `DtypeMKN`, or else `Default`.
  std::optional<MatrixTile> Tile(DType dtype) const;

  // The channels of one block: the tile's k, or else what fills `vector_bytes`.
  std::optional<int64_t> Channels(DType dtype) const;

 private:
  std::map<DType, MatrixTile> tiles_;
  std::optional<int64_t> vector_bytes_;
};

// At least 1.
int64_t ElementsInVector(int64_t vector_bytes, DType dtype);

}  // namespace strake::host

#endif  // STRAKE_BACKENDS_HOST_BLOCK_SIZES_H_

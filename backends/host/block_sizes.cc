#include "strake/backends/host/block_sizes.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"

namespace strake::host {
namespace {

bool IsBlockSize(int64_t size) {
  return size >= 1 && size <= BlockSizes::kMaxBlock;
}

// How `DtypeMKN` spells the types that operators compute in.
std::string KeyOf(DType dtype) {
  if (IsInteger(dtype)) {
    return absl::StrCat(IsSignedInteger(dtype) ? "DT_INT" : "DT_UINT",
                        BitWidth(dtype));
  }
  switch (dtype) {
    case DType::kF16:
      return "DT_FLOAT16";
    case DType::kBF16:
      return "DT_BF16";
    case DType::kF32:
      return "DT_FLOAT";
    case DType::kF64:
      return "DT_DOUBLE";
    default:
      return "Default";
  }
}

}  // namespace

absl::StatusOr<MatrixTile> ParseMatrixTile(std::string_view name,
                                           std::string_view text) {
  const std::vector<std::string_view> parts = absl::StrSplit(text, ',');
  const auto parse = [&](int part, int64_t& size) {
    return absl::SimpleAtoi(parts[part], &size) && IsBlockSize(size);
  };
  MatrixTile tile;
  if (parts.size() == 3 && parse(0, tile.m) && parse(1, tile.k) &&
      parse(2, tile.n)) {
    return tile;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      name, " is \"", Printable(text), "\", expected m,k,n, each from 1 to ",
      BlockSizes::kMaxBlock));
}

absl::StatusOr<BlockSizes> BlockSizes::Read(const sdk::Settings& settings) {
  BlockSizes sizes;
  for (const DType dtype : kAllDTypes) {
    std::string key = KeyOf(dtype);
    if (!settings.PlatformValue("DtypeMKN", key.c_str())) key = "Default";
    if (const auto text = settings.PlatformValue("DtypeMKN", key.c_str())) {
      STRAKE_ASSIGN_OR_RETURN(sizes.tiles_[dtype],
                              ParseMatrixTile("[DtypeMKN] " + key, *text));
    }
  }
  STRAKE_ASSIGN_OR_RETURN(sizes.vector_bytes_,
                          settings.PlatformCount("Host", "vector_bytes"));
  if (sizes.vector_bytes_ && !IsBlockSize(*sizes.vector_bytes_)) {
    return absl::InvalidArgumentError(
        absl::StrCat("[Host] vector_bytes is ", *sizes.vector_bytes_,
                     ", expected 1 to ", kMaxBlock));
  }
  return sizes;
}

std::optional<MatrixTile> BlockSizes::Tile(DType dtype) const {
  const auto found = tiles_.find(dtype);
  if (found == tiles_.end()) return std::nullopt;
  return found->second;
}

std::optional<int64_t> BlockSizes::Channels(DType dtype) const {
  if (const std::optional<MatrixTile> tile = Tile(dtype)) return tile->k;
  if (vector_bytes_) return ElementsInVector(*vector_bytes_, dtype);
  return std::nullopt;
}

int64_t ElementsInVector(int64_t vector_bytes, DType dtype) {
  return std::max<int64_t>(vector_bytes * 8 / BitWidth(dtype), 1);
}

}  // namespace strake::host

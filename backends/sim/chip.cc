// The layouts follow Ascend's: images keep a block of channels innermost,
// matrices are tiles stored down each column of tiles, and a convolution's
// weights are such a matrix with the taps between its channel blocks.

#include "strake/backends/sim/chip.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "strake/backends/internal/host/block_sizes.h"
#include "strake/backends/internal/plugin/plugin.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/description/type_names.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::sim {
namespace {

constexpr int64_t kDefaultMemoryBytes = int64_t{4} << 30;

constexpr auto kOperators = std::to_array<std::string_view>(
    {"Add", "Conv", "MatMul", "MaxPool", "Mul", "Relu", "Reorder"});

// The types that `items` says the matrix unit multiplies. An operator's result
// has the type of its factors: a wider float can be rounded to that, but an
// integer type needs a signature that says so.
std::set<DType> MatrixTypesIn(std::string_view items) {
  std::set<DType> types;
  for (const std::string_view item : absl::StrSplit(items, ',')) {
    for (const DType dtype : kAllDTypes) {
      if (IsFloat(dtype) ? platform_internal::ItemTakes(item, dtype)
                         : absl::EqualsIgnoreCase(
                               item, absl::StrCat(dtype, dtype, dtype))) {
        types.insert(dtype);
      }
    }
  }
  return types;
}

absl::StatusOr<std::set<DType>> ParseTypes(std::string_view names) {
  std::set<DType> types;
  for (const std::string_view name :
       absl::StrSplit(names, ',', absl::SkipWhitespace())) {
    const absl::StatusOr<DType> dtype =
        ParseDType(absl::StripAsciiWhitespace(name));
    if (!dtype.ok()) return WithContext(dtype.status(), "option matrix_types");
    types.insert(*dtype);
  }
  return types;
}

bool UsesMatrixUnit(std::string_view op) {
  return op == "Conv" || op == "MatMul";
}

// Tiles of `rows` by `columns` on the last two axes, or a row of one for a
// vector. Requires: rank >= 1.
std::string TiledTag(int rank, int64_t rows, int64_t columns) {
  if (rank == 1) return absl::StrCat("A", columns, "a");
  constexpr std::string_view kAxes = "abcdefghijkl";
  static_assert(kAxes.size() == kMaxRank);
  const std::string_view row = kAxes.substr(rank - 2, 1);
  const std::string_view column = kAxes.substr(rank - 1, 1);
  return absl::StrCat(kAxes.substr(0, rank - 2), absl::AsciiStrToUpper(column),
                      absl::AsciiStrToUpper(row), rows, row, columns, column);
}

}  // namespace

absl::Status CheckOperatorName(std::string_view name) {
  if (std::find(kOperators.begin(), kOperators.end(), name) !=
      kOperators.end()) {
    return absl::OkStatus();
  }
  return absl::UnimplementedError(absl::StrCat(
      Printable(name), " is none of ", absl::StrJoin(kOperators, ", ")));
}

absl::StatusOr<Chip> Chip::Read(const plugin::Settings& settings) {
  Chip chip;
  const char* platform = settings.info().platform;
  chip.name_ = platform == nullptr ? "accelerator" : platform;
  STRAKE_ASSIGN_OR_RETURN(chip.blocks_, host::BlockSizes::Read(settings));

  STRAKE_ASSIGN_OR_RETURN(const std::optional<int64_t> stated_bytes,
                          settings.PlatformCount("SoCInfo", "memory_size"));
  STRAKE_ASSIGN_OR_RETURN(const std::optional<int64_t> chosen_bytes,
                          settings.OptionCount("memory_size"));
  chip.memory_bytes_ =
      stated_bytes.value_or(chosen_bytes.value_or(kDefaultMemoryBytes));

  if (const auto text = settings.Option("matrix_block")) {
    STRAKE_ASSIGN_OR_RETURN(
        chip.tile_option_, host::ParseMatrixTile("option matrix_block", *text));
  }
  STRAKE_ASSIGN_OR_RETURN(
      chip.matrix_types_,
      ParseTypes(settings.Option("matrix_types").value_or("f16")));
  if (const auto signatures =
          settings.PlatformValue("AICoreintrinsicDtypeMap", "Intrinsic_mmad")) {
    chip.matrix_types_ = MatrixTypesIn(*signatures);
  }
  return chip;
}

// One type for all the operands: their own, or f16 in place of f32.
absl::StatusOr<DType> Chip::ChooseDType(
    const plugin::Operation& operation) const {
  const std::string& name = operation.op.name();
  std::set<DType> given;
  for (const Layout& layout : operation.operands) given.insert(layout.dtype());
  if (given.contains(DType::kF32)) given.erase(DType::kF16);

  const std::set<DType> vector_types = {DType::kS8,  DType::kU8,  DType::kS16,
                                        DType::kU16, DType::kS32, DType::kU32,
                                        DType::kF16, DType::kF32};
  const auto& types = UsesMatrixUnit(name) ? matrix_types_ : vector_types;
  if (given.size() == 1) {
    const DType dtype = *given.begin();
    if (types.contains(dtype)) return dtype;
    if (dtype == DType::kF32 && types.contains(DType::kF16)) return DType::kF16;
  }
  return absl::UnimplementedError(
      absl::StrCat(name, " is on ", absl::StrJoin(given, " and "), ", and ",
                   Printable(name_), " takes ",
                   types.empty() ? "no type" : absl::StrJoin(types, ", ")));
}

std::string Chip::ChooseTag(const plugin::Operation& operation, size_t operand,
                            DType dtype) const {
  const std::string& name = operation.op.name();
  const int rank = operation.operands[operand].rank();
  const auto [m, k, n] =
      blocks_.Tile(dtype).value_or(tile_option_.value_or(host::MatrixTile()));
  if (name == "MatMul") {
    if (operand == 0) return TiledTag(rank, m, k);
    if (operand == 1) return TiledTag(rank, k, rank == 1 ? k : n);
    return TiledTag(rank, m, n);
  }
  if (name == "Conv" && operand > 0 && operand < operation.input_count) {
    return operand == 1 ? absl::StrCat("BcdA", n, "a", k, "b")
                        : TiledTag(rank, m, n);
  }
  if (rank != 4) return TiledTag(rank, m, k);
  const int64_t channels =
      tile_option_ ? k : blocks_.Channels(dtype).value_or(k);
  return absl::StrCat("aBcd", channels, "b");
}

absl::Status Chip::ChooseLayouts(plugin::Operation& operation) const {
  const std::string& name = operation.op.name();
  if (name == "Reorder") return absl::OkStatus();
  STRAKE_RETURN_IF_ERROR(CheckOperatorName(name));
  if ((name == "Conv" || name == "MaxPool") &&
      operation.operands[0].rank() != 4) {
    return absl::UnimplementedError(
        absl::StrCat(name, " has ", operation.operands[0].rank() - 2,
                     " spatial axes, expected 2"));
  }
  STRAKE_ASSIGN_OR_RETURN(const DType dtype, ChooseDType(operation));
  for (size_t i = 0; i < operation.operands.size(); ++i) {
    const auto dims = operation.operands[i].dims();
    STRAKE_ASSIGN_OR_RETURN(
        operation.operands[i],
        dims.empty()
            ? Layout::RowMajor(dtype, dims)
            : Layout::FromTag(dtype, dims, ChooseTag(operation, i, dtype)));
  }
  return absl::OkStatus();
}

}  // namespace strake::sim

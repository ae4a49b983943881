// The layouts follow Ascend's: images keep a block of channels innermost,
// matrices are tiles stored down each column of tiles, and a convolution's
// weights are such a matrix with the taps between its channel blocks.

#include "strake/backends/sim/chip.h"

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
#include "strake/backends/host/block_sizes.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::sim {
namespace {

constexpr int64_t kDefaultMemoryBytes = int64_t{4} << 30;

struct Operator {
  std::string_view name;
  Unit unit;
  bool images_only = false;
};

constexpr Operator kOperators[] = {
    {"Add", Unit::kVector},    {"Conv", Unit::kConv, /*images_only=*/true},
    {"MatMul", Unit::kMatMul}, {"MaxPool", Unit::kVector, /*images_only=*/true},
    {"Mul", Unit::kVector},    {"Relu", Unit::kVector},
    {"Reorder", Unit::kMover},
};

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

// An item of Intrinsic_mmad names the sums' type, then the operands'.
Int8Pairs ReadInt8Pairs(const sdk::Settings& settings,
                        const std::set<DType>& fallback) {
  const std::optional<std::string_view> items =
      settings.PlatformValue("AICoreintrinsicDtypeMap", "Intrinsic_mmad");
  Int8Pairs pairs;
  for (const DType a : {DType::kS8, DType::kU8}) {
    for (const DType b : {DType::kS8, DType::kU8}) {
      if (items ? absl::StrContainsIgnoreCase(*items, absl::StrCat("32", a, b))
                : fallback.contains(a) && fallback.contains(b)) {
        pairs.emplace(a, b);
      }
    }
  }
  return pairs;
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
  return sdk::FindOperator(kOperators, name).status();
}

absl::StatusOr<Chip> Chip::Read(const sdk::Settings& settings) {
  Chip chip;
  chip.name_ =
      settings.compile.soc.empty() ? "accelerator" : settings.compile.soc;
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
  chip.int8_pairs_ = ReadInt8Pairs(settings, chip.matrix_types_);
  chip.matrix_types_ =
      settings.IntrinsicTypes("AICoreintrinsicDtypeMap", "Intrinsic_mmad")
          .value_or(chip.matrix_types_);
  return chip;
}

// One type for all the operands: their own, or f16 in place of f32.
absl::StatusOr<DType> Chip::ChooseDType(Unit unit,
                                        const BoundOp& operation) const {
  const std::string& name = operation.op.name();
  std::set<DType> given;
  for (const Layout& layout : operation.operands())
    given.insert(layout.dtype());
  if (given.contains(DType::kF32)) given.erase(DType::kF16);

  const std::set<DType> vector_types = {DType::kS8,  DType::kU8,  DType::kS16,
                                        DType::kU16, DType::kS32, DType::kU32,
                                        DType::kF16, DType::kF32};
  const auto& types = unit == Unit::kVector ? vector_types : matrix_types_;
  if (given.size() == 1) {
    const DType dtype = *given.begin();
    if (types.contains(dtype)) return dtype;
    if (dtype == DType::kF32 && types.contains(DType::kF16)) return DType::kF16;
  }
  return absl::UnimplementedError(absl::StrCat(
      name, " is on ", absl::StrJoin(given, " and "), ", and ", name_,
      " takes ", types.empty() ? "no type" : absl::StrJoin(types, ", ")));
}

std::string Chip::ChooseTag(Unit unit, const BoundOp& operation, size_t operand,
                            DType dtype) const {
  const int rank = operation.operand(operand).rank();
  const auto [m, k, n] =
      blocks_.Tile(dtype).value_or(tile_option_.value_or(host::MatrixTile()));
  if (unit == Unit::kMatMul) {
    if (operand == 0) return TiledTag(rank, m, k);
    if (operand == operation.inputs.size()) return TiledTag(rank, m, n);
    return TiledTag(rank, k, rank == 1 ? k : n);
  }
  if (unit == Unit::kConv && operand > 0 && operand < operation.inputs.size()) {
    return operand == 1 ? absl::StrCat("BcdA", n, "a", k, "b")
                        : TiledTag(rank, m, n);
  }
  if (rank != 4) return TiledTag(rank, m, k);
  const int64_t channels =
      tile_option_ ? k : blocks_.Channels(dtype).value_or(k);
  return absl::StrCat("aBcd", channels, "b");
}

absl::Status Chip::ChooseInt8Layouts(BoundOp& operation) const {
  STRAKE_ASSIGN_OR_RETURN(const Op product,
                          Int8ProductOf(*operation.subgraph, int8_pairs_));
  const Unit unit = (*sdk::FindOperator(kOperators, product.name()))->unit;
  for (size_t i = 0; i < operation.operand_count(); ++i) {
    Layout& layout = operation.operand(i);
    STRAKE_ASSIGN_OR_RETURN(
        layout, Layout::FromTag(layout.dtype(), layout.dims(),
                                ChooseTag(unit, operation, i, layout.dtype())));
  }
  return absl::OkStatus();
}

absl::Status Chip::ChooseLayouts(BoundOp& operation) const {
  if (operation.subgraph != nullptr) return ChooseInt8Layouts(operation);
  const std::string& name = operation.op.name();
  STRAKE_ASSIGN_OR_RETURN(const Operator* row,
                          sdk::FindOperator(kOperators, name));
  if (row->unit == Unit::kMover) return absl::OkStatus();
  if (row->images_only && operation.inputs[0].rank() != 4) {
    return absl::UnimplementedError(absl::StrCat(name, " has ",
                                                 operation.inputs[0].rank() - 2,
                                                 " spatial axes, expected 2"));
  }
  STRAKE_ASSIGN_OR_RETURN(const DType dtype, ChooseDType(row->unit, operation));
  for (size_t i = 0; i < operation.operand_count(); ++i) {
    const auto dims = operation.operand(i).dims();
    STRAKE_ASSIGN_OR_RETURN(
        operation.operand(i),
        dims.empty()
            ? Layout::RowMajor(dtype, dims)
            : Layout::FromTag(dtype, dims,
                              ChooseTag(row->unit, operation, i, dtype)));
  }
  return absl::OkStatus();
}

}  // namespace strake::sim

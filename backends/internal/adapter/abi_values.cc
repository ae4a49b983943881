#include "strake/backends/internal/adapter/abi_values.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/functional/overload.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/internal/adapter/abi_subgraph.h"
#include "strake/backends/internal/adapter/plugin_table.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/subgraph.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_nest.h"
#include "strake/tensor/layout.h"

namespace strake::adapter {
namespace {

absl::Status Unknown(std::string_view what, int32_t number) {
  return absl::UnimplementedError(absl::StrCat("unknown ", what, " ", number));
}

absl::StatusOr<Op::Attribute> ReadAttribute(const StrakeAttribute& value) {
  switch (value.kind) {
    case STRAKE_ATTRIBUTE_INTEGER:
      return Op::Attribute(value.integers[0]);
    case STRAKE_ATTRIBUTE_REAL:
      return Op::Attribute(value.reals[0]);
    case STRAKE_ATTRIBUTE_STRING:
      return Op::Attribute(std::string(value.strings[0]));
    case STRAKE_ATTRIBUTE_INTEGERS:
      return Op::Attribute(
          Op::Ints(value.integers, value.integers + value.count));
    case STRAKE_ATTRIBUTE_REALS:
      return Op::Attribute(Op::Reals(value.reals, value.reals + value.count));
    case STRAKE_ATTRIBUTE_STRINGS:
      return Op::Attribute(
          Op::Strings(value.strings, value.strings + value.count));
    default:
      return Unknown("attribute kind", value.kind);
  }
}

}  // namespace

absl::StatusOr<Layout> FromAbi(const StrakeLayout& given,
                               std::string_view owner) {
  constexpr size_t kRequiredBytes = offsetof(StrakeLayout, strides);
  if (given.struct_size < kRequiredBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("its struct_size is ", given.struct_size,
                     ", expected at least ", kRequiredBytes));
  }
  const StrakeLayout layout = Widen(given);
  const std::optional<DType> dtype = DTypeFromNumber(layout.dtype);
  if (!dtype) return Unknown("dtype", layout.dtype);
  if (layout.rank > kMaxRank || layout.block_count > kMaxBlocks) {
    return absl::InvalidArgumentError(absl::StrCat(
        "rank ", layout.rank, " with ", layout.block_count,
        " blocks, expected at most ", kMaxRank, " and ", kMaxBlocks));
  }
  const bool is_blocked = layout.kind == STRAKE_LAYOUT_BLOCKED;
  const bool is_opaque = layout.kind == STRAKE_LAYOUT_OPAQUE;
  const bool has_strides = is_blocked || layout.kind == STRAKE_LAYOUT_STRIDED;
  const size_t block_count = is_blocked ? layout.block_count : 0;
  STRAKE_RETURN_IF_ERROR(CheckRequired(
      "the layout", {{"dims", layout.rank == 0 || layout.dims != nullptr},
                     {"strides", !has_strides || layout.rank == 0 ||
                                     layout.strides != nullptr},
                     {"blocks", block_count == 0 || layout.blocks != nullptr},
                     {"opaque_data", !is_opaque || layout.opaque_size == 0 ||
                                         layout.opaque_data != nullptr}}));

  const absl::Span<const int64_t> dims(layout.dims, layout.rank);
  if (layout.kind == STRAKE_LAYOUT_ROW_MAJOR) {
    return Layout::RowMajor(*dtype, dims);
  }
  if (is_opaque) {
    return Layout::Opaque(
        *dtype, dims, layout.byte_size, owner,
        {static_cast<const char*>(layout.opaque_data), layout.opaque_size});
  }
  if (!has_strides) return Unknown("kind of layout", layout.kind);
  std::vector<Layout::Block> blocks;
  for (const StrakeBlock& block : std::span(layout.blocks, block_count)) {
    blocks.push_back({block.axis, block.size, block.stride});
  }
  return Layout::Blocked(*dtype, dims, {layout.strides, layout.rank}, blocks);
}

absl::StatusOr<BoundOp> FromAbi(const StrakeOp& op, std::string_view owner) {
  BoundOp bound = {Op(op.name), std::vector<Layout>(op.input_count),
                   std::vector<Layout>(op.output_count)};
  for (const auto* attribute : std::span(op.attributes, op.attribute_count)) {
    STRAKE_ASSIGN_OR_RETURN(Op::Attribute value, ReadAttribute(*attribute));
    bound.op.Set(attribute->name, std::move(value));
  }
  for (size_t i = 0; i < bound.operand_count(); ++i) {
    const StrakeOperand& operand = *op.operands[i];
    STRAKE_ASSIGN_OR_RETURN(bound.operand(i), FromAbi(*operand.layout, owner));
    if ((operand.flags & STRAKE_OPERAND_CONSTANT) != 0)
      bound.constant_inputs.insert(i);
  }
  if (const StrakeSubgraph* given = Widen(op).subgraph) {
    STRAKE_ASSIGN_OR_RETURN(Subgraph part, FromAbi(*given));
    bound.subgraph = std::make_shared<const Subgraph>(std::move(part));
  }
  return bound;
}

absl::StatusOr<KernelSpec> FromAbi(const StrakeKernelSpec& spec,
                                   std::string_view owner) {
  KernelSpec result = {.source = {spec.source, spec.source_size},
                       .options = spec.options};
  if (spec.op == nullptr) {
    result.name = spec.name;
  } else {
    STRAKE_ASSIGN_OR_RETURN(result.op, FromAbi(*spec.op, owner));
  }
  return result;
}

static_assert(sizeof(StrakeCopyLoop) == sizeof(CopyLoop) &&
              offsetof(StrakeCopyLoop, count) == offsetof(CopyLoop, count) &&
              offsetof(StrakeCopyLoop, to_stride) ==
                  offsetof(CopyLoop, to_stride));

StrakeCopyNest ToAbi(const CopyNest& nest) {
  return {.from_offset = nest.from_offset,
          .to_offset = nest.to_offset,
          .run_bytes = nest.run_bytes,
          .loop_count = nest.loops.size(),
          .loops = reinterpret_cast<const StrakeCopyLoop*>(nest.loops.data()),
          .fill = nest.fill ? 1 : 0};
}

CopyNest FromAbi(const StrakeCopyNest& nest) {
  CopyNest result = {.from_offset = nest.from_offset,
                     .to_offset = nest.to_offset,
                     .run_bytes = nest.run_bytes,
                     .fill = nest.fill != 0};
  for (const StrakeCopyLoop& loop : std::span(nest.loops, nest.loop_count)) {
    result.loops.push_back({loop.count, loop.from_stride, loop.to_stride});
  }
  return result;
}

StrakeEngine ToAbi(const TransferLimits& limits) {
  // To the ABI 0 is no limit, so an engine that cannot step has no loops.
  const bool steps = limits.max_stride != 0 && limits.max_count != 0;
  return {.struct_size = sizeof(StrakeEngine),
          .max_loops = steps ? limits.max_loops : 0,
          .flags = limits.pitched ? uint32_t{STRAKE_ENGINE_PITCHED} : 0,
          .max_count = limits.max_count,
          .max_run_bytes = limits.max_run_bytes,
          .max_stride = limits.max_stride,
          .alignment = limits.alignment};
}

TransferLimits FromAbi(const StrakeEngine& engine) {
  const auto limit = [](int64_t value) {
    return value == 0 ? TransferLimits::kNone : value;
  };
  return {.max_loops = engine.max_loops,
          .max_count = limit(engine.max_count),
          .max_run_bytes = limit(engine.max_run_bytes),
          .max_stride = limit(engine.max_stride),
          .alignment = engine.alignment == 0 ? 1 : engine.alignment,
          .pitched = (engine.flags & STRAKE_ENGINE_PITCHED) != 0};
}

AbiOp::AbiOp(const Op& op) {
  for (const auto& [name, value] : op.attributes()) AddAttribute(name, value);
  op_ = {.struct_size = sizeof(StrakeOp),
         .name = op.name().c_str(),
         .attribute_count = attribute_pointers_.size(),
         .attributes = attribute_pointers_.data()};
}

AbiOp::AbiOp(const BoundOp& bound) : AbiOp(bound.op) {
  for (size_t i = 0; i < bound.inputs.size(); ++i) {
    AddOperand(bound.inputs[i], bound.constant_inputs.contains(i));
  }
  for (const Layout& output : bound.outputs) AddOperand(output, false);
  op_.input_count = bound.inputs.size();
  op_.output_count = bound.outputs.size();
  op_.operands = operand_pointers_.data();
  if (bound.subgraph != nullptr) {
    subgraph_ = std::make_shared<const AbiSubgraph>(*bound.subgraph);
    op_.subgraph = subgraph_->get();
  }
}

void AbiOp::AddAttribute(const std::string& name, const Op::Attribute& value) {
  StrakeAttribute& attribute = attributes_.emplace_back(StrakeAttribute{
      .struct_size = sizeof(StrakeAttribute), .name = name.c_str()});
  attribute_pointers_.push_back(&attribute);

  const auto set_integers = [&](int32_t kind, std::span<const int64_t> values) {
    attribute.kind = kind;
    attribute.count = values.size();
    attribute.integers = values.data();
  };
  const auto set_reals = [&](int32_t kind, std::span<const double> values) {
    attribute.kind = kind;
    attribute.count = values.size();
    attribute.reals = values.data();
  };
  const auto set_strings = [&](int32_t kind,
                               std::span<const std::string> values) {
    std::vector<const char*>& texts = string_lists_.emplace_back();
    for (const std::string& text : values) texts.push_back(text.c_str());
    attribute.kind = kind;
    attribute.count = texts.size();
    attribute.strings = texts.data();
  };
  std::visit(absl::Overload(
                 [&](const int64_t& one) {
                   set_integers(STRAKE_ATTRIBUTE_INTEGER, {&one, 1});
                 },
                 [&](const double& one) {
                   set_reals(STRAKE_ATTRIBUTE_REAL, {&one, 1});
                 },
                 [&](const std::string& one) {
                   set_strings(STRAKE_ATTRIBUTE_STRING, {&one, 1});
                 },
                 [&](const Op::Ints& list) {
                   set_integers(STRAKE_ATTRIBUTE_INTEGERS, list);
                 },
                 [&](const Op::Reals& list) {
                   set_reals(STRAKE_ATTRIBUTE_REALS, list);
                 },
                 [&](const Op::Strings& list) {
                   set_strings(STRAKE_ATTRIBUTE_STRINGS, list);
                 }),
             value);
}

void AbiOp::AddOperand(const Layout& layout, bool constant) {
  operands_.push_back({
      .struct_size = sizeof(StrakeOperand),
      .layout = &layouts_.emplace_back(ToAbi(layout)),
      .flags = constant ? uint32_t{STRAKE_OPERAND_CONSTANT} : 0,
  });
  operand_pointers_.push_back(&operands_.back());
}

AbiKernelSpec::AbiKernelSpec(const KernelSpec& spec)
    : spec_{.struct_size = sizeof(StrakeKernelSpec),
            .name = spec.kernel_name().c_str(),
            .source = spec.source.c_str(),
            .source_size = spec.source.size(),
            .options = spec.options.c_str()} {
  if (spec.op) spec_.op = op_.emplace(*spec.op).get();
}

}  // namespace strake::adapter

// Layouts, operators, kernel specs and nests to and from the ABI's terms, for
// the host and the SDK alike. The ABI's are views: they point into the C++
// value, which must outlive them.

#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_ABI_VALUES_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_ABI_VALUES_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op.h"
#include "strake/backends/plugin_abi.h"
#include "strake/tensor/copy_nest.h"
#include "strake/tensor/layout.h"

namespace strake::adapter {

// So that a launch can show a layout's blocks without copying them.
static_assert(sizeof(StrakeBlock) == sizeof(Layout::Block) &&
              sizeof(StrakeBlock::axis) == sizeof(Layout::Block::axis) &&
              offsetof(StrakeBlock, size) == offsetof(Layout::Block, size) &&
              offsetof(StrakeBlock, stride) == offsetof(Layout::Block, stride));

inline StrakeLayout ToAbi(const Layout& layout) {
  const bool opaque = layout.is_opaque();
  const std::string_view data =
      opaque ? layout.opaque_data() : std::string_view();
  return {
      .struct_size = sizeof(StrakeLayout),
      .kind = opaque                   ? STRAKE_LAYOUT_OPAQUE
              : layout.is_contiguous() ? STRAKE_LAYOUT_ROW_MAJOR
              : layout.is_blocked()    ? STRAKE_LAYOUT_BLOCKED
                                       : STRAKE_LAYOUT_STRIDED,
      .dtype = static_cast<int32_t>(layout.dtype()),
      .rank = layout.dims().size(),
      .dims = layout.dims().data(),
      .strides = opaque ? nullptr : layout.strides().data(),
      .block_count = layout.blocks().size(),
      .blocks = reinterpret_cast<const StrakeBlock*>(layout.blocks().data()),
      .byte_size = layout.byte_size(),
      .opaque_data = data.data(),
      .opaque_size = data.size(),
  };
}

// These check and copy. `owner` is the plugin's name, for an opaque layout. A
// kind or dtype of a later version is Unimplemented.
absl::StatusOr<Layout> FromAbi(const StrakeLayout& given,
                               std::string_view owner);
absl::StatusOr<BoundOp> FromAbi(const StrakeOp& op, std::string_view owner);
absl::StatusOr<KernelSpec> FromAbi(const StrakeKernelSpec& spec,
                                   std::string_view owner);

StrakeCopyNest ToAbi(const CopyNest& nest);
CopyNest FromAbi(const StrakeCopyNest& nest);

// An engine's limits. The first leaves its entry null.
StrakeEngine ToAbi(const TransferLimits& limits);
TransferLimits FromAbi(const StrakeEngine& engine);

class AbiSubgraph;

class AbiOp {
 public:
  explicit AbiOp(const Op& op);  // With no operands.
  explicit AbiOp(const BoundOp& bound);
  AbiOp(const AbiOp&) = delete;
  AbiOp& operator=(const AbiOp&) = delete;

  const StrakeOp* get() const { return &op_; }

 private:
  void AddAttribute(const std::string& name, const Op::Attribute& value);
  void AddOperand(const Layout& layout, bool constant);

  // Deques, since their elements stay where they are.
  std::deque<std::vector<const char*>> string_lists_;
  std::deque<StrakeAttribute> attributes_;
  std::deque<StrakeLayout> layouts_;
  std::deque<StrakeOperand> operands_;
  std::vector<const StrakeAttribute*> attribute_pointers_;
  std::vector<const StrakeOperand*> operand_pointers_;
  std::shared_ptr<const AbiSubgraph> subgraph_;
  StrakeOp op_ = {};
};

class AbiKernelSpec {
 public:
  explicit AbiKernelSpec(const KernelSpec& spec);

  const StrakeKernelSpec* get() const { return &spec_; }

 private:
  std::optional<AbiOp> op_;
  StrakeKernelSpec spec_;
};

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_ABI_VALUES_H_

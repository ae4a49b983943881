// The checks that every backend would otherwise repeat. They are made once for
// a kernel, so that a launch need only compare layouts.

#include "strake/backends/device.h"

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/backends/subgraph.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"

namespace strake {
namespace {

std::vector<TensorType> Widened(std::vector<TensorType> types) {
  for (TensorType& type : types) {
    if (IsFloat(type.dtype)) type.dtype = DType::kF32;
  }
  return types;
}

// A backend may mix float types, as in f16 products with an f32 bias, which the
// shape rules alone would refuse.
absl::Status CheckShapeRules(const BoundOp& bound) {
  if (!OpSet::Standard().FindKernel(bound.op.name()).ok())
    return absl::OkStatus();
  absl::Status as_given = bound.CheckShapes();
  if (as_given.ok() || CheckOperandTypes(bound.op, Widened(bound.input_types()),
                                         Widened(bound.output_types()))
                           .ok()) {
    return absl::OkStatus();
  }
  return as_given;
}

// C would see such text cut short, and take it for other text.
bool HasNul(std::string_view text) { return absl::StrContains(text, '\0'); }

bool HasNul(const Op& op) {
  const auto has_nul = [](std::string_view text) { return HasNul(text); };
  return HasNul(op.name()) ||
         absl::c_any_of(op.attributes(), [&](const auto& attribute) {
           const auto* text = std::get_if<std::string>(&attribute.second);
           const auto* list = std::get_if<Op::Strings>(&attribute.second);
           return HasNul(attribute.first) ||
                  (text != nullptr && HasNul(*text)) ||
                  (list != nullptr && absl::c_any_of(*list, has_nul));
         });
}

absl::Status CheckBoundOp(const BoundOp& bound) {
  if (bound.op.name().empty()) {
    return absl::InvalidArgumentError("the operator has no name");
  }
  if (HasNul(bound.op)) {
    return absl::InvalidArgumentError(
        "the operator has a NUL in its name or an attribute");
  }
  if ((bound.op.name() == kSubgraphOp) != (bound.subgraph != nullptr)) {
    return absl::InvalidArgumentError(
        "an operator has a subgraph if and only if BindClaim() has made it");
  }
  if (!bound.constant_inputs.empty() &&
      *bound.constant_inputs.rbegin() >= bound.inputs.size()) {
    return absl::InvalidArgumentError(absl::StrCat(
        bound.op.name(), ": input ", *bound.constant_inputs.rbegin(),
        " is marked constant, but there are ", bound.inputs.size(), " inputs"));
  }
  return CheckShapeRules(bound);
}

// A standard operator's attributes and counts, and a kernel's shape rule.
absl::Status CheckNode(const Subgraph& run, const Subgraph::Node& node) {
  if (HasNul(node.op)) return CheckBoundOp({node.op});
  const absl::StatusOr<const OpSchema*> schema =
      OpSet::Standard().Find(node.op.name());
  if (!schema.ok()) return absl::OkStatus();
  NodeCounts counts = {.outputs = node.outputs.size()};
  BoundOp bound;
  for (const int value : node.inputs) {
    counts.has_input.push_back(value != Subgraph::kNone);
    if (value != Subgraph::kNone) {
      bound.inputs.push_back(run.values()[value].layout);
    }
  }
  STRAKE_RETURN_IF_ERROR((*schema)->CheckNode(node.op, counts));
  if ((*schema)->lower) return absl::OkStatus();
  return (*schema)->Infer(node.op, bound.input_types()).status();
}

// Replaces the layouts that the backend could make nothing of: another's opaque
// format, and an output whose elements share memory.
absl::Status ReplaceUnusableLayouts(BoundOp& bound, std::string_view backend) {
  for (std::vector<Layout>* side : {&bound.inputs, &bound.outputs}) {
    for (Layout& layout : *side) {
      if ((layout.is_opaque() && layout.opaque_owner() != backend) ||
          (side == &bound.outputs && layout.OverlapsItself())) {
        STRAKE_ASSIGN_OR_RETURN(
            layout, Layout::RowMajor(layout.dtype(), layout.dims()));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

Device::Device(DeviceInfo info, std::shared_ptr<MemorySpace> memory)
    : info_(std::move(info)), memory_(std::move(memory)) {}

absl::Status Device::CheckMemory(const Buffer& buffer) const {
  const MemorySpace* space = buffer.space().get();
  if (space == nullptr) return absl::InvalidArgumentError("it has no memory");
  if (space == memory_.get() || (space->kind() == MemoryKind::kHost &&
                                 memory_->kind() == MemoryKind::kHost)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "it lies in ", space->name(),
      ", expected the memory of the queue's device, ", memory_->name()));
}

absl::StatusOr<BoundOp> Device::ChooseLayouts(const BoundOp& op) const {
  STRAKE_RETURN_IF_ERROR(CheckBoundOp(op));
  BoundOp shown = op;
  STRAKE_RETURN_IF_ERROR(ReplaceUnusableLayouts(shown, info_.backend));
  return DoChooseLayouts(std::move(shown));
}

absl::StatusOr<std::vector<SubgraphClaim>> Device::ChooseClaims(
    const Subgraph& run) const {
  for (const Subgraph::Node& node : run.nodes()) {
    STRAKE_RETURN_IF_ERROR(CheckNode(run, node));
  }
  STRAKE_ASSIGN_OR_RETURN(std::vector<SubgraphClaim> claims,
                          DoChooseClaims(run));
  for (const SubgraphClaim& claim : claims) {
    if (const auto nodes = run.SortedNodes(claim); !nodes.ok()) {
      return absl::InternalError(
          absl::StrCat(info_.backend, ": ", nodes.status().message()));
    }
  }
  return claims;
}

absl::StatusOr<std::vector<SubgraphClaim>> Device::DoChooseClaims(
    const Subgraph& /*run*/) const {
  return std::vector<SubgraphClaim>();
}

absl::Status Device::CheckSpec(const KernelSpec& spec) const {
  if (HasNul(spec.name) || HasNul(spec.options)) {
    return absl::InvalidArgumentError(
        "the kernel has a NUL in its name or options");
  }
  if (!spec.op) {
    if (!spec.name.empty()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        "the kernel has neither an operator nor a name");
  }
  if (!spec.name.empty() || !spec.source.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        spec.kernel_name(), ": an operator's kernel takes no name or source"));
  }
  STRAKE_ASSIGN_OR_RETURN(const BoundOp wanted, ChooseLayouts(*spec.op));
  if (wanted == *spec.op) return absl::OkStatus();
  return absl::UnimplementedError(
      absl::StrCat(info_.backend, " does not take ", spec.op->ToString(),
                   "; it wants ", wanted.ToString()));
}

absl::StatusOr<KernelBinary> Device::Compile(const KernelSpec& spec) const {
  STRAKE_RETURN_IF_ERROR(CheckSpec(spec));
  return DoCompile(spec);
}

absl::StatusOr<std::shared_ptr<const Kernel>> Device::LoadKernel(
    const KernelSpec& spec, std::vector<std::byte> binary) const {
  STRAKE_RETURN_IF_ERROR(CheckSpec(spec));
  return DoLoadKernel(spec, std::move(binary));
}

absl::StatusOr<std::shared_ptr<const Kernel>> Device::BuildKernel(
    const KernelSpec& spec) const {
  STRAKE_ASSIGN_OR_RETURN(KernelBinary binary, Compile(spec));
  return DoLoadKernel(spec, std::move(binary.bytes));
}

const void* Device::FindExtension(std::string_view /*name*/) const {
  return nullptr;
}

}  // namespace strake

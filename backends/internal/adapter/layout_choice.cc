#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/internal/adapter/abi_values.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/internal/adapter/plugin_error.h"
#include "strake/backends/internal/adapter/plugin_instance.h"
#include "strake/backends/internal/adapter/plugin_table.h"
#include "strake/backends/kernel.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::adapter {
namespace {

// Collects the choices apart from the operator, which the plugin is reading.
class LayoutChoice : public StrakeLayoutChoice {
 public:
  LayoutChoice(BoundOp op, std::string_view backend)
      : StrakeLayoutChoice{sizeof(StrakeLayoutChoice), &Choose, &ChooseTag},
        op_(std::move(op)),
        backend_(backend),
        chosen_(op_.operand_count()) {}

  absl::StatusOr<BoundOp> Finish() && {
    STRAKE_RETURN_IF_ERROR(fault_);
    for (size_t i = 0; i < chosen_.size(); ++i) {
      if (chosen_[i]) continue;
      Layout& layout = op_.operand(i);
      STRAKE_ASSIGN_OR_RETURN(layout,
                              Layout::RowMajor(layout.dtype(), layout.dims()));
    }
    return std::move(op_);
  }

 private:
  static void Choose(StrakeLayoutChoice* choice, size_t operand,
                     const StrakeLayout* layout) {
    auto& self = *static_cast<LayoutChoice*>(choice);
    if (!self.Has(operand)) return;
    if (layout == nullptr) return self.Fault(operand, "the layout is null");
    self.Record(operand, FromAbi(*layout, self.backend_));
  }

  static void ChooseTag(StrakeLayoutChoice* choice, size_t operand,
                        int32_t dtype_number, const char* tag) {
    auto& self = *static_cast<LayoutChoice*>(choice);
    if (!self.Has(operand)) return;
    if (tag == nullptr) return self.Fault(operand, "the tag is null");
    const std::optional<DType> dtype = DTypeFromNumber(dtype_number);
    if (!dtype) {
      return self.Fault(operand, absl::StrCat("unknown dtype ", dtype_number));
    }
    self.Record(operand,
                Layout::FromTag(*dtype, self.op_.operand(operand).dims(), tag));
  }

  bool Has(size_t operand) {
    if (operand < chosen_.size()) return true;
    Fault(operand, absl::StrCat("there are ", chosen_.size(), " operands"));
    return false;
  }

  void Record(size_t operand, absl::StatusOr<Layout> layout) {
    if (!layout.ok()) return Fault(operand, layout.status().message());
    if (layout->dims() != op_.operand(operand).dims()) {
      return Fault(operand,
                   absl::StrCat("it is ", *layout, ", expected dims ",
                                FormatDims(op_.operand(operand).dims())));
    }
    if (operand >= op_.inputs.size() && layout->OverlapsItself()) {
      return Fault(operand,
                   absl::StrCat("it is an output, but its elements share "
                                "memory in ",
                                *layout));
    }
    op_.operand(operand) = *std::move(layout);
    chosen_[operand] = true;
  }

  void Fault(size_t operand, std::string_view cause) {
    fault_.Update(absl::InternalError(
        absl::StrCat(backend_, " chose a bad layout for operand ", operand,
                     " of ", op_.op.name(), ": ", cause)));
  }

  BoundOp op_;
  std::string_view backend_;
  std::vector<bool> chosen_;
  absl::Status fault_;
};

}  // namespace

absl::StatusOr<BoundOp> AskForLayouts(const PluginInstance& plugin,
                                      void* device, const BoundOp& op) {
  if (plugin.table().choose_layouts == nullptr) {
    return absl::UnimplementedError(
        absl::StrCat(plugin.name(), " has no operators, so no ", op.op.name()));
  }
  for (const Layout& layout : op.operands()) {
    STRAKE_RETURN_IF_ERROR(CheckKnown(layout.dtype(), plugin.table()));
  }
  const AbiOp abi_op(op);
  LayoutChoice choice(op, plugin.name());
  PluginError error;
  STRAKE_RETURN_IF_ERROR(error.ToStatus(
      plugin.table().choose_layouts(device, abi_op.get(), &choice, &error),
      absl::StrCat(plugin.name(), " does not run ", op.op.name())));
  return std::move(choice).Finish();
}

}  // namespace strake::adapter

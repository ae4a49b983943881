// Layouts and operators to and from their forms in plugin_abi.h.

#ifndef STRAKE_BACKENDS_INTERNAL_PLUGIN_ABI_VALUES_H_
#define STRAKE_BACKENDS_INTERNAL_PLUGIN_ABI_VALUES_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/backends/plugin_abi.h"
#include "strake/tensor/layout.h"

namespace strake::plugin {

// A view of a Layout, which must outlive it.
class AbiLayout {
 public:
  explicit AbiLayout(const Layout& layout);
  AbiLayout(const AbiLayout&) = delete;
  AbiLayout& operator=(const AbiLayout&) = delete;

  const StrakeLayout* get() const { return &view_; }

 private:
  std::vector<StrakeBlock> blocks_;
  StrakeLayout view_;
};

// `owner` is the plugin's name, for an opaque layout. A kind or dtype of a
// later version is Unimplemented.
absl::StatusOr<Layout> ReadLayout(const StrakeLayout& layout,
                                  std::string_view owner);

// The name and attributes, without the operands.
absl::StatusOr<Op> ReadOp(const StrakeOp& op);

}  // namespace strake::plugin

#endif  // STRAKE_BACKENDS_INTERNAL_PLUGIN_ABI_VALUES_H_

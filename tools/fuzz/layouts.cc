#include <cstdint>
#include <string_view>

#include "absl/log/absl_check.h"
#include "absl/status/statusor.h"
#include "strake/tensor/layout.h"
#include "strake/tools/fuzz/targets.h"

namespace strake::fuzz {
namespace {

void CheckLayout(const Layout& layout) {
  for (const absl::StatusOr<Layout>& again :
       {Layout::Parse(layout.ToString()),
        Layout::Deserialize(layout.Serialize())}) {
    ABSL_CHECK_OK(again.status());
    ABSL_CHECK_EQ(*again, layout);
  }
  if (layout.empty() || layout.is_opaque()) return;

  ABSL_CHECK(!layout.is_dense() || !layout.OverlapsItself());
  DimVector last(layout.dims().begin(), layout.dims().end());
  for (int64_t& index : last) --index;
  const int64_t position = layout.Offset(last).value() - layout.min_offset();
  ABSL_CHECK(position >= 0 && position < layout.element_span());
}

}  // namespace

bool LayoutText(std::string_view input) {
  const absl::StatusOr<Layout> layout = Layout::Parse(input);
  if (layout.ok()) CheckLayout(*layout);
  return layout.ok();
}

bool SerialisedLayout(std::string_view input) {
  const absl::StatusOr<Layout> layout = Layout::Deserialize(input);
  if (layout.ok()) CheckLayout(*layout);
  return layout.ok();
}

}  // namespace strake::fuzz

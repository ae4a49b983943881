#include "strake/tools/cli/layout_command.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "strake/platform/dtype.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/layout_tag.h"
#include "strake/tensor/internal/npy_header.h"
#include "strake/tensor/layout.h"
#include "strake/tools/cli/command.h"

namespace strake::cli {
namespace {

using layout_internal::LayoutTag;
using npy_internal::FormatShape;

struct LayoutArguments {
  std::string tag;
  std::string dims;
  std::string dtype = "f32";
  std::optional<std::string> from;
};

std::string Row(std::string_view label, std::string_view value) {
  return absl::StrFormat("%-14s%s\n", label, value.empty() ? "none" : value);
}

std::string DescribeBlocks(const Layout& layout) {
  std::vector<std::string> blocks;
  for (const Layout::Block& block : layout.blocks()) {
    blocks.push_back(absl::StrCat(block.size, " of axis ", block.axis,
                                  " at stride ", block.stride));
  }
  return absl::StrJoin(blocks, ", ");
}

std::string DescribePadding(const Layout& layout) {
  if (!layout.has_padding()) return "";
  return absl::StrCat(layout.padded_element_count() - layout.element_count(),
                      " elements, to ", FormatDims(layout.padded_dims()));
}

std::string DescribeSpan(const Layout& layout) {
  const std::string_view packing = layout.is_contiguous() ? "contiguous"
                                   : layout.is_dense()    ? "dense"
                                   : layout.OverlapsItself()
                                       ? "overlapping itself"
                                       : "with gaps";
  std::string text = absl::StrCat(layout.element_span(), " elements");
  if (layout.min_offset() != 0) {
    absl::StrAppend(&text, " from offset ", layout.min_offset());
  }
  return absl::StrCat(text, ", ", packing);
}

std::string DescribeSize(const Layout& layout) {
  std::string text = absl::StrCat(layout.byte_size(), " bytes");
  if (layout.byte_size() >= 1024) {
    absl::StrAppend(&text, " (", FormatByteSize(layout.byte_size()), ")");
  }
  return text;
}

std::string Describe(const Layout& layout, std::string_view tag) {
  std::string text = Row("layout", layout.ToString());
  text += Row("elements", absl::StrCat(layout.element_count()));
  if (!layout.is_opaque()) {
    text += Row("strides", absl::StrJoin(layout.strides(), ", "));
    text += Row("blocks", DescribeBlocks(layout));
    text += Row("padding", DescribePadding(layout));
    text += Row("span", DescribeSpan(layout));
  }
  const absl::StatusOr<LayoutTag> letters =
      LayoutTag::Parse(tag, layout.dtype(), layout.rank());
  if (letters.ok()) {
    text +=
        Row("stored shape", FormatShape(letters->StoredShape(layout.dims())));
  }
  text += Row("size", DescribeSize(layout));
  text += Row("fingerprint", FingerprintToHex(layout.fingerprint()));
  return text;
}

absl::Status Explain(const LayoutArguments& arguments, Console& console) {
  STRAKE_ASSIGN_OR_RETURN(const DType dtype, ParseDType(arguments.dtype));
  STRAKE_ASSIGN_OR_RETURN(const DimVector dims, ParseDims(arguments.dims));
  STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                          Layout::FromTag(dtype, dims, arguments.tag));
  std::string text = Describe(layout, arguments.tag);
  if (arguments.from) {
    STRAKE_ASSIGN_OR_RETURN(const Layout from,
                            Layout::FromTag(dtype, dims, *arguments.from));
    STRAKE_ASSIGN_OR_RETURN(const CopyPlan plan,
                            CopyPlan::Create(from, layout));
    absl::StrAppend(&text, "\ncopy plan from ", from, "\n",
                    absl::StripTrailingAsciiWhitespace(plan.Describe()), "\n");
  }
  console.out << text;
  return absl::OkStatus();
}

}  // namespace

Command LayoutCommand() {
  auto arguments = std::make_shared<LayoutArguments>();
  return {
      .name = "layout",
      .summary = "Shows a layout's strides, padding, size and fingerprint.",
      .example =
          "strake layout nChw16c --dims 1x24x56x56 --dtype f32 --from nhwc",
      .arguments =
          {
              {"TAG", "Such as acdb, nChw16c, FRACTAL_NZ or strides:6144,1.",
               &arguments->tag, kRequired},
              {"--dims DIMS", "The logical dims, whatever the tag's order.",
               &arguments->dims, kRequired},
              {"--dtype TYPE", "The element type; f32 by default.",
               &arguments->dtype},
              {"--from TAG", "Also show the plan that copies from this layout.",
               &arguments->from},
          },
      .run = [arguments](
                 Console& console) { return Explain(*arguments, console); },
  };
}

}  // namespace strake::cli

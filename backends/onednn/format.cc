// oneDNN can serialise a descriptor, but to the bytes of a private struct that
// it reads back unchecked. A tag's name is the same for equal formats and in
// every release, and is safe to read from a file.

#include "strake/backends/onednn/format.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "oneapi/dnnl/dnnl.hpp"
#include "oneapi/dnnl/dnnl_debug.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"

namespace strake::onednn {
namespace {

using Tag = dnnl::memory::format_tag;

constexpr auto kF32 = dnnl::memory::data_type::f32;

struct NamedTag {
  std::string_view name;
  Tag tag;
};

const std::vector<NamedTag>& AllTags() {
  static const std::vector<NamedTag> tags = [] {
    std::vector<NamedTag> all;
    for (int tag = dnnl_a; tag < dnnl_format_tag_last; ++tag) {
      all.push_back({dnnl_fmt_tag2str(static_cast<dnnl_format_tag_t>(tag)),
                     static_cast<Tag>(tag)});
    }
    return all;
  }();
  return tags;
}

// Empty if the tag is for another rank.
std::optional<Desc> TaggedDesc(const Dims& dims, Tag tag) {
  Desc desc(dims, kF32, tag, /*allow_empty=*/true);
  if (!desc || desc.is_zero()) return std::nullopt;
  return desc;
}

// With axes of size 1 several tags may fit, and the first stands for them all.
std::optional<std::string_view> FindTagName(const Desc& desc) {
  if (desc.get_format_kind() != dnnl::memory::format_kind::blocked) {
    return std::nullopt;
  }
  const Dims dims = desc.get_dims();
  const Dims sizes = desc.get_inner_blks();
  const Dims axes = desc.get_inner_idxs();
  std::string blocks;
  for (size_t i = 0; i < sizes.size(); ++i) {
    absl::StrAppend(&blocks, sizes[i]);
    blocks += static_cast<char>('a' + axes[i]);
  }
  for (const auto& [name, tag] : AllTags()) {
    if (name.size() == dims.size() + blocks.size() && name.ends_with(blocks) &&
        TaggedDesc(dims, tag) == desc) {
      return name;
    }
  }
  return std::nullopt;
}

std::optional<Desc> DescribeOpaque(const Layout& layout, int64_t groups) {
  const std::string_view data = layout.opaque_data();
  const auto found = std::ranges::find(
      AllTags(), data.substr(0, data.find('/')), &NamedTag::name);
  if (found == AllTags().end() || GroupsOf(layout) != groups) {
    return std::nullopt;
  }
  std::optional<Desc> desc = TaggedDesc(DimsOf(layout, groups), found->tag);
  if (!desc || static_cast<int64_t>(desc->get_size()) != layout.byte_size()) {
    return std::nullopt;
  }
  return desc;
}

}  // namespace

Dims DimsOf(const Layout& layout, int64_t groups) {
  Dims dims(layout.dims().begin(), layout.dims().end());
  if (dims.empty()) dims = {1};
  if (groups > 1) {
    dims[0] /= groups;
    dims.insert(dims.begin(), groups);
  }
  return dims;
}

Desc RowMajorDesc(const Dims& dims) {
  Dims strides(dims.size(), 1);
  for (size_t axis = dims.size() - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * dims[axis];
  }
  return {dims, kF32, strides};
}

Desc AnyDesc(const Dims& dims) { return {dims, kF32, Tag::any}; }

int64_t GroupsOf(const Layout& layout) {
  const std::string_view data = layout.opaque_data();
  const size_t slash = data.find('/');
  int64_t groups = 1;
  const bool stated = slash != std::string_view::npos &&
                      absl::SimpleAtoi(data.substr(slash + 1), &groups);
  return stated ? groups : 1;
}

std::optional<Desc> Describe(const Layout& layout, int64_t groups) {
  if (groups < 1 || DimsOf(layout)[0] % groups != 0) return std::nullopt;
  if (layout.is_opaque()) return DescribeOpaque(layout, groups);
  if (layout.is_contiguous()) return RowMajorDesc(DimsOf(layout, groups));
  if (!layout.is_strided() || !layout.is_dense() || layout.min_offset() < 0 ||
      groups > 1) {
    return std::nullopt;
  }
  return Desc(DimsOf(layout), kF32,
              Dims(layout.strides().begin(), layout.strides().end()));
}

std::optional<Layout> LayoutFor(const Desc& desc, const Layout& offered,
                                int64_t groups) {
  if (Describe(offered, groups) == desc) return offered;
  if (RowMajorDesc(DimsOf(offered, groups)) == desc) {
    return RowMajorLike(offered);
  }
  const std::optional<std::string_view> name = FindTagName(desc);
  if (!name) return std::nullopt;
  return *Layout::Opaque(
      DType::kF32, offered.dims(), static_cast<int64_t>(desc.get_size()),
      kBackendName,
      groups > 1 ? absl::StrCat(*name, "/", groups) : std::string(*name));
}

Layout RowMajorLike(const Layout& layout) {
  return *Layout::RowMajor(layout.dtype(), layout.dims());
}

}  // namespace strake::onednn

// Between Strake's layouts and oneDNN's memory descriptors, all f32.
//
// An opaque layout's data is the name of a oneDNN format tag, such as "aBcd8b".
// oneDNN sees a grouped convolution's weights with the groups as one more axis
// in front, and the data then ends in their number: "aBCde8c8b/2".

#ifndef STRAKE_BACKENDS_ONEDNN_FORMAT_H_
#define STRAKE_BACKENDS_ONEDNN_FORMAT_H_

#include <cstdint>
#include <optional>

#include "oneapi/dnnl/dnnl.hpp"
#include "strake/tensor/layout.h"

namespace strake::onednn {

inline constexpr const char* kBackendName = "onednn";

using Desc = dnnl::memory::desc;
using Dims = dnnl::memory::dims;

// oneDNN has no rank 0, so a scalar has the dims {1}. `groups` above 1 splits
// the first axis.
Dims DimsOf(const Layout& layout, int64_t groups = 1);

Desc RowMajorDesc(const Dims& dims);

// For a primitive to choose the format.
Desc AnyDesc(const Dims& dims);

// The number at the end of an opaque layout's data; otherwise 1.
int64_t GroupsOf(const Layout& layout);

// Empty unless the layout is dense with positive strides, or is one of ours
// with these groups and the right size.
std::optional<Desc> Describe(const Layout& layout, int64_t groups = 1);

// The layout, with the dims of `offered`, that is stored as `desc` says:
// `offered` if it is, else row-major if that is, else an opaque one. Empty if
// no tag names the format.
std::optional<Layout> LayoutFor(const Desc& desc, const Layout& offered,
                                int64_t groups = 1);

Layout RowMajorLike(const Layout& layout);

}  // namespace strake::onednn

#endif  // STRAKE_BACKENDS_ONEDNN_FORMAT_H_

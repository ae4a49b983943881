// Between oneDNN's memory descriptors and Strake's layouts, for a program that
// calls oneDNN itself. No backend need be loaded.
//
//   LayoutView wanted = *LayoutFromOneDnn(convolution.weights_desc());
//   CopyPlan pack = *CopyPlan::Create(stored, wanted.layout);

#ifndef STRAKE_BACKENDS_ONEDNN_MEMORY_DESC_H_
#define STRAKE_BACKENDS_ONEDNN_MEMORY_DESC_H_

#include "absl/status/statusor.h"
#include "oneapi/dnnl/dnnl.hpp"
#include "strake/tensor/layout.h"

namespace strake {

// The offset is 0 unless `desc` is a submemory. Returns InvalidArgument if it
// fixes no positions (it is empty, has run-time dims or the format `any`), and
// Unimplemented for a type that Strake lacks, a sparse or private format, or
// int8 weights that are followed by their compensation.
absl::StatusOr<LayoutView> LayoutFromOneDnn(const dnnl::memory::desc& desc);

// A scalar gets the dims {1}. Also takes the opaque layouts of the `onednn`
// backend, where grouped weights get their groups as one more axis in front.
// Returns Unimplemented for a type that the linked oneDNN lacks, strides that
// are negative or overlap, or blocks for which it has no tag.
absl::StatusOr<dnnl::memory::desc> LayoutToOneDnn(const Layout& layout);

}  // namespace strake

#endif  // STRAKE_BACKENDS_ONEDNN_MEMORY_DESC_H_

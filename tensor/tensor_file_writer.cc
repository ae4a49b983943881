// The format allows no gaps, so the widest types go first to keep all aligned.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/npy_tensor.h"
#include "strake/tensor/internal/weights/header.h"
#include "strake/tensor/internal/weights/safetensors.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/tensor_file.h"

namespace strake {
namespace {

absl::StatusOr<HostMapping> RowMajorBytes(const Tensor& tensor,
                                          const TensorDeclaration& declared) {
  if (tensor.dtype() != declared.dtype || tensor.dims() != declared.dims) {
    return absl::InvalidArgumentError(
        absl::StrCat("is ", tensor.dtype(), "[", FormatDims(tensor.dims()),
                     "], but was declared ", declared.dtype, "[",
                     FormatDims(declared.dims), "]"));
  }
  const MemorySpace* space = tensor.buffer().space().get();
  if (space != nullptr && space->kind() != MemoryKind::kDevice &&
      tensor.layout().is_contiguous() && !tensor.starts_mid_byte()) {
    return tensor.Map(Access::kRead);
  }
  STRAKE_ASSIGN_OR_RETURN(const Tensor copy,
                          npy_internal::RowMajorCopy(tensor));
  return copy.Map(Access::kRead);
}

}  // namespace

absl::Status WriteSafetensors(
    const std::filesystem::path& path,
    std::span<const TensorDeclaration> declarations,
    absl::FunctionRef<absl::StatusOr<Tensor>(size_t index)> produce,
    const std::map<std::string, std::string>& metadata) {
  std::vector<size_t> order(declarations.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return BitWidth(declarations[a].dtype) > BitWidth(declarations[b].dtype);
  });
  std::vector<TensorInfo> tensors;
  tensors.reserve(order.size());
  for (const size_t index : order) {
    const auto& [name, dtype, dims] = declarations[index];
    tensors.push_back({.name = name, .dtype = dtype, .dims = dims});
  }
  const absl::StatusOr<std::string> header =
      weights_internal::EncodeSafetensorsHeader(tensors, metadata);
  STRAKE_RETURN_IF_ERROR(WithContext(header.status(), path.native()));

  return StreamFileAtomically(path, [&](AppendBytes append) -> absl::Status {
    STRAKE_RETURN_IF_ERROR(append(std::as_bytes(std::span(*header))));
    for (const size_t index : order) {
      const TensorDeclaration& declared = declarations[index];
      STRAKE_ASSIGN_OR_RETURN(const Tensor tensor, produce(index));
      const absl::StatusOr<HostMapping> data = RowMajorBytes(tensor, declared);
      STRAKE_RETURN_IF_ERROR(WithContext(
          weights_internal::AboutTensor(declared.name, data.status()),
          path.native()));
      STRAKE_RETURN_IF_ERROR(append(data->bytes()));
    }
    return absl::OkStatus();
  });
}

absl::Status WriteSafetensors(
    const std::filesystem::path& path,
    const std::map<std::string, Tensor>& tensors,
    const std::map<std::string, std::string>& metadata) {
  std::vector<TensorDeclaration> declarations;
  declarations.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) {
    declarations.push_back(
        {name, tensor.dtype(),
         DimVector(tensor.dims().begin(), tensor.dims().end())});
  }
  return WriteSafetensors(
      path, declarations,
      [&](size_t index) { return tensors.at(declarations[index].name); },
      metadata);
}

}  // namespace strake

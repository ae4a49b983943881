#include "strake/tensor/npy.h"

#include <filesystem>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/npy_array.h"
#include "strake/tensor/internal/npy_header.h"
#include "strake/tensor/internal/npy_tensor.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using npy_internal::NpyArray;
using npy_internal::NpyHeader;

// `tensor` if its mapped bytes are those of a file, and else a copy that is.
absl::StatusOr<Tensor> InFileOrder(const Tensor& tensor) {
  const Layout& layout = tensor.layout();
  const bool is_mappable =
      tensor.buffer().space() != nullptr &&
      tensor.buffer().space()->kind() != MemoryKind::kDevice;
  // Four-bit elements are copied, as their bytes may hold a neighbour's half.
  if (is_mappable && BitWidth(layout.dtype()) != 4) {
    if (layout.is_contiguous()) return tensor;
    const absl::StatusOr<Layout> column_major =
        npy_internal::ColumnMajor(layout.dtype(), layout.dims());
    if (column_major.ok() && *column_major == layout) return tensor;
  }
  return npy_internal::RowMajorCopy(tensor);
}

}  // namespace

absl::StatusOr<Tensor> ReadNpy(const std::filesystem::path& path,
                               const NpyReadOptions& options) {
  STRAKE_ASSIGN_OR_RETURN(const NpyArray array,
                          npy_internal::ReadNpyArray(path));
  const std::optional<DType> dtype =
      options.dtype ? options.dtype : array.header.dtype;
  if (!dtype) {
    return absl::InvalidArgumentError(
        absl::StrCat(path.native(),
                     ": the array holds untyped items, as ml_dtypes saves "
                     "them; set NpyReadOptions::dtype"));
  }
  absl::StatusOr<Tensor> tensor = npy_internal::AsTensor(array, *dtype);
  STRAKE_RETURN_IF_ERROR(WithContext(tensor.status(), path.native()));
  return tensor;
}

absl::Status WriteNpy(const std::filesystem::path& path, const Tensor& tensor) {
  const absl::StatusOr<Tensor> ordered = InFileOrder(tensor);
  STRAKE_RETURN_IF_ERROR(WithContext(ordered.status(), path.native()));
  const absl::StatusOr<HostMapping> mapping = ordered->Map(Access::kRead);
  STRAKE_RETURN_IF_ERROR(WithContext(mapping.status(), path.native()));
  NpyHeader header = NpyHeader::For(tensor.dtype(), tensor.dims());
  header.fortran_order = !ordered->layout().is_contiguous();
  return npy_internal::WriteNpyArray(path, header, mapping->bytes());
}

}  // namespace strake

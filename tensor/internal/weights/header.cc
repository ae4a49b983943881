#include "strake/tensor/internal/weights/header.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor_file_info.h"

namespace strake::weights_internal {
namespace {

absl::Status CheckNamesDiffer(const std::vector<TensorInfo>& tensors) {
  std::set<std::string_view> names;
  for (const TensorInfo& tensor : tensors) {
    if (!names.insert(tensor.name).second) {
      return absl::InvalidArgumentError(
          absl::StrCat("two tensors are named ", Quoted(tensor.name)));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Limit::Check(uint64_t count) const {
  if (std::cmp_less_equal(count, most)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat(count, " ", unit, ", over the limit of ", most));
}

std::string Quoted(std::string_view text) {
  constexpr size_t kLongest = 200;
  return absl::StrCat("\"", Printable(text.substr(0, kLongest)),
                      text.size() > kLongest ? "\"..." : "\"");
}

absl::Status AboutTensor(std::string_view name, const absl::Status& status) {
  if (status.ok()) return status;
  return WithContext(status, absl::StrCat("tensor ", Quoted(name)));
}

absl::StatusOr<int64_t> CountElements(const TensorInfo& tensor) {
  STRAKE_ASSIGN_OR_RETURN(
      const Layout layout,
      Layout::RowMajor(tensor.dtype.value_or(DType::kU64), tensor.dims));
  return layout.element_count();
}

absl::Status AddMetadata(const std::string& key, MetadataValue value,
                         Metadata& metadata) {
  if (!metadata.insert({key, std::move(value)}).second) {
    return absl::InvalidArgumentError(
        absl::StrCat("two metadata keys are named ", Quoted(key)));
  }
  return kMetadataKeys.Check(metadata.size());
}

absl::Status PlaceTensors(int64_t data_start, int64_t file_bytes,
                          std::vector<TensorInfo>& tensors) {
  STRAKE_RETURN_IF_ERROR(CheckNamesDiffer(tensors));
  std::stable_sort(tensors.begin(), tensors.end(),
                   [](const TensorInfo& a, const TensorInfo& b) {
                     return a.byte_offset < b.byte_offset;
                   });
  const int64_t data_bytes = file_bytes - data_start;
  const TensorInfo* previous = nullptr;
  for (TensorInfo& tensor : tensors) {
    if (tensor.byte_offset > data_bytes ||
        tensor.byte_size > data_bytes - tensor.byte_offset) {
      return absl::DataLossError(absl::StrCat(
          "tensor ", Quoted(tensor.name), " takes ", tensor.byte_size,
          " bytes from offset ", tensor.byte_offset, ", but the data ends at ",
          data_bytes, "; is the file cut short?"));
    }
    tensor.byte_offset += data_start;
    if (tensor.byte_size == 0) continue;
    if (previous != nullptr &&
        tensor.byte_offset < previous->byte_offset + previous->byte_size) {
      return absl::InvalidArgumentError(absl::StrCat(
          "tensors ", Quoted(previous->name), " and ", Quoted(tensor.name),
          " overlap at offset ", tensor.byte_offset - data_start));
    }
    previous = &tensor;
  }
  return absl::OkStatus();
}

}  // namespace strake::weights_internal

#include "strake/tensor/tensor_file.h"

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/weights/header.h"
#include "strake/tensor/internal/weights/json.h"
#include "strake/tensor/internal/weights/mapped_file.h"
#include "strake/tensor/internal/weights/model.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_formats.h"
#include "strake/tensor/quantized_layout.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using weights_internal::Quoted;

template <typename T>
absl::Status Extract(const MetadataValue& from, T& to) {
  const auto assign = [&to]<typename Held>(const Held& held) {
    constexpr bool kIsNumber =
        std::is_arithmetic_v<Held> && !std::same_as<Held, bool>;
    if constexpr (std::same_as<Held, T> ||
                  (kIsNumber && std::same_as<T, double>)) {
      to = static_cast<T>(held);
      return true;
    } else {
      return false;
    }
  };
  if (std::visit(assign, from.value)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("is ", weights_internal::Describe(from), ", expected ",
                   std::same_as<T, bool>      ? "a bool"
                   : std::same_as<T, int64_t> ? "a signed 64-bit integer"
                   : std::same_as<T, double>  ? "a number"
                                              : "a string"));
}

template <typename T>
absl::Status Extract(const MetadataValue& from, std::vector<T>& to) {
  const auto* items = std::get_if<MetadataValue::Array>(&from.value);
  if (items == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat(
        "is ", weights_internal::Describe(from), ", expected an array"));
  }
  to.reserve(items->size());
  for (const MetadataValue& item : *items) {
    T value{};
    if (const absl::Status status = Extract(item, value); !status.ok()) {
      return WithContext(status, absl::StrCat("item ", to.size()));
    }
    to.push_back(std::move(value));
  }
  return absl::OkStatus();
}

}  // namespace

struct TensorFile::State {
  // `status` as an error about one tensor.
  absl::Status About(std::string_view name, const absl::Status& status) const {
    return WithContext(weights_internal::AboutTensor(name, status), path);
  }

  std::string path;
  weights_internal::Model model;  // Its files have moved to `files`.
  std::deque<weights_internal::MappedFile> files;
  std::map<std::string_view, const TensorInfo*> by_name;
};

absl::StatusOr<TensorFile> TensorFile::Open(const std::filesystem::path& path) {
  auto state = std::make_shared<State>();
  state->path = path;
  STRAKE_ASSIGN_OR_RETURN(state->model, weights_internal::OpenModel(path));
  for (InputFile& file : state->model.files) {
    state->files.emplace_back(std::move(file));
  }
  for (const TensorInfo& tensor : state->model.header.tensors) {
    state->by_name.emplace(tensor.name, &tensor);
  }
  return TensorFile(std::move(state));
}

std::string_view TensorFile::format() const { return state_->model.format; }

std::span<const std::filesystem::path> TensorFile::paths() const {
  return state_->model.paths;
}

std::span<const TensorInfo> TensorFile::tensors() const {
  return state_->model.header.tensors;
}

const TensorInfo* TensorFile::Find(std::string_view name) const {
  const auto entry = state_->by_name.find(name);
  return entry == state_->by_name.end() ? nullptr : entry->second;
}

const Metadata& TensorFile::metadata() const {
  return state_->model.header.metadata;
}

template <typename T>
absl::StatusOr<T> TensorFile::GetMetadata(std::string_view key,
                                          std::optional<T> fallback) const {
  const auto entry = metadata().find(key);
  if (entry == metadata().end()) {
    if (fallback) return *std::move(fallback);
    return absl::NotFoundError(
        absl::StrCat(state_->path, ": has no metadata ", Quoted(key)));
  }
  T value{};
  if (const absl::Status status = Extract(entry->second, value); !status.ok()) {
    return WithContext(status,
                       absl::StrCat(state_->path, ": metadata ", Quoted(key)));
  }
  return value;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define STRAKE_GET_METADATA(T)                                                \
  template absl::StatusOr<T> TensorFile::GetMetadata(std::string_view,        \
                                                     std::optional<T>) const; \
  template absl::StatusOr<std::vector<T>> TensorFile::GetMetadata(            \
      std::string_view, std::optional<std::vector<T>>) const
// NOLINTEND(bugprone-macro-parentheses)
STRAKE_GET_METADATA(bool);
STRAKE_GET_METADATA(int64_t);
STRAKE_GET_METADATA(double);
STRAKE_GET_METADATA(std::string);
#undef STRAKE_GET_METADATA

absl::StatusOr<Buffer> TensorFile::MapBytes(std::string_view name) const {
  const TensorInfo* tensor = Find(name);
  if (tensor == nullptr) {
    return absl::NotFoundError(
        absl::StrCat(state_->path, ": has no tensor ", Quoted(name)));
  }
  absl::StatusOr<Buffer> bytes =
      state_->files[tensor->file].Map({tensor->byte_offset, tensor->byte_size});
  STRAKE_RETURN_IF_ERROR(state_->About(name, bytes.status()));
  return bytes;
}

absl::StatusOr<Tensor> TensorFile::Map(std::string_view name) const {
  STRAKE_ASSIGN_OR_RETURN(Buffer bytes, MapBytes(name));
  const TensorInfo& tensor = *Find(name);
  if (!tensor.dtype) {
    return state_->About(name,
                         absl::InvalidArgumentError(absl::StrCat(
                             "is ", tensor.type, ", which is no DType; use ",
                             tensor.blocks ? "MapQuantized()" : "MapBytes()")));
  }
  STRAKE_ASSIGN_OR_RETURN(Layout layout,
                          Layout::RowMajor(*tensor.dtype, tensor.dims));
  return Tensor::Create(std::move(bytes), std::move(layout));
}

absl::StatusOr<QuantizedTensor> TensorFile::MapQuantized(
    std::string_view name) const {
  const TensorInfo* tensor = Find(name);
  if (tensor == nullptr || tensor->dtype) return Map(name);
  if (!tensor->blocks) {
    return state_->About(
        name, absl::UnimplementedError(absl::StrCat(
                  "is ", tensor->type, ", which Strake cannot decode")));
  }
  STRAKE_ASSIGN_OR_RETURN(Buffer bytes, MapBytes(name));
  STRAKE_ASSIGN_OR_RETURN(QuantizedLayout layout,
                          GgufLayout(*tensor->blocks, tensor->dims));
  STRAKE_ASSIGN_OR_RETURN(Tensor codes,
                          Tensor::Create(std::move(bytes), layout.codes));
  return QuantizedTensor::Create(std::move(layout),
                                 {.codes = std::move(codes)});
}

}  // namespace strake

#include "strake/runtime/onnx/external_data.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <system_error>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/quoted.h"
#include "strake/runtime/onnx/messages.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::onnx_internal {
namespace {

namespace fs = std::filesystem;

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(
      absl::StrCat("its external data ", parts...));
}

// 0 if there is none.
absl::StatusOr<int64_t> ParseCount(std::string_view key,
                                   std::optional<std::string_view> text) {
  int64_t count = 0;
  if (!text || (absl::SimpleAtoi(*text, &count) && count >= 0)) return count;
  return Invalid("has the ", key, " ", Quoted(*text),
                 ", expected a number of bytes");
}

}  // namespace

ExternalData::ExternalData(const fs::path& model_path)
    : folder_(model_path.has_parent_path() ? model_path.parent_path() : ".") {}

absl::StatusOr<fs::path> ExternalData::Resolve(
    std::string_view location) const {
  if (!CheckPath(location).ok()) {
    return Invalid("has the location ", Quoted(location), ", expected a path");
  }
  const auto outside = [&] {
    return Invalid(Quoted(location), " lies outside the model's folder");
  };
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.has_root_path() || *relative.begin() == "..") return outside();

  std::error_code error;
  const fs::path folder = fs::canonical(folder_, error);
  fs::path path = error ? fs::path() : fs::canonical(folder / relative, error);
  if (error) {
    return absl::ErrnoToStatus(
        error.value(), absl::StrCat("its external data ", Quoted(location)));
  }
  if (std::ranges::mismatch(folder, path).in1 != folder.end()) return outside();
  return path;
}

absl::StatusOr<Tensor> ExternalData::Read(const ExternalMessage& where,
                                          const Layout& layout) {
  const int64_t size = layout.byte_size();
  STRAKE_ASSIGN_OR_RETURN(const int64_t offset,
                          ParseCount("offset", where.offset));
  STRAKE_ASSIGN_OR_RETURN(const int64_t length,
                          ParseCount("length", where.length));
  if (length != 0 && length != size) {
    return Invalid("has ", length, " bytes, expected ", size, " for ",
                   layout.dtype(), "[", FormatDims(layout.dims()), "]");
  }
  STRAKE_ASSIGN_OR_RETURN(const fs::path path, Resolve(where.location));
  File& file = files_[path];
  Buffer& part = file.parts[{offset, size}];
  if (part.space() != nullptr) return Tensor::Create(part, layout);

  STRAKE_ASSIGN_OR_RETURN(const InputFile input, InputFile::Open(path));
  if (size > input.byte_size() - offset) {
    return Invalid(Quoted(where.location), " has ", input.byte_size(),
                   " bytes, too few for ", size, " at offset ", offset);
  }
  if (size > input.byte_size() - file.bytes_read) {
    return Invalid("overlaps that of other tensors in ",
                   Quoted(where.location));
  }
  file.bytes_read += size;
  STRAKE_ASSIGN_OR_RETURN(const Buffer buffer,
                          Buffer::Allocate(HostMemory(), size));
  STRAKE_ASSIGN_OR_RETURN(const HostMapping bytes, buffer.Map(Access::kWrite));
  STRAKE_RETURN_IF_ERROR(input.ReadAt(offset, bytes.mutable_bytes()));
  part = buffer;
  return Tensor::Create(part, layout);
}

}  // namespace strake::onnx_internal

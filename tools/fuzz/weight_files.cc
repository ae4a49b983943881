#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/log/absl_check.h"
#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/weights/gguf.h"
#include "strake/tensor/internal/weights/json.h"
#include "strake/tensor/internal/weights/safetensors.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/tensor_file.h"
#include "strake/tools/fuzz/memory_file.h"
#include "strake/tools/fuzz/targets.h"

namespace strake::fuzz {
namespace {

// Whatever opens has tensors that lie apart in the file, map, and decode.
bool OpenAndRead(std::string_view input) {
  const absl::StatusOr<TensorFile> file =
      TensorFile::Open(MemoryFile(input).path());
  if (!file.ok()) return false;
  for (const auto& [key, value] : file->metadata()) {
    ABSL_CHECK(weights_internal::IsUtf8(weights_internal::ToJson(value)));
  }
  int64_t end = 0;
  for (const TensorInfo& tensor : file->tensors()) {
    ABSL_CHECK_EQ(file->Find(tensor.name), &tensor);
    const HostMapping mapping =
        file->MapBytes(tensor.name).value().Map(Access::kRead).value();
    const std::string_view bytes(
        reinterpret_cast<const char*>(mapping.bytes().data()),
        mapping.bytes().size());
    ABSL_CHECK_EQ(std::ssize(bytes), tensor.byte_size);
    ABSL_CHECK(bytes == input.substr(tensor.byte_offset, tensor.byte_size));
    if (!bytes.empty()) {
      ABSL_CHECK_GE(tensor.byte_offset, end);
      end = tensor.byte_offset + tensor.byte_size;
    }

    const absl::StatusOr<QuantizedTensor> values =
        file->MapQuantized(tensor.name);
    ABSL_CHECK_EQ(values.ok(), tensor.dtype || tensor.blocks)
        << values.status();
    if (!values.ok() || bytes.empty()) continue;
    const Layout floats = Layout::RowMajor(DType::kF32, tensor.dims).value();
    ABSL_CHECK_OK(
        Copy(*values, Tensor::Allocate(HostMemory(), floats).value()));
  }
  return true;
}

}  // namespace

bool Gguf(std::string_view input) {
  return input.starts_with(weights_internal::kGgufMagic) && OpenAndRead(input);
}

bool Safetensors(std::string_view input) {
  // Anything else might be an index, which would open the files that it names.
  const bool begins_with_length =
      input.size() < 8 || input.substr(4, 4) == std::string(4, '\0');
  return begins_with_length && OpenAndRead(input);
}

bool ShardIndex(std::string_view input) {
  const auto index = weights_internal::ParseShardIndex(input);
  if (!index.ok()) return false;
  for (const auto& [name, file] : index->files) {
    const auto path =
        (std::filesystem::path("/folder") / file).lexically_normal();
    ABSL_CHECK(path.native().starts_with("/folder/")) << path;
  }
  return true;
}

}  // namespace strake::fuzz

// Weight files: reads safetensors, whole or sharded, and GGUF, whole or split,
// and writes safetensors.
//
//   TensorFile file = *TensorFile::Open("model.gguf");
//   int64_t layers = *file.GetMetadata<int64_t>("llama.block_count");
//   QuantizedTensor weights = *file.MapQuantized("blk.0.attn_q.weight");
//   absl::Status status = Copy(weights, device_f16);
//
// Every error begins with the path.

#ifndef STRAKE_TENSOR_TENSOR_FILE_H_
#define STRAKE_TENSOR_TENSOR_FILE_H_

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/tensor_file_info.h"  // IWYU pragma: export

namespace strake {

// A shared reference to an open model. Threads may share one. One that was
// moved from may only be assigned or destroyed.
class TensorFile {
 public:
  // Reads and checks the headers, and none of the data. The content says what a
  // file is, not its name. Holds a descriptor for each file.
  //
  // An index (*.safetensors.index.json) opens its shards, which must lie in or
  // below its folder. Any part of a split GGUF model opens all the parts.
  //
  // Returns InvalidArgument for a malformed file; DataLoss for one that is
  // shorter than it says; OutOfRange for sizes that overflow; Unimplemented for
  // GGUF of version 1 or big-endian; ResourceExhausted past a limit of
  // docs/limits.md; or what the system does.
  static absl::StatusOr<TensorFile> Open(const std::filesystem::path& path);

  // "safetensors" or "gguf".
  std::string_view format() const;

  // The files that hold tensors, so not an index.
  std::span<const std::filesystem::path> paths() const
      ABSL_ATTRIBUTE_LIFETIME_BOUND;

  // By file, and then by offset.
  std::span<const TensorInfo> tensors() const ABSL_ATTRIBUTE_LIFETIME_BOUND;

  // Null if there is none.
  const TensorInfo* Find(std::string_view name) const
      ABSL_ATTRIBUTE_LIFETIME_BOUND;

  // A split model's is that of its first part. A sharded one has the scalars of
  // its index's "metadata", and then the other keys of each shard.
  const Metadata& metadata() const ABSL_ATTRIBUTE_LIFETIME_BOUND;

  // T is bool, int64_t, double, std::string, or a std::vector of one. A double
  // takes any number. Returns InvalidArgument for a value of another type. For
  // a missing key returns `fallback`, or else NotFound.
  template <typename T>
  absl::StatusOr<T> GetMetadata(std::string_view key,
                                std::optional<T> fallback = std::nullopt) const;

  // These map a tensor into host memory, read-only, or return NotFound. Pages
  // are read as they are touched. The result keeps its part of the file open,
  // also after the last TensorFile has gone and if the file is deleted or
  // replaced. Requires: nothing writes into or shortens the file meanwhile.

  // Row-major. Returns InvalidArgument for a type that is no DType. Some
  // writers of safetensors do not align the data, which Copy() takes, but not
  // Read().
  absl::StatusOr<Tensor> Map(std::string_view name) const;

  // Plain elements or GGUF blocks, either of which Copy() takes. Returns
  // Unimplemented for a type that Strake cannot decode.
  absl::StatusOr<QuantizedTensor> MapQuantized(std::string_view name) const;

  // Of any type.
  absl::StatusOr<Buffer> MapBytes(std::string_view name) const;

 private:
  struct State;

  explicit TensorFile(std::shared_ptr<State> state)
      : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

// Writes each tensor's logical array, from any memory space and any layout but
// an opaque one, aligned for its type. The file appears whole or not at all,
// and may replace one from which the tensors are mapped.
//
// Returns InvalidArgument for what the format cannot hold: s4, u4, an odd
// number of f4e2m1, text that is not UTF-8, or a tensor named "__metadata__".
// Returns ResourceExhausted for a header that Open() would refuse.
absl::Status WriteSafetensors(
    const std::filesystem::path& path,
    const std::map<std::string, Tensor>& tensors,
    const std::map<std::string, std::string>& metadata = {});

struct TensorDeclaration {
  std::string name;
  DType dtype;
  DimVector dims;
};

// The same, one tensor at a time. Once the declarations have been checked,
// `produce(i)` is called once for each, those of the widest types first. Its
// result must have the declared dtype and dims, and is released before the next
// call. An error from it ends the write, and is returned as it is.
absl::Status WriteSafetensors(
    const std::filesystem::path& path,
    std::span<const TensorDeclaration> declarations,
    absl::FunctionRef<absl::StatusOr<Tensor>(size_t index)> produce,
    const std::map<std::string, std::string>& metadata = {});

}  // namespace strake

#endif  // STRAKE_TENSOR_TENSOR_FILE_H_

// C entry points through which numpy_exchange.py reaches the library.

#include "absl/status/statusor.h"
#include "strake/tensor/dlpack.h"
#include "strake/tensor/npy.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

// Proves that the import was understood, and not just handed back.
absl::StatusOr<Tensor> Mirrored(const absl::StatusOr<Tensor>& tensor) {
  if (!tensor.ok() || tensor->dims().empty()) return tensor;
  return tensor->Reverse(/*axis=*/-1);
}

}  // namespace

// Each takes ownership of a DLPack tensor, and returns null or false on an
// error.
extern "C" {

DLManagedTensorVersioned* strake_mirror(DLManagedTensorVersioned* theirs) {
  const absl::StatusOr<Tensor> tensor = Mirrored(FromDLPack(theirs));
  return tensor.ok() ? ToDLPack(*tensor).value_or(nullptr) : nullptr;
}

DLManagedTensor* strake_mirror_legacy(DLManagedTensor* theirs) {
  const absl::StatusOr<Tensor> tensor = Mirrored(FromDLPack(theirs));
  return tensor.ok() ? ToLegacyDLPack(*tensor).value_or(nullptr) : nullptr;
}

bool strake_save(const char* path, DLManagedTensorVersioned* theirs) {
  const absl::StatusOr<Tensor> tensor = FromDLPack(theirs);
  return tensor.ok() && WriteNpy(path, *tensor).ok();
}

DLManagedTensorVersioned* strake_load(const char* path) {
  const absl::StatusOr<Tensor> tensor = ReadNpy(path);
  return tensor.ok() ? ToDLPack(*tensor).value_or(nullptr) : nullptr;
}

}  // extern "C"

}  // namespace strake

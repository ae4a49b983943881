#include "strake/tensor/npy.h"

#include <optional>
#include <string_view>

#include "absl/log/absl_check.h"
#include "absl/status/statusor.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/fuzz/memory_file.h"
#include "strake/tools/fuzz/targets.h"

namespace strake::fuzz {

bool Npy(std::string_view input) {
  const MemoryFile file(input);
  bool accepted = false;
  for (const std::optional<DType> dtype :
       {std::optional<DType>(), {DType::kBF16}, {DType::kS4}}) {
    const absl::StatusOr<Tensor> tensor =
        ReadNpy(file.path(), {.dtype = dtype});
    if (!tensor.ok()) continue;
    accepted = true;
    ABSL_CHECK_LT(tensor->layout().byte_size(), std::ssize(input));
    ABSL_CHECK(tensor->layout().is_dense());
  }
  return accepted;
}

}  // namespace strake::fuzz

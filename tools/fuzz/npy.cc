#include "strake/tensor/npy.h"

#include <sys/mman.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <string_view>

#include "absl/log/absl_check.h"
#include "absl/status/statusor.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/fuzz/targets.h"

namespace strake::fuzz {

bool Npy(std::string_view input) {
  const int file = memfd_create("input", 0);
  ABSL_PCHECK(write(file, input.data(), input.size()) == std::ssize(input));
  const std::string path = "/proc/self/fd/" + std::to_string(file);

  bool accepted = false;
  for (const std::optional<DType> dtype :
       {std::optional<DType>(), {DType::kBF16}, {DType::kS4}}) {
    const absl::StatusOr<Tensor> tensor = ReadNpy(path, {.dtype = dtype});
    if (!tensor.ok()) continue;
    accepted = true;
    ABSL_CHECK_LT(tensor->layout().byte_size(), std::ssize(input));
    ABSL_CHECK(tensor->layout().is_dense());
  }
  close(file);
  return accepted;
}

}  // namespace strake::fuzz

// A tensor on the device, in a buffer whose other bytes are known, so that a
// write outside its elements shows.

#ifndef STRAKE_BACKENDS_CONFORMANCE_OPERAND_H_
#define STRAKE_BACKENDS_CONFORMANCE_OPERAND_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/values.h"
#include "strake/backends/conformance/witness.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake::conformance {

// A copy shares the device's memory. `device` must outlive it.
class Operand {
 public:
  enum class Padding : uint8_t { kZero, kJunk };

  // The layout's span begins `front_bytes` into the buffer and holds NaNs.
  static absl::StatusOr<Operand> Allocate(const Device& device,
                                          const Layout& layout,
                                          int64_t front_bytes = 0);

  const Tensor& tensor() const { return tensor_; }

  // Both go through the device's Reorder if the layout is opaque. Read() is a
  // fault if padding is not zero, or anything else but the elements changed.
  absl::Status Write(const Values& values, Padding padding = Padding::kZero);
  absl::StatusOr<Values> Read() const;

  // A fault if any byte changed since Write(), or any outside the span.
  absl::Status ExpectUnchanged() const;
  absl::Status ExpectWithinBounds() const;

 private:
  explicit Operand(const Device& device) : device_(&device) {}

  absl::Status Upload() const;
  absl::StatusOr<Bytes> Download() const;
  absl::Status CheckBounds(std::span<const std::byte> actual) const;
  absl::Status WriteOpaque(const Values& values);
  absl::StatusOr<Values> ReadOpaque() const;

  const Device* device_;
  Tensor tensor_;
  int64_t front_bytes_ = 0;
  Bytes image_;  // The whole buffer, as the host left it.
};

}  // namespace strake::conformance

#endif  // STRAKE_BACKENDS_CONFORMANCE_OPERAND_H_

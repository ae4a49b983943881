// Elements are placed one at a time by Layout's offsets, so the copy engine,
// which some backends use, has no part in judging them.

#include "strake/backends/conformance/operand.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/values.h"
#include "strake/backends/conformance/witness.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::conformance {
namespace {

constexpr int64_t kGuardBytes = 512;

// A NaN in every float type.
constexpr std::byte kJunk{0xFF};

// Calls `visit(offset, is_padding)` in row-major order.
template <typename Visit>
void ForEachPosition(const Layout& layout, Visit visit) {
  if (layout.empty()) return;
  std::vector<int64_t> index(layout.rank());
  for (int64_t i = 0; i < layout.padded_element_count(); ++i) {
    int64_t offset = 0;
    bool is_padding = false;
    for (int axis = 0; axis < layout.rank(); ++axis) {
      offset += layout.AxisOffset(axis, index[axis]);
      is_padding |= index[axis] >= layout.dims()[axis];
    }
    visit(offset, is_padding);
    for (int axis = layout.rank() - 1;
         axis >= 0 && ++index[axis] == layout.padded_dims()[axis]; --axis) {
      index[axis] = 0;
    }
  }
}

void Scatter(const Tensor& tensor, const Values& values,
             Operand::Padding padding, Bytes& image) {
  std::byte* origin = image.data() + tensor.byte_offset();
  auto next = values.elements.begin();
  ForEachPosition(tensor.layout(), [&](int64_t offset, bool is_padding) {
    if (is_padding && padding == Operand::Padding::kJunk) return;
    StoreElement(values.dtype, origin, offset, is_padding ? 0 : *next++);
  });
}

enum class Direction : uint8_t { kToOpaque, kFromOpaque };

// The device's Reorder between `opaque` and any layout that the host can read.
absl::StatusOr<std::shared_ptr<const Kernel>> BuildReorder(
    const Device& device, const Layout& opaque, Direction direction) {
  STRAKE_ASSIGN_OR_RETURN(const Layout plain,
                          Layout::RowMajor(opaque.dtype(), opaque.dims()));
  BoundOp offered = {Op("Reorder"), {plain}, {opaque}};
  const bool inward = direction == Direction::kToOpaque;
  if (!inward) std::swap(offered.inputs, offered.outputs);
  const absl::StatusOr<BoundOp> chosen = device.ChooseLayouts(offered);
  if (!chosen.ok()) {
    return WithContext(chosen.status(), "an opaque layout needs a Reorder");
  }
  if ((inward ? chosen->outputs : chosen->inputs)[0] != opaque ||
      (inward ? chosen->inputs : chosen->outputs)[0].is_opaque()) {
    return Fault("asked for ", offered.ToString(), ", it chose ",
                 chosen->ToString());
  }
  return device.BuildKernel({.op = *chosen});
}

absl::Status RunReorder(const std::shared_ptr<const Kernel>& kernel,
                        const Tensor& from, const Tensor& to) {
  const Device& device = kernel->device();
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          device.CreateQueue());
  STRAKE_ASSIGN_OR_RETURN(
      const Buffer scratch,
      Buffer::Allocate(device.memory(), kernel->traits().scratch_bytes));
  return queue->Run(kernel, {Argument::In(from), Argument::Out(to)},
                    {.scratch = &scratch});
}

}  // namespace

absl::StatusOr<Operand> Operand::Allocate(const Device& device,
                                          const Layout& layout,
                                          int64_t front_bytes) {
  Operand operand(device);
  operand.front_bytes_ = front_bytes;
  // An empty operand may also come with no buffer at all.
  const int64_t used = front_bytes + layout.byte_size();
  STRAKE_ASSIGN_OR_RETURN(
      Buffer buffer,
      Buffer::Allocate(device.memory(), used == 0 ? 0 : used + kGuardBytes));
  // No two operands' guards are alike, so an overrun that copies shows too.
  operand.image_ =
      Pattern(buffer.byte_size(), reinterpret_cast<uintptr_t>(buffer.handle()));
  std::fill_n(operand.image_.begin() + front_bytes, layout.byte_size(), kJunk);
  const int64_t origin =
      front_bytes + CeilDiv(-layout.min_offset() * BitWidth(layout.dtype()), 8);
  STRAKE_ASSIGN_OR_RETURN(operand.tensor_,
                          Tensor::Create(std::move(buffer), layout, origin));
  STRAKE_RETURN_IF_ERROR(operand.Upload());
  return operand;
}

absl::Status Operand::Upload() const {
  STRAKE_RETURN_IF_ERROR(tensor_.buffer().Upload(image_));
  return tensor_.buffer().WriteBack();
}

absl::StatusOr<Bytes> Operand::Download() const {
  // Forced, since a stray write was declared by nobody.
  STRAKE_RETURN_IF_ERROR(tensor_.buffer().Invalidate({.force = true}));
  Bytes bytes(image_.size());
  STRAKE_RETURN_IF_ERROR(tensor_.buffer().Download(bytes));
  return bytes;
}

absl::Status Operand::Write(const Values& values, Padding padding) {
  if (tensor_.layout().is_opaque()) return WriteOpaque(values);
  Scatter(tensor_, values.As(tensor_.dtype()), padding, image_);
  return Upload();
}

absl::Status Operand::WriteOpaque(const Values& values) {
  STRAKE_ASSIGN_OR_RETURN(
      const auto reorder,
      BuildReorder(*device_, tensor_.layout(), Direction::kToOpaque));
  STRAKE_ASSIGN_OR_RETURN(Operand plain,
                          Allocate(*device_, reorder->op()->inputs[0]));
  STRAKE_RETURN_IF_ERROR(plain.Write(values));
  STRAKE_RETURN_IF_ERROR(RunReorder(reorder, plain.tensor_, tensor_));
  STRAKE_ASSIGN_OR_RETURN(Bytes written, Download());
  STRAKE_RETURN_IF_ERROR(WithContext(CheckBounds(written), "Reorder"));
  image_ = std::move(written);
  return absl::OkStatus();
}

absl::StatusOr<Values> Operand::Read() const {
  STRAKE_ASSIGN_OR_RETURN(const Bytes actual, Download());
  STRAKE_RETURN_IF_ERROR(CheckBounds(actual));
  if (tensor_.layout().is_opaque()) return ReadOpaque();

  Values values = {tensor_.dtype()};
  const std::byte* origin = actual.data() + tensor_.byte_offset();
  bool padding_is_zero = true;
  ForEachPosition(tensor_.layout(), [&](int64_t offset, bool is_padding) {
    const ElementBits bits = LoadElement(values.dtype, origin, offset);
    if (!is_padding) values.elements.push_back(bits);
    if (is_padding && bits != 0) padding_is_zero = false;
  });
  if (!padding_is_zero) return Fault("the padding was not written as zero");
  Bytes expected = image_;
  Scatter(tensor_, values, Padding::kZero, expected);
  if (actual != expected) return Fault("a gap between strides was written");
  return values;
}

absl::StatusOr<Values> Operand::ReadOpaque() const {
  STRAKE_ASSIGN_OR_RETURN(
      const auto reorder,
      BuildReorder(*device_, tensor_.layout(), Direction::kFromOpaque));
  STRAKE_ASSIGN_OR_RETURN(const Operand plain,
                          Allocate(*device_, reorder->op()->outputs[0]));
  STRAKE_RETURN_IF_ERROR(RunReorder(reorder, tensor_, plain.tensor_));
  const absl::StatusOr<Values> values = plain.Read();
  if (!values.ok()) return WithContext(values.status(), "Reorder");
  return values->As(tensor_.dtype());
}

absl::Status Operand::CheckBounds(std::span<const std::byte> actual) const {
  const int64_t end = front_bytes_ + tensor_.layout().byte_size();
  if (!std::equal(actual.begin(), actual.begin() + front_bytes_,
                  image_.begin())) {
    return Fault("bytes before its start were written");
  }
  if (!std::equal(actual.begin() + end, actual.end(), image_.begin() + end)) {
    return Fault("bytes past its end were written");
  }
  return absl::OkStatus();
}

absl::Status Operand::ExpectWithinBounds() const {
  STRAKE_ASSIGN_OR_RETURN(const Bytes actual, Download());
  return CheckBounds(actual);
}

absl::Status Operand::ExpectUnchanged() const {
  STRAKE_ASSIGN_OR_RETURN(const Bytes actual, Download());
  return ExpectBytes(actual, image_, "after it was only to be read");
}

}  // namespace strake::conformance

#include "strake/tensor/dlpack.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "dlpack/dlpack.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

uint8_t TypeCode(DType dtype) {
  if (dtype == DType::kBool) return kDLBool;
  if (dtype == DType::kBF16) return kDLBfloat;
  if (dtype == DType::kF8E4M3FN) return kDLFloat8_e4m3fn;
  if (dtype == DType::kF8E5M2) return kDLFloat8_e5m2;
  if (dtype == DType::kF8E8M0) return kDLFloat8_e8m0fnu;
  if (dtype == DType::kF4E2M1) return kDLFloat4_e2m1fn;
  if (IsFloat(dtype)) return kDLFloat;
  return IsSignedInteger(dtype) ? kDLInt : kDLUInt;
}

absl::StatusOr<DType> ImportDType(DLDataType type, uint64_t flags) {
  if (type.lanes != 1) {
    return absl::UnimplementedError(absl::StrCat(
        "the DLPack dtype has ", type.lanes, " lanes, expected 1"));
  }
  if (type.bits < 8 && (flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED)) {
    return absl::UnimplementedError(
        "the DLPack elements are padded to a byte each, expected them packed");
  }
  for (const DType dtype : kAllDTypes) {
    if (TypeCode(dtype) == type.code && BitWidth(dtype) == type.bits) {
      return dtype;
    }
  }
  return absl::UnimplementedError(absl::StrCat("no dtype matches DLPack code ",
                                               type.code, " with ", type.bits,
                                               " bits"));
}

absl::StatusOr<Layout> ImportLayout(const DLTensor& tensor, uint64_t flags) {
  STRAKE_ASSIGN_OR_RETURN(const DType dtype, ImportDType(tensor.dtype, flags));
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the DLPack rank is ", tensor.ndim, ", expected 0 to ", kMaxRank));
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) {
    return absl::InvalidArgumentError("the DLPack shape is null");
  }
  const absl::Span<const int64_t> dims(tensor.shape, tensor.ndim);
  if (tensor.strides == nullptr) return Layout::RowMajor(dtype, dims);
  return Layout::Strided(dtype, dims, {tensor.strides, dims.size()});
}

// The bytes of a tensor, and where element (0, ..., 0) lies in them.
struct Extent {
  std::span<std::byte> bytes;
  int64_t byte_offset = 0;
};

absl::StatusOr<Extent> ImportExtent(const DLTensor& tensor,
                                    const Layout& layout) {
  const DLDeviceType device = tensor.device.device_type;
  if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost &&
      device != kDLCUDAManaged) {
    return absl::UnimplementedError(
        absl::StrCat("the DLPack device type is ", static_cast<int>(device),
                     ", expected the CPU, or pinned or managed memory"));
  }
  if (layout.empty()) return Extent();
  if (tensor.data == nullptr) {
    return absl::InvalidArgumentError("the DLPack data is null");
  }
  const int bits = BitWidth(layout.dtype());
  const int64_t before = CeilDiv(-layout.min_offset() * bits, 8);
  const int64_t after =
      CeilDiv((layout.min_offset() + layout.element_span()) * bits, 8);
  const auto address = reinterpret_cast<uintptr_t>(tensor.data);
  uintptr_t bound = 0;
  if (__builtin_add_overflow(address, tensor.byte_offset, &bound) ||
      std::cmp_less_equal(bound, before) ||
      __builtin_add_overflow(bound, after, &bound)) {
    return absl::OutOfRangeError(
        "the DLPack byte offset and strides leave the address space");
  }
  std::byte* const first =
      static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  return Extent{{first - before, first + after}, before};
}

struct CallDeleter {
  template <typename Managed>
  void operator()(Managed* managed) const {
    if (managed->deleter != nullptr) managed->deleter(managed);
  }
};

template <typename Managed>
using Owned = std::unique_ptr<Managed, CallDeleter>;

template <typename Managed>
absl::StatusOr<Tensor> Import(Owned<Managed> managed, uint64_t flags) {
  STRAKE_ASSIGN_OR_RETURN(Layout layout,
                          ImportLayout(managed->dl_tensor, flags));
  STRAKE_ASSIGN_OR_RETURN(const Extent extent,
                          ImportExtent(managed->dl_tensor, layout));
  WrapOptions options;
  options.deleter = [raw = managed.release()] { CallDeleter()(raw); };
  options.read_only = (flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  STRAKE_ASSIGN_OR_RETURN(Buffer buffer,
                          Buffer::WrapHost(extent.bytes, std::move(options)));
  return Tensor::Create(std::move(buffer), std::move(layout),
                        extent.byte_offset);
}

// What an exported DLTensor points to.
struct Lease {
  Buffer buffer;
  HostMapping mapping;
  std::array<int64_t, kMaxRank> dims{};
  std::array<int64_t, kMaxRank> strides{};
};

// The address of element (0, ..., 0), valid while `lease` lives.
absl::StatusOr<void*> Expose(const Tensor& tensor, Lease& lease) {
  const Buffer& buffer = lease.buffer = tensor.buffer();
  const bool is_host =
      buffer.space() != nullptr && buffer.space()->kind() == MemoryKind::kHost;
  // Host memory is mapped only to find a write in progress: a mapping that
  // stayed would bar every other use of the tensor.
  STRAKE_ASSIGN_OR_RETURN(
      HostMapping mapping,
      tensor.Map(is_host || buffer.read_only() ? Access::kRead
                                               : Access::kReadWrite));
  if (tensor.layout().empty()) return nullptr;
  if (is_host) {
    STRAKE_RETURN_IF_ERROR(mapping.Unmap());
    return static_cast<std::byte*>(buffer.handle()) + buffer.handle_offset() +
           tensor.byte_offset();
  }
  lease.mapping = std::move(mapping);
  // DLTensor has no const form; the read-only flag stands for it.
  return const_cast<std::byte*>(lease.mapping.bytes().data()) +
         (tensor.byte_offset() - tensor.byte_range().offset);
}

absl::StatusOr<DLTensor> Describe(const Tensor& tensor, Lease& lease) {
  const Layout& layout = tensor.layout();
  if (!layout.is_strided()) {
    return absl::InvalidArgumentError(
        absl::StrCat("DLPack has only strides, which cannot express ", layout));
  }
  if (tensor.starts_mid_byte()) {
    return absl::InvalidArgumentError(
        "DLPack cannot express a view that starts in the middle of a byte");
  }
  STRAKE_ASSIGN_OR_RETURN(void* const data, Expose(tensor, lease));
  for (int axis = 0; axis < layout.rank(); ++axis) {
    lease.dims[axis] = layout.dims()[axis];
    lease.strides[axis] = layout.strides()[axis];
  }
  return DLTensor{
      .data = data,
      .device = {kDLCPU, 0},
      .ndim = layout.rank(),
      .dtype = {.code = TypeCode(layout.dtype()),
                .bits = static_cast<uint8_t>(BitWidth(layout.dtype())),
                .lanes = 1},
      .shape = lease.dims.data(),
      .strides = lease.strides.data(),
      .byte_offset = 0,
  };
}

template <typename Managed>
absl::StatusOr<Managed*> Export(const Tensor& tensor) {
  struct Context {
    Managed managed;
    Lease lease;
  };
  auto context = std::make_unique<Context>();
  Managed& managed = context->managed;
  STRAKE_ASSIGN_OR_RETURN(managed.dl_tensor, Describe(tensor, context->lease));
  managed.manager_ctx = context.get();
  managed.deleter = [](Managed* self) {
    delete static_cast<Context*>(self->manager_ctx);
  };
  return &context.release()->managed;
}

absl::Status NullTensor() {
  return absl::InvalidArgumentError("the DLPack tensor is null");
}

}  // namespace

absl::StatusOr<Tensor> FromDLPack(DLManagedTensorVersioned* managed) {
  if (managed == nullptr) return NullTensor();
  Owned<DLManagedTensorVersioned> owned(managed);
  if (managed->version.major != DLPACK_MAJOR_VERSION) {
    return absl::UnimplementedError(
        absl::StrCat("the DLPack major version is ", managed->version.major,
                     ", expected ", DLPACK_MAJOR_VERSION));
  }
  return Import(std::move(owned), managed->flags);
}

absl::StatusOr<Tensor> FromDLPack(DLManagedTensor* managed) {
  if (managed == nullptr) return NullTensor();
  return Import(Owned<DLManagedTensor>(managed), /*flags=*/0);
}

absl::StatusOr<DLManagedTensorVersioned*> ToDLPack(const Tensor& tensor) {
  STRAKE_ASSIGN_OR_RETURN(DLManagedTensorVersioned* const managed,
                          Export<DLManagedTensorVersioned>(tensor));
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed->flags =
      tensor.buffer().read_only() ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  return managed;
}

absl::StatusOr<DLManagedTensor*> ToLegacyDLPack(const Tensor& tensor) {
  if (tensor.buffer().read_only()) {
    return absl::PermissionDeniedError(
        "legacy DLPack cannot mark a tensor as read-only; use ToDLPack()");
  }
  return Export<DLManagedTensor>(tensor);
}

}  // namespace strake

#include "strake/tools/cli/tensor_file.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/layout_tag.h"
#include "strake/tensor/internal/npy_array.h"
#include "strake/tensor/internal/npy_header.h"
#include "strake/tensor/internal/npy_tensor.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/tensor_file.h"

namespace strake::cli {
namespace {

using layout_internal::LayoutTag;
using npy_internal::NpyArray;

// The size with the gap after the last row, which the span leaves out but a
// pitched frame usually has.
std::optional<int64_t> PitchedByteSize(const Layout& layout) {
  if (!layout.is_strided() || layout.empty()) return std::nullopt;
  int64_t elements = layout.element_span();
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.dims()[axis] == 1) continue;
    elements = std::max(elements,
                        layout.dims()[axis] * std::abs(layout.strides()[axis]));
  }
  const std::optional<int64_t> bits =
      (CheckedInt(elements) * BitWidth(layout.dtype())).value();
  if (!bits) return std::nullopt;
  return CeilDiv(*bits, 8);
}

absl::StatusOr<Layout> LayoutOfSize(DType dtype, const StoredForm& form,
                                    int64_t byte_size) {
  STRAKE_ASSIGN_OR_RETURN(Layout layout,
                          Layout::FromTag(dtype, form.dims, form.tag));
  if (layout.is_opaque()) {
    return absl::InvalidArgumentError(
        "only its owner can read an opaque layout");
  }
  if (byte_size == layout.byte_size() || byte_size == PitchedByteSize(layout)) {
    return layout;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "the data has ", byte_size, " bytes, but ", dtype, "[",
      FormatDims(form.dims), "] ", form.tag, " takes ", layout.byte_size()));
}

// `data` begins at the layout's lowest address.
absl::StatusOr<Tensor> OverSpan(const Buffer& data, const Layout& layout) {
  const int64_t bits_before = -layout.min_offset() * BitWidth(layout.dtype());
  if (bits_before % 8 == 0)
    return Tensor::Create(data, layout, bits_before / 8);

  // Element (0, ..., 0) is the high half of a byte, which no byte offset names.
  STRAKE_ASSIGN_OR_RETURN(Tensor tensor,
                          Tensor::Allocate(HostMemory(), layout));
  STRAKE_ASSIGN_OR_RETURN(const HostMapping span, tensor.Map(Access::kWrite));
  STRAKE_RETURN_IF_ERROR(data.Download(span.mutable_bytes()));
  return tensor;
}

absl::StatusOr<Tensor> Interpret(const NpyArray& array,
                                 std::optional<DType> dtype,
                                 const std::optional<StoredForm>& form) {
  if (!dtype) dtype = array.header.dtype;
  if (!dtype) {
    return absl::InvalidArgumentError(
        "the array holds untyped items, as ml_dtypes saves them; name their "
        "type with --from-dtype");
  }
  if (!form) return npy_internal::AsTensor(array, *dtype);
  // Dims that fit int8 items as they are say that those are packed after all.
  const bool needs_packing =
      npy_internal::IsUnpacked(array.header, *dtype) &&
      !(array.header.dtype == DType::kS8 &&
        LayoutOfSize(*dtype, *form, array.data.byte_size()).ok());
  STRAKE_ASSIGN_OR_RETURN(
      const Buffer data, needs_packing ? npy_internal::PackedData(array, *dtype)
                                       : npy_internal::RowMajorData(array));
  const absl::StatusOr<Layout> layout =
      LayoutOfSize(*dtype, *form, data.byte_size());
  if (layout.ok()) return OverSpan(data, *layout);
  return needs_packing
             ? WithContext(layout.status(), "with its items packed in pairs")
             : layout.status();
}

absl::StatusOr<bool> UsesOnlyLowHalves(const Buffer& data) {
  STRAKE_ASSIGN_OR_RETURN(const HostMapping mapping, data.Map(Access::kRead));
  std::byte used{};
  for (const std::byte byte : mapping.bytes()) used |= byte;
  return used != std::byte{0} && used < std::byte{16};
}

std::vector<int64_t> StoredShape(const Layout& layout,
                                 const std::optional<std::string>& tag) {
  if (!tag) return {layout.dims().begin(), layout.dims().end()};
  const absl::StatusOr<LayoutTag> letters =
      LayoutTag::Parse(*tag, layout.dtype(), layout.rank());
  if (letters.ok()) return letters->StoredShape(layout.dims());
  return {layout.element_span()};
}

}  // namespace

bool IsNpyName(std::string_view path) {
  return absl::EndsWithIgnoreCase(path, ".npy");
}

bool IsSafetensorsName(std::string_view path) {
  return absl::EndsWithIgnoreCase(path, ".safetensors");
}

// Raw files go by too many names (.bin, .f32, .nchw) to list those instead.
bool PromisesAnotherFormat(std::string_view path) {
  constexpr std::string_view kExtensions =
      ".npz .pb .pbtxt .onnx .ort .gguf .ggml .pt .pth .ckpt .pkl "
      ".pickle .joblib .tflite .tfrecord .keras .h5 .hdf5 .mat .zarr .parquet "
      ".arrow .feather .csv .tsv .txt .json .xml .yaml .yml .xlsx .png .jpg "
      ".jpeg .bmp .gif .tif .tiff .webp .exr .ppm .pgm .pfm .wav .zip .tar .gz "
      ".tgz .bz2 .xz .zst .7z";
  for (const std::string_view extension : absl::StrSplit(kExtensions, ' ')) {
    if (absl::EndsWithIgnoreCase(path, extension)) return true;
  }
  return false;
}

absl::StatusOr<StoredTensor> ReadTensorFile(
    const std::string& path, std::optional<DType> dtype,
    const std::optional<StoredForm>& form) {
  absl::StatusOr<Tensor> tensor;
  int64_t unread_bytes = 0;
  bool looks_unpacked = false;
  if (IsNpyName(path)) {
    STRAKE_ASSIGN_OR_RETURN(const NpyArray array,
                            npy_internal::ReadNpyArray(path));
    tensor = Interpret(array, dtype, form);
    unread_bytes = array.unread_bytes;
    if (!form && dtype && BitWidth(*dtype) == 4 &&
        array.header.dtype == DType::kU8) {
      STRAKE_ASSIGN_OR_RETURN(looks_unpacked, UsesOnlyLowHalves(array.data));
    }
  } else {
    STRAKE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
    const absl::StatusOr<Layout> layout =
        LayoutOfSize(*dtype, *form, file.byte_size());
    STRAKE_RETURN_IF_ERROR(WithContext(layout.status(), path));
    STRAKE_ASSIGN_OR_RETURN(
        const Buffer data,
        npy_internal::ReadBuffer(path, file, {0, layout->byte_size()}));
    tensor = OverSpan(data, *layout);
  }
  STRAKE_RETURN_IF_ERROR(WithContext(tensor.status(), path));
  return StoredTensor{*tensor, unread_bytes, looks_unpacked};
}

absl::StatusOr<Tensor> Reinterpret(const Tensor& tensor,
                                   std::optional<DType> dtype,
                                   const std::optional<StoredForm>& form) {
  if (!form && (!dtype || dtype == tensor.dtype())) return tensor;
  return Interpret({npy_internal::NpyHeader::For(tensor.dtype(), tensor.dims()),
                    tensor.buffer()},
                   dtype.value_or(tensor.dtype()), form);
}

absl::Status WriteTensorFile(const std::string& path, const std::string& name,
                             const Tensor& tensor,
                             const std::optional<std::string>& tag) {
  if (IsSafetensorsName(path)) {
    const absl::StatusOr<Layout> layout =
        Layout::RowMajor(tensor.dtype(), StoredShape(tensor.layout(), tag));
    STRAKE_RETURN_IF_ERROR(WithContext(layout.status(), path));
    STRAKE_ASSIGN_OR_RETURN(const Tensor stored,
                            Tensor::Create(tensor.buffer(), *layout));
    return WriteSafetensors(path, {{name, stored}});
  }
  const absl::StatusOr<HostMapping> mapping = tensor.Map(Access::kRead);
  STRAKE_RETURN_IF_ERROR(WithContext(mapping.status(), path));
  if (!IsNpyName(path)) return WriteFileAtomically(path, {mapping->bytes()});
  return npy_internal::WriteNpyArray(
      path,
      npy_internal::NpyHeader::For(tensor.dtype(),
                                   StoredShape(tensor.layout(), tag)),
      mapping->bytes());
}

std::string StandInNote(std::string_view path, const Tensor& tensor,
                        const std::optional<std::string>& tag) {
  const DType dtype = tensor.dtype();
  if (!IsNpyName(path) || !npy_internal::NumPyLacks(dtype)) return "";
  const bool is_packed = BitWidth(dtype) == 4;
  std::string note = absl::StrCat(
      "NumPy has no ", dtype, ", so the file holds its bits as ",
      is_packed ? "uint8, two values to a byte"
                : absl::StrCat("uint", BitWidth(dtype)),
      "; `strake convert` reads it back with --from-dtype ", dtype);
  const auto dims = tensor.dims();
  const bool shape_gives_dims =
      !tag && (!is_packed || (!dims.empty() && dims.back() % 2 == 0));
  if (!shape_gives_dims) {
    constexpr std::string_view kAxes = "abcdefghijkl";
    static_assert(kAxes.size() == kMaxRank);
    const auto word = [](std::string_view text) {
      return text.empty() ? "''" : text;
    };
    absl::StrAppend(&note, " --from ",
                    word(tag ? *tag : kAxes.substr(0, dims.size())), " --dims ",
                    word(FormatDims(dims)));
  }
  return note + "\n";
}

}  // namespace strake::cli

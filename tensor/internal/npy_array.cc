// A file is the magic string, two bytes of version, the header's length (two
// bytes in version 1, four later), the header and the data.

#include "strake/tensor/internal/npy_array.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/npy_header.h"
#include "strake/tensor/memory.h"

namespace strake::npy_internal {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLengthOffset = kMagic.size() + 2;
constexpr int64_t kMaxPreambleBytes = kLengthOffset + 4;
constexpr int64_t kMaxHeaderBytes = int64_t{1} << 20;
constexpr size_t kDataAlignment = 64;

absl::StatusOr<std::string> ReadText(const InputFile& file, ByteRange range) {
  std::string text(range.size, '\0');
  STRAKE_RETURN_IF_ERROR(
      file.ReadAt(range.offset, std::as_writable_bytes(std::span(text))));
  return text;
}

absl::StatusOr<ByteRange> LocateHeader(std::string_view preamble,
                                       int64_t file_bytes) {
  if (preamble.starts_with("PK")) {
    return absl::InvalidArgumentError(
        "this is a zip archive such as an .npz, expected one .npy array");
  }
  if (!preamble.starts_with(kMagic)) {
    return absl::InvalidArgumentError(
        "not a .npy file: it does not begin with \\x93NUMPY");
  }
  if (preamble.size() < kMaxPreambleBytes) {
    return absl::DataLossError("the file ends before its header");
  }
  const int major = static_cast<uint8_t>(preamble[kMagic.size()]);
  const int minor = static_cast<uint8_t>(preamble[kMagic.size() + 1]);
  if (major < 1 || major > 3 || minor != 0) {
    return absl::UnimplementedError(absl::StrCat(
        "format version is ", major, ".", minor, ", expected 1.0, 2.0 or 3.0"));
  }
  const size_t length_bytes = major == 1 ? 2 : 4;
  ByteRange header{.offset =
                       static_cast<int64_t>(kLengthOffset + length_bytes)};
  std::memcpy(&header.size, &preamble[kLengthOffset], length_bytes);
  if (header.size > kMaxHeaderBytes) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the header claims ", header.size, " bytes, expected at most 1 MiB"));
  }
  if (header.end() > file_bytes) {
    return absl::DataLossError(
        absl::StrCat("the header ends at byte ", header.end(),
                     ", but the file has only ", file_bytes));
  }
  return header;
}

// The size of the array's data, if `available_bytes` can hold it.
absl::StatusOr<int64_t> DataBytes(const NpyHeader& header,
                                  int64_t available_bytes) {
  // NumPy's own limit, which keeps messages short.
  constexpr size_t kMaxDims = 64;
  if (header.shape.size() > kMaxDims) {
    return absl::InvalidArgumentError(absl::StrCat(
        "rank is ", header.shape.size(), ", expected at most ", kMaxDims));
  }
  const std::optional<int64_t> claimed =
      (CheckedProduct(header.shape) * header.item_bytes).value();
  if (claimed && *claimed <= available_bytes) return *claimed;
  return absl::DataLossError(absl::StrCat(
      "the file has ", available_bytes, " bytes of data, but shape ",
      FormatShape(header.shape), " takes ",
      claimed ? absl::StrCat(*claimed) : "2^63 or more"));
}

absl::Status SwapBytes(const Buffer& data, int item_bytes) {
  STRAKE_ASSIGN_OR_RETURN(HostMapping mapping, data.Map(Access::kReadWrite));
  const std::span<std::byte> bytes = mapping.mutable_bytes();
  for (auto item = bytes.begin(); item != bytes.end(); item += item_bytes) {
    std::reverse(item, item + item_bytes);
  }
  return mapping.Unmap();
}

}  // namespace

absl::StatusOr<NpyArray> ReadNpyArray(const std::filesystem::path& path) {
  STRAKE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  STRAKE_ASSIGN_OR_RETURN(
      const std::string preamble,
      ReadText(file, {0, std::min(kMaxPreambleBytes, file.byte_size())}));
  const absl::StatusOr<ByteRange> range =
      LocateHeader(preamble, file.byte_size());
  STRAKE_RETURN_IF_ERROR(WithContext(range.status(), path.native()));

  STRAKE_ASSIGN_OR_RETURN(const std::string dict, ReadText(file, *range));
  absl::StatusOr<NpyHeader> header = NpyHeader::Parse(dict);
  STRAKE_RETURN_IF_ERROR(WithContext(header.status(), path.native()));
  const int64_t rest_bytes = file.byte_size() - range->end();
  const absl::StatusOr<int64_t> data_bytes = DataBytes(*header, rest_bytes);
  STRAKE_RETURN_IF_ERROR(WithContext(data_bytes.status(), path.native()));

  STRAKE_ASSIGN_OR_RETURN(Buffer data,
                          ReadBuffer(path, file, {range->end(), *data_bytes}));
  if (std::exchange(header->big_endian, false)) {
    STRAKE_RETURN_IF_ERROR(SwapBytes(data, header->item_bytes));
  }
  return NpyArray{*std::move(header), std::move(data),
                  rest_bytes - *data_bytes};
}

absl::Status WriteNpyArray(const std::filesystem::path& path,
                           const NpyHeader& header,
                           std::span<const std::byte> data) {
  // Version 1.0 suits every reader, and our headers are far below its limit.
  std::string dict = header.ToString();
  while ((kLengthOffset + 2 + dict.size() + 1) % kDataAlignment != 0) {
    dict += ' ';
  }
  dict += '\n';
  std::string preamble(kMagic);
  preamble += {1, 0, static_cast<char>(dict.size() % 256),
               static_cast<char>(dict.size() / 256)};
  return WriteFileAtomically(path, {std::as_bytes(std::span(preamble)),
                                    std::as_bytes(std::span(dict)), data});
}

absl::StatusOr<Buffer> ReadBuffer(const std::filesystem::path& path,
                                  const InputFile& file, ByteRange range) {
  absl::StatusOr<Buffer> buffer = Buffer::Allocate(HostMemory(), range.size);
  STRAKE_RETURN_IF_ERROR(WithContext(buffer.status(), path.native()));
  STRAKE_ASSIGN_OR_RETURN(HostMapping mapping, buffer->Map(Access::kWrite));
  STRAKE_RETURN_IF_ERROR(file.ReadAt(range.offset, mapping.mutable_bytes()));
  STRAKE_RETURN_IF_ERROR(mapping.Unmap());
  return buffer;
}

}  // namespace strake::npy_internal

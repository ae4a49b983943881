// The header does not give its own length, so it is read through a small
// buffer. Each count is held against the rest of the file, and then against its
// limit, before anything is allocated for it.

#include "strake/tensor/internal/weights/gguf.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/weights/header.h"
#include "strake/tensor/internal/weights/json.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/tensor_file_info.h"

namespace strake::weights_internal {
namespace {

constexpr int64_t kUnknownSize = -1;

class Reader {
 public:
  explicit Reader(const InputFile& file) : file_(file) {}

  int64_t position() const { return position_; }

  template <typename T>
  absl::StatusOr<T> Read() {
    T value;
    STRAKE_RETURN_IF_ERROR(Fill(std::as_writable_bytes(std::span(&value, 1))));
    return value;
  }

  // The number of things that follow, which take at least `bytes_each`.
  absl::StatusOr<int64_t> ReadCount(std::string_view things, int bytes_each) {
    STRAKE_ASSIGN_OR_RETURN(const uint64_t count, Read<uint64_t>());
    const int64_t rest = file_.byte_size() - position_;
    if (std::cmp_greater(count, rest / bytes_each)) {
      return absl::DataLossError(
          absl::StrCat(count, " ", things, " do not fit in the ", rest,
                       " bytes that follow; is the file cut short?"));
    }
    return static_cast<int64_t>(count);
  }

  absl::StatusOr<std::string> ReadString() {
    STRAKE_ASSIGN_OR_RETURN(const int64_t size, ReadCount("bytes of text", 1));
    STRAKE_RETURN_IF_ERROR(kHeaderBytes.Check(position_ + size));
    std::string text(size, '\0');
    STRAKE_RETURN_IF_ERROR(Fill(std::as_writable_bytes(std::span(text))));
    return text;
  }

  absl::StatusOr<MetadataValue> ReadTypedValue() {
    STRAKE_ASSIGN_OR_RETURN(const ValueType type, ReadValueType());
    return (this->*type.read)();
  }

 private:
  static constexpr int64_t kBufferBytes = 64 << 10;

  struct ValueType {
    absl::StatusOr<MetadataValue> (Reader::*read)();
    int least_bytes;
  };

  absl::Status Fill(std::span<std::byte> bytes) {
    const int64_t end = position_ + std::ssize(bytes);
    if (end > file_.byte_size()) {
      return absl::DataLossError(
          absl::StrCat("the header goes on past the file's ", file_.byte_size(),
                       " bytes; is the file cut short?"));
    }
    STRAKE_RETURN_IF_ERROR(kHeaderBytes.Check(end));
    while (!bytes.empty()) {
      if (unread_.empty()) {
        buffer_.resize(std::min(kBufferBytes, file_.byte_size() - position_));
        STRAKE_RETURN_IF_ERROR(file_.ReadAt(position_, buffer_));
        unread_ = buffer_;
      }
      const size_t count = std::min(bytes.size(), unread_.size());
      std::copy_n(unread_.data(), count, bytes.data());
      unread_ = unread_.subspan(count);
      bytes = bytes.subspan(count);
      position_ += count;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<ValueType> ReadValueType() {
    // In the order of their numbers.
    static constexpr auto kValueTypes = std::to_array<ValueType>({
        {&Reader::ReadNumber<uint8_t>, 1},
        {&Reader::ReadNumber<int8_t>, 1},
        {&Reader::ReadNumber<uint16_t>, 2},
        {&Reader::ReadNumber<int16_t>, 2},
        {&Reader::ReadNumber<uint32_t>, 4},
        {&Reader::ReadNumber<int32_t>, 4},
        {&Reader::ReadNumber<float>, 4},
        {&Reader::ReadBool, 1},
        {&Reader::ReadText, 8},
        {&Reader::ReadArray, 12},
        {&Reader::ReadNumber<uint64_t>, 8},
        {&Reader::ReadNumber<int64_t>, 8},
        {&Reader::ReadNumber<double>, 8},
    });
    STRAKE_ASSIGN_OR_RETURN(const uint32_t number, Read<uint32_t>());
    if (number < kValueTypes.size()) return kValueTypes[number];
    return absl::InvalidArgumentError(absl::StrCat("the value type is ", number,
                                                   ", expected 0 to ",
                                                   kValueTypes.size() - 1));
  }

  template <typename T>
  absl::StatusOr<MetadataValue> ReadNumber() {
    STRAKE_ASSIGN_OR_RETURN(const T number, Read<T>());
    if constexpr (std::is_integral_v<T>) {
      return std::in_range<int64_t>(number)
                 ? MetadataValue{static_cast<int64_t>(number)}
                 : MetadataValue{static_cast<uint64_t>(number)};
    } else {
      return MetadataValue{number};
    }
  }

  absl::StatusOr<MetadataValue> ReadBool() {
    STRAKE_ASSIGN_OR_RETURN(const uint8_t byte, Read<uint8_t>());
    if (byte <= 1) return MetadataValue{byte == 1};
    return absl::InvalidArgumentError(
        absl::StrCat("a bool is ", byte, ", expected 0 or 1"));
  }

  absl::StatusOr<MetadataValue> ReadText() {
    STRAKE_ASSIGN_OR_RETURN(std::string text, ReadString());
    return MetadataValue{std::move(text)};
  }

  absl::StatusOr<MetadataValue> ReadArray() {
    STRAKE_ASSIGN_OR_RETURN(const ValueType type, ReadValueType());
    STRAKE_ASSIGN_OR_RETURN(const int64_t count,
                            ReadCount("array items", type.least_bytes));
    STRAKE_RETURN_IF_ERROR(kArrayItems.Check(array_items_ += count));
    STRAKE_RETURN_IF_ERROR(kNesting.Check(++depth_));
    MetadataValue::Array items(count);
    for (MetadataValue& item : items) {
      STRAKE_ASSIGN_OR_RETURN(item, (this->*type.read)());
    }
    --depth_;
    return MetadataValue{std::move(items)};
  }

  const InputFile& file_;
  int64_t position_ = 0;
  std::vector<std::byte> buffer_;
  std::span<const std::byte> unread_;
  uint64_t array_items_ = 0;
  int depth_ = 0;
};

absl::Status ReadVersion(Reader& reader) {
  using Magic = std::array<char, kGgufMagic.size()>;
  STRAKE_ASSIGN_OR_RETURN(const Magic magic, reader.Read<Magic>());
  if (std::string_view(magic.data(), magic.size()) != kGgufMagic) {
    return absl::InvalidArgumentError("does not begin with \"GGUF\"");
  }
  STRAKE_ASSIGN_OR_RETURN(const uint32_t version, reader.Read<uint32_t>());
  if (version == 2 || version == 3) return absl::OkStatus();
  if (version != 0 && version % (1 << 24) == 0) {
    return absl::UnimplementedError(
        "is big-endian GGUF, expected little-endian");
  }
  return absl::UnimplementedError(
      absl::StrCat("is GGUF version ", version, ", expected 2 or 3"));
}

absl::StatusOr<int64_t> Alignment(const Metadata& metadata) {
  constexpr int64_t kDefault = 32;
  const auto entry = metadata.find("general.alignment");
  if (entry == metadata.end()) return kDefault;
  const int64_t* alignment = std::get_if<int64_t>(&entry->second.value);
  if (alignment != nullptr && std::in_range<uint32_t>(*alignment) &&
      std::has_single_bit(static_cast<uint32_t>(*alignment))) {
    return *alignment;
  }
  return absl::InvalidArgumentError(absl::StrCat("general.alignment is ",
                                                 Describe(entry->second),
                                                 ", expected a power of two"));
}

absl::StatusOr<int64_t> ReadExtent(Reader& reader, std::string_view what) {
  STRAKE_ASSIGN_OR_RETURN(const uint64_t extent, reader.Read<uint64_t>());
  if (std::in_range<int64_t>(extent)) return static_cast<int64_t>(extent);
  return absl::OutOfRangeError(
      absl::StrCat(what, " is ", extent, ", expected less than 2^63"));
}

// Sets the type and the size, given the dims.
absl::Status SetType(uint32_t number, TensorInfo& tensor) {
  const GgufTypeInfo* type = FindGgufType(number);
  if (type != nullptr) tensor.dtype = type->dtype;
  STRAKE_ASSIGN_OR_RETURN(const int64_t count, CountElements(tensor));
  if (type == nullptr) {
    tensor.type = absl::StrCat("type_", number);
    tensor.byte_size = count == 0 ? 0 : kUnknownSize;
    return absl::OkStatus();
  }
  const int64_t row = tensor.dims.empty() ? 1 : tensor.dims.back();
  if (row % type->block_length != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("a row has ", row, " elements, expected whole ",
                     type->name, " blocks of ", type->block_length));
  }
  tensor.type = type->dtype ? DTypeName(*type->dtype) : type->name;
  if (!type->dtype && type->can_read) tensor.blocks = type->type;
  tensor.byte_size = count / type->block_length * type->block_bytes;
  return absl::OkStatus();
}

// What follows the name.
absl::Status ReadRecord(Reader& reader, int64_t alignment, TensorInfo& tensor) {
  STRAKE_ASSIGN_OR_RETURN(const uint32_t rank, reader.Read<uint32_t>());
  STRAKE_RETURN_IF_ERROR(kDims.Check(rank));
  tensor.dims.resize(rank);
  for (auto dim = tensor.dims.rbegin(); dim != tensor.dims.rend(); ++dim) {
    STRAKE_ASSIGN_OR_RETURN(*dim, ReadExtent(reader, "a dim"));
  }
  STRAKE_ASSIGN_OR_RETURN(const uint32_t type, reader.Read<uint32_t>());
  STRAKE_ASSIGN_OR_RETURN(tensor.byte_offset, ReadExtent(reader, "its offset"));
  if (tensor.byte_offset % alignment != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("its offset is ", tensor.byte_offset,
                     ", expected a multiple of ", alignment));
  }
  return SetType(type, tensor);
}

// A tensor of unknown size reaches to the next one that has bytes, or to the
// end of the data. It gets at least one byte, so that a clash is still found.
void SettleUnknownSizes(int64_t data_bytes, std::vector<TensorInfo>& tensors) {
  std::vector<int64_t> starts = {data_bytes};
  for (const TensorInfo& tensor : tensors) {
    if (tensor.byte_size != 0) starts.push_back(tensor.byte_offset);
  }
  std::sort(starts.begin(), starts.end());
  for (TensorInfo& tensor : tensors) {
    if (tensor.byte_size != kUnknownSize) continue;
    const auto next =
        std::upper_bound(starts.begin(), starts.end(), tensor.byte_offset);
    tensor.byte_size = next == starts.end() ? 1 : *next - tensor.byte_offset;
  }
}

}  // namespace

absl::StatusOr<Header> ReadGgufHeader(const InputFile& file) {
  constexpr int kLeastRecordBytes = 24;
  constexpr int kLeastMetadataBytes = 13;
  Reader reader(file);
  STRAKE_RETURN_IF_ERROR(ReadVersion(reader));
  STRAKE_ASSIGN_OR_RETURN(const int64_t tensor_count,
                          reader.ReadCount("tensors", kLeastRecordBytes));
  STRAKE_RETURN_IF_ERROR(kTensors.Check(tensor_count));
  STRAKE_ASSIGN_OR_RETURN(
      const int64_t key_count,
      reader.ReadCount("metadata keys", kLeastMetadataBytes));
  STRAKE_RETURN_IF_ERROR(kMetadataKeys.Check(key_count));

  Header header;
  for (int64_t i = 0; i < key_count; ++i) {
    STRAKE_ASSIGN_OR_RETURN(const std::string key, reader.ReadString());
    absl::StatusOr<MetadataValue> value = reader.ReadTypedValue();
    if (!value.ok()) {
      return WithContext(value.status(),
                         absl::StrCat("metadata ", Quoted(key)));
    }
    STRAKE_RETURN_IF_ERROR(
        AddMetadata(key, *std::move(value), header.metadata));
  }
  STRAKE_ASSIGN_OR_RETURN(const int64_t alignment, Alignment(header.metadata));
  for (int64_t i = 0; i < tensor_count; ++i) {
    TensorInfo& tensor = header.tensors.emplace_back();
    STRAKE_ASSIGN_OR_RETURN(tensor.name, reader.ReadString());
    STRAKE_RETURN_IF_ERROR(
        AboutTensor(tensor.name, ReadRecord(reader, alignment, tensor)));
  }

  // A file with no data, such as a vocabulary, may lack the padding too.
  const int64_t data_start = std::min(
      CeilDiv(reader.position(), alignment) * alignment, file.byte_size());
  SettleUnknownSizes(file.byte_size() - data_start, header.tensors);
  STRAKE_RETURN_IF_ERROR(
      PlaceTensors(data_start, file.byte_size(), header.tensors));
  return header;
}

}  // namespace strake::weights_internal

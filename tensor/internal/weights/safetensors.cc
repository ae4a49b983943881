#include "strake/tensor/internal/weights/safetensors.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/weights/header.h"
#include "strake/tensor/internal/weights/json.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor_file_info.h"

namespace strake::weights_internal {
namespace {

using Kind = JsonItem::Kind;

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr int64_t kLengthBytes = sizeof(uint64_t);

struct Type {
  std::string_view name;
  std::optional<DType> dtype;
  int bits = BitWidth(*dtype);
};

// clang-format off
constexpr auto kTypes = std::to_array<Type>({
    {"BOOL", DType::kBool},
    {"I8", DType::kS8}, {"I16", DType::kS16}, {"I32", DType::kS32}, {"I64", DType::kS64},
    {"U8", DType::kU8}, {"U16", DType::kU16}, {"U32", DType::kU32}, {"U64", DType::kU64},
    {"F16", DType::kF16}, {"BF16", DType::kBF16}, {"F32", DType::kF32}, {"F64", DType::kF64},
    {"F8_E4M3", DType::kF8E4M3FN}, {"F8_E5M2", DType::kF8E5M2},
    {"F8_E8M0", DType::kF8E8M0}, {"F4", DType::kF4E2M1},
    {"F8_E4M3FNUZ", {}, 8}, {"F8_E5M2FNUZ", {}, 8},
    {"F6_E2M3", {}, 6}, {"F6_E3M2", {}, 6}, {"C64", {}, 64},
});
// clang-format on

absl::StatusOr<int64_t> ByteSize(const TensorInfo& tensor, const Type& type) {
  STRAKE_ASSIGN_OR_RETURN(const int64_t count, CountElements(tensor));
  if (count * type.bits % 8 == 0) return count * type.bits / 8;
  return absl::InvalidArgumentError(absl::StrCat(
      count, " elements of ", type.bits,
      " bits end within a byte, which safetensors does not allow"));
}

// Builds a Header from the items of its JSON. Fields that a later version of
// the format may add are skipped.
class HeaderParser {
 public:
  absl::Status Visit(const JsonItem& item) {
    if (item.path.empty()) return item.Require(Kind::kObject);
    if (item.path[0] == kMetadataKey) return VisitMetadata(item);
    if (item.path.size() == 1) {
      STRAKE_RETURN_IF_ERROR(FinishTensor());
      STRAKE_RETURN_IF_ERROR(kTensors.Check(header_.tensors.size() + 1));
      entry_ = Entry{.name = item.path[0]};
      return item.Require(Kind::kObject);
    }
    const std::string& field = item.path[1];
    if (field == "dtype") return VisitType(item);
    if (field == "shape") return VisitList(item, entry_->shape);
    if (field == "data_offsets") return VisitList(item, entry_->offsets);
    return absl::OkStatus();
  }

  absl::StatusOr<Header> Finish() && {
    STRAKE_RETURN_IF_ERROR(FinishTensor());
    return std::move(header_);
  }

 private:
  struct Entry {
    std::string name;
    const Type* type = nullptr;
    std::optional<DimVector> shape;
    std::optional<DimVector> offsets;
  };

  absl::Status VisitMetadata(const JsonItem& item) {
    if (item.path.size() == 1) {
      return item.kind == Kind::kNull ? absl::OkStatus()
                                      : item.Require(Kind::kObject);
    }
    if (!item.As<std::string>()) return item.Unexpected("a string");
    return AddMetadata(item.path[1], item.scalar, header_.metadata);
  }

  absl::Status VisitType(const JsonItem& item) {
    if (entry_->type != nullptr) return item.Unexpected("this key only once");
    const std::string* name = item.As<std::string>();
    for (const Type& type : kTypes) {
      if (name != nullptr && *name == type.name) entry_->type = &type;
    }
    if (entry_->type != nullptr) return absl::OkStatus();
    return item.Unexpected("a type of safetensors, such as \"F16\" or \"I8\"");
  }

  absl::Status VisitList(const JsonItem& item, std::optional<DimVector>& list) {
    if (item.path.size() == 2) {
      if (list) return item.Unexpected("this key only once");
      list.emplace();
      return item.Require(Kind::kArray);
    }
    const int64_t* number = item.As<int64_t>();
    if (number == nullptr || *number < 0) {
      return item.Unexpected("an integer from 0 to 2^63 - 1");
    }
    list->push_back(*number);
    if (&list == &entry_->offsets && list->size() > 2) {
      return item.Unexpected("only a start and an end");
    }
    return AboutTensor(entry_->name, kDims.Check(list->size()));
  }

  absl::Status FinishTensor() {
    if (!entry_) return absl::OkStatus();
    return AboutTensor(entry_->name, AddTensor(*entry_));
  }

  absl::Status AddTensor(const Entry& entry) {
    if (!entry.type || !entry.shape || !entry.offsets) {
      return absl::InvalidArgumentError(absl::StrCat("has no \"",
                                                     !entry.type ? "dtype"
                                                     : !entry.shape
                                                         ? "shape"
                                                         : "data_offsets",
                                                     "\""));
    }
    const Type& type = *entry.type;
    TensorInfo tensor = {.name = entry.name,
                         .type = type.dtype
                                     ? std::string(DTypeName(*type.dtype))
                                     : absl::AsciiStrToLower(type.name),
                         .dtype = type.dtype,
                         .dims = *entry.shape};
    STRAKE_ASSIGN_OR_RETURN(tensor.byte_size, ByteSize(tensor, type));
    const DimVector& offsets = *entry.offsets;
    if (offsets.size() != 2 || offsets[1] - offsets[0] != tensor.byte_size) {
      return absl::InvalidArgumentError(
          absl::StrCat("its data_offsets are [", absl::StrJoin(offsets, ", "),
                       "], but ", tensor.type, "[", FormatDims(tensor.dims),
                       "] takes ", tensor.byte_size, " bytes"));
    }
    tensor.byte_offset = offsets[0];
    header_.tensors.push_back(std::move(tensor));
    return absl::OkStatus();
  }

  Header header_;
  std::optional<Entry> entry_;
};

// The format forbids them, so that a file cannot be of another kind as well.
absl::Status CheckNoGaps(const Header& header, int64_t data_start,
                         int64_t file_bytes) {
  int64_t end = data_start;
  int64_t next = file_bytes;
  for (const TensorInfo& tensor : header.tensors) {
    if (tensor.byte_size > 0 && tensor.byte_offset != end) {
      next = tensor.byte_offset;
      break;
    }
    end += tensor.byte_size;
  }
  if (end == next) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the ", next - end, " bytes from offset ", end - data_start,
                   " of the data belong to no tensor"));
}

absl::StatusOr<std::string> JsonString(std::string_view text) {
  if (IsUtf8(text)) return ToJson(text);
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(text), " is not UTF-8, which safetensors needs"));
}

// Appends the tensor's member of the header, and moves `offset` past its data.
absl::Status AppendEntry(const TensorInfo& tensor, int64_t& offset,
                         std::string& json) {
  const auto type =
      std::find_if(kTypes.begin(), kTypes.end(),
                   [&](const Type& row) { return row.dtype == tensor.dtype; });
  if (type == kTypes.end()) {
    return absl::InvalidArgumentError(
        absl::StrCat("safetensors has no ", *tensor.dtype,
                     "; widen it, or store its bytes as u8"));
  }
  STRAKE_ASSIGN_OR_RETURN(const std::string name, JsonString(tensor.name));
  STRAKE_ASSIGN_OR_RETURN(const int64_t byte_size, ByteSize(tensor, *type));
  const std::optional<int64_t> end = (CheckedInt(offset) + byte_size).value();
  if (!end) return absl::OutOfRangeError("its offset overflows 64 bits");
  absl::StrAppend(&json, name, ":{\"dtype\":\"", type->name, "\",\"shape\":[",
                  absl::StrJoin(tensor.dims, ","), "],\"data_offsets\":[",
                  offset, ",", *end, "]},");
  offset = *end;
  return absl::OkStatus();
}

absl::Status VisitWeightMap(const JsonItem& item, ShardIndex& index) {
  if (!item.As<std::string>()) return item.Unexpected("a file's name");
  const std::filesystem::path file = *item.As<std::string>();
  if (!CheckPath(file).ok() || file.has_root_path() ||
      std::find(file.begin(), file.end(), "..") != file.end()) {
    return item.Unexpected("a file inside the index's folder");
  }
  if (!index.files.emplace(item.path[1], file.lexically_normal()).second) {
    return item.Unexpected("this key only once");
  }
  return kTensors.Check(index.files.size());
}

}  // namespace

absl::StatusOr<Header> ReadSafetensorsHeader(const InputFile& file) {
  if (file.byte_size() < kLengthBytes) {
    return absl::DataLossError(absl::StrCat(
        "has ", file.byte_size(), " bytes, too few for a weight file"));
  }
  uint64_t length = 0;
  STRAKE_RETURN_IF_ERROR(
      file.ReadAt(0, std::as_writable_bytes(std::span(&length, 1))));
  if (std::cmp_greater(length, file.byte_size() - kLengthBytes)) {
    return absl::DataLossError(absl::StrCat(
        "the header takes ", length, " bytes, but only ",
        file.byte_size() - kLengthBytes, " follow; is the file cut short?"));
  }
  STRAKE_RETURN_IF_ERROR(kHeaderBytes.Check(length));
  std::string json(length, '\0');
  STRAKE_RETURN_IF_ERROR(
      file.ReadAt(kLengthBytes, std::as_writable_bytes(std::span(json))));

  HeaderParser parser;
  STRAKE_RETURN_IF_ERROR(
      WalkJson(json, [&](const JsonItem& item) { return parser.Visit(item); }));
  STRAKE_ASSIGN_OR_RETURN(Header header, std::move(parser).Finish());
  const int64_t data_start = kLengthBytes + std::ssize(json);
  STRAKE_RETURN_IF_ERROR(
      PlaceTensors(data_start, file.byte_size(), header.tensors));
  STRAKE_RETURN_IF_ERROR(CheckNoGaps(header, data_start, file.byte_size()));
  return header;
}

absl::StatusOr<std::string> EncodeSafetensorsHeader(
    std::span<const TensorInfo> tensors,
    const std::map<std::string, std::string>& metadata) {
  STRAKE_RETURN_IF_ERROR(kTensors.Check(tensors.size()));
  STRAKE_RETURN_IF_ERROR(kMetadataKeys.Check(metadata.size()));
  std::string json = "{";
  if (!metadata.empty()) {
    absl::StrAppend(&json, ToJson(kMetadataKey), ":{");
    for (const auto& [key, value] : metadata) {
      STRAKE_ASSIGN_OR_RETURN(const std::string json_key, JsonString(key));
      STRAKE_ASSIGN_OR_RETURN(const std::string json_value, JsonString(value));
      absl::StrAppend(&json, json_key, ":", json_value, ",");
    }
    json.back() = '}';
    json += ',';
  }
  std::set<std::string_view> names = {kMetadataKey};
  int64_t offset = 0;
  for (const TensorInfo& tensor : tensors) {
    STRAKE_RETURN_IF_ERROR(AboutTensor(
        tensor.name, names.insert(tensor.name).second
                         ? AppendEntry(tensor, offset, json)
                         : absl::InvalidArgumentError("the name is taken")));
  }
  if (json.back() == ',') json.pop_back();
  json += '}';

  // So that the data is aligned for every type.
  json.resize(CeilDiv(std::ssize(json), kLengthBytes) * kLengthBytes, ' ');
  const uint64_t length = json.size();
  STRAKE_RETURN_IF_ERROR(kHeaderBytes.Check(length));
  return json.insert(0, reinterpret_cast<const char*>(&length), kLengthBytes);
}

absl::StatusOr<ShardIndex> ParseShardIndex(std::string_view text) {
  ShardIndex index;
  bool has_map = false;
  STRAKE_RETURN_IF_ERROR(WalkJson(text, [&](const JsonItem& item) {
    if (item.path.empty()) return item.Require(Kind::kObject);
    if (item.path[0] == "weight_map") {
      has_map = true;
      return item.path.size() == 1 ? item.Require(Kind::kObject)
                                   : VisitWeightMap(item, index);
    }
    if (item.path[0] == "metadata" && item.path.size() == 2 &&
        item.kind == Kind::kScalar) {
      return AddMetadata(item.path[1], item.scalar, index.metadata);
    }
    return absl::OkStatus();
  }));
  if (has_map) return index;
  return absl::InvalidArgumentError(
      "the JSON has no \"weight_map\", so it is no index of safetensors files");
}

}  // namespace strake::weights_internal

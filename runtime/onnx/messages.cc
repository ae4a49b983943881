// Field numbers are those of onnx.proto. As in protobuf's own parsers, a field
// of the wrong wire type counts as unknown, and a list of numbers may be packed
// or not.

#include "strake/runtime/onnx/messages.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "protozero/exception.hpp"
#include "protozero/pbf_reader.hpp"
#include "protozero/types.hpp"
#include "protozero/varint.hpp"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/runtime/graph.h"

namespace strake::onnx_internal {
namespace {

static_assert(std::endian::native == std::endian::little);

using WireType = protozero::pbf_wire_type;

// One field of a message, of any wire type.
class Field {
 public:
  explicit Field(protozero::pbf_reader& reader)
      : tag_(reader.tag()), type_(reader.wire_type()) {
    if (type_ == WireType::varint) {
      number_ = reader.get_uint64();
    } else if (type_ == WireType::fixed32) {
      number_ = reader.get_fixed32();
    } else if (type_ == WireType::fixed64) {
      number_ = reader.get_fixed64();
    } else {
      const protozero::data_view view = reader.get_view();
      bytes_ = {view.data(), view.size()};
    }
  }

  uint32_t tag() const { return tag_; }
  bool IsInteger(uint32_t tag) const {
    return tag_ == tag && type_ == WireType::varint;
  }
  bool IsBytes(uint32_t tag) const {
    return tag_ == tag && type_ == WireType::length_delimited;
  }
  int64_t integer() const { return static_cast<int64_t>(number_); }
  std::string_view bytes() const { return bytes_; }

  // Visits the bits of each number, if this is field `tag` and holds `type`.
  void ForEachNumber(uint32_t tag, WireType type,
                     absl::FunctionRef<void(uint64_t)> visit) const;

  void AppendIntegers(uint32_t tag, std::vector<int64_t>& list) const {
    ForEachNumber(tag, WireType::varint, [&](uint64_t bits) {
      list.push_back(static_cast<int64_t>(bits));
    });
  }

 private:
  uint32_t tag_;
  WireType type_;
  uint64_t number_ = 0;
  std::string_view bytes_;
};

void Field::ForEachNumber(uint32_t tag, WireType type,
                          absl::FunctionRef<void(uint64_t)> visit) const {
  if (tag_ != tag) return;
  if (type_ == type) visit(number_);
  const char* const end = bytes_.data() + bytes_.size();
  for (const char* next = bytes_.data(); next != end;) {
    if (type == WireType::varint) {
      visit(protozero::decode_varint(&next, end));
      continue;
    }
    const int width = type == WireType::fixed32 ? 4 : 8;
    if (end - next < width) throw protozero::end_of_buffer_exception();
    uint64_t bits = 0;
    std::copy_n(next, width, reinterpret_cast<char*>(&bits));
    next += width;
    visit(bits);
  }
}

void ForEachField(std::string_view message,
                  absl::FunctionRef<void(const Field&)> visit) {
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader.next()) visit(Field(reader));
}

std::string_view WithoutDefaultDomain(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

DeclaredDim DecodeDim(std::string_view bytes) {
  DeclaredDim dim;
  ForEachField(bytes, [&](const Field& field) {
    // Exporters also write a free dim as -1 or "?".
    if (field.IsInteger(1) && field.integer() >= 0) dim.size = field.integer();
    if (field.IsBytes(2) && field.bytes() != "?") dim.name = field.bytes();
  });
  return dim;
}

void DecodeTensorType(std::string_view bytes, ValueInfoMessage& info) {
  ForEachField(bytes, [&](const Field& field) {
    if (field.IsInteger(1)) info.element_type = field.integer();
    if (!field.IsBytes(2)) return;
    info.dims.emplace();
    ForEachField(field.bytes(), [&](const Field& dim) {
      if (dim.IsBytes(1)) info.dims->push_back(DecodeDim(dim.bytes()));
    });
  });
}

AttributeMessage DecodeAttribute(std::string_view bytes) {
  // AttributeProto.AttributeType. Each has its value in field `kind + 1`.
  enum Kind { kReal = 1, kInt, kText, kTensor, kGraph, kReals, kInts, kTexts };
  AttributeMessage attribute;
  int64_t declared_kind = 0;
  std::set<int64_t> found_kinds;
  bool is_reference = false;
  int64_t integer = 0;
  double real = 0;
  std::string_view text;
  std::string_view tensor;
  std::string_view graph;
  Op::Ints integers;
  Op::Reals reals;
  Op::Strings texts;
  const auto to_real = [](uint64_t bits) {
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  };
  ForEachField(bytes, [&](const Field& field) {
    if (field.IsBytes(1)) attribute.name = field.bytes();
    if (field.IsInteger(20)) declared_kind = field.integer();
    if (field.IsBytes(21)) is_reference = !field.bytes().empty();
    if (field.tag() > kReal && field.tag() <= kTexts + 1) {
      found_kinds.insert(field.tag() - 1);
    }
    field.ForEachNumber(kReal + 1, WireType::fixed32,
                        [&](uint64_t bits) { real = to_real(bits); });
    if (field.IsInteger(kInt + 1)) integer = field.integer();
    if (field.IsBytes(kText + 1)) text = field.bytes();
    if (field.IsBytes(kTensor + 1)) tensor = field.bytes();
    if (field.IsBytes(kGraph + 1)) graph = field.bytes();
    field.ForEachNumber(kReals + 1, WireType::fixed32,
                        [&](uint64_t bits) { reals.push_back(to_real(bits)); });
    field.AppendIntegers(kInts + 1, integers);
    if (field.IsBytes(kTexts + 1)) texts.emplace_back(field.bytes());
  });
  // A value may be left out if it is zero or empty, but not be of another kind.
  const int64_t kind = declared_kind == 0 && found_kinds.size() == 1
                           ? *found_kinds.begin()
                           : declared_kind;
  if (is_reference || !(found_kinds.empty() || found_kinds.contains(kind))) {
    return attribute;
  }
  if (kind == kReal) attribute.value = real;
  if (kind == kInt) attribute.value = integer;
  if (kind == kText) attribute.value = std::string(text);
  if (kind == kTensor) attribute.tensor = tensor;
  if (kind == kGraph) attribute.graph = graph;
  if (kind == kReals) attribute.value = std::move(reals);
  if (kind == kInts) attribute.value = std::move(integers);
  if (kind == kTexts) attribute.value = std::move(texts);
  return attribute;
}

void DecodeExternalEntry(std::string_view bytes, ExternalMessage& external) {
  std::string_view key;
  std::string_view value;
  ForEachField(bytes, [&](const Field& field) {
    if (field.IsBytes(1)) key = field.bytes();
    if (field.IsBytes(2)) value = field.bytes();
  });
  if (key == "location") external.location = value;
  if (key == "offset") external.offset = value;
  if (key == "length") external.length = value;
}

// The field of a TensorProto that lists elements of `dtype`.
std::pair<uint32_t, WireType> TypedDataField(DType dtype) {
  if (dtype == DType::kF32) return {4, WireType::fixed32};
  if (dtype == DType::kS64) return {7, WireType::varint};
  if (dtype == DType::kF64) return {10, WireType::fixed64};
  if (dtype == DType::kU32 || dtype == DType::kU64) {
    return {11, WireType::varint};
  }
  return {5, WireType::varint};
}

}  // namespace

ModelMessage DecodeModel(std::string_view bytes) {
  ModelMessage model;
  ForEachField(bytes, [&](const Field& field) {
    if (field.IsBytes(7)) model.graphs.push_back(field.bytes());
    if (!field.IsBytes(8)) return;
    std::string_view domain;
    int64_t version = 0;
    ForEachField(field.bytes(), [&](const Field& part) {
      if (part.IsBytes(1)) domain = WithoutDefaultDomain(part.bytes());
      if (part.IsInteger(2)) version = part.integer();
    });
    if (domain.empty()) model.opsets.push_back(version);
    model.has_other_opsets |= !domain.empty();
  });
  return model;
}

GraphMessage DecodeGraph(std::string_view bytes) {
  GraphMessage graph;
  ForEachField(bytes, [&](const Field& field) {
    if (field.IsBytes(1)) graph.nodes.push_back(field.bytes());
    if (field.IsBytes(5)) graph.initializers.push_back(field.bytes());
    if (field.IsBytes(11)) graph.inputs.push_back(field.bytes());
    if (field.IsBytes(12)) graph.outputs.push_back(field.bytes());
    if (field.IsBytes(15)) graph.has_sparse_initializers = true;
  });
  return graph;
}

ValueInfoMessage DecodeValueInfo(std::string_view bytes) {
  ValueInfoMessage info;
  ForEachField(bytes, [&](const Field& field) {
    if (field.IsBytes(1)) info.name = field.bytes();
    if (!field.IsBytes(2)) return;
    ForEachField(field.bytes(), [&](const Field& type) {
      if (type.IsBytes(1)) DecodeTensorType(type.bytes(), info);
      if (type.IsBytes(4)) info.other_kind = "sequence";
      if (type.IsBytes(5)) info.other_kind = "map";
      if (type.IsBytes(7)) info.other_kind = "opaque";
      if (type.IsBytes(8)) info.other_kind = "sparse tensor";
      if (type.IsBytes(9)) info.other_kind = "optional";
    });
  });
  return info;
}

NodeMessage DecodeNode(std::string_view bytes) {
  NodeMessage node;
  ForEachField(bytes, [&](const Field& field) {
    if (field.IsBytes(1)) node.inputs.emplace_back(field.bytes());
    if (field.IsBytes(2)) node.outputs.emplace_back(field.bytes());
    if (field.IsBytes(3)) node.name = field.bytes();
    if (field.IsBytes(4)) node.op_type = field.bytes();
    if (field.IsBytes(5)) {
      node.attributes.push_back(DecodeAttribute(field.bytes()));
    }
    if (field.IsBytes(7)) node.domain = WithoutDefaultDomain(field.bytes());
  });
  return node;
}

TensorMessage DecodeTensor(std::string_view bytes) {
  TensorMessage tensor;
  ForEachField(bytes, [&](const Field& field) {
    field.AppendIntegers(1, tensor.dims);
    if (field.IsInteger(2)) tensor.data_type = field.integer();
    if (field.IsBytes(3)) tensor.is_segment = true;
    if (field.IsBytes(8)) tensor.name = field.bytes();
    if (field.IsBytes(9)) tensor.raw_data = field.bytes();
    if (field.IsBytes(13)) DecodeExternalEntry(field.bytes(), tensor.external);
    if (field.IsInteger(14)) tensor.is_external = field.integer() != 0;
  });
  return tensor;
}

std::string DecodeTypedData(std::string_view bytes, DType dtype) {
  const std::pair<uint32_t, WireType> list = TypedDataField(dtype);
  // A number holds one element's bits, or two four-bit elements.
  const int width = std::max(BitWidth(dtype) / 8, 1);
  std::string data;
  ForEachField(bytes, [&](const Field& field) {
    field.ForEachNumber(list.first, list.second, [&](uint64_t bits) {
      if (dtype == DType::kBool) bits = bits != 0 ? 1 : 0;
      data.append(reinterpret_cast<const char*>(&bits), width);
    });
  });
  return data;
}

}  // namespace strake::onnx_internal

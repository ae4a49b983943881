// The parts of ONNX's protobuf messages that the importer uses. Text and nested
// messages are views of the bytes that were decoded.
//
// Decoding throws protozero::exception on malformed bytes, which importer.cc
// turns into a status.

#ifndef STRAKE_RUNTIME_ONNX_MESSAGES_H_
#define STRAKE_RUNTIME_ONNX_MESSAGES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/runtime/graph.h"

namespace strake::onnx_internal {

struct ModelMessage {
  std::vector<std::string_view> graphs;
  std::vector<int64_t> opsets;  // Of the default domain.
  bool has_other_opsets = false;
};
ModelMessage DecodeModel(std::string_view bytes);

struct GraphMessage {
  std::vector<std::string_view> nodes;
  std::vector<std::string_view> initializers;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  bool has_sparse_initializers = false;
};
GraphMessage DecodeGraph(std::string_view bytes);

struct ValueInfoMessage {
  std::string_view name;
  std::string_view other_kind;  // Such as "sequence", if it is no tensor.
  int64_t element_type = 0;
  std::optional<std::vector<DeclaredDim>> dims;
};
ValueInfoMessage DecodeValueInfo(std::string_view bytes);

struct AttributeMessage {
  std::string_view name;
  // None of these is set for a kind that no supported operator takes.
  std::optional<Op::Attribute> value;
  std::optional<std::string_view> tensor;
  std::optional<std::string_view> graph;
};

struct NodeMessage {
  std::string_view name;
  std::string_view op_type;
  std::string_view domain;  // Empty for the default one.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<AttributeMessage> attributes;
};
NodeMessage DecodeNode(std::string_view bytes);

// Where a tensor's external data lies.
struct ExternalMessage {
  std::string_view location;
  std::optional<std::string_view> offset;
  std::optional<std::string_view> length;
};

struct TensorMessage {
  std::string_view name;
  int64_t data_type = 0;
  std::vector<int64_t> dims;
  std::optional<std::string_view> raw_data;
  bool is_external = false;
  ExternalMessage external;
  bool is_segment = false;
};
TensorMessage DecodeTensor(std::string_view bytes);

// The elements of a tensor that has no raw data, as that would hold them.
std::string DecodeTypedData(std::string_view bytes, DType dtype);

}  // namespace strake::onnx_internal

#endif  // STRAKE_RUNTIME_ONNX_MESSAGES_H_

// A graph's operators take both the attributes of old opsets and the inputs
// that replaced them, so few differences between opsets are left for Upgrade().

#include "strake/runtime/onnx/translator.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/internal/quoted.h"
#include "strake/runtime/onnx/messages.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::onnx_internal {
namespace {

using NameSet =
    std::unordered_set<std::string_view, absl::Hash<std::string_view>>;

std::string FullName(const NodeMessage& node) {
  return absl::StrCat(node.domain, node.domain.empty() ? "" : ".",
                      node.op_type);
}

// The graph's operator for one whose meaning or inputs have changed since
// `opset`.
Op Upgrade(int64_t opset, std::string name, Op::Attributes attributes,
           std::vector<std::string>& inputs) {
  if ((name == "Softmax" || name == "LogSoftmax") && opset < 13) {
    name = "Flattened" + name;
  } else if (name == "Dropout" && opset < 10) {
    attributes["typed_mask"] = 1;
  } else if (name == "Resize" && opset < 11) {
    if (inputs.size() > 1) inputs.emplace(inputs.begin() + 1);  // No region.
    attributes["coordinate_transformation_mode"] = "asymmetric";
    attributes["nearest_mode"] = "opset_10";
  }
  return Op(std::move(name), std::move(attributes));
}

std::string NameOfUnsupportedType(int64_t number) {
  constexpr auto kNames = std::to_array<std::pair<int64_t, std::string_view>>({
      {8, "string"},
      {14, "complex64"},
      {15, "complex128"},
      {18, "float8e4m3fnuz"},
      {20, "float8e5m2fnuz"},
      {25, "uint2"},
      {26, "int2"},
  });
  for (const auto& [known, name] : kNames) {
    if (known == number) return std::string(name);
  }
  return absl::StrCat("number ", number);
}

absl::StatusOr<Tensor> MakeTensor(DType dtype, absl::Span<const int64_t> dims,
                                  std::span<const std::byte> data) {
  STRAKE_ASSIGN_OR_RETURN(const Layout layout, Layout::RowMajor(dtype, dims));
  if (layout.byte_size() != std::ssize(data)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "it holds ", data.size(), " bytes, expected ", layout.byte_size(),
        " for ", dtype, "[", FormatDims(dims), "]"));
  }
  STRAKE_ASSIGN_OR_RETURN(Tensor tensor,
                          Tensor::Allocate(HostMemory(), layout));
  STRAKE_RETURN_IF_ERROR(tensor.buffer().Upload(data));
  return tensor;
}

template <typename T>
absl::StatusOr<Tensor> MakeList(const std::vector<T>& numbers) {
  return MakeTensor(kDTypeOf<T>, {std::ssize(numbers)},
                    std::as_bytes(std::span(numbers)));
}

template <typename T>
absl::StatusOr<Tensor> MakeScalar(T number) {
  return MakeTensor(kDTypeOf<T>, {}, std::as_bytes(std::span(&number, 1)));
}

}  // namespace

void Translator::NoteUnsupported(std::string what, const std::string& user) {
  unsupported_.try_emplace(std::move(what), user);
}

absl::Status Translator::CheckSupported() const {
  if (unsupported_.empty()) return absl::OkStatus();
  std::string message = "it needs what Strake does not support:";
  for (const auto& [what, user] : unsupported_) {
    absl::StrAppend(&message, "\n  ", absl::Utf8SafeCHexEscape(what));
    if (!user.empty()) absl::StrAppend(&message, " (", user, ")");
  }
  return absl::UnimplementedError(message);
}

std::optional<DType> Translator::ToDType(int64_t number,
                                         const std::string& user) {
  const std::optional<DType> dtype = DTypeFromOnnxNumber(number);
  if (!dtype) NoteUnsupported("type " + NameOfUnsupportedType(number), user);
  return dtype;
}

absl::StatusOr<Tensor> Translator::ToTensor(std::string_view bytes) {
  const TensorMessage message = DecodeTensor(bytes);
  const std::string label =
      message.name.empty() ? "a tensor" : "tensor " + Quoted(message.name);
  if (message.data_type == 0) {
    return absl::InvalidArgumentError(label + " has no element type");
  }
  const std::optional<DType> dtype = ToDType(message.data_type, label);
  const bool is_out_of_reach = message.is_external && external_ == nullptr;
  if (is_out_of_reach) NoteUnsupported("external data", label);
  if (message.is_segment) NoteUnsupported("segmented data", label);
  if (!dtype || is_out_of_reach || message.is_segment) return Tensor();

  const std::string typed = DecodeTypedData(bytes, *dtype);
  const std::string_view raw = message.raw_data.value_or("");
  if (!typed.empty() && !raw.empty()) {
    return absl::InvalidArgumentError(label + " has raw and typed data");
  }
  const std::string_view data = raw.empty() ? typed : raw;
  if (message.is_external && !data.empty()) {
    return absl::InvalidArgumentError(label + " has external data and its own");
  }
  const auto read = [&]() -> absl::StatusOr<Tensor> {
    STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                            Layout::RowMajor(*dtype, message.dims));
    return external_->Read(message.external, layout);
  };
  absl::StatusOr<Tensor> tensor =
      message.is_external
          ? read()
          : MakeTensor(*dtype, message.dims, std::as_bytes(std::span(data)));
  return tensor.ok() ? tensor : WithContext(tensor.status(), label);
}

DeclaredType Translator::ToDeclaredType(const ValueInfoMessage& info,
                                        std::string_view role) {
  const std::string label = absl::StrCat(role, " ", Quoted(info.name));
  if (!info.other_kind.empty()) {
    NoteUnsupported(absl::StrCat("type ", info.other_kind), label);
  }
  if (info.element_type == 0) return {.dims = info.dims};
  return {ToDType(info.element_type, label), info.dims};
}

absl::StatusOr<Graph> Translator::ToGraph(std::string_view bytes, int depth) {
  if (depth > kMaxGraphNesting) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "subgraphs are nested deeper than the limit of ", kMaxGraphNesting));
  }
  const GraphMessage graph = DecodeGraph(bytes);
  if (graph.has_sparse_initializers) NoteUnsupported("sparse initializers", "");
  GraphBuilder builder(ops_);
  NameSet initialized;
  for (const std::string_view initializer : graph.initializers) {
    const std::string_view name = DecodeTensor(initializer).name;
    STRAKE_ASSIGN_OR_RETURN(Tensor tensor, ToTensor(initializer));
    builder.AddConstant(std::string(name), std::move(tensor));
    initialized.insert(name);
  }
  for (const std::string_view input : graph.inputs) {
    const ValueInfoMessage info = DecodeValueInfo(input);
    if (initialized.contains(info.name)) continue;
    builder.AddInput(std::string(info.name), ToDeclaredType(info, "input"));
  }
  for (const std::string_view node_bytes : graph.nodes) {
    NodeMessage node = DecodeNode(node_bytes);
    const std::string label =
        "node " + Quoted(node.name.empty() && !node.outputs.empty()
                             ? node.outputs[0]
                             : node.name);
    absl::Status status = AddNode(std::move(node), label, depth, builder);
    if (absl::IsResourceExhausted(status)) return status;
    STRAKE_RETURN_IF_ERROR(WithContext(status, label));
  }
  for (const std::string_view output : graph.outputs) {
    const ValueInfoMessage info = DecodeValueInfo(output);
    ToDeclaredType(info, "output");  // For what it notes.
    builder.AddOutput(std::string(info.name));
  }
  if (!unsupported_.empty()) return Graph();
  return depth == 0 ? std::move(builder).Build()
                    : std::move(builder).BuildBody();
}

absl::Status Translator::AddNode(NodeMessage node, const std::string& label,
                                 int depth, GraphBuilder& builder) {
  if (node.domain.empty() && node.op_type == "Constant") {
    return AddConstant(node, label, builder);
  }
  const OpSchema* const schema = FindSchema(node);
  const bool is_supported = schema != nullptr;
  if (!is_supported) NoteUnsupported("operator " + FullName(node), label);
  const absl::Span<const std::string> body_names =
      is_supported ? schema->bodies : absl::Span<const std::string>();
  std::map<std::string_view, Graph> bodies;
  Op::Attributes attributes;
  NameSet seen;
  for (AttributeMessage& attribute : node.attributes) {
    if (!seen.insert(attribute.name).second) {
      return absl::InvalidArgumentError(absl::StrCat(
          "attribute ", Quoted(attribute.name), " is given twice"));
    }
    if (attribute.graph) {
      STRAKE_ASSIGN_OR_RETURN(bodies[attribute.name],
                              ToGraph(*attribute.graph, depth + 1));
      if (absl::c_linear_search(body_names, attribute.name)) continue;
    }
    if (attribute.value) {
      attributes.emplace(attribute.name, *std::move(attribute.value));
    } else if (attribute.tensor && attribute.name == "value" &&
               FullName(node) == "ConstantOfShape" && node.inputs.size() == 1 &&
               node.outputs.size() == 1) {
      STRAKE_ASSIGN_OR_RETURN(Tensor fill, ToTensor(*attribute.tensor));
      node.inputs.push_back(node.outputs[0] + " (fill value)");
      builder.AddConstant(node.inputs.back(), std::move(fill));
    } else if (is_supported) {
      NoteUnsupported(absl::StrCat(node.op_type, ": attribute ", attribute.name,
                                   " of this kind"),
                      label);
    }
  }
  if (!is_supported) return absl::OkStatus();

  NodeOptions options = {.name = std::string(node.name)};
  for (const std::string_view name : body_names) {
    if (!bodies.contains(name)) {
      return absl::InvalidArgumentError(
          absl::StrCat(node.op_type, ": attribute ", name, " is required"));
    }
    options.bodies.push_back(std::move(bodies[name]));
  }
  CheckFeatures(*schema, attributes, node, label);
  Op op = Upgrade(opset_, schema->name, std::move(attributes), node.inputs);
  builder.AddNode(std::move(op), std::move(node.inputs),
                  std::move(node.outputs), std::move(options));
  return absl::OkStatus();
}

// Null if there is none.
const OpSchema* Translator::FindSchema(const NodeMessage& node) const {
  const std::string name = FullName(node);
  // These are Strake's own.
  if (name == "Reorder" || name.starts_with("Flattened")) return nullptr;
  const bool is_old_resize = name == "Upsample" && opset_ < 11;
  return ops_.Find(is_old_resize ? "Resize" : name).value_or(nullptr);
}

void Translator::CheckFeatures(const OpSchema& schema,
                               const Op::Attributes& attributes,
                               NodeMessage& node, const std::string& label) {
  const std::string& name = schema.name;
  // Only these have meant the same since the first opset.
  const bool is_ageless = (schema.elementwise && schema.max_inputs == 1) ||
                          name.starts_with("Global");
  if (!opset_fault_.empty() && node.domain.empty() &&
      (opset_ == 0 || !is_ageless)) {
    NoteUnsupported(opset_fault_, "");
  }
  // Those of a Split or a Loop count, whether they are used or not.
  while (schema.bodies.empty() && node.outputs.size() > schema.max_outputs &&
         node.outputs.back().empty()) {
    node.outputs.pop_back();
  }
  if (node.outputs.size() > 1 && name == "BatchNormalization") {
    NoteUnsupported(name + ": training mode is not supported", label);
  }
  if (node.outputs.size() > 1 && name == "MaxPool") {
    NoteUnsupported(name + ": the indices output is not supported", label);
  }
  if (schema.CheckNode(Op(name, attributes)).ok()) return;
  // One attribute at a time, to find every fault. A missing one is the
  // builder's to report.
  for (const auto& attribute : attributes) {
    const absl::Status status = schema.CheckNode(Op(name, {attribute}));
    if (!status.ok() && !absl::EndsWith(status.message(), " is required")) {
      NoteUnsupported(std::string(status.message()), label);
    }
  }
}

absl::Status Translator::AddConstant(const NodeMessage& node,
                                     const std::string& label,
                                     GraphBuilder& builder) {
  if (!node.inputs.empty() || node.outputs.size() != 1 ||
      node.attributes.size() != 1) {
    return absl::InvalidArgumentError(
        "Constant: expected no input, one output and one attribute");
  }
  const AttributeMessage& attribute = node.attributes[0];
  const Op::Attribute* value = attribute.value ? &*attribute.value : nullptr;
  const std::string_view name = attribute.name;
  absl::StatusOr<Tensor> tensor = Tensor();
  if (name == "value" && attribute.tensor) {
    tensor = ToTensor(*attribute.tensor);
  } else if (name == "value_int" && std::get_if<int64_t>(value) != nullptr) {
    tensor = MakeScalar(std::get<int64_t>(*value));
  } else if (name == "value_float" && std::get_if<double>(value) != nullptr) {
    tensor = MakeScalar(static_cast<float>(std::get<double>(*value)));
  } else if (name == "value_ints" && std::get_if<Op::Ints>(value) != nullptr) {
    tensor = MakeList(std::get<Op::Ints>(*value));
  } else if (const auto* reals = std::get_if<Op::Reals>(value);
             name == "value_floats" && reals != nullptr) {
    tensor = MakeList(std::vector<float>(reals->begin(), reals->end()));
  } else {
    NoteUnsupported(absl::StrCat("Constant: attribute ", name), label);
  }
  STRAKE_RETURN_IF_ERROR(tensor.status());
  builder.AddConstant(node.outputs[0], *std::move(tensor));
  return absl::OkStatus();
}

}  // namespace strake::onnx_internal

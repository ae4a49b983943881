// From ONNX's messages to graphs and tensors. What Strake lacks is noted and
// skipped, so that one error can list it all.

#ifndef STRAKE_RUNTIME_ONNX_TRANSLATOR_H_
#define STRAKE_RUNTIME_ONNX_TRANSLATOR_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/dtype.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/onnx/external_data.h"
#include "strake/runtime/onnx/messages.h"
#include "strake/tensor/tensor.h"

namespace strake::onnx_internal {

// Throws as the functions of messages.h do. Its results are placeholders unless
// CheckSupported() is OK afterwards.
class Translator {
 public:
  // `external` is null for bytes that come from no file.
  Translator(int64_t opset, const OpSet& ops, ExternalData* external)
      : opset_(opset), ops_(ops), external_(external) {}

  // `depth` is 0 for the model's own graph.
  absl::StatusOr<Graph> ToGraph(std::string_view bytes, int depth);
  absl::StatusOr<Tensor> ToTensor(std::string_view bytes);

  // `user` says which part of the model needs it, and may be empty.
  void NoteUnsupported(std::string what, const std::string& user);
  absl::Status CheckSupported() const;

  // For an opset that is too old or missing, which some operators can bear.
  void NoteIfOpsetMatters(std::string what) { opset_fault_ = std::move(what); }

 private:
  std::optional<DType> ToDType(int64_t number, const std::string& user);
  DeclaredType ToDeclaredType(const ValueInfoMessage& info,
                              std::string_view role);
  absl::Status AddNode(NodeMessage node, const std::string& label, int depth,
                       GraphBuilder& builder);
  absl::Status AddConstant(const NodeMessage& node, const std::string& label,
                           GraphBuilder& builder);
  const OpSchema* FindSchema(const NodeMessage& node) const;
  void CheckFeatures(const OpSchema& schema, const Op::Attributes& attributes,
                     NodeMessage& node, const std::string& label);

  int64_t opset_;
  std::string opset_fault_;
  OpSet ops_;
  ExternalData* external_;
  std::map<std::string, std::string> unsupported_;  // With its first user.
};

}  // namespace strake::onnx_internal

#endif  // STRAKE_RUNTIME_ONNX_TRANSLATOR_H_

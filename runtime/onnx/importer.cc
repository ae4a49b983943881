#include "strake/runtime/onnx/importer.h"

#include <cstdint>
#include <filesystem>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "protozero/exception.hpp"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/onnx/external_data.h"
#include "strake/runtime/onnx/messages.h"
#include "strake/runtime/onnx/translator.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using onnx_internal::ExternalData;
using onnx_internal::Translator;

template <typename T>
using Parser = absl::StatusOr<T> (*)(std::string_view bytes, const OpSet& ops,
                                     ExternalData* external);

absl::StatusOr<Graph> TranslateModel(std::string_view bytes, const OpSet& ops,
                                     ExternalData* external) {
  const onnx_internal::ModelMessage model = onnx_internal::DecodeModel(bytes);
  if (model.graphs.size() != 1) {
    return absl::InvalidArgumentError(absl::StrCat(
        "not an ONNX model: it has ", model.graphs.size(), " graphs"));
  }
  // Of several, ONNX takes the highest.
  const int64_t opset =
      model.opsets.empty() ? 0 : *absl::c_max_element(model.opsets);
  Translator translator(opset, ops, external);
  std::string fault =
      absl::StrCat(opset == 0 ? "no opset" : absl::StrCat("opset ", opset),
                   ", expected ", kMinOnnxOpset, " to ", kMaxOnnxOpset);
  if (opset < 0 || opset > kMaxOnnxOpset ||
      (opset == 0 && !model.has_other_opsets)) {
    translator.NoteUnsupported(std::move(fault), "");
  } else if (opset < kMinOnnxOpset) {
    translator.NoteIfOpsetMatters(std::move(fault));
  }
  STRAKE_ASSIGN_OR_RETURN(Graph graph, translator.ToGraph(model.graphs[0], 0));
  STRAKE_RETURN_IF_ERROR(translator.CheckSupported());
  return graph;
}

absl::StatusOr<Tensor> TranslateTensor(std::string_view bytes, const OpSet& ops,
                                       ExternalData* external) {
  Translator translator(kMaxOnnxOpset, ops, external);
  STRAKE_ASSIGN_OR_RETURN(Tensor tensor, translator.ToTensor(bytes));
  STRAKE_RETURN_IF_ERROR(translator.CheckSupported());
  return tensor;
}

absl::Status OutOfMemory() {
  return absl::ResourceExhaustedError("out of memory while reading it");
}

template <typename T>
absl::StatusOr<T> Parse(std::string_view bytes, std::string_view what,
                        Parser<T> translate, const OpSet& ops,
                        ExternalData* external = nullptr) {
  if (std::ssize(bytes) > kMaxOnnxBytes) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "it is larger than the limit of ", FormatByteSize(kMaxOnnxBytes)));
  }
  try {
    return translate(bytes, ops, external);
  } catch (const protozero::exception& error) {
    return absl::InvalidArgumentError(absl::StrCat(
        "not an ONNX ", what, ", or cut short: protobuf ", error.what()));
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
}

template <typename T>
absl::StatusOr<T> Read(const std::filesystem::path& path, std::string_view what,
                       Parser<T> translate, const OpSet& ops) {
  std::string bytes;
  try {
    STRAKE_ASSIGN_OR_RETURN(bytes, ReadFile(path, kMaxOnnxBytes));
  } catch (const std::bad_alloc&) {
    return WithContext(OutOfMemory(), path.string());
  }
  ExternalData external(path);
  absl::StatusOr<T> result = Parse(bytes, what, translate, ops, &external);
  if (result.ok()) return result;
  return WithContext(result.status(), path.string());
}

}  // namespace

absl::StatusOr<Graph> ParseOnnxModel(std::string_view bytes) {
  return ParseOnnxModel(bytes, OpSet::Standard());
}

absl::StatusOr<Graph> ParseOnnxModel(std::string_view bytes, const OpSet& ops) {
  return Parse(bytes, "model", TranslateModel, ops);
}

absl::StatusOr<Tensor> ParseOnnxTensor(std::string_view bytes) {
  return Parse(bytes, "tensor", TranslateTensor, OpSet::Standard());
}

absl::StatusOr<Graph> ReadOnnxModel(const std::filesystem::path& path) {
  return ReadOnnxModel(path, OpSet::Standard());
}

absl::StatusOr<Graph> ReadOnnxModel(const std::filesystem::path& path,
                                    const OpSet& ops) {
  return Read(path, "model", TranslateModel, ops);
}

absl::StatusOr<Tensor> ReadOnnxTensor(const std::filesystem::path& path) {
  return Read(path, "tensor", TranslateTensor, OpSet::Standard());
}

}  // namespace strake
